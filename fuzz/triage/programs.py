"""The programs in users' files. A chunk or file that cannot be read does not stop the rest."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from fuzz.triage.inputs import read_mlir, report_files
from ir.errors import InputError
from ir.parser import ParseError, parse, split_chunks
from ir.program import Program


class Chunk(NamedTuple):
    file: Path
    line: int
    program: Program  # as it is written


class Unread(NamedTuple):
    file: Path
    line: int
    reason: str  # names the file


def read_programs(paths: Sequence[Path]) -> Iterator[Chunk | Unread]:
    for path in dict.fromkeys(paths):
        try:
            files = report_files([path])
        except InputError as error:
            yield Unread(path, 1, str(error))
            continue
        for file in files:
            yield from list(_chunks(file)) or [Unread(file, 1, f"{file}: holds no MLIR operation")]


def _chunks(file: Path) -> Iterator[Chunk | Unread]:
    try:
        content = read_mlir(file)
        text = content if isinstance(content, str) else _from_bytecode(content, file)
    except InputError as error:
        yield Unread(file, 1, str(error))
        return
    for line, chunk in split_chunks(text):
        try:
            if (program := parse(chunk, str(file), line)).ops:
                yield Chunk(file, line, program)
        except ParseError as error:
            yield Unread(file, line, str(error))


def _from_bytecode(bytecode: bytes, file: Path) -> str:
    # Text needs no compiler, and should not wait for the driver to be imported.
    from fuzz.triage.bytecode import installed_compilers, to_text

    return to_text(bytecode, file, installed_compilers())
