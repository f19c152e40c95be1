"""Runs generated programs of the 1.1 draft on Arm's reference model, and compares the results.

    python benchmarks/draft_values.py FOLDER [--count N]

FOLDER holds `tosa-opt` and `tosa_reference_model`, as `tosa_tools/bin` in PyPI's tosa-tools does.
"""

import argparse
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from reference_model import run_model

from generators.choices import seeded
from generators.programs import generate_many, scope_of
from generators.registry import GENERATORS
from generators.style import VALID
from ir.attributes import Dense
from ir.bits import float_from_bits
from ir.elements import describe
from ir.printer import print_program
from ir.program import Program
from ir.spelling import NEWEST
from oracles.spec import mx
from oracles.spec.interpreter import EvaluationError, Result, evaluate, first_difference
from oracles.spec.operators import OPERATORS
from oracles.spec.target import DEFAULT_TARGET, Version
from oracles.spec.verifier import verify

_STYLE = replace(VALID, lengths=(1,), long=0, constant=100)
_PATIENCE = 40  # programs made for each one that is wanted


def programs(name: str, count: int) -> Iterator[tuple[Program, tuple[Result, ...]]]:
    """Programs on constants that TOSA 1.0 would refuse, with their results."""
    samples = generate_many(seeded(name), scope_of(GENERATORS, NEWEST, [name]), _STYLE)
    for program, _ in islice(samples, _PATIENCE * count):
        if verify(program, DEFAULT_TARGET).violations:
            try:
                results = evaluate(program)
            except EvaluationError:
                continue
            if results and mx.OPAQUE.isdisjoint(result.type.element for result in results):
                yield program, results


def _read(array: np.ndarray, like: Result) -> Result:
    if like.is_float and array.dtype.kind != "f":
        # A type that NumPy lacks comes as packed bits.
        element, width = like.type.element, describe(like.type.element).bits
        packed = int.from_bytes(array.tobytes(), "little")
        patterns = [packed >> at * width & (1 << width) - 1 for at in range(like.values.size)]
        return Result.of(Dense(like.type, tuple(float_from_bits(p, element) for p in patterns)))
    return Result.of(Dense(like.type, tuple(array.ravel().tolist())))


def outcome(tools: Path, program: Program, expected: Sequence[Result]) -> str:
    try:
        actual = list(map(_read, run_model(program, (), len(expected), tools), expected))
    except subprocess.CalledProcessError:
        return "not taken"
    if difference := first_difference(expected, actual):
        print(f"// {difference}\n{print_program(program)}")
        return "DIFFERENT"
    pairs = zip(expected, actual, strict=True)
    equal = all(np.array_equal(one.values, other.values, equal_nan=True) for one, other in pairs)
    return "equal" if equal else "within bounds"


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=10, help="programs for each operator")
    options = parser.parse_args()
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for name in GENERATORS:
        operator = OPERATORS[name]
        eras = {each.era.first for rows in operator.by_elements.values() for each in rows}
        if Version.DRAFT in eras:
            group = name if operator.is_draft else "older operators, with the draft's types"
            for program, expected in islice(programs(name, options.count), options.count):
                counts[group][outcome(options.folder.absolute(), program, expected)] += 1
    for group, found in [*sorted(counts.items()), ("all", sum(counts.values(), Counter()))]:
        print(f"{group}: {', '.join(f'{count} {what}' for what, count in found.most_common())}")
    return int(any("DIFFERENT" in found for found in counts.values()))


if __name__ == "__main__":
    raise SystemExit(main())
