"""Operators that rearrange a tensor's elements."""

import math
from collections.abc import Sequence

from generators.builder import Builder, Sizes, axis_attribute, element_of, sizes_of
from generators.registry import WITH_AXES, generates
from ir.attributes import Array
from ir.edit import storage
from ir.program import Value
from ir.types import Tensor
from oracles.samples import FLAVOURS, pool
from oracles.spec.mx import block_size
from oracles.spec.signatures import Signature


def refactored(b: Builder, sizes: Sizes, rank: int) -> Sizes:
    """Sizes of this rank with the same product."""
    result, left, factor = [1] * rank, math.prod(sizes), 2
    while left > 1:
        if left % factor:
            factor += 1
        else:
            result[b.choices.below(rank)] *= factor
            left //= factor
    return tuple(result)


def _with_placeholder(b: Builder, sizes: Sizes) -> Sizes:
    if not (b.off_spec_forms and sizes and b.choices.percent(60)):
        return sizes
    axis = b.choices.below(len(sizes))
    return (*sizes[:axis], -1, *sizes[axis + 1 :])


def _in_blocks(sizes: Sizes, block: int) -> Sizes:
    return sizes if block == 1 else (*sizes[:-1], sizes[-1] // block)


def _in_elements(sizes: Sequence[int], block: int) -> Sizes:
    return tuple(sizes) if block == 1 else (*sizes[:-1], sizes[-1] * block)


def new_shape(b: Builder, x: Value, block: int) -> Value:
    """One that keeps blocks of this size whole."""
    sizes = _in_blocks(sizes_of(x), block)
    rank = b.choices.pick((len(sizes), 1, 2, 2, 3, 4, 0, b.scope.max_rank))
    new = refactored(b, sizes, rank or int(math.prod(sizes) * block > 1))
    return b.shape(_with_placeholder(b, _in_elements(new, block)))


@generates("reshape", weight=8)
def reshape(b: Builder, name: str, x: Value, types: Signature) -> Value:
    return b.emit(name, (x, new_shape(b, x, block_size(element_of(x)))), element_of(x))


@generates("tile", WITH_AXES, weight=5)
def tile(b: Builder, name: str, x: Value, types: Signature) -> Value:
    multiples = [b.choices.pick((1, 2, 1, 3, 1)) for _ in sizes_of(x)]
    return b.emit(name, (x, b.shape(multiples)), element_of(x))


@generates("slice", WITH_AXES, weight=7)
def slice_(b: Builder, name: str, x: Value, types: Signature) -> Value:
    starts, lengths, block = [], [], block_size(element_of(x))
    for size in _in_blocks(sizes_of(x), block):
        start = 0 if b.choices.percent(50) else b.choices.below(size)
        starts.append(start)
        lengths.append(
            size - start - (0 if b.choices.percent(50) else b.choices.below(size - start))
        )
    starts, lengths = list(_in_elements(starts, block)), list(_in_elements(lengths, block))
    written = _with_placeholder(b, tuple(lengths))
    if -1 not in written:
        return b.emit(name, (x, b.shape(starts), b.shape(written)), element_of(x))
    # The spec has no placeholder to infer from. In the dialect, it takes the rest of the axis.
    axis = written.index(-1)
    lengths[axis] = sizes_of(x)[axis] - starts[axis]
    result = Tensor(tuple(lengths), element_of(x))
    return b.add(name, (x, b.shape(starts), b.shape(written)), [result])[0]


@generates("pad", WITH_AXES, weight=6)
def pad(b: Builder, name: str, x: Value, types: Signature) -> Value:
    element, rank, choices = element_of(x), len(sizes_of(x)), b.choices
    padding = [0] * 2 * rank
    for _ in range(choices.below(4)):
        padding[choices.below(2 * rank)] = choices.between(1, 2)
    values = pool(storage(element), choices.pick(FLAVOURS))
    filler = pool(storage(element), "small")[0] if choices.percent(50) else choices.pick(values)
    return b.emit(name, (x, b.shape(padding), b.parameter(element, filler)), element)


@generates("concat", WITH_AXES, weight=6)
def concat(b: Builder, name: str, x: Value, types: Signature) -> Value:
    sizes, element, choices = sizes_of(x), element_of(x), b.choices
    axis = choices.below(len(sizes))
    parts, unit = [x], block_size(element) if axis == len(sizes) - 1 else 1
    for _ in range(choices.pick((1, 0, 1, 2, 1, 3))):
        other = (*sizes[:axis], unit * choices.between(1, 3), *sizes[axis + 1 :])
        part = x if choices.percent(30) else b.tensor(other, element)
        parts.insert(choices.below(len(parts) + 1), part)
    if math.prod(sizes) <= 4 and choices.percent(15):
        parts = (parts * 64)[: choices.pick((64, 33))]
    return b.emit(name, tuple(parts), element, {"axis": axis_attribute(axis)})


@generates("transpose", WITH_AXES, weight=7)
def transpose(b: Builder, name: str, x: Value, types: Signature) -> Value:
    rank = len(sizes_of(x))
    movable = rank - (block_size(element_of(x)) > 1)
    perms = (*b.choices.shuffled(range(movable)), *range(movable, rank))
    return b.emit(name, (x,), element_of(x), {"perms": Array(perms, "i32")})


@generates("reverse", WITH_AXES, weight=3)
@generates("reduce_sum reduce_product reduce_all reduce_any", WITH_AXES)
def along_axis(b: Builder, name: str, x: Value, types: Signature) -> Value:
    axis = axis_attribute(b.choices.below(len(sizes_of(x))))
    return b.emit(name, (x,), element_of(x), {"axis": axis})


@generates("reduce_max reduce_min argmax", WITH_AXES, weight=3)
def search_axis(b: Builder, name: str, x: Value, types: Signature) -> Value:
    axis = axis_attribute(b.choices.below(len(sizes_of(x))))
    return b.emit(name, (x,), types.results[0], {"axis": axis, "nan_mode": b.nan_mode()})
