"""Batching, and each oracle on a case that a real compiler gets wrong and on one it gets right."""

from dataclasses import replace
from functools import cache
from itertools import islice

import pytest

from fuzz.compilers import offer_of, pipeline_of, scope_for
from generators.choices import seeded
from generators.old_forms import in_old_forms
from generators.pipelines import lowering
from generators.programs import generate_many
from generators.style import VALID, Style
from ir.parser import parse
from oracles.case import Case
from oracles.checks import diagnose
from oracles.diagnostics import diagnostic_key
from oracles.driver.alone import Alone
from oracles.driver.batch import Batch
from oracles.driver.outcomes import Accepted, Crashed, Rejected, outcome_of
from oracles.driver.passes import Pass
from oracles.driver.probe import open_compiler
from oracles.driver.process import Limits
from oracles.meaning import has_one_meaning
from oracles.observe import observe, prepare
from oracles.spec.verifier import verify

RELEASES = (16, 17, 19, 20, 21, 22)


@pytest.fixture(scope="module")
def compiler(mlir_opt):
    return cache(lambda release: open_compiler(mlir_opt(release), Limits()))


def texts(compiler, style, count):
    samples = islice(generate_many(seeded(3), scope_for([compiler], ()), style), count)
    return [seen.text for program, _ in samples if (seen := prepare(Case(program), compiler))]


def gist(outcome):
    return diagnostic_key(outcome.message)[:40] if isinstance(outcome, Rejected) else type(outcome)


@pytest.mark.parametrize("release", RELEASES)
def test_a_batch_says_what_a_process_for_each_input_does(compiler, release):
    inputs = texts(compiler(release), Style(dynamic=0, off_spec_forms=0, faulty=50), 70)
    batch, alone = Batch(compiler(release), chunk_size=16), Alone(compiler(release))
    expected = list(map(gist, alone.compile(inputs, (Pass("cse"),))))
    assert len(set(expected)) > 2
    assert list(map(gist, batch.compile(inputs, (Pass("cse"),)))) == expected
    # Among others, a refusal without a word shows only once there is a pass to run.
    verdicts = zip(batch.verify(inputs), alone.verify(inputs), strict=True)
    assert all(gist(ours) == gist(its) for ours, its in verdicts if gist(its))


@pytest.mark.parametrize("release", RELEASES)
def test_the_compiler_takes_nearly_all_valid_programs(compiler, release):
    inputs = texts(compiler(release), VALID, 1000)
    outcomes = Batch(compiler(release), chunk_size=1).verify(inputs)
    assert sum(isinstance(outcome, Rejected) for outcome in outcomes) <= 0.02 * len(inputs)


def function(arguments, *lines):
    result, type = lines[-1].partition(" = ")[0], lines[-1].rpartition("-> ")[2]
    body = "\n".join(lines)
    return parse(f"func.func @f({arguments}) -> {type} {{\n{body}\nreturn {result} : {type}\n}}")


def unary(op, source, target):
    return function(
        f"%a: tensor<{source}>", f"%0 = tosa.{op} : (tensor<{source}>) -> tensor<{target}>"
    )


def negated_twice(element):
    type, zero = f"tensor<3x{element}>", f"tensor<1x{element}>"
    return function(
        f"%a: {type}",
        f'%z = "tosa.const"() {{values = dense<0> : {zero}}} : () -> {zero}',
        f"%0 = tosa.negate %a, %z, %z : ({type}, {zero}, {zero}) -> {type}",
        f"%1 = tosa.negate %0, %z, %z : ({type}, {zero}, {zero}) -> {type}",
    )


CONTRADICTION = function(
    "%a: tensor<2xf32>",
    "%0 = tosa.abs %a : (tensor<2xf32>) -> tensor<?xf32>",
    "%1 = tosa.abs %0 : (tensor<?xf32>) -> tensor<3xf32>",
)


