"""The tensor operators that surround TOSA in real programs."""

import math

from generators.builder import Builder, Sizes, element_of, sizes_of
from generators.operators.layout import refactored
from generators.registry import WITH_AXES, generates
from ir.attributes import Array, Attribute, Dense, Raw, Scalar
from ir.program import Value
from ir.types import Tensor
from oracles.spec.signatures import Signature

_DATA = "tosa.reverse"


def _index(b: Builder, number: int) -> Value:
    return b.add("arith.constant", (), ["index"], {"value": Scalar(number, "index")})[0]


def _size(b: Builder, x: Value, size: int) -> Value:
    """An index that holds `size` at run time: a constant, a size of `x`, or an argument."""
    source = b.choices.below(3)
    axes = [axis for axis, own in enumerate(sizes_of(x)) if own == size]
    if source == 1 and axes:
        return b.add("tensor.dim", (x, _index(b, b.choices.pick(axes))), ["index"])[0]
    if source and not b.depth:
        return b.argument("index", Dense(Tensor((), "index"), (size,)))
    return _index(b, size)


@generates("tensor.reshape", range(1, 4), weight=5, types_of=_DATA)
def reshape(b: Builder, name: str, x: Value, types: Signature) -> Value:
    sizes = sizes_of(x)
    new = refactored(b, sizes, b.choices.pick((len(sizes), len(sizes), 1, 2, 3)))
    parts = tuple([_size(b, x, size) for size in new])
    (shape,) = b.add("tensor.from_elements", parts, [Tensor((len(new),), "index")])
    return b.add(name, (x, shape), [Tensor(new, element_of(x))])[0]


@generates("tensor.cast", types_of=_DATA)
def cast(b: Builder, name: str, x: Value, types: Signature) -> Value:
    return b.add(name, (x,), [x.type])[0]


def _grouping(groups: list[list[int]]) -> dict[str, Attribute]:
    return {"reassociation": Raw(str(groups))}


def _pairing(rank: int, axis: int) -> list[list[int]]:
    """Groups of the axes up to `rank`, in which only `axis` and the next one go together."""
    return [[n, n + 1] if n == axis else [n] for n in range(rank) if n != axis + 1]


@generates("tensor.collapse_shape", range(2, 7), weight=1, types_of=_DATA)
def collapse(b: Builder, name: str, x: Value, types: Signature) -> Value:
    sizes = sizes_of(x)
    groups = _pairing(len(sizes), b.choices.below(len(sizes) - 1))
    merged = tuple([math.prod(sizes[axis] for axis in group) for group in groups])
    return b.add(name, (x,), [Tensor(merged, element_of(x))], _grouping(groups))[0]


@generates("tensor.expand_shape", range(1, 4), weight=1, types_of=_DATA)
def expand(b: Builder, name: str, x: Value, types: Signature) -> Value:
    sizes = sizes_of(x)
    axis = b.choices.below(len(sizes))
    split: Sizes = (*sizes[:axis], *refactored(b, (sizes[axis],), 2), *sizes[axis + 1 :])
    attributes = _grouping(_pairing(len(split), axis)) | {"static_output_shape": Array(split)}
    return b.add(name, (x,), [Tensor(split, element_of(x))], attributes)[0]


@generates("tensor.extract", WITH_AXES, weight=1, types_of=_DATA)
def extract(b: Builder, name: str, x: Value, types: Signature) -> Value:
    indices = [_size(b, x, b.choices.below(size)) for size in sizes_of(x)]
    (scalar,) = b.add(name, (x, *indices), [element_of(x)])
    return b.add("tensor.from_elements", (scalar,), [Tensor((1,), element_of(x))])[0]
