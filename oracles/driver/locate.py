"""Find a compiler and its runner, and tell one build from another."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ir.errors import InputError
from oracles.driver import fetch

_VERSIONED_NAME = re.compile(r"mlir-opt-(\d+)")
_SAMPLES = 256
_SAMPLE_BYTES = 16 << 10


@dataclass(frozen=True)
class Runner:
    path: Path
    libraries: tuple[Path, ...]


def locate(request: str | None, on_fetch: Callable[[str], None] | None = None) -> Path:
    """The binary for a path, a command name or a release number; for None, the default one.

    `on_fetch` is told what is about to be downloaded.
    """
    if request is None:
        return _default() or fetch.fetch(None, on_fetch)
    if request.isascii() and request.isdigit():
        return find_release(int(request)) or fetch.fetch(int(request), on_fetch)
    if found := _command(request):
        return found
    path = Path(os.path.expanduser(request))  # noqa: PTH111 (Path's raises on an unknown user)
    if found := _command(str(path.absolute())):
        return found
    if os.path.isdir(path):  # noqa: PTH112 (Path's raises on a folder that cannot be read)
        raise InputError(f"{request} is a folder; name the mlir-opt binary in it")
    if os.access(path, os.F_OK):
        raise InputError(f"{request} is not executable")
    raise InputError(
        f"no compiler at '{request}': give a path, a command on PATH or a release such as 21"
    )


def find_release(release: int) -> Path | None:
    """A release that is on this machine already."""
    return _command(f"mlir-opt-{release}") or fetch.cached().get(release)


def _default() -> Path | None:
    if found := _command("mlir-opt"):
        return found
    installed = {
        int(match[1]): found
        for folder in os.get_exec_path()
        for path in Path(folder).glob("mlir-opt-*")
        if (match := _VERSIONED_NAME.fullmatch(path.name)) and (found := _command(path.name))
    }
    releases = installed or fetch.cached()
    return releases[max(releases)] if releases else None


def _command(name: str) -> Path | None:
    found = shutil.which(name)
    return Path(found).resolve() if found else None


def find_runner(mlir_opt: Path) -> Runner | None:
    """The JIT runner of the same build. The first library is always `mlir_c_runner_utils`."""
    folder = mlir_opt.resolve().parent
    runner = _command(str(folder / "mlir-runner")) or _command(str(folder / "mlir-cpu-runner"))
    required = _libraries(mlir_opt, "libmlir_c_runner_utils")
    if runner is None or not required:
        return None
    return Runner(runner, (required[0], *_libraries(mlir_opt, "libmlir_runner_utils")[:1]))


def identity(path: Path) -> str:
    """A short hash of the build: of contents alone, so that it is the same on any machine."""
    digest = hashlib.sha256()
    try:
        for file in _build_files(path):
            _hash_samples(file, digest.update)
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from error
    return digest.hexdigest()[:12]


def stamp(path: Path) -> tuple[tuple[int, int, int] | None, ...]:
    """A cheap token that changes when the compiler is replaced or deleted."""
    return tuple(map(_file_stamp, _known_build_files(path)))


def _file_stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _build_files(path: Path) -> tuple[Path, ...]:
    """A thin binary stays the same when the libraries that hold the dialect are rebuilt."""
    return (path, *_libraries(path, "libMLIR", "libLLVM", "libLLVM-[0-9]*", "libMLIRTosa*"))


_known_build_files = cache(_build_files)


def _libraries(binary: Path, *stems: str) -> tuple[Path, ...]:
    folder = binary.resolve().parent.parent / "lib"
    found = {
        library.resolve()
        for stem in stems
        for ending in (".so", ".so.*", ".dylib")
        for library in folder.glob(stem + ending)
        if library.is_file()
    }
    return tuple(sorted(found))


def _hash_samples(path: Path, update: Callable[[bytes], None]) -> None:
    """All of a small file. Of a large one, blocks from the start, with the build id, to the end."""
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        update(b"%d\n" % size)
        step = max(_SAMPLE_BYTES, size // _SAMPLES)
        for offset in (*range(0, size, step), max(0, size - _SAMPLE_BYTES)):
            file.seek(offset)
            update(file.read(_SAMPLE_BYTES))
