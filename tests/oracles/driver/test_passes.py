import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oracles.driver.passes import Pass, list_passes, parse_pipeline, pipeline_text, to_flags
from oracles.driver.process import execute

MIXED = (Pass("cse", nested=True), Pass("canonicalize", "top-down=false", True), Pass("sccp"))
OPTIONS = st.sampled_from(["", "a=1", "a=1,2 b", "a={b,c(d)}", 'a="}),"'])
PASSES = st.builds(Pass, st.sampled_from(["cse", "tosa-to-linalg"]), OPTIONS, st.booleans())


def test_flags():
    assert to_flags(()) == ()
    assert to_flags((Pass("cse"), Pass("a", "b=1 c"))) == ("--cse", "--a=b=1 c")
    assert to_flags(MIXED) == (
        "--pass-pipeline=builtin.module(func.func(cse,canonicalize{top-down=false}),sccp)",
    )


@given(st.lists(PASSES).map(tuple))
def test_print_then_parse(pipeline):
    assert parse_pipeline(pipeline_text(pipeline)) == pipeline
    assert parse_pipeline(f"builtin.module({pipeline_text(pipeline)})") == pipeline


def test_spaces_are_ignored():
    text = " builtin.module( func.func( cse ,\n canonicalize{ top-down=false } ) , sccp ) "
    assert parse_pipeline(text) == MIXED


@pytest.mark.parametrize(
    "text",
    [
        "builtin.module(cse",
        "cse)",
        "cse{a",
        "cse sccp",
    ],
)
def test_malformed(text):
    assert parse_pipeline(text) is None


@pytest.mark.parametrize(
    "text", ["gpu.module(gpu.func(cse,sccp))", "builtin.module(cse)", "any(cse)"]
)
def test_any_nesting_is_kept(text):
    assert pipeline_text(parse_pipeline(f"builtin.module({text})")) == text


@pytest.mark.parametrize("release", [16, 17, 19, 20, 21, 22])
def test_each_releases_help_and_flags(mlir_opt, release):
    binary = str(mlir_opt(release))
    passes = list_passes(execute([binary, "--help"], "").stdout)
    canonicalize = passes["canonicalize"]
    assert (canonicalize.options["top-down"], canonicalize.options["max-iterations"]) == ((), None)
    levels = ("disabled", "normal", "aggressive") if release >= 19 else ()
    assert canonicalize.options["region-simplify"] == levels
    assert not passes["tosa-infer-shapes"].is_pipeline
    assert passes["sparsifier" if release >= 19 else "sparse-compiler"].is_pipeline
    assert not {"help", "top-down", "split-input-file", "pass-pipeline"} & set(passes)
    for pipeline in (MIXED, (Pass("canonicalize", "top-down=false max-iterations=2"),)):
        assert execute([binary, *to_flags(pipeline)], "module {}").returncode == 0


@pytest.mark.parametrize("tool", ["tosa-opt", "iree-opt"])
def test_downstream_tools_help(tool):
    if not shutil.which(tool) and os.environ.get("CI") != "true":
        pytest.skip(f"{tool} is not on PATH")
    passes = list_passes(execute([tool, "--help"], "").stdout)
    assert any("tosa-" in name for name in passes)
    assert not {"help", "split-input-file", "tosa-flatbuffer-filename"} & set(passes)
