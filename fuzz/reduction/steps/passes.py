"""Fewer passes, options and flags."""

from collections.abc import Iterator
from dataclasses import replace

from fuzz.reduction.step import Phase, Step
from oracles.case import Case
from oracles.driver.compiler import is_validation
from oracles.driver.runner import without_added
from oracles.passes import TOSA_LOWERINGS, row_of


def fewer_passes(case: Case) -> Iterator[Case]:
    pipeline = case.pipeline
    # The passes that set up and do a validation only make sense together.
    loose = [index for index, step in enumerate(pipeline) if not is_validation(step)]
    droppable = loose if len(pipeline) > 1 else []
    if case.executed:
        yield replace(case, pipeline=without_added(pipeline, case.culprit))
        # A lowering that is dropped would be added again, and the blame would go to another.
        droppable = [index for index in droppable if pipeline[index].name not in TOSA_LOWERINGS]
    elif len(pipeline) > 2:
        for index in reversed(loose):
            yield replace(case, pipeline=(pipeline[index],))
        for length in range(2, len(pipeline) - 1) if len(loose) == len(pipeline) else ():
            yield replace(case, pipeline=pipeline[:length])
    for index in reversed(droppable):
        yield replace(case, pipeline=pipeline[:index] + pipeline[index + 1 :])
    for index in loose:
        options = pipeline[index].options.split()
        needed = row_of(pipeline[index].name).needs.split() if case.executed else []
        for option in options:
            if option not in needed:
                step = replace(pipeline[index], options=" ".join(o for o in options if o != option))
                yield replace(case, pipeline=(*pipeline[:index], step, *pipeline[index + 1 :]))
    for flag in case.extra_flags:
        yield replace(case, extra_flags=tuple(f for f in case.extra_flags if f != flag))


STEPS = [Step(Phase.PASSES, fewer_passes)]
