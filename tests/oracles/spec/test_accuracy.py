"""Error bounds must hold every legal implementation, and little else."""

import math
import random

import ml_dtypes
import numpy as np
import pytest

from ir.attributes import Dense, Scalar
from ir.parser import parse
from ir.program import Op, Program, Value, function
from ir.types import Tensor
from oracles.harness import patterns
from oracles.spec.formats import float_format
from oracles.spec.interpreter import Result, Unpredictable, evaluate, first_difference
from oracles.spec.target import Version
from tests.oracles.spec.sketch import sketch as op

DTYPES = {
    "f32": np.float32,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2": ml_dtypes.float8_e5m2,
}
LENGTH = 6

# An implementation that works in f32 and rounds after each operator.
UNARY = {
    "abs": np.abs,
    "ceil": np.ceil,
    "floor": np.floor,
    "exp": np.exp,
    "log": np.log,
    "sin": np.sin,
    "cos": np.cos,
    "tanh": np.tanh,
    "erf": np.vectorize(math.erf),
    "sigmoid": lambda x: np.exp(-np.logaddexp(0, -x.astype(float))),
    "reciprocal": np.reciprocal,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "reduce_sum": lambda x: x.sum(keepdims=True),
    "reduce_product": lambda x: x[::-1].prod(keepdims=True),
    "reduce_max": lambda x: x.max(keepdims=True),
}
BINARY = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "pow": np.power,
}


def chain(element, inputs, steps):
    """A program of (operator, operand numbers) steps that returns every value."""
    dynamic = Tensor((None,), element)
    arguments = tuple(Value(f"%{number}", dynamic) for number in range(len(inputs)))
    shift = Value("%shift", Tensor((1,), "i8"))
    ops = [Op("tosa.const", (), (shift,), {"values": Dense(shift.type, (0,))})]
    values = list(arguments)
    for name, numbers in steps:
        operands = tuple(values[number] for number in numbers) + (shift,) * (name == "mul")
        values.append(Value(f"%{len(values)}", dynamic))
        attributes = {"axis": Scalar(0, "i32")} if name.startswith("reduce") else {}
        ops.append(Op(f"tosa.{name}", operands, (values[-1],), attributes))
    program = Program((function("main", arguments, tuple(ops), tuple(values)),))
    return evaluate(program, arguments=[dense(element, each) for each in inputs])


def dense(element, values):
    return Dense(Tensor((len(values),), element), tuple(map(float, values)))


def implementation(element, inputs, steps, flush):
    def store(values):
        values = np.asarray(values).astype(DTYPES[element]).astype(np.float32)
        tiny = np.abs(values) < float_format(element).least_normal
        return np.where(tiny & flush, values * 0, values)

    values = [store(each) for each in inputs]
    for name, numbers in steps:
        values.append(store((UNARY | BINARY)[name](*(values[number] for number in numbers))))
    return [Result.of(dense(element, each)) for each in values]


@pytest.mark.parametrize("element", ["f32", "f16", "bf16"])
def test_a_legal_implementation_is_never_different(element):
    draw, format = random.Random(1), float_format(element)
    edges = [0.0, -0.0, 1.0, -1.0, math.inf, -math.inf, math.nan, format.largest]
    edges += [format.least_normal, format.least_normal / 4, -format.least_normal / 2]
    compared = 0
    for _ in range(700):
        share = draw.choice([0, 0.1, 0.6])
        inputs = [
            [
                draw.choice(edges) if draw.random() < share else draw.gauss(1, 3)
                for _ in range(LENGTH)
            ]
            for _ in range(2)
        ]
        steps = []
        for count in range(2, 7):
            name = draw.choice([*UNARY, *BINARY])
            steps.append((name, [count - 1, draw.randrange(count)][: 1 + (name in BINARY)]))
        try:
            expected = chain(element, inputs, steps)
        except Unpredictable:
            continue
        for flush in False, True:
            with np.errstate(all="ignore"):
                actual = implementation(element, inputs, steps, flush)
            assert first_difference(expected, actual) is None, (inputs, steps, flush)
        compared += 1
    assert compared > 400


@pytest.mark.parametrize(
    ("inputs", "names", "wrong"),
    [
        ([-math.inf], ["reduce_max"], -3.4028234663852886e38),
        ([-1.0], ["log", "exp"], -1.0),
        ([1.0], ["exp"], 2.7183),
        ([3.0], ["reciprocal", "reciprocal"], 3.00001),
        ([0.1, 0.2], ["reduce_sum"], 0.30001),
    ],
)
def test_bounds_are_tight(inputs, names, wrong):
    found = chain("f32", [inputs], [(name, [at]) for at, name in enumerate(names)])
    assert first_difference(found[-1:], [Result.of(dense("f32", [wrong]))])


def test_the_sign_of_a_computed_zero_is_free():
    found = chain("f32", [[1.0]], [("sub", [0, 0]), ("reciprocal", [1])])
    assert first_difference(found[-1:], [Result.of(dense("f32", [-math.inf]))]) is None


def sums(name, element, length, version=Version.V1_0):
    ones, zero = f"1x1x{length}x{element}=1.0", f"1x{element}=0.0"
    if name == "reduce_sum":
        program = op(name, f"{ones} -> 1x1x1x{element}", axis=2)
    else:
        program = op(name, f"{ones} 1x{length}x1x{element}=1.0 {zero} {zero} -> 1x1x1x{element}")
    return program, version


def cast(value, element, source="f32"):
    return op("cast", f"1x{source}={value} -> 1x{element}"), Version.V1_0


