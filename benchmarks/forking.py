"""What a run and a crash cost by each route, and what coverage adds to a warm campaign's batches.

    python benchmarks/forking.py [--mlir-opt 22] [--warm-up 20000]

Times are CPU time, of this process and of all below it. The sides of a comparison take turns.
"""

import argparse
import resource
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import psutil
from measuring import compiler_named, generated_texts

from fuzz.compilers import pipeline_of
from generators.style import Style
from oracles.driver.batch import Batch
from oracles.driver.compiler import Compiler
from oracles.driver.coverage import UNATTRIBUTED, Coverage, coverage_of
from oracles.driver.outcomes import Accepted, Crashed, outcome_of

_PASSING = """module { func.func @f(%a: tensor<1xf32>) -> tensor<1xf32> {
  %0 = "tosa.concat"(%a) {axis = 0 : i32} : (tensor<1xf32>) -> tensor<1xf32>
  return %0 : tensor<1xf32> } }
"""
_CRASHING = _PASSING.replace("-> tensor<1x", "-> tensor<*x").replace(
    "0 : tensor<1x", "0 : tensor<*x"
)
_PASS = "tosa-to-tensor"
_JOB_PASSES = ("canonicalize", "tosa-infer-shapes", "tosa-to-linalg-named", "tosa-to-linalg")
_JOB_CASES = 1000


def cpu_seconds() -> float:
    total = time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    for server in psutil.Process().children():  # They have not been waited for yet.
        with suppress(psutil.Error):
            total += sum(server.cpu_times()[:2])
    return total


def milliseconds(sides: Sequence[Callable[[], object]], repeats: int) -> list[float]:
    totals, turns = [0.0] * len(sides), 4
    for side in sides:
        side()
    for _ in range(turns):
        for number, side in enumerate(sides):
            began = cpu_seconds()
            for _ in range(repeats):
                side()
            totals[number] += cpu_seconds() - began
    return [1000 * total / turns / repeats for total in totals]


def single_runs(compiler: Compiler) -> None:
    for name, text, kind in (("a run", _PASSING, Accepted), ("a known crash", _CRASHING, Crashed)):
        assert isinstance(outcome_of(compiler.run([f"--{_PASS}"], text)), kind)
        sides = [partial(each.run, [f"--{_PASS}"], text) for each in (compiler.plain, compiler)]
        plain, forked = milliseconds(sides, 15)
        print(f"{name}: {plain:.1f} ms plain, {forked:.1f} forked: {plain / forked:.1f}x")


def crash_in_a_batch(compiler: Compiler) -> None:
    pipeline, crashes = pipeline_of([(_PASS, "")], compiler), 10
    inputs = [([_PASSING] * 99 + [last]) * crashes for last in (_PASSING, _CRASHING)]
    for route, each in (("plain", compiler.plain), ("forked", compiler)):
        clean, crashing = milliseconds(
            [partial(Batch(each).compile, i, pipeline) for i in inputs], 1
        )
        print(f"one crash in 100 of a batch, {route}: {(crashing - clean) / crashes:.0f} ms each")


def job(compiler: Compiler, seed: int, coverage: Coverage | None = None) -> int:
    """Generates, verifies and compiles as a campaign does. Returns the inputs with new blocks."""
    batch, texts = Batch(compiler), generated_texts(compiler, Style(), _JOB_CASES, seed)
    accepted = [
        t for t, o in zip(texts, batch.verify(texts), strict=True) if isinstance(o, Accepted)
    ]
    batch.compile(accepted, pipeline_of([(_JOB_PASSES[seed % len(_JOB_PASSES)], "")], compiler))
    return len(coverage.take().keys() - {UNATTRIBUTED}) if coverage else 0


def coverage_overhead(compiler: Compiler, warm_up: int) -> None:
    coverage = coverage_of(compiler)
    assert coverage
    reached = frozenset[int]()
    seeds = range(warm_up // _JOB_CASES)
    plain_seconds, cold_seconds, warm_seconds, inputs = 0.0, 0.0, 0.0, 0
    for seed in seeds:
        coverage.reset(reached)
        began = cpu_seconds()
        inputs += job(compiler, seed, coverage)
        cold_seconds += cpu_seconds() - began
        reached = coverage.reached
    print(f"from nothing: {len(reached):,} blocks, put down to {inputs:,} inputs")
    for seed in seeds:
        coverage.stop()
        if seed == 0:
            job(compiler, seed)
        began = cpu_seconds()
        job(compiler, seed)
        plain_seconds += cpu_seconds() - began
        coverage.reset(reached)
        began = cpu_seconds()
        job(compiler, seed, coverage)
        warm_seconds += cpu_seconds() - began
    print(f"{warm_up:,} cases: {plain_seconds:.1f} s without coverage")
    for name, seconds in (("from nothing", cold_seconds), ("warm", warm_seconds)):
        print(f"  {name}: {seconds:.1f} s, {seconds / plain_seconds - 1:+.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mlir-opt", default="22")
    parser.add_argument("--warm-up", type=int, default=20_000, help="cases")
    options = parser.parse_args()
    compiler = compiler_named(options.mlir_opt)
    print(compiler.route)
    single_runs(compiler)
    crash_in_a_batch(compiler)
    coverage_overhead(compiler, options.warm_up)


if __name__ == "__main__":
    main()
