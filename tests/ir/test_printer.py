import math

import ml_dtypes
import numpy as np
import pytest

from ir.attributes import Dense, Scalar
from ir.bits import float_from_bits, float_to_bits
from ir.elements import FLOAT_FORMATS
from ir.parser import parse, split_modules
from ir.printer import print_attribute, print_module, print_program
from ir.program import Op, Program, Value, function, walk
from ir.types import Tensor
from oracles.spec import mx

EDGES = dict.fromkeys(FLOAT_FORMATS, (math.nan, math.inf, -math.inf, -0.0, 1e300, 1e-9)) | {
    "i1": (0, 1, 1, 0, 0, 1),
    "i4": (0, 1, -1, 7, -8, 2),
    "i48": (0, 1, -1, 2**47 - 1, -(2**47), 2),
    "ui8": (0, 1, 127, 128, 255, 2),
}


def constant(dense):
    result = Value("%0", dense.type)
    op = Op("arith.constant", (), (result,), {"value": dense})
    return Program((function("main", (), (op,), (result,)),))


def constants_in(text):
    return [op.attributes["value"] for op in walk(parse(text).ops) if op.results]


def edge_cases(resource):
    for element, values in EDGES.items():
        for shape, count in (((2, 3), 6), ((2, 2), 1), ((), 1), ((0, 2), 0)):
            yield Dense(Tensor(shape, element), values[:count], resource)


@pytest.mark.parametrize("release", [16, 22])
def test_the_compiler_reads_every_kind_of_constant(outputs, release):
    cases = [*edge_cases(resource=False), *edge_cases(resource=True)]
    cases = [dense for dense in cases if release > 16 or dense.type.element not in mx.ELEMENTS]
    texts = [f'"a.b"() {{c = {print_attribute(dense)}}} : () -> ()' for dense in cases]
    assert all(outputs(release, texts, "--allow-unregistered-dialect"))


@pytest.mark.parametrize("element", ["i1", "i4", "i48"])
@pytest.mark.parametrize("resource", [False, True])
def test_integers_come_back_from_the_compiler(outputs, element, resource):
    dense = Dense(Tensor((2, 3), element), EDGES[element], resource)
    flag = "--mlir-print-elementsattrs-with-hex-if-larger=0"
    assert constants_in(outputs(22, [print_program(constant(dense))], flag)[0]) == [dense]


def test_equal_numbers_keep_their_own_text():
    texts = [print_attribute(Scalar(value, "f32")) for value in (0.0, -0.0, 0, 1e20)]
    assert texts == ["0.0 : f32", "-0.0 : f32", "0.0 : f32", "1.0e+20 : f32"]


@pytest.mark.parametrize("release", [16, 22])
@pytest.mark.parametrize("flags", [(), ("--mlir-print-op-generic", "--mlir-print-debuginfo")])
def test_siblings_share_a_file_and_come_apart_again(outputs, release, flags):
    values = [Dense(Tensor((2,), "i8"), (n, 9), resource=n > 0) for n in (0, 1, 2, 1)]
    programs = [*map(constant, values), Program(())]
    (output,) = outputs(release, ["".join(map(print_module, programs))], *flags)
    modules = split_modules(output)
    assert list(map(constants_in, modules)) == [*([dense] for dense in values), []]
    assert all(outputs(release, modules))


@pytest.mark.parametrize(
    ("element", "dtype"),
    [
        ("f8E4M3FN", ml_dtypes.float8_e4m3fn),
        ("f8E5M2", ml_dtypes.float8_e5m2),
        ("bf16", ml_dtypes.bfloat16),
        ("f16", np.float16),
    ],
)
def test_float_bits_agree_with_numpy(element, dtype):
    width = np.dtype(dtype).itemsize
    patterns = np.arange(0, 256**width, 1 if width == 1 else 7, dtype=f"u{width}")
    with np.errstate(all="ignore"):
        values = patterns.view(dtype).astype(np.float32)
        between = (values * np.float32(1.0625))[~np.isnan(values)]
        rounded = between.astype(dtype).view(patterns.dtype)
    np.testing.assert_array_equal([float_from_bits(int(p), element) for p in patterns], values)
    assert [float_to_bits(float(value), element) for value in between] == rounded.tolist()
