"""What the benchmarks share: running the command on one core, and reading its corpus."""

import json
import os
import resource
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from fuzz.compilers import open_compilers, scope_for
from fuzz.settings import Settings
from generators.choices import seeded
from generators.programs import generate_many
from generators.style import Style
from oracles.case import Case
from oracles.driver.compiler import Compiler
from oracles.observe import spelled_text

TOSAFUZZ = str(Path(sys.executable).with_name("tosafuzz"))


class Timed(NamedTuple):
    stdout: str
    stderr: str
    seconds: float
    cpu_seconds: float  # of the process and of every descendant that was waited for


def use_one_core() -> None:
    """Children inherit this, so wall time is CPU time. `taskset` chooses which core."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def compiler_named(request: str) -> Compiler:
    return open_compilers(Settings(mlir_opt=(request,)), print)[0]


def generated_texts(compiler: Compiler, style: Style, count: int, seed: int = 0) -> list[str]:
    samples = generate_many(seeded(seed), scope_for([compiler], ()), style)
    texts = (spelled_text(Case(program), compiler) for program, _ in samples)
    return list(islice(filter(None, texts), count))


def timed(*argv: object, stdin: str = "") -> Timed:
    def spent() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    began, before = time.perf_counter(), spent()
    done = subprocess.run(list(map(str, argv)), input=stdin, capture_output=True, text=True)
    if done.returncode == 2 and argv[0] == TOSAFUZZ:
        sys.exit(done.stderr)
    return Timed(done.stdout, done.stderr, time.perf_counter() - began, spent() - before)


def campaign(corpus: Path, mlir_opt: str, seconds: float, *more: object) -> tuple[Any, Timed]:
    """The JSON of a run, and its timing."""
    flags = ("--corpus", corpus, "--mlir-opt", mlir_opt, "--time", seconds, "--json")
    run = timed(TOSAFUZZ, "run", *flags, *more)
    return json.loads(run.stdout), run
