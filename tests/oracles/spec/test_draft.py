"""Versions of the spec, and what the 1.1 draft's operators compute."""

import math

import ml_dtypes
import numpy as np
import pytest

from ir.attributes import Dense
from ir.bits import float_from_bits, float_to_bits
from ir.elements import describe
from ir.parser import parse
from oracles.spec.folding import verify_with_constants
from oracles.spec.interpreter import Result, Unsupported, evaluate, first_difference
from oracles.spec.target import DEFAULT_TARGET, Target, Version, widest
from oracles.spec.verifier import verify, version_for
from tests.oracles.spec.cases import SCALE as UNIT_SCALE
from tests.oracles.spec.draft_cases import BLOCKS, BY_32, F4, SCALE, VALID
from tests.oracles.spec.sketch import ZERO8, rescale
from tests.oracles.spec.sketch import sketch as op


def broken(program, target):
    return [violation.rule.id for violation in verify(program, target).violations]


@pytest.mark.parametrize("program", VALID)
def test_version_1_0_has_none_of_it(program):
    assert broken(program, DEFAULT_TARGET) in (["types.version"], ["types.combination"])


@pytest.mark.parametrize(
    ("program", "release", "version"),
    [
        (op("abs", "2xi32 -> 2xi32"), 24, "1.0"),
        (op("cast", "2xf32 -> 2xi1"), 24, "1.0"),
        (op("tensor.cast", "2xi64 -> 2xi64"), 24, "1.0"),
        (op("abs", "2xi64 -> 2xi64"), 24, "1.1.draft"),
        (op("abs", "2xi64 -> 2xi64"), 21, "1.0"),
        (op("abs", "2xi64 -> 2xi64"), 20, "0.80"),
        (op("add_shape", "<1> <1> -> <_>"), 22, "1.1.draft"),
        (op("cast", "2xi8 -> 2xi32", input_unsigned=True), 24, "1.1.draft"),
    ],
)
def test_the_default_version_is_the_oldest_that_will_do(program, release, version):
    assert version_for(program, release) == version


def test_a_release_is_held_to_the_draft_as_it_took_it_up():
    program = op("cast", "2xf32 -> 2xi1")
    assert broken(program, widest(Version.DRAFT, 22)) == ["types.combination"]
    assert broken(program, widest(Version.DRAFT, 23)) == []


@pytest.mark.parametrize(
    ("program", "needs"),
    [
        (op("add_shape", "<1> <1> -> <_>"), {"shape"}),
        (op("dim", "2xi64 -> <_>", axis=0), {"shape", "int64"}),
        (op("cast", f"32xbf16 -> 32x{BLOCKS}"), {"bf16", "mx_common", "mx_fp4e2m1"}),
    ],
)
def test_each_extension_is_needed(program, needs):
    def under(extensions):
        return broken(program, Target({"pro_fp"}, extensions, "8k", Version.DRAFT))

    assert under(needs) == []
    assert all(under(needs - {one}) == ["types.profile"] for one in needs)


def test_an_unknown_attribute_leaves_no_answer():
    program = op("abs", "2xi32=-1 -> 2xi32", saturate=True)
    assert verify(program).unknown == ("tosa.abs with the attribute saturate",)
    with pytest.raises(Unsupported, match="saturate"):
        evaluate(program)
    assert verify(op("abs", "2xi32 -> 2xi32", **{"acme.note": 1})).answer == "valid"


@pytest.mark.parametrize(
    "line",
    [
        "%0 = arith.constant dense_resource<__elided__> : tensor<9xf32>",
        "tosa.variable @v = dense_resource<__elided__> : tensor<9xf32>",
    ],
)
def test_elided_data_is_valid(line):
    assert verify(parse(line)).answer == "valid"


@pytest.mark.parametrize(
    ("program", "answer"),
    [
        (op("reduce_sum", "3xi32=1073741824 -> 1xi32", axis=0), "invalid"),
        (op("cast", "f32=0x7FC00000 -> i8"), "invalid"),
        (rescale(f"i32=1073741824 {UNIT_SCALE} 1xi32=0 {ZERO8} -> i8"), "invalid"),
        (op("matmul", f"1x1x200000xi8=127 1x200000x1xi8=127 {ZERO8} {ZERO8} -> *xi32"), "invalid"),
        # Whether this comparison holds is the implementation's choice, and that is no fault.
        (op("greater", "f16=1.0e-7 f16=0.0 -> i1"), "valid"),
    ],
)
def test_operators_on_constants_are_run(program, answer):
    assert verify(program).answer == "valid"
    assert verify_with_constants(program, DEFAULT_TARGET).answer == answer


