"""The basic blocks of a compiler's TOSA code, found in its binaries as they are."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from oracles.driver.cache import cached, file_digest

_CACHE_FORMAT = 1


@dataclass(frozen=True)
class FileBlocks:
    path: Path
    first: int  # the number of its first block
    addresses: NDArray[np.uint64]  # ascending, as linked: add the file's load bias
    offsets: NDArray[np.uint64]  # of the same blocks in the file


@dataclass(frozen=True)
class Function:
    symbol: str
    relation: str  # of the function to `symbol`, if that is not its own: "in", "after", "quoting"
    address: int
    component: str  # a pass, or a part of the dialect such as "verifier"
    blocks: range

    @property
    def name(self) -> str:
        from pycxxfilt import demangle

        try:
            name = demangle(self.symbol) or self.symbol
        except ValueError:
            name = self.symbol
        return f"{self.address:#x} {self.relation} {name}" if self.relation else name


class _Mapped(msgspec.Struct):
    """One file, as it is cached."""

    addresses: bytes = b""
    text_shift: int = 0  # from an offset to an address
    functions: list[tuple[str, str, str, int]] = []  # symbol, relation, component, block count


class BlockMap:
    """Blocks are numbered from 0, through one file after another."""

    def __init__(self, mapped: Sequence[tuple[Path, _Mapped]]) -> None:
        self._mapped = [content for _, content in mapped]
        self._size = 0
        files = []
        for path, content in mapped:
            addresses = np.frombuffer(content.addresses, np.uint64)
            offsets = addresses - np.uint64(content.text_shift)
            files.append(FileBlocks(path, self._size, addresses, offsets))
            self._size += len(addresses)
        self.files = tuple(files)

    def __len__(self) -> int:
        return self._size

    @cached_property
    def functions(self) -> tuple[Function, ...]:
        """In the order of their blocks."""
        functions = []
        for file, content in zip(self.files, self._mapped, strict=True):
            first = file.first
            for symbol, relation, component, count in content.functions:
                address = int(file.addresses[first - file.first])
                blocks = range(first, first + count)
                functions.append(Function(symbol, relation, address, component, blocks))
                first += count
        return tuple(functions)

    def function_of(self, block: int) -> Function:
        return self.functions[bisect_right(self.functions, block, key=lambda f: f.blocks[0]) - 1]


def block_map(files: Sequence[Path]) -> BlockMap:
    """Leaves out the files that have no TOSA code, or are not x86-64 ELF."""
    mapped = [
        (
            path,
            cached("blocks", f"{file_digest(path)}-{_CACHE_FORMAT}", _Mapped, partial(_map, path)),
        )
        for path in files
    ]
    return BlockMap([(path, content) for path, content in mapped if content.addresses])


def _map(path: Path) -> _Mapped:
    # Only a new build needs these, and they are slow to import.
    from elftools.common.exceptions import ELFError

    from oracles.driver.elf import Image
    from oracles.driver.tosa_code import tosa_functions

    try:
        image = Image(path)
    except ELFError:
        return _Mapped()
    addresses, functions = [], []
    for function in tosa_functions(image):
        if blocks := _block_starts(image.code(function.start, function.end), function.start):
            addresses += blocks
            functions.append((function.symbol, function.relation, function.component, len(blocks)))
    shift = image.text.address - image.text.offset
    return _Mapped(np.array(addresses, np.uint64).tobytes(), shift, functions)


def _block_starts(code: bytes, address: int) -> list[int]:
    """Compilers for x86-64 keep data out of functions, so one sweep finds every instruction."""
    from iced_x86 import Decoder, FlowControl, Mnemonic

    goes_on = {FlowControl.NEXT, FlowControl.CALL, FlowControl.INDIRECT_CALL}
    # Not only is padding never run: a breakpoint cannot be told from the compiler's own trap.
    never_first = {Mnemonic.NOP, Mnemonic.INT3}
    instructions, starts, targets = set(), set(), set()
    at_start = True
    for instruction in Decoder(64, code, ip=address):
        instructions.add(instruction.ip)
        if at_start and instruction.mnemonic not in never_first:
            starts.add(instruction.ip)
            at_start = False
        if instruction.flow_control not in goes_on:
            if instruction.is_invalid:
                return []
            targets.add(instruction.near_branch_target)
            at_start = True
    return sorted(starts | {t for t in targets & instructions if code[t - address] != 0xCC})
