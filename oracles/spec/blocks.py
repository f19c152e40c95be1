"""Scaling values by blocks, and back."""

from __future__ import annotations

from ir.types import Shape
from oracles.spec import mx
from oracles.spec.accuracy import approximate, freed, magnitude, propagate
from oracles.spec.formats import float_format
from oracles.spec.lazy import NDArray, np
from oracles.spec.rules import error_if, structure
from oracles.spec.shapes import compatible, merge, show
from oracles.spec.site import Site
from oracles.spec.values import Result, moved, tensor

WHOLE_BLOCKS = structure("block.whole", "The last axis of block-scaled values holds whole blocks")
SCALE_SHAPE = structure("block.scale-shape", "There is a scale for each block of values")
BLOCK_SIZE = error_if("block.size", "The block size is 32 with scales, and 1 without")


def check_whole_blocks(site: Site, shape: Shape | None) -> None:
    if shape is not None and (not shape or (shape[-1] or 0) % mx.BLOCK):
        site.fail(WHOLE_BLOCKS, f"{show(shape)} does not end in whole blocks of {mx.BLOCK}")


def check_block_size(site: Site, has_scales: bool = True) -> None:
    size = site.choice("block_size", ("BLOCK_SIZE_1", "BLOCK_SIZE_32"))
    if (size != "BLOCK_SIZE_1") != has_scales:
        site.fail(BLOCK_SIZE, f"block_size is {size}, with{'' if has_scales else 'out'} scales")


def scale_shape(values: Shape | None) -> Shape | None:
    return values and (*values[:-1], values[-1] and values[-1] // mx.BLOCK)


def with_scales(site: Site, values: Shape | None, scales: Shape | None) -> Shape | None:
    """All that is known of the values' shape, given that of their scales."""
    check_whole_blocks(site, values)
    if scales == () or not compatible(scale_shape(values), scales):
        site.fail(SCALE_SHAPE, f"the scales are {show(scales)} for values of {show(values)}")
    return merge(values, scales and (*scales[:-1], scales[-1] and scales[-1] * mx.BLOCK))


def _for_each_value(scales: NDArray) -> NDArray:
    return np.repeat(scales, mx.BLOCK, -1)


def scaled(values: Result, scales: Result) -> Result:
    """The numbers that the values stand for, not yet rounded to any type."""
    return tensor("f32", *propagate(np.multiply, values, moved(_for_each_value, scales)))


def split(x: Result, element: str) -> tuple[Result, Result]:
    """Values of this type, and for each block the least scale with which they do not overflow.

    An implementation may choose the next scale up or down, and its values then follow from that.
    """
    format, scale_format = float_format(element), float_format(mx.SCALE)

    def peaks(values: NDArray) -> NDArray:
        return np.asarray(values.reshape(*values.shape[:-1], -1, mx.BLOCK).max(-1))

    peak = peaks(np.abs(x.values))
    fraction, exponent = np.frexp(
        peak / (format.largest + format.ulp(np.array(format.largest)) / 2)
    )
    # Halfway past its largest value, only this format still rounds down to it.
    exponent = exponent - ((fraction == 0.5) & (element == "f8E4M3FN"))
    scales = np.where(peak == 0, 0.0, np.ldexp(1.0, exponent))
    scales = np.clip(scales, scale_format.least_normal, scale_format.largest)
    unsettled = ~np.isfinite(peak) | (peaks(magnitude(x)) > 1.25 * peak)
    scales = np.where(np.isfinite(peak), scales, np.nan)

    each = _for_each_value(scales)
    values = x.values / each
    spread = freed(np.abs(values) + 2 * x.slack / each, _for_each_value(unsettled))
    data = approximate(element, values, spread, 2 * format.ulp(2 * np.abs(values)))
    return data, tensor(mx.SCALE, scales, freed(scales, unsettled))


def to_block_scaled(x: Result, element: str) -> Result:
    """The same, as one tensor. Whichever scale is chosen, each product stays near its input."""
    format = float_format(mx.BLOCK_SCALED[element])
    data, scales = split(x, format.name)
    values, each = scaled(data, scales).values, _for_each_value(scales.values)
    # Two units at twice the scale. At half the scale, the largest values overflow.
    error = x.slack + np.abs(values - x.values) + 4 * each * format.ulp(np.abs(data.values))
    return tensor(element, values, freed(error, np.isinf(data.slack)))
