"""Valid programs of the 1.1 draft, and for each of its rules a program that breaks it alone."""

from tests.oracles.spec.sketch import ZERO, ZERO8, conv
from tests.oracles.spec.sketch import sketch as op

F4, SCALE = "f4E2M1FN", "f8E8M0FNU"
BLOCKS = f"!tosa.block_scaled<BLOCK_SHAPE_32:{SCALE}:{F4}>"
BY_32, BY_1 = {"block_size": "BLOCK_SIZE_32"}, {"block_size": "BLOCK_SIZE_1"}
WINDOW = "<2,2> <1,1> <0,0,0,0>"


def scaled(sizes, blocks=1):
    return f"{sizes}x{32 * blocks}x{F4} {sizes}x{blocks}x{SCALE}"


def scaled_conv(window="<0,0,0,0> <1,1> <1,1>", result="1x2x2x4xf32"):
    types = f"{scaled('1x3x3')} {scaled('4x2x2')} 4xf32 {window} -> {result}"
    return op("conv2d_block_scaled", types, **BY_32)


def sixteen_and(more):
    return f"<{','.join('1' * (16 + more))}>"


VALID = [
    op("add", "2xi64 2xi64 -> 2xi64"),
    op("gather", "1x2x3xi1 1x4xi64 -> 1x4x3xi1"),
    op("cast", "2xi8 -> 2xf32", input_unsigned=True),
    op("cast", f"2x32xf16 -> 2x32x{BLOCKS}"),
    op("max_pool2d_adaptive", f"1x4x4x2xi8 {WINDOW} -> 1x3x3x2xi8"),
    op("avg_pool2d_adaptive", f"1x4x4x2xi8 {ZERO8} {ZERO8} {WINDOW} -> 1x3x3x2xi8", acc_type="i32"),
    op("matmul_t", f"3x2x32x{BLOCKS} 1x5x32xf16 {ZERO} 1xf16=0.0 -> 3x2x5xbf16"),
    op("row_gather", "1x4x3xi8 1x2xi32=[[0,2]] 1xi32=2 -> 1x4x3xi8"),
    op("slice", f"2x96x{BLOCKS} <1,32> <1,64> -> 1x64x{BLOCKS}"),
    op("assert_equal_shape", "<1,3> <2,3> ->", allow_broadcast=True),
    op("max_shape", f"{sixteen_and(0)} {sixteen_and(0)} -> {sixteen_and(0).replace('1', '_')}"),
    op("cast_to_block_scaled", f"2x64xf32 -> {scaled(2, 2)}", **BY_32),
    op("cast_from_block_scaled", f"{scaled(2, 2)} -> 2x64xbf16", **BY_32),
    op("matmul_t_block_scaled", f"{scaled('2x3')} {scaled('1x4')} -> 2x3x4xf32", **BY_32),
    op("reshape_block_scaled", f"{scaled(4)} <2,64> -> {scaled(2, 2)}", **BY_32),
    op("reshape_block_scaled", "2x3xi8 <6> -> 6xi8", **BY_1),
    op("row_gather_block_scaled", f"{scaled('1x4')} 1x3xi32 1xi32=2 -> {scaled('1x6')}", **BY_32),
    scaled_conv(),
    conv("1x1x1x2xbf16 3x1x1x2xf16 1xf32 -> 1x1x1x3xf32", zero_points="1xbf16=0.0 1xf16=0.0"),
]

INVALID = [
    ("window.parameter-length", op("max_pool2d_adaptive", "*xi8 <2> <1,1> <0,0,0,0> -> *xi8")),
    ("pool.output-size", op("max_pool2d_adaptive", f"1x4x4x2xi8 {WINDOW} -> 1x4x3x2xi8")),
    ("conv.output-size", scaled_conv(result="1x3x2x4xf32")),
    ("conv.dilation", scaled_conv("<0,0,0,0> <1,1> <0,1>")),
    ("matmul.batch", op("matmul_t", f"3x2x4xi8 2x5x4xi8 {ZERO8} {ZERO8} -> 3x2x5xi32")),
    ("block.whole", op("identity", f"48x{BLOCKS} -> 48x{BLOCKS}")),
    ("block.whole", op("reshape", f"32x{BLOCKS} <2,16> -> *x{BLOCKS}")),
    ("block.whole", op("cast_to_block_scaled", f"33xf32 -> *x{F4} *x{SCALE}", **BY_32)),
    ("block.scale-shape", op("cast_from_block_scaled", f"64x{F4} 1x{SCALE} -> *xf32", **BY_32)),
    ("block.size", op("reshape_block_scaled", "2x3xi8 <6> -> 6xi8", **BY_32)),
    ("block.size", op("cast_to_block_scaled", f"1x32xf32 -> {scaled(1)}", **BY_1)),
    ("slice.block-start", op("slice", f"64x{BLOCKS} <16> <32> -> 32x{BLOCKS}")),
    ("transpose.block-axis", op("transpose", f"32x32x{BLOCKS} -> *x{BLOCKS}", perms=[1, 0])),
    ("row_gather.row-count", op("row_gather", "1x4x3xi8 1x2xi32 1xi32=0 -> *xi8")),
    ("gather.index-range", op("row_gather", "1x4x3xi8 1x1xi32=3 1xi32=2 -> 1x2x3xi8")),
    ("gather.result-shape", op("row_gather", "1x4x3xi8 1x?xi32 1xi32=2 -> 1x3x3xi8")),
    ("operand.constant", op("row_gather", "1x4x3xi8 1x1xi32 1xi32 -> *xi8")),
    ("cast.input-unsigned", op("cast", "2xf32 -> 2xi8", input_unsigned=True)),
    ("concat_shape.empty", op("concat_shape", "<1> <> -> <_>")),
    ("assert_equal_shape.equal", op("assert_equal_shape", "<1,3> <2,3> ->", allow_broadcast=False)),
    ("level.shape-length", op("slice_shape", f"{sixteen_and(1)} 1xi32=0 1xi32=1 -> <_>")),
]