def elementwise(name, *values, version=Version.V1_0, element="f16"):
    operands = " ".join(f"1x{element}={value}" for value in values)
    zero_points = f" 1x{element}=0.0" * 2 * (name == "negate")
    return op(name, f"{operands}{zero_points} -> 1x{element}"), version


INF, NAN = math.inf, math.nan


@pytest.mark.parametrize(
    ("case", "legal", "wrong"),
    [
        (cast(500.0, "f8E4M3FN"), [NAN], [448.0, 0.0]),
        (cast(-460.0, "f8E4M3FN"), [-448.0, NAN], [448.0, -416.0]),
        (cast("0x7C00", "f8E4M3FN", "f16"), [NAN], [448.0]),
        (cast(-1.0e5, "f8E5M2"), [-INF], [-57344.0, INF, NAN]),
        (cast(2.5002, "f16"), [2.5], [2.498046875, 2.501953125]),
        (cast(-2.5015, "f16"), [-2.5, -2.501953125], [-2.498046875, -2.50390625]),
        (cast("1.0e-6", "f16"), [0.0, -0.0, 2.0**-20], [2.0**-14]),
        (cast(70000, "f16", "i32"), [INF], [65504.0, NAN]),
        (elementwise("sub", -65504.0, 2.0), [-65504.0, -INF], [5.0, INF, NAN, -65472.0]),
        (elementwise("exp", 20.0), [INF], [65504.0]),
        (elementwise("abs", -0.0), [0.0], [-0.0]),
        (elementwise("negate", 0.0), [-0.0], [0.0]),
        (elementwise("ceil", -0.0), [-0.0], [0.0]),
        (elementwise("ceil", -0.5), [-0.0, 0.0], [-1.0]),
        (elementwise("tanh", -0.0), [-0.0], [0.0]),
        (elementwise("reciprocal", "0xFC00"), [-0.0], [0.0]),
        (elementwise("floor", 2.5), [2.0, 2 - 2.0**-10], [2 + 2.0**-9, 2 - 2.0**-9]),
        (elementwise("add", 256.0, 1.5, element="bf16"), [258.0], [256.0]),
        (elementwise("add", 256.0, 1.5, element="bf16", version=Version.DRAFT), [256.0], [262.0]),
        (sums("reduce_sum", "bf16", 200), [200.0, 201.0], [0.0, 192.0]),
        (sums("reduce_sum", "bf16", 20, Version.V0_80), [19.0], [16.0]),
        (sums("reduce_sum", "bf16", 20), [20.0], [19.0]),
        (sums("matmul", "f16", 1024), [1024.0, 1010.0], [992.0]),
        # Added up in order, as the spec does it, this sum sticks at 2048.
        (sums("matmul", "f16", 4096), [2048.0, 4096.0], [-30000.0]),
        (sums("matmul", "f32", 1), [1 + 2.0**-22], [1 + 2.0**-21]),
        (sums("matmul", "f32", 1, Version.DRAFT), [1 + 2.0**-21], [1 + 2.0**-20]),
    ],
)
def test_what_may_be_seen(case, legal, wrong):
    (expected,) = evaluate(case[0], version=case[1])

    def differs(value):
        return first_difference([expected], [Result.of(Dense(expected.type, (value,)))])

    assert not any(map(differs, legal))
    assert all(map(differs, wrong))


def test_check_lines_hold_to_the_sign_of_a_zero_only_where_the_spec_does():
    assert patterns(evaluate(op("abs", "f32=-0.0 -> f32"))[0], in_bits=False) == ["0"]
    assert patterns(evaluate(op("add", "f32=0.0 f32=0.0 -> f32"))[0], in_bits=False) == ["{{-?}}0"]


def test_bounds_move_with_their_values():
    program = parse("""
    func.func @main() -> tensor<2xf8E5M2> {
      %a = arith.constant dense<[1.0, 1.0e6]> : tensor<2xf32>
      %b = tosa.cast %a : (tensor<2xf32>) -> tensor<2xf8E5M2>
      %c = tosa.reverse %b {axis = 0 : i32} : (tensor<2xf8E5M2>) -> tensor<2xf8E5M2>
      return %c : tensor<2xf8E5M2>
    }""")
    assert first_difference(evaluate(program), [Result.of(dense("f8E5M2", [INF, 1]))]) is None
    assert first_difference(evaluate(program), [Result.of(dense("f8E5M2", [57344, 1]))])


@pytest.mark.parametrize("legal", [INF, 300.0])
def test_a_wider_intermediate_may_avoid_an_overflow(legal):
    found = chain("f16", [[300.0], [1 / 300]], [("mul", [0, 0]), ("mul", [2, 1])])
    assert first_difference(found[-1:], [Result.of(dense("f16", [legal]))]) is None


@pytest.mark.parametrize("local_bound", [False, True])
def test_a_local_bound_holds_each_transform_to_its_own_input(local_bound):
    types = "2x1x1xf32=[[[1.0]],[[1.0e9]]] -> 2x1x1xf32 2x1x1xf32"
    real, _ = evaluate(op("rfft2d", types, local_bound=local_bound))
    actual = Result.of(Dense(real.type, (2.0, 1e9)))
    assert bool(first_difference([real], [actual])) == local_bound


@pytest.mark.parametrize("element", DTYPES)
def test_rounding_agrees_with_ml_dtypes(element):
    every_f16 = np.arange(2**16, dtype=np.uint16).view(np.float16)
    with np.errstate(all="ignore"):
        values = every_f16.astype(np.float32)
        expected = values.astype(DTYPES[element]).astype(np.float64)
        np.testing.assert_array_equal(float_format(element).round(values.astype(float)), expected)
