"""Reports as they are filed, and whole models. Nothing may pass that was not compared."""

import subprocess
from dataclasses import replace

import pytest

from benchmarks.mobilenet import STAGES, fold_bug, lowering_bug, mobilenet
from fuzz.compilers import open_compilers
from fuzz.settings import Settings
from fuzz.triage.inputs import read_report
from fuzz.triage.reproduce import triage as triage_report
from ir.errors import InputError

LOWER = "-pass-pipeline='builtin.module(func.func(tosa-to-linalg-named,tosa-to-linalg))'"
BUFFERIZE = "--tosa-to-arith --one-shot-bufferize=bufferize-function-boundaries"
TILE = "--scf-parallel-loop-tiling='parallel-loop-tile-sizes=1,4 no-min-max-bounds=true'"
TYPE = "tensor<1x11x3xi32>"
FOLD_BUG = """
  %true = "tosa.const"() {values = dense<true> : tensor<1xi1>} : () -> tensor<1xi1>
  %one = tosa.cast %true : (tensor<1xi1>) -> tensor<1xf32>
"""


def printing(operator, left=9, right=4):
    return f"""\
func.func private @printMemrefI32(tensor<*xi32>)
func.func @main() {{
  %a = "tosa.const"() {{values = dense<{left}> : {TYPE}}} : () -> {TYPE}
  %b = "tosa.const"() {{values = dense<{right}> : {TYPE}}} : () -> {TYPE}
  %c = "tosa.{operator}"(%a, %b) : ({TYPE}, {TYPE}) -> {TYPE}
  %any = tensor.cast %c : {TYPE} to tensor<*xi32>
  call @printMemrefI32(%any) : (tensor<*xi32>) -> ()
  return
}}
"""


def function(body, size=4, result="%y"):
    type = f"tensor<{size}xf32>"
    lines = body.replace("TYPE", type)
    return f"func.func @f(%x: {type}) -> {type} {{\n{lines}\n  return {result} : {type}\n}}\n"


ABS = function("%y = tosa.abs %x : (TYPE) -> TYPE")
ABS_AGAIN = "%y = tosa.abs %a : (TYPE) -> TYPE"
CUSTOM = """%c = tosa.custom %x {domain_name = "a", implementation_attrs = "", operator_name = "b"}
    : (TYPE) -> TYPE"""


@pytest.fixture
def examine(tmp_path, mlir_opt):
    def run(text, *flags, release=22, **changes):
        (tmp_path / "report.md").write_text(text)
        (compiler,) = open_compilers(Settings(mlir_opt=(str(mlir_opt(release)),)), print)
        report = read_report(tmp_path / "report.md")
        return triage_report(report, flags or None, [replace(compiler, **changes)])

    return run


def verdict(result):
    (found,) = result.reproducers
    return found.kind, found.pass_name, found.ops


def test_a_later_pass_of_a_piped_command_is_run_and_blamed(examine):
    def command(passes):
        loops = f"{BUFFERIZE} --convert-linalg-to-parallel-loops --convert-arith-to-llvm {passes}"
        return (
            f"```\n$ bin/mlir-opt a.mlir {LOWER} | \\\n  bin/mlir-opt {loops} | mlir-runner\n```\n"
        )

    good, bad = command(TILE), command(f"{TILE} --canonicalize {TILE}")
    report = f"```\n{printing('minimum')}```\nThis is right:\n{good}"
    clean = examine(report + "```\n[[[4,   4,   4],\n```\n")
    assert (clean.reproducers, clean.unchecked) == ([], [])
    assert "were compared" in clean.remark
    found = examine(f"{report}This is not:\n{bad}")
    assert verdict(found) == ("wrong-result", "scf-parallel-loop-tiling", ("tosa.minimum",))
    assert found.place.endswith("report.md:6: tosa.minimum")


