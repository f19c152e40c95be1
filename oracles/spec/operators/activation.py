"""Activation functions, and the table that stands in for them on integers."""

from math import isnan

from ir.attributes import Number, Scalar
from ir.elements import describe
from ir.types import Shape
from oracles.spec.definition import operator
from oracles.spec.elementwise import same_shape
from oracles.spec.rules import TOSA_1, error_if, require, restriction
from oracles.spec.signatures import FLOATS, alike, table
from oracles.spec.site import ATTRIBUTE, Site

BOUND_TYPE = restriction("clamp.bound-type", "The bounds have the input's element type", TOSA_1)
BOUND_ORDER = error_if("clamp.bound-order", "min_val is at most max_val")
BOUND_NAN = error_if("clamp.bound-nan", "Neither bound is NaN", TOSA_1)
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


@operator("clamp", "activation", table("T -> T", pro_int="i8", int16="i16", **FLOATS))
def clamp(site: Site) -> Shape | None:
    site.ignores_nan()
    low, high = _bound(site, "min_val"), _bound(site, "max_val")
    if high < low:
        site.report(BOUND_ORDER, f"min_val {low} is above max_val {high}")
    if isinstance(low, float) and (isnan(low) or isnan(high)):
        site.report(BOUND_NAN, f"the bounds are {low} and {high}")
    return same_shape(site)


operator("erf sigmoid tanh", "activation", table("T -> T", **FLOATS))(same_shape)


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
