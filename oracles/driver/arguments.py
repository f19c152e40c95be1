"""Gives the clones of a stopped tool other arguments than it was started with.

The tool starts with placeholders that do nothing. LLVM has copied `argv` by the time that it is
stopped, so every copy of those pointers is found in its memory, and a clone gets new ones in each.

Two simpler ways fail. LLVM frees the flags of a response file after parsing, while MLIR still
points into them. Placeholders long enough to write over would lie above the stack, where they turn
the crash of a stray write into silence.
"""

import mmap
import os
import re
import struct
from collections.abc import Sequence
from itertools import accumulate

from oracles.driver.ptrace import Registers, Tracee, memory_regions

_NO_EFFECT = "--rng-seed=0"  # Every LLVM tool has this flag, and this is its default.
PLACEHOLDERS = (_NO_EFFECT,) * 64

_MMAP = 9
_TEXT_BYTES = 1 << 20
_LARGEST_SEARCHED = 64 << 20  # leaves out a sanitizer's shadow memory


class Arguments:
    def __init__(self, server: Tracee, entry: Registers) -> None:
        """`server` was started with `PLACEHOLDERS` last, and `entry` is of a system call of its."""
        size, end = len(_NO_EFFECT) + 1, server.end_of_arguments
        pointers = _packed(range(end - size * len(PLACEHOLDERS), end, size))
        self._ends_of_copies = [
            region.start + match.end()
            for region in memory_regions(server.pid, "w")
            if not region.path.startswith("/") and region.size <= _LARGEST_SEARCHED
            for match in re.finditer(re.escape(pointers), server.read(region.start, region.size))
        ]
        access, kind = mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
        self._text = server.system_call(entry, _MMAP, 0, _TEXT_BYTES, access, kind, -1)

    @staticmethod
    def fit(flags: Sequence[str]) -> bool:
        size = sum([len(os.fsencode(flag)) + 1 for flag in flags])
        return len(flags) <= len(PLACEHOLDERS) and size <= _TEXT_BYTES

    def give(self, clone: Tracee, flags: Sequence[str]) -> None:
        """They replace the last placeholders."""
        strings = [os.fsencode(flag) + b"\0" for flag in flags]
        pointers = _packed(list(accumulate(map(len, strings), initial=self._text))[:-1])
        clone.write(self._text, b"".join(strings))
        for end in self._ends_of_copies:
            clone.write(end - len(pointers), pointers)


def _packed(addresses: Sequence[int]) -> bytes:
    return struct.pack(f"{len(addresses)}Q", *addresses)
