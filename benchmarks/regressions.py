"""How many planted regressions a night on one core reports. `planted.py` describes BUGS.json.

python benchmarks/regressions.py BUGS.json [--corpus FOLDER] [--baseline] [--time 60]
    [--seeds 1 2 3] [--builds 0 1 none] [--keep FOLDER]

Each night starts from its own copy of --corpus, or else from an empty one, and meets its build for
the first time, so it pays for probing and mapping. `taskset` chooses the core.
"""

import argparse
import os
import shutil
import tempfile
from pathlib import Path
from statistics import median

from measuring import campaign, use_one_core
from planted import (
    UNCHANGED,
    Bug,
    bugs_in,
    new_cases,
    patched_copy,
    print_reports,
    read_bugs,
    reports,
)

from corpus.store import Corpus
from oracles.driver.locate import locate


def night(
    mlir_opt: Path, bugs: list[Bug], seed: int, corpus: Path, options: argparse.Namespace
) -> int:
    """Prints what it caught and missed, and returns how many it caught."""
    older = set()
    if options.corpus:
        shutil.copytree(options.corpus, corpus)
        older = {f.id for f in Corpus.open(corpus).findings() if f.state != "fixed"}
    with tempfile.TemporaryDirectory() as scratch:
        binary = patched_copy(mlir_opt, Path(scratch), bugs)
        os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
        more = ["--baseline", mlir_opt] if options.baseline else []
        _, run = campaign(corpus, str(binary), options.time, "--seed", seed, "--jobs", 1, *more)
        cases = {id: case for id, case in new_cases(corpus).items() if id not in older}
        found = reports(mlir_opt, bugs, cases)
        caught = sum(map(bool, found.values()))
        unplanted = sorted(cases.keys() - {id for ids in found.values() for id in ids})
        print(f"  {caught} of {len(bugs)} in {run.cpu_seconds:.0f} CPU-seconds")
        print(f"  {len(cases)} new findings; {len(unplanted)} of no planted bug", *unplanted[:10])
        print_reports(mlir_opt, found)
    return caught


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bugs", type=Path)
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--baseline", action="store_true", help="run with --baseline 22")
    parser.add_argument("--time", type=float, default=60)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--builds", nargs="+", help=f"numbers, or {UNCHANGED}")
    parser.add_argument("--keep", type=Path, help="a new folder for each night's corpus")
    options = parser.parse_args()
    use_one_core()
    mlir_opt, bugs = locate("22"), read_bugs(options.bugs)
    builds = options.builds or sorted({str(bug.build) for bug in bugs})
    caught = dict.fromkeys(options.seeds, 0)
    with tempfile.TemporaryDirectory() as scratch:
        for seed in options.seeds:
            for build in builds:
                print(f"build {build}, seed {seed}", flush=True)
                corpus = (options.keep or Path(scratch)) / f"build-{build}-seed-{seed}"
                caught[seed] += night(mlir_opt, bugs_in(build, bugs), seed, corpus, options)
    total = sum(len(bugs_in(build, bugs)) for build in builds)
    print(f"{median(caught.values()):g} of {total} reported; by seed: {caught}")


if __name__ == "__main__":
    main()
