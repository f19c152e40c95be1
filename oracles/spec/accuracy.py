"""Error bounds on floating-point results.

A bound has two parts. The spread is how far the errors of the operands can move the true result,
and the tolerance is how far the spec lets an implementation be from that.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import product
from typing import TypeAlias

from oracles.spec.formats import Format, float_format
from oracles.spec.lazy import NDArray, np
from oracles.spec.values import Bounds, Result, Unpredictable, bounds_of, tensor

# From the format and the greatest magnitudes of the operand and of the result.
Tolerance: TypeAlias = Callable[[Format, NDArray, NDArray], NDArray]

# The reference values are worked out in f64, and so have an error of their own.
_REFERENCE_ERROR = 2.0**-50


def _subnormal(format: Format, values: NDArray) -> NDArray:
    mask: NDArray = (np.abs(values) < format.least_normal) & (values != 0)
    return mask


def flushable(constant: Result) -> Result:
    """An input, whose subnormal values an implementation may take for zeros."""
    if not constant.is_float:
        return constant
    format = float_format(constant.type.element)
    mask = _subnormal(format, constant.values)
    if not format.flushes or not np.count_nonzero(mask):
        return constant
    return constant._replace(error=np.where(mask, np.abs(constant.values), 0.0))


def magnitude(operand: Result) -> NDArray:
    """The most that each absolute value can be."""
    size: NDArray = np.abs(operand.values)
    return size if operand.error is None else size + operand.error


def propagate(
    function: Callable[..., NDArray], *operands: Result
) -> tuple[NDArray, NDArray | None]:
    """The values and spread of an elementwise function that is monotonic in each operand."""
    values = function(*[operand.values for operand in operands])
    errors = [operand.error for operand in operands if operand.error is not None]
    if not errors:
        return values, None
    ends = [
        (each.values,)
        if each.error is None
        else (each.values - each.error, each.values + each.error)
        for each in operands
    ]
    spread = np.zeros(values.shape)
    for corner in product(*ends):
        other = function(*corner)
        same = (other == values) | (np.isnan(other) & np.isnan(values))
        spread = np.maximum(spread, np.where(same, 0.0, np.abs(other - values)))
    return values, freed(spread, np.isnan(spread) | np.isinf(sum(errors)))


def freed(spread: NDArray | None, where: NDArray) -> NDArray:
    """The spread, with anything allowed in some places."""
    return np.where(where, np.inf, 0.0 if spread is None else spread)


def rounded(element: str, values: NDArray, spread: NDArray | None, ulps: float = 0.5) -> Result:
    """A result that is exact where the format can hold it, and else within some units."""
    tolerance = _rounding(float_format(element), values, spread)
    if tolerance is None:
        return tensor(element, values)._replace(leeway=ulps)
    return approximate(element, values, spread, ulps * tolerance)._replace(leeway=ulps)


def converted(element: str, x: Result) -> Result:
    """A float in another format, rounded to the nearest or toward zero."""
    unit = _rounding(float_format(element), x.values, x.error)
    if unit is None:
        return tensor(element, x.values)
    return approximate(element, x.values, x.error, unit, outward=unit / 2)


def _rounding(format: Format, values: NDArray, spread: NDArray | None) -> NDArray | None:
    """A unit in the last place of each value that may need rounding. None if all are plain."""
    inexact = format.round(values) != values
    if spread is None:
        if not np.count_nonzero(inexact | _subnormal(format, values)):
            return None
        spread = np.zeros(values.shape)
    return np.where(inexact | (spread > 0), format.ulp(np.abs(values) + spread), 0.0)


def approximate(
    element: str,
    values: NDArray,
    spread: NDArray | None,
    tolerance: NDArray,
    outward: NDArray | None = None,
) -> Result:
    """A result within the bounds of the true values, allowing for overflow and flushing.

    `outward` is a smaller tolerance that holds away from zero.
    """
    format, finite, size = float_format(element), np.isfinite(values), np.abs(values)

    def with_spread(tolerance: NDArray) -> NDArray:
        bound = np.where(finite, tolerance, 0.0)
        if spread is not None:
            bound = bound + spread
        return np.where(finite & (bound > 0), bound + size * _REFERENCE_ERROR, bound)

    nearest, bound = format.round(values), with_spread(tolerance)
    error = np.where(np.isfinite(nearest), bound + np.abs(nearest - values), bound)
    if format.flushes:
        flushed = size - bound < format.least_normal
        error = np.where(flushed, np.maximum(error, np.abs(nearest)), error)
    # A later operator may be given an infinity, or the true value in a wider type.
    may_overflow = (size + bound > format.largest) & (finite | (nearest != values))
    result = tensor(element, nearest, freed(error, may_overflow | np.isnan(error)))
    if outward is None and not np.count_nonzero(may_overflow):
        return result
    reach = bound if outward is None else with_spread(outward)
    return result._replace(bounds=_bounds(format, values, bound, reach))


def _bounds(format: Format, values: NDArray, inward: NDArray, outward: NDArray) -> Bounds:
    """What is seen of values that may be so much nearer to zero, or further from it."""
    near, far = np.abs(values) - inward, np.abs(values) + outward
    if format.flushes:
        near = np.where(near < format.least_normal, np.minimum(near, 0), near)
    nan = np.isnan(values) | (np.isnan(format.overflow) & (far > format.largest))
    ceiling = np.inf if np.isnan(format.overflow) else format.overflow
    near, far = (
        np.where(np.abs(end) > format.largest, np.copysign(ceiling, end), end)
        for end in (near, far)
    )
    negative, free = np.signbit(values), ~np.isfinite(inward)
    low, high = np.where(negative, -far, near), np.where(negative, -near, far)
    # Adding 0 leaves no -0, so that a bound of zero lets in both signs.
    low, high = np.where(free, -np.inf, -(0.0 - low)), np.where(free, np.inf, high + 0.0)
    return Bounds(low, high, nan | free)


def with_zero_signs(result: Result, known: NDArray | bool) -> Result:
    """For the places where the spec's table of special values gives the sign of a zero."""
    fixed = (result.values == 0) & known
    if not np.count_nonzero(fixed):
        return result
    fixed = fixed & (result.slack == 0)
    low, high, nan = bounds_of(result)
    low, high = (np.where(fixed, result.values, end) for end in (low, high))
    return result._replace(bounds=Bounds(low, high, nan))


