"""Dot products, which the spec holds to one accuracy wherever they occur."""

from __future__ import annotations

from math import ceil, prod

from ir.attributes import TypeAttr
from ir.elements import describe
from oracles.spec.accuracy import approximate, freed, magnitude
from oracles.spec.formats import float_format
from oracles.spec.lazy import NDArray, np
from oracles.spec.site import Site
from oracles.spec.target import Version
from oracles.spec.values import (
    MOST_ELEMENTS,
    Result,
    Unpredictable,
    Unsupported,
    check_count,
    fitted,
    wide,
)

_LONG = 32  # terms, from which a bound on variance says something of one sum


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
            largest = np.abs(total(input.values * 1.0, weight.values * 1.0)).max()
            certain = bool(most < 2**53 and largest > describe(summed_in).high + 1)
            raise Unpredictable(f"a partial sum may overflow {summed_in}", certain)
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
    least = [float_format(each.type.element).least_normal for each in (input, weight)]
    most = total(np.maximum(inputs, least[0]), np.maximum(weights, least[1]))
    if bias is not None:
        values, spread, most = values + bias.values, spread + bias.slack, most + magnitude(bias)
    terms = prod(size for axis, size in sizes.items() if axis not in output)
    exact = sums_exactly(summed_in, most, terms, input, weight)
    exact = exact and (bias is None or sums_exactly(summed_in, most, terms, bias))
    return summed(site, summed_in, values, spread, most, terms, exact)


def sums_exactly(summed_in: str, most: NDArray, terms: int, *factors: Result) -> bool:
    """Whether a long sum of products of these factors needs no rounding, in any order."""
    if terms < _LONG or any(factor.error is not None for factor in factors):
        return False
    format = float_format(summed_in)
    quantum = prod(_quantum(factor.values) for factor in factors)
    return bool(quantum >= format.least_normal and np.max(most) * format.epsilon <= 2 * quantum)


def _quantum(values: NDArray) -> float:
    """The largest power of two of which every finite value is a multiple."""
    fractions, exponents = np.frexp(values[np.isfinite(values) & (values != 0)])
    digits = np.ldexp(fractions, 53).astype(np.int64)
    return float(np.ldexp(digits & -digits, exponents - 53).min(initial=1.0))


def summed(
    site: Site,
    summed_in: str,
    values: NDArray,
    spread: NDArray,
    most: NDArray,
    terms: int,
    exact: bool = False,
) -> Result:
    """Float sums of so many terms, whose magnitudes add up to at most `most`.

    The spec also bounds the variance of the errors, but only on its own random data: on other
    data its own order of summing can go past that. So it is applied only to `exact` sums.
    """
    element = site.elements[-1]
    format, inner = float_format(element), float_format(summed_in)
    roundings = ceil(terms * (inner.epsilon / format.epsilon) ** 0.5) + 1
    if inner.epsilon > format.epsilon:
        roundings = ceil((terms + 1) * inner.epsilon / format.epsilon)
    units, variance = 2.0 * roundings, 1.6 * roundings
    if site.target.version >= Version.DRAFT:
        if site.elements[0] == "f32":
            units *= 3  # Each product may be put together from products of bf16.
        elif summed_in == "f32" and describe(site.elements[0]).bits <= 8:
            coarse = min(roundings, 64)  # So many may be summed with ten bits less.
            units, variance = max(units, 2.0 * coarse * 2**10), max(variance, 1.6 * coarse * 2**20)
    if exact:
        units = min(units, max((variance * np.size(values)) ** 0.5, 4))  # The last steps round.
    tolerance = units * np.maximum(most * format.epsilon / 2, format.least_normal)
    # A sum that may overflow on the way has no bound, but a NaN must stay one.
    unbounded = ~(most + tolerance <= min(format.largest, inner.largest)) & ~np.isnan(values)
    return approximate(element, values, freed(spread, unbounded), tolerance)
