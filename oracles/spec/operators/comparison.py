"""Comparisons, and the selection that they drive."""

from ir.types import Shape
from oracles.spec.definition import operator
from oracles.spec.elementwise import broadcast
from oracles.spec.signatures import FLOATS, INTEGERS, table
from oracles.spec.site import Site

operator("equal greater greater_equal", "comparison", table("T T -> i1", pro_int="i32", **FLOATS))(
    broadcast
)


@operator("select", "select", table("i1 T T -> T", any_profile="i1", pro_int=INTEGERS, **FLOATS))
def select(site: Site) -> Shape | None:
    return broadcast(site, 3)
