"""Facts about a build that are slow to work out, kept in the user's cache."""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TypeVar

import msgspec
from platformdirs import user_cache_path

from ir.errors import InputError

T = TypeVar("T")

_MOST_ENTRIES = 2000  # in a folder: a build with shared libraries has hundreds of files
_CLOCK_TICK_NS = 2 * 10**9  # of the coarsest file systems


def cached(folder: str, key: str, kind: type[T], compute: Callable[[], T]) -> T:
    entry = user_cache_path("tosafuzz") / folder / f"{key}.msgpack"
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.msgpack.decode(entry.read_bytes(), type=kind)
    value = compute()
    with suppress(OSError):  # Without a cache, the next run works it out again.
        entry.parent.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=entry.parent, delete=False) as temporary:
            temporary.write(msgspec.msgpack.encode(value))
        Path(temporary.name).replace(entry)
        _drop_oldest(entry.parent)
    return value


def _drop_oldest(folder: Path) -> None:
    entries = list(folder.iterdir())
    if len(entries) > _MOST_ENTRIES:
        entries.sort(key=lambda entry: entry.stat().st_mtime)
        for entry in entries[: _MOST_ENTRIES // 2]:
            entry.unlink()


def _fingerprint(path: Path) -> tuple[int, int, int, int, int] | None:
    """Changes whenever the file does: unlike its mtime, a file's ctime cannot be set back."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def file_digest(path: Path) -> str:
    """A hash of the whole file. A build id would miss a binary that was patched in place."""

    def compute() -> str:
        try:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error

    stamp = _fingerprint(path)
    # A file written during this tick of the clock could change again and keep its stamp.
    if stamp is None or time.time_ns() - stamp[-1] < _CLOCK_TICK_NS:
        return compute()
    return cached("digests", "-".join(map(str, stamp)), str, compute)
