"""Where a campaign spends its cases."""

from itertools import cycle, islice

import pytest

from corpus.store import Corpus
from fuzz.campaign.executors import open_workers
from fuzz.campaign.flight import Flight
from fuzz.campaign.loop import run_campaign
from fuzz.campaign.planner import Plan
from fuzz.campaign.schedule import Schedule
from fuzz.compilers import scope_for
from generators.choices import seeded
from oracles.driver.probe import open_compiler
from oracles.driver.process import Limits
from tests.corpus.samples import sighting


@pytest.fixture
def compiler(mlir_opt):
    return open_compiler(mlir_opt(22), Limits())


def spending(schedule, fruitful=None):
    """The shares of the programs that go through any pass, and of those through `canonicalize`."""
    units = []
    for recipe, budget in islice(schedule.units, 400):
        units.append((recipe, budget))
        if fruitful:
            schedule.credit(sighting(pass_name=fruitful))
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
