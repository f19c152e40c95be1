"""A pass turned accepted input into IR that does not verify, parse or validate."""

from oracles.case import Failure, Observation
from oracles.consistency import holds_together
from oracles.diagnostics import diagnostic_key
from oracles.driver.compiler import is_validation
from oracles.driver.outcomes import Accepted, Crashed, Rejected
from oracles.kinds import Kind
from oracles.passes import is_lowering

UNPARSABLE = "the output does not parse again: "


def check(seen: Observation) -> Failure | None:
    failure = _failure(seen)
    # A pass that brings a contradiction to light has not made it.
    return failure if failure and holds_together(seen.case.program) else None


def _failure(seen: Observation) -> Failure | None:
    if isinstance(seen.compiled, Rejected):
        if seen.output_unverifiable:
            return _invalid("the output does not verify: ", seen.compiled)
        validated_later = any(map(is_validation, seen.case.pipeline))
        if validated_later and isinstance(seen.validated, Accepted) and _by_validator(seen):
            return _invalid("the output no longer validates: ", seen.compiled)
    elif isinstance(seen.reread, Rejected):
        return _invalid(UNPARSABLE, seen.reread)
    elif isinstance(seen.reread, Crashed):
        return _invalid(UNPARSABLE, Rejected(seen.reread.crash.reason, log=seen.reread.log))
    return None


def _by_validator(seen: Observation) -> bool:
    """Only a lowering refuses by itself; any other refusal is the validator's."""
    others = [step.name for step in seen.case.pipeline if not is_validation(step)]
    return bool(others) and not any(map(is_lowering, others))


def _invalid(what: str, refusal: Rejected) -> Failure:
    key = diagnostic_key(refusal.message)
    return Failure(Kind.INVALID_OUTPUT, key, what + refusal.message, refusal.log)
