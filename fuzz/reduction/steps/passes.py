"""Fewer passes, options and flags."""

from collections.abc import Iterator
from dataclasses import replace

from fuzz.reduction.step import Phase, Step
from generators.pipelines import APPLY_SCALE
from oracles.case import Case
from oracles.driver.compiler import is_validation


def fewer_passes(case: Case) -> Iterator[Case]:
    pipeline = case.pipeline
    if case.executed:
        # Each candidate takes four processes, so only the likeliest is tried.
        plain = [replace(p, options=APPLY_SCALE * (APPLY_SCALE in p.options)) for p in pipeline]
        yield replace(case, pipeline=tuple(plain))
        return
    # The passes that set up and do a validation only make sense together.
    loose = [index for index, step in enumerate(pipeline) if not is_validation(step)]
    if len(pipeline) > 2:
        for index in reversed(loose):
            yield replace(case, pipeline=(pipeline[index],))
    for index in loose if len(pipeline) > 1 else ():
        yield replace(case, pipeline=pipeline[:index] + pipeline[index + 1 :])
    for index in loose:
        options = pipeline[index].options.split()
        for option in options:
            step = replace(pipeline[index], options=" ".join(o for o in options if o != option))
            yield replace(case, pipeline=(*pipeline[:index], step, *pipeline[index + 1 :]))
    for flag in case.extra_flags:
        yield replace(case, extra_flags=tuple(f for f in case.extra_flags if f != flag))


STEPS = [Step(Phase.PASSES, fewer_passes)]
