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
from oracles.spec.values import Result, Unpredictable, tensor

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
    if format.is_fp8 or not np.count_nonzero(mask):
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
    format = float_format(element)
    inexact = format.round(values) != values
    if spread is None:
        if not np.count_nonzero(inexact | _subnormal(format, values)):
            return tensor(element, values)
        spread = np.zeros(values.shape)
    unit = format.ulp(np.abs(values) + spread)
    return approximate(element, values, spread, np.where(inexact | (spread > 0), ulps * unit, 0.0))


def approximate(
    element: str, values: NDArray, spread: NDArray | None, tolerance: NDArray
) -> Result:
    """A result within the bounds of the true values, allowing for overflow and flushing."""
    format, finite, size = float_format(element), np.isfinite(values), np.abs(values)
    nearest = format.round(values)
    bound = np.where(finite, tolerance, 0.0)
    if spread is not None:
        bound = bound + spread
    bound = np.where(finite & (bound > 0), bound + size * _REFERENCE_ERROR, bound)
    error = np.where(np.isfinite(nearest), bound + np.abs(nearest - values), bound)
    may_overflow = size + bound > format.largest
    if format.is_fp8:
        free = may_overflow & (finite | np.isnan(nearest))
    else:
        free = may_overflow & ~(np.isinf(nearest) & (size - bound > format.largest))
        flushed = size - bound < format.least_normal
        error = np.where(flushed, np.maximum(error, np.abs(nearest)), error)
    return tensor(element, nearest, freed(error, free | np.isnan(error)))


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
    if has_table:
        allowed = np.where((source == 0) | np.isinf(source), 0.0, allowed)
    return approximate(element, values, spread, allowed)


def check_distinct(first: NDArray, second: NDArray, error: NDArray) -> None:
    """For a decision on the order of two values, which have this error between them."""
    if np.any(np.isinf(error) | ((error > 0) & (np.abs(first - second) <= error))):
        raise Unpredictable("a decision hangs on an inexact float")
