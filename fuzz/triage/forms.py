"""The forms in which one program is tried."""

from dataclasses import replace

from fuzz.triage.arguments import noted_inputs
from fuzz.triage.sources import Source
from fuzz.triage.weights import runnable, unwrapped
from ir.attributes import Dense
from ir.edit import with_function
from ir.program import Block, Op, Program
from ir.types import Tensor
from oracles.case import Case
from oracles.fitting import fitting_inputs
from oracles.inputs import predictable_runs
from oracles.meaning import functions_of
from oracles.printed import runs_by_itself
from oracles.spec.printing import prints, returning_prints

INPUT_ATTEMPTS = 60
_GUESSES = 8


def plain_form(source: Source, is_small: bool) -> Case:
    """The program as the oracles like it: with all its weights, and returning what it printed.

    A large one gets no random inputs, as it is compared piece by piece.
    """
    program = returning_prints(_runnable(source.program))
    inputs = noted_inputs(source.text) or (_fitting_inputs(program) if is_small else {})
    return Case(program, inputs=inputs, attempts=INPUT_ATTEMPTS * is_small)


def printing_form(source: Source, entry: str | None) -> Case | None:
    """The program with its own calls to print, if the runner can be started on it."""
    program = _runnable(source.program)
    functions = [f for f in functions_of(program) if entry in (None, f.attributes["sym_name"])]
    if not functions or not prints(program):
        return None
    main = _as_main(functions[0])
    program = with_function(program, functions[0], main)
    is_alone = sum(op.attributes.get("sym_name") == "main" for op in program.ops) == 1
    return Case(program) if is_alone and runs_by_itself(program, main) else None


def _runnable(program: Program) -> Program:
    """A module that names a TOSA target stays, as the validator needs it."""
    names_target = any(key.startswith("tosa.") for op in program.ops for key in op.attributes)
    return runnable(program if names_target else unwrapped(program))


def _as_main(function: Op) -> Op:
    *ops, end = function.regions[0].ops
    body = Block(function.regions[0].arguments, (*ops, replace(end, operands=())))
    return replace(function, attributes={"sym_name": "main"}, regions=(body,))


def _fitting_inputs(program: Program) -> dict[str, Dense]:
    """Only where dynamic sizes must agree, and guesses do not."""
    for function in functions_of(program)[:1]:
        types = [argument.type for argument in function.regions[0].arguments]
        is_dynamic = any(isinstance(type, Tensor) and not type.is_static for type in types)
        if is_dynamic and not any(predictable_runs(program, function, {}, _GUESSES)):
            return fitting_inputs(program, function)
    return {}
