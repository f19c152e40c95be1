"""Cases a second on one core: `tosafuzz run` against a process for each case.

python benchmarks/throughput.py [--mlir-opt 22] [--corpus DIR] [--warm-up 300] [--time 120]

The corpus is first filled with the common findings, unless --warm-up is 0.
"""

import argparse
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

import psutil
from measuring import campaign, compiler_named, use_one_core

from fuzz.compilers import scope_for
from generators.choices import seeded
from generators.programs import generate_many
from generators.style import Style
from oracles.case import Case
from oracles.driver.alone import Alone
from oracles.driver.compiler import Compiler
from oracles.observe import observe


def process_for_each_case(compiler: Compiler) -> float:
    """The cheapest thing that a simple fuzzer could do: the verifier alone, in one process."""
    began = time.perf_counter()
    samples = islice(generate_many(seeded(0), scope_for([compiler], ()), Style()), 300)
    observations = observe([Case(program) for program, _ in samples], Alone(compiler))
    return sum(seen is not None for seen in observations) / (time.perf_counter() - began)


@contextmanager
def peak_worker_megabytes() -> Iterator[list[float]]:
    peak, done = [0.0], threading.Event()

    def watch() -> None:
        while not done.wait(0.5):
            for child in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    if "spawn_main" in " ".join(child.cmdline()):
                        peak[0] = max(peak[0], child.memory_info().rss / 2**20)

    threading.Thread(target=watch, daemon=True).start()
    yield peak
    done.set()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mlir-opt", default="22")
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--warm-up", type=float, default=300)
    parser.add_argument("--time", type=float, default=120)
    options = parser.parse_args()
    compiler = compiler_named(options.mlir_opt)
    with tempfile.TemporaryDirectory() as scratch:
        corpus = options.corpus or Path(scratch, "findings")
        if options.warm_up:
            campaign(corpus, options.mlir_opt, options.warm_up)
        use_one_core()
        before = process_for_each_case(compiler)
        with peak_worker_megabytes() as peak:
            result, run = campaign(corpus, options.mlir_opt, options.time)
        slow, fast = (before + process_for_each_case(compiler)) / 2, result["cases"] / run.seconds
        print(f"{compiler.label}: a process for each case judges {slow:.1f} a second")
        print(f"tosafuzz run judges {fast:,.0f} a second: {fast / slow:.1f}x")
        print(f"  with {len(result['new'])} new findings, and a worker of at most {peak[0]:.0f} MB")


if __name__ == "__main__":
    main()
