"""What makes a text interesting to a user: an error that matches, or their own test."""

import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ir.errors import InputError
from oracles.driver.compiler import Compiler
from oracles.driver.passes import Invocation, to_flags
from oracles.driver.process import Limits, execute

_OPERATION = re.compile(r"'([a-z_]\w*\.[\w.]+)'")
_TEST_LIMITS = Limits(cpu_seconds=600, memory_bytes=1 << 40)


@dataclass
class FailsWith:
    """The compiler fails and its stderr matches, naming the same operations as at first."""

    pattern: re.Pattern[str]
    stages: Sequence[Invocation]
    compiler: Compiler
    said: str = ""  # on the last text
    _operations: set[str] | None = field(default=None, init=False)

    def __call__(self, text: str) -> bool:
        for stage in self.stages:
            completed = self.compiler.run([*to_flags(stage.pipeline), *stage.extra], text)
            if completed.returncode != 0:
                self.said = completed.stderr.strip().partition("\n")[0] or "it fails in silence"
                return self._matches(completed.stderr)
            text = completed.stdout
        self.said = "it succeeds"
        return False

    def _matches(self, stderr: str) -> bool:
        for match in self.pattern.finditer(stderr):
            start = stderr.rfind("\n", 0, match.start()) + 1
            operations = set(_OPERATION.findall(stderr[start:].partition("\n")[0]))
            if self._operations is None:
                self._operations = operations
            if operations >= self._operations:
                return True
        return False


@dataclass
class PassesTest:
    """As with llvm-reduce: the file is the test's last argument, and status 0 means interesting."""

    program: str
    arguments: Sequence[str]
    name: str  # of the file
    said: str = ""

    def __call__(self, text: str) -> bool:
        # A bare name is a file here before it is a command.
        found = shutil.which(self.program, path=os.pathsep.join([os.curdir, *os.get_exec_path()]))
        if found is None:
            raise InputError(f"--test: {self.program} is not an executable file")
        with tempfile.TemporaryDirectory(prefix="tosafuzz-") as folder:
            file = Path(folder, self.name)
            file.write_text(text, encoding="utf-8")
            argv = [str(Path(found).absolute()), *self.arguments, str(file)]
            completed = execute(argv, "", _TEST_LIMITS, as_user=True)
        self.said = f"it exits with status {completed.returncode}"
        return completed.returncode == 0
