"""Fewer functions, and no calls, modules or regions around what matters."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from fuzz.reduction.step import Phase, Step, changed, on_function
from ir.attributes import Raw
from ir.edit import fresh_names, rewrite, values_in
from ir.program import Block, Op, Program, Value, function, walk
from oracles.case import Case
from oracles.meaning import functions_of

T = TypeVar("T")


def without_runs(items: Sequence[T]) -> Iterator[list[T]]:
    """The items less a half, then less a quarter, and so on down to less one."""
    length = len(items) // 2
    while length:
        for start in reversed(range(0, len(items), length)):
            yield [*items[:start], *items[start + length :]]
        length //= 2


def fewer_functions(case: Case) -> Iterator[Case]:
    ops = case.program.ops
    for index, op in enumerate(ops):
        if op.name == "builtin.module" and op.regions:
            inner = op.regions[0].ops
            yield replace(case, program=Program((*ops[:index], *inner, *ops[index + 1 :])))
    for one in functions_of(case.program) if len(ops) > 2 else ():
        yield replace(case, program=Program((one,)))
    for kept in without_runs(ops):
        yield replace(case, program=Program(tuple(kept)))


def inline_calls(case: Case, caller: Op) -> Iterator[Case]:
    callees = {Raw(f"@{op.attributes['sym_name']}"): op for op in functions_of(case.program)}
    for call in walk((caller,)):
        symbol = call.attributes.get("callee")
        callee = callees.get(symbol) if isinstance(symbol, Raw) else None
        if callee is None or any(op.name == "func.call" for op in walk((callee,))):
            continue
        names = fresh_names(caller)
        values = {value.name: Value(next(names), value.type) for value in values_in((callee,))}
        values |= paired(callee.regions[0].arguments, call.operands)
        *body, end = rewrite(callee, values).regions[0].ops
        inlined = rewrite(caller, paired(call.results, end.operands), {id(call): body})
        yield changed(case, caller, inlined)


def paired(old: Sequence[Value], new: Sequence[Value]) -> dict[str, Value]:
    return {value.name: replacement for value, replacement in zip(old, new, strict=False)}


def region_alone(case: Case, outer: Op) -> Iterator[Case]:
    """The inside of a region, as the body of the function."""
    for op in walk(outer.regions[0].ops):
        for region in op.regions:
            if len(region.ops) > 1:
                defined = {value.name for value in values_in(region.ops)}
                used = [value for inner in walk(region.ops) for value in inner.operands]
                free = tuple(dict.fromkeys(value for value in used if value.name not in defined))
                name = str(outer.attributes["sym_name"])
                inside = function(name, free, region.ops[:-1], region.ops[-1].operands)
                # A loop's state starts as its operands.
                starts = zip(reversed(region.arguments), reversed(op.operands), strict=False)
                data = {own.name: case.inputs[v.name] for own, v in starts if v.name in case.inputs}
                yield changed(case, outer, inside, data)


def plain_function(case: Case, old: Op) -> Iterator[Case]:
    if len(old.attributes) > 1:
        yield changed(case, old, replace(old, attributes={"sym_name": old.attributes["sym_name"]}))
    body = old.regions[0]
    *ops, end = body.ops
    for value in end.operands if len(end.operands) > 1 else ():
        fewer = Block(body.arguments, (*ops, replace(end, operands=(value,))))
        yield changed(case, old, replace(old, regions=(fewer,)))


STEPS = [
    Step(Phase.STRUCTURE, fewer_functions),
    on_function(Phase.STRUCTURE, inline_calls),
    on_function(Phase.STRUCTURE, region_alone),
    on_function(Phase.TRAITS, plain_function),
]
