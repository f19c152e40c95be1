"""Fetch a release of MLIR from conda-forge into the user's cache."""

import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from ir.errors import InputError

if TYPE_CHECKING:
    from rattler import RepoDataRecord

OLDEST_RELEASE = 16

_TOOLS = ("mlir-opt", "mlir-runner", "mlir-cpu-runner")
_UNUSED_PACKAGES = ("llvmdev", "llvm-tools")
_LONGEST_REASON = 600
_ADVICE = "Install mlir-opt yourself and name it with --mlir-opt"


def cache_folder() -> Path:
    return platformdirs.user_cache_path("tosafuzz") / "compilers"


def cached() -> dict[int, Path]:
    """The `mlir-opt` of each release fetched so far."""
    return {
        int(binary.parents[1].name): binary.resolve()
        for binary in cache_folder().glob("[0-9][0-9]/bin/mlir-opt")
    }


def fetch(release: int | None, on_fetch: Callable[[str], None] | None = None) -> Path:
    """Install a release, or for None the newest that can be installed, and give its `mlir-opt`."""
    from filelock import FileLock

    if release is not None and release < OLDEST_RELEASE:
        raise InputError(f"MLIR {release} is too old: the oldest supported is {OLDEST_RELEASE}")
    folder = cache_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            # Another process may have fetched it while this one waited.
            present = cached()
            if release is None and present:
                release = max(present)
            if release not in present:
                release = _download(release, folder, on_fetch)
            return cached()[release]
    except OSError as error:
        raise InputError(f"cannot write to the cache {folder}: {error.strerror}") from error


def _download(release: int | None, folder: Path, on_fetch: Callable[[str], None] | None) -> int:
    staging = folder / "staging"
    shutil.rmtree(staging, ignore_errors=True)
    try:
        records = _solve(release, staging)
        version = next(str(r.version) for r in records if r.name.normalized == "mlir")
        if on_fetch:
            megabytes = sum(record.size or 0 for record in records) >> 20
            on_fetch(f"Fetching MLIR {version} from conda-forge ({megabytes} MB) into {folder}")
        prefix = _install(records, staging, show_progress=on_fetch is not None)
        _prune(prefix)
        if not (prefix / "bin" / "mlir-opt").is_file():
            raise InputError(f"conda-forge's MLIR {version} has no mlir-opt here. {_ADVICE}")
        release = int(version.partition(".")[0])
        # The binaries find their libraries by relative paths, so the folder can move.
        shutil.rmtree(folder / str(release), ignore_errors=True)
        prefix.rename(folder / str(release))
        return release
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _solve(release: int | None, staging: Path) -> list["RepoDataRecord"]:
    import asyncio

    import rattler

    wanted = f"mlir {release}.*" if release else f"mlir >={OLDEST_RELEASE}"
    try:
        records = asyncio.run(
            rattler.solve(
                ["conda-forge"],
                [wanted],
                gateway=rattler.Gateway(cache_dir=staging / "index"),
                virtual_packages=rattler.VirtualPackage.detect(),
            )
        )
    except Exception as error:  # rattler's errors share no base class.
        raise _unavailable(wanted, error) from error
    return [r for r in records if not r.name.normalized.startswith(_UNUSED_PACKAGES)]


def _install(records: list["RepoDataRecord"], staging: Path, *, show_progress: bool) -> Path:
    import asyncio

    import rattler

    prefix = staging / "prefix"
    try:
        asyncio.run(
            rattler.install(
                records, prefix, cache_dir=staging / "packages", show_progress=show_progress
            )
        )
    except Exception as error:
        raise _unavailable("mlir", error) from error
    return prefix


def _unavailable(wanted: str, error: Exception) -> InputError:
    # The solver gives its reason as a tree, below the first line.
    cause = " ".join(re.sub("[│├└─]", " ", str(error)).split())[:_LONGEST_REASON].rstrip(".: ")
    return InputError(f"cannot fetch '{wanted}' from conda-forge: {cause}. {_ADVICE}")


def _prune(prefix: Path) -> None:
    """Keep the tools and the shared libraries. Headers and archives are most of the rest."""
    for entry in [*prefix.glob("bin/*"), *prefix.glob("lib/*"), *prefix.iterdir()]:
        shared = entry.parent.name == "lib" and {".so", ".dylib"} & set(entry.suffixes)
        if shared or entry.name in (*_TOOLS, "bin", "lib"):
            continue
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        else:
            entry.unlink()
    for library in prefix.glob("lib/libMLIR*.so"):
        # Only linkers use the unversioned name, and in some releases it is a second copy.
        if any(library.parent.glob(f"{library.name}.*")):
            library.unlink()
