"""A campaign: replay the corpus, then fuzz, reduce and record until the budget is spent."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from corpus.records import RunSummary, now
from corpus.store import Corpus
from fuzz.campaign.executors import Workers
from fuzz.campaign.flight import Flight
from fuzz.campaign.notes import load_notes, save_notes
from fuzz.campaign.planner import Plan, Planner, Tally
from fuzz.campaign.replays import replay_corpus
from fuzz.compilers import CompilerRef, offer_of
from generators.pipelines import fuzzed_passes
from oracles.driver.compiler import Compiler
from oracles.spec.rules import RULES

_OVERTIME_SECONDS = 2.5  # for work that is under way at the deadline
_SAVE_SECONDS = 30


@dataclass(frozen=True)
class Outcome:
    summary: RunSummary
    met: frozenset[str]  # the ids of the findings that the run met
    unreduced: int  # failures that wait for the next run


def run_campaign(
    plan: Plan,
    corpus: Corpus,
    compilers: Sequence[Compiler],
    workers: Workers,
    on_progress: Callable[[Tally], None],
) -> Outcome:
    started, began = now(), time.time()
    notes = {CompilerRef.of(compiler): load_notes(corpus, compiler) for compiler in compilers}
    tally = Tally(replay_corpus(corpus, notes, workers.executor, plan.deadline))
    planner = Planner(plan, corpus, list(zip(compilers, notes.values(), strict=True)), tally)

    def save() -> int:
        kept = planner.notes()
        for compiler, own in zip(compilers, kept, strict=True):
            save_notes(corpus, compiler, own)
        return sum(len(own.unreduced) for own in kept)

    saved = began

    def on_step() -> None:
        nonlocal saved
        on_progress(tally)
        if time.time() > saved + _SAVE_SECONDS:
            save()
            saved = time.time()

    # A run that ends by the clock cannot be repeated anyway, so it need not keep its order.
    flight = Flight(workers.executor, None if plan.cases else workers.capacity)
    try:
        with suppress(KeyboardInterrupt):
            _work(planner, flight, plan.deadline, on_step)
    finally:
        flight.abandon()
        on_progress(tally)
    unreduced = save()
    corpus.count(tally.hits)
    hit = {f.id for f in corpus.findings() if not tally.hits.keys().isdisjoint(f.signatures)}
    summary = _summary(plan, compilers, tally, started, time.time() - began)
    corpus.add_run(summary)
    return Outcome(summary, frozenset(hit.union(tally.seen)), unreduced)


def _work(
    planner: Planner, flight: Flight, deadline: float, on_progress: Callable[[], None]
) -> None:
    has_news = True
    while time.time() < deadline + _OVERTIME_SECONDS:
        while has_news and flight.has_room and time.time() < deadline:
            if (task := planner.next_task()) is None:
                break
            flight.launch(task)
        if flight.is_empty:
            return
        # How often this waits in vain depends on the clock, so the planner must not hear of it.
        has_news = flight.land_one(timeout=0.25)
        on_progress()


def _summary(
    plan: Plan, compilers: Sequence[Compiler], tally: Tally, started: str, seconds: float
) -> RunSummary:
    passes = {name: 0 for compiler in compilers for name in fuzzed_passes(offer_of(compiler))}
    return RunSummary(
        started=started,
        seconds=round(seconds, 1),
        seed=plan.seed,
        cases=tally.cases,
        compilers=tuple(compiler.label for compiler in compilers),
        new=tuple(tally.changes.new),
        fixed=tuple(tally.changes.fixed),
        regressed=tuple(tally.changes.regressed),
        operators={name: tally.operators[name] for name in sorted(plan.scope.operators)},
        rules={rule: tally.rules[rule] for rule in sorted(RULES)},
        passes=passes | tally.passes,
    )
