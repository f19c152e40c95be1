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
