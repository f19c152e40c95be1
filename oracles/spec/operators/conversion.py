"""Conversions between element types: cast, rescale, and the scaling that rescale is built on."""

from itertools import product

from ir.elements import describe
from ir.types import Shape
from oracles.spec.accuracy import check_distinct, converted, freed, propagate, rounded
from oracles.spec.blocks import check_whole_blocks, to_block_scaled
from oracles.spec.definition import evaluates, operator
from oracles.spec.dot import centred
from oracles.spec.elementwise import SAME_SHAPE, same_shape
from oracles.spec.lazy import NDArray, np
from oracles.spec.mx import BLOCK_SCALED
from oracles.spec.rules import Rule, error_if, require, restriction, structure
from oracles.spec.shapes import compatible, merge, show
from oracles.spec.signatures import DRAFT_23, DRAFT_24, FP8, deduced, table
from oracles.spec.site import Site
from oracles.spec.target import Version
from oracles.spec.values import (
    Result,
    Unpredictable,
    Unsupported,
    check_range,
    fitted,
    saturated,
    tensor,
    unsigned,
    wide,
    wrapped,
)

UNSIGNED_INPUT = error_if(
    "cast.input-unsigned", "Only an integer is read as unsigned", Version.DRAFT
)
CHANNELS = structure("rescale.channels", "There is one multiplier and shift, or one a channel")
PER_CHANNEL = error_if(
    "rescale.per-channel-rank", "per_channel needs a rank of 1 or more", Version.V1_0
)
MULTIPLIER_TYPE = restriction(
    "rescale.multiplier-type", "The multiplier is i32 with scale32, and i16 without", Version.V1_0
)
SCALE32 = error_if("rescale.scale32-input", "scale32 is off for an i48 input")
DOUBLE_ROUND = error_if("rescale.double-round", "DOUBLE_ROUND needs scale32")
ROUNDING = restriction(
    "rescale.rounding-extension", "The target has the rounding mode", Version.V1_0
)
BOTH_UNSIGNED = restriction("rescale.both-unsigned", "At most one side is unsigned", Version.V1_0)
WIDE_UNSIGNED = restriction(
    "rescale.wide-unsigned",
    "Neither side is unsigned if either is wider than 16 bits",
    Version.V1_0,
)
UNSIGNED_ZERO_POINT = error_if(
    "rescale.unsigned-zero-point", "An unsigned 16-bit zero point is 0 or 32768"
)
MULTIPLIER = require("rescale.multiplier-range", "No multiplier is negative")
SHIFT = require("rescale.shift-range", "Each shift is from 2 to 62")
SCALE_DATA = require(
    "apply_scale.range", "Multipliers and shifts are in rescale's ranges", runtime=True
)

_ALL_FLOATS = (*FP8.values(), "f16", "bf16", "f32")
_ROUNDING_EXTENSIONS = {
    "SINGLE_ROUND": None,
    "DOUBLE_ROUND": "doubleround",
    "INEXACT_ROUND": "inexactround",
}


def _between(ones: str, others: str) -> str:
    """Rows for the casts from each of some types to each of some others, and back."""
    return " ".join(f"{a},{b} {b},{a}" for a in ones.split() for b in others.split())


@operator(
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
        int64=_between("i32", "i64"),
    )
    + table("A -> B", DRAFT_23, pro_fp=_between("i1", "f32"), int64=_between("i1", "i64"))
    + deduced("A -> B", DRAFT_24, product(BLOCK_SCALED, _ALL_FLOATS))
    + deduced("A -> B", DRAFT_24, product(_ALL_FLOATS, BLOCK_SCALED)),
    attributes="input_unsigned",
)
def cast(site: Site) -> Shape | None:
    if site.attribute("input_unsigned", bool, False):
        site.needs_draft("input_unsigned")
        if describe(site.elements[0]).kind in ("bool", "float", "other"):
            site.report(UNSIGNED_INPUT, f"the input is {site.elements[0]}")
    shape = same_shape(site)
    if not BLOCK_SCALED.keys().isdisjoint(site.elements):
        check_whole_blocks(site, shape)
    return shape


@evaluates("cast", also="bb")
def evaluate_cast(site: Site, x: Result) -> Result:
    element = site.elements[-1]
    if element in BLOCK_SCALED:
        return to_block_scaled(x, element)
    target = describe(element)
    if target.kind == "bool":
        check_distinct(x.values, np.zeros(()), x.slack)
        return tensor(element, x.values != 0)
    if not x.is_float:
        integers = unsigned(x) if site.attribute("input_unsigned", bool, False) else wide(x)
        return (to_float if target.kind == "float" else wrapped)(element, integers)
    if target.kind == "float":
        return converted(element, x)
    whole, spread = propagate(
        lambda values: np.clip(np.rint(values), target.low, target.high + 1), x
    )
    if spread is not None and spread.any():
        raise Unpredictable("a value is too inexact to round")
    if np.isnan(whole).any():
        raise Unpredictable("a value is NaN", certain=True)
    # The largest i64 is no f64, so the last step of saturation is taken on integers.
    fits = whole < target.high + 1
    return tensor(element, np.where(fits, np.where(fits, whole, 0).astype(np.int64), target.high))


def to_float(element: str, integers: NDArray) -> Result:
    values = np.asarray(integers, np.float64)
    beyond = np.abs(values) >= 2**53
    return rounded(element, values, np.spacing(np.abs(values)) * beyond if beyond.any() else None)


