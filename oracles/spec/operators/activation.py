"""Activation functions, and the table that stands in for them on integers."""

from math import erf, isnan

from ir.attributes import Number, Scalar
from ir.elements import describe
from ir.types import Shape
from oracles.spec.accuracy import (
    estimated,
    exp_units,
    propagate,
    relative,
    rounded,
)
from oracles.spec.definition import evaluates, operator
from oracles.spec.elementwise import same_shape
from oracles.spec.lazy import np
from oracles.spec.rules import error_if, require, restriction
from oracles.spec.signatures import FLOATS, alike, table
from oracles.spec.site import ATTRIBUTE, Site
from oracles.spec.target import Version
from oracles.spec.values import (
    Result,
    Unsupported,
    check_range,
    tensor,
)

BOUND_TYPE = restriction(
    "clamp.bound-type", "The bounds have the input's element type", Version.V1_0
)
BOUND_ORDER = error_if("clamp.bound-order", "min_val is at most max_val")
BOUND_NAN = error_if("clamp.bound-nan", "Neither bound is NaN", Version.V1_0)
TABLE_LENGTH = require("table.length", "A table has 256 entries for i8, and 513 for i16")
TABLE_SLOPE = require(
    "table.slope", "Neighbours in an i16 table differ by what i16 can hold", runtime=True
)

_TABLE_LENGTHS = {8: 256, 16: 513}


def _bound(site: Site, name: str) -> Number:
    bound, element = site.attribute(name, Scalar), describe(site.elements[0])
    if alike(bound.element, site.elements[0]) and element.kind != "quantized":
        return bound.value
    given = describe(bound.element)
    if (given.kind == "float") != (element.kind == "float"):
        site.fail(ATTRIBUTE, f"{name} is {bound.element}, but the input is {site.elements[0]}")
    if not alike(bound.element, site.elements[0]):
        site.report(BOUND_TYPE, f"{name} is {bound.element}, not {site.elements[0]}")
    if element.kind != "float" and element.low == 0 and given.bits == element.bits:
        return int(bound.value) & element.high
    return bound.value


@operator(
    "clamp",
    "activation",
    table("T -> T", pro_int="i8", int16="i16", **FLOATS),
    attributes="min_val max_val nan_mode",
)
def clamp(site: Site) -> Shape | None:
    site.ignores_nan()
    low, high = _bound(site, "min_val"), _bound(site, "max_val")
    if high < low:
        site.report(BOUND_ORDER, f"min_val {low} is above max_val {high}")
    if isinstance(low, float) and (isnan(low) or isnan(high)):
        site.report(BOUND_NAN, f"the bounds are {low} and {high}")
    return same_shape(site)


@evaluates("clamp")
def evaluate_clamp(site: Site, x: Result) -> Result:
    element, low, high = x.type.element, _bound(site, "min_val"), _bound(site, "max_val")
    if x.is_float:
        above, below = (np.fmax, np.fmin) if site.ignores_nan() else (np.maximum, np.minimum)
        ends = [rounded(element, np.array(float(end)), None, ulps=1) for end in (low, high)]
        return tensor(element, *propagate(lambda x, a, b: below(above(x, a), b), x, *ends))
    limits = describe(element)
    if low > limits.high or high < limits.low:
        raise Unsupported(f"bounds that leave no value of {element}")
    return tensor(element, np.clip(x.values, max(low, limits.low), min(high, limits.high)))


operator("erf sigmoid tanh", "activation", table("T -> T", **FLOATS))(same_shape)


@evaluates("erf")
def evaluate_erf(site: Site, x: Result) -> Result:
    values, spread = propagate(np.vectorize(erf, otypes=[float]), x)
    return estimated(x, values, spread, lambda format, x, y: 5 * format.ulp(y), has_table=False)


@evaluates("sigmoid")
def evaluate_sigmoid(site: Site, x: Result) -> Result:
    values, spread = propagate(lambda values: 1 / (1 + np.exp(-values)), x)
    return estimated(x, values, spread, lambda format, x, y: relative(format, y, 2 * (1 + x)))


@evaluates("tanh")
def evaluate_tanh(site: Site, x: Result) -> Result:
    return estimated(
        x,
        *propagate(np.tanh, x),
        lambda format, x, y: relative(format, y, 4 * exp_units(format, x), 0.5),
    )


@operator("table", "table", table("A A -> B", pro_int="i8,i8", int16="i16,i32"), constant=(1,))
def lookup(site: Site) -> Shape | None:
    (length,) = site.ranked(1, 1)
    element = describe(site.elements[0])
    expected = None if element.kind == "float" else _TABLE_LENGTHS.get(element.bits)
    if expected and length not in (None, expected):
        site.report(TABLE_LENGTH, f"the table has {length} entries, not {expected}")
    elif site.elements[:2] == ["i16", "i16"] and len(entries := site.data(1)) == expected:
        for value in site.data(0):
            index = (int(value) >> 7) + 256
            if 0 <= index < 512 and not -32768 <= entries[index + 1] - entries[index] <= 32767:
                site.report(TABLE_SLOPE, f"entries {index} and {index + 1} are too far apart")
    return same_shape(site)


@evaluates("table")
def evaluate_table(site: Site, x: Result, entries: Result) -> Result:
    widths = [describe(element).bits for element in site.elements]
    if widths not in ([8, 8, 8], [16, 16, 32]) or any(describe(e).low == 0 for e in site.elements):
        raise Unsupported("a table of these types")
    if widths[0] == 8:
        return tensor(site.elements[-1], entries.values[x.values + 128])
    index = (x.values >> 7) + 256
    base = entries.values[index]
    slope = entries.values[index + 1] - base
    check_range("i16", slope)
    return tensor(site.elements[-1], base * 128 + slope * (x.values & 127))
