from math import inf, nan

import numpy as np
import pytest

from ir.attributes import Dense
from ir.parser import parse
from ir.types import Tensor
from oracles.spec.interpreter import (
    Malformed,
    Result,
    Unpredictable,
    Unsupported,
    evaluate,
    first_difference,
)
from oracles.spec.operators import EVALUATORS, OPERATORS
from tests.oracles.spec.sketch import ZERO, ZERO8, conv, pool, rescale, resize
from tests.oracles.spec.sketch import sketch as op

NAN, INF, MINUS_INF = "0x7FC00000", "0x7F800000", "0xFF800000"
SQUARE = "1x2x2x1xi8=[[[[1],[2]],[[3],[4]]]]"
INTEGER_CONV = {"zero_points": f"1xi8=1 {ZERO8}", "acc_type": "i32"}

EXACT = [
    (op("add", "2x1xi32=[[1],[2]] 2xi32=[10,20] -> 2x2xi32"), [11, 21, 12, 22]),
    (op("sub", "i64=9223372036854775807 i64=1 -> i64"), [2**63 - 2]),
    (op("add", "2xf16=[0.5,1.0] 2xf16=0.25 -> 2xf16"), [0.75, 1.25]),
    (op("mul", f"i8=100 i8=3 {ZERO8} -> i32"), [300]),
    (op("mul", f"i32=65536 i32=65537 {ZERO8} -> i32"), [65536]),
    (op("mul", "2xi32=[3,-3] 2xi32=1 1xi8=1 -> 2xi32"), [2, -1]),
    (op("intdiv", "2xi32=[-7,7] 2xi32=[2,-2] -> 2xi32"), [-3, -3]),
    (op("intdiv", "ui8=200 ui8=2 -> ui8"), [100]),
    (op("greater", "ui8=200 ui8=2 -> i1"), [1]),
    (op("equal", f"2xf32=[{NAN},-0.0] 2xf32=[{NAN},0.0] -> 2xi1"), [0, 1]),
    (op("maximum", f"f32={NAN} f32=1.0 -> f32"), [nan]),
    (op("minimum", f"f32={NAN} f32=1.0 -> f32", nan_mode="IGNORE"), [1]),
    (op("logical_left_shift", "i8=65 i8=1 -> i8"), [-126]),
    (op("logical_right_shift", "2xi8=-128 2xi8=[0,1] -> 2xi8"), [-128, 64]),
    (op("logical_right_shift", "i64=-1 i64=63 -> i64"), [1]),
    (op("arithmetic_right_shift", "2xi8=[-3,3] 2xi8=1 -> 2xi8", round=True), [-1, 2]),
    (op("logical_xor", "2xi1=[true,false] 2xi1=true -> 2xi1"), [0, 1]),
    (op("bitwise_not", "ui8=1 -> ui8"), [254]),
    (op("clz", "3xi32=[0,1,-1] -> 3xi32"), [32, 31, 0]),
    (op("negate", f"2xi8=[-128,5] {ZERO8} 1xi8=1 -> 2xi8"), [127, -4]),
    (op("floor", "2xf32=[-0.5,1.5] -> 2xf32"), [-1, 1]),
    (op("log", "2xf32=[-1.0,0.0] -> 2xf32"), [nan, -inf]),
    (op("exp", f"3xf32=[0.0,{MINUS_INF},{INF}] -> 3xf32"), [1, 0, inf]),
    (op("reciprocal", "2xf32=[0.0,-0.0] -> 2xf32"), [inf, -inf]),
    (op("cast", "4xf32=[0.5,1.5,-2.5,1.0e9] -> 4xi8"), [0, 2, -2, 127]),
    (op("cast", f"2xf32=[{INF},{MINUS_INF}] -> 2xi64"), [2**63 - 1, -(2**63)]),
    (op("cast", "i32=384 -> i8"), [-128]),
    (op("cast", "ui8=200 -> f32"), [200]),
    (op("cast", "i1=true -> i32"), [1]),
    (op("cast", f"f32={INF} -> f16"), [inf]),
    (
        op("clamp", f"2xf32=[{NAN},9.0] -> 2xf32", min_val="1.0 : f32", max_val="2.0 : f32"),
        [nan, 2],
    ),
    (op("table", f"i16=-32704 513xi16=[0,100{',0' * 511}] -> i32"), [6400]),
    (op("reduce_max", f"2xf32={MINUS_INF} -> 1xf32", axis=0), [-inf]),
    (op("reduce_sum", "2x2xi32=[[1,2],[3,4]] -> 1x2xi32", axis=0), [4, 6]),
    (op("reduce_any", "2x2xi1=[[false,false],[true,false]] -> 2x1xi1", axis=1), [0, 1]),
    (op("argmax", f"3xf32=[1.0,{NAN},{NAN}] -> i32", axis=0), [1]),
    (op("argmax", f"2xf32=[{NAN},{MINUS_INF}] -> i32", axis=0, nan_mode="IGNORE"), [1]),
    (op("select", "2xi1=[true,false] 1xi8=1 1xi8=2 -> 2xi8"), [1, 2]),
    (op("concat", "1xi8=1 2xi8=2 -> ?xi8", axis=0), [1, 2, 2]),
    (op("pad", "1xi8=1 <1,2> 1xi8=7 -> 4xi8"), [7, 1, 7, 7]),
    (op("slice", "3xi8=[1,2,3] <1> <-1> -> ?xi8"), [2, 3]),
    (op("tile", "2xi8=[1,2] <-1> -> 4xi8"), [1, 2, 1, 2]),
    (op("reverse", "2xi8=[1,2] -> 2xi8", axis=0), [2, 1]),
    (op("transpose", f"{SQUARE} -> *xi8", perms=[0, 2, 1, 3]), [1, 3, 2, 4]),
    (op("gather", "1x2x1xi8=[[[5],[6]]] 1x2xi32=[[1,1]] -> 1x2x1xi8"), [6, 6]),
    (op("scatter", "1x2x1xi8=0 1x1xi32=1 1x1x1xi8=9 -> 1x2x1xi8"), [0, 9]),
    (op("matmul", f"1x1x2xi8=3 1x2x1xi8=4 1xi8=1 {ZERO8} -> 1x1x1xi32"), [16]),
    (op("fully_connected", f"1x2xi8=3 2x2xi8=4 1xi32=1 {ZERO8} {ZERO8} -> 1x2xi32"), [25, 25]),
    (
        conv(f"{SQUARE} 1x2x1x1xi8=1 1xi32=10 -> *xi32", pad=[1, 0, 0, 0], **INTEGER_CONV),
        [10, 11, 12, 14],
    ),
    (
        conv(f"{SQUARE} 2x2x1x2xi8=1 2xi32=[0,1] -> *xi32", "depthwise_conv2d", **INTEGER_CONV),
        [6, 7],
    ),
    (
        conv(
            f"{SQUARE} 1x1x1x1xi8=2 1xi32=0 -> *xi32",
            "transpose_conv2d",
            stride=[1, 2],
            **INTEGER_CONV,
        ),
        [0, 0, 2, 4, 0, 6],
    ),
    (pool("1x1x1x1xi8=-5 -> *xi8", pad=[1, 0, 1, 0]), [-5]),
    (pool(f"{SQUARE} {ZERO8} {ZERO8} -> *xi8", "avg_pool2d", acc_type="i32"), [3]),
    (resize(SQUARE, "*xi32", "<1,1,2,1>"), [2, 3, 4, 6, 7, 8]),
    (resize(SQUARE, "*xi8", "<1,1,2,1>", mode="NEAREST_NEIGHBOR"), [1, 2, 2, 3, 4, 4]),
    (rescale(f"i8=-1 1xi32=1073741824 1xi8=30 {ZERO8} 1xi16=0 -> i16", input_unsigned=True), [255]),
    (rescale("i32=1 1xi32=1073741824 1xi8=32 1xi32=0 1xi32=0 -> i32"), [0]),
    (
        rescale(
            "i32=1 1xi32=1073741824 1xi8=32 1xi32=0 1xi32=0 -> i32", rounding_mode="DOUBLE_ROUND"
        ),
        [1],
    ),
    (op("apply_scale", "'i32=5 'i32=1073741824 'i8=31 -> 'i32", rounding_mode="SINGLE_ROUND"), [3]),
    (op("div_ceil_shape", "<7,8> <2,2> -> <?,?>"), [4, 4]),
    (op("tensor.extract", "2xi8=[1,2] 'index=1 -> 'i8"), [2]),
    (op("tensor.from_elements", "'index=3 'index=4 -> 2xindex"), [3, 4]),
    (op("tensor.dim", "2x3xi8=0 'index=1 -> 'index"), [3]),
    (op("arith.addi", "'i8=127 'i8=1 -> 'i8"), [-128]),
    (op("arith.remsi", "'i64=-7 'i64=2 -> 'i64"), [-1]),
    (op("arith.extui", "'i8=-1 -> 'i32"), [255]),
]

