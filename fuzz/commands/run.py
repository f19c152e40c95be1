"""The `run` and `replay` commands."""

import os
import secrets
import signal
import sys
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from corpus.records import Finding, RunSummary
from corpus.store import Corpus
from fuzz.campaign.loop import run_campaign
from fuzz.campaign.plan import Plan
from fuzz.campaign.workers import open_workers
from fuzz.commands.options import CompilersOption, CorpusOption, JsonOption, OpsOption, SeedOption
from fuzz.commands.output import print_json
from fuzz.commands.status import Status, say
from fuzz.commands.tables import print_best, print_findings
from fuzz.compilers import CompilerRef, open_compilers, open_request, scope_for, told_apart
from fuzz.dedup.order import in_order
from fuzz.engines import engine as load_engine
from fuzz.reports.as_json import finding_json
from fuzz.reports.runs import closing_lines
from fuzz.settings import Settings, load_settings
from fuzz.triage.seeds import read_seeds
from generators.registry import full_name
from ir.errors import InputError
from oracles.driver.compiler import Compiler
from oracles.driver.coverage import why_no_coverage
from oracles.driver.passes import Invocation
from oracles.driver.pipelines import check_passes, check_pipeline
from oracles.driver.runner import can_run

_DEFAULT_SECONDS = 60.0
_SUMMARY_KEYS = (
    *("seed", "seconds", "compilers", "compiler_changed", "baseline"),
    *("new", "fixed", "regressed", "broken", "skipped"),
)

JobsOption = Annotated[int | None, typer.Option(help="Worker processes.", show_default="all cores")]


