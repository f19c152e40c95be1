"""Reasoning about shapes whose sizes, or rank, may be unknown. An unknown size is at least 1."""

from collections.abc import Sequence
from math import prod

from ir.types import Shape, ShapeType, Tensor, Type


def show(shape: Sequence[int | None] | None) -> str:
    if shape is None:
        return "[*]"
    return f"[{', '.join('?' if size is None else str(size) for size in shape)}]"


def show_type(type: Type) -> str:
    if isinstance(type, Tensor):
        return f"{show(type.shape)} of {type.element}"
    return f"a shape of rank {type.rank}" if isinstance(type, ShapeType) else type


def compatible(first: Shape | None, second: Shape | None) -> bool:
    """Whether one tensor could have both shapes."""
    if first is None or second is None or first == second:
        return True
    return len(first) == len(second) and all(
        a == b or a is None or b is None for a, b in zip(first, second, strict=True)
    )


def merge(first: Shape | None, second: Shape | None) -> Shape | None:
    """All that two compatible shapes say."""
    if first is None or second is None or first == second:
        return second if first is None else first
    return tuple([b if a is None else a for a, b in zip(first, second, strict=True)])


def is_static(shape: Shape | None) -> bool:
    return shape is not None and None not in shape


def least_count(shape: Shape | None) -> int:
    """The product of the known sizes. The number of elements is a multiple of it."""
    return prod([size for size in shape or () if size is not None])


def same_count_possible(first: Shape | None, second: Shape | None) -> bool:
    one, other = least_count(first), least_count(second)
    if one == other:
        return True
    if is_static(first):
        return not is_static(second) and other != 0 and one % other == 0
    return not is_static(second) or (one != 0 and other % one == 0)


def with_size(shape: Shape, axis: int, size: int | None) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])
