"""Sorts what a job has observed into duplicates, skipped cases, and failures to reduce."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from fuzz.campaign.baseline import FAILS_ON_BASELINE, passes_on
from fuzz.compilers import CompilerRef, load
from fuzz.dedup.avoidance import Avoidance, Prediction, prediction_from
from fuzz.dedup.known import (
    LOOK_ALIKE,
    Duplicate,
    Fingerprint,
    Known,
    New,
    Skipped,
    fingerprint_of,
)
from fuzz.reduction.reducer import FailingCase, with_failing_inputs
from fuzz.reduction.refusals import refusal_of
from oracles.case import Case, Failure, Observation
from oracles.checks import diagnose, missing_check
from oracles.checks.false_reject import SILENT
from oracles.dismissals import INVALID_INPUT, LEFT_TO_VALIDATOR, left_to_validator
from oracles.driver.batch import Batch
from oracles.driver.compiler import Compiler
from oracles.driver.outcomes import Crashed, Exceeded
from oracles.kinds import Kind
from oracles.second_look import all_rules_broken, has_second_fault
from oracles.unchecked import Unchecked

ALREADY_QUEUED = "like a failure that is waiting to be reduced"
TOO_LARGE = "ran out of time or memory on a large input"
_LOOK_ALIKES_A_JOB = 12


@dataclass(frozen=True)
class Context:
    """What a job knows of one compiler. Workers keep no state, so a job's result is repeatable."""

    compiler: CompilerRef
    known: Known
    regressions: Known  # those among the known findings that an earlier build did not have
    avoidance: Avoidance
    diagnostics: frozenset[str]  # the keys of those that the corpus has
    baseline: CompilerRef | None
    deadline: float


class Unreduced(NamedTuple):
    case: Case
    failure: Failure
    fingerprint: Fingerprint
    passed_before: bool = False  # on the last build, or on the baseline


@dataclass
class Classified:
    failures: list[Unreduced] = field(default_factory=list)  # new ones, and some look-alikes
    refusals: dict[str, Case] = field(default_factory=dict)  # by a diagnostic not seen before
    hits: Counter[str] = field(default_factory=Counter)  # by finding id
    skipped: Counter[str] = field(default_factory=Counter)  # by reason
    fatal: list[Prediction] = field(default_factory=list)  # of the cases that ended a process
    refuted: list[Prediction] = field(default_factory=list)


def unreduced(seen: Observation, failure: Failure, *, passed_before: bool = False) -> Unreduced:
    case = replace(with_failing_inputs(seen, failure).case, thorough=True)
    light = replace(failure, log="")
    return Unreduced(case, light, fingerprint_of(seen, failure), passed_before)


def classify(
    observations: Iterable[Observation],
    context: Context,
    passed_before: Callable[[Observation], bool] = lambda seen: False,
) -> Classified:
    result, failures = Classified(), list[FailingCase]()
    for seen in sorted(observations, key=lambda seen: len(seen.text)):
        failure, outcome = diagnose(seen), seen.compiled or seen.verified
        # A refusal without a word spoils a batch as a crash does.
        if isinstance(outcome, Crashed | Exceeded) or (failure and failure.signature == SILENT):
            result.fatal.append(prediction_from(seen))
            result.skipped[TOO_LARGE] += failure is None
        for reason in () if failure else seen.unchecked.keys() - {Unchecked.NOT_COMPILED}:
            result.skipped[f"results not compared: {reason}"] += 1
        if failure and passed_before(seen) and not context.baseline:
            result.failures.append(unreduced(seen, failure, passed_before=True))
        elif failure:
            failures.append((seen, failure))
        elif (refusal := refusal_of(seen)) and refusal.signature not in context.diagnostics:
            case = seen.case if refusal.in_pipeline else Case(seen.case.program)
            result.refusals.setdefault(refusal.signature, case)
    failures.sort(key=lambda failing: has_second_fault(*failing))
    classify_failures(failures, context, result)
    return result


def classify_failures(
    failures: Sequence[FailingCase], context: Context, result: Classified
) -> None:
    if context.baseline:
        _compare_with(load(context.baseline), failures, context.regressions, result)
    else:
        _compare_with_known(failures, context, result)


def _compare_with(
    baseline: Compiler, failures: Sequence[FailingCase], reported: Known, result: Classified
) -> None:
    open_questions = []
    for failing in failures:
        match reported.decide(fingerprint_of(*failing), passed_before=True):
            case Duplicate(finding):
                result.hits[finding] += 1
            case _:
                open_questions.append(failing)
    for failing, passes in zip(open_questions, passes_on(baseline, open_questions), strict=True):
        if passes:
            result.failures.append(unreduced(*failing, passed_before=True))
        else:
            result.skipped[FAILS_ON_BASELINE] += 1


def _compare_with_known(
    failures: Sequence[FailingCase], context: Context, result: Classified
) -> None:
    new: dict[str, FailingCase] = {}
    look_alikes: dict[str, FailingCase] = {}
    waiting = list(failures)
    for seen, failure in waiting:
        fingerprint = fingerprint_of(seen, failure)
        signature = fingerprint.signature
        match context.known.decide(fingerprint):
            case Duplicate(finding):
                result.hits[finding] += 1
            case New() if signature in new:
                result.skipped[ALREADY_QUEUED] += 1
                new[signature] = min(new[signature], (seen, failure), key=_faults)
            case New():
                new[signature] = seen, failure
            case Skipped(reason) if reason == LOOK_ALIKE and _is_sampled(fingerprint, look_alikes):
                look_alikes[signature] = seen, failure
            case Skipped(reason):
                result.skipped[reason] += 1
                # The bug is then that the verifier let the input in.
                if reason == INVALID_INPUT and (cause := missing_check.check(seen)):
                    waiting.append((seen, cause))
    chosen = [*new.values(), *look_alikes.values()]
    caught = left_to_validator(chosen, Batch(load(context.compiler)))
    result.skipped[LEFT_TO_VALIDATOR] += sum(caught)
    result.failures += [unreduced(*each) for each, no in zip(chosen, caught, strict=True) if not no]


def _faults(failing: FailingCase) -> int:
    """A missing check is shown best by a program with no other fault."""
    return len(all_rules_broken(failing[0])) if failing[1].kind is Kind.MISSING_CHECK else 0


def _is_sampled(failure: Fingerprint, so_far: dict[str, FailingCase]) -> bool:
    """Reducing a hang takes seconds, and a long program hides no bug that a short one lacks."""
    is_cheap = failure.kind is not Kind.HANG and len(failure.features.parts) <= 2
    return is_cheap and len(so_far) < _LOOK_ALIKES_A_JOB and failure.signature not in so_far
