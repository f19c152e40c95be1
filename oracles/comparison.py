"""Works out what a pipeline's output computes: by the interpreter if it can, or else by a run."""

import marshal
import math
from collections.abc import Hashable, Iterable
from itertools import islice

from ir.attributes import Attribute, Dense
from ir.edit import values_in
from ir.parser import ParseError, parse
from ir.program import Op, Program
from ir.spelling import lift
from ir.types import Tensor
from oracles import harness
from oracles.approximations import TOLERANCE, can_compare_roughly, roughly
from oracles.case import Case, Execution, Observation
from oracles.driver.alone import Backend
from oracles.driver.outcomes import Accepted
from oracles.driver.runner import can_run, has_tosa, operations_in
from oracles.execution import Subject, execute_all
from oracles.inputs import MAX_ELEMENTS, Run, predictable_runs
from oracles.meaning import functions_of, has_one_meaning, is_tolerated, lossy_pass
from oracles.passes import TABLE, is_lowering
from oracles.printed import runs_by_itself
from oracles.spec.interpreter import EvaluationError, Malformed, Unpredictable, evaluate
from oracles.spec.operators import OPERATORS
from oracles.spec.printing import prints
from oracles.unchecked import Unchecked

_MAX_RUNS = 60
_SCAFFOLDING = ("tosa.", "func.", "scf.yield")  # readable, if not in the table of operators
_Reason = tuple[Unchecked, str]


class _Expectations:
    """The runs of each function, worked out once for all the pipelines that a program meets."""

    def __init__(self) -> None:
        self._known: dict[Hashable, tuple[list[Run], list[EvaluationError]]] = {}

    def runs(self, seen: Observation, function: Op) -> list[Run]:
        """If there are none, the observation is told why."""
        case = seen.case
        key = id(function), id(case.inputs), case.attempts
        if key not in self._known:
            errors: list[EvaluationError] = []
            program, version = case.program, seen.compiler.target.version
            runs = predictable_runs(program, function, case.inputs, case.attempts, errors, version)
            self._known[key] = list(islice(runs, _MAX_RUNS)), errors
        found, errors = self._known[key]
        if not found:
            seen.unchecked.update([_why_no_run(case, errors)])
        return found


def compare_all(observations: Iterable[Observation], backend: Backend) -> None:
    """For the cases whose output was read again. Each gets a result, or the reason for none."""
    expectations, subjects = _Expectations(), []
    for seen in observations:
        assert isinstance(seen.compiled, Accepted)
        case, output = seen.case, seen.compiled.output
        lowers = any(is_lowering(step.name) for step in case.pipeline)
        if reason := _why_not_comparable(seen):
            seen.unchecked.update([reason])
        elif lowers and not case.executed:
            seen.unchecked[Unchecked.NOT_RUN] = ""
        elif (obstacle := _interpret(seen, output, expectations, lowers)) is None:
            continue
        elif not case.executed:
            seen.unchecked[Unchecked.OUTPUT_NOT_MODELLED] = obstacle
        elif not can_run(seen.compiler):
            seen.unchecked[Unchecked.NO_RUNNER] = ""
        elif runs := _callable_runs(seen, expectations):
            if name := lossy_pass(case.pipeline):
                seen.unchecked[Unchecked.LOSSY] = f"{name}, held only to within {TOLERANCE:.0%}"
                runs = list(map(roughly, runs))
            subjects.append(Subject(seen, output, runs))
    execute_all(subjects, backend)


def _why_not_comparable(seen: Observation) -> _Reason | None:
    if (name := lossy_pass(seen.case.pipeline)) and not can_compare_roughly(seen.case):
        return Unchecked.LOSSY, name
    if not has_one_meaning(seen.verdict):
        first = min(seen.verdict.violations, key=lambda violation: is_tolerated(violation.rule))
        return Unchecked.INVALID_INPUT, f"{first.op.name}: {first.message}"
    return None if functions_of(seen.case.program) else (Unchecked.NO_RESULT, "")


