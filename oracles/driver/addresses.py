"""Turns off address randomization for the processes that this thread starts.

A compiler that reads memory it does not own then does the same on every run, as a campaign must
if a seed is to give the same findings. Where the system refuses, such bugs stay a matter of luck.
"""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_ADDR_NO_RANDOMIZE = 0x0040000
_QUERY = 0xFFFFFFFF
_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None


@contextmanager
def fixed_addresses() -> Iterator[bool]:
    """Yields whether the system allowed it."""
    if _LIBC is None:
        yield False
        return
    before = _LIBC.personality(ctypes.c_ulong(_QUERY))
    allowed = _LIBC.personality(before | _ADDR_NO_RANDOMIZE) != -1
    try:
        yield allowed
    finally:
        _LIBC.personality(before)
