"""Holds a failure to the passes under test, by trying it without them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from oracles.case import Case, Failure, Observation
from oracles.checks import diagnose
from oracles.driver.outcomes import Accepted
from oracles.kinds import Kind
from oracles.unchecked import Unchecked


def find_culprits(
    observations: Iterable[Observation], rerun: Callable[[Sequence[Observation]], None]
) -> None:
    """Puts the passes under test back one at a time. The first that brings the failure has it."""
    failing = [
        (seen, failure)
        for seen in observations
        if seen.case.under_test and (failure := diagnose(seen)) and _is_of_a_pass(failure)
    ]
    restored = 0
    while failing:
        trials = {}
        for seen, failure in failing:
            tested = _tested(seen.case)
            if not tested:
                seen.unchecked[Unchecked.FAILS_ANYWAY] = failure.summary
            elif restored == len(tested):
                _blame(seen, failure, restored)
            elif failure.kind is Kind.WRONG_RESULT or not restored:
                trials[id(seen)] = _trial(seen, failure, tested[restored:])
        rerun(list(trials.values()))
        undecided = []
        for seen, failure in failing:
            if (trial := trials.get(id(seen))) is None:
                continue
            other = diagnose(trial)
            if other and other.kind is failure.kind:
                _blame(seen, failure, restored)
            elif not restored and failure.kind is Kind.WRONG_RESULT and trial.unchecked:
                seen.unchecked[Unchecked.NO_CONTROL] = next(iter(trial.unchecked))
            else:
                undecided.append((seen, failure))
        failing, restored = undecided, restored + 1


def _is_of_a_pass(failure: Failure) -> bool:
    return failure.in_pipeline and failure.kind not in (Kind.MISSING_CHECK, Kind.FALSE_REJECT)


def _tested(case: Case) -> list[int]:
    return [index for index, step in enumerate(case.pipeline) if step.name in case.under_test]


def _blame(seen: Observation, failure: Failure, restored: int) -> None:
    """It fails with this many of the passes under test, and with no fewer."""
    case = seen.case
    if not restored:
        seen.unchecked[Unchecked.FAILS_ANYWAY] = failure.summary
    elif failure.kind is Kind.WRONG_RESULT:
        seen.case = replace(case, culprit=case.pipeline[_tested(case)[restored - 1]].name)


def _trial(seen: Observation, failure: Failure, dropped: Sequence[int]) -> Observation:
    pipeline = tuple(step for at, step in enumerate(seen.case.pipeline) if at not in dropped)
    case = replace(seen.case, pipeline=pipeline, under_test=frozenset(), thorough=True)
    if failure.evidence:
        case = replace(case, inputs=failure.evidence.run.inputs, attempts=1)
    return Observation(case, seen.compiler, seen.text, seen.verdict, seen.ops, Accepted())
