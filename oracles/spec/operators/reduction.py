"""Operators that reduce a tensor along one axis."""

from ir.types import Shape
from oracles.spec.accuracy import approximate, check_distinct, freed, magnitude
from oracles.spec.definition import evaluates, operator
from oracles.spec.dot import summed, sums_exactly
from oracles.spec.elementwise import extreme
from oracles.spec.formats import float_format
from oracles.spec.lazy import np
from oracles.spec.rules import structure
from oracles.spec.shapes import show, with_size
from oracles.spec.signatures import DRAFT, FLOATS, FP8, INTEGERS, deduced, table
from oracles.spec.site import AXIS, Site
from oracles.spec.target import Version
from oracles.spec.values import (
    Result,
    Unpredictable,
    check_range,
    concrete,
    fitted,
    moved,
    tensor,
    wide,
)

REDUCED_SHAPE = structure("reduce.result-shape", "The result is the input with 1 along the axis")
ARGMAX_SHAPE = structure("argmax.result-shape", "The result is the input without the axis")


@operator(
    "reduce_all reduce_any", "reduction", table("T -> T", any_profile="i1"), attributes="axis"
)
@operator(
    "reduce_max reduce_min",
    "reduction",
    table("T -> T", pro_int=INTEGERS, int64="i64", **FLOATS),
    attributes="axis nan_mode",
)
@operator(
    "reduce_sum",
    "reduction",
    table("T -> T", pro_int="i32", int64="i64", **FLOATS),
    attributes="axis",
)
@operator("reduce_product", "reduction", table("T -> T", **FLOATS), attributes="axis")
def reduce(site: Site) -> Shape | None:
    site.ignores_nan()
    shape = site.declared if site.shapes[0] is None else site.shapes[0]
    axis = site.axis(shape)
    return site.gives(REDUCED_SHAPE, shape and with_size(shape, axis, 1))


def _rows(site: Site, x: Result) -> Result:
    """The input in the result's shape, with what is reduced along one more axis at the end."""
    if not x.values.ndim:
        return moved(lambda values: values[None], x)
    axis = site.integer("axis")
    return moved(lambda values: values[..., None].swapaxes(axis, -1), x)


@evaluates("reduce_all reduce_any")
def evaluate_logical(site: Site, x: Result) -> Result:
    function = np.all if site.op.name == "tosa.reduce_all" else np.any
    return tensor("i1", np.asarray(function(_rows(site, x).values, -1)))


@evaluates("reduce_max reduce_min")
def evaluate_extremum(site: Site, x: Result) -> Result:
    rows = _rows(site, x)
    error = None if rows.error is None else rows.error.max(-1)
    return tensor(x.type.element, extreme(site).reduce(rows.values, -1), error)


@evaluates("reduce_sum")
def evaluate_sum(site: Site, x: Result) -> Result:
    rows, element = _rows(site, x), x.type.element
    if not x.is_float:
        partial = wide(rows).cumsum(-1)
        check_range(element, partial)
        return tensor(element, partial[..., -1])
    most, terms = magnitude(rows).sum(-1), rows.values.shape[-1]
    summed_in = "f32" if element == "bf16" and site.target.version >= Version.V1_0 else element
    exact = sums_exactly(summed_in, most, terms, rows)
    return summed(site, summed_in, rows.values.sum(-1), rows.slack.sum(-1), most, terms, exact)


@evaluates("reduce_product", also="ii")
def evaluate_product(site: Site, x: Result) -> Result:
    rows, element = _rows(site, x), x.type.element
    values = rows.values.prod(-1)
    if not x.is_float:
        if np.abs(np.cumprod(rows.values * 1.0, -1)).max() >= 2**62:
            raise Unpredictable(f"an integer may overflow {element}")
        check_range(element, rows.values.cumprod(-1))
        return tensor(element, values)
    format, sizes = float_format(element), magnitude(rows)
    spread = np.zeros(np.shape(values)) if rows.error is None else sizes.prod(-1) - np.abs(values)
    growth = np.expm1(sizes.shape[-1] * np.log1p(format.epsilon / 2))
    # In some order, a partial product could leave the range of normal numbers.
    smallest = np.where(sizes == 0, 1, np.abs(rows.values) - rows.slack)
    too_large = np.maximum(sizes, 1).prod(-1) * (1 + growth) > format.largest
    too_small = np.clip(smallest, 0, 1).prod(-1) < format.least_normal * (1 + growth)
    free = (too_large | too_small) & ~np.isnan(rows.values).any(-1)
    tolerance = np.maximum(np.abs(values) + spread, format.least_normal) * growth
    return approximate(element, values, freed(np.abs(spread), free), tolerance)


@operator(
    "argmax",
    "argmax",
    table("A -> i32", pro_int="i8", int16="i16", **FLOATS, **FP8)
    + deduced("A -> i64", DRAFT, [(each,) for each in (*FP8.values(), "f16", "bf16", "f32")])
    + table("A -> i64", int64=f"{INTEGERS} i64"),
    attributes="axis nan_mode",
)
def argmax(site: Site) -> Shape | None:
    site.ignores_nan()
    shape = site.shapes[0]
    axis = site.axis(shape)
    if shape is not None:
        return site.gives(ARGMAX_SHAPE, shape[:axis] + shape[axis + 1 :])
    if site.declared is not None and axis > len(site.declared):
        site.fail(AXIS, f"axis {axis} is outside any input that gives {show(site.declared)}")
    return site.declared


@evaluates("argmax")
def evaluate_argmax(site: Site, x: Result) -> Result:
    rows = _rows(site, x)
    best = extreme(site).reduce(rows.values, -1, keepdims=True)
    is_best = (rows.values == best) | (np.isnan(best) & np.isnan(rows.values))
    index = is_best.argmax(-1, keepdims=True)
    if rows.error is not None:
        others = np.arange(is_best.shape[-1]) != index
        error = rows.error + np.take_along_axis(rows.error, index, -1)
        check_distinct(rows.values, best, np.where(others, error, 0.0))
    return fitted(site.elements[-1], index.reshape(concrete(site.declared)))
