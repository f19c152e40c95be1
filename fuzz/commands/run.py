"""The `run` and `replay` commands."""

import os
import secrets
import signal
import time
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from corpus.records import RunSummary, now
from corpus.store import Corpus
from fuzz.campaign.executors import open_workers
from fuzz.campaign.loop import run_campaign
from fuzz.campaign.notes import Notes
from fuzz.campaign.planner import Plan
from fuzz.campaign.replays import replay_corpus
from fuzz.commands.options import CompilersOption, CorpusOption, JsonOption, OpsOption, SeedOption
from fuzz.commands.output import print_json
from fuzz.commands.status import Status, say
from fuzz.commands.tables import print_best, print_findings
from fuzz.compilers import CompilerRef, open_compilers, scope_for
from fuzz.engines import engine as load_engine
from fuzz.reports.as_json import finding_json
from fuzz.settings import Settings, load_settings
from fuzz.triage.seeds import read_seeds
from oracles.driver.runner import can_run

_DEFAULT_SECONDS = 60.0

JobsOption = Annotated[int | None, typer.Option(help="Worker processes.", show_default="all cores")]


def run(
    time_: Annotated[
        str | None, typer.Option("--time", help="Such as 90s, 10m or 8h.", show_default="60s")
    ] = None,
    cases: Annotated[int | None, typer.Option(help="Stop after judging this many.")] = None,
    seed: SeedOption = None,
    jobs: JobsOption = None,
    engine: Annotated[
        str | None, typer.Option(help="random, hypothesis or atheris.", show_default="random")
    ] = None,
    ops: OpsOption = None,
    seeds: Annotated[
        list[Path] | None, typer.Option(help="Your own .mlir file or folder to mutate. Repeatable.")
    ] = None,
    fail_on_new: Annotated[
        bool, typer.Option("--fail-on-new", help="Exit with 1 if there is a new finding.")
    ] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask cluster.")
    ] = None,
    timeout: Annotated[
        str | None, typer.Option(help="CPU time after which a case hangs.", show_default="2s")
    ] = None,
    memory: Annotated[
        int | None, typer.Option(metavar="MB", help="For a compiler process.", show_default="2048")
    ] = None,
    mlir_opt: CompilersOption = None,
    corpus: CorpusOption = None,
    json: JsonOption = False,
) -> None:
    """Replay the corpus, then fuzz. Ctrl-C stops early and keeps what was found.

    Example:
      tosafuzz run --time 10m --mlir-opt build/bin/mlir-opt
    """
    settings = load_settings(
        time=time_,
        cases=cases,
        seed=seed,
        jobs=jobs,
        engine=engine,
        ops=ops,
        seeds=seeds,
        fail_on_new=fail_on_new or None,
        scheduler=scheduler,
        timeout=timeout,
        memory=memory,
        mlir_opt=mlir_opt,
        corpus=corpus,
    )
    load_engine(settings.engine)
    programs, problems = read_seeds(settings.seeds)
    if problems:
        say(f"Leaving out {len(problems)} seeds that do not parse, such as {problems[0]}")
    compilers = open_compilers(settings, say)
    budget = settings.time or (None if settings.cases else _DEFAULT_SECONDS)
    plan = Plan(
        seed=secrets.randbits(32) if settings.seed is None else settings.seed,
        cases=settings.cases,
        deadline=time.time() + (budget or float("inf")),
        engine=settings.engine,
        scope=scope_for(compilers, settings.ops),
        seeds=programs,
    )
    store = Corpus.open(settings.corpus, create=True)
    say(f"Fuzzing {', '.join(f'{c.path} ({c.label})' for c in compilers)} with seed {plan.seed}.")
    for compiler in compilers:
        if not can_run(compiler):
            say(f"{compiler.label} has no runner with libraries beside it, so no code will be run.")

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    refs = [CompilerRef.of(compiler) for compiler in compilers]
    with (
        open_workers(_jobs(settings), settings.scheduler, refs) as workers,
        Status(store, budget) as status,
    ):
        outcome = run_campaign(plan, store, compilers, workers, status.update)

    summary = outcome.summary
    findings = [finding for finding in store.findings() if finding.id in outcome.met]
    if json:
        listed = [finding_json(store, finding) for finding in findings]
        print_json({"cases": summary.cases, "findings": listed} | _summary_json(summary))
    else:
        print_best(store, findings)
    say(
        f"{summary.cases:,} cases in {summary.seconds:.0f} s: {_changes(summary)}, in {store.path}."
    )
    if outcome.unreduced:
        say(f"Failing cases not reduced yet: {outcome.unreduced}. The next run starts with them.")
    if settings.fail_on_new and summary.new:
        raise typer.Exit(1)


def replay(
    jobs: JobsOption = None,
    mlir_opt: CompilersOption = None,
    corpus: CorpusOption = None,
    json: JsonOption = False,
) -> None:
    """Run every finding's case again. Exits with 1 if a fixed finding is back.

    Example:
      tosafuzz replay --mlir-opt build/bin/mlir-opt
    """
    settings = load_settings(jobs=jobs, mlir_opt=mlir_opt, corpus=corpus)
    Corpus.open(settings.corpus)
    store = Corpus.open(settings.corpus, create=True)
    refs = [CompilerRef.of(compiler) for compiler in open_compilers(settings, say)]
    started, began = now(), time.time()
    with open_workers(_jobs(settings), None, refs) as workers:
        changes = replay_corpus(store, {ref: Notes() for ref in refs}, workers.executor)
    labels, seconds = tuple(ref.label for ref in refs), round(time.time() - began, 1)
    summary = RunSummary(
        started,
        seconds,
        0,
        0,
        labels,
        (),
        tuple(changes.fixed),
        tuple(changes.regressed),
        {},
        {},
        {},
    )
    store.add_run(summary)

    findings = store.findings()
    if json:
        print_json(
            {"findings": [finding_json(store, f) for f in findings]} | _summary_json(summary)
        )
    else:
        print_findings(store, findings)
    for label in labels:
        counts = Counter(finding.releases[label] for finding in findings)
        say(f"{label}: {', '.join(f'{n} {status}' for status, n in counts.items()) or 'no cases'}.")
    say(f"{_changes(summary)}.")
    if changes.regressed:
        raise typer.Exit(1)


def _jobs(settings: Settings) -> int:
    usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    return settings.jobs or len(usable) or os.cpu_count() or 1


def _changes(summary: RunSummary) -> str:
    return f"{len(summary.new)} new, {len(summary.fixed)} fixed, {len(summary.regressed)} back"


def _summary_json(summary: RunSummary) -> dict[str, object]:
    keys = ("seed", "seconds", "compilers", "new", "fixed", "regressed")
    return {key: getattr(summary, key) for key in keys}
