"""A reduce job: take failures to reproducers, and try those on the campaign's other compilers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from corpus.records import Reproducer, Status
from fuzz.campaign.baseline import FAILS_ON_BASELINE, is_regression
from fuzz.campaign.classify import Classified, Context, Unreduced, classify_failures
from fuzz.compilers import CompilerRef, load
from fuzz.dedup.known import (
    UNCONFIRMED,
    Fingerprint,
    Known,
    New,
    fingerprint_of,
    reduced_fingerprint,
)
from fuzz.dedup.signature import operators_of, symptom_of
from fuzz.reduction.minimize import Minimized, confirm_unreduced, minimize
from fuzz.reduction.reducer import FailingCase, Reducer, failure_of
from fuzz.triage.replay import replay
from oracles.case import Case, Failure, Observation
from oracles.checks import diagnose
from oracles.dismissals import LEFT_TO_VALIDATOR, dismissal, left_to_validator
from oracles.driver.alone import Alone
from oracles.driver.batch import Batch
from oracles.driver.compiler import Compiler
from oracles.kinds import Kind
from oracles.observe import prepare

_GRACE_SECONDS = 1.5


class Reduced(NamedTuple):
    original: Unreduced
    fingerprint: Fingerprint  # of the reduced case
    reproducer: Reproducer | None = None  # None if it is known, or if there is a reason
    reason: str = ""  # why it is not to be reported
    # What each compiler of the campaign does with the case, and the failure if it is the same bug.
    answers: Sequence[tuple[Status, Fingerprint | None]] = ()


@dataclass
class ReduceResult:
    reduced: list[Reduced] = field(default_factory=list)
    unfinished: list[Unreduced] = field(default_factory=list)  # for lack of time
    met: Classified = field(default_factory=Classified)  # other crashes, on the way


def reduce_failures(
    context: Context, failures: Sequence[Unreduced], compilers: Sequence[CompilerRef]
) -> ReduceResult:
    compiler = load(context.compiler)
    originals = [as_failing(each.case, each.failure, compiler) for each in failures]
    deadline = context.deadline + _GRACE_SECONDS
    reducer = Reducer(compiler, deadline, diagnose=_worth_reporting, slides=True)
    minimized = minimize(originals, reducer, context.known.owners)
    result = ReduceResult()
    caught = left_to_validator([each.reduced for each in minimized if each], Batch(compiler))
    for original, each in zip(failures, minimized, strict=True):
        if each is None:
            result.unfinished.append(original)
        else:
            reason = LEFT_TO_VALIDATOR if caught.pop(0) else _why_unreported(each)
            result.reduced.append(_reduced(original, each, reason, compiler, compilers))
    classify_failures(reducer.met, context, result.met)
    return result


def reduce_regressions(
    context: Context, failures: Sequence[Unreduced], compilers: Sequence[CompilerRef]
) -> ReduceResult:
    """Reduction must not end at an old bug, and a regression is reported even if time runs out."""
    compiler = load(context.compiler)
    baseline = load(context.baseline) if context.baseline else None
    originals = [as_failing(each.case, each.failure, compiler) for each in failures]
    symptoms = {each.fingerprint.symptom for each in failures}
    is_novel = partial(_unlike_any, context.known.without(context.regressions), symptoms)
    reducer = Reducer(compiler, context.deadline, diagnose=is_novel, gives_up=False)
    result = ReduceResult()
    for original, whole, each in zip(
        failures, originals, minimize(originals, reducer), strict=True
    ):
        assert each is not None
        reason = _why_unreported(each) if each.is_wanted else ""
        has_strayed = each.reproducer and _has_strayed(each.reproducer, whole, baseline)
        if has_strayed or (not each.is_wanted and not _is_repeated(each, result)):
            each = Minimized(whole, True, confirm_unreduced(whole))
            reason = _why_unreported(each)
            if each.reproducer and baseline and not is_regression(each.reproducer, baseline):
                reason = FAILS_ON_BASELINE
        result.reduced.append(_reduced(original, each, reason, compiler, compilers))
    return result


def _has_strayed(reduced: Reproducer, whole: FailingCase, baseline: Compiler | None) -> bool:
    """Whether the reduced case may show an older bug, in place of the new one or before it."""
    if baseline:
        return not is_regression(reduced, baseline)
    if reduced.kind is not Kind.INVALID_OUTPUT or reduced.ops != operators_of(*whole):
        return False
    # A batch gets its message from parsing the output, and a user from the verifier.
    alone = failure_of(whole[0].case, Alone(whole[0].compiler))
    return alone is not None and symptom_of(alone[1]) != reduced.failure


def _is_repeated(each: Minimized, result: ReduceResult) -> bool:
    signature = reduced_fingerprint(*each.reduced).signature
    return any(other.fingerprint.signature == signature for other in result.reduced)


def as_failing(case: Case, failure: Failure, compiler: Compiler) -> FailingCase:
    seen = prepare(case, compiler)
    assert seen is not None, "the case was spelled for this compiler before"
    return seen, failure


def _worth_reporting(seen: Observation) -> Failure | None:
    failure = diagnose(seen)
    return None if failure and dismissal(seen, failure) else failure


def _unlike_any(old: Known, symptoms: set[str], seen: Observation) -> Failure | None:
    """The earlier build is not at hand to ask, so a case must go on failing just as it did."""
    failure = diagnose(seen)
    if failure is None or symptom_of(failure) not in symptoms:
        return None
    return failure if old.decide(fingerprint_of(seen, failure)) == New() else None


def _why_unreported(each: Minimized) -> str:
    is_confirmed = each.reproducer is not None and each.reproducer.reproduction_rate > 0
    return UNCONFIRMED if each.is_wanted and not is_confirmed else ""


def _reduced(
    original: Unreduced,
    each: Minimized,
    reason: str,
    compiler: Compiler,
    compilers: Sequence[CompilerRef],
) -> Reduced:
    fingerprint = reduced_fingerprint(*each.reduced)
    if reason or each.reproducer is None:
        return Reduced(original, fingerprint, None, reason)
    own = fingerprint._replace(signature=each.reproducer.signature)
    answers: list[tuple[Status, Fingerprint | None]] = []
    for other in compilers:
        if other.identity == compiler.identity:
            answers.append((Status.FAILS, own))
        else:
            status, failing, is_same_bug = replay(each.reproducer, load(other))
            answers.append(
                (status, reduced_fingerprint(*failing) if failing and is_same_bug else None)
            )
    return Reduced(original, fingerprint, each.reproducer, "", answers)
