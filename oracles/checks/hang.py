"""The compiler ran past a limit on a tiny input."""

from oracles.case import Failure, Observation
from oracles.driver.outcomes import Exceeded
from oracles.kinds import Kind
from oracles.sizes import is_tiny


def check(seen: Observation) -> Failure | None:
    outcome = seen.compiled or seen.verified
    if not isinstance(outcome, Exceeded) or not is_tiny(seen.case.program):
        return None
    # An endless loop may meet any of the limits first, so the key names none.
    summary = f"runs past the {outcome.limit} limit"
    return Failure(Kind.HANG, "no end", summary, outcome.log, seen.compiled is not None)
