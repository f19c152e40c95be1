"""What elementwise operators share."""

from collections.abc import Callable

from ir.attributes import Number
from ir.elements import describe
from ir.types import Shape
from oracles.spec.lazy import np
from oracles.spec.rules import require, restriction, structure
from oracles.spec.shapes import least_count, show
from oracles.spec.site import Site

SAME_SHAPE = structure("elementwise.result-shape", "The result has the shape of the input")
SIZES = structure("broadcast.sizes", "Sizes along an axis are equal, or 1")
RESULT_SHAPE = structure("broadcast.result-shape", "The result has the broadcast shape")
RANK = restriction("broadcast.rank", "Operands that broadcast have one rank")
OVERFLOW = require("integer.overflow", "Integer arithmetic does not overflow", runtime=True)

# Constants are paired up one by one only this far, so that verifying stays linear.
_MOST_PAIRS = 4096


def same_shape(site: Site) -> Shape | None:
    return site.gives(SAME_SHAPE, site.shapes[0])


def broadcast(site: Site, count: int = 2) -> Shape | None:
    """The shape of the first `count` operands together. Unequal ranks align on the right."""
    shapes = site.shapes[:count]
    if shapes.count(shapes[0]) == count:
        return site.gives(RESULT_SHAPE, shapes[0])
    ranked = [shape for shape in shapes if shape is not None]
    ranks = set(map(len, ranked))
    unranked = len(ranked) < count
    if unranked and site.declared is not None:
        ranks.add(len(site.declared))
    rank = max(ranks)
    sizes: list[int | None] = [None if unranked else 1] * rank
    for shape in ranked:
        for axis, size in enumerate(shape, rank - len(shape)):
            known = sizes[axis]
            if size == 1 or size == known:
                continue
            if known == 1 or known is None:
                sizes[axis] = size
            elif size is not None:
                site.fail(SIZES, f"{' and '.join(map(show, shapes))} do not broadcast")
    result = site.gives(RESULT_SHAPE, tuple(sizes))
    if len(ranks) > 1:
        site.report(RANK, f"the ranks {show(sorted(ranks))} differ")
    return result


def extreme(site: Site) -> "np.ufunc":
    """The greater or lesser of two values, as the operator's name and its nan_mode say."""
    if "max" in site.op.name:
        return np.fmax if site.ignores_nan() else np.maximum
    return np.fmin if site.ignores_nan() else np.minimum


def check_overflow(site: Site, shape: Shape | None, compute: Callable[[int, int], int]) -> None:
    """For two constant integer operands, whose result of this shape must fit their type."""
    element = describe(site.elements[0])
    if element.kind != "int" or not ((left := site.data(0)) and (right := site.data(1))):
        return
    if 2 * max(map(abs, left + right)) ** 2 <= element.high:
        return
    if shape is None or least_count(shape) > _MOST_PAIRS:
        return
    for first, second in zip(_spread(site, 0, shape), _spread(site, 1, shape), strict=False):
        if not element.low <= compute(int(first), int(second)) <= element.high:
            site.report(OVERFLOW, f"{first} and {second} overflow {site.elements[0]}")
            return


def _spread(site: Site, index: int, shape: Shape) -> tuple[Number, ...]:
    """A constant operand's values, repeated as broadcasting to the shape repeats them."""
    values, own = site.data(index), site.shapes[index]
    if len(values) == 1:
        return values * least_count(shape)
    if own == shape:
        return values
    if own is None or None in own or None in shape:
        return ()
    run = 1
    for axis in range(-1, -len(shape) - 1, -1):
        size = shape[axis] or 1
        if size > 1 and (-axis > len(own) or own[axis] == 1):
            starts = range(0, len(values), run)
            values = tuple(value for at in starts for value in values[at : at + run] * size)
        run *= size
    return values
