"""The files that `check` and `eval` are given."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from fuzz.commands.output import print_json
from fuzz.reports.text import one_line
from fuzz.triage.programs import Chunk, Unread, read_programs

FILES_HELP = "MLIR text in any release's syntax, bytecode, a folder, or - for stdin."


class ProgramFiles:
    """Gives each program that can be read. The others are reported and counted as they come."""

    def __init__(self, paths: Sequence[Path], json: bool) -> None:
        self._paths, self._json = paths, json
        self.unread = 0

    def __iter__(self) -> Iterator[Chunk]:
        for item in read_programs(self._paths):
            if isinstance(item, Unread):
                self.unread += 1
                print(f"tosafuzz: error: {one_line(item.reason)}", file=sys.stderr)
                if self._json:
                    print_json({"file": str(item.file), "line": item.line, "error": item.reason})
            else:
                yield item
