"""The values that programs compute, and the ways in which a run can fail."""

from __future__ import annotations

from collections.abc import Callable
from math import prod
from typing import NamedTuple, cast

from ir.attributes import Dense
from ir.elements import describe
from ir.types import Shape, Tensor
from oracles.spec.formats import float_format
from oracles.spec.lazy import NDArray, np
from oracles.spec.mx import is_real
from oracles.spec.shapes import is_static, least_count, show
from oracles.spec.target import LEVELS

MOST_ELEMENTS = 2**22  # enough for 224x224x64


class EvaluationError(Exception):
    """The run gave no results."""


class Unpredictable(EvaluationError):
    """The spec lets an implementation give any results."""

    def __init__(self, message: str, certain: bool = False) -> None:
        super().__init__(message)
        # A REQUIRE fails in every implementation, whatever its rounding and order of summing.
        self.certain = certain


class Unsupported(EvaluationError):
    """The program is beyond the interpreter, or has no one plain meaning."""


class Malformed(EvaluationError):
    """At the sizes and values of this run, an operation has no meaning."""


class Bounds(NamedTuple):
    """For each element, the floats from `low` to `high`, with -0 below +0, and perhaps NaN."""

    low: NDArray
    high: NDArray
    nan: NDArray


class Result(NamedTuple):
    """A tensor, held as int64 or float64 whatever its element type."""

    type: Tensor
    values: NDArray
    # How far from each value a legal implementation may be. Infinite where anything goes, NaN
    # too; otherwise 0 beside a value that is not finite. None if all is exact.
    error: NDArray | None = None
    scalar: bool = False
    signed_zeros: bool = False  # the sign of a computed zero is free, that of a constant is not
    unset: bool = False  # it has a shape, but its values may not be read
    # `error` must cover what a later operator may be given, which can be of a wider type. These
    # two say what may be seen in this type, where that is less or more.
    bounds: Bounds | None = None
    leeway: float = 0  # in units in the last place, around each exact value

    @classmethod
    def of(cls, dense: Dense) -> Result:
        shape, name = concrete(dense.type.shape), dense.type.element
        element, written = describe(name), dense.values
        if element.kind == "other" or element.high >= 2**63:
            raise Unsupported(f"the element type {name}")
        if len(written) not in (1, prod(shape)):
            raise Malformed(f"{len(written)} values cannot fill {show(shape)}")
        if element.kind == "float":
            with np.errstate(all="ignore"):
                values = float_format(name).round(np.array(written, np.float64))
        elif written and not element.low <= min(written) <= max(written) <= element.high:
            values = wrapped(name, np.array(written, object)).values
        else:
            values = np.array(written, np.int64)
        values = values.reshape(shape) if values.size == prod(shape) else np.full(shape, values[0])
        return cls(dense.type, values, None, False, True)

    def dense(self) -> Dense:
        return Dense(self.type, tuple(self.values.ravel().tolist()))

    @property
    def is_float(self) -> bool:
        return self.values.dtype.kind == "f"

    @property
    def slack(self) -> NDArray:
        """The error, as an array even where there is none."""
        return np.zeros(self.values.shape) if self.error is None else self.error


def concrete(shape: Shape | None) -> tuple[int, ...]:
    if not is_static(shape):
        raise Unsupported(f"the shape {show(shape)}, which nothing settles")
    if len(shape or ()) > LEVELS["none"].rank:
        raise Unsupported("a rank above that of any level")
    check_count(least_count(shape))
    return cast("tuple[int, ...]", shape)


def check_count(count: int, limit: int = MOST_ELEMENTS) -> None:
    if not 0 <= count <= limit:
        raise Unsupported(f"a tensor of more than {limit} elements")


def tensor(element: str, values: NDArray, error: NDArray | None = None) -> Result:
    """A result from values that its element type can hold."""
    values = np.asarray(values, np.float64 if is_real(element) else np.int64)
    if error is not None:
        error = np.where(np.isfinite(values) | np.isinf(error), error, 0.0)
    return Result(
        Tensor(values.shape, element), values, error if error is not None and error.any() else None
    )


def moved(move: Callable[..., NDArray], *operands: Result) -> Result:
    """The result of only picking and placing elements, whose errors go with them."""
    values = move(*[operand.values for operand in operands])
    error = None
    if any(operand.error is not None for operand in operands):
        error = move(*[operand.slack for operand in operands])
    result = tensor(operands[0].type.element, values, error)
    bounds = None
    if any(operand.bounds for operand in operands):
        low, high, nan = (move(*part) for part in zip(*map(bounds_of, operands), strict=True))
        bounds = Bounds(low, high, np.asarray(nan, bool))
    signed_zeros = all(operand.signed_zeros for operand in operands)
    return Result(*result[:4], signed_zeros, False, bounds, max(x.leeway for x in operands))


def bounds_of(result: Result, signed_zeros: bool = False) -> Bounds:
    """What may be seen of a result of floats. A zero has either sign, unless `signed_zeros`."""
    if result.bounds:
        return result.bounds
    values, error = result.values, result.slack
    free, either_sign = np.isinf(error), (error > 0) | (not signed_zeros)
    low = np.where(free, -np.inf, np.where(either_sign, -(error - values + 0.0), values))
    high = np.where(free, np.inf, np.where(either_sign, values + error + 0.0, values))
    return Bounds(low, high, free | np.isnan(values))


def wide(operand: Result) -> NDArray:
    """Integer values in a form in which the product of two cannot overflow."""
    narrow = describe(operand.type.element).high < 2**31
    return operand.values if narrow else np.asarray(operand.values, object)


def check_range(element: str, values: NDArray) -> None:
    limits, values = describe(element), np.asarray(values)
    if values.size and not limits.low <= values.min() <= values.max() <= limits.high:
        raise Unpredictable(f"an integer overflows {element}", certain=True)


def fitted(element: str, values: NDArray) -> Result:
    """Integers that must not have overflowed."""
    check_range(element, values)
    return tensor(element, values)


def wrapped(element: str, values: NDArray) -> Result:
    """The low bits of integers."""
    limits = describe(element)
    if limits.bits > 62:
        values = np.asarray(values).astype(object)
    return tensor(element, ((values - limits.low) & (limits.high - limits.low)) + limits.low)


def saturated(element: str, values: NDArray) -> Result:
    limits = describe(element)
    return tensor(element, np.minimum(np.maximum(values, limits.low), limits.high))


def unsigned(operand: Result) -> NDArray:
    """The unsigned reading of an integer's bits."""
    limits = describe(operand.type.element)
    return wide(operand) & (limits.high - limits.low)
