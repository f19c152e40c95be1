"""The `reduce` command, and the other commands that take a whole model."""

import subprocess

import numpy as np
import pytest

from benchmarks.mobilenet import illegal_operator, mobilenet
from fuzz.triage.seeds import read_seeds
from ir.program import walk
from oracles.sizes import is_tiny
from oracles.spec.verifier import verify

PIPELINE = "--tosa-to-linalg-pipeline"
CHAIN = """\
func.func @f(%a: tensor<8x3xf32>) -> tensor<8x3xf32> {
  %0 = tosa.abs %a : (tensor<8x3xf32>) -> tensor<8x3xf32>
  %1 = tosa.exp %0 : (tensor<8x3xf32>) -> tensor<8x3xf32>
  %2 = tosa.tanh %1 : (tensor<8x3xf32>) -> tensor<8x3xf32>
  return %2 : tensor<8x3xf32>
}
"""


def test_an_error_takes_a_model_to_the_operator_that_fails_to_legalize(tosafuzz, mlir_opt):
    model = tosafuzz.write("a,b.mlir", mobilenet("i8", "resource", illegal_operator))
    options = ("--error", "failed to legalize", "--mlir-opt", mlir_opt(22), "-o", "small.mlir")
    tosafuzz("reduce", model, *options, "--", PIPELINE)
    small = (tosafuzz.folder / "small.mlir").read_text()
    assert small.count("tosa.") == 1
    assert "tosa.custom %arg0" in small
    assert "tensor<1xf32>" in small
    again = subprocess.run([mlir_opt(22), PIPELINE], input=small, capture_output=True, text=True)
    assert "failed to legalize operation 'tosa.custom'" in again.stderr


@pytest.mark.parametrize("wanted", ["tosa.exp", "tosa.exp %"])
def test_a_test_gets_its_flags_then_the_file_and_runs_in_the_users_folder(tosafuzz, wanted):
    tosafuzz.write("wanted", wanted)
    tosafuzz.write("test.sh", '#!/bin/sh\ngrep -qFf "$1" "$2"\n').chmod(0o755)
    file = tosafuzz.write("a.mlir", CHAIN)
    small = tosafuzz("reduce", file, "--test", "test.sh", "--", "wanted").stdout
    assert wanted in small
    assert small.count("tosa.") == 1
    assert file.read_text() == CHAIN


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--error", "never said", "--", "--cse"], 1, "it succeeds"),
        (["--test", "false"], 1, "status 1"),
        (["--error", "("], 2, "regular expression"),
        (["--test", "missing.sh"], 2, "not an executable"),
        ([], 2, "either --error"),
    ],
)
def test_a_condition_that_does_not_hold(tosafuzz, mlir_opt, options, status, message):
    file = tosafuzz.write("a.mlir", CHAIN)
    done = tosafuzz("reduce", file, "--mlir-opt", mlir_opt(22), *options, status=status)
    assert message in done.stderr
    assert not done.stdout


@pytest.mark.parametrize("element", ["f32", "i8"])
def test_a_model_gives_small_valid_seeds(tmp_path, element):
    (tmp_path / "net.mlir").write_text(mobilenet(element, "elided"))
    seeds, problems = read_seeds([tmp_path / "net.mlir"])
    assert len(seeds) > 20
    assert not problems
    assert all(is_tiny(seed) and verify(seed).answer == "valid" for seed in seeds)
    names = {op.name for seed in seeds for op in walk(seed.ops)}
    assert names >= {"tosa.conv2d", "tosa.depthwise_conv2d", "tosa.clamp", "tosa.add"}


ADD = """\
// %b = dense<[10, 20]> : tensor<2xi32>
func.func @f(%a: tensor<?xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
  %0 = tosa.add %a, %b : (tensor<?xi32>, tensor<2xi32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}
"""


def test_eval_takes_arguments(tosafuzz):
    file = tosafuzz.write("add.mlir", ADD)
    np.save(tosafuzz.folder / "a.npy", np.array([5, 6]))
    for given, sums in [
        (["[1, 2]"], [11, 22]),
        (["a.npy", "3"], [8, 9]),
        (["dense<1> : tensor<1xi32>", "dense<[1, 2]>"], [2, 3]),
    ]:
        options = [word for value in given for word in ("--arg", value)]
        assert tosafuzz.json("eval", file, *options)["results"][0]["values"] == sums
    for options, message in [([], "needs a value for %a"), (["--arg", "[0.5]"], "cannot read")]:
        assert message in tosafuzz("eval", file, *options, status=2).stderr
