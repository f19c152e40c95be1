"""A pass that approximates functions may be less exact than the spec, but not grossly wrong."""

from dataclasses import replace

from ir.edit import is_constant
from oracles.case import Case
from oracles.inputs import Run
from oracles.meaning import functions_of, lossy_pass
from oracles.passes import row_of
from oracles.spec.interpreter import Result
from oracles.spec.lazy import np

TOLERANCE = 0.05  # of a value, or of 1 if that is more


def can_compare_roughly(case: Case) -> bool:
    """Only one operator on constants, as its users or extreme inputs could magnify its error."""
    exact = tuple(
        step for step in case.pipeline if step.lossy or not row_of(step.name).approximates
    )
    if lossy_pass(exact) or len(functions := functions_of(case.program)) != 1:
        return False
    body = functions[0].regions[0]
    operators = [op for op in body.ops[:-1] if not is_constant(op)]
    return not body.arguments and len(operators) == 1 and not operators[0].regions


def roughly(run: Run) -> Run:
    return replace(run, expected=tuple(map(_widened, run.expected)))


def _widened(result: Result) -> Result:
    if not result.is_float:
        return result
    allowed = result.slack + TOLERANCE * np.maximum(abs(result.values), 1)
    error = np.where(np.isfinite(result.values), allowed, np.inf)
    return Result(result.type, result.values, error, result.scalar)
