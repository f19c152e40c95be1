"""What a corpus's suite reaches by itself, and what running it costs.

python benchmarks/suite.py CORPUS [--mlir-opt 22]

CORPUS should come from a long run on the same build.
"""

import argparse
import time
from pathlib import Path

from measuring import compiler_named, use_one_core

from corpus.store import Corpus
from corpus.suite import SuiteFolder
from fuzz.campaign.suite_job import outcomes_of
from oracles.driver.coverage import coverage_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--mlir-opt", default="22")
    options = parser.parse_args()
    use_one_core()
    compiler, corpus = compiler_named(options.mlir_opt), Corpus.open(options.corpus)
    coverage, began = coverage_of(compiler), time.perf_counter()
    entries = list(SuiteFolder(corpus, compiler.label).read().values())
    coverage.reset()
    outcomes = outcomes_of(entries, compiler)
    reached, seconds = len(coverage.take_blocks()), time.perf_counter() - began
    of_the_run = max(run.coverage.reached for run in corpus.runs() if run.coverage)
    size = sum(file.stat().st_size for file in options.corpus.glob("suite/*/*")) / 2**20
    changed = sum(outcomes.get(entry.id) != entry.outcome for entry in entries)
    print(f"{len(entries):,} programs, {size:.1f} MB, run in {seconds:.1f} s; {changed} changed")
    print(f"{reached:,} blocks: {reached / of_the_run:.1%} of the run's {of_the_run:,}")


if __name__ == "__main__":
    main()
