"""A user's passes are nested as the tool needs, and none is ever dropped."""

from pathlib import Path

import pytest

from ir.errors import InputError
from oracles.driver.passes import pipeline_text
from oracles.driver.pipelines import check_passes, check_pipeline
from oracles.driver.probe import open_compiler
from oracles.driver.process import Limits


@pytest.fixture(scope="module")
def compiler(mlir_opt):
    return open_compiler(mlir_opt(22), Limits())


@pytest.mark.parametrize(
    ("flags", "nested"),
    [
        (["--tosa-to-linalg", "--cse"], "func.func(tosa-to-linalg),cse"),
        (["--affine-loop-tile=tile-size=4"], "func.func(affine-loop-tile{tile-size=4})"),
        (["--convert-gpu-to-nvvm"], "gpu.module(convert-gpu-to-nvvm)"),
        (["--tosa-to-linalg-pipeline"], "tosa-to-linalg-pipeline"),
        (["--pass-pipeline=builtin.module(any(cse),sccp)"], "any(cse),sccp"),
    ],
)
def test_nesting(compiler, flags, nested):
    assert pipeline_text(check_pipeline(flags, compiler).pipeline) == nested


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--cse", "--no-such-pass"], "no-such-pass"),
        (["--pass-pipeline=builtin.module(cse,no-such-pass)"], "no-such-pass"),
        (["--pass-pipeline=builtin.module(cse"], "malformed"),
        (["--canonicalize=no-such-option=1"], "no-such-option"),
        (["--canonicalize=max-iterations=many"], "many"),
        (["--canonicalize", "cse"], "--cse"),
        (["--load-pass-plugin=missing.so", "--cse"], "missing.so"),
    ],
)
def test_what_the_tool_cannot_load_is_refused_by_name(compiler, flags, named):
    with pytest.raises(InputError, match=named):
        check_pipeline(flags, compiler)


def test_a_list_of_passes(compiler):
    names = ["cse", "affine-loop-tile=tile-size=2", "scf-parallel-loop-tiling{no-min-max-bounds}"]
    cse, tile, parallel = check_passes(names, compiler, lossy=["cse"]).pipeline
    assert (cse.lossy, tile.lossy) == (True, False)
    assert (tile.options, tile.nested, parallel.options) == (
        "tile-size=2",
        True,
        "no-min-max-bounds",
    )
    with pytest.raises(InputError, match="csee"):
        check_passes(["cse", "csee"], compiler)
    with pytest.raises(InputError, match="sccp is declared lossy"):
        check_passes(["cse"], compiler, lossy=["sccp"])


def test_a_downstream_tool(on_path):
    iree = open_compiler(Path(on_path("iree-opt")), Limits())
    given = check_pipeline(["--iree-tosa-strip-signedness"], iree)
    assert pipeline_text(given.pipeline) == "func.func(iree-tosa-strip-signedness)"
    with pytest.raises(InputError, match="tosa-to-scf"):
        check_pipeline(["--tosa-to-scf"], iree)
