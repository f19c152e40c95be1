"""Running what a pipeline gives, saying what was not compared, and blaming the right pass."""

import subprocess
from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np
import pytest

from fuzz.compilers import offer_of, pipeline_of, scope_for
from fuzz.reduction.minimize import minimize
from fuzz.reduction.reducer import Reducer, failure_of
from fuzz.triage.case_file import stored_case
from generators.choices import seeded
from generators.networks import networks
from generators.pipelines import lowering
from generators.surroundings import surround
from ir.attributes import Dense
from ir.parser import parse
from ir.types import Tensor
from oracles import execution, harness
from oracles.case import Case
from oracles.checks import diagnose
from oracles.driver.alone import Alone
from oracles.driver.batch import Batch
from oracles.driver.passes import Pass
from oracles.driver.probe import open_compiler
from oracles.driver.process import Limits
from oracles.observe import observe
from oracles.spec.values import tensor
from oracles.unchecked import Unchecked

TO_AFFINE = [
    ("one-shot-bufferize", "bufferize-function-boundaries"),
    ("convert-linalg-to-affine-loops", ""),
]


@pytest.fixture(scope="module")
def compiler(mlir_opt):
    return cache(lambda release=22: open_compiler(mlir_opt(release), Limits()))


def lowered(compiler, *later):
    return pipeline_of([*lowering(offer_of(compiler)), *later], compiler)


def one_op(op, *types, attributes=""):
    *takes, gives = (f"tensor<{type}>" for type in types)
    names = [f"%a{index}" for index in range(len(takes))]
    arguments = ", ".join(f"{name}: {type}" for name, type in zip(names, takes, strict=True))
    return parse(f"""func.func @f({arguments}) -> {gives} {{
      %0 = tosa.{op} {", ".join(names)} {attributes} : ({", ".join(takes)}) -> {gives}
      return %0 : {gives} }}""")


def data(element, *values):
    return Dense(Tensor((len(values),), element), values)


MIXED = parse("""func.func @main(%a: tensor<?x3xbf16>, %b: tensor<2xi1>, %n: index, %x: f32)
    -> (tensor<?x3xbf16>, f32, tensor<2xi1>, index) {
  %0 = tosa.reverse %a {axis = 1 : i32} : (tensor<?x3xbf16>) -> tensor<?x3xbf16>
  %1 = tosa.logical_not %b : (tensor<2xi1>) -> tensor<2xi1>
  return %0, %x, %1, %n : tensor<?x3xbf16>, f32, tensor<2xi1>, index
}""")


@pytest.mark.parametrize("release", (20, 22))
def test_a_batch_and_a_process_of_its_own_read_back_the_same_bits(compiler, release):
    elements = ("i8", "i16", "i32", "i64", "f16", "f32", "f64")
    axis = "{axis = 0 : i32}"
    programs = [one_op("reverse", f"5x2x{e}", f"5x2x{e}", attributes=axis) for e in elements]
    own = compiler(release)
    cases = [Case(program, lowered(own), executed=True) for program in [MIXED, *programs]]
    together = observe(cases, Batch(own))
    for seen in together + observe(cases[:1] + cases[-2:], Alone(own)):
        run, actual, _ = seen.execution
        for ours, theirs in zip(run.expected, actual, strict=True):
            assert np.array_equal(ours.values, theirs.values, equal_nan=True)
            assert theirs.error is None


def test_code_that_crashes_takes_no_other_program_with_it(compiler):
    """Vectorized, a division has lanes beyond the end of its operands."""
    identity = "bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map"
    later = [("one-shot-bufferize", identity), TO_AFFINE[1]]
    pipeline = lowered(compiler(), *later, ("affine-super-vectorize", "virtual-vector-size=2"))
    inputs = {"%a0": data("i32", 9, 8, 7), "%a1": data("i32", 1, 2, 3)}
    cases = [
        Case(one_op(op, "3xi32", "3xi32", "3xi32"), pipeline, inputs, executed=True, attempts=1)
        for op in ("add", "intdiv", "sub")
    ]
    before, dying, after = observe(cases, Batch(compiler()))
    assert dying.execution.actual is None
    assert before.execution.actual[0].values.tolist() == [10, 10, 10]
    assert after.execution.actual[0].values.tolist() == [8, 6, 4]


def test_the_same_lowered_code_is_run_once(compiler, monkeypatch):
    linked, link = [], execution.batch_harness.link
    monkeypatch.setattr(execution.batch_harness, "link", lambda u: linked.extend(u) or link(u))
    program = one_op("abs", "11xi32", "11xi32")
    idle = [[], [("symbol-dce", "")], [("loop-invariant-code-motion", "")]]
    cases = [Case(program, lowered(compiler(), *later), executed=True) for later in idle]
    assert all(seen.execution for seen in observe(cases[:2], Batch(compiler())))
    assert observe(cases[2:], Batch(compiler()))[0].execution
    assert len(linked) == 1


