"""Users' own programs as raw material."""

from collections.abc import Iterator

from generators.choices import Choices
from generators.dynamic_types import hide_sizes
from generators.faults import inject
from ir.edit import with_function
from ir.program import Program, walk


def split_functions(program: Program) -> Iterator[Program]:
    """A program for each function that has TOSA in it, unless they call each other."""
    ops = program.ops
    if len(ops) == 1 and ops[0].name == "builtin.module" and ops[0].regions:
        ops = ops[0].regions[0].ops
    functions = [op for op in ops if op.name == "func.func" and op.regions and op.regions[0].ops]
    others = tuple(op for op in ops if op.name != "func.func")
    calls = any(op.name == "func.call" for op in walk(ops))
    for group in [ops] if calls else [(*others, function) for function in functions]:
        if any(op.name.startswith("tosa.") for op in walk(group)):
            yield Program(group)


def mutate(program: Program, choices: Choices) -> Program:
    function = program.ops[-1]
    if function.name == "func.func" and function.regions and choices.percent(40):
        program = with_function(program, function, hide_sizes(function, choices))
        if choices.percent(60):
            return program
    return inject(program, choices)
