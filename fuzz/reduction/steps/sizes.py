"""Fewer axes, smaller sizes, and simpler numbers in attributes and shapes."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from fuzz.reduction.step import Phase, changed, on_function, reinferred
from ir.attributes import Array, Attribute, Dense, Scalar
from ir.edit import constant, constants_in, map_ops, rewrite, shape_data, values_in
from ir.program import Op, Value, walk
from ir.types import Shape, ShapeType, Tensor
from oracles.case import Case
from oracles.spec.verifier import verify

_MAX_DATA = 1 << 20
_LONGEST_LIST = 12

Reshape = Callable[[Shape], Shape]
Relist = Callable[[Sequence[int]], Sequence[int]]


def _cropped(data: Dense, reshape: Reshape, dropped_axis: int | None, from_end: bool) -> Dense:
    old = tuple(size or 0 for size in data.type.shape or ())
    new = tuple(size or 0 for size in reshape(old))
    type = Tensor(new, data.type.element)
    if new == old or len(data.values) != math.prod(old) or not 1 < len(data.values) < _MAX_DATA:
        return replace(data, type=type)
    grid = np.array(data.values, dtype=object).reshape(old)
    if dropped_axis is not None:
        grid = grid.take([-1 if from_end else 0], axis=dropped_axis).reshape(new)
    window = tuple(slice(-size, None) if from_end else slice(size) for size in new)
    return replace(data, type=type, values=tuple(np.ravel(grid[window]).tolist()))


def _reshaped(
    case: Case, function: Op, reshape: Reshape, relist: Relist, axis: int | None = None
) -> Iterator[Case]:
    """The case with each shape and list changed alike, keeping the first data and then the last."""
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
        return old

    for from_end in (False, True):

        def convert(op: Op, from_end: bool = from_end) -> Op:
            if op.name == "tosa.const_shape" and op.results and op.results[0].name in lists:
                return constant(op.results[0], lists[op.results[0].name])
            attributes = {n: attribute(n, old, from_end) for n, old in op.attributes.items()}
            return replace(op, attributes=attributes)

        inputs = {n: _cropped(data, reshape, axis, from_end) for n, data in case.inputs.items()}
        smaller = rewrite(map_ops(function, convert), values)
        yield changed(case, function, reinferred(smaller), inputs)
        yield changed(case, function, smaller, inputs)


def _spread(data: Dense) -> Sequence[float]:
    count = math.prod(size or 0 for size in data.type.shape or ())
    return data.values * min(count, 64) if len(data.values) == 1 else data.values


def _shapes(function: Op) -> list[Shape]:
    return [t.shape for _, t in values_in((function,)) if isinstance(t, Tensor) and t.shape]


def fewer_axes(case: Case, function: Op) -> Iterator[Case]:
    for rank in sorted({len(shape) for shape in _shapes(function)} - {1}, reverse=True):
        for axis in range(rank):

            def reshape(shape: Shape, rank: int = rank, axis: int = axis) -> Shape:
                return shape[:axis] + shape[axis + 1 :] if len(shape) == rank else shape

            def relist(old: Sequence[int], rank: int = rank, axis: int = axis) -> Sequence[int]:
                each = 2 if len(old) >= 2 * rank else 1
                return [*old[: axis * each], *old[(axis + 1) * each :]]

            yield from _reshaped(case, function, reshape, relist, axis)


def smaller_sizes(case: Case, function: Op) -> Iterator[Case]:
    sizes = sorted({n for shape in _shapes(function) for n in shape if n and n > 1}, reverse=True)
    maps = [dict.fromkeys(sizes, 1)] if len(sizes) > 1 else []
    maps += [{size: new} for size in sizes for new in (1, 2) if new < size]
    for smaller in maps:

        def reshape(shape: Shape, smaller: dict[int, int] = smaller) -> Shape:
            return tuple(size and smaller.get(size, size) for size in shape)

        def relist(old: Sequence[int], smaller: dict[int, int] = smaller) -> Sequence[int]:
            return [smaller.get(number, number) for number in old]

        yield from _reshaped(case, function, reshape, relist)


def with_an_axis(case: Case, function: Op) -> Iterator[Case]:
    """Rank 0 is a special case in every compiler, so it should stay only where it matters."""
    if any(isinstance(t, Tensor) and t.shape == () for _, t in values_in((function,))):
        yield next(_reshaped(case, function, lambda shape: shape or (1,), lambda old: old))


def _with_lists(
    case: Case, function: Op, options: Callable[[tuple[int, ...]], Iterator[tuple[int, ...]]]
) -> Iterator[Case]:
    for op in walk((function,)):
        for name, old in op.attributes.items():
            if not isinstance(old, Array | Dense if op.name == "tosa.const_shape" else Array):
                continue
            assert isinstance(old, Array | Dense)
            for values in options(tuple(map(int, old.values))):
                plain = replace(op, attributes={**op.attributes, name: replace(old, values=values)})
                yield changed(case, function, reinferred(rewrite(function, {}, {id(op): [plain]})))


def mended_lists(case: Case, function: Op) -> Iterator[Case]:
    """A rule that the bug does not need broken would send its reader to the verifier."""

    def positive(old: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        for wrong in sorted({number for number in old if number < 1}):
            yield tuple(1 if number == wrong else number for number in old)

    if broken := len(verify(case.program).violations):
        for mended in _with_lists(case, function, positive):
            if len(verify(mended.program).violations) < broken:
                yield mended


def simpler_lists(case: Case, function: Op) -> Iterator[Case]:
    return _with_lists(case, function, _simpler_numbers)


def _simpler_numbers(old: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    """All at once, then in lowest terms, then in pairs and one by one."""
    yield from ((simple,) * len(old) for simple in (0, 1) if max(map(abs, (0, *old))) > simple)
    if (common := math.gcd(*old)) > 1:
        yield tuple(number // common for number in old)
    for width in (width for width in (2, 1) if width < len(old) <= _LONGEST_LIST):
        for start in range(0, len(old), width):
            part = old[start : start + width]
            for simple in (simple for simple in (0, 1) if max(map(abs, part)) > simple):
                yield (*old[:start], *(simple,) * len(part), *old[start + width :])


STEPS = [
    on_function(Phase.TRAITS, mended_lists),
    on_function(Phase.TRAITS, with_an_axis),
    on_function(Phase.SIZE, fewer_axes),
    on_function(Phase.SIZE, smaller_sizes),
    on_function(Phase.SIZE, simpler_lists),
]
