"""Changes to programs. Value names are unique only within a function, so each works on one."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count

from ir.attributes import Dense
from ir.elements import describe
from ir.program import CONSTANTS, Block, Op, Program, Value, walk
from ir.types import ShapeType, Tensor


def values_in(ops: tuple[Op, ...]) -> Iterator[Value]:
    """Every value that is defined."""
    for op in walk(ops):
        yield from op.results
        for region in op.regions:
            yield from region.arguments


def constants_in(ops: tuple[Op, ...]) -> dict[str, Dense]:
    """The data of each constant, by the name of its value."""
    return {
        op.results[0].name: data
        for op in walk(ops)
        if op.name in CONSTANTS and op.results
        for data in op.attributes.values()
        if isinstance(data, Dense)
    }


def fresh_names(function: Op) -> Iterator[str]:
    taken = {value.name for value in values_in((function,))}
    yield from (name for number in count() if (name := f"%v{number}") not in taken)


def constant(result: Value, data: Dense) -> Op:
    name = "tosa.const_shape" if isinstance(result.type, ShapeType) else "tosa.const"
    return Op(name, (), (result,), {"values": data})


def storage(element: str) -> str:
    """The type in which a constant of this element type holds its data."""
    kind, bits, low, _ = describe(element)
    return element if kind != "quantized" else f"i{bits}" if low else f"ui{bits}"


def shape_data(values: Sequence[int]) -> Dense:
    return Dense(Tensor((len(values),), "index"), tuple(values))


def rewrite(
    op: Op,
    values: Mapping[str, Value],
    replacements: Mapping[int, Sequence[Op]] | None = None,
) -> Op:
    """`op` with values replaced by name, and with the operations inside it replaced by `id`."""
    if not op.regions:
        for value in op.results + op.operands:
            if value.name in values:
                break
        else:
            return op
    # No inner function here or in `prune`: one that calls itself leaves a cycle to be collected.
    regions = []
    for block in op.regions:
        ops = block.ops
        if replacements:
            ops = tuple([new for old in ops for new in replacements.get(id(old), (old,))])
        if values or any(inner.regions for inner in ops):
            ops = tuple([rewrite(inner, values, replacements) for inner in ops])
        regions.append(Block(_mapped(block.arguments, values), ops))
    operands, results = _mapped(op.operands, values), _mapped(op.results, values)
    return Op(op.name, operands, results, op.attributes, tuple(regions), op.line)


def _mapped(old: tuple[Value, ...], values: Mapping[str, Value]) -> tuple[Value, ...]:
    return tuple([values.get(value.name, value) for value in old]) if old and values else old


def map_ops(op: Op, change: Callable[[Op], Op]) -> Op:
    """`change` applied to every operation, inner ones first."""
    if op.regions:
        regions = tuple(
            Block(region.arguments, tuple([map_ops(inner, change) for inner in region.ops]))
            for region in op.regions
        )
        op = replace(op, regions=regions)
    return change(op)


def with_arguments(function: Op, added: Sequence[Value]) -> Op:
    body = function.regions[0]
    return replace(function, regions=(Block((*body.arguments, *added), body.ops),))


def with_function(program: Program, old: Op, new: Op) -> Program:
    return Program(tuple([new if op is old else op for op in program.ops]))


def prune(function: Op, removable: Callable[[Op], bool]) -> Op:
    """Drops the arguments, and the removable operations, whose values nothing uses."""
    used: set[str] = set()
    body = _pruned(function.regions[0], removable, used)
    arguments = tuple([argument for argument in body.arguments if argument.name in used])
    attributes = function.attributes
    if "arg_attrs" in attributes and arguments != body.arguments:
        attributes = {name: value for name, value in attributes.items() if name != "arg_attrs"}
    return Op(function.name, (), (), attributes, (Block(arguments, body.ops),), function.line)


def _pruned(block: Block, removable: Callable[[Op], bool], used: set[str]) -> Block:
    kept = []
    for op in reversed(block.ops):
        if op.results and removable(op) and used.isdisjoint([r.name for r in op.results]):
            continue
        if op.regions:
            op = replace(op, regions=tuple([_pruned(each, removable, used) for each in op.regions]))
        used.update([value.name for value in op.operands])
        kept.append(op)
    return Block(block.arguments, tuple(reversed(kept)))


def is_constant(op: Op) -> bool:
    return op.name in CONSTANTS
