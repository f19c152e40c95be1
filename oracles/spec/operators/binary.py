"""Elementwise operators of two tensors, which broadcast."""

from math import isfinite

from ir.elements import describe
from ir.types import Shape
from oracles.spec.definition import operator
from oracles.spec.elementwise import broadcast, check_overflow
from oracles.spec.rules import TOSA_1, require
from oracles.spec.signatures import FLOATS, INTEGERS, table
from oracles.spec.site import Site

SHIFT_RANGE = require("mul.shift-range", "The shift is from 0 to 63")
SHIFT_TYPE = require("mul.shift-type", "The shift is 0 unless the operands are i32")
DIVISOR = require("intdiv.divisor", "No divisor is 0", runtime=True)
AMOUNT = require("shift.amount", "A shift is at least 0 and below the width", runtime=True)
POW_DOMAIN = require(
    "pow.domain",
    "Operands are finite, and a base is positive, or 0 with a positive exponent",
    TOSA_1,
    runtime=True,
)

_ADDITIVE = table("T T -> T", any_profile="i32", **FLOATS)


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


@operator(
    "mul",
    "binary",
    table(
        "T T i8 -> B",
        pro_int="i8,i32 i16,i32",
        any_profile="i32,i32",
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
            check_overflow(site, shape, lambda a, b: (a * b + (1 << int(shift) >> 1)) >> int(shift))
    return shape


@operator("intdiv", "binary", table("T T -> T", any_profile="i32"))
def intdiv(site: Site) -> Shape | None:
    shape = broadcast(site)
    divisors = site.data(1)
    if 0 in divisors:
        site.report(DIVISOR, "a divisor is 0")
    elif -1 in divisors:
        check_overflow(site, shape, int.__floordiv__)
    return shape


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


@operator("maximum minimum", "binary", table("T T -> T", pro_int="i32", **FLOATS))
def extremum(site: Site) -> Shape | None:
    site.ignores_nan()
    return broadcast(site)


@operator(
    "logical_left_shift logical_right_shift", "binary", table("T T -> T", any_profile=INTEGERS)
)
def logical_shift(site: Site) -> Shape | None:
    shape = broadcast(site)
    if amounts := site.data(1):
        width = describe(site.elements[0]).bits
        if min(amounts) < 0 or max(amounts) >= width:
            site.report(AMOUNT, f"{width} bits are shifted by {min(amounts)} to {max(amounts)}")
    return shape


@operator("arithmetic_right_shift", "binary", table("T T -> T", pro_int=INTEGERS))
def arithmetic_shift(site: Site) -> Shape | None:
    site.attribute("round", bool)
    return logical_shift(site)


operator("bitwise_and bitwise_or bitwise_xor", "binary", table("T T -> T", pro_int=INTEGERS))(
    broadcast
)
operator("logical_and logical_or logical_xor", "binary", table("T T -> T", any_profile="i1"))(
    broadcast
)
