"""Cases a second on one core: `tosafuzz run` against a process for each case, and each oracle.

python benchmarks/throughput.py [--mlir-opt 22] [--corpus DIR] [--warm-up 300] [--time 120]

The corpus is first filled with the common findings, unless --warm-up is 0.
"""

import argparse
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import psutil
from measuring import campaign, compiler_named, use_one_core

from corpus.store import Corpus
from fuzz.campaign.notes import load_notes
from fuzz.campaign.novelty import TABLE_SIZE
from fuzz.campaign.units import Unit, run_unit
from fuzz.compilers import CompilerRef, offer_of, pipeline_of, scope_for
from fuzz.engines import Order
from generators.choices import seeded
from generators.pipelines import Recipe, lowering
from generators.programs import generate_many
from generators.style import Style
from oracles.case import Case
from oracles.checks import diagnose
from oracles.driver.alone import Alone
from oracles.driver.batch import Batch
from oracles.driver.compiler import Compiler
from oracles.driver.runner import can_run
from oracles.observe import observe

_PLAIN = Style(lengths=(1, 1, 2), off_spec_types=0, off_spec_forms=0, dynamic=0, faulty=0)


def cases_of(compiler: Compiler, style: Style, count: int, **fields: object) -> list[Case]:
    samples = islice(generate_many(seeded(0), scope_for([compiler], ()), style), count)
    return [replace(Case(program, inputs=inputs), **fields) for program, inputs in samples]


def process_for_each_case(compiler: Compiler) -> float:
    """The cheapest thing that a simple fuzzer could do: the verifier alone, in one process."""
    began = time.perf_counter()
    observations = observe(cases_of(compiler, Style(), 300), Alone(compiler))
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


def each_oracle(compiler: Compiler, corpus: Path) -> None:
    knowledge = load_notes(Corpus.open(corpus), compiler).knowledge
    recipes = {
        "verifier: crash, missing check, false reject": Recipe((), Style(faulty=90, variants=8)),
        "validator: the same three": Recipe((("tosa-validate", ""),), Style(dynamic=0, variants=6)),
        "(a) output of tosa-to-linalg": Recipe((("tosa-to-linalg", ""),), Style()),
        "(a, b) shape inference": Recipe((("tosa-infer-shapes", ""),), Style(dynamic=100)),
        "(a, c) canonicalization": Recipe((("canonicalize", ""),), Style()),
    }
    for name, recipe in recipes.items():
        order = Order(2, 4000, scope_for([compiler], ()), recipe.style)
        subjects = ((CompilerRef.of(compiler), knowledge),)
        unit = Unit("random", order, recipe, 4000, 0, bytes(TABLE_SIZE), (), subjects, float("inf"))
        began = time.perf_counter()
        print(f"  {name}: {run_unit(unit).cases / (time.perf_counter() - began):,.0f} a second")


def execution(compiler: Compiler) -> None:
    pipeline = pipeline_of(lowering(offer_of(compiler)), compiler)
    cases = cases_of(compiler, _PLAIN, 330, pipeline=pipeline, executed=True, attempts=1)
    rates = []
    for backend, groups in (
        (Batch(compiler), [cases]),
        (Alone(compiler), [[c] for c in cases[:40]]),
    ):
        began = time.perf_counter()
        seen = [s for group in groups for s in observe(group, backend, expect_accepted=True) if s]
        executed = [diagnose(each) for each in seen if each.execution]
        rates.append(len(executed) / (time.perf_counter() - began))
    print(
        f"  (d) execution: {rates[0]:.0f} a second, {rates[0] / rates[1]:.1f}x a program at a time"
    )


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
        each_oracle(compiler, corpus)
        if can_run(compiler):
            execution(compiler)


if __name__ == "__main__":
    main()