def test_an_output_that_is_still_tosa_is_interpreted(compiler):
    program = parse("""func.func @f(%a: tensor<2xi32>) -> tensor<2xi32> {
      %0 = tosa.abs %a : (tensor<2xi32>) -> tensor<2xi32>
      %1 = tosa.abs %0 : (tensor<2xi32>) -> tensor<2xi32>
      return %1 : tensor<2xi32> }""")
    (seen,) = observe([Case(program, (Pass("canonicalize"),), executed=True)], Batch(compiler()))
    assert seen.interpretation and not seen.execution and not seen.unchecked


def test_only_what_is_missing_is_added(compiler):
    partial = pipeline_of([("tosa-to-linalg", ""), *TO_AFFINE], compiler())
    case = Case(one_op("abs", "2xi32", "2xi32"), partial, executed=True)
    (seen,) = observe([case], Alone(compiler()))
    added = {step.name for step in seen.case.added}
    assert not seen.execution.is_wrong
    assert "lower-affine" in added
    assert added.isdisjoint({"tosa-to-linalg", "one-shot-bufferize", "convert-vector-to-llvm"})


ABS = one_op("abs", "2xi32", "2xi32")


@pytest.mark.parametrize(
    ("program", "changes", "reason"),
    [
        (ABS, {"executed": False}, Unchecked.NOT_RUN),
        (ABS, {"pipeline": (Pass("cse", lossy=True),)}, Unchecked.LOSSY),
        (ABS, {"inputs": {"%a0": data("i32", -(2**31), 0)}}, Unchecked.UNPREDICTABLE),
        (one_op("abs", "9000x9000xi32", "9000x9000xi32"), {}, Unchecked.TOO_LARGE),
        (one_op("exp", "2xi32", "2xi32"), {}, Unchecked.REFUSED),
        (one_op("cast", "2xf32", "2xf8E5M2"), {}, Unchecked.TYPE_NOT_RUNNABLE),
    ],
)
def test_what_was_not_compared_has_its_reason(compiler, program, changes, reason):
    case = replace(Case(program, lowered(compiler()), executed=True, attempts=1), **changes)
    (seen,) = observe([case], Batch(compiler()))
    assert (list(seen.unchecked), seen.execution, diagnose(seen)) == ([reason], None, None)


def test_without_a_runner_nothing_passes(compiler):
    case = Case(ABS, lowered(compiler()), executed=True)
    (seen,) = observe([case], Batch(replace(compiler(), runner=None)))
    assert list(seen.unchecked) == [Unchecked.NO_RUNNER]


def test_a_lowerings_fault_is_not_blamed_on_a_later_pass(compiler):
    program = one_op("reduce_max", "2xf32", "1xf32", attributes="{axis = 0 : i32}")
    inputs = {"%a0": data("f32", -np.inf, -np.inf)}
    case = Case(program, lowered(compiler(), *TO_AFFINE, ("affine-scalrep", "")), inputs, True)
    (seen,) = observe([replace(case, under_test=frozenset({"affine-scalrep"}))], Batch(compiler()))
    assert (list(seen.unchecked), diagnose(seen)) == ([Unchecked.FAILS_ANYWAY], None)
    (found,) = minimize([failure_of(case, Batch(compiler()))], Reducer(compiler()))
    assert found.reproducer.pass_name == "tosa-to-linalg"
    assert "affine-scalrep" not in found.reproducer.case


PADDED = parse("""func.func @f(%a: tensor<3xi32>) -> tensor<4xi32> {
  %p = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %c = "tosa.const"() <{values = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %0 = tosa.pad %a, %p, %c : (tensor<3xi32>, !tosa.shape<2>, tensor<1xi32>) -> tensor<4xi32>
  %1 = tosa.bitwise_not %0 : (tensor<4xi32>) -> tensor<4xi32>
  return %1 : tensor<4xi32>
}""")


@pytest.mark.parametrize("is_under_test", [False, True])
def test_the_first_pass_after_which_the_result_is_wrong_is_blamed(compiler, is_under_test):
    later = ["affine-loop-normalize", "affine-loop-fusion", "affine-scalrep"]
    pipeline = lowered(compiler(), *TO_AFFINE, *[(name, "") for name in later])
    case = Case(PADDED, pipeline, executed=True, under_test=frozenset(later * is_under_test))
    failing = failure_of(case, Batch(compiler()))
    assert failing[0].case.culprit == ("affine-loop-fusion" if is_under_test else None)
    (found,) = minimize([failing], Reducer(compiler()))
    reproducer = found.reproducer
    assert reproducer.pass_name == "affine-loop-fusion"
    assert [name for name in later if name in reproducer.flags[0]] == ["affine-loop-fusion"]
    again = stored_case(reproducer, compiler())
    assert again.pipeline[-1].name == "affine-loop-fusion"
    assert failure_of(again, Alone(compiler()))
    assert not failure_of(replace(again, pipeline=again.pipeline[:-1]), Alone(compiler()))


