"""Fewer axes, smaller sizes, and simpler numbers in attributes and shapes."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from fuzz.reduction.resizing import reshaped, resized, shapes_in
from fuzz.reduction.step import Phase, changed, on_function, reinferred
from ir.attributes import Array, Dense
from ir.edit import rewrite, values_in
from ir.program import Op, walk
from ir.types import Shape, Tensor
from oracles.case import Case
from oracles.spec.verifier import verify

_LONGEST_LIST = 12


def fewer_axes(case: Case, function: Op) -> Iterator[Case]:
    for rank in sorted({len(shape) for shape in shapes_in(function)} - {1}, reverse=True):
        for axis in range(rank):

            def reshape(shape: Shape, rank: int = rank, axis: int = axis) -> Shape:
                return shape[:axis] + shape[axis + 1 :] if len(shape) == rank else shape

            def relist(old: Sequence[int], rank: int = rank, axis: int = axis) -> Sequence[int]:
                each = 2 if len(old) >= 2 * rank else 1
                return [*old[: axis * each], *old[(axis + 1) * each :]]

            yield from reshaped(case, function, reshape, relist, axis)


def smaller_sizes(case: Case, function: Op) -> Iterator[Case]:
    sizes = sorted({n for shape in shapes_in(function) for n in shape if n and n > 1}, reverse=True)
    maps = [dict.fromkeys(sizes, 1)] if len(sizes) > 1 else []
    maps += [{size: new} for size in sizes for new in (1, 2) if new < size]
    # Every fourth size suits the same strides.
    maps += [{size: size // 8 * 4 + size % 4} for size in sizes if size >= 8]
    for smaller in maps:
        yield from resized(case, function, smaller)


def with_an_axis(case: Case, function: Op) -> Iterator[Case]:
    """Rank 0 is a special case in every compiler, so it should stay only where it matters."""
    if any(isinstance(t, Tensor) and t.shape == () for _, t in values_in((function,))):
        yield next(reshaped(case, function, lambda shape: shape or (1,), lambda old: old))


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
