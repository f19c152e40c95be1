"""Keeps cases from the crashes that are known, and looks cheaply for those that are not."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from fuzz.campaign.knowledge import Knowledge
from fuzz.compilers import pipeline_of
from fuzz.triggers import FOLDING_PASS, Trigger, TriggerIndex
from oracles.case import Observation
from oracles.driver.batch import Batch
from oracles.driver.outcomes import Accepted, Crashed, Exceeded
from oracles.kinds import Kind
from oracles.observe import shortcut_flags


def avoiding(
    triggers: Sequence[Trigger], observations: Iterable[Observation]
) -> tuple[list[Observation], list[Observation]]:
    """Those with none of the triggers, and those of the rest that would at least end quickly."""
    index, safe, risky = TriggerIndex(triggers), [], []
    for seen in observations:
        kinds = [trigger.kind for trigger in index.matching(seen)]
        if not kinds:
            safe.append(seen)
        elif Kind.HANG not in kinds:
            risky.append(seen)
    return safe, risky


def screen(
    accepted: Sequence[Observation],
    steps: Sequence[tuple[str, str]],
    knowledge: Knowledge,
    breakdowns: int,
) -> tuple[list[Observation], Counter[str]]:
    """The cases that any one of the passes dies of, and how many cases each pass was given.

    A pass whose output nobody reads costs a tenth of what making and judging the case did.
    """
    broken, given = list[Observation](), Counter[str]()
    if not accepted or not steps:
        return broken, given
    compiler = accepted[0].compiler
    pipelines = [pipeline for step in steps if (pipeline := pipeline_of([step], compiler))]
    # Most passes fold as they go.
    names = {FOLDING_PASS, *(step.name for pipeline in pipelines for step in pipeline)}
    safe, _ = avoiding(
        [t for t in knowledge.triggers if t.is_costly and t.passes <= names], accepted
    )
    texts, batch = [seen.text for seen in safe], Batch(compiler, 128, breakdowns)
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
