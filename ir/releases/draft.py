"""What came with the draft of TOSA 1.1. None of it has an older form."""

from ir.program import Op
from ir.releases.change import EMPTY_PROBE, Change, History, new_ops, probe, tosa
from ir.releases.rewriting import Constants, edit, require

_SHAPE_ARITHMETIC = (
    *("add_shape", "sub_shape", "mul_shape", "div_ceil_shape", "div_floor_shape", "mod_shape"),
    *("max_shape", "min_shape", "exp2_shape", "log2_ceil_shape", "log2_floor_shape"),
    *("concat_shape", "slice_shape", "dim"),
)
_VALUES, _SCALES = "1x1x32xf8E5M2", "1x1x1xf8E8M0FNU"
_BLOCKS = "1x1x32x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f8E5M2>"
_BLOCK_SIZE = "block_size = #tosa.block_size<BLOCK_SIZE_32>"
_IMAGE = "1x1x1x32xf8E5M2 1x1x1x1xf8E8M0FNU"

# In custom syntax, since any release ignores an attribute in the generic form.
_UNSIGNED_CAST = """func.func @probe(%x: tensor<i8>) {
  %0 = tosa.cast %x input_unsigned(true) : (tensor<i8>) -> tensor<i32>
  return
}
"""


def _one(name: str, release: int, operands: str, results: str, attributes: str = "") -> History:
    return new_ops(name, release, (name,), probe(name, operands, results, attributes))


def _signed_cast(op: Op, constants: Constants) -> Op:
    if "input_unsigned" not in op.attributes:
        return op
    require(op.attributes["input_unsigned"] is False, op, "this release has no input_unsigned")
    return edit(op, op.operands, drop=("input_unsigned",))


HISTORIES = (
    new_ops(
        "shape-arithmetic", 22, _SHAPE_ARITHMETIC, probe("add_shape", "[1] [1]", "!tosa.shape<1>")
    ),
    new_ops(
        "block-scaled",
        22,
        ("matmul_t_block_scaled", "cast_from_block_scaled", "cast_to_block_scaled"),
        probe("cast_from_block_scaled", f"{_VALUES} {_SCALES}", "1x1x32xf32", _BLOCK_SIZE),
    ),
    _one("assert_equal_shape", 23, "[1] [1]", "", "allow_broadcast = false"),
    _one("max_pool2d_adaptive", 23, "1x1x1x1xi8 [1,1] [1,1] [0,0,0,0]", "1x1x1x1xi8"),
    _one(
        "avg_pool2d_adaptive",
        23,
        "1x1x1x1xi8 1xi8 1xi8 [1,1] [1,1] [0,0,0,0]",
        "1x1x1x1xi8",
        "acc_type = i32",
    ),
    _one(
        "conv2d_block_scaled",
        23,
        f"{_IMAGE} {_IMAGE} 1xf32 [0,0,0,0] [1,1] [1,1]",
        "1x1x1x1xf32",
        _BLOCK_SIZE,
    ),
    _one(
        "reshape_block_scaled",
        23,
        f"{_VALUES} {_SCALES} [1,1,32]",
        f"{_VALUES} {_SCALES}",
        _BLOCK_SIZE,
    ),
    _one(
        "row_gather_block_scaled",
        23,
        f"{_VALUES} {_SCALES} 1x1xi32 1xi32",
        f"{_VALUES} {_SCALES}",
        _BLOCK_SIZE,
    ),
    _one("matmul_t", 24, f"{_BLOCKS} {_BLOCKS} 1xf32 1xf32", "1x1x1xf32"),
    _one("row_gather", 24, "1x1x1xi8 1x1xi32 1xi32", "1x1x1xi8"),
    History(
        tosa("cast"),
        EMPTY_PROBE,
        (Change("cast-input_unsigned", 24, _UNSIGNED_CAST, lower=_signed_cast),),
    ),
)
