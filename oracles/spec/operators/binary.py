"""Elementwise operators of two tensors, which broadcast."""

from math import isfinite

from ir.elements import describe
from ir.types import Shape
from oracles.spec.accuracy import (
    approximate,
    exp_units,
    magnitude,
    propagate,
    relative,
    rounded,
)
from oracles.spec.definition import evaluates, operator
from oracles.spec.elementwise import broadcast, check_overflow, extreme
from oracles.spec.examination import PROFILE
from oracles.spec.formats import float_format
from oracles.spec.lazy import NDArray, np
from oracles.spec.rules import require
from oracles.spec.signatures import FLOATS, INTEGERS, table
from oracles.spec.site import Site
from oracles.spec.target import Version
from oracles.spec.values import (
    Result,
    Unpredictable,
    Unsupported,
    check_range,
    fitted,
    tensor,
    unsigned,
    wide,
    wrapped,
)

SHIFT_RANGE = require("mul.shift-range", "The shift is from 0 to 63")
SHIFT_TYPE = require("mul.shift-type", "The shift is 0 unless the operands are i32")
DIVISOR = require("intdiv.divisor", "No divisor is 0", runtime=True)
AMOUNT = require("shift.amount", "A shift is at least 0 and below the width", runtime=True)
POW_DOMAIN = require(
    "pow.domain",
    "Operands are finite, and a base is positive, or 0 with a positive exponent",
    Version.V1_0,
    runtime=True,
)

_ADDITIVE = table("T T -> T", any_profile="i32", int64="i64", **FLOATS)


@operator("add", "binary", _ADDITIVE)
def add(site: Site) -> Shape | None:
    shape = broadcast(site)
    check_overflow(site, shape, int.__add__)
    return shape


@operator("sub", "binary", _ADDITIVE)
def sub(site: Site) -> Shape | None:
    shape = broadcast(site)
    check_overflow(site, shape, int.__sub__)
    return shape


def _ulps(site: Site) -> float:
    """The draft lets bf16 be rounded toward zero."""
    return 1 if site.elements[0] == "bf16" and site.target.version >= Version.DRAFT else 0.5


@evaluates("add sub")
def evaluate_additive(site: Site, x: Result, y: Result) -> Result:
    function = np.add if site.op.name == "tosa.add" else np.subtract
    if x.is_float:
        return rounded(x.type.element, *propagate(function, x, y), _ulps(site))
    return fitted(x.type.element, function(wide(x), wide(y)))


@operator(
    "mul",
    "binary",
    table(
        "T T i8 -> B",
        pro_int="i8,i32 i16,i32",
        any_profile="i32,i32",
        int64="i64,i64",
        pro_fp="f16,f16 f32,f32",
        bf16="bf16,bf16",
    ),
    constant=(2,),
)
def mul(site: Site) -> Shape | None:
    shape = broadcast(site)
    if shift := site.parameter(2):
        element = describe(site.elements[0])
        if not 0 <= shift <= 63:
            site.report(SHIFT_RANGE, f"the shift is {shift}")
        elif element.bits != 32 or element.kind == "float":
            site.report(SHIFT_TYPE, f"the shift is {shift} for {site.elements[0]}")
        else:
            check_overflow(site, shape, lambda a, b: _scaled_product(a * b, int(shift)))
    return shape


def _scaled_product(product: int, shift: int) -> int:
    """The spec rounds in 64 bits. A sum that overflows them is returned, and fits no result."""
    total = product + (1 << shift - 1)
    return total if total >= 2**63 else total >> shift


@evaluates("mul")
def evaluate_mul(site: Site, x: Result, y: Result, shift: Result) -> Result:
    element = site.elements[-1]
    source, target = describe(x.type.element), describe(element)
    if x.is_float and element == x.type.element:
        return rounded(element, *propagate(np.multiply, x, y), _ulps(site))
    if x.is_float or target.bits < source.bits or target.kind != source.kind:
        raise Unsupported(f"a product of {x.type.element} as {element}")
    product = wide(x) * wide(y)
    if amount := shift.values.item():
        total = product + (1 << amount - 1)
        check_range("i64", total)
        return fitted(element, total >> amount)
    wraps = x.type.element == element and (
        element == "i32" or (element == "i64" and site.target.version >= Version.DRAFT)
    )
    return (wrapped if wraps else fitted)(element, product)


@operator("intdiv", "binary", table("T T -> T", any_profile="i32", int64="i64"))
def intdiv(site: Site) -> Shape | None:
    shape = broadcast(site)
    divisors = site.data(1)
    if 0 in divisors:
        site.report(DIVISOR, "a divisor is 0")
    elif -1 in divisors:
        check_overflow(site, shape, int.__floordiv__)
    return shape


def truncated_quotient(x: NDArray, y: NDArray) -> NDArray:
    quotient: NDArray = abs(x) // abs(y) * (np.sign(x) * np.sign(y))
    return quotient


