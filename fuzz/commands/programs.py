"""The files that commands are given."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from fuzz.commands.output import print_json
from fuzz.reports.text import one_line
from fuzz.triage.programs import Chunk, Unread, read_programs

FILES_HELP = "MLIR text in any release's syntax, bytecode, a folder, or - for stdin."


def files_and_flags(arguments: Sequence[str]) -> tuple[list[Path], list[str]]:
    """The option parser drops the `--`, and with it the line between files and flags."""
    flags = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    return [Path(name) for name in arguments[: len(arguments) - len(flags)]], flags


class ProgramFiles:
    """Gives each program that can be read. The others are reported and counted as they come."""

    def __init__(self, paths: Sequence[Path], json: bool) -> None:
        self._paths, self._json = paths, json
        self.unread = 0

    def __iter__(self) -> Iterator[Chunk]:
        for item in read_programs(self._paths):
            if isinstance(item, Unread):
                self.report(item)
            else:
                yield item

    def report(self, item: Unread) -> None:
        severity = "error" if item.is_error else "note"
        print(f"tosafuzz: {severity}: {one_line(item.reason)}", file=sys.stderr)
        self.unread += item.is_error
        if self._json and item.is_error:
            print_json({"file": str(item.file), "line": item.line, "error": item.reason})
