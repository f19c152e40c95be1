"""A compiler's rightful diagnostics, which are the seeds of tests."""

from oracles.case import Failure, Observation
from oracles.diagnostics import diagnostic_key
from oracles.driver.outcomes import Rejected
from oracles.kinds import Kind


def rejection_of(seen: Observation) -> Rejected | None:
    validated = seen.case.pipeline == seen.compiler.validator
    outcome = seen.compiled if validated and seen.compiled else seen.verified
    return outcome if isinstance(outcome, Rejected) else None


def refusal_of(seen: Observation) -> Failure | None:
    """A right refusal, in the shape of a wrong one so that the reducer can preserve it."""
    if not seen.verdict.violations or not (rejection := rejection_of(seen)):
        return None
    if not rejection.message.startswith("'tosa."):
        return None
    key = diagnostic_key(rejection.message)
    return Failure(Kind.FALSE_REJECT, key, rejection.message, "", seen.compiled is not None)


def is_lone(rejection: Rejected) -> bool:
    """A test has to expect every diagnostic, so only a lone one makes a simple test."""
    return sum(rejection.log.count(f" {word}: ") for word in ("error", "note", "warning")) == 1
