"""Resizing an image."""

from typing import NamedTuple

from ir.types import Shape
from oracles.spec.accuracy import (
    approximate,
    freed,
    magnitude,
    relative,
)
from oracles.spec.definition import evaluates, operator
from oracles.spec.examination import COMBINATION
from oracles.spec.formats import float_format
from oracles.spec.lazy import NDArray, np
from oracles.spec.mx import BLOCK_SCALED
from oracles.spec.rules import error_if, restriction, structure
from oracles.spec.shapes import show
from oracles.spec.signatures import DRAFT_24, FP8, of_blocks, table
from oracles.spec.site import Site
from oracles.spec.values import Result, Unsupported, concrete, fitted, moved, tensor, wide
from oracles.spec.windows import output_size, size_rules

LENGTHS = structure("resize.parameter-length", "scale has 4 values, and offset and border have 2")
BATCH = structure("resize.batch", "The result has the input's batch size")
CHANNELS = structure("resize.channels", "The result has the input's channels")
SCALE_POSITIVE = structure("resize.scale-positive", "Each part of the scale is positive")
IMAGE_SIZE = error_if("resize.image-size", "Heights and widths are below 16384")
NUMERATOR = error_if("resize.scale-numerator", "A scale's numerator is at most 2048")
DENOMINATOR = error_if("resize.scale-denominator", "A scale is above 1/16")
OFFSET = error_if("resize.offset", "An offset is from -1 to below 16 numerators")
BORDER = error_if("resize.border", "A border is from -16 to below 1 numerator")
LEVEL_SCALE = restriction("level.scale", "Scales are within the level")
SIZES = size_rules("resize")

_MODES = ("NEAREST_NEIGHBOR", "BILINEAR")
_MODE_OF_TYPES = {
    ("i8", "i8"): "NEAREST_NEIGHBOR",
    ("i16", "i16"): "NEAREST_NEIGHBOR",
    ("i8", "i32"): "BILINEAR",
    ("i16", "i48"): "BILINEAR",
    **{(element, element): "NEAREST_NEIGHBOR" for element in BLOCK_SCALED},
}


