"""Runs a finding's case again, on any compiler, and moves its state on."""

from dataclasses import dataclass, replace

from corpus.records import Finding, Sighting, State, Status
from corpus.store import now
from fuzz.case_files import stored_case
from fuzz.investigation import FLAKY_TRIES
from fuzz.signatures import signature_of
from fuzz.triggers import Trigger, trigger_of
from oracles.case import Case, Observation, Symptom
from oracles.checks import diagnose
from oracles.driver.alone import Alone
from oracles.driver.compiler import Compiler
from oracles.driver.outcomes import Accepted, Rejected
from oracles.driver.passes import to_flags
from oracles.kinds import Kind
from oracles.observe import observe
from oracles.spec.rules import RULES


@dataclass(frozen=True)
class Replayed:
    status: Status
    trigger: Trigger | None = None  # of the failure, with its signature on this build


_NOT_APPLICABLE = Replayed(Status.NOT_APPLICABLE)
_IF_FAILING = {State.NEW: State.KNOWN, State.REGRESSED: State.KNOWN, State.FIXED: State.REGRESSED}


def replay(sighting: Sighting, compiler: Compiler) -> Replayed:
    case = stored_case(sighting, compiler)
    if case is None or any(step.name not in compiler.passes for step in case.pipeline):
        return _NOT_APPLICABLE
    rule = RULES.get(sighting.rule or "")
    if sighting.kind is Kind.MISSING_CHECK and (not rule or rule.since > compiler.spelling.release):
        return _NOT_APPLICABLE
    respelled = [replace(case, verbatim=None)] if case.program.ops else []
    # A crash may need the very text, as one in the parser does.
    forms = respelled + ([case] if sighting.kind is Kind.CRASH else [])
    first = None
    for form in forms * (FLAKY_TRIES if sighting.reproduction_rate < 1 else 1):
        (seen,) = observe([form], Alone(compiler))
        symptom = diagnose(seen) if seen else None
        if seen and symptom and _is_the_finding(symptom, sighting):
            return Replayed(Status.FAILS, trigger_of(seen, symptom, signature_of(seen, symptom)))
        if form is forms[0]:
            first = seen
    return Replayed(Status.PASSES) if first and _was_tested(first, sighting) else _NOT_APPLICABLE


def _is_the_finding(symptom: Symptom, sighting: Sighting) -> bool:
    same_rule = symptom.kind is not Kind.MISSING_CHECK or symptom.key == sighting.rule
    return symptom.kind is sighting.kind and same_rule


def _was_tested(seen: Observation, sighting: Sighting) -> bool:
    """Whether the case got as far as its bug, or was stopped for a reason that mends it."""
    if isinstance(seen.verified, Rejected):
        rightly = bool(seen.verdict.violations) and not seen.verdict.unknown
        return rightly or (sighting.kind is Kind.FALSE_REJECT and bool(sighting.rule))
    if sighting.kind is Kind.MISSING_CHECK:
        return isinstance(seen.compiled, Rejected) and takes_flags(seen.case, seen.compiler)
    if isinstance(seen.compiled, Rejected):
        return takes_flags(seen.case, seen.compiler)
    if seen.case.executed:
        return seen.execution is not None
    return isinstance(seen.verified, Accepted)


def takes_flags(case: Case, compiler: Compiler) -> bool:
    return compiler.run([*to_flags(case.pipeline), *case.extra_flags], "").returncode == 0


def after_replay(finding: Finding, statuses: dict[str, Status], aliases: list[str]) -> Finding:
    """`statuses` is by compiler label, oldest first. The newest that can say the case decides."""
    decisive = [status for status in statuses.values() if status is not Status.NOT_APPLICABLE]
    state, last_seen = finding.state, finding.last_seen
    if decisive[-1:] == [Status.FAILS]:
        state, last_seen = _IF_FAILING.get(state, state), now()
    elif decisive and state is not State.MUTED and Status.FAILS not in decisive:
        state = State.FIXED
    elif state is State.NEW:
        state = State.KNOWN
    return replace(_with_statuses(finding, statuses, aliases), state=state, last_seen=last_seen)


def with_answers(finding: Finding, answers: dict[str, Replayed]) -> Finding:
    """Notes what each compiler does with a case that was just seen, leaving the state alone."""
    statuses = {label: answer.status for label, answer in answers.items()}
    aliases = [answer.trigger.signature for answer in answers.values() if answer.trigger]
    return _with_statuses(finding, statuses, aliases)


def _with_statuses(finding: Finding, statuses: dict[str, Status], aliases: list[str]) -> Finding:
    *older, newest = statuses.values()
    return replace(
        finding,
        releases=finding.releases | statuses,
        signatures=tuple(dict.fromkeys([*finding.signatures, *aliases])),
        regression=newest is Status.FAILS and Status.PASSES in older
        if older
        else finding.regression,
    )