@pytest.mark.parametrize("backend", [Alone, Batch])
@pytest.mark.parametrize(
    ("program", "passes", "kind"),
    [
        (unary("concat %a {axis = 0 : i32}", "2xf32", "*xf32"), "tosa-to-tensor", "crash"),
        (unary("concat %a {axis = 0 : i32}", "2xf32", "2xf32"), "tosa-to-tensor", None),
        (unary("identity %a", "2xf32", "3xf32"), "", "missing-check"),
        (unary("abs %a", "2xf32", "3xf32"), "", None),
        (unary("abs %a", "2xi8", "2xi8"), "", None),  # The dialect is looser on purpose.
        (unary("abs %a", "2xi8", "2xi8"), "tosa-validate", None),
        (unary("abs %a", "?xf32", "?xf32"), "tosa-validate", None),
        (unary("reverse %a {axis = 0 : i32}", "1xf32", "?xf32"), "canonicalize", "invalid-output"),
        (unary("exp %a", "2xi32", "2xi32"), "tosa-to-linalg", None),  # A clean refusal.
        (CONTRADICTION, "tosa-infer-shapes", None),
        (negated_twice("i8"), "canonicalize", "wrong-result"),
        (negated_twice("i32"), "canonicalize", None),  # Where it overflows, anything goes.
        (unary("reduce_max %a {axis = 0 : i32}", "2xf32", "1xf32"), "run", "wrong-result"),
        (unary("reduce_max %a {axis = 0 : i32}", "?x2xi32", "1x2xi32"), "run", None),
    ],
)
def test_verdicts_on_22(compiler, backend, program, passes, kind):
    named = lowering(offer_of(compiler(22))) if passes == "run" else [(passes, "")]
    case = Case(program, pipeline_of(named, compiler(22)), executed=passes == "run", attempts=100)
    (seen,) = observe([case], backend(compiler(22)))
    failure = diagnose(seen)
    assert (failure and failure.kind) == kind
    assert (seen.execution is not None) == (passes == "run")


@pytest.mark.parametrize(
    ("source", "target", "plain"), [("f32", "f16", False), ("f32", "f64", True)]
)
def test_a_product_outside_the_spec_has_one_meaning_unless_it_narrows(source, target, plain):
    matrix, zero = f"tensor<1x2x2x{source}>", f"tensor<1x{source}>"
    signature = f"({matrix}, {matrix}, {zero}, {zero}) -> tensor<1x2x2x{target}>"
    program = function(
        f"%a: {matrix}, %z: {zero}", f"%0 = tosa.matmul %a, %a, %z, %z : {signature}"
    )
    assert has_one_meaning(verify(program)) == plain


def test_messages_that_differ_in_numbers_and_types_have_one_key():
    keys = {
        diagnostic_key(f"'tosa.add' op result type '{shape}' is not {type} at [{numbers}]")
        for shape in ("2", "?x3", "4x?x1")
        for type in ("'tensor<2x!quant.uniform<i8:f32, 0.5>>'", "'i32'")
        for numbers in ("", "1", "-1, 0")
    }
    assert len(keys) == 1
    assert diagnostic_key("'tosa.conv2d' op bad") != diagnostic_key("'tosa.conv3d' op bad")


UNRANKED_CONCAT = """module { func.func @f(%a: tensor<1xf32>) -> tensor<*xf32> {
  %0 = "tosa.concat"(%a) {axis = 0 : i32} : (tensor<1xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32> } }
"""


@pytest.mark.parametrize("release", (19, 22))
def test_a_stack_that_is_remembered_reads_as_the_compiler_prints_it(compiler, release):
    fixed, for_users = compiler(release), replace(compiler(release), repeatable=False)
    runs = [each.run(["--tosa-to-tensor"], UNRANKED_CONCAT) for each in (fixed, fixed, for_users)]
    first, again, printed = (outcome_of(run).crash for run in runs)
    assert first == again == printed
    assert first.frames[0].function == "mlir::RankedTensorType::getShape"


def test_a_crash_among_many_inputs_is_put_down_to_its_own(compiler):
    inputs = ["module {}\n"] * 200
    inputs[70] = inputs[75] = inputs[199] = UNRANKED_CONCAT
    batch, pipeline = Batch(compiler(22)), (Pass("tosa-to-tensor"),)
    expected = [Crashed if text is UNRANKED_CONCAT else Accepted for text in inputs]
    assert list(map(type, batch.screen(inputs, pipeline))) == expected
    assert list(map(type, batch.compile(inputs, pipeline))) == expected


def test_old_forms_reach_what_1_0_cannot_say_and_are_never_blamed_on_a_rule(compiler):
    old, choices = compiler(19), seeded(0)
    style = replace(VALID, lengths=(1,), long=0)
    samples = islice(generate_many(choices, scope_for([old], ("pad", "transpose")), style), 400)
    cases = [Case(in_old_forms(program, old.spelling, choices)) for program, _ in samples]
    accepted = [s for s in observe(cases, Batch(old)) if s and isinstance(s.verified, Accepted)]
    assert {name for seen in accepted for name in seen.verdict.unknown} >= {
        "tosa.pad in an older form",
        "tosa.transpose in an older form",
    }
    rules = {violation.rule.id for seen in accepted for violation in seen.verdict.violations}
    assert not {rule for rule in rules if rule.startswith("op.")}