def _axis(site: Site, size: int | None, declared: int | None, parameters: Shape) -> int | None:
    numerator, denominator, offset, border = parameters
    if numerator is None or denominator is None:
        return declared
    if numerator <= 0 or denominator <= 0:
        site.fail(SCALE_POSITIVE, f"a scale is {numerator}/{denominator}")
    if numerator > 2048:
        site.report(NUMERATOR, f"a scale is {numerator}/{denominator}")
    elif denominator >= 16 * numerator:
        site.report(DENOMINATOR, f"a scale is {numerator}/{denominator}")
    elif offset is not None and not -numerator <= offset < 16 * numerator:
        site.report(OFFSET, f"an offset is {offset}, with a numerator of {numerator}")
    elif border is not None and not -16 * numerator <= border < numerator:
        site.report(BORDER, f"a border is {border}, with a numerator of {numerator}")
    else:
        site.within(LEVEL_SCALE, "a scale", numerator // denominator, site.limits.scale)
        if offset is not None and border is not None:
            reach = border - offset
            return output_size(
                site, SIZES, size, declared, offset=reach, step=numerator, divisor=denominator
            )
    return declared


@operator(
    "resize",
    "resize",
    table(
        "A shape shape shape -> B",
        pro_int="i8,i8 i8,i32",
        int16="i16,i16 i16,i48",
        pro_fp="f16,f16 f32,f32",
        bf16="bf16,bf16",
    )
    + table("A shape shape shape -> A", DRAFT_24, **FP8)
    + of_blocks("A shape shape shape -> A"),
    attributes="mode",
    constant=(1, 2, 3),
)
def resize(site: Site) -> Shape | None:
    input, result = site.ranked(0, 4), site.result(4)
    scale, offset, border = site.sizes(1), site.sizes(2), site.sizes(3)
    if (lengths := (len(scale), len(offset), len(border))) != (4, 2, 2):
        site.fail(LENGTHS, f"scale, offset and border have {show(lengths)} values")
    mode = site.choice("mode", _MODES)
    batch = site.agree(BATCH, "the batch size", input[0], result[0])
    channels = site.agree(CHANNELS, "the number of channels", input[3], result[3])
    height = _axis(site, input[1], result[1], (*scale[:2], offset[0], border[0]))
    width = _axis(site, input[2], result[2], (*scale[2:], offset[1], border[1]))
    if (largest := max(size or 1 for size in (input[1], input[2], height, width))) >= 16384:
        site.report(IMAGE_SIZE, f"a height or width is {largest}")
    source, target = site.elements[0], site.elements[-1]
    if _MODE_OF_TYPES.get((source, target), mode) != mode:
        site.report(COMBINATION, f"the spec does not list {source} -> {target} for {mode}")
    return (batch, height, width, channels)


class _Samples(NamedTuple):
    """Along one axis, where each output lies: `part / unit` of the way from before to after."""

    before: NDArray
    after: NDArray
    part: NDArray
    unit: int

    def weighted(self) -> list[tuple[NDArray, NDArray]]:
        return [(self.before, self.unit - self.part), (self.after, self.part)]


def _samples(site: Site, axis: int, scale: Result, offset: Result) -> _Samples:
    numerator, denominator = scale.values[2 * axis - 2 : 2 * axis].tolist()
    places = np.arange(concrete(site.declared)[axis]) * denominator + offset.values[axis - 1]
    whole, part = np.divmod(places, numerator)
    last = concrete(site.shapes[0])[axis] - 1
    return _Samples(np.maximum(whole, 0), np.minimum(whole + 1, last), part, numerator)


def _nearest(x: Result, rows: _Samples, columns: _Samples) -> Result:
    ys, xs = (np.where(2 * at.part >= at.unit, at.after, at.before) for at in (rows, columns))
    result = moved(lambda image: image[:, ys[:, None], xs], x)
    if not x.is_float:
        return result
    # A place just short of halfway may round up to it in a narrow format.
    format = float_format(x.type.element)
    format = format if format.flushes else float_format("f32")  # in which fp8 is worked out
    ys, xs = (
        (2 * at.part < at.unit) & (1 - 2 * at.part / at.unit <= 2 * format.epsilon)
        for at in (rows, columns)
    )
    return tensor(x.type.element, result.values, freed(result.slack, (ys[:, None] | xs)[..., None]))


def _bilinear(image: NDArray, rows: _Samples, columns: _Samples) -> NDArray:
    """Scaled up by both units."""
    total = np.zeros((), image.dtype)
    for ys, y_weight in rows.weighted():
        for xs, x_weight in columns.weighted():
            total = total + image[:, ys[:, None], xs] * np.outer(y_weight, x_weight)[..., None]
    return total


@evaluates("resize")
def evaluate_resize(site: Site, x: Result, scale: Result, offset: Result, border: Result) -> Result:
    element = site.elements[-1]
    rows, columns = _samples(site, 1, scale, offset), _samples(site, 2, scale, offset)
    is_nearest = site.choice("mode", _MODES) == "NEAREST_NEIGHBOR"
    if (element == x.type.element) != (is_nearest or x.is_float):
        raise Unsupported(f"this mode from {x.type.element} to {element}")
    if is_nearest:
        return _nearest(x, rows, columns)
    if not x.is_float:
        return fitted(element, _bilinear(wide(x), rows, columns))
    values = _bilinear(x.values, rows, columns) / (rows.unit * columns.unit)
    peak = magnitude(x).max()
    tolerance = np.maximum(relative(float_format(element), peak, 20), 0.006 * peak)
    spread = freed(x.slack.max(), ~np.isfinite(values))
    return approximate(element, values, spread, tolerance)
