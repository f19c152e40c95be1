"""Conversions between element types: cast, rescale, and the scaling that rescale is built on."""

from ir.elements import describe
from ir.types import Shape
from oracles.spec.definition import operator
from oracles.spec.elementwise import SAME_SHAPE, same_shape
from oracles.spec.rules import TOSA_1, error_if, require, restriction, structure
from oracles.spec.shapes import compatible, merge, show
from oracles.spec.signatures import table
from oracles.spec.site import Site

CHANNELS = structure("rescale.channels", "There is one multiplier and shift, or one a channel")
PER_CHANNEL = error_if("rescale.per-channel-rank", "per_channel needs a rank of 1 or more", TOSA_1)
MULTIPLIER_TYPE = restriction(
    "rescale.multiplier-type", "The multiplier is i32 with scale32, and i16 without", TOSA_1
)
SCALE32 = error_if("rescale.scale32-input", "scale32 is off for an i48 input")
DOUBLE_ROUND = error_if("rescale.double-round", "DOUBLE_ROUND needs scale32")
ROUNDING = restriction("rescale.rounding-extension", "The target has the rounding mode", TOSA_1)
BOTH_UNSIGNED = restriction("rescale.both-unsigned", "At most one side is unsigned", TOSA_1)
WIDE_UNSIGNED = restriction(
    "rescale.wide-unsigned", "Neither side is unsigned if either is wider than 16 bits", TOSA_1
)
UNSIGNED_ZERO_POINT = error_if(
    "rescale.unsigned-zero-point", "An unsigned 16-bit zero point is 0 or 32768"
)
MULTIPLIER = require("rescale.multiplier-range", "No multiplier is negative")
SHIFT = require("rescale.shift-range", "Each shift is from 2 to 62")

_ROUNDING_EXTENSIONS = {
    "SINGLE_ROUND": None,
    "DOUBLE_ROUND": "doubleround",
    "INEXACT_ROUND": "inexactround",
}


def _between(ones: str, others: str) -> str:
    """Rows for the casts from each of some types to each of some others, and back."""
    return " ".join(f"{a},{b} {b},{a}" for a in ones.split() for b in others.split())


operator(
    "cast",
    "conversion",
    table(
        "A -> B",
        pro_int=f"{_between('i1', 'i8 i16 i32')} {_between('i8', 'i16 i32')} i16,i32 i32,i16",
        pro_fp=f"{_between('i8 i16 i32', 'f16 f32')} f16,f32 f32,f16",
        bf16=_between("bf16", "i8 i16 i32 f32"),
        fp8e4m3=_between("f8E4M3FN", "f16 f32"),
        fp8e5m2=_between("f8E5M2", "f16 f32"),
        bf16_and_fp8e4m3=_between("f8E4M3FN", "bf16"),
        bf16_and_fp8e5m2=_between("f8E5M2", "bf16"),
    ),
)(same_shape)


def _rounding_mode(site: Site) -> str:
    mode = site.choice("rounding_mode", tuple(_ROUNDING_EXTENSIONS))
    extension = _ROUNDING_EXTENSIONS[mode]
    if extension and extension not in site.target.extensions:
        site.report(ROUNDING, f"{mode} needs {extension}")
    return mode


def _check_scale(site: Site) -> None:
    multipliers, shifts = site.data(1), site.data(2)
    if multipliers and min(multipliers) < 0:
        site.report(MULTIPLIER, f"a multiplier is {min(multipliers)}")
    if shifts and not 2 <= min(shifts) <= max(shifts) <= 62:
        site.report(SHIFT, f"the shifts are from {min(shifts)} to {max(shifts)}")


def _check_zero_point(site: Site, index: int, unsigned: bool) -> None:
    element = describe(site.elements[index])
    if element.bits != 16 or not (unsigned or element.kind == "unsigned"):
        site.zero_point(index)
    elif (value := site.parameter(index)) and abs(value) != 32768:
        site.report(UNSIGNED_ZERO_POINT, f"a zero point is {value % 65536}")


def _rescales(sources: str, multipliers: str) -> str:
    return " ".join(
        f"{source},{target},{multiplier}"
        for source in sources.split()
        for target in ("i8", "i16", "i32")
        for multiplier in multipliers.split()
    )


@operator(
    "rescale",
    "conversion",
    table(
        "A C i8 A B -> B", pro_int=_rescales("i8 i16 i32", "i32 i16"), int16=_rescales("i48", "i16")
    ),
    constant=(1, 2, 3, 4),
)
def rescale(site: Site) -> Shape | None:
    shape = same_shape(site)
    scale32, per_channel = site.attribute("scale32", bool), site.attribute("per_channel", bool)
    unsigned = site.attribute("input_unsigned", bool), site.attribute("output_unsigned", bool)
    (multipliers,), (shifts,) = site.ranked(1, 1), site.ranked(2, 1)
    channels = site.agree(CHANNELS, "the number of scales", multipliers, shifts)
    if not per_channel:
        site.agree(CHANNELS, "the number of scales", channels, 1)
    elif shape:
        shape = (*shape[:-1], site.agree(CHANNELS, "the number of scales", channels, shape[-1]))
    elif shape is not None:
        site.report(PER_CHANNEL, "the input has rank 0")
    _check_zero_point(site, 3, unsigned[0])
    _check_zero_point(site, 4, unsigned[1])
    source, target = describe(site.elements[0]).bits, describe(site.elements[4]).bits
    if scale32 and source == 48:
        site.report(SCALE32, "the input is i48")
        site.types_refused = True
    elif site.elements[1] == ("i16" if scale32 else "i32"):
        site.report(MULTIPLIER_TYPE, f"the multiplier is {site.elements[1]}; scale32 is {scale32}")
        site.types_refused = True
    if _rounding_mode(site) == "DOUBLE_ROUND" and not scale32:
        site.report(DOUBLE_ROUND, "scale32 is off")
    if all(unsigned):
        site.report(BOTH_UNSIGNED, "the input and output are both unsigned")
    elif any(unsigned) and max(source, target) > 16:
        site.report(WIDE_UNSIGNED, f"{source} bits go to {target}, and one side is unsigned")
    _check_scale(site)
    return shape


@operator(
    "apply_scale",
    "conversion",
    table("A B i8 -> i32", pro_int="i32,i32 i32,i16", int16="i48,i16 i48,i32"),
    scalars=True,
)
def apply_scale(site: Site) -> Shape | None:
    _rounding_mode(site)
    shape = same_shape(site)
    for other in site.shapes[1:3]:
        if not compatible(shape, other):
            site.fail(SAME_SHAPE, f"an operand is {show(other)}, not {show(shape)}")
        shape = merge(shape, other)
    if len({isinstance(value.type, str) for value in site.op.operands + site.op.results}) > 1:
        site.doubt("both scalars and tensors")
    return shape
