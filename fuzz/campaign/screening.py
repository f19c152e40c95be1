"""Keeps cases from the crashes that are known, and looks cheaply for those that are not."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from fuzz.campaign.knowledge import Knowledge
from fuzz.compilers import pipeline_of
from fuzz.dedup.features import FOLDING_PASS, Trigger, TriggerIndex
from oracles.case import Observation
from oracles.driver.batch import Batch
from oracles.driver.outcomes import Accepted, Crashed, Exceeded
from oracles.kinds import Kind
from oracles.observe import shortcut_flags


class Sorted(NamedTuple):
    """Cases by the triggers that they have. Those that would hang are in none of these."""

    safe: list[Observation]
    doubtful: list[Observation]  # have only bare triggers, which may well say too little
    risky: list[Observation]


def by_risk(triggers: Sequence[Trigger], observations: Iterable[Observation]) -> Sorted:
    index, cases = TriggerIndex(triggers), Sorted([], [], [])
    for seen in observations:
        met = list(index.matching(seen))
        if not met:
            cases.safe.append(seen)
        elif all(trigger.is_bare for trigger in met):
            cases.doubtful.append(seen)
        elif all(trigger.kind is not Kind.HANG for trigger in met):
            cases.risky.append(seen)
    return cases


def screen(
    accepted: Sequence[Observation],
    steps: Sequence[tuple[str, str]],
    knowledge: Knowledge,
    max_fatal: int,
) -> tuple[list[Observation], Counter[str]]:
    """The cases that any one of the passes dies of, and how many cases each pass was given.

    A pass whose output nobody reads costs a fraction of what making and judging the case did.
    """
    broken, given = list[Observation](), Counter[str]()
    if not accepted or not steps:
        return broken, given
    compiler = accepted[0].compiler
    pipelines = [pipeline for step in steps if (pipeline := pipeline_of([step], compiler))]
    # Most passes fold as they go.
    names = {FOLDING_PASS, *(step.name for pipeline in pipelines for step in pipeline)}
    costly = [t for t in knowledge.triggers if t.is_costly and t.passes <= names]
    safe = by_risk(costly, accepted).safe
    texts, batch = [seen.text for seen in safe], Batch(compiler, 128, max_fatal)
    for pipeline in pipelines:
        given[pipeline[-1].name] += len(safe)
        outcomes = batch.screen(texts, pipeline, shortcut_flags(pipeline))
        for seen, outcome in zip(safe, outcomes, strict=True):
            if isinstance(outcome, Crashed | Exceeded):
                case = replace(seen.case, pipeline=pipeline, executed=False)
                broken.append(
                    Observation(
                        case, compiler, seen.text, seen.verdict, seen.ops, Accepted(), outcome
                    )
                )
    return broken, given
