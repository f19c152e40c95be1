"""Makes a recipe's batch of cases for one compiler."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from fuzz.compilers import pipeline_of
from generators import later_passes
from generators.choices import Choices, seeded
from generators.networks import networks
from generators.old_forms import in_old_forms
from generators.pipelines import Recipe
from generators.programs import Sample, generate_many
from generators.registry import full_name
from generators.style import Scope
from generators.surroundings import surround
from oracles.case import Case
from oracles.checks import round_trip
from oracles.driver.compiler import Compiler
from oracles.driver.passes import Pipeline
from oracles.passes import TABLE, is_lowering
from oracles.spec.target import Version

_THOROUGH_EVERY = 5
_INPUT_SETS, _INPUT_SETS_TO_RUN = 2, 5
# Making a program and working out its results cost as much as running it, so each serves several
# pipelines. A pipeline needs a few processes of its own, so each takes several programs.
_PIPELINES_A_PROGRAM, _PROGRAMS_A_PIPELINE = 8, 24


def cases_of(
    recipe: Recipe,
    compiler: Compiler,
    scope: Scope,
    seed: int,
    count: int,
    samples: Iterable[Sample] | None = None,
) -> Iterator[Case]:
    """At most `count` cases. `samples` takes the place of the recipe's own programs."""
    choices = seeded(seed)
    if samples is None:
        focus = scope.operators.intersection(map(full_name, recipe.focus.split()))
        scope = scope._replace(favoured=scope.favoured or focus)
        if recipe.later:
            samples = networks(choices, scope)
        else:
            samples = generate_many(choices, scope, recipe.style)
    # Choices of their own, so that every compiler is given the same programs.
    choices = seeded(f"{seed} passes")
    if recipe.later:
        return islice(_later_cases(recipe, compiler, iter(samples), choices, count), count)
    return islice(_cases(recipe, compiler, iter(samples), choices), count)


def _cases(
    recipe: Recipe, compiler: Compiler, samples: Iterator[Sample], choices: Choices
) -> Iterator[Case]:
    pipeline = (
        recipe.given.pipeline if recipe.as_given else _pipeline(recipe, recipe.passes, compiler)
    )
    if recipe.passes and not pipeline:
        return
    if recipe.round_trip and compiler.spelling.release < round_trip.FIRST_RELEASE:
        return
    is_run = recipe.executed and any(is_lowering(step.name) for step in pipeline)
    has_old_forms = compiler.target.version is Version.V0_80 and not (
        recipe.executed or recipe.surrounded
    )
    # Moving an operator, or whatever an unknown pass does, need not change any type.
    is_thorough = recipe.surrounded or any(step.name not in TABLE for step in pipeline)
    for index, sample in enumerate(samples):
        program, inputs = surround(sample, choices) if recipe.surrounded else sample
        yield Case(
            in_old_forms(program, compiler.spelling, choices) if has_old_forms else program,
            pipeline,
            inputs,
            recipe.executed,
            extra_flags=recipe.given.extra + (round_trip.ROUND_TRIP,) * recipe.round_trip,
            attempts=_INPUT_SETS_TO_RUN if is_run else _INPUT_SETS,
            thorough=is_thorough or index % _THOROUGH_EVERY == 0,
        )


def _later_cases(
    recipe: Recipe, compiler: Compiler, samples: Iterator[Sample], choices: Choices, count: int
) -> Iterator[Case]:
    if not later_passes.can_lower(compiler.passes):
        return
    while programs := list(islice(samples, _PROGRAMS_A_PIPELINE)):
        draws = [
            later_passes.draw(choices, compiler.passes, recipe.passes)
            for _ in range(min(_PIPELINES_A_PROGRAM, math.ceil(count / _PROGRAMS_A_PIPELINE)))
        ]
        pipelines = {_pipeline(recipe, steps, compiler): tested for steps, tested in draws}
        for program, inputs in programs:
            for pipeline, tested in pipelines.items():
                flags = recipe.given.extra
                yield Case(program, pipeline, inputs, True, extra_flags=flags, under_test=tested)


def _pipeline(recipe: Recipe, steps: Iterable[later_passes.Step], compiler: Compiler) -> Pipeline:
    """A pass that the user named keeps its place, and any options that it was given."""
    named = {(step.name, step.options): step for step in recipe.given.pipeline}
    pipeline: Pipeline = ()
    for name, options in steps:
        if (name, options) in named and (options or name not in compiler.passes):
            pipeline += (named[name, options],)
            continue
        for step in pipeline_of([(name, options)], compiler):
            pipeline += (replace(named.get((step.name, ""), step), options=step.options),)
    return pipeline