def _why_no_run(case: Case, errors: list[EvaluationError]) -> _Reason:
    if errors and isinstance(errors[-1], Unpredictable | Malformed):
        is_invalid = isinstance(errors[0], Malformed)
        return Unchecked.INVALID_INPUT if is_invalid else Unchecked.UNPREDICTABLE, str(errors[0])
    types = [value.type for value in values_in(case.program.ops) if isinstance(value.type, Tensor)]
    largest = max((math.prod(size or 1 for size in type.shape or ()) for type in types), default=0)
    if largest > MAX_ELEMENTS:
        return Unchecked.TOO_LARGE, f"a tensor of {largest} elements"
    return Unchecked.NOT_MODELLED, str(errors[-1]) if errors else "the type of an argument"


def _callable_runs(seen: Observation, expectations: _Expectations) -> list[Run]:
    program = seen.case.program
    if not prints(program) and not harness.has_runnable_types(program):
        seen.unchecked[Unchecked.TYPE_NOT_RUNNABLE] = ""
        return []
    runs = expectations.runs(seen, function := functions_of(program)[0])
    if runs and not runs[0].expected:
        seen.unchecked[Unchecked.NO_RESULT] = ""
    elif runs and prints(program) and not runs_by_itself(program, function):
        seen.unchecked[Unchecked.NOT_RUN] = "it prints, but the runner cannot start it"
    elif runs and not harness.can_call(runs[0]):
        seen.unchecked[Unchecked.TOO_LARGE] = "an unsigned argument"
    else:
        return runs
    return []


def _interpret(
    seen: Observation, output: str, expectations: _Expectations, lowers: bool
) -> str | None:
    """Gives what keeps the interpreter from saying what the output computes, if anything does."""
    case = seen.case
    may_lower = case.executed or any(step.name not in TABLE for step in case.pipeline)
    operations = operations_in(output) if may_lower else set()
    if foreign := _foreign(operations):
        return foreign
    is_runnable = (
        case.executed and can_run(seen.compiler) and harness.has_runnable_types(case.program)
    )
    if lowers and is_runnable and not has_tosa(operations):
        return "it is no longer TOSA"
    try:
        after = lift(parse(output if "{-#" in output else output + seen.resources))
    except ParseError as error:
        return str(error)
    if outline(after) == outline(case.program):
        return None
    for function in _entry_points(case.program):
        obstacle, compared = None, False
        for run in expectations.runs(seen, function):
            try:
                actual = evaluate(
                    after, run.function, tuple(run.inputs.values()), seen.compiler.target.version
                )
                seen.interpretation, compared = Execution(run, actual, ""), True
            except Malformed as error:
                if lowers:  # The spec does not say what other dialects allow.
                    seen.interpretation = None
                    return str(error)
                seen.interpretation = Execution(run, None, str(error))
            except EvaluationError as error:
                obstacle = str(error)
                continue
            if seen.interpretation.is_wrong:
                return None
        if obstacle and not compared:
            return obstacle
    return None


def _entry_points(program: Program) -> list[Op]:
    """A pass may change a private function to suit its callers."""
    functions = functions_of(program)
    return [op for op in functions if op.attributes.get("sym_visibility") != "private"] or functions


def _foreign(operations: set[str]) -> str | None:
    """An operation that only a run can give a meaning to. Saves parsing lowered code."""
    names = operations - OPERATORS.keys()
    return min((name for name in names if not name.startswith(_SCAFFOLDING)), default=None)


def outline(program: Program) -> Hashable:
    """Equal for programs that differ only in names and in the order of pure operations."""
    return tuple([_outline_of(op, {}) for op in program.ops])


def _as_text(attribute: Attribute) -> Hashable:
    """Not the value itself, since Python hashes -1 and -2 alike, and 0.0 and -0.0."""
    if isinstance(attribute, Dense):
        return attribute.type, marshal.dumps(attribute.values, 2)  # far faster than repr
    return repr(attribute)


def _outline_of(op: Op, outlines: dict[str, int]) -> int:
    parts: list[Hashable] = [op.name, *[outlines.get(value.name) for value in op.operands]]
    parts += [(name, _as_text(value)) for name, value in sorted(op.attributes.items())]
    for region in op.regions:
        for position, argument in enumerate(region.arguments):
            outlines[argument.name] = hash((position, argument.type, *parts))
        inner = [(_outline_of(child, outlines), child) for child in region.ops]
        parts += [outline for outline, child in inner if not child.results]
    outline = hash(tuple(parts))
    for position, result in enumerate(op.results):
        outlines[result.name] = hash((outline, position, result.type))
    return outline
