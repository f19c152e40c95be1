import shlex

import pytest

from ir.errors import InputError
from oracles.driver.flags import check_untrusted, read_flags
from oracles.driver.passes import Invocation, Pass, list_passes, to_flags
from oracles.driver.process import execute

CSE = (Pass("cse"),)


@pytest.fixture(scope="module")
def passes(mlir_opt):
    return list_passes(execute([str(mlir_opt(22)), "--help"], "").stdout)


@pytest.mark.parametrize(
    "command",
    [
        "--cse",
        "-cse a.mlir",
        "%s -cse -o out.mlir",
        "- -o=- --cse",
        "-pass-pipeline 'builtin.module(cse)'",
        "-p 'builtin.module(cse)'",
        "'--pass-pipeline=builtin.module(cse)'",
        "-split-input-file -verify-diagnostics=only-expected --run-reproducer --cse",
        "--mlir-print-ir-after cse --mlir-elide-elementsattrs-if-larger 4 --cse",
        "--mlir-print-op-generic --emit-bytecode --mlir-timing -debug --cse",
    ],
)
def test_spellings(passes, command):
    assert read_flags(shlex.split(command), passes) == Invocation(CSE, ())
    check_untrusted(shlex.split(command), passes)


def test_options_and_other_flags(passes):
    invocation = read_flags(["-canonicalize=top-down=0", "-allow-unregistered-dialect"], passes)
    assert invocation.pipeline == (Pass("canonicalize", "top-down=0"),)
    assert invocation.extra == ("--allow-unregistered-dialect",)


def test_a_plugins_path_survives_the_change_of_folder(passes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.so").touch()
    extra = read_flags(["--load-pass-plugin", "./a.so"], passes).extra
    assert extra == (f"--load-pass-plugin={tmp_path}/a.so",)


def test_a_pipeline_keeps_its_nesting(passes):
    flag = "--pass-pipeline=builtin.module(any(cse))"
    assert to_flags(read_flags([flag], passes).pipeline) == (flag,)


@pytest.mark.parametrize("anchor", ["func.func", "any"])
def test_chained_commands_become_one_that_runs(passes, mlir_opt, anchor):
    chain = ["--tosa-infer-shapes", "--cse", "-p", f"builtin.module({anchor}(canonicalize))"]
    invocation = read_flags(chain, passes)
    (flag,) = (*to_flags(invocation.pipeline), *invocation.extra)
    assert flag.endswith(f"(func.func(tosa-infer-shapes),cse,{anchor}(canonicalize))")
    assert execute([str(mlir_opt(22)), flag], "module {}").returncode == 0


def test_a_missing_value(passes):
    with pytest.raises(InputError, match="-p needs a value"):
        read_flags(["-p"], passes)


@pytest.mark.parametrize(
    "command",
    [
        "--tosa-attach-target='profiles=pro_int,pro_fp level=8k specification_version=1.1.draft'",
        "--canonicalize='max-iterations=-1 region-simplify=normal test-convergence'",
        "--one-shot-bufferize=bufferize-function-boundaries --verify-each",
        "-p 'builtin.module(any(canonicalize{disable-patterns={a,b}}))'",
    ],
)
def test_ordinary_flags_are_kept(passes, command):
    check_untrusted(shlex.split(command), passes)
    assert read_flags(shlex.split(command), passes) != Invocation((), ())


def test_every_tosa_pass_is_allowed(passes):
    arguments = [f"--{name}" for name in passes if name.startswith("tosa-")]
    check_untrusted(arguments, passes)
    assert len(read_flags(arguments, passes).pipeline) > 10


@pytest.mark.parametrize(
    "command",
    [
        "@flags",
        "-o @flags",
        "--load-pass-plugin=a.so",
        "-load-dialect-plugin a.so",
        "--irdl-file=a",
        "--log-actions-to=a",
        "--mlir-pass-pipeline-crash-reproducer=a",
        "--mlir-generate-reproducer a",
        "--mlir-print-ir-tree-dir=a",
        "--a-flag-of-the-future",
        "--snapshot-op-locations",
        "--transform-preload-library",
        "--transform-interpreter",
        "--gpu-module-to-binary",
        "--gpu-lower-to-nvvm-pipeline",
        "--nvvm-attach-target=l=a.bc",
        "--inline=default-pipeline=snapshot-op-locations",
        "--composite-fixed-point-pass=pipeline=snapshot-op-locations",
        "'--canonicalize=top-down=1},snapshot-op-locations,cse{'",
        "-p 'builtin.module(any(snapshot-op-locations{filename=a}))'",
        "-p 'builtin.module(tosa-serialize)'",
    ],
)
def test_dangerous_flags_are_refused(passes, command):
    with pytest.raises(InputError, match="will not take"):
        check_untrusted(shlex.split(command), passes)
