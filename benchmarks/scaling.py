"""Two workers against one, and what the coordinator pays for each job.

python benchmarks/scaling.py CORPUS [--mlir-opt 22] [--time 120]

CORPUS should hold the common findings already. It is copied, not changed.
"""

import argparse
import shutil
import tempfile
import time
from itertools import count, pairwise
from pathlib import Path
from statistics import median

from measuring import campaign, compiler_named

from corpus.store import Corpus
from fuzz.campaign.loop import run_campaign
from fuzz.campaign.plan import Plan, Tally
from fuzz.campaign.workers import open_workers
from fuzz.compilers import scope_for


def coordinator(corpus: Path, mlir_opt: str, seconds: float) -> None:
    compiler, marks = compiler_named(mlir_opt), {0: time.process_time()}
    plan = Plan([compiler], scope_for([compiler], ()), seed=1, deadline=time.time() + seconds)

    def mark(tally: Tally) -> None:
        marks.setdefault(tally.cases, time.process_time())

    with open_workers(2, None, ()) as workers:
        summary = run_campaign(plan, Corpus.open(corpus, create=True), workers, mark)
    times = list(marks.values())[1:]
    costs = [later - earlier for earlier, later in pairwise(times)]
    share = sum(costs) / (2 * summary.seconds)
    print(f"the coordinator spends {median(costs) * 1000:.0f} ms a job (median),")
    print(f"{share:.1%} of a worker's time in all, so it can feed about {1 / share:.0f} workers")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--mlir-opt", default="22")
    parser.add_argument("--time", type=float, default=120)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        copies = (shutil.copytree(options.corpus, Path(scratch, str(n))) for n in count())

        def run(jobs: int, seconds: float, *more: object) -> tuple[int, float]:
            flags = ("--seed", 1, "--jobs", jobs, *more)
            result, timing = campaign(next(copies), options.mlir_opt, seconds, *flags)
            return result["cases"], result["cases"] / timing.seconds

        # The same work for both, since jobs differ widely in their cost a case.
        (cases, one), (_, two) = run(1, options.time), run(2, options.time / 2)
        print(f"with --time, two workers judge {two / one:.2f}x the cases a second of one")
        one, two = (run(jobs, 1e6, "--cases", cases // 2)[1] for jobs in (1, 2))
        print(f"with --cases, {two / one:.2f}x")
        coordinator(next(copies), options.mlir_opt, 30)


if __name__ == "__main__":
    main()
