"""Lowered and run, a program does not compute what the spec says."""

from oracles.case import Evidence, Failure, Observation
from oracles.kinds import Kind
from oracles.spec.interpreter import first_difference


def check(seen: Observation) -> Failure | None:
    if seen.execution is None:
        return None
    run, actual, log = seen.execution
    if actual is None:
        key, difference = "dies when run", "the compiled code crashes or does not end"
    elif found := first_difference(run.expected, actual):
        key, difference = "value changed when run", found
    else:
        return None
    evidence = Evidence(run, actual or (), difference)
    return Failure(Kind.WRONG_RESULT, key, difference, log, evidence=evidence)
