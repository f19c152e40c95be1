"""What a reduction step is, and what steps have in common."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from ir.attributes import Dense
from ir.edit import constants_in, is_constant, prune, rewrite, with_function
from ir.program import TERMINATORS, Op, Program, Value, walk
from ir.types import Tensor
from oracles.case import Case
from oracles.meaning import functions_of, inferred_results
from oracles.spec.operators import OPERATORS
from oracles.spec.verifier import NoShape


class Phase(IntEnum):
    TEXT = 0  # for a case that is not understood
    BULK = 1  # cuts a whole model down to a case that is cheap to try
    PASSES = 2  # which passes are needed; each candidate takes a process of its own
    STRUCTURE = 3  # which operators are needed
    TRAITS = 4  # which properties of their operands are needed
    SIZE = 5  # only makes the case easier to read


class Step(NamedTuple):
    phase: Phase
    candidates: Callable[[Case], Iterator[Case]]


def on_function(phase: Phase, change: Callable[[Case, Op], Iterator[Case]]) -> Step:
    """A step that works on the function that matters most."""

    def candidates(case: Case) -> Iterator[Case]:
        for function in functions_of(case.program)[:1]:
            yield from change(case, function)

    return Step(phase, candidates)


def changed(case: Case, old: Op, new: Op, inputs: Mapping[str, Dense] | None = None) -> Case:
    """The case with a function replaced, less the constants and arguments that fall idle."""
    program = with_function(case.program, old, prune(new, is_constant))
    return replace(case, program=program, inputs={**case.inputs, **(inputs or {})})


def main_ops(program: Program) -> list[Op]:
    """The operations that do something, as opposed to holding constants or giving structure."""
    return [
        op
        for op in walk(program.ops)
        if not is_constant(op)
        and op.name not in TERMINATORS
        and op.name not in ("func.func", "builtin.module")
    ]


@cache
def parameters_of(name: str) -> Sequence[int]:
    """The positions of the operands that are normally constant. A table is data like any other."""
    return OPERATORS[name].constant_operands if name in OPERATORS and name != "tosa.table" else ()


def inferred(op: Op, operands: list[Value], constants: Mapping[str, Dense]) -> list[Value]:
    try:
        return inferred_results(op, operands, constants)
    except NoShape:
        return []


def reinferred(function: Op) -> Op:
    """The function with its static result sizes worked out anew, and the dynamic ones left so."""
    constants = constants_in((function,))
    changes: dict[str, Value] = {}
    for op in walk(function.regions[0].ops):
        operands = [changes.get(value.name, value) for value in op.operands]
        for old, new in zip(op.results, inferred(op, operands, constants), strict=False):
            assert isinstance(new.type, Tensor)
            was = old.type.shape if isinstance(old.type, Tensor) else None
            now = new.type.shape or ()
            if was is not None and len(was) == len(now):
                now = tuple(a and (b or a) for a, b in zip(was, now, strict=True))
            if was is not None:
                changes[old.name] = Value(old.name, Tensor(now, new.type.element))
    return rewrite(function, changes)
