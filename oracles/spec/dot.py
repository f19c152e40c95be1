"""Dot products, which the spec holds to one accuracy wherever they occur."""

from __future__ import annotations

from math import ceil, prod

from ir.attributes import TypeAttr
from ir.elements import describe
from oracles.spec.accuracy import approximate, freed, magnitude
from oracles.spec.formats import float_format
from oracles.spec.lazy import NDArray, np
from oracles.spec.site import Site
from oracles.spec.values import (
    MOST_ELEMENTS,
    Result,
    Unpredictable,
    Unsupported,
    check_count,
    fitted,
    wide,
)


def accumulator(site: Site) -> str:
    """The type in which an operator sums: its result's, unless it names another."""
    element = site.elements[-1]
    named = site.attribute("acc_type", TypeAttr, TypeAttr(element)).type
    if not isinstance(named, str) or describe(named).kind != _summed_kind(element):
        raise Unsupported(f"sums of {element} in another kind of type")
    return named


def _summed_kind(element: str) -> str:
    return "float" if describe(element).kind == "float" else "int"


def centred(operand: Result, zero_point: Result) -> Result:
    """The operand less its zero point. That of a float is always 0."""
    if operand.is_float:
        return operand
    return fitted("i64", wide(operand) - zero_point.values.item())


def dot(
    site: Site,
    subscripts: str,
    input: Result,
    weight: Result,
    bias: Result | None = None,
    *,
    peak: float | None = None,
) -> Result:
    """An Einstein sum, with a bias that broadcasts.

    Unless its bound is local, an operator may err as if every input had the peak magnitude.
    """
    element, summed_in = site.elements[-1], accumulator(site)
    operands, output = subscripts.split("->")
    sizes = dict(
        zip(operands.replace(",", ""), input.values.shape + weight.values.shape, strict=True)
    )
    products = prod(sizes.values())
    check_count(products, 64 * MOST_ELEMENTS)

    def total(left: NDArray, right: NDArray) -> NDArray:
        # Going through BLAS takes a while to plan.
        return np.asarray(np.einsum(subscripts, left, right, optimize=products > MOST_ELEMENTS))

    if not input.is_float:
        # Partial sums must fit too. They do, in any order, if the sum of magnitudes does.
        most = total(np.abs(input.values * 1.0), np.abs(weight.values * 1.0)).max()
        if most > min(describe(summed_in).high, 2**62):
            raise Unpredictable(f"a partial sum may overflow {summed_in}")
        # BLAS has no integers, but f64 holds any sum of this size exactly.
        carrier = np.float64 if most < 2**53 else np.int64
        result = fitted(element, total(input.values.astype(carrier), weight.values.astype(carrier)))
        return result if bias is None else fitted(element, wide(result) + wide(bias))

    values = total(input.values, weight.values)
    inputs, weights = magnitude(input), magnitude(weight)
    spread = np.zeros(values.shape)
    if input.error is not None or weight.error is not None:
        spread = total(inputs, weight.slack) + total(input.slack, weights)
    if peak is not None:
        inputs = np.full(inputs.shape, peak)
    least = float_format(input.type.element).least_normal
    most = total(np.maximum(inputs, least), np.maximum(weights, least))
    if bias is not None:
        values, spread, most = values + bias.values, spread + bias.slack, most + magnitude(bias)
    terms = prod(size for axis, size in sizes.items() if axis not in output)
    return summed(element, summed_in, values, spread, most, terms)


def summed(
    element: str, summed_in: str, values: NDArray, spread: NDArray, most: NDArray, terms: int
) -> Result:
    """Float sums of so many terms, whose magnitudes add up to at most `most`."""
    format, inner = float_format(element), float_format(summed_in)
    roundings = ceil(terms * (inner.epsilon / format.epsilon) ** 0.5) + 1
    if inner.epsilon > format.epsilon:
        roundings = ceil((terms + 1) * inner.epsilon / format.epsilon)
    tolerance = 2 * roundings * np.maximum(most * format.epsilon / 2, format.least_normal)
    # A sum that may overflow on the way has no bound, but a NaN must stay one.
    unbounded = ~(most + tolerance <= min(format.largest, inner.largest)) & ~np.isnan(values)
    return approximate(element, values, freed(spread, unbounded), tolerance)
