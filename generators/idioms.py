"""Groups of operators that front ends emit, and that rewrites therefore look for.

Their attributes have to agree, so picking each operator by itself would seldom give one.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate

from generators.builder import Builder, axis_attribute, element_of, sizes_of
from generators.graph import apply, extend, input_for
from generators.registry import full_name
from generators.style import Scope
from ir.attributes import Array
from ir.edit import storage
from ir.program import Value
from oracles.samples import extremes, pool

Idiom = Callable[[Builder, bool], Value]

_WINDOWS = ("tosa.conv2d", "tosa.depthwise_conv2d", "tosa.max_pool2d", "tosa.avg_pool2d")
_ELEMENTWISE = frozenset(
    map(full_name, ("abs", "add", "cast", "clamp", "exp", "maximum", "mul", "negate", "rescale"))
)


def _explicit_padding(b: Builder, off_spec_types: bool) -> Value:
    """An image is padded, mostly as the operator that follows could have done itself."""
    choices = b.choices
    name = choices.pick([name for name in _WINDOWS if name in b.scope.operators])
    x = input_for(b, name, 4, off_spec_types)
    element = element_of(x)
    padding = [0, 0, *[choices.pick((1, 0, 1, 2)) for _ in range(4)], 0, 0]
    if choices.percent(15):
        padding[choices.pick((0, 1, 6, 7))] = 1
    values = pool(storage(element), "edge")
    neutral = values[0]
    if name == "tosa.max_pool2d":
        lowest = extremes(storage(element))[0]
        neutral = choices.pick((min(v for v in values if v > lowest), lowest, lowest))
    filler = choices.pick(values) if choices.percent(20) else neutral
    padded = b.emit("tosa.pad", (x, b.shape(padding), b.parameter(element, filler)), element)
    return apply(b, name, padded)


def _change_of_layout(b: Builder, off_spec_types: bool) -> Value:
    """Operators that ignore the layout stand between a transpose and its inverse."""
    choices, whole = b.choices, b.scope
    x = input_for(b, "tosa.transpose", choices.between(2, 4), off_spec_types)
    order = tuple(choices.shuffled(range(len(sizes_of(x)))))
    inverse = tuple(map(order.index, range(len(order))))

    def transposed(value: Value, perms: tuple[int, ...]) -> Value:
        return b.emit("tosa.transpose", (value,), element_of(value), {"perms": Array(perms, "i32")})

    result = transposed(x, order)
    if "tosa.add" in whole.operators and element_of(x) in ("i32", "f32") and choices.percent(50):
        other = b.tensor(sizes_of(x), element_of(x))
        if "tosa.reshape" in whole.operators and choices.percent(40):  # as a bias is broadcast
            sizes = [1] * len(order)
            axis = choices.below(len(order))
            sizes[axis] = sizes_of(result)[axis]
            bias = b.tensor((sizes[axis],), element_of(x))
            other = b.emit("tosa.reshape", (bias, b.shape(sizes)), element_of(x))
        else:
            other = transposed(other, order)
        result = b.emit("tosa.add", (result, other), element_of(x))
    if between := whole.operators & _ELEMENTWISE:
        b.scope = Scope(between, whole.release)
        for _ in range(choices.below(3)):
            result = extend(b, result, off_spec_types)
        b.scope = whole
    return transposed(result, inverse) if len(sizes_of(result)) == len(order) else result


def _split(b: Builder, off_spec_types: bool) -> Value:
    """What was joined is taken apart again, mostly at the seams."""
    choices = b.choices
    x = input_for(b, "tosa.concat", choices.between(1, 4), off_spec_types)
    sizes, element = sizes_of(x), element_of(x)
    axis = choices.below(len(sizes))
    lengths = [sizes[axis], *[choices.between(1, 3) for _ in range(choices.between(1, 2))]]

    def along(number: int, others: tuple[int, ...]) -> tuple[int, ...]:
        return (*others[:axis], number, *others[axis + 1 :])

    parts = (x, *[b.tensor(along(length, sizes), element) for length in lengths[1:]])
    joined = b.emit("tosa.concat", parts, element, {"axis": axis_attribute(axis)})
    for start, length in zip(accumulate(lengths, initial=0), lengths, strict=False):
        early = int(start > 0 and choices.percent(20))
        starts, size = along(start - early, (0,) * len(sizes)), along(length, sizes)
        part = b.emit("tosa.slice", (joined, b.shape(starts), b.shape(size)), element)
    return part


@lru_cache(maxsize=64)
def idioms_in(scope: Scope) -> tuple[Idiom, ...]:
    """Those that the scope allows and, if it favours some operators, that have one of them."""
    windows = scope.operators.intersection(_WINDOWS)
    needs: dict[Idiom, set[str]] = {
        _explicit_padding: {"tosa.pad", *(windows or _WINDOWS)},
        _change_of_layout: {"tosa.transpose"},
        _split: {"tosa.concat", "tosa.slice"},
    }
    return tuple(
        idiom
        for idiom, names in needs.items()
        if names <= scope.operators and (not scope.favoured or names & scope.favoured)
    )