@evaluates("intdiv")
def evaluate_intdiv(site: Site, x: Result, y: Result) -> Result:
    return fitted(x.type.element, truncated_quotient(wide(x), wide(y)))


@operator("pow", "binary", table("T T -> T", **FLOATS))
def power(site: Site) -> Shape | None:
    shape = broadcast(site)
    if describe(site.elements[0]).kind != "float":
        return shape
    bases, exponents = site.data(0), site.data(1)
    if not all(map(isfinite, bases + exponents)):
        site.report(POW_DOMAIN, "an operand is infinite or NaN")
    elif bases and min(bases) < 0:
        site.report(POW_DOMAIN, f"a base is {min(bases)}")
    elif exponents and 0 in bases:
        paired = len(bases) == len(exponents) and site.shapes[0] == site.shapes[1]
        if (
            any(base == 0 >= exponent for base, exponent in zip(bases, exponents, strict=True))
            if paired
            else max(exponents) <= 0 or (max(bases) == 0 and min(exponents) <= 0)
        ):
            site.report(POW_DOMAIN, "a base of 0 has an exponent that is not positive")
    return shape


@evaluates("pow")
def evaluate_pow(site: Site, x: Result, y: Result) -> Result:
    least = x.values - x.slack
    if np.any((least < 0) | ((least == 0) & (y.values <= y.slack)) | np.isinf(y.slack)):
        raise Unpredictable("the operands may be outside its domain")
    format = float_format(x.type.element)
    values, spread = propagate(np.power, x, y)
    size, exponent = values if spread is None else values + spread, magnitude(y)
    # The bound is that of exp(y * log(x)).
    logarithm = exponent * np.maximum(np.abs(np.log(least)), np.abs(np.log(magnitude(x))))
    inner = format.epsilon * np.maximum(5.5 * logarithm, 0.55 * exponent)
    tolerance = size * np.expm1(inner) + relative(
        format, size, exp_units(format, logarithm + inner)
    )
    exact = (magnitude(x) == 0) | (exponent == 0)
    return approximate(format.name, values, spread, np.where(exact, 0.0, tolerance))


@operator(
    "maximum minimum",
    "binary",
    table("T T -> T", pro_int="i32", int64="i64", **FLOATS),
    attributes="nan_mode",
)
def extremum(site: Site) -> Shape | None:
    site.ignores_nan()
    return broadcast(site)


@evaluates("maximum minimum")
def evaluate_extremum(site: Site, x: Result, y: Result) -> Result:
    return tensor(x.type.element, *propagate(extreme(site), x, y))


@operator(
    "logical_left_shift logical_right_shift",
    "binary",
    table("T T -> T", any_profile=INTEGERS, int64="i64"),
)
def logical_shift(site: Site) -> Shape | None:
    shape = broadcast(site)
    if amounts := site.data(1):
        width = describe(site.elements[0]).bits
        if min(amounts) < 0 or max(amounts) >= width:
            site.report(AMOUNT, f"{width} bits are shifted by {min(amounts)} to {max(amounts)}")
    return shape


@evaluates("logical_left_shift")
def evaluate_left_shift(site: Site, x: Result, amount: Result) -> Result:
    return wrapped(x.type.element, wide(x) << wide(amount))


@evaluates("logical_right_shift")
def evaluate_right_shift(site: Site, x: Result, amount: Result) -> Result:
    return wrapped(x.type.element, unsigned(x) >> wide(amount))


@operator(
    "arithmetic_right_shift",
    "binary",
    table("T T -> T", pro_int=INTEGERS, int64="i64"),
    attributes="round",
)
def arithmetic_shift(site: Site) -> Shape | None:
    if (
        site.attribute("round", bool)
        and site.elements[0] == "i64"
        and "pro_int" not in site.target.profiles
    ):
        site.report(PROFILE, "round needs pro_int")
    return logical_shift(site)


@evaluates("arithmetic_right_shift")
def evaluate_arithmetic_shift(site: Site, x: Result, amount: Result) -> Result:
    values = x.values >> amount.values
    if site.attribute("round", bool):
        last_lost = x.values >> np.maximum(amount.values - 1, 0) & 1
        values = values + last_lost * (amount.values > 0)
    return tensor(x.type.element, values)


operator(
    "bitwise_and bitwise_or bitwise_xor", "binary", table("T T -> T", pro_int=INTEGERS, int64="i64")
)(broadcast)
operator("logical_and logical_or logical_xor", "binary", table("T T -> T", any_profile="i1"))(
    broadcast
)


@evaluates("bitwise_and bitwise_or bitwise_xor logical_and logical_or logical_xor", also="bbb")
def evaluate_bitwise(site: Site, x: Result, y: Result) -> Result:
    function = getattr(np, "bitwise_" + site.op.name.partition("_")[2])
    return tensor(x.type.element, function(x.values, y.values))
