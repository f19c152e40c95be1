"""Whether two runs gave results that the spec lets stand for each other."""

from collections.abc import Sequence

import numpy as np

from oracles.spec.formats import float_format
from oracles.spec.lazy import NDArray
from oracles.spec.shapes import show, show_type
from oracles.spec.signatures import alike
from oracles.spec.values import Bounds, Result, bounds_of


def first_difference(expected: Sequence[Result], actual: Sequence[Result]) -> str | None:
    """Where two lists of results differ by more than their errors allow, if they do."""
    if len(expected) != len(actual):
        return f"expected {len(expected)} results, got {len(actual)}"
    for number, (ours, theirs) in enumerate(zip(expected, actual, strict=True)):
        if ours.type.shape != theirs.type.shape or not alike(ours.type[1], theirs.type[1]):
            return f"result {number}: expected {show_type(ours.type)}, got {show_type(theirs.type)}"
        if not (same := agreeing(ours, theirs)).all():
            at = np.unravel_index(same.argmin(), same.shape)
            place = f" at {show([int(index) for index in at])}" if at else ""
            allowed = 0 if ours.error is None else ours.error[at]
            within = f" (within {allowed:.3g})" if 0 < allowed < np.inf else ""
            one, other = ours.values[at], theirs.values[at]
            return f"result {number}{place}: expected {one}{within}, got {other}"
    return None


def agreeing(expected: Result, actual: Result) -> NDArray:
    """For each element, whether some value is legal for both results."""
    same = np.asarray(expected.values == actual.values)
    if expected.bounds is None and same.all():
        return same
    with np.errstate(all="ignore"):
        if not expected.is_float:
            error = expected.slack + actual.slack
            close = (error > 0) & (np.abs(expected.values * 1.0 - actual.values) <= error)
            return np.asarray(same | close)
        ours, theirs = _with_leeway(expected), bounds_of(actual, actual.signed_zeros)
        overlap = _at_most(ours.low, theirs.high) & _at_most(theirs.low, ours.high)
        return np.asarray(overlap | (ours.nan & theirs.nan))


def _with_leeway(result: Result) -> Bounds:
    """The spec's tolerance holds for exact results too, though no rounding would use it."""
    low, high, nan = bounds = bounds_of(result)
    if not result.leeway:
        return bounds
    exact = (low == high) & (low != 0) & np.isfinite(low)
    reach = result.leeway * float_format(result.type.element).ulp(np.abs(low))
    return Bounds(np.where(exact, low - reach, low), np.where(exact, high + reach, high), nan)


def _at_most(first: NDArray, second: NDArray) -> NDArray:
    """With -0 below +0."""
    order: NDArray = (first <= second) & (np.signbit(first) | ~np.signbit(second))
    return order
