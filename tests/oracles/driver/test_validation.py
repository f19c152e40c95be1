"""Targets, the flags that state them, and whether real validators agree."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

import pytest

from generators.choices import seeded
from generators.programs import generate_many, scope_of
from generators.style import VALID
from generators.targets import narrower_target
from ir.program import walk
from oracles.case import Case
from oracles.checks import diagnose
from oracles.dismissals import ANOTHER_DRAFT, dismissal
from oracles.driver.batch import Batch
from oracles.driver.outcomes import Accepted
from oracles.driver.passes import Pass
from oracles.driver.probe import open_compiler
from oracles.driver.process import Limits
from oracles.kinds import Kind
from oracles.observe import observe, prepare
from oracles.spec.operators import OPERATORS
from oracles.spec.target import Version
from tests.oracles.spec.sketch import sketch as op


@pytest.fixture(scope="module")
def compiler(mlir_opt, on_path):
    def opened(name):
        path = mlir_opt(name) if isinstance(name, int) else on_path(name)
        return open_compiler(Path(path), Limits())

    return opened


def validated(compiler, program, options):
    validation = compiler.validation
    case = Case(program, validation.pipeline(validation.narrowed(options)))
    return observe([case], Batch(compiler))[0]


@pytest.mark.parametrize(
    ("name", "version"), [(20, "0.80"), (21, "1.0"), (22, "1.1.draft"), ("iree-opt", "1.1.draft")]
)
def test_the_widest_target_is_probed(compiler, name, version):
    assert compiler(name).target.version == version


@pytest.mark.parametrize("name", [21, 22, "tosa-opt"])
def test_flags_state_the_target_that_they_were_made_from(compiler, name):
    build, choices = compiler(name), seeded(0)
    for options in ["", *[narrower_target(choices) for _ in range(8)]]:
        target = build.validation.narrowed(options)
        pipeline = build.validation.pipeline(target)
        assert build.validation.target_of(pipeline) == target
        assert isinstance(Batch(build).compile(["module {}\n"], pipeline)[0], Accepted), pipeline


@pytest.mark.parametrize(
    ("program", "options", "rules"),
    [
        (op("abs", "2xi64 -> 2xi64"), "", []),
        (op("abs", "2xi64 -> 2xi64"), "specification_version=1.0", ["types.combination"]),
        (op("abs", "2xf32 -> 2xf32"), "profiles=pro_int", ["types.profile"]),
        (op("abs", "2xf32 -> 2xf32"), "profiles={pro_int, pro_fp}", []),
        (op("abs", "2xbf16 -> 2xbf16"), "extensions=fft", ["types.profile"]),
        (op("abs", "1x1x1x1x1x1x1xf32 -> 1x1x1x1x1x1x1xf32"), "", ["level.rank"]),
        (op("abs", "1x1x1x1x1x1x1xf32 -> 1x1x1x1x1x1x1xf32"), "level=none", []),
    ],
)
def test_a_case_is_judged_under_its_own_flags(compiler, program, options, rules):
    seen = validated(compiler(22), program, options)
    assert [violation.rule.id for violation in seen.verdict.violations] == rules
    assert isinstance(seen.compiled, Accepted) == (not rules)
    assert diagnose(seen) is None


def test_a_target_is_restated_for_another_build(compiler):
    old, new = compiler(21).validation, compiler(22).validation
    target = old.narrowed("profiles=pro_int extensions=int16 level=none")
    assert new.target_of(new.restated(old.pipeline(target))) == replace(target, release=22)
    # Flags that state no profile are from a release before 1.0.
    assert new.target_of(new.restated((Pass("tosa-validate"),))).version is Version.V1_0


def test_a_row_of_a_later_draft_is_no_finding(compiler):
    """This build lets the floating-point profile move i8, which our draft does not."""
    program, build = op("reverse", "2xi8 -> 2xi8", axis=0), compiler("tosa-opt")
    seen = validated(build, program, "profiles=pro_fp")
    assert diagnose(seen).kind is Kind.MISSING_CHECK
    assert dismissal(seen, diagnose(seen)) == ANOTHER_DRAFT


def test_input_unsigned_is_not_given_to_a_build_that_would_ignore_it(compiler):
    case = Case(op("cast", "2xi8 -> 2xi32", input_unsigned=True))
    assert prepare(case, compiler(22)) is None
    assert "input_unsigned" in prepare(case, compiler("iree-opt")).text


@pytest.mark.parametrize("name", ["tosa-opt", "iree-opt"])
def test_main_accepts_every_operator_of_the_draft(compiler, name):
    build = compiler(name)
    draft = {name for name, operator in OPERATORS.items() if operator.is_draft}
    scope = scope_of(build.operators, build.spelling.release, draft)
    cases = [Case(sample.program) for sample in islice(generate_many(seeded(0), scope, VALID), 150)]
    assert all(isinstance(seen.verified, Accepted) for seen in observe(cases, Batch(build)))
    assert len(draft) == 25
    assert draft <= {op.name for case in cases for op in walk(case.program.ops)}
