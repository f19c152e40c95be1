"""Exports are judged by real lit, on real compilers."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from corpus.export import failing
from corpus.export.covered import Covered
from corpus.export.passing import Exported, Layer, Wanted, export_diagnostics
from corpus.records import Difference
from corpus.store import Corpus
from fuzz.reduction.polish import polished
from ir.errors import InputError
from oracles.driver.probe import open_compiler
from oracles.driver.process import Limits
from oracles.kinds import Kind
from tests.corpus.samples import diagnostic, reproducer

VALIDATE = {
    17: ("--tosa-validate=profile=bi",),
    19: ("--tosa-validate=profile=bi",),
    22: ("--tosa-attach-target=profiles=pro_int extensions=int16,int4", "--tosa-validate"),
}


def one_op(op, argument, result, attributes=""):
    return (
        f"func.func @f(%a: {argument}) -> {result} {{\n"
        f'  %0 = "tosa.{op}"(%a) {attributes}: ({argument}) -> {result}\n'
        f"  return %0 : {result}\n}}\n"
    )


VALID = one_op("abs", "tensor<2xf32>", "tensor<2xf32>")
MISMATCH = one_op("abs", "tensor<2xf32>", "tensor<3xf32>")


@pytest.fixture
def lit(tmp_path):
    """Runs one test file, with `compiler` as mlir-opt, and says whether it passes."""
    installed = [str(path) for path in sorted(Path("/usr/lib").glob("llvm-*/bin"), reverse=True)]
    search = os.pathsep.join([os.environ["PATH"], *installed])
    if not (shutil.which("FileCheck", path=search) and shutil.which("not", path=search)):
        pytest.skip("needs LLVM's FileCheck and not")
    (tmp_path / "lit.cfg").write_text(
        "import lit.formats\nconfig.name = 'export'\nconfig.suffixes = ['.mlir']\n"
        "config.test_format = lit.formats.ShTest()\n"
    )
    (tmp_path / "bin").mkdir()
    link = tmp_path / "bin" / "mlir-opt"

    def passes(test, compiler):
        link.unlink(missing_ok=True)
        link.symlink_to(compiler)
        result = subprocess.run(
            [sys.executable, "-c", "from lit.main import main; main()", "-a", test],
            env={"PATH": f"{link.parent}{os.pathsep}{search}", "LLVM_DISABLE_SYMBOLIZATION": "1"},
            capture_output=True,
            text=True,
        )
        print(result.stdout, result.stderr)
        return re.search(r"^(PASS|FAIL): export", result.stdout, re.MULTILINE)[1] == "PASS"

    return passes


def run(compiler, text, flags):
    return subprocess.run([compiler, *flags], input=text, capture_output=True, text=True)


def refusal(compiler, text, flags=()):
    line, message = re.search(
        r":(\d+):\d+: error: (.*)", run(compiler, text, flags).stderr
    ).groups()
    op = re.search(r"tosa\.\w+", text)[0]
    return diagnostic(message, op, flags=flags, text=text, line=int(line))


@pytest.mark.parametrize("release", VALIDATE)
def test_lit_passes_new_and_extended_files(release, mlir_opt, lit, tmp_path):
    compiler, rank_7 = mlir_opt(release), "tensor<1x1x1x1x1x1x1xi32>"
    flags = (f"{VALIDATE[release][0]} level=8k", *VALIDATE[release][1:])
    cases = [
        refusal(compiler, MISMATCH),
        refusal(compiler, one_op("abs", rank_7, rank_7), flags),
        refusal(compiler, one_op("reverse", "tensor<2xf32>", "tensor<2xf32>")),
        refusal(compiler, VALID.replace("-> tensor<2xf32> {", "-> tensor<5xf32> {")),
    ]
    invalid, verifier = tmp_path / "invalid.mlir", tmp_path / "verifier.mlir"
    assert export_diagnostics(cases[:2], invalid).written == 2
    assert export_diagnostics(cases, invalid) == Exported(2, covered=2, unsuited=0)
    assert export_diagnostics(cases, verifier).written == 3
    assert "tosa-validate" not in verifier.read_text()
    assert lit(invalid, compiler)
    assert lit(verifier, compiler)


@pytest.mark.parametrize("release", VALIDATE)
@pytest.mark.parametrize("value", ["{{a}} }}", "x // ----- y", "RUN: false", "END."])
def test_a_message_cannot_upset_lit_or_the_splitter(release, value, mlir_opt, lit, tmp_path):
    spelled = "".join(f"\\{ord(character):02X}" for character in value)
    text = one_op("abs", f'tuple<tensor<2xf32, "{spelled}">>', "tensor<2xf32>")
    case = refusal(mlir_opt(release), text)
    assert value in case.message
    export_diagnostics([case], tmp_path / "invalid.mlir")
    assert export_diagnostics([case], tmp_path / "invalid.mlir").written == 0
    assert lit(tmp_path / "invalid.mlir", mlir_opt(release))


def test_appending_keeps_the_bytes_and_suits_the_run_line(tmp_path):
    path = tmp_path / "invalid.mlir"
    before = (
        b"// \xff\r\n// RUN: mlir-opt --split-input-file %s -verify-diagnostics \\\r\n"
        b'// RUN:   -tosa-validate="profile=mi,bi"\r\nfunc.func private @test_abs_invalid()'
    )
    path.write_bytes(before)
    cases = [
        diagnostic("first\nsecond line"),
        diagnostic("suited", flags=("--tosa-validate=profile=bi,mi",)),
        diagnostic("stricter", flags=("--tosa-validate=profile=bi",)),
    ]
    assert export_diagnostics(cases, path) == Exported(2, covered=0, unsuited=1)
    once = path.read_bytes()
    assert once.startswith(before + b"\n\n// -----\n\nfunc.func @test_abs_invalid_first()")
    export_diagnostics(cases, path)
    assert path.read_bytes() == once
    assert (
        export_diagnostics(cases, tmp_path / "other.mlir", [], Wanted(Layer.VERIFIER)).written == 1
    )


def test_a_generated_check_gets_one_test_after_the_hand_written_ones(tmp_path):
    ops = ("tosa.abs", "tosa.exp", "tosa.log")
    cases = [diagnostic(f"'{op}' op requires one result", op) for op in ops]
    cases += [diagnostic(f"'{op}' op is written by hand", op) for op in ops]
    path = tmp_path / "invalid.mlir"
    assert export_diagnostics(cases, path, [], Wanted(limit=3)) == Exported(
        3, repeated=2, over_limit=1
    )
    assert "one result" not in path.read_text()
    assert [export_diagnostics(cases, path).written for _ in range(2)] == [1, 0]
    assert export_diagnostics(cases, tmp_path / "b.mlir", [], Wanted(ops=ops[:1])).written == 2


@pytest.mark.parametrize("release", [19, 22])
def test_with_the_compiler_tests_are_reduced_and_in_custom_syntax(release, mlir_opt, lit, tmp_path):
    big = "tensor<2x3x4xf16>"
    text = one_op("reduce_sum", big, big, "{axis = 7 : i32} ")
    cases = [refusal(mlir_opt(release), text), diagnostic("'tosa.abs' op is gone", text=VALID)]
    polish = partial(polished, compiler=open_compiler(mlir_opt(release), Limits()))
    path = tmp_path / "invalid.mlir"
    assert export_diagnostics(cases, path, polish=polish) == Exported(1, stale=1)
    assert "= tosa.reduce_sum %arg0" in path.read_text()
    assert big not in path.read_text()
    assert lit(path, mlir_opt(release))


@pytest.mark.parametrize("text", ["notes", "// RUN: mlir-opt %s | FileCheck %s", "// RUN: a 'b"])
def test_a_file_of_another_kind_is_left_alone(text, tmp_path):
    (tmp_path / "ops.mlir").write_text(text)
    with pytest.raises(InputError, match="RUN line"):
        export_diagnostics([diagnostic()], tmp_path / "ops.mlir")
    assert (tmp_path / "ops.mlir").read_text() == text


@pytest.mark.parametrize(
    ("test", "covers"),
    [
        ("// expected-error@+1 {{'tosa.pad' op rank 7 is above 6}}", True),
        ("// expected-error@+1{{is above 4, got 'tensor<f32>'}}\n%0 = tosa.pad %a", True),
        ('%0 = "tosa.pad"(%a) // expected-error {{is above}}', True),
        ("// expected-error@below {{is above}}\n// expected-error@below {{x}}\ntosa.pad %a", True),
        ("tosa.pad %a\n// expected-error@above {{is above}}", True),
        ("// expected-error-re@+1 {{rank {{[0-9]{1}}} is {{.*}} got}}\n%0 = tosa.pad %a", True),
        ("// expected-error-re@+1 {{got {{.*}} rank}}\n%0 = tosa.pad %a", False),
        ("// expected-error@+1 {{is above}}\n%0 = tosa.tile %a", False),
        ("// expected-error@+1 {{is below}}\n%0 = tosa.pad %a", False),
        ("// expected-error@+1 {{}}\n%0 = tosa.pad %a", False),
    ],
)
def test_what_an_existing_test_covers(test, covers):
    case = diagnostic("'tosa.pad' op rank 9 is above 8, got 'tensor<1x2xi8>'", "tosa.pad")
    assert (case in Covered([test])) is covers


def fold(op, left, right, operand, result, attributes=""):
    return (
        f"func.func @f() -> {result} {{\n"
        f'  %a = "tosa.const"() {{values = dense<{left}> : {operand}}} : () -> {operand}\n'
        f'  %b = "tosa.const"() {{values = dense<{right}> : {operand}}} : () -> {operand}\n'
        f'  %0 = "tosa.{op}"(%a, %b) {attributes}: ({operand}, {operand}) -> {result}\n'
        f"  return %0 : {result}\n}}\n"
    )


def write_test(folder, kind, text, flags, **changes):
    case = f"// RUN: mlir-opt %s {' '.join(flags)}\n// A comment.\n{text}"
    path = folder / "finding.mlir"
    path.write_text(failing.failing_test(reproducer(kind=kind, case=case, flags=flags, **changes)))
    return path


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


TILE = one_op("tile", "tensor<2x3xf32>", "tensor<?x?xf32>", "{multiples = array<i64>} ")
RESHAPE = one_op("reshape", "tensor<4xf32>", "tensor<4xf32>", "{new_shape = array<i64: 2, 2>} ")
ABS_OF_ABS = """func.func @f(%a: tensor<2xf32>) -> tensor<?xf32> {
  %0 = "tosa.abs"(%a) : (tensor<2xf32>) -> tensor<2xf32>
  %1 = "tosa.abs"(%0) : (tensor<2xf32>) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}
