"""A pass changed what a program computes, or gave a value a shape that it does not have."""

from oracles.case import Evidence, Failure, Observation
from oracles.driver.outcomes import Accepted
from oracles.kinds import Kind


def check(seen: Observation) -> Failure | None:
    if seen.interpretation is None or not isinstance(seen.compiled, Accepted):
        return None
    run, actual, log = seen.interpretation
    if actual is None:
        key, difference = "meaning lost", f"the output has no meaning on these inputs: {log}"
    elif found := seen.interpretation.difference:
        key, difference = "value changed", found
    else:
        return None
    evidence = Evidence(run, actual or (), difference)
    return Failure(Kind.WRONG_RESULT, key, difference, seen.compiled.output, evidence=evidence)
