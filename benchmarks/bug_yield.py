"""Findings over time from an empty corpus on one core, beside a simple fuzzer's crash sites.

python benchmarks/bug_yield.py [--mlir-opt 22] [--time 300] [--seeds 1 2 3]
    [--fuzzers random hypothesis atheris baseline]
"""

import argparse
import re
import tempfile
from pathlib import Path
from statistics import median

from baseline import crash_sites
from measuring import campaign, compiler_named, use_one_core

from oracles.kinds import Kind

_NEW = re.compile(r"^\[(\d+)s\] new (\S+)", re.M)


def one_run(
    fuzzer: str, mlir_opt: str, seed: int, seconds: float
) -> tuple[list[tuple[float, str]], int]:
    """The time and kind of each finding, and the number of cases."""
    if fuzzer == "baseline":
        sites, cases = crash_sites(compiler_named(mlir_opt), seed, seconds)
        return [(when, Kind.CRASH) for when in sites.values()], cases
    with tempfile.TemporaryDirectory() as scratch:
        result, run = campaign(Path(scratch), mlir_opt, seconds, "--seed", seed, "--engine", fuzzer)
    return [(min(float(when), seconds), kind) for when, kind in _NEW.findall(run.stderr)], result[
        "cases"
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mlir-opt", default="22")
    parser.add_argument("--time", type=float, default=300)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument(
        "--fuzzers", nargs="+", default=["random", "baseline", "hypothesis", "atheris"]
    )
    options = parser.parse_args()
    use_one_core()
    print("| fuzzer | seconds | " + " | ".join(Kind) + " | all |")
    for fuzzer in options.fuzzers:
        runs = [one_run(fuzzer, options.mlir_opt, seed, options.time) for seed in options.seeds]
        for limit in (options.time / 5, options.time * 2 / 5, options.time):
            kinds = [[kind for when, kind in found if when <= limit] for found, _ in runs]
            counts = [median(each.count(kind) for each in kinds) for kind in Kind]
            cells = [fuzzer, f"{limit:g}", *(f"{n:g}" for n in [*counts, median(map(len, kinds))])]
            print("| " + " | ".join(cells) + " |", flush=True)
        sites = [[kind for _, kind in found].count(Kind.CRASH) for found, _ in runs]
        print(f"{fuzzer}: crash sites by seed {sites}, cases {[cases for _, cases in runs]}")


if __name__ == "__main__":
    main()
