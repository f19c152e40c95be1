"""A campaign: replay the corpus, then fuzz, reduce and record until the budget is spent."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from corpus.records import RunSummary
from corpus.store import Corpus, now
from fuzz.campaign.notes import load_notes, save_notes
from fuzz.campaign.planner import Plan, Planner, Tally, Task
from fuzz.campaign.replays import replay_corpus
from fuzz.compilers import CompilerRef, offer_of
from generators.pipelines import fuzzed_passes
from ir.errors import InputError
from oracles.driver.compiler import Compiler
from oracles.spec.rules import RULES

_OVERTIME_SECONDS = 2.5  # for work that is under way at the deadline
_SAVE_SECONDS = 30
_MAX_IN_FLIGHT = 512


@dataclass(frozen=True)
class Outcome:
    summary: RunSummary
    met: frozenset[str]  # the ids of the findings that the run met
    unreduced: int  # failures that wait for the next run
    interrupted: bool


def run_campaign(
    plan: Plan,
    corpus: Corpus,
    compilers: Sequence[Compiler],
    executor: Executor,
    on_progress: Callable[[Tally], None],
) -> Outcome:
    started, began = now(), time.time()
    notes = {CompilerRef.of(compiler): load_notes(corpus, compiler) for compiler in compilers}
    tally = Tally(replay_corpus(corpus, notes, executor, plan.deadline))
    planner = Planner(plan, corpus, list(zip(compilers, notes.values(), strict=True)), tally)

    def save() -> int:
        kept = planner.notes()
        for compiler, own in zip(compilers, kept, strict=True):
            save_notes(corpus, compiler, own)
        return sum(len(own.unreduced) for own in kept)

    interrupted = False
    try:
        _work(planner, executor, plan.deadline, lambda: on_progress(tally), save)
    except KeyboardInterrupt:
        interrupted = True
    except BrokenExecutor as error:
        save()
        raise InputError("a worker was killed; is memory short? Run again to go on") from error
    unreduced = save()
    corpus.count(tally.hits)
    hit = {f.id for f in corpus.findings() if not tally.hits.keys().isdisjoint(f.signatures)}
    summary = _summary(plan, compilers, tally, started, time.time() - began)
    corpus.add_run(summary)
    return Outcome(summary, frozenset(hit.union(tally.seen)), unreduced, interrupted)


def _work(
    planner: Planner,
    executor: Executor,
    deadline: float,
    on_progress: Callable[[], None],
    save: Callable[[], object],
) -> None:
    flight: deque[tuple[Task, Future[Any]]] = deque()
    done, saved = 0, time.time()
    try:
        while time.time() < deadline + _OVERTIME_SECONDS:
            # A task is planned without the results of those in flight. That matters less as the
            # campaign goes on, so the flight grows, by a rule that ignores the number of workers.
            while len(flight) < min(4 + done // 8, _MAX_IN_FLIGHT) and time.time() < deadline:
                if (task := planner.next_task()) is None:
                    break
                flight.append((task, executor.submit(task.work)))
            if not flight:
                break
            task, future = flight[0]
            while not wait([future], 0.25).done and time.time() < deadline + _OVERTIME_SECONDS:
                on_progress()
            if future.done():
                flight.popleft()
                task.absorb(future.result())
                done += 1
                on_progress()
            if time.time() > saved + _SAVE_SECONDS:
                save()
                saved = time.time()
    finally:
        for task, future in flight:
            if future.done() and not future.cancelled() and future.exception() is None:
                with suppress(InputError):  # The error that ended the run is the one to report.
                    task.absorb(future.result())
            else:
                future.cancel()
                task.abandon()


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
