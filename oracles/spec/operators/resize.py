"""Resizing an image."""

from ir.types import Shape
from oracles.spec.definition import operator
from oracles.spec.examination import COMBINATION
from oracles.spec.rules import error_if, restriction, structure
from oracles.spec.shapes import show
from oracles.spec.signatures import table
from oracles.spec.site import Site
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
    ),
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
