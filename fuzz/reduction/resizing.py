"""Changes a function's sizes, and with them its constants, shape operands and inputs."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from fuzz.reduction.step import changed, reinferred
from ir.attributes import Array, Attribute, Dense, Scalar
from ir.edit import constant, constants_in, map_ops, rewrite, shape_data, values_in
from ir.program import Op, Value
from ir.types import Shape, ShapeType, Tensor
from oracles.case import Case
from oracles.meaning import functions_of
from oracles.spec.verifier import verify

Reshape = Callable[[Shape], Shape]
Relist = Callable[[Sequence[int]], Sequence[int]]

# A size keeps its remainder by one of these, so that strides still divide it.
_PERIODS = (4, 8, 16)


def shapes_in(function: Op) -> list[Shape]:
    return [t.shape for _, t in values_in((function,)) if isinstance(t, Tensor) and t.shape]


def resized(case: Case, function: Op, sizes: Mapping[int, int]) -> Iterator[Case]:
    """With a new size wherever an old one stands."""
    return reshaped(
        case,
        function,
        lambda shape: tuple(size and sizes.get(size, size) for size in shape),
        lambda old: [sizes.get(number, number) for number in old],
    )


def shrunk(case: Case) -> Case:
    """With small tensors, as far as the spec allows."""
    for function in functions_of(case.program)[:1]:
        return next(resized(case, function, small_sizes(case)))
    return case


def small_sizes(case: Case) -> dict[int, int]:
    """A small size for each large one that can have it with no further rule broken."""
    function, broken = functions_of(case.program)[0], len(verify(case.program).violations)
    shapes = [*shapes_in(function), *(data.type.shape or () for data in case.inputs.values())]
    written = sorted({size for shape in shapes for size in shape if size}, reverse=True)

    def fits(sizes: dict[int, int]) -> bool:
        smaller = next(resized(replace(case, inputs={}), function, sizes))
        return len(verify(smaller.program).violations) <= broken

    options = [{n: period + n % period for n in written if n >= 2 * period} for period in _PERIODS]
    chosen = next(filter(fits, options), {})
    for size in written:
        tries = (chosen | {size: option[size]} for option in options if size in option)
        chosen = next(filter(fits, tries), chosen) if size not in chosen else chosen
    return chosen


def reshaped(
    case: Case, function: Op, reshape: Reshape, relist: Relist, axis: int | None = None
) -> Iterator[Case]:
    """The case with each shape and list changed alike, keeping the first data and then the last.

    `axis` is the one that `reshape` drops, if any.
    """
    lists = {
        name: shape_data(relist([int(n) for n in _spread(data)]))
        for name, data in constants_in((function,)).items()
        if data.type.element == "index"
    }
    values = {}
    for name, type in values_in((function,)):
        if isinstance(type, ShapeType) and name in lists:
            values[name] = Value(name, ShapeType(len(lists[name].values)))
        elif isinstance(type, Tensor) and type.shape is not None:
            values[name] = Value(name, Tensor(reshape(type.shape), type.element))

    def attribute(name: str, old: Attribute, from_end: bool) -> Attribute:
        if isinstance(old, Dense):
            return _cropped(old, reshape, axis, from_end)
        if axis is not None and name == "axis" and isinstance(old, Scalar) and old.value > axis:
            return Scalar(old.value - 1, old.element)
        if axis is not None and name == "perms" and isinstance(old, Array):
            return replace(old, values=tuple(n - (n > axis) for n in old.values if n != axis))
        if axis is None and name == "kernel" and isinstance(old, Array):
            return replace(old, values=tuple(relist(old.values)))
        return old

    for from_end in (False, True):

        def convert(op: Op, from_end: bool = from_end) -> Op:
            if op.name == "tosa.const_shape" and op.results and op.results[0].name in lists:
                return constant(op.results[0], lists[op.results[0].name])
            attributes = {n: attribute(n, old, from_end) for n, old in op.attributes.items()}
            return replace(op, attributes=attributes)

        inputs = {n: _cropped(data, reshape, axis, from_end) for n, data in case.inputs.items()}
        smaller = rewrite(map_ops(function, convert), values)
        exact = reinferred(smaller)
        yield changed(case, function, exact, inputs)
        if exact != smaller:
            yield changed(case, function, smaller, inputs)


def _cropped(data: Dense, reshape: Reshape, dropped_axis: int | None, from_end: bool) -> Dense:
    old = tuple(size or 0 for size in data.type.shape or ())
    new = tuple(size or 0 for size in reshape(old))
    type = Tensor(new, data.type.element)
    if new == old or len(data.values) != math.prod(old) or len(data.values) <= 1:
        return replace(data, type=type)
    kept = new if dropped_axis is None else (*new[:dropped_axis], 1, *new[dropped_axis:])
    axes = [np.arange(size) + (was - size) * from_end for size, was in zip(kept, old, strict=True)]
    places = np.ravel_multi_index(np.ix_(*axes), old).ravel().tolist()
    return replace(data, type=type, values=tuple([data.values[place] for place in places]))


def _spread(data: Dense) -> Sequence[float]:
    count = math.prod(size or 0 for size in data.type.shape or ())
    return data.values * min(count, 64) if len(data.values) == 1 else data.values
