import os
import shutil

import pytest
from hypothesis import settings

from oracles.driver.locate import find_release

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def mlir_opt():
    """Gives a release's binary without downloading it. CI has them all, so it may skip none."""

    def find(release):
        if binary := find_release(int(release)):
            return binary
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        return give_up(f"mlir-opt {release} is neither on PATH nor in the cache")

    return find


@pytest.fixture(scope="session")
def on_path():
    """Gives the path of a tool that CI installs."""

    def find(name):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        return shutil.which(name) or give_up(f"{name} is not on PATH")

    return find


@pytest.fixture(scope="session")
def patched(mlir_opt, tmp_path_factory):
    """Makes a copy of Debian's 22 in which exported functions start with other machine code.

    `patched(crashes=["mlir::tosa::TileOp::verify"])` gives the path of its mlir-opt. A function in
    `fails` returns failure at once, and one in `succeeds` success. With none, it is a mere rebuild.
    """
    from benchmarks.planted import Patch, library_of, patched_copy
    from oracles.driver.block_map import block_map

    original = mlir_opt(22)
    library = library_of(original)
    blocks = block_map([library])
    folders = []

    def patch(name, code):
        method = name.rpartition("::")[2]
        own = (f for f in blocks.functions if not f.relation and method in f.symbol)
        function = next(f for f in own if f.name.startswith(f"{name}("))
        offset = int(blocks.files[0].offsets[function.blocks[0]])
        with library.open("rb") as file:
            return Patch(offset, os.pread(file.fileno(), len(code) // 2, offset).hex(), code)

    def make(crashes=(), fails=(), succeeds=()):
        # ud2; xor eax, eax and ret; mov al, 1 and ret
        codes = {"0f0b": crashes, "31c0c3": fails, "b001c3": succeeds}
        patches = [patch(name, code) for code, names in codes.items() for name in names]
        folders.append(tmp_path_factory.mktemp("patched"))
        return patched_copy(original, folders[-1], patches)

    yield make
    for folder in folders:  # Each is 120 MB.
        shutil.rmtree(folder)
