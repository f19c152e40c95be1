"""Comparisons, and the selection that they drive."""

from ir.types import Shape
from oracles.spec.accuracy import check_distinct
from oracles.spec.definition import evaluates, operator
from oracles.spec.elementwise import broadcast
from oracles.spec.lazy import np
from oracles.spec.signatures import FLOATS, INTEGERS, table
from oracles.spec.site import Site
from oracles.spec.values import Result, moved, tensor

operator(
    "equal greater greater_equal",
    "comparison",
    table("T T -> i1", pro_int="i32", int64="i64", **FLOATS),
)(broadcast)


@evaluates("equal", also="bbb")
@evaluates("greater greater_equal")
def evaluate_comparison(site: Site, x: Result, y: Result) -> Result:
    if x.error is not None or y.error is not None:
        check_distinct(x.values, y.values, x.slack + y.slack)
    return tensor("i1", getattr(np, site.op.name.removeprefix("tosa."))(x.values, y.values))


@operator(
    "select",
    "select",
    table("i1 T T -> T", any_profile="i1", pro_int=INTEGERS, int64="i64", **FLOATS),
)
def select(site: Site) -> Shape | None:
    return broadcast(site, 3)


@evaluates("select")
def evaluate_select(site: Site, condition: Result, on_true: Result, on_false: Result) -> Result:
    return moved(lambda *both: np.where(condition.values, *both), on_true, on_false)
