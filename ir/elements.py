"""What an element type's name means."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

Kind: TypeAlias = Literal["bool", "int", "unsigned", "float", "quantized", "index", "other"]


class Element(NamedTuple):
    kind: Kind
    bits: int = 0
    # The range of an integer, or of the integer that stores a quantized value.
    low: int = 0
    high: int = 0


# Exponent and fraction bits.
FLOAT_FORMATS = {
    "f4E2M1FN": (2, 1),
    "f6E2M3FN": (2, 3),
    "f6E3M2FN": (3, 2),
    "f8E8M0FNU": (8, 0),
    "f8E4M3FN": (4, 3),
    "f8E5M2": (5, 2),
    "bf16": (8, 7),
    "f16": (5, 10),
    "f32": (8, 23),
    "f64": (11, 52),
}
ALL_FINITE = frozenset({"f4E2M1FN", "f6E2M3FN", "f6E3M2FN"})
POWERS_OF_TWO = "f8E8M0FNU"  # It has no sign and no zero, and all ones is NaN.

_INTEGER = re.compile(r"(u?i|si)([1-9]\d{0,2})")
_QUANTIZED = re.compile(r"!quant\.\w+<\s*(u|i|ui|si)([1-9]\d?)\b")


def _integer(kind: Kind, sign: str, bits: int) -> Element:
    if sign.startswith("u"):
        return Element(kind, bits, 0, 2**bits - 1)
    return Element(kind, bits, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


@lru_cache(maxsize=1024)
def describe(name: str) -> Element:
    if name == "i1":
        return Element("bool", 1, 0, 1)
    if name == "index":
        return _integer("index", "i", 64)
    if name in FLOAT_FORMATS:
        return Element("float", (name != POWERS_OF_TWO) + sum(FLOAT_FORMATS[name]))
    if match := _INTEGER.fullmatch(name):
        return _integer("unsigned" if match[1] == "ui" else "int", match[1], int(match[2]))
    if match := _QUANTIZED.match(name):
        return _integer("quantized", match[1], int(match[2]))
    return Element("other")
