"""From a failure to a finding: reduce it, name it, and confirm it in a process of its own."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from corpus.records import Reproducer
from fuzz.dedup.features import Trigger, trigger_of
from fuzz.dedup.signature import alias_of, operators_of, signature_of
from fuzz.reduction.blame import blame_least, with_one_pass, without_needless_passes
from fuzz.reduction.confirm import confirm
from fuzz.reduction.reducer import (
    FailingCase,
    Reducer,
)
from fuzz.reduction.step import Phase
from fuzz.triage.case_file import (
    custom_texts,
    with_plain_names,
)
from oracles.case import Case
from oracles.checks import diagnose
from oracles.kinds import Kind
from oracles.observe import prepare

# A signature and the operators that it was seen on.
Variant = tuple[str, tuple[str, ...]]


@dataclass(frozen=True)
class Conclusion:
    triggers: tuple[Trigger, ...]
    reproducer: Reproducer | None = None  # None for a known failure, and for one not confirmed


class _Reduction(NamedTuple):
    essence: FailingCase  # has only the operators and traits that it needs
    final: FailingCase | None  # to be confirmed; None if there is no need
    known_as: str = ""  # the signature, where it is not to be confirmed


def investigate(
    failures: Sequence[FailingCase], reducer: Reducer, known: Collection[Variant] = ()
) -> list[Conclusion | None]:
    """A conclusion for each failure, or None where time ran out before it had one."""
    originals = [without_needless_passes(*failing) for failing in failures]
    if any(seen.case.verbatim for seen, _ in originals):
        texts = reducer.reduce(reducer.reduce(originals, Phase.PASSES), Phase.TEXT)
        reductions = [_Reduction(text, text) for text in texts]
    else:
        reductions = _reduce_programs(originals, reducer, known)
        if not reductions:
            return [None] * len(failures)
    finals = [final[0] for _, final, _ in reductions if final]
    customs = iter(custom_texts(finals, reducer.compiler))

    conclusions: list[Conclusion | None] = []
    for original, (essence, final, signature) in zip(originals, reductions, strict=True):
        if final and reducer.has_given_up(grace=0.5):
            conclusions.append(None)
            continue
        reproducer = confirm(final, next(customs), original) if final else None
        trigger = trigger_of(*essence, reproducer.signature if reproducer else signature)
        triggers = [trigger, replace(trigger, kind=original[1].kind, key=original[1].signature)]
        if final and reproducer:
            triggers.append(trigger_of(*final, reproducer.signature))
        conclusions.append(Conclusion(tuple(dict.fromkeys(triggers)), reproducer))
    return conclusions


def _reduce_programs(
    originals: list[FailingCase], reducer: Reducer, known: Collection[Variant]
) -> list[_Reduction]:
    """Empty if time ran out. Only what is not known is made as small as it can be."""
    # A further pass must not be kept just to disguise what the reducer would pass over.
    essences = replace(reducer, diagnose=diagnose).reduce(originals, Phase.PASSES)
    passed_over = [
        seen is not original and not reducer.diagnose(seen)
        for (seen, _), (original, _) in zip(essences, originals, strict=True)
    ]
    essences = reducer.reduce(essences, Phase.STRUCTURE, Phase.TRAITS)
    essences = _reduced_where(_has_passes_to_spare, essences, reducer, Phase.PASSES)
    blamed = blame_least([with_one_pass(f, reducer) for f in essences], reducer.compiler)
    # What a pass needed to reach the printer, the printer alone may not.
    blamed = _reduced_where(
        lambda case: case.round_trip, blamed, reducer, Phase.STRUCTURE, Phase.TRAITS
    )
    if reducer.has_given_up():
        return []
    novel: dict[Variant, int] = {}
    causes = {signature for signature, _ in known}
    for index, failing in enumerate(blamed):
        variant = variant_of(failing)
        if not (variant in known or _known_cause(failing, causes) or passed_over[index]):
            novel.setdefault(variant, index)
    smallest = reducer.reduce([blamed[index] for index in novel.values()], Phase.SIZE)
    finals = dict(zip(novel.values(), map(_with_plain_names, smallest), strict=True))
    return [
        _Reduction(essence, finals[index])
        if index in finals
        else _Reduction(essence, None, _known_cause(failing, causes) or signature_of(*failing))
        for index, (essence, failing) in enumerate(zip(essences, blamed, strict=True))
    ]


def _has_passes_to_spare(case: Case) -> bool:
    return len(case.pipeline) > 1 and not case.executed


def _reduced_where(
    is_wanted: Callable[[Case], bool], failures: list[FailingCase], reducer: Reducer, *phases: Phase
) -> list[FailingCase]:
    chosen = [index for index, (seen, _) in enumerate(failures) if is_wanted(seen.case)]
    reduced = dict(zip(chosen, reducer.reduce([failures[i] for i in chosen], *phases), strict=True))
    return [reduced.get(index, failing) for index, failing in enumerate(failures)]


def variant_of(failing: FailingCase) -> Variant:
    return signature_of(*failing), operators_of(*failing)


def _known_cause(failing: FailingCase, causes: Collection[str]) -> str | None:
    """Another form of a known bug is not worth the seconds that it takes to confirm a hang."""
    alias = alias_of(*failing) if failing[1].kind is Kind.HANG else None
    return alias if alias in causes else None


def _with_plain_names(failing: FailingCase) -> FailingCase:
    seen, failure = failing
    return prepare(with_plain_names(seen.case), seen.compiler) or seen, failure
