"""Findings and crash sites from an empty corpus, on one core.

python benchmarks/bug_yield.py FUZZER:SECONDS... [--mlir-opt 22] [--seeds 1 2 3]

A fuzzer is an engine (random, hypothesis or atheris), `baseline` for the simple fuzzer beside this
file, or a folder with a checkout of another version of tosafuzz. Each run has a core to itself, and
as many go at once as there are cores.
"""

import argparse
import os
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import Queue
from pathlib import Path
from statistics import median

from baseline import crash_sites
from measuring import campaign, compiler_named, timed

from corpus.store import Corpus
from fuzz.dedup.groups import group_of
from fuzz.dedup.priority import Priority, priority_of
from oracles.kinds import Kind

_COLUMNS = ("cases", "crash sites", *list(Kind)[1:], "groups", "high priority")


def one_run(fuzzer: str, mlir_opt: str, seed: int, seconds: float) -> Counter[str]:
    if fuzzer == "baseline":
        sites, cases = crash_sites(compiler_named(mlir_opt), seed, seconds)
        return Counter({"cases": cases, "crash sites": len(sites)})
    with tempfile.TemporaryDirectory() as scratch:
        if Path(fuzzer).is_dir():
            os.environ["PYTHONPATH"] = fuzzer
            flags = ("--corpus", scratch, "--mlir-opt", mlir_opt, "--time", seconds, "--seed", seed)
            timed(sys.executable, "-Pc", "from fuzz.cli import main; main()", "run", *flags)
            del os.environ["PYTHONPATH"]
        else:
            campaign(Path(scratch), mlir_opt, seconds, "--seed", seed, "--engine", fuzzer)
        corpus = Corpus.open(Path(scratch))
        found = {each.reproducer.signature: each.reproducer for each in corpus.every_finding()}
        counts = Counter[str](each.kind for each in found.values())
        counts["cases"], counts["crash sites"] = corpus.runs()[0].cases, counts[Kind.CRASH]
        counts["groups"] = len(set(map(group_of, found.values())))
        counts["high priority"] = list(map(priority_of, found.values())).count(Priority.HIGH)
        return counts


def _take_a_core(cores: "Queue[int]") -> None:
    os.sched_setaffinity(0, {cores.get()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fuzzers", nargs="+", metavar="FUZZER:SECONDS")
    parser.add_argument("--mlir-opt", default="22")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    options = parser.parse_args()
    cores: Queue[int] = Queue()
    for core in os.sched_getaffinity(0):
        cores.put(core)
    print("| fuzzer | seconds |", " | ".join(_COLUMNS), "|")
    with ProcessPoolExecutor(len(os.sched_getaffinity(0)), None, _take_a_core, (cores,)) as pool:
        runs = {
            (fuzzer, seconds): [
                pool.submit(one_run, fuzzer, options.mlir_opt, seed, float(seconds))
                for seed in options.seeds
            ]
            for fuzzer, seconds in (each.rsplit(":", 1) for each in options.fuzzers)
        }
        for (fuzzer, seconds), futures in runs.items():
            counts = [future.result() for future in futures]
            medians = (f"{median(each[column] for each in counts):,g}" for column in _COLUMNS)
            print(f"| {fuzzer} | {seconds} |", " | ".join(medians), "|")
            print("  crash sites by seed:", *(each["crash sites"] for each in counts), flush=True)


if __name__ == "__main__":
    main()
