"""Numbers as the bit patterns and little-endian bytes that MLIR stores."""

import math
import struct
from collections.abc import Sequence
from contextlib import suppress

from ir.attributes import Number
from ir.elements import ALL_FINITE, FLOAT_FORMATS, POWERS_OF_TWO, describe

_NO_INFINITY = "f8E4M3FN"  # its top exponent holds numbers, and only all ones is NaN
_STRUCT_CODES = {"f16": "e", "f32": "f", "f64": "d", "i8": "b", "i16": "h", "i32": "i", "ui8": "B"}


def wrap(value: int, element: str) -> int:
    """The value of an integer type that has the same low bits."""
    _, _, low, high = describe(element)
    return (value - low) % (high - low + 1) + low


def float_to_bits(value: float, element: str) -> int:
    """Rounds to nearest, ties to even. A format with no NaN saturates."""
    if element == POWERS_OF_TWO:
        fraction, exponent = math.frexp(abs(value) or 2.0**-127)
        return (
            min(max(exponent + 126 + (fraction >= 0.75), 0), 255) if math.isfinite(value) else 255
        )
    exponent_bits, fraction_bits = FLOAT_FORMATS[element]
    sign_bit = 1 << exponent_bits + fraction_bits
    infinity = sign_bit - (1 << fraction_bits)
    nan = infinity | 1 << fraction_bits - 1
    if element == _NO_INFINITY or element in ALL_FINITE:
        infinity = nan = sign_bit - 1
    if math.isnan(value):
        return nan
    sign = sign_bit if math.copysign(1, value) < 0 else 0
    if math.isinf(value):
        return sign | infinity
    if value == 0:
        return sign
    lowest = 2 - (1 << exponent_bits - 1)
    exponent = max(math.frexp(value)[1] - 1, lowest)
    significand = round(math.ldexp(abs(value), fraction_bits - exponent))
    return sign | min((exponent - lowest << fraction_bits) + significand, infinity)


def largest_bits(element: str) -> int:
    """Of the largest finite value."""
    return float_to_bits(math.inf, element) - (element not in ALL_FINITE)


def float_from_bits(bits: int, element: str) -> float:
    if element == POWERS_OF_TWO:
        return math.nan if bits == 255 else 2.0 ** (bits - 127)
    exponent_bits, fraction_bits = FLOAT_FORMATS[element]
    negative, magnitude = divmod(bits, 1 << exponent_bits + fraction_bits)
    exponent, fraction = divmod(magnitude, 1 << fraction_bits)
    sign = -1.0 if negative else 1.0
    if exponent == (1 << exponent_bits) - 1 and element not in ALL_FINITE:
        if element != _NO_INFINITY:
            return math.nan if fraction else sign * math.inf
        if fraction == (1 << fraction_bits) - 1:
            return math.nan
    significand = fraction | (exponent > 0) << fraction_bits
    bias = (1 << exponent_bits - 1) - 1
    return sign * math.ldexp(significand, max(exponent, 1) - bias - fraction_bits)


def nearest(value: Number, element: str) -> Number:
    """What a type holds of a number: a float type rounds it, and an integer type wraps it."""
    if element in FLOAT_FORMATS:
        return float_from_bits(float_to_bits(value, element), element)
    return wrap(int(value) if math.isfinite(value) else 0, element)


def byte_width(element: str) -> int:
    return (describe(element).bits + 7) // 8


def pack(values: Sequence[Number], element: str) -> bytes:
    """Each value takes whole bytes, an i1 too."""
    if code := _STRUCT_CODES.get(element):
        with suppress(struct.error, OverflowError):  # A value has to wrap, or become infinite.
            return struct.pack(f"<{len(values)}{code}", *values)
    if element in FLOAT_FORMATS:
        patterns = (float_to_bits(value, element) for value in values)
    else:
        modulus = 1 << describe(element).bits
        patterns = (int(value) % modulus for value in values)
    width = byte_width(element)
    return b"".join(pattern.to_bytes(width, "little") for pattern in patterns)


def unpack(data: bytes, element: str) -> tuple[Number, ...]:
    width = byte_width(element)
    if code := _STRUCT_CODES.get(element):
        return struct.unpack(f"<{len(data) // width}{code}", data)
    read = float_from_bits if element in FLOAT_FORMATS else wrap
    return tuple(
        read(int.from_bytes(data[start : start + width], "little"), element)
        for start in range(0, len(data), width)
    )