"""
ERF = one_op("erf", "tensor<2xf32>", "tensor<2xf32>")


@pytest.mark.parametrize(
    ("kind", "text", "flags", "changes", "broken", "mended"),
    [
        (Kind.CRASH, TILE, ("--tosa-infer-shapes",), {}, 17, 19),
        (Kind.MISSING_CHECK, RESHAPE, (), {}, 17, 19),
        (Kind.MISSING_CHECK, RESHAPE, (), {"ops": ()}, 17, 19),
        (Kind.INVALID_OUTPUT, ABS_OF_ABS, ("--canonicalize",), {}, 22, 17),
        (Kind.FALSE_REJECT, ERF, (), {"output": "error: no"}, 16, 19),
    ],
)
def test_a_finding_fails_until_mended(
    kind, text, flags, changes, broken, mended, mlir_opt, lit, tmp_path
):
    test = write_test(tmp_path, kind, text, flags, **changes)
    assert not lit(test, mlir_opt(broken))
    assert lit(test, mlir_opt(mended))


@pytest.mark.parametrize("with_values", [True, False])
def test_a_wrong_fold_fails_until_mended(with_values, mlir_opt, lit, tmp_path):
    compiler = mlir_opt(22)
    text = fold("greater", 200, 1, "tensor<2xui8>", "tensor<2xi1>")
    right, wrong = (f"dense<[{value}, {value}]> : tensor<2xi1>" for value in ("true", "false"))
    test = write_test(
        tmp_path,
        Kind.WRONG_RESULT,
        text,
        ("--canonicalize",),
        output=run(compiler, text, ["--canonicalize"]).stdout,
        difference=Difference((), (right,), (wrong,), "") if with_values else None,
    )
    assert ("dense<true>" in test.read_text()) is with_values
    assert not lit(test, compiler)
    # No release folds this rightly, so the mended compiler is 22 on operands that it can compare.
    mended = f'file=$1; shift; sed s/200/100/ "$file" | "{compiler}" "$@"'
    assert lit(test, script(tmp_path / "mended", mended))


@pytest.mark.parametrize(
    ("kind", "fault"),
    [
        (Kind.HANG, "exec sleep 60"),
        (Kind.CRASH, "echo 'ERROR: AddressSanitizer: heap-buffer-overflow' >&2; exit 1"),
        (Kind.FALSE_REJECT, "exit 1"),
    ],
)
def test_faults_of_other_builds_may_end_in_success_or_a_clean_error(
    kind, fault, mlir_opt, lit, tmp_path, monkeypatch
):
    monkeypatch.setattr(failing, "HANG_SECONDS", 1)
    assert not lit(write_test(tmp_path, kind, VALID, (), output=""), script(tmp_path / "x", fault))
    monkeypatch.undo()
    for text in (VALID, MISMATCH):
        assert lit(write_test(tmp_path, kind, text, (), output=""), mlir_opt(22))


def test_an_executed_case_keeps_its_own_checks():
    case = "// RUN: mlir-opt %s --lower | mlir-runner -e main\n// CHECK: 300\nprogram\n"
    test = failing.failing_test(reproducer(kind=Kind.WRONG_RESULT, case=case))
    assert test == case.replace("-e main", "-e main | FileCheck %s")


def test_a_finding_with_a_new_title_gets_no_second_test(tmp_path):
    finding = Corpus.open(tmp_path / "findings", create=True).record(reproducer())[0]
    retitled = replace(finding, reproducer=reproducer(title="a simpler case"))
    assert [failing.export_findings([each], tmp_path) for each in (finding, retitled)] == [1, 0]