def stand_in(tmp_path, compiler, flag, edit):
    """Release 22, but that it edits its input, last line first, when it is given the flag."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "lib").symlink_to(compiler.parent.parent / "lib")
    (tmp_path / "bin" / "mlir-runner").symlink_to(compiler.with_name("mlir-runner"))
    script = tmp_path / "bin" / "mlir-opt"
    script.write_text(
        f"""#!/bin/sh
        case "$*" in *{flag}*) tac | sed '{edit}' | tac | {compiler} "$@"; exit ;; esac
        exec {compiler} "$@"
        """
    )
    script.chmod(0o755)
    return script


def test_a_bug_that_needs_the_programs_own_prints_is_kept_with_them(tosafuzz, mlir_opt, tmp_path):
    edit = r"/\(call\|callee =\) @printMemref/,/func.func @/s/tosa.sub/tosa.add/"
    compiler = stand_in(tmp_path, mlir_opt(22), "sccp", edit)
    flags = ("--tosa-to-linalg", "--tosa-to-arith", "--sccp")
    file = tosafuzz.write("a.mlir", printing("sub", 0, 1).replace("1x11x3", "1"))
    found = tosafuzz.json("triage", file, "--mlir-opt", compiler, "--", *flags)
    assert (found["kind"], found["pass"]) == ("wrong-result", "sccp")
    assert "call @printMemrefI32" in tosafuzz.case(found)
    file_check = [mlir_opt(22).with_name("FileCheck"), tosafuzz.folder / found["case"]]
    for printed, status in (b"sizes = [1] data = \n[-1]\n", 0), (b"data = \n[1]\n", 1):
        assert subprocess.run(file_check, input=printed, capture_output=True).returncode == status


def test_a_later_stage_gets_the_text_that_the_one_before_it_printed(tosafuzz, mlir_opt, tmp_path):
    compiler = tmp_path / "mlir-opt"
    compiler.write_text(
        f"""#!/bin/sh
        case "$*" in *sccp*) input=$(cat)
          case "$input" in *"tosa.abs %arg0"*) kill -SEGV $$ ;; esac
          echo "$input" | {mlir_opt(22)} "$@"; exit ;; esac
        exec {mlir_opt(22)} "$@"
        """
    )
    compiler.chmod(0o755)
    file = tosafuzz.write("a.mlir", f"// RUN: mlir-opt %s --cse | mlir-opt --sccp\n{ABS}")
    found = tosafuzz.json("triage", file, "--mlir-opt", compiler)
    assert (found["kind"], found["flags"]) == ("crash", ["--sccp"])


@pytest.mark.parametrize(("wrong", "is_found"), [("exp", True), ("tanh", False)])
def test_an_approximation_may_be_inexact_but_not_grossly_wrong(
    tosafuzz, mlir_opt, tmp_path, wrong, is_found
):
    compiler = stand_in(tmp_path, mlir_opt(22), "math-expand-ops", f"s/tosa.erf/tosa.{wrong}/")
    text = function(
        """%two = "tosa.const"() {values = dense<2.0> : TYPE} : () -> TYPE
        %e = tosa.erf %two : (TYPE) -> TYPE
        %y = tosa.add %x, %e : (TYPE, TYPE) -> TYPE"""
    )
    flags = ("--tosa-to-linalg", "--tosa-to-arith", "--math-expand-ops")
    file = tosafuzz.write("a.mlir", text)
    found = tosafuzz.json("triage", file, "--mlir-opt", compiler, "--", *flags, status=1 - is_found)
    assert found["kind"] == ("wrong-result" if is_found else "none")
    assert any("lossy pass" in reason for reason in found["unchecked"])


@pytest.mark.parametrize(
    ("text", "flags", "reason"),
    [
        (
            printing("logical_left_shift", 1, 40),
            ["--cse"],
            "unpredictable: tosa.logical_left_shift",
        ),
        (printing("add", 2**31 - 1, 1), ["--tosa-to-linalg"], "unpredictable: tosa.add"),
        (function(CUSTOM, result="%c"), ["--tosa-to-linalg-pipeline"], "failed to legalize"),
        (
            function(f"{CUSTOM}\n%a = tosa.abs %c : (TYPE) -> TYPE\n{ABS_AGAIN}"),
            ["--canonicalize"],
            "not modelled: tosa.custom",
        ),
        (ABS.replace("<4x", "<50000000x"), ["--tosa-to-linalg"], "too large: tosa.abs"),
        (f"{ABS}// -----\nfunc.func @g( {{\n", ["--cse"], "did not parse"),
        (f"```\n{ABS}```\n```python\nimport torch\n```\n", ["--cse"], "line 8"),
    ],
)
def test_what_was_not_compared_is_named(examine, text, flags, reason):
    result = examine(text, *flags)
    assert not result.reproducers
    assert any(reason in line for line in result.unchecked), result.unchecked
    assert "without fault" not in result.remark


def test_without_a_runner_a_lowering_is_not_called_right(examine):
    assert examine(ABS, "--tosa-to-linalg").unchecked == []
    assert examine(ABS, "--tosa-to-linalg", runner=None).unchecked == [
        "no runner (in tosa-to-linalg)"
    ]


def test_a_pipeline_that_cannot_be_loaded_is_an_error(examine):
    with pytest.raises(InputError, match="does not take these flags"):
        examine(ABS, "--pass-pipeline=builtin.module(no-such-pass,convert-to-llvm)")


def test_another_tools_command_is_passed_over(examine):
    text = function(f"{FOLD_BUG}%y = tosa.add %x, %one : (TYPE, tensor<1xf32>) -> TYPE")
    found = examine(f"// RUN: npu-opt %s --npu-tile | npu-run\n{text}")
    assert verdict(found) == ("wrong-result", "canonicalize", ("tosa.cast",))


def test_a_wrong_fold_is_found_behind_a_global_and_an_unknown_operator(examine):
    body = f"""{CUSTOM}
      %true = ml_program.global_load_const @flag : tensor<1xi1>
      %one = tosa.cast %true : (tensor<1xi1>) -> tensor<1xf32> loc("head/cast")
      %y = tosa.add %c, %one : (TYPE, tensor<1xf32>) -> TYPE"""
    flag = "ml_program.global private @flag(dense<true> : tensor<1xi1>) : tensor<1xi1>"
    found = examine(f"module @net {{\n{flag}\n{function(body, 2_000_000)}}}", "--canonicalize")
    assert verdict(found) == ("wrong-result", "canonicalize", ("tosa.cast",))
    assert found.place.endswith('tosa.cast loc("head/cast")')


def test_several_compilers_are_listed_in_order_with_the_first_bad_one(triage):
    text = """func.func @f(%x: tensor<2xf32>) -> tensor<?xf32> {
      %a = "tosa.abs"(%x) : (tensor<2xf32>) -> tensor<2xf32>
      %b = "tosa.abs"(%a) : (tensor<2xf32>) -> tensor<?xf32>
      return %b : tensor<?xf32>
    }"""
    found = triage(text, "--canonicalize", releases=(22, 16, 19))
    statuses = [(name[:2], status) for name, status in found["releases"].items()]
    assert statuses == [("16", "passes"), ("19", "fails"), ("22", "fails")]
    assert found["first_bad"].startswith("19")


@pytest.mark.parametrize(
    ("element", "weights", "bug", "flag", "culprit"),
    [
        ("f32", "elided", fold_bug, "--canonicalize", "tosa.cast"),
        ("i8", "resource", fold_bug, "--canonicalize", "tosa.negate"),
        ("i8", "inline", lowering_bug, "--tosa-to-linalg-pipeline", "tosa.resize"),
    ],
)
def test_a_miscompile_in_the_middle_of_a_model(examine, element, weights, bug, flag, culprit):
    found = examine(mobilenet(element, weights, bug), flag)
    assert verdict(found)[::2] == ("wrong-result", (culprit,))
    assert found.place.endswith(f'{culprit} loc("net/culprit")')
    assert len(found.reproducers[0].case) < 5000


@pytest.mark.parametrize("element", ["f32", "i8"])
def test_a_model_with_no_bug_is_compared_and_clean(examine, element):
    """At the full size, this is in benchmarks/models.py."""
    model = mobilenet(element, "elided", side=72, stages=STAGES[:2])
    result = examine(model, "--tosa-to-linalg-pipeline")
    assert (result.reproducers, result.unchecked) == ([], [])
    assert "were compared" in result.remark
