"""Changes to a folder that happen whole or not at all, whenever the process dies.

A change is built in a staging folder and committed by one rename. What follows is only renames,
which the next holder of the lock finishes if it must.
"""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from ir.errors import InputError


@contextmanager
def as_input_error(doing: str) -> Iterator[None]:
    """Reports a full disk, a missing permission and the like as "cannot <doing>: <why>"."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot {doing}: {error.strerror or error}") from error


def encode(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def replace_file(path: Path, content: bytes) -> None:
    """Writes a file outside the corpus, so that a failure leaves what was there."""
    with as_input_error(f"write {path}"):
        if path.exists() and not path.is_file():  # such as /dev/stdout
            path.write_bytes(content)
            return
        target = path.resolve()
        draft = target.with_name(f".{target.name}.{os.getpid()}")
        try:
            _write(draft, content)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


class Journal:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._staging = root / ".staging"
        self._committed = root / ".committed"
        self._lock = FileLock(root / ".lock")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other processes out, and first clears up after one that died."""
        with as_input_error(f"write to the corpus {self._root}"), self._lock:
            if self._staging.exists():
                shutil.rmtree(self._staging)
            if self._committed.exists():
                self._finish()
            yield

    def commit(self, files: Mapping[Path, str]) -> None:
        """Needs the lock."""
        try:
            if len(files) == 1:
                self._replace_one(*next(iter(files.items())))
            else:
                for path, text in files.items():
                    _write(self._staging / "files" / path.relative_to(self._root), encode(text))
                self._staging.rename(self._committed)
                self._finish()
        finally:
            shutil.rmtree(self._staging, ignore_errors=True)

    def _replace_one(self, path: Path, text: str) -> None:
        _write(self._staging / path.name, encode(text))
        _move(self._staging / path.name, path)

    def _finish(self) -> None:
        moves = self._committed / "moves.json"  # left by release 0.2.0, if it was killed
        for names in json.loads(moves.read_bytes()) if moves.exists() else ():
            source, target = (self._root / name for name in names)
            if not all(p.resolve().is_relative_to(self._root.resolve()) for p in (source, target)):
                raise InputError(f"{moves}: names a folder outside the corpus")
            if source.exists() and not target.exists():
                _move(source, target)
        if (self._committed / "files").exists():
            _overlay(self._committed / "files", self._root)
        shutil.rmtree(self._committed)


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)


def _overlay(source: Path, target: Path) -> None:
    """Moves the contents of `source` over `target`. A new folder arrives in one piece."""
    for entry in list(source.iterdir()):
        if (target / entry.name).is_dir():
            _overlay(entry, target / entry.name)
        else:
            entry.replace(target / entry.name)
