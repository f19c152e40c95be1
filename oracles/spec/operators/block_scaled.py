"""The draft's operators that take block-scaled values and their scales as two tensors."""

from ir.types import Shape
from oracles.spec import mx
from oracles.spec.accuracy import converted
from oracles.spec.blocks import (
    SCALE_SHAPE,
    check_block_size,
    check_whole_blocks,
    scale_shape,
    scaled,
    split,
    with_scales,
)
from oracles.spec.definition import evaluates, operator
from oracles.spec.elementwise import SAME_SHAPE
from oracles.spec.operators.convolution import convolve, ends, spatial
from oracles.spec.operators.gather import GATHER_TYPES, gathered_rows, pick_rows
from oracles.spec.operators.layout import reshaped
from oracles.spec.operators.matmul import times_transposed, transposed_product
from oracles.spec.shapes import same_count_possible, show
from oracles.spec.signatures import DRAFT, DRAFT_23, MOVABLE, Era, Signature, table
from oracles.spec.site import Site
from oracles.spec.values import Result, concrete, moved
from oracles.spec.windows import window_positions, window_values


def _blocks(pattern: str, era: Era = DRAFT, also: str = "") -> tuple[Signature, ...]:
    """A signature for each type of values, which is column A. S is the type of scales."""
    needs = f"{also}_and_mx_common".removeprefix("_and_")
    rows = {f"{needs}_and_{extension}": value for extension, value in mx.VALUES.items()}
    return table(pattern.replace("S", mx.SCALE), era, **rows)


def _ranked_values(site: Site, index: int, rank: int) -> Shape:
    """The shape of the operand, whose scales are the next one."""
    return with_scales(site, site.ranked(index, rank), site.ranked(index + 1, rank)) or ()


def _gives_scales(site: Site, values: Shape | None) -> Shape | None:
    """For operators whose second result holds the scales of their first."""
    shape = with_scales(site, values, site.shapes[-1] if site.has_results else None)
    site.second_result = scale_shape(shape)
    return shape


@operator(
    "cast_from_block_scaled",
    "conversion",
    _blocks("A S -> f32") + _blocks("A S -> bf16", also="bf16"),
    attributes="block_size",
)
def cast_from(site: Site) -> Shape | None:
    check_block_size(site)
    shape = site.gives(SAME_SHAPE, with_scales(site, *site.shapes[:2]))
    check_whole_blocks(site, shape)
    return shape


@evaluates("cast_from_block_scaled")
def evaluate_cast_from(site: Site, values: Result, scales: Result) -> Result:
    return converted(site.elements[-1], scaled(values, scales))._replace(bounds=None, leeway=1)


@operator(
    "cast_to_block_scaled",
    "conversion",
    _blocks("f32 -> A S") + _blocks("bf16 -> A S", also="bf16"),
    attributes="block_size",
)
def cast_to(site: Site) -> Shape | None:
    check_block_size(site)
    return _gives_scales(site, site.gives(SAME_SHAPE, site.shapes[0]))


@evaluates("cast_to_block_scaled")
def evaluate_cast_to(site: Site, x: Result) -> list[Result]:
    return list(split(x, site.elements[1]))


@operator("matmul_t_block_scaled", "matmul", _blocks("A S A S -> f32"), attributes="block_size")
def matmul(site: Site) -> Shape | None:
    check_block_size(site)
    return transposed_product(site, _ranked_values(site, 0, 3), _ranked_values(site, 2, 3))


@evaluates("matmul_t_block_scaled")
def evaluate_matmul(site: Site, a: Result, a_scale: Result, b: Result, b_scale: Result) -> Result:
    return times_transposed(site, scaled(a, a_scale), scaled(b, b_scale))


_CONV_TYPES = _blocks("A S A S f32 shape shape shape -> f32", DRAFT_23, "mxfp_conv")


@operator(
    "conv2d_block_scaled",
    "conv",
    tuple(each for each in _CONV_TYPES if mx.MXINT8 not in each.operands),
    attributes="block_size",
    constant=(5, 6, 7),
)
def conv(site: Site) -> Shape | None:
    check_block_size(site)
    input, weight, result = _ranked_values(site, 0, 4), _ranked_values(site, 2, 4), site.result(4)
    batch, channels = ends(site, input, result, weight[-1], weight[:1], bias_at=4)
    return (batch, *spatial(site, input, weight[1:-1], result), channels)


@evaluates("conv2d_block_scaled")
def evaluate_conv(site: Site, *operands: Result) -> Result:
    input, weight, bias = scaled(*operands[:2]), scaled(*operands[2:4]), operands[4]
    positions = window_positions(site, weight.values.shape[1:3], window_values(site, "dilation", 2))
    return convolve(site, "nyjxkc,ojkc->nyxo", positions, input, weight, bias)


@operator(
    "reshape_block_scaled",
    "layout",
    table("T shape -> T", DRAFT_23, **MOVABLE) + _blocks("T S shape -> T S", DRAFT_23),
    attributes="block_size",
    constant=(-1,),
)
def reshape(site: Site) -> Shape | None:
    has_scales = site.operand_count == 3
    check_block_size(site, has_scales)
    if not has_scales:
        return reshaped(site, site.shapes[0], site.sizes(1))
    values, scales = site.shapes[:2]
    # The spec leaves the scales free to lie otherwise along the other axes.
    leading = scales and (*[None] * (len(scales) - 1), scales[-1])
    values = with_scales(site, values, leading)
    if not same_count_possible(scale_shape(values), scales):
        site.fail(SCALE_SHAPE, f"the scales are {show(scales)} for values of {show(values)}")
    return _gives_scales(site, reshaped(site, values, site.sizes(2)))


@evaluates("reshape_block_scaled")
def evaluate_reshape(site: Site, *operands: Result) -> list[Result]:
    shape = concrete(site.declared)
    shape = (*shape[:-1], -1) if len(operands) == 3 else shape
    return [moved(lambda values: values.reshape(shape), each) for each in operands[:-1]]


@operator(
    "row_gather_block_scaled",
    "gather",
    tuple(
        each._replace(operands=(*each.operands, "i32"), era=DRAFT_23, tied=(0, 3))
        for each in GATHER_TYPES
    )
    + _blocks("T S i32 i32 -> T S", DRAFT_23)
    + _blocks("T S i64 i32 -> T S", DRAFT_23, "int64"),
    attributes="block_size",
    always_constant=(-1,),
)
def row_gather(site: Site) -> Shape | None:
    has_scales = site.operand_count == 4
    check_block_size(site, has_scales)
    if not has_scales:
        return gathered_rows(site, site.ranked(0, 3))
    return _gives_scales(site, gathered_rows(site, _ranked_values(site, 0, 3)))


@evaluates("row_gather_block_scaled")
def evaluate_row_gather(site: Site, *operands: Result) -> list[Result]:
    *tables, indices, count = operands
    return [pick_rows(site, each, indices, count) for each in tables]
