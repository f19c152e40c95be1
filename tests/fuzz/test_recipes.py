"""Which passes and programs a campaign is given."""

from functools import cache

import pytest

from fuzz.cases import cases_of
from fuzz.compilers import offer_of, pipeline_of, scope_for
from generators.choices import seeded
from generators.later_passes import draw, later_passes
from generators.pipelines import recipes, recipes_for
from oracles.driver.batch import Batch
from oracles.driver.outcomes import Accepted
from oracles.driver.passes import to_flags
from oracles.driver.pipelines import check_passes, check_pipeline
from oracles.driver.probe import open_compiler
from oracles.driver.process import Limits
from oracles.observe import observe
from oracles.passes import GENERIC_PASSES, is_lowering

EMPTY = "func.func @f() { return }"


@pytest.fixture(scope="module")
def compiler(mlir_opt):
    return cache(lambda release=22: open_compiler(mlir_opt(release), Limits()))


def cases(found, compiler, count=8):
    scope = scope_for([compiler], ())
    return [
        c for n, recipe in enumerate(found) for c in cases_of(recipe, compiler, scope, n, count)
    ]


@pytest.mark.parametrize("release", (16, 19, 22))
def test_every_later_pass_loads_where_it_is_put(compiler, release):
    own, choices = compiler(release), seeded(release)
    for name in dict.fromkeys(later_passes(own.passes)):
        flags = to_flags(pipeline_of(draw(choices, own.passes, [(name, "")]).steps, own))
        assert name in " ".join(flags)
        assert own.run(flags, EMPTY).returncode == 0, flags


def test_a_default_round_has_packaged_generic_and_later_passes(compiler):
    choices, offer = seeded(0), offer_of(compiler())
    found = [recipe for _ in range(6) for recipe in recipes(offer, choices, True, 0, 0)]
    assert "tosa-to-linalg-pipeline" in {recipe.name for recipe in found}
    surrounded = {name for recipe in found if recipe.surrounded for name, _ in recipe.passes}
    assert surrounded >= {"cse", "sccp", "inline", "loop-invariant-code-motion"}
    later = cases([recipe for recipe in found if recipe.later][:1], compiler(), 96)
    observations = observe(later, Batch(compiler()))
    assert len({case.pipeline for case in later}) == 4
    assert sum(bool(seen.execution) for seen in observations) > 0.75 * len(later)


def test_surrounded_programs_are_accepted_and_compared(compiler):
    only = check_passes(["inline"], compiler())
    found = recipes(offer_of(compiler()), seeded(0), True, 0, 0, only)
    made = cases([recipe for recipe in found if recipe.surrounded], compiler(), 150)
    observations = [seen for seen in observe(made, Batch(compiler())) if seen]
    compared = [s for s in observations if isinstance(s.reread, Accepted) and not s.unchecked]
    assert len(compared) > 0.8 * len(observations)


@pytest.mark.parametrize(
    "names", [["canonicalize"], ["tosa-to-tensor"], ["cse", "affine-loop-tile{tile-size=5}"]]
)
def test_a_list_of_passes_tests_those_and_no_others(compiler, names):
    only = check_passes(names, compiler(), lossy=names[:1])
    made = cases(recipes(offer_of(compiler()), seeded(0), True, 2, 3, only), compiler(), 72)
    tested = {
        step
        for case in made
        for step in case.pipeline
        if step.name in case.under_test or not case.under_test or not is_lowering(step.name)
    }
    assert {step.name for step in tested} == {step.name for step in only.pipeline}
    assert all(step.lossy == (step.name == names[0]) for step in tested)
    assert all(step.options == "tile-size=5" for step in tested if step.name == "affine-loop-tile")
    assert any(case.under_test for case in made) == (names[0] in GENERIC_PASSES)


def test_a_pipeline_is_fuzzed_just_as_it_is_given(compiler):
    flags = ["--tosa-to-linalg", "--cse", "--allow-unregistered-dialect"]
    given = check_pipeline(flags, compiler())
    made = cases(recipes_for(given, seeded(0), True, 2), compiler())
    assert {(case.pipeline, case.extra_flags) for case in made} == {(given.pipeline, given.extra)}
    assert any(case.executed for case in made)
