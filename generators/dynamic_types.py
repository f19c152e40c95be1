"""Makes types say less than is known. A valid program stays valid."""

from generators.choices import Choices
from ir.edit import rewrite
from ir.program import CONSTANTS, Op, Value, walk
from ir.types import Tensor

# These tie their types to their attributes or to each other, by rules that are not TOSA's.
_RIGID = frozenset({"tensor.from_elements", "tensor.collapse_shape", "tensor.expand_shape"})
_NEED_RANKS = frozenset({"tensor.extract", "tensor.reshape"})


def hide_sizes(function: Op, choices: Choices) -> Op:
    """Hides sizes or ranks: of the last results, of one value, or of many."""
    body = function.regions[0]
    fixed: set[str] = set()
    ranked: set[str] = set()
    values = list(body.arguments)
    for op in walk(body.ops):
        if op.name in _RIGID:
            fixed.update([value.name for value in op.operands + op.results])
        elif op.name in _NEED_RANKS:
            ranked.update([value.name for value in op.operands + op.results])
        if op.name not in CONSTANTS:
            values += op.results
    values = [v for v in values if isinstance(v.type, Tensor) and v.name not in fixed]
    if not values:
        return function
    match choices.below(6):
        case 0:
            values = values[-1:]
        case 1:
            values = [choices.pick(values)]
        case 2:
            values = [value for value in values if choices.percent(50)]
        case 3:
            values = values[len(body.arguments) :]
    manner = choices.pick((0, 1, 2, 2, 3, 4, 5, 5))
    axis = choices.below(4)
    changes = {
        value.name: Value(
            value.name, made_dynamic(value, choices, manner, axis, value.name in ranked)
        )
        for value in values
    }
    return rewrite(function, changes)


def made_dynamic(value: Value, choices: Choices, manner: int, axis: int, keep_rank: bool) -> Tensor:
    assert isinstance(value.type, Tensor)
    shape, element = value.type
    if shape is None or (manner == 5 and not keep_rank):
        return Tensor(None, element)
    if manner <= 1 and shape:  # The same axis everywhere, like a batch.
        hidden = axis % len(shape) * manner
        return Tensor((*shape[:hidden], None, *shape[hidden + 1 :]), element)
    if manner in (2, 5):
        return Tensor((None,) * len(shape), element)
    if manner == 4 and not keep_rank and choices.percent(50):
        return Tensor(None, element)
    return Tensor(tuple([None if choices.below(2) else size for size in shape]), element)
