"""Where a campaign spends its cases."""

from itertools import cycle, islice

import pytest

from corpus.store import Corpus
from fuzz.campaign.executors import open_workers
from fuzz.campaign.flight import Flight
from fuzz.campaign.knowledge import Knowledge
from fuzz.campaign.loop import run_campaign
from fuzz.campaign.novelty import TABLE_SIZE
from fuzz.campaign.planner import Plan
from fuzz.campaign.schedule import Schedule
from fuzz.campaign.units import Unit, run_unit
from fuzz.compilers import CompilerRef, scope_for
from fuzz.dedup.features import ALL_CONSTANT, Trigger
from fuzz.engines import Order
from generators.choices import seeded
from generators.pipelines import Recipe
from generators.style import Style
from oracles.driver.probe import open_compiler
from oracles.driver.process import Limits
from oracles.kinds import Kind
from tests.corpus.samples import reproducer


@pytest.fixture
def compiler(mlir_opt):
    return open_compiler(mlir_opt(22), Limits())


def spending(schedule, fruitful=None):
    """The shares of the programs that go through any pass, and of those through `canonicalize`."""
    units = []
    for recipe, budget in islice(schedule.units, 400):
        units.append((recipe, budget))
        if fruitful:
            schedule.credit(reproducer(pass_name=fruitful))
    made = sum(budget * recipe.surplus for recipe, budget in units[200:])
    compiled = sum(budget for _, budget in units[200:])
    folded = sum(
        budget for recipe, budget in units[200:] if recipe.passes == (("canonicalize", ""),)
    )
    return compiled / made, folded / compiled


def test_cases_go_where_findings_come_from(compiler):
    dry, folding, lowering = (
        spending(Schedule([compiler], seeded(0), is_new=True), fruitful)
        for fruitful in (None, "canonicalize", "tosa-to-linalg")
    )
    assert folding[0] > 2 * dry[0]
    assert folding[1] > 2 * lowering[1]


def test_waiting_for_a_result_changes_no_plan(compiler, tmp_path, monkeypatch):
    launch, land_one = Flight.launch, Flight.land_one

    def tasks(corpus, idle_waits):
        launched, waits = [], cycle([True] * idle_waits + [False])

        def record(flight, task):
            launched.append(task.work.func.__name__)
            launch(flight, task)

        monkeypatch.setattr(Flight, "launch", record)
        monkeypatch.setattr(
            Flight, "land_one", lambda flight, timeout: not next(waits) and land_one(flight, 60)
        )
        plan = Plan(1, 2500, float("inf"), "random", scope_for([compiler], ("tile", "abs")))
        with open_workers(1, None, ()) as workers:
            run_campaign(plan, Corpus.open(corpus, create=True), [compiler], workers, id)
        return launched

    prompt = tasks(tmp_path / "prompt", 0)
    assert {"run_unit", "inquire", "follow_up", "collect_diagnostics"} <= set(prompt)
    assert tasks(tmp_path / "slow", 3) == prompt


def test_a_trigger_that_says_too_little_does_not_shut_its_operator_out(compiler):
    def judged(traits):
        parts = (("tosa.abs", traits),)
        trigger = Trigger(Kind.CRASH, "SIGTRAP", "crash", frozenset(), parts, frozenset())
        recipe = Recipe((("canonicalize", ""),), Style((1,), constant=100, dynamic=0, faulty=0))
        order = Order(0, 50, scope_for([compiler], ("abs",)), recipe.style)
        subjects = ((CompilerRef.of(compiler), Knowledge((trigger,))),)
        unit = Unit("random", order, recipe, 50, 0, bytes(TABLE_SIZE), (), subjects, float("inf"))
        return run_unit(unit).passes["canonicalize"]

    assert judged(0) > 40
    assert judged(ALL_CONSTANT) == 0
