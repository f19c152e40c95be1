"""Findings over time from an empty corpus on one core, beside a simple fuzzer's crash sites.

python benchmarks/bug_yield.py [--mlir-opt 22] [--time 300] [--seeds 1 2 3]
    [--fuzzers random baseline hypothesis atheris] [--known FOLDER]

Each run has a core to itself, and as many go at once as there are cores. With --known, it also
counts the bugs found again; `known_bugs.py` describes the folder.
"""

import argparse
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime
from multiprocessing import Queue
from pathlib import Path
from statistics import median
from typing import NamedTuple

from baseline import crash_sites
from known_bugs import is_in, triaged
from measuring import campaign, compiler_named

from corpus.records import Finding, Reproducer
from corpus.store import Corpus
from oracles.kinds import Kind

_SITES = "crash sites"


class Yield(NamedTuple):
    found: list[tuple[float, str]]  # the time and kind of each finding, and of each crash site
    cases: int
    missed: list[str]  # the names of the known bugs that were not found again


def one_run(
    fuzzer: str, mlir_opt: str, seed: int, seconds: float, known: dict[str, Reproducer | None]
) -> Yield:
    if fuzzer == "baseline":
        sites, cases = crash_sites(compiler_named(mlir_opt), seed, seconds)
        return Yield([(when, _SITES) for when in sites.values()], cases, list(known))
    with tempfile.TemporaryDirectory() as scratch:
        campaign(Path(scratch), mlir_opt, seconds, "--seed", seed, "--engine", fuzzer)
        corpus = Corpus.open(Path(scratch))
        (run,), findings = corpus.runs(), corpus.findings()

        def when(finding: Finding) -> float:
            seen, began = map(datetime.fromisoformat, (finding.first_seen, run.started))
            return min((seen - began).total_seconds(), seconds)

        forms = [form for finding in findings for form in (finding, *corpus.variants(finding.id))]
        sites = {
            form.reproducer.signature: when(form)
            for form in sorted(forms, key=when, reverse=True)
            if form.reproducer.kind is Kind.CRASH
        }
        found = [(when(finding), str(finding.reproducer.kind)) for finding in findings]
        missed = [name for name, bug in known.items() if not bug or not is_in(corpus, bug)]
        return Yield(found + [(time, _SITES) for time in sites.values()], run.cases, missed)


def _take_a_core(cores: "Queue[int]") -> None:
    os.sched_setaffinity(0, {cores.get()})


def report(fuzzer: str, runs: list[Yield], seconds: float, known: int) -> None:
    for limit in (seconds / 5, seconds * 2 / 5, seconds):
        kinds = [[kind for when, kind in run.found if when <= limit] for run in runs]
        counts = [median(each.count(kind) for each in kinds) for kind in (_SITES, *Kind)]
        counts.append(median(len(each) - each.count(_SITES) for each in kinds))
        print(f"| {fuzzer} | {limit:g} |", " | ".join(f"{n:g}" for n in counts), "|")
    for run in runs:
        sites = [kind for _, kind in run.found].count(_SITES)
        line = f"  {run.cases:,} cases, {sites} crash sites, {len(run.found) - sites} findings"
        if known and fuzzer != "baseline":
            line += f", {known - len(run.missed)} of {known} found again; not {run.missed}"
        print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mlir-opt", default="22")
    parser.add_argument("--time", type=float, default=300)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument(
        "--fuzzers", nargs="+", default=["random", "baseline", "hypothesis", "atheris"]
    )
    parser.add_argument("--known", type=Path)
    options = parser.parse_args()
    bugs = triaged(options.known, compiler_named(options.mlir_opt)) if options.known else ()
    known = {bug.name: bug.reproducer for bug in bugs if bug.is_live}
    cores: Queue[int] = Queue()
    for core in os.sched_getaffinity(0):
        cores.put(core)
    print("| fuzzer | seconds |", " | ".join((_SITES, *Kind)), "| findings |")
    with ProcessPoolExecutor(len(os.sched_getaffinity(0)), None, _take_a_core, (cores,)) as pool:
        runs = {
            fuzzer: [
                pool.submit(one_run, fuzzer, options.mlir_opt, seed, options.time, known)
                for seed in options.seeds
            ]
            for fuzzer in options.fuzzers
        }
        for fuzzer, futures in runs.items():
            report(fuzzer, [future.result() for future in futures], options.time, len(known))


if __name__ == "__main__":
    main()
