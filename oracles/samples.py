"""Tensor data to test with: the values where arithmetic goes wrong, and tame ones."""

import math
from functools import lru_cache
from random import Random
from typing import Literal, TypeAlias

from ir.attributes import Dense, Number
from ir.bits import float_from_bits, float_to_bits, nearest, wrap
from ir.elements import describe
from ir.types import Tensor

# Small and positive values seldom overflow, and their float sums and products are exact.
Flavour: TypeAlias = Literal["small", "edge", "positive"]
FLAVOURS: tuple[Flavour, ...] = ("small", "edge", "positive")
POOL_SIZE = 256

_INTEGER_WIDTHS = (8, 16, 32, 64)


def sample(shape: tuple[int, ...], element: str, flavour: Flavour, start: int) -> Dense:
    """A tensor of consecutive values from a fixed pool, so that one choice fills it."""
    count = math.prod(shape)
    values = pool(element, flavour)[start : start + count]
    if len(values) < count:
        values = (values * (count // len(values) + 1))[:count]
    return Dense(Tensor(shape, element), values)


@lru_cache(maxsize=256)
def pool(element: str, flavour: Flavour) -> tuple[Number, ...]:
    """Twice POOL_SIZE values, in runs and in mixtures, the simplest first."""
    choices = _floats(element, flavour) if is_float(element) else _integers(element, flavour)
    random = Random(0)
    values = list(choices)
    while len(values) < 2 * POOL_SIZE:
        values += [random.choice(choices)] * random.choice((1, 1, 1, 1, 1, 2, 4))
    return tuple(values[: 2 * POOL_SIZE])


@lru_cache(maxsize=64)
def extremes(element: str) -> tuple[Number, ...]:
    """The ends of the type's range, 0, and what is no number."""
    values = pool(element, "edge")
    numbers = [value for value in values if not math.isnan(value)]
    return min(numbers), max(numbers), values[0], *[v for v in values if math.isnan(v)][:1]


def is_float(element: str) -> bool:
    return describe(element).kind == "float"


def _integers(element: str, flavour: Flavour) -> list[Number]:
    _, bits, low, high = describe(element)
    low += element == "i4"  # The spec leaves out -8.
    wanted = [1, 2, 3, 4, 5, 7]
    if flavour == "small":
        # What is a small negative number to a signed type has the top bit of an unsigned one.
        negative = [wrap(value, element) for value in (-1, -2, -3, -7)]
        wanted = [0, *wanted, *negative, 0, 1]
    elif flavour == "edge":
        halves = [2 ** (width - 1) for width in _INTEGER_WIDTHS if width < bits]
        limits = [n for half in halves for n in (half - 1, half, -half - 1, 2 * half)]
        wanted = [0, 1, -1, low, high, low, high, low + 1, high - 1, high // 2 + 1, 100, -100, 3]
        wanted += limits
    if bits == 1 and flavour != "positive":
        return [0, 1]
    return [value for value in wanted if low <= value <= high] or [0]


def _floats(element: str, flavour: Flavour) -> list[Number]:
    wanted = [1.0, 2.0, 0.5, 3.0, 1.5, 4.0, 0.25, 2.5, 0.75]
    if flavour == "small":
        wanted = [0.0, *wanted, *(-value for value in wanted), 0.0, 1.0]
    elif flavour == "edge":
        past_largest = float_to_bits(math.inf, element)
        largest = float_from_bits(past_largest - 1, element)
        limits = [2.0 ** (width - 1) for width in _INTEGER_WIDTHS]
        wanted = [
            0.0,
            1.0,
            math.inf,
            largest,
            0.5,
            1.5,
            2.5,
            2.75,
            127.5,
            300.0,
            1 + 2**-9,
            *limits,
        ]
        wanted += [*(-value for value in wanted), math.nan, math.nan, math.nan, -math.inf]
    return [nearest(value, element) for value in wanted]
