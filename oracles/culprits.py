"""Holds a failure to the passes under test, by trying it without them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from oracles.case import Case, Failure, Observation
from oracles.checks import diagnose
from oracles.driver.outcomes import Accepted
from oracles.kinds import Kind
from oracles.unchecked import Unchecked

_Failing = tuple[Observation, Failure]


def find_culprits(
    observations: Iterable[Observation], rerun: Callable[[Sequence[Observation]], None]
) -> None:
    """Takes the passes under test out, then puts them back in order until the failure returns."""
    failing = [
        (seen, failure)
        for seen in observations
        if seen.case.under_test and (failure := diagnose(seen)) and _is_of_a_pass(failure)
    ]
    restored = 0
    while failing := [each for each in failing if not _is_settled(each, restored)]:
        trials = [_trial(each, restored) for each in failing]
        rerun(trials)
        undecided = []
        for (seen, failure), trial in zip(failing, trials, strict=True):
            if (other := diagnose(trial)) and other.kind is failure.kind:
                _blame((seen, failure), restored)
            elif failure.kind is Kind.WRONG_RESULT and trial.unchecked and not restored:
                seen.unchecked[Unchecked.NO_CONTROL] = next(iter(trial.unchecked))
            else:
                undecided.append((seen, failure))
        failing, restored = undecided, restored + 1


def _is_of_a_pass(failure: Failure) -> bool:
    return failure.in_pipeline and failure.kind is not Kind.MISSING_CHECK


def _tested(case: Case) -> list[int]:
    return [index for index, step in enumerate(case.pipeline) if step.name in case.under_test]


def _is_settled(failing: _Failing, restored: int) -> bool:
    """Whether no trial is left to make. Each trial of a hang would cost seconds."""
    seen, failure = failing
    is_whole = restored == len(_tested(seen.case))
    if is_whole and (failure.kind is Kind.WRONG_RESULT or not restored):
        _blame(failing, restored)
    elif is_whole or (restored and failure.kind is Kind.HANG):
        seen.case = replace(seen.case, culprit=None)  # The last pass has it.
    else:
        return False
    return True


def _blame(failing: _Failing, restored: int) -> None:
    """It fails with this many of the passes under test, and with no fewer."""
    seen, failure = failing
    if restored:
        culprit = seen.case.pipeline[_tested(seen.case)[restored - 1]]
        seen.case = replace(seen.case, culprit=culprit.name)
    else:
        seen.unchecked[Unchecked.FAILS_ANYWAY] = failure.summary


def _trial(failing: _Failing, restored: int) -> Observation:
    """A wrong result needs the lowerings that follow. Any other failure shows at its pass."""
    seen, failure = failing
    tested, pipeline = _tested(seen.case), seen.case.pipeline
    is_wrong = failure.kind is Kind.WRONG_RESULT
    if restored and not is_wrong:
        pipeline = pipeline[: tested[restored - 1] + 1]
    pipeline = tuple(step for at, step in enumerate(pipeline) if at not in tested[restored:])
    case = replace(seen.case, pipeline=pipeline, under_test=frozenset(), thorough=True)
    if failure.evidence:
        case = replace(case, inputs=failure.evidence.run.inputs, attempts=1)
    case = replace(case, executed=case.executed and is_wrong)
    return Observation(case, seen.compiler, seen.text, seen.verdict, seen.ops, Accepted())