ROWS = "1x4x1xi8=[[[10],[11],[12],[13]]]"
ROW = f"[{','.join(['3.0', '-1.5'] * 16)}]"
IMAGE = "1x2x2x1xi8=[[[[1],[2]],[[3],[6]]]]"


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        (op("cast", "2xi8=[-1,-128] -> 2xi32", input_unsigned=True), [255, 128]),
        (op("cast", "i16=-1 -> f32", input_unsigned=True), [65535]),
        (op("cast", "i32=-1 -> i64", input_unsigned=True), [2**32 - 1]),
        (op("mul", f"i64={2**62 + 1} i64=4 1xi8=0 -> i64"), [4]),
        (op("row_gather", f"{ROWS} 1x2xi32=[[2,0]] 1xi32=2 -> *xi8"), [12, 13, 10, 11]),
        (op("max_pool2d_adaptive", f"{IMAGE} <1,2> <1,1> <0,0,0,0> -> *xi8"), [2, 6]),
        (
            op(
                "avg_pool2d_adaptive",
                f"{IMAGE} {ZERO8} {ZERO8} <2,1> <1,1> <0,0,0,0> -> *xi8",
                acc_type="i32",
            ),
            [2, 4],
        ),
        (
            op(
                "matmul_t", f"2x1x2xi8=[[[1,2]],[[3,4]]] 1x1x2xi8=[[[5,6]]] 1xi8=1 {ZERO8} -> *xi32"
            ),
            [6, 28],
        ),
        (
            op("cast_from_block_scaled", f"64x{F4}=1.5 2x{SCALE}=[2.0,0.25] -> *xf32", **BY_32),
            [3] * 32 + [0.375] * 32,
        ),
        (
            op(
                "matmul_t_block_scaled",
                f"1x1x32x{F4}=[[{ROW}]] 1x1x1x{SCALE}=4.0 "
                f"1x1x32x{F4}=1.0 1x1x1x{SCALE}=0.5 -> *xf32",
                **BY_32,
            ),
            [48],
        ),
    ],
)
def test_values(program, expected):
    assert evaluate(program)[0].values.ravel().tolist() == expected


@pytest.mark.parametrize(
    ("peak", "scale", "value"), [(6.9, 1, 6), (7.0, 2, 4), (0.0, 2.0**-127, 0)]
)
def test_the_scale_is_the_least_that_avoids_overflow(peak, scale, value):
    program = op("cast_to_block_scaled", f"32xf32={peak} -> *x{F4} *x{SCALE}", **BY_32)
    assert [result.values[0] for result in evaluate(program)] == [value, scale]


def test_a_trip_through_blocks_stays_near_its_input():
    blocks = "tensor<32x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f8E5M2>>"
    program = parse(f"""func.func @main() -> tensor<32xf32> {{
      %a = arith.constant dense<[1000.0{", 10.0" * 31}]> : tensor<32xf32>
      %b = tosa.cast %a : (tensor<32xf32>) -> {blocks}
      %c = tosa.cast %b : ({blocks}) -> tensor<32xf32>
      return %c : tensor<32xf32>
    }}""")
    (expected,) = evaluate(program)

    def differs(small):
        return first_difference([expected], [Result.of(Dense(expected.type, (1e3, *[small] * 31)))])

    assert not differs(10.0)
    assert differs(-10.0)


@pytest.mark.parametrize(
    ("element", "dtype"),
    [
        (F4, ml_dtypes.float4_e2m1fn),
        ("f6E2M3FN", ml_dtypes.float6_e2m3fn),
        ("f6E3M2FN", ml_dtypes.float6_e3m2fn),
        (SCALE, ml_dtypes.float8_e8m0fnu),
    ],
)
def test_bit_patterns_agree_with_ml_dtypes(element, dtype):
    patterns = range(2 ** describe(element).bits)
    expected = np.array(patterns, np.uint8).view(dtype).astype(float)
    np.testing.assert_array_equal([float_from_bits(bits, element) for bits in patterns], expected)
    assert [float_to_bits(value, element) for value in expected] == list(patterns)
    assert float_to_bits(math.inf, element) == patterns[-1] >> (element != SCALE)
