"""The functions of an x86-64 ELF file, and what it says about them.

pyelftools finds the sections. NumPy reads their tables, which have up to a million rows.
"""

import mmap
import re
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from elftools.elf.elffile import ELFFile
from numpy.typing import NDArray

Addresses = NDArray[np.int64]

_SYMBOL = np.dtype("u4, u1, u1, u2, i8, u8")
_SYMBOL.names = ("name", "info", "other", "section", "value", "size")
_RELOCATION = np.dtype([("slot", "i8"), ("type", "u4"), ("symbol", "u4"), ("addend", "i8")])
_STT_FUNC, _STT_FILE = 2, 4
_STB_LOCAL, _STB_GLOBAL = 0, 1
# Version 1, a 4-byte relative pointer, a 4-byte count, and a table of 4-byte relative pairs.
_EH_FRAME_HEADER = bytes([1, 0x1B, 0x03, 0x3B])
_POINTER_BYTES = 8


@dataclass(frozen=True)
class _Section:
    address: int = 0
    offset: int = 0
    size: int = 0


@dataclass(frozen=True)
class Symbols:
    """Columns with a row for each function. A name is an offset into `strings`, or 0."""

    name: Addresses
    source: Addresses  # the name of the source file, which only local symbols have
    is_global: NDArray[np.bool_]  # as opposed to local, or inline and so shared by many files
    strings: bytes

    def text(self, offset: int) -> str:
        return self.strings[offset : self.strings.index(0, offset)].decode(errors="replace")

    def contain(self, names: Addresses, word: re.Pattern[bytes]) -> NDArray[np.bool_]:
        """Which of the names have a match in them."""
        size = len(self.strings)
        matches = np.array([*(match.start() for match in word.finditer(self.strings)), size])
        ends = np.flatnonzero(np.frombuffer(self.strings, np.uint8) == 0)
        found: NDArray[np.bool_] = (
            matches[np.searchsorted(matches, names)] < ends[np.searchsorted(ends, names)]
        )
        return found


