"""Operators on `!tosa.shape` values. Their rules work out the result wherever it is constant."""

from collections.abc import Callable, Iterable

from ir.attributes import Dense, Number
from ir.types import Shape, Tensor
from oracles.spec.definition import evaluates, operator
from oracles.spec.rules import error_if, require, restriction, structure
from oracles.spec.shapes import least_count, show, show_type
from oracles.spec.signatures import DRAFT_23, MOVABLE, MX_PARTS, of_blocks, table
from oracles.spec.site import Site
from oracles.spec.target import Version
from oracles.spec.values import (
    Result,
    Unsupported,
)

VALUES = structure("const_shape.values", "The values are a list of indices as long as the shape")
RANKS = structure("shape.ranks", "The operands and result of a shape operator agree in rank")
SLICE_BOUNDS = structure("slice_shape.bounds", "The slice is not empty and lies within the shape")
VALUE_RANGE = restriction(
    "level.shape-value", "Each value of a shape is within the level", Version.V1_0, runtime=True
)
LENGTH = restriction(
    "level.shape-length", "The shapes of a shape operator are within the level", Version.DRAFT
)
EMPTY_PART = restriction("concat_shape.empty", "No operand is empty", Version.DRAFT)
ASSERTION = error_if("assert_equal_shape.equal", "The shapes are equal, or broadcast if allowed")
DOMAIN = require(
    "shape.domain", "Shape arithmetic is defined for its operands, and fits 64 bits", runtime=True
)

# Each gives None outside its domain.
_ARITHMETIC: dict[str, Callable[..., int | None]] = {
    "tosa.add_shape": lambda a, b: a + b,
    "tosa.sub_shape": lambda a, b: a - b,
    "tosa.mul_shape": lambda a, b: a * b,
    "tosa.max_shape": max,
    "tosa.min_shape": min,
    "tosa.div_floor_shape": lambda a, b: a // b if a >= 0 and b > 0 else None,
    "tosa.div_ceil_shape": lambda a, b: -(-a // b) if a >= 0 and b > 0 else None,
    "tosa.mod_shape": lambda a, b: a % b if a >= 0 and b > 0 else None,
    "tosa.exp2_shape": lambda a: 1 << a if 0 <= a < 63 else None,
    "tosa.log2_floor_shape": lambda a: a.bit_length() - 1 if a > 0 else None,
    "tosa.log2_ceil_shape": lambda a: (a - 1).bit_length() if a > 0 else None,
}


def _check_range(site: Site, values: Iterable[Number]) -> None:
    limit = site.limits.size
    for value in values:
        if value > limit or value < -limit - 1:
            site.report(VALUE_RANGE, f"{value} is beyond the limit of {limit}")


def _check_length(site: Site, length: int) -> None:
    site.within(LENGTH, "the length of a shape", length, site.limits.shape_length)


def _holds(site: Site, sizes: Iterable[int | None]) -> Shape | None:
    """Notes the result's value if all of it is known, and returns its length as a shape."""
    values = tuple(sizes)
    known = tuple(value for value in values if value is not None)
    _check_range(site, known)
    _check_length(site, len(values))
    if len(known) == len(values):
        site.value = Dense(Tensor((len(known),), "index"), known)
    return site.gives(RANKS, (len(values),))


def _side_by_side(site: Site) -> list[Shape]:
    operands = [site.sizes(index) for index in range(site.operand_count)]
    if len(operands[0]) != len(operands[-1]):
        site.fail(RANKS, f"the operands have the ranks {show(list(map(len, operands)))}")
    return list(zip(*operands, strict=True))


@operator("const_shape", "constant", table("-> shape", any_profile="shape"), attributes="values")
def const_shape(site: Site) -> Shape | None:
    site.value = values = site.attribute("values", Dense)
    shape, element = values.type
    if element != "index" or shape is None or len(shape) != 1:
        site.fail(VALUES, f"the values are {show_type(values.type)}")
    if site.declared not in (None, shape):
        site.fail(VALUES, f"{shape[0]} values make a shape of rank {least_count(site.declared)}")
    _check_range(site, values.values)
    return shape


@operator(
    "add_shape sub_shape mul_shape max_shape min_shape div_floor_shape div_ceil_shape mod_shape",
    "shape",
    table("shape shape -> shape", shape="shape"),
    constant=(0, 1),
)
@operator(
    "exp2_shape log2_floor_shape log2_ceil_shape",
    "shape",
    table("shape -> shape", shape="shape"),
    constant=(0,),
)
def arithmetic(site: Site) -> Shape | None:
    values: list[int | None] = []
    for arguments in _side_by_side(site):
        value = None
        if None not in arguments:
            value = _ARITHMETIC[site.op.name](*arguments)
            if value is None or not -(2**63) <= value < 2**63:
                site.report(DOMAIN, f"there is no result for {show(arguments)}")
                value = None
        values.append(value)
    return _holds(site, values)


@operator("concat_shape", "shape", table("shape -> shape", shape="shape"), variadic=True)
def concat_shape(site: Site) -> Shape | None:
    site.list_size(site.operand_count)
    if (0,) in site.shapes:
        site.report(EMPTY_PART, "an operand has no values")
    return _holds(site, (size for at in range(site.operand_count) for size in site.sizes(at)))


@operator(
    "slice_shape",
    "shape",
    table("shape i32 i32 -> shape", shape="shape"),
    constant=(0,),
    always_constant=(1, 2),
)
def slice_shape(site: Site) -> Shape | None:
    sizes, start, count = site.sizes(0), site.parameter(1), site.parameter(2)
    _check_length(site, len(sizes))
    if count is None and site.declared:
        count = site.declared[0]
    first = start or 0
    if not (first >= 0 and (count is None or count > 0) and first + (count or 1) <= len(sizes)):
        site.fail(SLICE_BOUNDS, f"{count} values from {start} leave a shape of rank {len(sizes)}")
    if count is None:
        return None
    return _holds(site, [None] * int(count) if start is None else sizes[int(start) :][: int(count)])


_MEASURED = {f"{needs}_and_shape": row for needs, row in (MOVABLE | MX_PARTS).items()}


@operator(
    "dim",
    "shape",
    table("A -> shape", **_MEASURED) + of_blocks("A -> shape", "shape"),
    attributes="axis",
)
def dim(site: Site) -> Shape | None:
    shape = site.shapes[0]
    axis = site.axis(shape)
    return _holds(site, [shape[axis] if shape else None])


@operator(
    "assert_equal_shape",
    "shape",
    table("shape shape ->", DRAFT_23, shape="shape"),
    attributes="allow_broadcast",
    constant=(0, 1),
)
def assert_equal(site: Site) -> Shape | None:
    agrees_with_all = {None, 1} if site.attribute("allow_broadcast", bool) else {None}
    pairs = _side_by_side(site)
    _check_length(site, len(pairs))
    if any(len(set(pair) - agrees_with_all) > 1 for pair in pairs):
        site.report(ASSERTION, f"the shapes are {show(site.sizes(0))} and {show(site.sizes(1))}")
    return None


@evaluates("assert_equal_shape")
def evaluate_assertion(site: Site, *operands: Result) -> list[Result]:
    return []


@evaluates(" ".join([*_ARITHMETIC, "const_shape concat_shape slice_shape dim"]))
def evaluate_shape(site: Site, *operands: Result) -> Result:
    if site.value is None:
        raise Unsupported("its operands do not settle it")
    return Result.of(site.value)
