"""Operators that rearrange a tensor's elements."""

from collections.abc import Sequence

from ir.attributes import Array
from ir.program import Op
from ir.types import Shape, Tensor
from oracles.spec.blocks import check_whole_blocks
from oracles.spec.definition import evaluates, operator
from oracles.spec.elementwise import same_shape
from oracles.spec.lazy import NDArray, np
from oracles.spec.mx import BLOCK_SCALED, block_size
from oracles.spec.rules import Rule, error_if, restriction, structure
from oracles.spec.shapes import (
    compatible,
    is_static,
    least_count,
    merge,
    same_count_possible,
    show,
    with_size,
)
from oracles.spec.signatures import MOVABLE, Signature, of_blocks, table
from oracles.spec.site import Site
from oracles.spec.values import Result, Unsupported, concrete, moved

CONCAT_RANKS = structure("concat.ranks", "The inputs have one rank")
CONCAT_SIZES = structure("concat.sizes", "The inputs have equal sizes off the axis")
CONCAT_RESULT = structure("concat.result-shape", "The result's size on the axis is their sum")
PADDING_LENGTH = structure("pad.padding-length", "The padding has two values for each axis")
PADDING_RANGE = error_if("pad.negative", "No padding is negative")
PAD_RESULT = structure("pad.result-shape", "Each size of the result is the input's, padded")
RESHAPE_RANGE = structure("reshape.size-range", "Each new size is positive, or -1")
ONE_INFERRED = structure("reshape.one-inferred-size", "At most one new size is -1")
RESHAPE_INFERRED = restriction("reshape.inferred-size", "No new size is a -1 placeholder")
ELEMENT_COUNT = structure("reshape.element-count", "The number of elements does not change")
INFERRED_COUNT = structure("reshape.indivisible", "A whole number fits in place of the -1")
RESHAPE_RESULT = structure("reshape.result-shape", "The result has the new shape")
SLICE_LENGTH = structure("slice.length", "The start and size have a value for each axis")
SLICE_START = structure("slice.start", "No start is negative")
SLICE_SIZE = structure("slice.size", "Each size is positive, or -1")
SLICE_INFERRED = restriction("slice.inferred-size", "No size is a -1 placeholder")
SLICE_BOUNDS = structure("slice.bounds", "The slice lies within the input")
SLICE_BLOCKS = error_if("slice.block-start", "A slice of block-scaled values starts on a block")
SLICE_RESULT = structure("slice.result-shape", "The result has the slice's size")
MULTIPLES_LENGTH = structure("tile.multiples-length", "There is a multiple for each axis")
MULTIPLES_RANGE = structure("tile.multiples-range", "Each multiple is positive, or -1")
TILE_INFERRED = restriction("tile.inferred-size", "No multiple is a -1 placeholder")
TILE_RESULT = structure("tile.result-shape", "Each size of the result is the input's, multiplied")
PERMS_LENGTH = structure("transpose.perms-length", "perms has a value for each axis")
PERMUTATION = structure("transpose.permutation", "perms names each axis once")
BLOCK_AXIS = error_if("transpose.block-axis", "The axis of blocks stays the last")
TRANSPOSE_RESULT = structure("transpose.result-shape", "The result has the permuted shape")


def _moving(pattern: str) -> tuple[Signature, ...]:
    return table(pattern, **MOVABLE) + of_blocks(pattern)


