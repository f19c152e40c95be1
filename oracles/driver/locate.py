"""Find a compiler and its runner."""

import os
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ir.errors import InputError
from oracles.driver import fetch

_VERSIONED_NAME = re.compile(r"mlir-opt-(\d+)")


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
    required = libraries_beside(mlir_opt, "libmlir_c_runner_utils")
    if runner is None or not required:
        return None
    return Runner(runner, (required[0], *libraries_beside(mlir_opt, "libmlir_runner_utils")[:1]))


def libraries_beside(binary: Path, *stems: str) -> tuple[Path, ...]:
    folder = binary.resolve().parent.parent / "lib"
    found = {
        library.resolve()
        for stem in stems
        for ending in (".so", ".so.*", ".dylib")
        for library in folder.glob(stem + ending)
        if library.is_file()
    }
    return tuple(sorted(found))
