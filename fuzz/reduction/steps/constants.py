"""Arguments in place of constant data, constants in place of parameters, and plainer constants."""

from collections.abc import Iterator
from dataclasses import replace

from fuzz.reduction.step import Phase, changed, on_function, parameters_of
from ir.attributes import Dense
from ir.edit import constant, constants_in, is_constant, map_ops, rewrite, with_arguments
from ir.program import Block, Op, Value, walk
from ir.types import Tensor
from oracles.case import Case
from oracles.samples import pool


def _parameters(function: Op) -> set[str]:
    return {
        op.operands[index].name
        for op in walk((function,))
        for index in parameters_of(op.name)
        if index < len(op.operands)
    }


def to_arguments(case: Case, function: Op) -> Iterator[Case]:
    data, parameters = constants_in((function,)), _parameters(function)
    sources = [
        op
        for op in function.regions[0].ops
        if is_constant(op) and op.results and op.results[0].name not in parameters
        if isinstance(op.results[0].type, Tensor) and op.results[0].name in data
    ]
    for group in [sources, *([op] for op in sources)] if sources else ():
        without = rewrite(function, {}, {id(op): () for op in group})
        new = with_arguments(without, [op.results[0] for op in group])
        yield changed(
            case, function, new, {op.results[0].name: data[op.results[0].name] for op in group}
        )


def fix_parameters(case: Case, function: Op) -> Iterator[Case]:
    body, parameters = function.regions[0], _parameters(function)
    found = [v for v in body.arguments if v.name in parameters and v.name in case.inputs]
    for group in [found, *([value] for value in found)] if found else ():
        ops = [
            constant(
                Value(name, Tensor(case.inputs[name].type.shape, type.element)), case.inputs[name]
            )
            for name, type in group
            if isinstance(type, Tensor)
        ]
        fixed = {op.results[0].name: op.results[0] for op in ops}
        block = Block(tuple(v for v in body.arguments if v.name not in fixed), (*ops, *body.ops))
        yield changed(case, function, rewrite(replace(function, regions=(block,)), fixed))


def plain_constants(case: Case, function: Op) -> Iterator[Case]:
    def inline(op: Op) -> Op:
        data = next(iter(op.attributes.values()), None)
        if is_constant(op) and op.results and isinstance(data, Dense):
            return constant(op.results[0], replace(data, resource=False))
        return op

    if (plain := map_ops(function, inline)) != function:
        yield changed(case, function, plain)


def simple_data(case: Case, function: Op) -> Iterator[Case]:
    """A splat of one of the values, and then of 0 or 1."""

    def splats(data: Dense) -> list[Dense]:
        simplest = pool(data.type.element, "small")[:2]
        if len(data.values) <= 1:
            options = () if not data.values or data.values[0] in simplest else simplest
        else:
            options = tuple(dict.fromkeys(data.values))[:4]
        return [replace(data, values=(value,)) for value in options]

    constants = constants_in((function,))
    for op in walk((function,)):
        if (
            op.results
            and isinstance(op.results[0].type, Tensor)
            and op.results[0].name in constants
        ):
            for data in splats(constants[op.results[0].name]):
                simpler = replace(op, attributes=dict.fromkeys(op.attributes, data))
                yield changed(case, function, rewrite(function, {}, {id(op): [simpler]}))


STEPS = [
    on_function(Phase.TRAITS, plain_constants),
    on_function(Phase.TRAITS, to_arguments),
    on_function(Phase.TRAITS, fix_parameters),
    on_function(Phase.SIZE, simple_data),
]
