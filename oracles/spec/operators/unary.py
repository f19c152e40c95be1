"""Elementwise operators of one tensor."""

from ir.elements import describe
from ir.types import Shape
from oracles.spec.definition import operator
from oracles.spec.elementwise import OVERFLOW, same_shape
from oracles.spec.signatures import FLOATS, INTEGERS, table
from oracles.spec.site import Site


def _check_negation(site: Site) -> None:
    """Narrower integers are negated in 32 bits."""
    element = describe(site.elements[0])
    if element.kind == "int" and element.bits >= 32 and element.low in site.data(0):
        site.report(OVERFLOW, f"the negation of {element.low} overflows {site.elements[0]}")


@operator("abs", "unary", table("T -> T", pro_int="i32", **FLOATS))
def absolute(site: Site) -> Shape | None:
    _check_negation(site)
    return same_shape(site)


@operator("negate", "unary", table("T A A -> T", pro_int=INTEGERS, **FLOATS), constant=(1, 2))
def negate(site: Site) -> Shape | None:
    site.zero_point(1)
    site.zero_point(2)
    _check_negation(site)
    return same_shape(site)


operator("bitwise_not", "unary", table("T -> T", pro_int=INTEGERS))(same_shape)
operator("logical_not", "unary", table("T -> T", any_profile="i1"))(same_shape)
operator("clz", "unary", table("T -> T", pro_int="i32"))(same_shape)
operator("ceil floor exp log reciprocal rsqrt sin cos", "unary", table("T -> T", **FLOATS))(
    same_shape
)
