"""Whether generated cases get the same outcomes from a fork server as from plain processes.

    python benchmarks/same_outcomes.py [--cases 10000] [COMPILER ...]

Each case is verified, and then given one of several passes, in batches. A case on which the routes
disagree is run in a process of its own at random addresses. If it does not agree with itself
there, or with the plain batch, it reads memory that it does not own, and no route is to blame.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from measuring import compiler_named, generated_texts

from fuzz.compilers import pipeline_of
from generators.style import Style
from oracles.checks.crash import site
from oracles.driver.alone import Alone
from oracles.driver.batch import Batch
from oracles.driver.compiler import Compiler
from oracles.driver.outcomes import Accepted, Crashed, Exceeded, Outcome, Rejected
from oracles.driver.passes import Pipeline

_COMPILERS = ("16", "17", "19", "20", "21", "22", "tosa-opt", "iree-opt")
_PASSES = (
    "canonicalize",
    "tosa-infer-shapes",
    "tosa-validate",
    "tosa-optional-decompositions",
    "tosa-to-linalg-named",
    "tosa-to-linalg",
    "tosa-to-tensor",
)
_TRIES = 6

Gist = tuple[str, str]


def gist(outcome: Outcome | None) -> Gist:
    match outcome:
        case Accepted(output):
            return "accepted", output
        case Rejected(message):
            return "rejected", message
        case Crashed(crash):
            return "crashed", site(crash)
        case Exceeded():
            return "hung", ""
    return "not run", ""


def by_both_routes(
    compiler: Compiler, texts: Sequence[str]
) -> Iterator[tuple[str, Pipeline, Gist, Gist]]:
    forked, plain = Batch(compiler), Batch(compiler.plain)
    accepted = []
    for text, ours, theirs in zip(texts, forked.verify(texts), plain.verify(texts), strict=True):
        yield text, (), gist(ours), gist(theirs)
        if isinstance(ours, Accepted) and isinstance(theirs, Accepted):
            accepted.append(text)
    pipelines = [each for name in _PASSES if (each := pipeline_of([(name, "")], compiler))]
    for number, pipeline in enumerate(pipelines):
        share = accepted[number :: len(pipelines)]
        outcomes = (backend.compile(share, pipeline) for backend in (forked, plain))
        for text, ours, theirs in zip(share, *outcomes, strict=True):
            yield text, pipeline, gist(ours), gist(theirs)


def is_erratic(compiler: Compiler, text: str, pipeline: Pipeline, in_batch: Gist) -> bool:
    alone = Alone(replace(compiler, repeatable=False))
    seen = {in_batch if in_batch[0] != "accepted" else None}
    for _ in range(_TRIES):
        own = gist(alone.compile([text], pipeline)[0])
        seen.add(own if own[0] != "accepted" else None)  # A batch prints it indented.
        if len(seen) > 1:
            return True
    return False


def compare(compiler: Compiler, cases: int) -> int:
    """Prints a line, and returns how many differences are unexplained."""
    if obstacle := compiler.obstacle_to_forking:
        sys.exit(f"{compiler.name} cannot fork: {obstacle}")
    counts, sites = Counter[str](), set()
    texts = generated_texts(compiler, Style(), cases)
    for text, pipeline, forked, plain in by_both_routes(compiler, texts):
        counts[plain[0]] += 1
        if forked == plain:
            if plain[0] == "crashed":
                sites.add(plain[1])
                alone = gist(Alone(compiler).compile([text], pipeline)[0])
                counts["confirmed"] += alone[0] in ("crashed", "hung")
        elif is_erratic(compiler, text, pipeline, plain):
            counts["erratic"] += 1
        else:
            counts["different"] += 1
            print(f"{pipeline}\n{text}forked: {forked}\nplain: {plain}\n")
    print(
        f"{compiler.name}: {len(texts):,} cases, {counts['crashed']} crashes at {len(sites)} sites"
        f" ({counts['confirmed']} fatal in a process of their own too),"
        f" {counts['hung']} hangs, {counts['not run']} not run;"
        f" {counts['erratic']} erratic, {counts['different']} different",
        flush=True,
    )
    return counts["different"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compilers", nargs="*", default=_COMPILERS)
    parser.add_argument("--cases", type=int, default=10_000)
    options = parser.parse_args()
    different = sum(compare(compiler_named(name), options.cases) for name in options.compilers)
    sys.exit(1 if different else 0)


if __name__ == "__main__":
    main()
