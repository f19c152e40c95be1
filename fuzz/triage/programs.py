"""The programs in users' files. A chunk or file that cannot be read does not stop the rest."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from fuzz.triage.inputs import read_mlir, report_files
from fuzz.triage.pasted import Pasted
from ir.errors import InputError
from ir.parser import ParseError, parse, split_chunks
from ir.program import Program


class Chunk(NamedTuple):
    file: Path
    line: int
    program: Program  # as it is written
    text: str


class Unread(NamedTuple):
    file: Path
    line: int
    reason: str  # names the file
    is_error: bool = True  # False for a block that is not meant to be a program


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
        pasted = content if isinstance(content, Pasted) else Pasted(_from_bytecode(content, file))
    except InputError as error:
        yield Unread(file, 1, str(error))
        return
    for line, reason in pasted.skipped:
        yield Unread(file, line, f"{file}:{line}: skipped a block that {reason}", is_error=False)
    for line, chunk in split_chunks(pasted.mlir):
        try:
            if (program := parse(chunk, str(file), line)).ops:
                yield Chunk(file, line, program, chunk)
        except ParseError as error:
            yield Unread(file, line, str(error))


def _from_bytecode(bytecode: bytes, file: Path) -> str:
    # Text needs no compiler, and should not wait for the driver to be imported.
    from fuzz.triage.bytecode import installed_compilers, to_text

    return to_text(bytecode, file, installed_compilers())
