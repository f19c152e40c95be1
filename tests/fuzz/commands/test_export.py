import json

import pytest

from corpus.store import Corpus
from oracles.driver.probe import open_compiler
from oracles.driver.process import Limits
from tests.corpus.samples import diagnostic, reproducer, run_summary, tosafuzz


@pytest.fixture
def export(tmp_path):
    corpus = Corpus.open(tmp_path / "findings", create=True)
    for label in ("22.0.9", "19.0.9"):  # No such compiler is at hand to run the tests.
        corpus.add_diagnostic(diagnostic("one thing", compiler=label))
        corpus.add_diagnostic(diagnostic("another matter", compiler=label))
        corpus.record(reproducer(label, compiler=label, case=f"// a bug of {label}"))
        corpus.add_run(run_summary(compilers=(label,)))
    return lambda *flags: tosafuzz("export", "--json", "--to", "t/a.mlir", *flags, cwd=tmp_path)


@pytest.mark.parametrize(("flags", "release"), [((), "19"), (("--mlir-opt", "22"), "22")])
def test_exports_for_the_named_or_last_used_compiler(export, flags, release, tmp_path):
    first, second = (json.loads(export(*flags).stdout) for _ in range(2))
    assert first["compiler"].startswith(release)
    assert [(result["written"], result["failing"]) for result in (first, second)] == [
        (2, 1),
        (0, 0),
    ]
    [test] = (tmp_path / "t" / "a-failing").iterdir()
    assert test.name.startswith("canonicalize-reshape-crash-")
    assert f"of {release}." in test.read_text()


def test_a_compiler_may_be_named_by_its_path(export, mlir_opt, tmp_path):
    label = open_compiler(mlir_opt(21), Limits()).label
    Corpus.open(tmp_path / "findings").add_diagnostic(diagnostic(compiler=label))
    assert json.loads(export("--mlir-opt", mlir_opt(21)).stdout)["compiler"] == label


def test_against_takes_several_files(export, tmp_path):
    for word in ("thing", "matter"):
        (tmp_path / word).write_text(f"tosa.abs // expected-error {{{{{word}}}}}")
    assert json.loads(export("--against", "thing", "matter").stdout)["covered"] == 2


def test_an_export_that_adds_nothing_says_why(export, tmp_path):
    export()
    said = tosafuzz("export", "--to", "t/a.mlir", cwd=tmp_path).stdout
    assert "2 left out as tested already" in said
    assert "has its test already" in said


def test_commands_name_the_tool_that_was_used(tmp_path):
    corpus = Corpus.open(tmp_path / "findings", create=True)
    corpus.add_diagnostic(diagnostic(compiler="npu-opt 22.0.9"))
    finding, _ = corpus.record(reproducer(compiler="npu-opt 22.0.9"))
    tosafuzz("export", "--to", "t/a.mlir", cwd=tmp_path)
    texts = [path.read_text() for path in tmp_path.glob("t/**/*.mlir")]
    texts.append(tosafuzz("show", finding.id, "--markdown", cwd=tmp_path).stdout)
    assert ["npu-opt " in text and "mlir-opt" not in text for text in texts] == [True] * 3


@pytest.mark.parametrize("flags", [("--mlir-opt", "17"), ("--against", "absent"), ("stray",)])
def test_bad_input_writes_nothing(export, flags, tmp_path):
    result = export(*flags)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert not (tmp_path / "t").exists()
