"""Attributes. Booleans and strings are Python's own."""

from dataclasses import dataclass
from typing import TypeAlias

from ir.types import Tensor, Type

# An integer is the signed reading of its bits, unless its type is unsigned; i1 is 0 or 1.
Number: TypeAlias = int | float


@dataclass(frozen=True, slots=True)
class Scalar:
    """`3 : i32`"""

    value: Number
    element: str


@dataclass(frozen=True, slots=True)
class Array:
    """`array<i64: 1, 2>`"""

    values: tuple[int, ...]
    element: str = "i64"


@dataclass(frozen=True, slots=True)
class Dense:
    """`dense<[1, 2]> : tensor<2xi32>`, row-major. A splat holds its one value once."""

    type: Tensor
    values: tuple[Number, ...]
    resource: bool = False  # spelled as a `dense_resource` blob


@dataclass(frozen=True, slots=True)
class Enum:
    """`#tosa.nan_mode<IGNORE>`, where the kind is "nan_mode"."""

    kind: str
    case: str


@dataclass(frozen=True, slots=True)
class TypeAttr:
    type: Type


@dataclass(frozen=True, slots=True)
class Raw:
    """The text of an attribute that is not modelled. A unit attribute has none."""

    text: str


Attribute: TypeAlias = bool | str | Scalar | Array | Dense | Enum | TypeAttr | Raw
