import subprocess
from pathlib import Path

import pytest

from ir.parser import split_chunks


@pytest.fixture(scope="session")
def outputs(mlir_opt):
    """What a release prints for each text. It prints nothing for one that it refuses."""

    def run(release, texts, *flags):
        done = subprocess.run(
            [mlir_opt(release), "--split-input-file", *flags],
            input="\n// -----\n".join(texts),
            capture_output=True,
            text=True,
            check=False,
        )
        printed = [text.strip() for _, text in split_chunks(done.stdout)]
        assert len(printed) == len(texts), done.stderr
        return printed

    return run


@pytest.fixture(scope="session")
def samples():
    def read(name):
        text = (Path(__file__).parent / "programs" / f"{name}.mlir").read_text()
        return [chunk for _, chunk in split_chunks(text)]

    return read