FAILURES = [
    (Unpredictable, op("add", "i8=127 i8=1 -> i8")),
    (Unpredictable, op("mul", f"i8=100 i8=3 {ZERO8} -> i8")),
    (Unpredictable, op("abs", "i32=-2147483648 -> i32")),
    (Unpredictable, op("intdiv", "i32=1 i32=0 -> i32")),
    (Unpredictable, op("intdiv", "i32=-2147483648 i32=-1 -> i32")),
    (Unpredictable, op("reduce_sum", "3xi32=[2147483647,1,-1] -> 1xi32", axis=0)),
    (Unpredictable, op("gather", "1x2x1xi8=0 1x1xi32=2 -> 1x1x1xi8")),
    (Unpredictable, op("cast", f"f32={NAN} -> i32")),
    (Unpredictable, op("pow", "f32=-1.0 f32=2.0 -> f32")),
    (Unpredictable, op("greater", "f32=1.0e-40 f32=0.0 -> i1")),
    (Unpredictable, rescale("i32=2 1xi32=1 1xi8=2 1xi32=0 1xi32=0 -> i32")),
    (Unpredictable, op("tensor.empty", "-> 2xf32")),
    (Unsupported, op("add", "i1=true i1=true -> i1")),
    (Unsupported, op("exp", "i32=1 -> i32")),
    (Unsupported, op("tile", "2xi8=1 <4000000> -> ?xi8")),
    (Unsupported, op("linalg.mystery", "2xi8=1 -> 2xi8")),
    (Malformed, op("reshape", "7xi8=1 <-1,2> -> ?x2xi8")),
    (Malformed, op("clamp", "i8=1 -> i8", min_val="2 : i8", max_val="1 : i8")),
    (Malformed, op("abs", "2xf32 -> 2xf32")),
    (Unpredictable, op("mul", "i32=-2147483648 i32=-2147483648 1xi8=63 -> i32")),
    (Unpredictable, op("identity", "i4=-8 -> i4")),
]


