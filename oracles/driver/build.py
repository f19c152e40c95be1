"""Which build a command really runs, and whether it is still the same."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from oracles.driver.cache import file_digest
from oracles.driver.launchers import (
    START_LIMITS,
    Launch,
    only_launches,
    script_text,
    watch_start,
)
from oracles.driver.locate import libraries_beside
from oracles.driver.process import execute

# Each file's inode, size and time of change, or None for one that is gone.
Stamp: TypeAlias = tuple[tuple[Path, tuple[int, int, int] | None], ...]

# The system's own libraries differ between machines that run one build.
_SYSTEM_FOLDER = re.compile(r"(/usr)?/lib(64)?(/\w+-linux-\w+)?")
_COMPILER_LIBRARY = re.compile("llvm|mlir|tosa|compiler", re.I)


@dataclass(frozen=True)
class Build:
    launch: Launch
    files: tuple[Path, ...]  # the real binary, and then its libraries
    identity: str  # a hash of contents alone, so that it is the same on any machine
    stamp: Stamp

    @property
    def goes_through_launcher(self) -> bool:
        return script_text(Path(self.launch.argv[0])) is not None


def find_build(command: Path) -> Build:
    launch, script, started = Launch((str(command),)), script_text(command), watch_start(command)
    binary = started.binary if started else command
    libraries = started.libraries if started else None
    if libraries is None:
        libraries = libraries_beside(binary, "libMLIR*", "libLLVM*")
    files = (binary, *filter(_is_the_compilers, libraries))

    direct = started.launch if started else None
    if script and direct and str(command) not in direct.argv and only_launches(script):
        launch = direct
    hashed = dict.fromkeys([Path(launch.argv[0]).resolve(), *files])
    stamp = tuple((file, _file_stamp(file)) for file in dict.fromkeys([command, *hashed]))
    facts: list[object] = [*map(file_digest, hashed), launch.argv[1:], launch.environment]
    if script and not started:  # Nothing else tells what is behind it.
        facts.append(execute([*launch.argv, "--version"], "", START_LIMITS).stdout)
    return Build(launch, files, hashlib.sha256(repr(facts).encode()).hexdigest()[:12], stamp)


def changed_file(stamp: Stamp) -> Path | None:
    """A file of the build that has been replaced or deleted since. This is cheap."""
    return next((file for file, before in stamp if _file_stamp(file) != before), None)


def _is_the_compilers(library: Path) -> bool:
    is_systems = _SYSTEM_FOLDER.fullmatch(str(library.parent))
    return not is_systems or bool(_COMPILER_LIBRARY.search(library.name))


def _file_stamp(path: Path) -> tuple[int, int, int] | None:
    """Without the ctime, so that linking to a file during a run does not stop the run."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
