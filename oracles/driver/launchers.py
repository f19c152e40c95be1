"""Follows a launcher script to the binary behind it, by watching it start.

The compiler is given a named pipe as its input file. While it waits to read that, its process shows
which binary it is, with which arguments, environment and libraries.
"""

import os
import re
import shutil
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from oracles.driver.environment import environment
from oracles.driver.janitor import own_janitor
from oracles.driver.process import Limits, execute

START_LIMITS = Limits(cpu_seconds=30)

_SET_BY_INTERPRETERS = ("_", "PWD", "OLDPWD", "SHLVL", "LC_CTYPE")
_LONGEST_LAUNCHER = 1 << 16
# What pip and its peers write for an entry point.
_ENTRY_POINT = re.compile(r"^ +sys\.argv\[0\] = .*\n +sys\.exit\([\w.]+\(\)\)\s*\Z", re.M)
# Comments, settings and assignments, and then one command that takes all of the arguments.
_PLAIN_SCRIPT = re.compile(
    r"""
    (?: (?: \#.* | (?!.*(?:\$\{?[@*\#1-9]|argv))
                   (?: set\ -\w.* | (?:export\ )?\w+\ ?=.* | os\.environ\[.* | import\ .* )? ) \n )*
    (?P<command> [^\n|&;<>]*\ "\$(?:@|\{@\})"
               | (?:os\.exec|sys\.exit\(subprocess\.call)[^\n;]*sys\.argv\[1:\][\]\)]+ ) \s*
    """,
    re.X,
)


@dataclass(frozen=True)
class Launch:
    """How to start a compiler. Flags go after `argv`."""

    argv: tuple[str, ...]
    environment: Mapping[str, str] = field(default_factory=dict)  # beyond the usual variables


@dataclass(frozen=True)
class Started:
    """The process that read the input."""

    binary: Path
    libraries: tuple[Path, ...] | None  # None where the system does not tell
    launch: Launch | None  # that starts such a process directly, if anything can


def watch_start(command: Path) -> Started | None:
    """None if it never read its input, or did so out of sight, as in a container."""
    with TemporaryDirectory(dir=own_janitor().scratch) as folder, ThreadPoolExecutor(1) as pool:
        pipe = Path(folder, "empty.mlir")
        os.mkfifo(pipe)
        watcher = pool.submit(_describe_reader, pipe)
        try:
            execute([str(command), str(pipe)], "", START_LIMITS)
        finally:
            # The watcher may still be waiting for a reader.
            reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
            pool.shutdown()
            os.close(reader)
        return watcher.result()


def _describe_reader(pipe: Path) -> Started | None:
    with pipe.open("wb"), suppress(psutil.Error):
        # A child is listed after its parent, so the last one is the compiler.
        for process in reversed(psutil.Process().children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                if str(pipe) in process.cmdline():
                    return Started(Path(process.exe()), _libraries(process), _launch(process, pipe))
    return None


def _libraries(process: psutil.Process) -> tuple[Path, ...] | None:
    if not hasattr(process, "memory_maps"):
        return None
    code = {region.path for region in process.memory_maps(grouped=False) if "x" in region.perms}
    files = [Path(name) for name in code - {process.exe()} if name.startswith("/")]
    return tuple(sorted(files, key=lambda file: file.name))


def _launch(process: psutil.Process, pipe: Path) -> Launch | None:
    program, *arguments = process.cmdline()
    usual = {
        os.fsdecode(name): os.fsdecode(value)
        for name, value in environment(Path(process.cwd())).items()
    }
    actual = process.environ()
    streams = [Path(f"/proc/{process.pid}/fd/{number}") for number in range(3)]
    if (
        Path(shutil.which(program) or program).resolve() != Path(process.exe())
        or arguments[-1:] != [str(pipe)]
        or not all(stream.is_file() for stream in streams)  # They have been piped elsewhere.
        or actual.get("TMPDIR") != process.cwd()
        or any(name.isidentifier() for name in usual.keys() - {*actual, *_SET_BY_INTERPRETERS})
    ):
        return None
    changed = {
        name: value
        for name, value in sorted(actual.items())
        if usual.get(name) != value and name not in _SET_BY_INTERPRETERS
    }
    return Launch((process.exe(), *arguments[:-1]), changed)


def script_text(path: Path) -> str | None:
    with suppress(OSError), path.open("rb") as file:
        if file.read(2) == b"#!":
            return "#!" + file.read(_LONGEST_LAUNCHER).decode(errors="replace")
    return None


def only_launches(script: str) -> bool:
    """Whether it is sure to treat every command line alike, so that it can be left out."""
    if _ENTRY_POINT.search(script):
        return True
    if not (plain := _PLAIN_SCRIPT.fullmatch(script)):
        return False
    named = map(script_text, map(Path, re.findall(r"""(?<=[\s"'])/[^\s"']+""", f" {plain[1]}")))
    return all(only_launches(inner) for inner in named if inner and inner != script)