def test_a_failing_constant_is_not_blamed_on_its_user(compiler):
    program = parse("""func.func @f() -> tensor<1xf64> {
      %0 = "tosa.const"() <{values = dense_resource<a> : tensor<1xf64>}> : () -> tensor<1xf64>
      %1 = tosa.abs %0 : (tensor<1xf64>) -> tensor<1xf64>
      return %1 : tensor<1xf64> }
      {-# dialect_resources: { builtin: { a: "0x080000000000000000000000" } } #-}""")
    narrow = pipeline_of([("tosa-narrow-f64-to-f32", "aggressive-rewrite")], compiler())
    (found,) = minimize([failure_of(Case(program, narrow), Batch(compiler()))], Reducer(compiler()))
    assert found.reproducer.ops == ("tosa.const",)


def test_the_interpreter_agrees_with_a_run_on_loops_branches_and_calls(compiler):
    choices, scope = seeded(0), scope_for([compiler()], ("add", "reverse", "bitwise_xor"))
    samples = [surround(sample, choices) for sample in islice(networks(choices, scope), 40)]
    cases = [Case(program, lowered(compiler()), inputs, True) for program, inputs in samples]
    run = [seen for seen in observe(cases, Batch(compiler())) if seen.execution]
    assert {op.name for seen in run for op in seen.ops} >= {"scf.for", "scf.if", "func.call"}
    assert len(run) > 25
    assert not any(map(diagnose, run))


ONE_UP = float(np.nextafter(np.float32(1), np.float32(2)))


@pytest.mark.parametrize(
    ("expected", "actual", "in_bits", "right", "wrong"),
    [
        (tensor("i32", [1]), tensor("i32", [0]), False, "1", "0"),  # as its line of sizes reads
        (tensor("i32", [2, 1]), tensor("i32", [2, 10]), False, "2, 1", "2, 10"),
        (tensor("f32", [1.0]), tensor("f32", [ONE_UP]), True, "1065353216", "1065353217"),
        (tensor("f32", [1.0], np.array([0.1])), tensor("f32", [3.0]), False, "1.05", "3"),
    ],
)
def test_check_lines_fail_until_the_result_is_right(
    mlir_opt, tmp_path, expected, actual, in_bits, right, wrong
):
    assert harness.shows_in_decimal([expected], [actual]) != in_bits
    (tmp_path / "checks").write_text(harness.check_lines([expected], [actual], in_bits))
    command = [mlir_opt(22).with_name("FileCheck"), tmp_path / "checks"]
    for elements, status in (right, 0), (wrong, 1):
        printed = f"{expected.values.size}, \n{elements}, \n"
        assert subprocess.run(command, input=printed.encode()).returncode == status


def test_a_loop_that_a_failure_does_not_need_is_reduced_away(compiler):
    """The verifier refuses a computed padding without a word."""
    program = parse("""func.func @f(%a: tensor<4xf32>, %b: tensor<8xf32>, %n: index)
        -> tensor<8xf32> {
      %s = tosa.const_shape {values = dense<1> : tensor<2xindex>} : () -> !tosa.shape<2>
      %p = tosa.add_shape %s, %s : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
      %c = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
      %0 = scf.for %i = %n to %n step %n iter_args(%x = %b) -> (tensor<8xf32>) {
        %1 = tosa.pad %a, %p, %c : (tensor<4xf32>, !tosa.shape<2>, tensor<1xf32>) -> tensor<8xf32>
        scf.yield %1 : tensor<8xf32>
      }
      return %0 : tensor<8xf32> }""")
    (found,) = minimize([failure_of(Case(program), Alone(compiler()))], Reducer(compiler()))
    assert found.reproducer.ops == ("tosa.add_shape", "tosa.pad")


@pytest.mark.parametrize(
    ("program", "culprit"),
    [
        (one_op("reduce_max", "2xf32", "1xf32", attributes="{axis = 0 : i32}"), "tosa-to-linalg"),
        (one_op("reverse", "1xf32", "?xf32", attributes="{axis = 0 : i32}"), "canonicalize"),
    ],
)
def test_a_packaged_pipelines_fault_is_that_of_a_pass_in_it(compiler, program, culprit):
    inputs = {"%a0": data("f32", -np.inf, -np.inf)}
    case = Case(program, (Pass("tosa-to-linalg-pipeline"),), inputs, executed=True)
    (found,) = minimize([failure_of(case, Batch(compiler()))], Reducer(compiler()))
    assert found.reproducer.pass_name == culprit