def _input(site: Site, rule: Rule, what: str, length: int, per_axis: int = 1) -> Shape:
    """The input's shape, given the length of a list that has values for each of its axes."""
    shape = site.shapes[0]
    if shape is None:
        shape = (None,) * (length // per_axis if site.declared is None else len(site.declared))
    if length != per_axis * len(shape):
        site.fail(rule, f"{what} has {length} values for a rank of {len(shape)}")
    site.has_axes(shape)
    return shape


def _positive_sizes(site: Site, values: Shape, what: str, in_range: Rule) -> Shape:
    """The values, with None for each placeholder."""
    if any(value is not None and value < 1 and value != -1 for value in values):
        site.fail(in_range, f"{what} is {show(values)}")
    return tuple([None if value == -1 else value for value in values]) if -1 in values else values


@operator(
    "concat",
    "layout",
    table("T -> T", **{**MOVABLE, "pro_int": "i8 i32"}, int16="i16") + of_blocks("T -> T"),
    attributes="axis",
    variadic=True,
)
def concat(site: Site) -> Shape | None:
    inputs = site.shapes[: site.operand_count]
    site.list_size(len(inputs))
    ranked = [shape for shape in inputs if shape is not None]
    if len(set(map(len, ranked))) > 1:
        site.fail(CONCAT_RANKS, f"the inputs have the ranks {show(list(map(len, ranked)))}")
    axis = site.axis(ranked[0] if ranked else site.declared)
    if () in ranked:
        return site.declared
    common = None
    for shape in ranked:
        rest = with_size(shape, axis, None)
        if not compatible(common, rest):
            site.fail(CONCAT_SIZES, f"{show(shape)} does not fit {show(common)}")
        common = merge(common, rest)
    sizes = [shape[axis] if shape else None for shape in inputs]
    least = sum(size or 1 for size in sizes)
    if common and None not in sizes:
        common = with_size(common, axis, least)
    result = site.gives(CONCAT_RESULT, common)
    if result and (result[axis] or least) < least:
        site.fail(CONCAT_RESULT, f"the sizes {show(sizes)} cannot add up to {result[axis]}")
    return result


@evaluates("concat")
def evaluate_concat(site: Site, *inputs: Result) -> Result:
    if not inputs[0].values.ndim:
        raise Unsupported("inputs of rank 0")
    return moved(lambda *parts: np.concatenate(parts, site.integer("axis")), *inputs)


def _has_tensor_padding(op: Op) -> bool:
    return len(op.operands) in (2, 3) and isinstance(op.operands[1].type, Tensor)


@operator(
    "pad",
    "layout",
    table("T shape T -> T", **MOVABLE),
    constant=(1, 2),
    is_old_form=_has_tensor_padding,
)
def pad(site: Site) -> Shape | None:
    padding = site.sizes(1)
    shape = _input(site, PADDING_LENGTH, "the padding", len(padding), per_axis=2)
    site.parameter(2)
    if any(amount is not None and amount < 0 for amount in padding):
        site.report(PADDING_RANGE, f"the padding is {show(padding)}")
        return site.gives(PAD_RESULT, (None,) * len(shape))
    parts = list(zip(padding[::2], shape, padding[1::2], strict=True))
    least = [(a or 0) + (1 if size is None else size) + (b or 0) for a, size, b in parts]
    exact = [None if None in part else size for part, size in zip(parts, least, strict=True)]
    result = site.gives(PAD_RESULT, tuple(exact))
    if any((size or low) < low for size, low in zip(result or (), least, strict=True)):
        site.fail(PAD_RESULT, f"the result is {show(result)}, but at least {show(least)} is needed")
    return result


@evaluates("pad")
def evaluate_pad(site: Site, x: Result, padding: Result, filler: Result) -> Result:
    def place(inside: NDArray, outside: NDArray) -> NDArray:
        padded = np.full(concrete(site.declared), outside.item())
        padded[_box(padding.values[::2].tolist(), inside.shape)] = inside
        return padded

    return moved(place, x, filler)


def _box(starts: Sequence[int], sizes: Sequence[int]) -> tuple[slice, ...]:
    """A size of -1 reaches to the end."""
    return tuple(
        slice(start, None if size == -1 else start + size)
        for start, size in zip(starts, sizes, strict=True)
    )


@operator("reshape", "layout", _moving("T shape -> T"), constant=(1,))
def reshape(site: Site) -> Shape | None:
    shape = reshaped(site, site.shapes[0], site.sizes(1))
    _keeps_blocks(site, shape)
    return shape


def _keeps_blocks(site: Site, result: Shape | None) -> None:
    if site.elements[0] in BLOCK_SCALED:
        check_whole_blocks(site, result)


def reshaped(site: Site, shape: Shape | None, written: Shape) -> Shape | None:
    new = _positive_sizes(site, written, "the new shape", RESHAPE_RANGE)
    if written.count(-1) > 1:
        site.fail(ONE_INFERRED, f"the new shape is {show(written)}")
    site.gives(RESHAPE_RESULT, new)
    if not same_count_possible(shape, new):
        rule = INFERRED_COUNT if -1 in written else ELEMENT_COUNT
        site.fail(rule, f"{show(shape)} cannot become {show(written)}")
    if new.count(None) == 1 and is_static(shape):
        new = with_size(new, new.index(None), least_count(shape) // least_count(new))
    result = site.gives(RESHAPE_RESULT, new)
    if result != new and not same_count_possible(shape, result):
        site.fail(ELEMENT_COUNT, f"{show(shape)} cannot become {show(result)}")
    if -1 in written:
        site.report(RESHAPE_INFERRED, f"the new shape is {show(written)}")
    return result


@evaluates("reshape identity tensor.cast tensor.reshape tensor.collapse_shape tensor.expand_shape")
def evaluate_reshape(site: Site, x: Result, *sizes: Result) -> Result:
    return moved(lambda values: values.reshape(concrete(site.declared)), x)


@operator("reverse", "layout", _moving("T -> T"), attributes="axis")
def reverse(site: Site) -> Shape | None:
    shape = same_shape(site)
    site.axis(shape)
    return shape


@evaluates("reverse")
def evaluate_reverse(site: Site, x: Result) -> Result:
    return moved(lambda values: np.flip(values, site.integer("axis")), x) if x.values.ndim else x


@operator("slice", "layout", _moving("T shape shape -> T"), constant=(1, 2))
def slice_(site: Site) -> Shape | None:
    starts, written = site.sizes(1), site.sizes(2)
    if len(starts) != len(written):
        site.fail(SLICE_LENGTH, f"the start has {len(starts)} values and the size {len(written)}")
    shape = _input(site, SLICE_LENGTH, "the start", len(starts))
    if any(start is not None and start < 0 for start in starts):
        site.fail(SLICE_START, f"the start is {show(starts)}")
    result = site.gives(SLICE_RESULT, _positive_sizes(site, written, "the size", SLICE_SIZE))
    for start, size, limit in zip(starts, result or (), shape, strict=True):
        if limit is not None and (start or 0) + (size or 1) > limit:
            site.fail(SLICE_BOUNDS, f"{show(result)} from {show(starts)} leaves {show(shape)}")
    if -1 in written:
        site.report(SLICE_INFERRED, f"the size is {show(written)}")
    _keeps_blocks(site, result)
    if starts and (starts[-1] or 0) % block_size(site.elements[0]):
        site.report(SLICE_BLOCKS, f"the start is {show(starts)}")
    return result


@evaluates("slice")
def evaluate_slice(site: Site, x: Result, start: Result, size: Result) -> Result:
    box = _box(start.values.tolist(), size.values.tolist())
    result = moved(lambda values: values[box], x)
    if not compatible(result.type.shape, site.declared):
        raise Unsupported("a size of -1 that does not reach the end")
    return result


@operator("tile", "layout", _moving("T shape -> T"), constant=(1,))
def tile(site: Site) -> Shape | None:
    written = site.sizes(1)
    shape = _input(site, MULTIPLES_LENGTH, "multiples", len(written))
    multiples = _positive_sizes(site, written, "multiples", MULTIPLES_RANGE)
    pairs = list(zip(shape, multiples, strict=True))
    result = site.gives(
        TILE_RESULT, tuple([size and times and size * times for size, times in pairs])
    )
    for size, pair in zip(result or (), pairs, strict=True):
        if size is not None and None in pair and size % least_count(pair):
            site.fail(TILE_RESULT, f"{show(shape)} by {show(written)} cannot give {show(result)}")
    if -1 in written:
        site.report(TILE_INFERRED, f"multiples is {show(written)}")
    return result


@evaluates("tile")
def evaluate_tile(site: Site, x: Result, multiples: Result) -> Result:
    sizes = zip(concrete(site.declared), x.values.shape, strict=True)
    times = [new // old for new, old in sizes]
    return moved(lambda values: np.tile(values, times), x)


def _has_perms_operand(op: Op) -> bool:
    return len(op.operands) == 2 and "perms" not in op.attributes


@operator(
    "transpose", "layout", _moving("T -> T"), attributes="perms", is_old_form=_has_perms_operand
)
def transpose(site: Site) -> Shape | None:
    perms = site.attribute("perms", Array).values
    shape = _input(site, PERMS_LENGTH, "perms", len(perms))
    if sorted(perms) != list(range(len(perms))):
        site.fail(PERMUTATION, f"perms is {show(perms)}")
    if site.elements[0] in BLOCK_SCALED and perms[-1:] != (len(perms) - 1,):
        site.report(BLOCK_AXIS, f"perms is {show(perms)}")
    return site.gives(TRANSPOSE_RESULT, tuple([shape[axis] for axis in perms]))


@evaluates("transpose")
def evaluate_transpose(site: Site, x: Result) -> Result:
    return moved(lambda values: values.transpose(site.attribute("perms", Array).values), x)