def result(element, values, shape=None):
    return Result.of(Dense(Tensor(shape or (len(values),), element), tuple(values)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("program", "expected"), EXACT)
def test_exact(program, expected):
    (found,) = evaluate(program)
    np.testing.assert_array_equal(found.values.ravel(), expected)
    assert found.error is None


@pytest.mark.parametrize(("failure", "program"), FAILURES)
def test_failures(failure, program):
    with pytest.raises(failure):
        evaluate(program)


def test_every_operator_is_evaluated_or_run_by_the_interpreter():
    run = EVALUATORS.keys() | {"func.call", "scf.for", "scf.if"}
    rest = {OPERATORS[name].family for name in OPERATORS.keys() - run}
    assert rest == {"control_flow", "variable", "custom"}


def test_rules_apply_at_the_sizes_of_the_run():
    program = op("add", "?xi32 ?xi32 -> ?xi32")
    one, two, three = (Dense(Tensor((size,), "i32"), (size,)) for size in (1, 2, 3))
    assert evaluate(program, arguments=[one, two])[0].dense().values == (3, 3)
    with pytest.raises(Malformed, match=r"tosa\.add.*broadcast\.sizes"):
        evaluate(program, arguments=[two, three])


def test_tensor_reshape_reads_its_shape():
    (found,) = evaluate(op("tensor.reshape", "2x3xi8=1 2xi32=[3,2] -> ?x?xi8"))
    assert found.type.shape == (3, 2)


def test_inexact_round_is_free_at_a_tie():
    types = "2xi32=[1,2] 1xi32=1073741824 1xi8=31 1xi32=0 1xi32=0 -> 2xi32"
    found = evaluate(rescale(types, rounding_mode="INEXACT_ROUND"))
    assert first_difference(found, [result("i32", [0, 1])]) is None
    assert first_difference(found, [result("i32", [1, 2])])


def test_padding_times_infinity_is_free():
    types = f"1x1x1x1xf32=1.0 1x2x1x1xf32=[[[[{INF}]],[[1.0]]]] {ZERO} -> *xf32"
    found = evaluate(conv(types, pad=[1, 0, 0, 0]))
    for legal in 1.0, nan:
        assert first_difference(found, [result("f32", [legal], (1, 1, 1, 1))]) is None


COUNTER = """
"tosa.variable"() {sym_name = "v", var_shape = dense<1> : tensor<1xindex>, type = i32} : () -> ()
func.func @next(%x: tensor<1xi32>) -> tensor<1xi32> {
  %one = "tosa.const"() {values = dense<1> : tensor<1xi32>} : () -> tensor<1xi32>
  %y = tosa.add %x, %one : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
  "tosa.variable_write"(%y) {name = "v"} : (tensor<1xi32>) -> ()
  return %y : tensor<1xi32>
}
func.func @main(%limit: tensor<1xi32>) -> tensor<1xi32> {
  %zero = "tosa.const"() {values = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %last = "tosa.while_loop"(%zero) ({
  ^bb0(%i: tensor<1xi32>):
    %more = tosa.greater %limit, %i : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi1>
    tosa.yield %more : tensor<1xi1>
  }, {
  ^bb0(%j: tensor<1xi32>):
    %k = func.call @next(%j) : (tensor<1xi32>) -> tensor<1xi32>
    tosa.yield %k : tensor<1xi32>
  }) : (tensor<1xi32>) -> tensor<1xi32>
  %v = "tosa.variable_read"() {name = "v"} : () -> tensor<1xi32>
  return %v : tensor<1xi32>
}"""


def test_loops_calls_and_variables():
    def count_to(limit):
        return evaluate(parse(COUNTER), arguments=[Dense(Tensor((1,), "i32"), (limit,))])

    assert count_to(5)[0].dense().values == (5,)
    with pytest.raises(Unpredictable, match="before it is written"):
        count_to(0)
    with pytest.raises(Unsupported, match="iterations"):
        count_to(5000)


@pytest.mark.parametrize(
    ("expected", "actual", "message"),
    [
        (result("i32", [1, 300]), result("i32", [1, 44]), "result 0 at [1]: expected 300, got 44"),
        (result("i8", [1]), result("i8", [1, 1]), "result 0: expected [1] of i8, got [2] of i8"),
        (result("f32", [nan]), result("f32", [-1.0]), "result 0 at [0]: expected nan, got -1.0"),
        (result("f32", [nan, 0.0, inf]), result("f32", [nan, -0.0, inf]), None),
    ],
)
def test_first_difference(expected, actual, message):
    assert first_difference([expected], [actual]) == message


def test_integers_beyond_f64_are_compared_exactly():
    assert first_difference([result("i64", [2**62])], [result("i64", [2**62 + 1])])
