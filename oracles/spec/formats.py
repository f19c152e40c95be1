"""Floating-point formats."""

from __future__ import annotations

import math
from functools import cache
from typing import NamedTuple

from ir.bits import float_from_bits, float_to_bits, largest_bits
from ir.elements import FLOAT_FORMATS
from oracles.spec import mx
from oracles.spec.lazy import NDArray, np

_NATIVE = {"f16": "float16", "f32": "float32", "f64": "float64"}


class Format(NamedTuple):
    name: str
    fraction_bits: int
    epsilon: float  # the unit in the last place of 1
    least_normal: float
    largest: float
    overflow: float  # what a value beyond the largest becomes

    @property
    def flushes(self) -> bool:
        """Whether a subnormal may be taken for zero."""
        return self.fraction_bits > 3

    def ulp(self, magnitude: NDArray) -> NDArray:
        _, exponent = np.frexp(np.maximum(magnitude, self.least_normal))
        unit: NDArray = np.ldexp(self.epsilon, exponent - 1)
        return unit

    def round(self, values: NDArray) -> NDArray:
        """To the nearest, with ties to even, and without saturating."""
        if native := _NATIVE.get(self.name):
            return values.astype(native).astype(np.float64)
        unit = self.ulp(np.abs(values))
        nearest = np.rint(values / unit) * unit
        return np.where(np.abs(nearest) > self.largest, np.sign(values) * self.overflow, nearest)


@cache
def float_format(name: str) -> Format:
    if name == mx.MXINT8:  # Fixed point, which is a float whose values are nearly all subnormal.
        return Format(name, 0, 1 / 64, 1.0, 127 / 64, 127 / 64)
    if name in mx.BLOCK_SCALED:
        return float_format("f32")
    exponent_bits, fraction_bits = FLOAT_FORMATS[name]
    bias, epsilon = 2 ** (exponent_bits - 1) - 1, 2.0**-fraction_bits
    largest = float_from_bits(largest_bits(name), name)
    overflow = float_from_bits(float_to_bits(math.inf, name), name)
    return Format(
        name, fraction_bits, epsilon, 2.0 ** ((name != mx.SCALE) - bias), largest, overflow
    )
