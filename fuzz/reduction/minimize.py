"""From a failure to a reproducer: reduce it, and confirm it in a process of its own."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from corpus.records import Reproducer
from fuzz.dedup.signature import signature_of
from fuzz.reduction.blame import blame_least, with_one_pass, without_needless_passes
from fuzz.reduction.confirm import confirm
from fuzz.reduction.reducer import FailingCase, Reducer
from fuzz.reduction.step import Phase
from fuzz.triage.case_file import custom_texts, with_plain_names
from oracles.case import Case
from oracles.checks import diagnose
from oracles.observe import prepare


class Minimized(NamedTuple):
    reduced: FailingCase  # has only the operators and traits that it needs
    is_wanted: bool  # False if it was not worth confirming: it is known, or the reducer refuses it
    reproducer: Reproducer | None = None  # None too if it could not be confirmed


def minimize(
    failures: Sequence[FailingCase], reducer: Reducer, known: Collection[str] = ()
) -> list[Minimized | None]:
    """None where time ran out. A failure with a signature in `known` is reduced only that far."""
    originals = [without_needless_passes(*failing) for failing in failures]
    if any(seen.case.verbatim for seen, _ in originals):
        reduced = reducer.reduce(reducer.reduce(originals, Phase.PASSES), Phase.TEXT)
        smallest = dict(enumerate(reduced))
    else:
        reduced, wanted = _essentials(originals, reducer, known)
        if reducer.has_given_up():
            return [None] * len(failures)
        sized = reducer.reduce([reduced[index] for index in wanted], Phase.SIZE)
        smallest = dict(zip(wanted, map(_with_plain_names, sized), strict=True))
    customs = custom_texts([seen for seen, _ in smallest.values()], reducer.compiler)
    results: list[Minimized | None] = [Minimized(failing, False) for failing in reduced]
    for (index, failing), custom in zip(smallest.items(), customs, strict=True):
        results[index] = (
            None
            if reducer.has_given_up(grace=0.5)
            else Minimized(reduced[index], True, confirm(failing, custom, originals[index]))
        )
    return results


def _essentials(
    originals: list[FailingCase], reducer: Reducer, known: Collection[str]
) -> tuple[list[FailingCase], list[int]]:
    """Each failure with what it needs and no more, and the positions of those to report."""
    # Passes go first, under every oracle. If the shorter pipeline then shows a failure that the
    # reducer refuses, the longer one was only hiding that.
    fewest = replace(reducer, diagnose=diagnose).reduce(originals, Phase.PASSES)
    refused = [
        seen is not original and not reducer.diagnose(seen)
        for (seen, _), (original, _) in zip(fewest, originals, strict=True)
    ]
    reduced = reducer.reduce(fewest, Phase.STRUCTURE, Phase.TRAITS)
    reduced = _reduced_where(_has_passes_to_spare, reduced, reducer, Phase.PASSES)
    reduced = blame_least([with_one_pass(each, reducer) for each in reduced], reducer.compiler)
    # If printing alone is to blame, the operators that fed the pass may go.
    reduced = _reduced_where(
        lambda case: case.round_trip, reduced, reducer, Phase.STRUCTURE, Phase.TRAITS
    )
    wanted: dict[str, int] = {}
    for index, failing in enumerate(reduced):
        if not refused[index] and (signature := signature_of(*failing)) not in known:
            wanted.setdefault(signature, index)
    return reduced, list(wanted.values())


def _has_passes_to_spare(case: Case) -> bool:
    return len(case.pipeline) > 1 and not case.executed


def _reduced_where(
    is_wanted: Callable[[Case], bool], failures: list[FailingCase], reducer: Reducer, *phases: Phase
) -> list[FailingCase]:
    chosen = [index for index, (seen, _) in enumerate(failures) if is_wanted(seen.case)]
    reduced = dict(zip(chosen, reducer.reduce([failures[i] for i in chosen], *phases), strict=True))
    return [reduced.get(index, failing) for index, failing in enumerate(failures)]


def _with_plain_names(failing: FailingCase) -> FailingCase:
    seen, failure = failing
    return prepare(with_plain_names(seen.case), seen.compiler) or seen, failure


def confirm_unreduced(failing: FailingCase) -> Reproducer | None:
    whole = _with_plain_names(without_needless_passes(*failing))
    return confirm(whole, custom_texts([whole[0]], whole[0].compiler)[0], whole)
