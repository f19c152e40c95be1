"""Turns users' files into small programs for a campaign to start from."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from fuzz.reduction.body import Body
from fuzz.reduction.resizing import shrunk
from fuzz.triage.pieces import pieces_of
from fuzz.triage.programs import Unread, read_programs
from fuzz.triage.weights import runnable, unwrapped
from generators.seeds import split_functions
from ir.edit import is_constant
from ir.errors import InputError
from ir.program import Program, walk
from ir.spelling import lift
from oracles.case import Case
from oracles.meaning import functions_of
from oracles.sizes import is_tiny
from oracles.spec.printing import returning_prints

_MOST_OPERATORS = 24


def read_seeds(paths: Sequence[Path]) -> tuple[list[Program], list[str]]:
    """The seeds, and why each other chunk gave none. A test folder has some that must not parse."""
    seeds: list[Program] = []
    problems = []
    for item in read_programs(paths):
        if not isinstance(item, Unread):
            program = runnable(returning_prints(unwrapped(lift(item.program))))
            seeds += [seed for each in split_functions(program) for seed in _small_seeds(each)]
        elif item.is_error:
            problems.append(item.reason)
    if paths and not seeds:
        raise InputError(problems[0] if problems else f"{paths[0]}: holds no TOSA program")
    return seeds, problems


def _small_seeds(program: Program) -> Iterator[Program]:
    """A small program as it is, or else a model's distinct pieces, at small sizes."""
    operators = sum(not is_constant(op) for op in walk(program.ops))
    if operators <= _MOST_OPERATORS and is_tiny(program):
        yield program
        return
    outlines = set()
    for body in map(Body, functions_of(program)):
        for piece in pieces_of(body):
            function = body.part(piece.indices, {})
            ops = [op for op in function.regions[0].ops if not is_constant(op)]
            outline = repr([(op.name, op.attributes, [v.type for v in op.operands]) for op in ops])
            if outline not in outlines and all(op.name != "func.call" for op in ops):
                outlines.add(outline)
                yield shrunk(Case(Program((function,)))).program
