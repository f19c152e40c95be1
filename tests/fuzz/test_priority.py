"""Priorities, groups and titles, which come from a finding's stored case alone."""

from dataclasses import replace

import pytest

from corpus.records import State
from corpus.store import Corpus
from fuzz.dedup.groups import group_of
from fuzz.dedup.order import items_of
from fuzz.dedup.priority import priority_of
from fuzz.reports.faults import fault_of
from fuzz.reports.titles import title_of
from oracles.kinds import Kind
from oracles.spec.rules import RULES
from tests.corpus.samples import reproducer

OFF_SPEC = "types.combination"


def found(type, op="abs", kind=Kind.CRASH, note="SIGSEGV", **changes):
    tensor = f"tensor<{type}>"
    case = (
        f"// RUN: mlir-opt %s --canonicalize\n// {kind}: {note}\n\n"
        f"func.func @f(%a: {tensor}) -> {tensor} {{\n"
        f"  %0 = tosa.{op} %a : ({tensor}) -> {tensor}\n  return %0 : {tensor}\n}}\n"
    )
    return reproducer(f"{op} {type}", f"tosa.{op}", kind=kind, case=case, **changes)


@pytest.mark.parametrize(
    ("reproducer", "priority", "title"),
    [
        (found("2xf32"), "high", "canonicalize crashes on tosa.abs"),
        (found("?x2xf32"), "medium", "canonicalize crashes on tosa.abs with a dynamic batch size"),
        (found("2xi64", rule=OFF_SPEC), "medium", "canonicalize crashes on tosa.abs of i64"),
        (found("2xi1", rule=OFF_SPEC), "low", "canonicalize crashes on tosa.abs of i1"),
        (found("*xf32"), "low", "canonicalize crashes on tosa.abs with an unranked operand"),
        (
            found("2xi64", kind=Kind.INVALID_OUTPUT, note="bad: 'a.b' op x", rule=OFF_SPEC),
            "low",
            "canonicalize builds an invalid a.b from tosa.abs of i64",
        ),
        (
            found("2xf32", "slice", Kind.MISSING_CHECK, rule="slice.result-shape", pass_name=None),
            "low",
            "tosa.slice verifier accepts a result shape that differs from size",
        ),
    ],
)
def test_priority_and_title_follow_what_is_unusual(reproducer, priority, title):
    assert (priority_of(reproducer), title_of(reproducer)) == (priority, title)


def test_every_rule_that_a_compiler_may_check_has_words_for_a_title():
    assert [id for id, rule in RULES.items() if not rule.runtime and id in fault_of(id)] == []


def test_one_guard_in_a_pass_is_one_group():
    assert group_of(found("*xf32")) == group_of(found("*xf32", "exp"))
    assert group_of(found("*xf32")) != group_of(found("*xf32", pass_name="cse"))
    assert group_of(found("2xf32")) != group_of(found("2xf32", "exp"))


def test_after_lowering_the_pass_is_the_group():
    late = {"pass_name": "cse", "flags": ("--tosa-to-linalg", "--cse")}
    assert group_of(found("2xf32", **late)) == group_of(found("2xf32", "exp", **late))
    assert title_of(found("2xf32", **late)) == "cse crashes on lowered tosa.abs"


def test_regressions_lead_and_nothing_new_hides_in_a_known_group(tmp_path):
    sample, _ = Corpus.open(tmp_path, create=True).record(reproducer())

    def finding(id, reproducer, state=State.KNOWN):
        return replace(sample, id=id, reproducer=reproducer, state=state)

    findings = [
        finding("known", found("*xf32")),
        finding("twin", found("*xf32", "exp")),
        finding("new", found("*xf32", "log"), State.NEW),
        finding("crash", found("2xf32")),
        finding("wrong", found("2xf32", kind=Kind.WRONG_RESULT)),
        finding("back", found("*xf32", "ceil"), State.REGRESSED),
    ]
    listed = [[each.id for each in item.findings] for item in items_of(findings)]
    assert listed == [["back"], ["wrong"], ["crash"], ["known", "twin"], ["new"]]