class Image:
    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            self._data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            elf = ELFFile(file)
            self._is_x86_64 = elf["e_machine"] == "EM_X86_64" and elf.elfclass == 64
            self._sections = {
                section.name: _Section(section["sh_addr"], section["sh_offset"], section["sh_size"])
                for section in elf.iter_sections()
            }
        self.text = self._sections.get(".text", _Section())
        self.starts, self.ends = self._function_bounds()

    def read(self, name: str) -> bytes:
        section = self._sections.get(name, _Section())
        return self._data[section.offset : section.offset + section.size]

    def code(self, start: int, end: int) -> bytes:
        shift = self.text.offset - self.text.address
        return self._data[start + shift : end + shift]

    def _function_bounds(self) -> tuple[Addresses, Addresses]:
        """From the unwinder's index, which stripping leaves in place."""
        index = self.read(".eh_frame_hdr")
        if not self._is_x86_64 or not index.startswith(_EH_FRAME_HEADER):
            return np.empty(0, np.int64), np.empty(0, np.int64)
        count = int.from_bytes(index[8:12], "little")
        table = np.frombuffer(index, np.int32, 2 * count, 12).reshape(-1, 2).astype(np.int64)
        starts, entries = (table + self._sections[".eh_frame_hdr"].address).T
        # An entry has four bytes each of length, parent, relative start and size.
        at = entries - self._sections[".eh_frame"].address
        frames = self.read(".eh_frame")
        ends = starts + _words(frames, at + 12)
        understood = entries + 8 + _words(frames, at + 8) == starts
        in_text = (starts >= self.text.address) & (ends <= self.text.address + self.text.size)
        keep = understood & in_text & (starts < ends)
        return starts[keep], ends[keep]

    def symbols(self) -> Symbols:
        full = ".symtab" in self._sections
        table = np.frombuffer(self.read(".symtab" if full else ".dynsym"), _SYMBOL)
        kind, binding = table["info"] & 15, table["info"] >> 4
        # A file's local symbols follow its name.
        file = np.maximum.accumulate(np.where(kind == _STT_FILE, np.arange(len(table)), 0))
        rows = np.flatnonzero((kind == _STT_FUNC) & np.isin(table["value"], self.starts))
        row = np.zeros(len(self.starts), np.int64)  # Row 0 has no name.
        row[np.searchsorted(self.starts, table["value"][rows])] = rows
        return Symbols(
            name=table["name"][row].astype(np.int64),
            source=np.where(binding[row] == _STB_LOCAL, table["name"][file[row]], 0),
            is_global=binding[row] == _STB_GLOBAL,
            strings=self.read(".strtab" if full else ".dynstr"),
        )

    def quoted_strings(self, word: re.Pattern[bytes]) -> dict[int, str]:
        """For each function, by index, that takes the address of a string with a match: that."""
        constants = self.read(".rodata")
        spans = sorted(
            {
                (constants.rfind(0, 0, match.start()) + 1, constants.find(0, match.end()))
                for match in word.finditer(constants)
            }
        )
        if not spans:
            return {}
        firsts, lasts = np.array(spans).T
        code = self.read(".text")
        octets = np.frombuffer(code, np.uint8)
        # `lea r64, [rip + n]` is REX.W, 8D, a ModRM byte of the form 00xxx101, and n.
        at = np.flatnonzero(octets[1:-5] == 0x8D)
        at = at[(octets[at] & 0xFB == 0x48) & (octets[at + 2] & 0xC7 == 0x05)]
        places = self.text.address + at
        targets = places + 7 + _words(code, at + 3) - self._sections[".rodata"].address
        span = np.searchsorted(firsts, targets, "right") - 1
        quoting = (span >= 0) & (targets < lasts[span]) & (places >= self.starts[0])
        functions = np.searchsorted(self.starts, places[quoting], "right") - 1
        return {
            function: constants[start:end].decode(errors="replace")
            for function, start, end in zip(
                functions.tolist(), targets[quoting], lasts[span[quoting]], strict=True
            )
        }

    def class_of(self, function: int) -> str | None:
        """The mangled name of a class whose vtable holds this address, in builds with RTTI."""
        slots, targets, slot_of = self._pointers
        row = slot_of.get(function)
        if row is None:
            return None
        # Before the methods stands a pointer to the type's info, whose second word is its name.
        while row and slots[row - 1] == slots[row] - _POINTER_BYTES:
            row -= 1
            if targets[row] and not 0 <= targets[row] - self.text.address < self.text.size:
                field = bisect_left(slots, targets[row] + _POINTER_BYTES)
                found = field < len(slots) and slots[field] == targets[row] + _POINTER_BYTES
                return self._class_name(targets[field]) if found else None
        return None

    def _class_name(self, address: int) -> str | None:
        constants = self._sections[".rodata"]
        if not 0 <= address - constants.address < constants.size:
            return None
        offset = address - constants.address + constants.offset
        name = self._data[offset : self._data.find(b"\0", offset)].removeprefix(b"*")
        return f"_Z{name.decode()}" if re.fullmatch(rb"[N\d][\w$]+", name) else None

    @cached_property
    def _pointers(self) -> tuple[list[int], list[int], dict[int, int]]:
        """The pointers that the loader fills in: where each is, its target, and the reverse."""
        relocations = np.frombuffer(self.read(".rela.dyn"), _RELOCATION)
        relocations = relocations[np.argsort(relocations["slot"])]
        values = np.frombuffer(self.read(".dynsym"), _SYMBOL)["value"][relocations["symbol"]]
        targets = (values + relocations["addend"]).tolist()
        return relocations["slot"].tolist(), targets, {t: row for row, t in enumerate(targets)}


def _words(data: bytes, offsets: Addresses) -> Addresses:
    """The signed 32-bit numbers at these offsets, which need not be aligned."""
    overlapping = np.ndarray(len(data) - 3, np.int32, data, strides=(1,))
    return overlapping[offsets].astype(np.int64)
