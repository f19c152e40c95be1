"""Operators on `!tosa.shape`, each feeding an operator that takes a shape."""

import math
from collections.abc import Callable

from generators.builder import Builder, Sizes, axis_attribute, element_of, sizes_of
from generators.registry import WITH_AXES, generates
from ir.edit import shape_data
from ir.program import Value
from ir.types import ShapeType
from oracles.spec import mx
from oracles.spec.signatures import Signature
from oracles.spec.target import LEVELS

# Operands that give a wanted value, which is a power of two.
_OPERANDS_FOR: dict[str, Callable[[int], Sizes]] = {
    "tosa.add_shape": lambda n: (n - 1, 1),
    "tosa.sub_shape": lambda n: (n + 2, 2),
    "tosa.mul_shape": lambda n: (n // 2, 2) if n > 1 else (1, 1),
    "tosa.max_shape": lambda n: (n - 1, n),
    "tosa.min_shape": lambda n: (n + 1, n),
    "tosa.div_floor_shape": lambda n: (3 * n + 2, 3),
    "tosa.div_ceil_shape": lambda n: (3 * n - 2, 3),
    "tosa.mod_shape": lambda n: (n + 5, 5),
    "tosa.exp2_shape": lambda n: (n.bit_length() - 1,),
    "tosa.log2_floor_shape": lambda n: (2**n + 1,),
    "tosa.log2_ceil_shape": lambda n: (2**n,),
}


def _wanted(b: Builder) -> Sizes:
    return tuple([b.choices.pick((2, 1, 4)) for _ in range(b.choices.between(1, 3))])


def _consume(b: Builder, shape: Value, values: Sizes, element: str) -> Value:
    b.constants[shape.name] = shape_data(values)
    rank = len(values)
    match b.choices.below(7 if rank % 2 == 0 else 6) // 2:
        case 0:
            return b.emit("tosa.reshape", (b.tensor((math.prod(values),), element), shape), element)
        case 1:
            return b.emit("tosa.tile", (b.tensor(b.sizes(rank), element), shape), element)
        case 2:
            whole = b.tensor(tuple([size + 1 for size in values]), element)
            return b.emit("tosa.slice", (whole, b.shape((1,) * rank), shape), element)
    operands = b.tensor(b.sizes(rank // 2), element), shape, b.zero_point(element)
    return b.emit("tosa.pad", operands, element)


@generates(" ".join(_OPERANDS_FOR), weight=1, types_of="tosa.reshape")
def arithmetic(b: Builder, name: str, x: Value, types: Signature) -> Value:
    values = _wanted(b)
    operands = tuple(map(b.shape, zip(*map(_OPERANDS_FOR[name], values), strict=True)))
    return _consume(b, b.add(name, operands, [ShapeType(len(values))])[0], values, element_of(x))


@generates("concat_shape", weight=1, types_of="tosa.reshape")
def concat_shape(b: Builder, name: str, x: Value, types: Signature) -> Value:
    parts = [_wanted(b) for _ in range(b.choices.between(1, 2))]
    values = tuple(n for part in parts for n in part)
    (shape,) = b.add(name, tuple(map(b.shape, parts)), [ShapeType(len(values))])
    return _consume(b, shape, values, element_of(x))


@generates("slice_shape", weight=1, types_of="tosa.reshape")
def slice_shape(b: Builder, name: str, x: Value, types: Signature) -> Value:
    values, start = _wanted(b), b.choices.below(2)
    after = b.choices.pick((0, 1, LEVELS["8k"].shape_length - start - len(values)))
    whole = b.shape((3,) * start + values + (5,) * after)
    operands = whole, b.parameter("i32", start), b.parameter("i32", len(values))
    return _consume(b, b.add(name, operands, [ShapeType(len(values))])[0], values, element_of(x))


@generates("dim", WITH_AXES, weight=1)
def dim(b: Builder, name: str, x: Value, types: Signature) -> Value:
    axis = b.choices.below(len(sizes_of(x)))
    (shape,) = b.add(name, (x,), [ShapeType(1)], {"axis": axis_attribute(axis)})
    element = "f32" if element_of(x) in mx.ELEMENTS else element_of(x)
    return _consume(b, shape, (sizes_of(x)[axis],), element)


@generates("assert_equal_shape", weight=1, types_of="tosa.reshape")
def assert_equal(b: Builder, name: str, x: Value, types: Signature) -> Value:
    values, broadcast = _wanted(b), b.choices.percent(50)
    shapes = [
        b.shape([1 if broadcast and b.choices.percent(30) else n for n in values]) for _ in range(2)
    ]
    b.add(name, tuple(shapes), [], {"allow_broadcast": broadcast})
    return x
