"""Where a campaign spends its cases."""

from collections import Counter
from itertools import cycle, islice

import pytest

from corpus.store import Corpus
from fuzz.campaign.batches import EXPECTED_TO_HANG, OVER_BUDGET, Budget, Runner
from fuzz.campaign.feedback import Rounds
from fuzz.campaign.jobs import JobsInFlight
from fuzz.campaign.loop import run_campaign
from fuzz.campaign.novelty import TABLE_SIZE
from fuzz.campaign.plan import Plan
from fuzz.campaign.scheduler import WeightedQueue
from fuzz.campaign.workers import open_workers
from fuzz.cases import cases_of
from fuzz.compilers import scope_for
from fuzz.dedup.avoidance import Avoidance, Prediction
from fuzz.dedup.features import Features
from generators.choices import seeded
from generators.pipelines import Recipe
from generators.style import Style
from oracles.driver.probe import open_compiler
from oracles.driver.process import Limits
from oracles.observe import prepare_distinct
from tests.corpus.samples import reproducer


@pytest.fixture
def compiler(mlir_opt):
    return open_compiler(mlir_opt(22), Limits())


def test_sources_share_the_jobs_by_weight_and_save_up_no_turns():
    late = []
    queue = WeightedQueue((lambda: "a", 3), (lambda: "b", 1), (lambda: late and "c", 1))
    assert Counter(queue.next_job() for _ in range(400)) == pytest.approx(
        {"a": 300, "b": 100}, abs=1
    )
    late.append(True)
    assert Counter(queue.next_job() for _ in range(50))["c"] == pytest.approx(10, abs=1)


def spending(compiler, fruitful=None):
    """The shares of the programs that go through any pass, and of those through `canonicalize`."""
    rounds = Rounds(Plan([compiler], scope_for([compiler], ())), seeded(0), is_settled=False)
    jobs = []
    for recipe, count in islice(rounds.batches, 400):
        jobs.append((recipe, count))
        if fruitful:
            rounds.credit(reproducer(pass_name=fruitful))
    made = sum(count * recipe.surplus for recipe, count in jobs[200:])
    compiled = sum(count for _, count in jobs[200:])
    folded = sum(count for recipe, count in jobs[200:] if recipe.name == "canonicalize")
    return compiled / made, folded / compiled


def test_cases_go_where_findings_come_from(compiler):
    dry, folding, lowering = (
        spending(compiler, fruitful) for fruitful in (None, "canonicalize", "tosa-to-linalg")
    )
    assert folding[0] > 2 * dry[0]
    assert folding[1] > 2 * lowering[1]


def test_waiting_for_a_result_changes_no_plan(compiler, tmp_path, monkeypatch):
    launch, take_result = JobsInFlight.launch, JobsInFlight.take_result

    def jobs(corpus, idle_waits):
        launched, waits = [], cycle([True] * idle_waits + [False])

        def record(in_flight, job):
            launched.append(job.work.func.__name__)
            launch(in_flight, job)

        monkeypatch.setattr(JobsInFlight, "launch", record)
        monkeypatch.setattr(
            JobsInFlight,
            "take_result",
            lambda own, timeout: not next(waits) and take_result(own, 60),
        )
        plan = Plan([compiler], scope_for([compiler], ("tile", "abs")), seed=1, cases=1500)
        with open_workers(1, None, ()) as workers:
            run_campaign(plan, Corpus.open(corpus, create=True), workers, id)
        return launched

    prompt = jobs(tmp_path / "prompt", 0)
    assert {"fuzz", "reduce_failures", "follow_up", "diagnostic_cases"} <= set(prompt)
    assert jobs(tmp_path / "slow", 3) == prompt


def run_abs(compiler, avoidance, hangs=0):
    recipe = Recipe((("canonicalize", ""),), Style((1,), constant=0, dynamic=0, faulty=0))
    cases = cases_of(recipe, compiler, scope_for([compiler], ("abs",)), 0, 150)
    runner = Runner(compiler, avoidance, Budget(150, 0, hangs, bytes(TABLE_SIZE)))
    verified = runner.verify(prepare_distinct(cases, compiler))
    runner.compile(verified, ())
    return runner, len(verified)


def test_a_known_hang_does_not_keep_its_operator_from_a_pass_for_good(compiler):
    pattern = Features(frozenset({"canonicalize"}), (("tosa.abs", 0),), frozenset())
    avoidance = Avoidance({Prediction(pattern, hangs=True): 12})
    runner, count = run_abs(compiler, avoidance)
    assert (runner.passes["canonicalize"], runner.skipped[EXPECTED_TO_HANG]) == (0, count)
    runner, _ = run_abs(compiler, avoidance, hangs=1)
    runner, _ = run_abs(compiler, avoidance.after([], runner.refuted))
    assert (runner.passes["canonicalize"], runner.skipped.total()) == (count, 0)


def test_cases_past_a_batchs_crash_budget_are_counted(patched):
    compiler = open_compiler(patched(crashes=["mlir::tosa::AbsOp::fold"]), Limits())
    runner, count = run_abs(compiler, Avoidance())
    assert 0 < runner.skipped[OVER_BUDGET] == count - runner.passes["canonicalize"]
