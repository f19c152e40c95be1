"""The environment variables that a compiler runs with."""

import os
from collections.abc import Mapping
from pathlib import Path

_LEFT_OUT = (
    b"DEBUGINFOD_URLS",  # A symbolizer waiting for a server looks hung.
    b"LLVM_ENABLE_SYMBOLIZER_MARKUP",
    b"MALLOC_TRIM_THRESHOLD_",  # Dask sets it for its workers, and it changes the heap's layout.
)
_SANITIZER_OPTIONS = {
    b"ASAN_OPTIONS": b"detect_leaks=0",
    b"LSAN_OPTIONS": b"detect_leaks=0",
    b"UBSAN_OPTIONS": b"print_stacktrace=1:halt_on_error=1",  # A batch blames only what ends it.
}
_POINTER_BYTES = 8
_BLOCK_BYTES = 1 << 15


def environment(scratch: Path, added: Mapping[str, str] | None = None) -> dict[bytes, bytes]:
    variables = {name: value for name, value in os.environb.items() if name not in _LEFT_OUT}
    variables |= {os.fsencode(name): os.fsencode(value) for name, value in (added or {}).items()}
    variables |= {b"TMPDIR": bytes(scratch), b"LLVM_DISABLE_SYMBOLIZATION": b"1"}
    for name, options in _SANITIZER_OPTIONS.items():
        variables[name] = b"%s:%s:symbolize=0" % (variables.get(name, b""), options)
    return _padded(variables)


def _padded(variables: dict[bytes, bytes]) -> dict[bytes, bytes]:
    """To one size everywhere, since the stack starts below it and stray reads see addresses."""
    padded = variables | {b"TOSAFUZZ_PAD": b""}
    if len(padded) % 2:  # The pointers are aligned in pairs.
        padded[b"TOSAFUZZ_EVEN"] = b""
    size = sum([len(name) + len(value) + 2 + _POINTER_BYTES for name, value in padded.items()])
    return padded | {b"TOSAFUZZ_PAD": b"." * (-size % _BLOCK_BYTES)}
