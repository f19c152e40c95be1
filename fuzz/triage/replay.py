"""Runs a finding's case again, on any compiler, and moves its state on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from corpus.records import Finding, Reproducer, State, Status, now
from fuzz.dedup.features import Trigger, trigger_of
from fuzz.dedup.signature import alias_of, signature_of
from fuzz.reduction.confirm import FLAKY_TRIES
from fuzz.triage.case_file import stored_case
from oracles.case import Case, Observation
from oracles.checks import diagnose
from oracles.driver.alone import Alone
from oracles.driver.batch import Batch
from oracles.driver.compiler import Compiler
from oracles.driver.outcomes import Accepted, Rejected
from oracles.driver.passes import to_flags
from oracles.kinds import Kind
from oracles.observe import observe
from oracles.spec.rules import RULES


@dataclass(frozen=True)
class Replayed:
    status: Status
    trigger: Trigger | None = None  # of the failure
    signatures: tuple[str, ...] = ()  # of the failure, on this build


_NOT_APPLICABLE = Replayed(Status.NOT_APPLICABLE)
_IF_FAILING = {State.NEW: State.KNOWN, State.REGRESSED: State.KNOWN, State.FIXED: State.REGRESSED}


def replay_all(reproducers: Sequence[Reproducer], compiler: Compiler) -> Iterator[Replayed]:
    """A case that still fails in a shared process is spared one of its own."""
    answers: dict[int, Replayed] = {}
    for past_verifier in (False, True):
        cases = {
            index: replace(case, verbatim=None)
            for index, reproducer in enumerate(reproducers)
            if reproducer.kind not in (Kind.CRASH, Kind.HANG)
            and (reproducer.kind in (Kind.WRONG_RESULT, Kind.INVALID_OUTPUT)) == past_verifier
            and (case := _applicable_case(reproducer, compiler))
        }
        backend = Batch(compiler, chunk_size=1, max_fatal=2)
        observations = observe(list(cases.values()), backend, expect_accepted=past_verifier)
        for index, seen in zip(cases, observations, strict=True):
            if (answer := _failing(seen, reproducers[index])) and (
                reproducers[index].signature in answer.signatures
            ):
                answers[index] = answer
    for index, reproducer in enumerate(reproducers):
        yield answers.get(index) or replay(reproducer, compiler)


def replay(reproducer: Reproducer, compiler: Compiler) -> Replayed:
    if (case := _applicable_case(reproducer, compiler)) is None:
        return _NOT_APPLICABLE
    respelled = [replace(case, verbatim=None)] if case.program.ops else []
    # A crash may need the very text, as one in the parser does.
    forms = respelled + ([case] if reproducer.kind is Kind.CRASH else [])
    first = None
    for form in forms * (FLAKY_TRIES if reproducer.reproduction_rate < 1 else 1):
        (seen,) = observe([form], Alone(compiler))
        if answer := _failing(seen, reproducer):
            return answer
        if form is forms[0]:
            first = seen
    return Replayed(Status.PASSES) if first and _was_tested(first, reproducer) else _NOT_APPLICABLE


def _applicable_case(reproducer: Reproducer, compiler: Compiler) -> Case | None:
    case = stored_case(reproducer, compiler)
    if case is None or any(step.name not in compiler.passes for step in case.pipeline):
        return None
    rule = RULES.get(reproducer.rule or "")
    if reproducer.kind is Kind.MISSING_CHECK and (not rule or rule.since > compiler.target.version):
        return None
    return case


def _failing(seen: Observation | None, reproducer: Reproducer) -> Replayed | None:
    """The answer, if what was seen is the finding: the same kind of failure, or the same cause."""
    if seen is None or (failure := diagnose(seen)) is None:
        return None
    signature, alias = signature_of(seen, failure), alias_of(seen, failure)
    same_rule = failure.kind is not Kind.MISSING_CHECK or failure.signature == reproducer.rule
    # One case has one cause, whatever an earlier version called it.
    if not (failure.kind is reproducer.kind and same_rule) and not (alias and reproducer.alias):
        return None
    signatures = (signature, alias) if alias else (signature,)
    return Replayed(Status.FAILS, trigger_of(seen, failure, signature), signatures)


def _was_tested(seen: Observation, reproducer: Reproducer) -> bool:
    """Whether the case got as far as its bug, or was stopped for a reason that mends it."""
    if isinstance(seen.verified, Rejected):
        rightly = bool(seen.verdict.violations) and not seen.verdict.unknown
        return rightly or (reproducer.kind is Kind.FALSE_REJECT and bool(reproducer.rule))
    if reproducer.kind is Kind.MISSING_CHECK:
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
    aliases = [signature for answer in answers.values() for signature in answer.signatures[:1]]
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