def relative(format: Format, size: NDArray, units: NDArray | float, floor: float = 0) -> NDArray:
    """So many units in the last place of a magnitude, and at least `floor` units of 1."""
    scaled = np.maximum(size, format.least_normal) * units
    bound: NDArray = format.epsilon * np.maximum(scaled, floor)
    return bound


def exp_units(format: Format, exponent: NDArray) -> NDArray:
    """The units of error that exp may have. The bounds of tanh and pow build on them."""
    units: NDArray = (3 if format.fraction_bits >= 23 else 1) + 2 * exponent
    return units


def estimated(
    operand: Result,
    values: NDArray,
    spread: NDArray | None,
    tolerance: Tolerance,
    *,
    has_table: bool = True,
) -> Result:
    """A function of one operand. The spec's tables make most exact at zero and the infinities."""
    element, source = operand.type.element, magnitude(operand)
    size = np.abs(values) if spread is None else np.abs(values) + spread
    allowed = tolerance(float_format(element), source, size)
    if not has_table:
        return approximate(element, values, spread, allowed)
    at_zero, at_infinity = source == 0, np.isinf(source)
    result = approximate(element, values, spread, np.where(at_zero | at_infinity, 0.0, allowed))
    return with_zero_signs(result, at_infinity | (at_zero & operand.signed_zeros))


def check_distinct(first: NDArray, second: NDArray, error: NDArray) -> None:
    """For a decision on the order of two values, which have this error between them."""
    if np.any(np.isinf(error) | ((error > 0) & (np.abs(first - second) <= error))):
        raise Unpredictable("a decision hangs on an inexact float")
