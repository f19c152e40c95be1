import os
import subprocess
import sys

import pytest

from corpus.store import Corpus
from fuzz.cli import COMMANDS
from tests.corpus.samples import COMMAND, reproducer, tosafuzz


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example(name, tmp_path):
    example = tosafuzz(name, "--help", cwd=tmp_path).stdout.partition("Example")[2]
    assert f"tosafuzz {name}" in example


def test_version(tmp_path):
    assert tosafuzz("--version", cwd=tmp_path).stdout.startswith("tosafuzz 0.")


def test_bad_input_is_one_line_and_status_2(tmp_path):
    result = tosafuzz("list", "--corpus", "no\nwhere", cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_closed_pipe_is_quiet(flags, tmp_path):
    Corpus.open(tmp_path / "findings", create=True).record(reproducer())
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(
        [*COMMAND, "list", *flags], cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert result.stderr == b""


def test_the_shared_modules_import_nothing_slow():
    code = "import sys, fuzz.cli, fuzz.commands.options, fuzz.commands.output; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"rich", "jinja2", "filelock", "numpy"} & set(loaded)