def _rounding_mode(site: Site) -> str:
    mode = site.choice("rounding_mode", tuple(_ROUNDING_EXTENSIONS))
    extension = _ROUNDING_EXTENSIONS[mode]
    if extension and extension not in site.target.features:
        site.report(ROUNDING, f"{mode} needs {extension}")
    return mode


def _scale_fault(site: Site) -> tuple[Rule, str] | None:
    multipliers, shifts = site.data(1), site.data(2)
    if multipliers and min(multipliers) < 0:
        return MULTIPLIER, f"a multiplier is {min(multipliers)}"
    if shifts and not 2 <= min(shifts) <= max(shifts) <= 62:
        return SHIFT, f"the shifts are from {min(shifts)} to {max(shifts)}"
    return None


def _check_zero_point(site: Site, index: int, unsigned: bool) -> None:
    element = describe(site.elements[index])
    if element.bits != 16 or not (unsigned or element.kind == "unsigned"):
        site.zero_point(index)
    elif (value := site.parameter(index)) and abs(value) != 32768:
        site.report(UNSIGNED_ZERO_POINT, f"a zero point is {value % 65536}")


def scale_32(values: NDArray, multiplier: NDArray, shift: NDArray, double_round: bool) -> NDArray:
    half = 1 << (shift - 1)
    check_range("i32", values)
    if np.any((values < -half) | (values >= half)):
        raise Unpredictable("a value is too large for its shift", certain=True)
    if double_round:
        half = half + (shift > 31) * np.where(values >= 0, 2**30, -(2**30))
    scaled: NDArray = (values * multiplier + half) >> shift
    return scaled


def _scale_16(values: NDArray, multiplier: NDArray, shift: NDArray) -> NDArray:
    check_range("i48", values)
    return fitted("i32", (values * multiplier + (1 << (shift - 1))) >> shift).values


def _inexact_error(
    values: NDArray, multiplier: NDArray, shift: NDArray, zero_point: int, exact: NDArray
) -> NDArray:
    """How far INEXACT_ROUND, which may work in f32, can be from the exact result."""
    real = np.ldexp(values * 1.0 * multiplier, -shift)
    bound = 0.5 + (3 * np.abs(real) + np.abs(real + zero_point)) * 2.0**-24
    error: NDArray = np.maximum(exact - np.ceil(real - bound), np.floor(real + bound) - exact)
    return error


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
    attributes="scale32 rounding_mode per_channel input_unsigned output_unsigned",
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
    if fault := _scale_fault(site):
        site.report(*fault)
    return shape


@evaluates("rescale")
def evaluate_rescale(
    site: Site, x: Result, multiplier: Result, shift: Result, input_zp: Result, output_zp: Result
) -> Result:
    element, mode, scale32 = (
        site.elements[-1],
        _rounding_mode(site),
        site.attribute("scale32", bool),
    )
    from_unsigned = site.attribute("input_unsigned", bool)
    to_unsigned = site.attribute("output_unsigned", bool)
    widths = describe(x.type.element).bits, describe(element).bits
    if (
        (describe(x.type.element).low == 0 and not from_unsigned)
        or (describe(element).low == 0 and not to_unsigned)
        or widths[0] > (16 if from_unsigned else 48)
        or widths[1] > (16 if to_unsigned else 32)
        or multiplier.values.max() >= (2**31 if scale32 else 2**15)
    ):
        raise Unsupported("these types with these attributes")
    values = (
        unsigned(x) - unsigned(input_zp).item() if from_unsigned else centred(x, input_zp).values
    )
    zero_point = (unsigned(output_zp) if to_unsigned else output_zp.values).item()
    scale = multiplier.values.squeeze(), shift.values.squeeze()
    scaled = (
        scale_32(values, *scale, mode == "DOUBLE_ROUND") if scale32 else _scale_16(values, *scale)
    )
    check_range("i32", scaled + zero_point)
    clipped = saturated(f"{'ui' if to_unsigned else 'i'}{widths[1]}", scaled + zero_point).values
    result = wrapped(element, clipped)
    if mode != "INEXACT_ROUND":
        return result
    error = _inexact_error(values, *scale, zero_point, scaled)
    if to_unsigned and describe(element).low < 0:
        # Read as signed, the two halves of the unsigned range are far apart.
        error = freed(error, (error > 0) & (np.abs(clipped - describe(element).high - 0.5) < error))
    return tensor(element, result.values, error)


@operator(
    "apply_scale",
    "conversion",
    table("A B i8 -> i32", pro_int="i32,i32 i32,i16", int16="i48,i16 i48,i32"),
    attributes="rounding_mode",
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
    if fault := _scale_fault(site):
        site.report(SCALE_DATA, fault[1])
    return shape


@evaluates("apply_scale")
def evaluate_apply_scale(site: Site, x: Result, multiplier: Result, shift: Result) -> Result:
    mode = _rounding_mode(site)
    if mode == "INEXACT_ROUND" or site.elements[0] != "i32" or site.elements[-1] != "i32":
        raise Unsupported("anything but the exact scaling of i32")
    check_range("i32", multiplier.values)
    return tensor(
        "i32", scale_32(x.values, multiplier.values, shift.values, mode == "DOUBLE_ROUND")
    )
