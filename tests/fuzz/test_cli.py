import os
import re
import subprocess
import sys

import pytest

from corpus.store import Corpus
from fuzz.cli import COMMANDS
from tests.corpus.samples import COMMAND, reproducer, tosafuzz


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example_and_no_python_types(name, tmp_path):
    text = tosafuzz(name, "--help", cwd=tmp_path).stdout
    assert f"tosafuzz {name}" in text.partition("Example")[2]
    assert not re.search(r"<(str|int|float|path|list)|\[default: None", text)


def test_a_shell_completes_commands_options_ids_and_rules(tmp_path):
    finding, _ = Corpus.open(tmp_path / "findings", create=True).record(reproducer())

    def completions(line):
        asked = {"_TOSAFUZZ_COMPLETE": "complete_bash", "COMP_WORDS": line}
        asked["COMP_CWORD"] = str(line.count(" "))
        return subprocess.check_output(COMMAND, cwd=tmp_path, env=os.environ | asked, text=True)

    assert completions("tosafuzz exp") == "export\n"
    assert completions("tosafuzz list --pri") == "--priority\n"
    assert completions(f"tosafuzz show {finding.id[:2]}") == f"{finding.id}\n"
    assert completions("tosafuzz rules slice.res") == "slice.result-shape\n"


def test_rules_explains_one_and_suggests_another_for_a_slip(tmp_path):
    assert "differs from size" in tosafuzz("rules", "slice.result-shape", cwd=tmp_path).stdout
    slip = tosafuzz("rules", "slice.result_shape", cwd=tmp_path)
    assert (slip.returncode, "did you mean slice.result-shape?" in slip.stderr) == (2, True)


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
