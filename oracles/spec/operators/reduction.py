"""Operators that reduce a tensor along one axis."""

from ir.types import Shape
from oracles.spec.definition import operator
from oracles.spec.rules import structure
from oracles.spec.shapes import show, with_size
from oracles.spec.signatures import FLOATS, FP8, INTEGERS, table
from oracles.spec.site import AXIS, Site

REDUCED_SHAPE = structure("reduce.result-shape", "The result is the input with 1 along the axis")
ARGMAX_SHAPE = structure("argmax.result-shape", "The result is the input without the axis")


@operator("reduce_all reduce_any", "reduction", table("T -> T", any_profile="i1"))
@operator("reduce_max reduce_min", "reduction", table("T -> T", pro_int=INTEGERS, **FLOATS))
@operator("reduce_sum", "reduction", table("T -> T", pro_int="i32", **FLOATS))
@operator("reduce_product", "reduction", table("T -> T", **FLOATS))
def reduce(site: Site) -> Shape | None:
    site.ignores_nan()
    shape = site.declared if site.shapes[0] is None else site.shapes[0]
    axis = site.axis(shape)
    return site.gives(REDUCED_SHAPE, shape and with_size(shape, axis, 1))


@operator("argmax", "argmax", table("A -> i32", pro_int="i8", int16="i16", **FLOATS, **FP8))
def argmax(site: Site) -> Shape | None:
    site.ignores_nan()
    shape = site.shapes[0]
    axis = site.axis(shape)
    if shape is not None:
        return site.gives(ARGMAX_SHAPE, shape[:axis] + shape[axis + 1 :])
    if site.declared is not None and axis > len(site.declared):
        site.fail(AXIS, f"axis {axis} is outside any input that gives {show(site.declared)}")
    return site.declared
