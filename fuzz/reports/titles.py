"""What a finding is called."""

from fuzz.dedup.signature import alias_of, operators_of, violation_of
from fuzz.reduction.blame import pass_of
from oracles.case import Failure, Observation
from oracles.kinds import Kind

_TITLE_LENGTH = 140


def title_of(seen: Observation, failure: Failure) -> str:
    ops = ", ".join(operators_of(seen, failure)) or "the input"
    place = pass_of(seen) or ("the printer" if seen.case.round_trip else "the verifier")
    match failure.kind:
        case Kind.MISSING_CHECK:
            title = f"{place} accepts {ops} against {failure.signature}: {failure.summary}"
        case Kind.FALSE_REJECT:
            title = f"{place} refuses {ops}: {failure.summary}"
        case Kind.CRASH | Kind.HANG if odd := _oddity(seen, failure):
            title = f"{ops} ({odd}) in {place}: {failure.summary}"
        case _:
            title = f"{ops} in {place}: {failure.summary}"
    return title if len(title) <= _TITLE_LENGTH else title[: _TITLE_LENGTH - 3] + "..."


def _oddity(seen: Observation, failure: Failure) -> str | None:
    """A signal's name alone would give many crashes one title."""
    alias, violation = alias_of(seen, failure), violation_of(seen, failure)
    return alias.rpartition(" | ")[2] if alias else violation.rule.id if violation else None
