"""A finding as commands that run when pasted into a shell."""

import re
import shlex

from corpus.export.failing import HANG_SECONDS
from corpus.export.lit import run_line
from corpus.records import Reproducer
from oracles.kinds import Kind

_FILE_CHECK = re.compile(r" \| FileCheck .*")
_RUNNER = re.compile(r"\| ([\w-]+)[^|]*%mlir_\w+_utils")
# Lit's name for one of the runner's libraries. Some packages have only a versioned file.
_LIBRARY = re.compile(r"%(mlir_\w+_utils)")


def command(reproducer: Reproducer, case: str) -> str:
    """The case's RUN line, which prints the wrong output in place of checking it."""
    line, setup = _FILE_CHECK.sub("", run_line(reproducer)), ""
    if runner := _RUNNER.search(line):
        setup = f'lib=$(dirname "$(realpath "$(command -v {runner[1]})")")/../lib\n'
        line = _LIBRARY.sub(r'"$(ls "$lib"/lib\1.* | head -n 1)"', line)
    if reproducer.kind is Kind.HANG:
        line = f"timeout {HANG_SECONDS} {line}"
    return setup + "%".join(part.replace("%s", shlex.quote(case)) for part in line.split("%%"))


def script(reproducer: Reproducer) -> str:
    """Writes the case to a file, less its comments, and runs it."""
    lines = [line for line in reproducer.case.splitlines() if not line.lstrip().startswith("//")]
    end = "EOF"
    while end in lines:
        end += "_"
    text = "\n".join(lines).strip("\n")
    return f"cat > case.mlir <<'{end}'\n{text}\n{end}\n{command(reproducer, 'case.mlir')}"