def run(
    flags: Annotated[
        list[str] | None,
        typer.Argument(metavar="[-- FLAGS]", help="Fuzz only this pipeline, just as it is given."),
    ] = None,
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
    passes: Annotated[
        str | None, typer.Option(metavar="LIST", help="Only these passes, such as cse,sccp.")
    ] = None,
    lossy: Annotated[
        str | None, typer.Option(metavar="LIST", help="Passes of yours that may change values.")
    ] = None,
    seeds: Annotated[
        list[Path] | None, typer.Option(help="Your own .mlir file or folder to mutate. Repeatable.")
    ] = None,
    baseline: Annotated[
        str | None,
        typer.Option(metavar="X", help="Report only failures whose case passes on this compiler."),
    ] = None,
    fail_on_new: Annotated[
        bool,
        typer.Option(
            "--fail-on-new", help="Exit with 1 if a finding is new, or a fixed one is back."
        ),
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
      tosafuzz run --mlir-opt build/bin/mlir-opt --baseline main/bin/mlir-opt --fail-on-new
      tosafuzz run --mlir-opt iree-opt -- --iree-tosa-input-transformation-pipeline
    """
    if flags and "--" not in sys.argv:
        raise InputError(f"'{flags[0]}' is not an option; the compiler's flags go after --")
    settings = load_settings(
        flags=flags or None,
        time=time_,
        cases=cases,
        seed=seed,
        jobs=jobs,
        engine=engine,
        ops=ops,
        passes=passes,
        lossy=lossy,
        seeds=seeds,
        baseline=baseline,
        fail_on_new=fail_on_new or None,
        scheduler=scheduler,
        timeout=timeout,
        memory=memory,
        mlir_opt=mlir_opt,
        corpus=corpus,
    )
    plan = _plan(settings)
    store = Corpus.open(settings.corpus, create=True)
    _introduce(plan)
    budget = settings.time or (None if settings.cases else _DEFAULT_SECONDS)
    plan = replace(plan, deadline=time.time() + (budget or float("inf")))
    summary = _campaign(plan, store, settings, budget)

    alarms = summary.broken if plan.baseline else summary.new + summary.regressed + summary.broken
    met = {*alarms, *(id for id, hits in summary.hits.items() if hits and not plan.baseline)}
    findings = in_order({(head := store.head(id)).id: head for id in met}.values())
    if json:
        print_json({"cases": summary.cases} | _as_json(store, findings, summary))
    else:
        print_best(store, findings)
    _conclude(summary, store)
    if not summary.cases and not summary.suite_programs and not alarms:
        raise InputError("no case was judged, so this run shows nothing; give it more time")
    if settings.fail_on_new and alarms:
        raise typer.Exit(1)


def replay(
    jobs: JobsOption = None,
    mlir_opt: CompilersOption = None,
    corpus: CorpusOption = None,
    json: JsonOption = False,
) -> None:
    """Run every finding's case again. Exits with 1 if a fixed bug is back, or a new one shows.

    Example:
      tosafuzz replay --mlir-opt build/bin/mlir-opt
    """
    settings = load_settings(jobs=jobs, mlir_opt=mlir_opt, corpus=corpus)
    Corpus.open(settings.corpus)
    compilers = open_compilers(settings, say)
    store = Corpus.open(settings.corpus, create=True)
    plan = Plan(compilers, scope_for(compilers, ()), cases=0)
    summary = _campaign(plan, store, replace(settings, scheduler=None), None)

    findings = in_order(store.findings())
    if json:
        print_json(_as_json(store, findings, summary))
    else:
        print_findings(store, findings)
    for name in summary.compilers:
        counts = Counter(finding.releases.get(name, "not replayed") for finding in findings)
        say(f"{name}: {', '.join(f'{n} {status}' for status, n in counts.items()) or 'no cases'}.")
    say(f"{_changes(summary)}.")
    if summary.regressed or summary.new:
        raise typer.Exit(1)


def _plan(settings: Settings) -> Plan:
    load_engine(settings.engine)
    programs, problems = read_seeds(settings.seeds)
    if problems:
        say(f"Leaving out {len(problems)} seeds that do not parse, such as {problems[0]}")
    compilers, baseline = open_compilers(settings, say), None
    if settings.baseline:
        if len(compilers) > 1:
            raise InputError("--baseline is compared with one compiler, and several are named")
        baseline, *compilers = told_apart(
            [open_request(settings.baseline, settings, say), *compilers]
        )
        if baseline.identity == compilers[0].identity:
            say("The baseline is the very build under test, so nothing can be reported.")
    given = [_invocation(settings, each) for each in filter(None, [baseline, *compilers])][-1]
    return Plan(
        compilers,
        scope_for(compilers, settings.ops),
        seed=secrets.randbits(32) if settings.seed is None else settings.seed,
        cases=settings.cases,
        engine=settings.engine,
        seeds=programs,
        baseline=baseline,
        ops=tuple(map(full_name, settings.ops)),
        given=given,
        as_pipeline=not settings.passes,
    )


def _invocation(settings: Settings, compiler: Compiler) -> Invocation | None:
    if settings.passes:
        return check_passes(settings.passes, compiler, settings.flags, settings.lossy)
    if not settings.flags and not settings.lossy:
        return None
    invocation = check_pipeline(settings.flags, compiler, settings.lossy)
    if not invocation.pipeline:
        raise InputError("the flags name no pass to fuzz")
    return invocation


def _introduce(plan: Plan) -> None:
    names = ", ".join(f"{each.path} ({each.name})" for each in plan.compilers)
    against = f" against {plan.baseline.path} ({plan.baseline.name})" if plan.baseline else ""
    say(f"Fuzzing {names}{against} with seed {plan.seed}.")
    for compiler in plan.compilers:
        say(compiler.route)
        if not can_run(compiler):
            say(f"{compiler.name} has no runner with libraries beside it, so no code will be run.")
    if not plan.baseline and (obstacle := why_no_coverage(plan.compilers[-1])):
        say(f"No coverage, so the suite is chosen by diagnostics and rewrites: {obstacle}.")


def _campaign(plan: Plan, store: Corpus, settings: Settings, budget: float | None) -> RunSummary:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    refs = [CompilerRef.of(each) for each in filter(None, [plan.baseline, *plan.compilers])]
    usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    jobs = settings.jobs or len(usable) or os.cpu_count() or 1
    with open_workers(jobs, settings.scheduler, refs) as workers, Status(store, budget) as status:
        return run_campaign(plan, store, workers, status.update)


def _conclude(summary: RunSummary, store: Corpus) -> None:
    for line in closing_lines(summary, store.findings()):
        say(line)
    say(
        f"{summary.cases:,} cases in {summary.seconds:.0f} s: {_changes(summary)}, in {store.path}."
    )


def _changes(summary: RunSummary) -> str:
    return f"{len(summary.new)} new, {len(summary.fixed)} fixed, {len(summary.regressed)} back"


def _as_json(store: Corpus, findings: Sequence[Finding], summary: RunSummary) -> dict[str, object]:
    listed: dict[str, object] = {"findings": [finding_json(store, each) for each in findings]}
    return listed | {key: getattr(summary, key) for key in _SUMMARY_KEYS}
