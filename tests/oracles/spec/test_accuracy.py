"""Error bounds must hold every legal implementation, and little else."""

import math
import random

import ml_dtypes
import numpy as np
import pytest

from ir.attributes import Dense, Scalar
from ir.program import Op, Program, Value, function
from ir.types import Tensor
from oracles.spec.formats import float_format
from oracles.spec.interpreter import Result, Unpredictable, evaluate, first_difference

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
        ops.append(Op(f"tosa.{name}", operands, (values[-1],), {"axis": Scalar(0, "i32")}))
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


@pytest.mark.parametrize("element", DTYPES)
def test_rounding_agrees_with_ml_dtypes(element):
    every_f16 = np.arange(2**16, dtype=np.uint16).view(np.float16)
    with np.errstate(all="ignore"):
        values = every_f16.astype(np.float32)
        expected = values.astype(DTYPES[element]).astype(np.float64)
        np.testing.assert_array_equal(float_format(element).round(values.astype(float)), expected)
