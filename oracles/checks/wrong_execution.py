"""Lowered and run, a program does not compute what the spec says."""

from oracles.case import Evidence, Failure, Observation
from oracles.kinds import Kind

_DIES, _CHANGED = "dies when run", "value changed when run"


def check(seen: Observation) -> Failure | None:
    if seen.execution is None:
        return None
    run, actual, log = seen.execution
    if actual is None:
        key, difference = _DIES, "the compiled code crashes or does not end"
    elif found := seen.execution.difference:
        key, difference = _CHANGED, found
    else:
        return None
    evidence = Evidence(run, actual or (), difference)
    return Failure(Kind.WRONG_RESULT, key, difference, log, evidence=evidence)


def was_run(failure: Failure) -> bool:
    return failure.signature in (_DIES, _CHANGED)
