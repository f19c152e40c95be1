"""What a maintainer would close, beside its nearest relative that is worth reporting."""

import pytest

from fuzz.reduction.reducer import Reducer
from fuzz.reduction.step import Phase
from ir.parser import parse
from ir.spelling import lift
from oracles import dismissals
from oracles.case import Case
from oracles.checks import diagnose
from oracles.driver.alone import Alone
from oracles.driver.passes import Pass
from oracles.driver.probe import open_compiler
from oracles.driver.process import Limits
from oracles.observe import observe
from oracles.second_look import all_rules_broken


@pytest.fixture(scope="module")
def backend(mlir_opt):
    return Alone(open_compiler(mlir_opt(22), Limits()))


def failing(backend, op, takes, gives, pipeline=(), before=""):
    text = (
        f"func.func @f(%a: tensor<{takes}>) -> tensor<{gives}> {{\n{before}\n"
        f"%r = tosa.{op} -> tensor<{gives}>\nreturn %r : tensor<{gives}>\n}}"
    )
    (seen,) = observe([Case(lift(parse(text)), pipeline)], backend)
    return seen, diagnose(seen)


def shape(name, *sizes):
    values = f"dense<{list(sizes)}> : tensor<{len(sizes)}xindex>"
    return f"%{name} = tosa.const_shape {{values = {values}}} : () -> !tosa.shape<{len(sizes)}>\n"


def constant(name, value, element):
    type = f"tensor<1x{element}>"
    return f'%{name} = "tosa.const"() <{{values = dense<{value}> : {type}}}> : () -> {type}\n'


@pytest.mark.parametrize(
    ("takes", "gives", "reason"),
    [("1xf32", "?xf32", None), ("1x1xf32", "?x2xf32", dismissals.INVALID_INPUT)],
)
def test_invalid_output_counts_only_from_valid_input(backend, takes, gives, reason):
    op = f"reverse %a {{axis = 0 : i32}} : (tensor<{takes}>)"
    seen, failure = failing(backend, op, takes, gives, (Pass("canonicalize"),))
    assert failure.kind == "invalid-output"
    assert dismissals.dismissal(seen, failure) == reason


def test_an_error_on_types_counts_only_if_a_front_end_has_them(backend):
    lowering = (Pass("tosa-to-linalg", nested=True),)
    cast = failing(backend, "cast %a : (tensor<1xbf16>)", "1xbf16", "1xf16", lowering)
    shift = "arithmetic_right_shift %a, %a {round = true} : (tensor<1xi1>, tensor<1xi1>)"
    assert dismissals.dismissal(*cast) is None
    reason = dismissals.dismissal(*failing(backend, shift, "1xi1", "1xi1", lowering))
    assert reason == dismissals.STRANGE_TYPES


def rescaling(backend, shift, rounding, pipeline):
    before = constant("m", 1, "i32") + constant("s", shift, "i8") + constant("z", 0, "i32")
    op = (
        "rescale %a, %m, %s, %z, %z {input_unsigned = false, output_unsigned = false,"
        f" per_channel = false, rounding_mode = {rounding}, scale32 = true}}"
        " : (tensor<1xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi32>)"
    )
    return failing(backend, op, "1xi32", "1xi32", pipeline, before)


def test_a_packaged_pipeline_may_refuse_types_but_not_what_else_it_can_lower(backend):
    packaged = (Pass("tosa-to-linalg-pipeline"),)
    assert rescaling(backend, 40, "DOUBLE_ROUND", packaged)[1].kind == "false-reject"
    assert rescaling(backend, 40, "INEXACT_ROUND", packaged)[1] is None
    assert failing(backend, "abs %a : (tensor<1xbf16>)", "1xbf16", "1xbf16", packaged)[1] is None


def test_reduction_adds_no_second_fault(backend):
    op = "slice %a, %start, %size : (tensor<8xf32>, !tosa.shape<1>, !tosa.shape<1>)"
    found = failing(backend, op, "8xf32", "3xf32", before=shape("start", -2) + shape("size", 3))
    [(seen, _)] = Reducer(backend.compiler).reduce([found], Phase.STRUCTURE, Phase.SIZE)
    assert "8xf32" not in seen.text
    assert [rule.id for rule in all_rules_broken(seen)] == ["slice.start"]


def test_a_validator_need_not_check_a_require(backend):
    found = rescaling(backend, 0, "SINGLE_ROUND", backend.compiler.validator)
    assert dismissals.dismissal(*found) == dismissals.UNCHECKED_REQUIRE


@pytest.mark.parametrize(("size", "reason"), [(2, dismissals.VALID_IF_EMPTY), (1, None)])
def test_a_dynamic_size_may_be_0(backend, size, reason):
    op = "pad %a, %p, %z : (tensor<?xf32>, !tosa.shape<2>, tensor<1xf32>)"
    before = shape("p", 1, 1) + constant("z", 0.0, "f32")
    found = failing(backend, op, "?xf32", f"{size}xf32", before=before)
    assert dismissals.dismissal(*found) == reason


def test_a_fault_that_the_validator_catches_is_left_to_it(backend):
    caught = failing(backend, "identity %a : (tensor<1xf32>)", "1xf32", "1xi32")
    op = "tile %a, %m : (tensor<2xf32>, !tosa.shape<1>)"
    missed = failing(backend, op, "2xf32", "5xf32", before=shape("m", 2))
    assert dismissals.left_to_validator([caught, missed], backend) == [True, False]
