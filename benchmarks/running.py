"""How many programs are lowered, run and compared in a second, here and in another release.

    taskset -c 0 python benchmarks/running.py --against FOLDER

FOLDER holds the other release's source. Both get the same programs, as text, on one core.
"""

import argparse
import json
import os
import subprocess
import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path

from measuring import compiler_named, use_one_core

from fuzz.compilers import scope_for
from generators.choices import seeded
from generators.programs import generate_many
from generators.style import VALID
from ir.printer import print_program

# Uses only what release 0.2.0 has too. The kernel's count includes any fork server.
_MEASURE = """
import json, sys, time, psutil
from fuzz.compilers import offer_of, open_compilers, pipeline_of
from fuzz.settings import Settings
from generators.pipelines import lowering
from ir.parser import parse
from oracles.case import Case
from oracles.checks import diagnose
from oracles.driver.batch import Batch
from oracles.observe import observe

def spent():
    me = psutil.Process()
    return sum(sum(each.cpu_times()[:4]) for each in (me, *me.children(recursive=True)))

request, attempts, texts = json.load(sys.stdin)
compiler = open_compilers(Settings(mlir_opt=(request,)), print)[0]
pipeline = pipeline_of(lowering(offer_of(compiler)), compiler)
cases = [Case(parse(text), pipeline, executed=True, attempts=attempts) for text in texts]
observe(cases[:3], Batch(compiler), expect_accepted=True)
before = spent()
seen = observe(cases[3:], Batch(compiler), expect_accepted=True)
verdicts = [diagnose(each) for each in seen if each]
print(json.dumps([sum(bool(each and each.execution) for each in seen), spent() - before]))
"""
_ONE_OR_TWO = replace(VALID, lengths=(1, 1, 1, 2), long=0)
_WORKLOADS = (
    ("one or two operators, one set of inputs", _ONE_OR_TWO, 1),
    ("one or two operators, five sets of inputs", _ONE_OR_TWO, 5),
    ("up to five operators, two sets of inputs", replace(VALID, long=0), 2),
)


def rate(source: Path, request: str, attempts: int, texts: list[str]) -> tuple[int, float]:
    done = subprocess.run(
        [sys.executable, "-c", _MEASURE],
        input=json.dumps([request, attempts, texts]),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
        cwd=source,
        env=os.environ | {"PYTHONPATH": str(source)},
    )
    count, seconds = json.loads(done.stdout.splitlines()[-1])
    return count, count / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mlir-opt", default="22")
    parser.add_argument("--against", type=Path, required=True)
    parser.add_argument("--programs", type=int, default=600)
    parser.add_argument("--repeats", type=int, default=2, help="the best counts")
    options = parser.parse_args()
    use_one_core()
    scope = scope_for([compiler_named(options.mlir_opt)], ())
    for name, style, attempts in _WORKLOADS:
        samples = islice(generate_many(seeded(0), scope, style), options.programs)
        texts = [print_program(program) for program, _ in samples]
        sources = Path(__file__).parent.parent, options.against
        rounds = [
            [rate(source.absolute(), options.mlir_opt, attempts, texts) for source in sources]
            for _ in range(options.repeats)
        ]
        (count, ours), (their_count, theirs) = map(max, zip(*rounds, strict=True))
        print(
            f"{name}: {ours:.0f} a CPU-second ({count} run) against {theirs:.0f}"
            f" ({their_count} run), {ours / theirs:.1f}x"
        )


if __name__ == "__main__":
    main()
