"""A stricter verdict than the verifier's, from running whatever depends on constants alone.

Campaigns do without it: it is slower, and no compiler is bound to notice these faults.
"""

from collections.abc import Iterator
from dataclasses import replace

from ir.program import CONSTANTS, Op, Program, function, walk
from oracles.spec.definition import EVALUATORS, OPERATORS
from oracles.spec.rules import Violation
from oracles.spec.target import Target, Version
from oracles.spec.values import EvaluationError, Result, Unpredictable
from oracles.spec.verifier import UNDEFINED, Verdict, verify

# Whatever can go wrong in these, the verifier sees.
_SAFE_FAMILIES = frozenset({"constant", "identity", "layout", "shape", "builtin"})


def verify_with_constants(program: Program, target: Target) -> Verdict:
    verdict = verify(program, target)
    if verdict.violations:
        return verdict
    bodies = [body for op in walk(program.ops) if op.name == "func.func" for body in op.regions]
    faults = [fault for body in bodies for fault in _faults(_needed(body.ops), target.version)]
    return replace(verdict, violations=tuple(faults))


def _needed(ops: tuple[Op, ...]) -> list[Op]:
    """The operations on constants that could fail, and those that feed them."""
    known: set[str] = set()
    foldable = []
    for op in ops:
        runs = op.name in EVALUATORS and (op.operands or op.name in CONSTANTS)
        if runs and all(value.name in known for value in op.operands):
            known.update(value.name for value in op.results)
            foldable.append(op)
    wanted: set[str] = set()
    needed = []
    for op in reversed(foldable):
        feeds = any(value.name in wanted for value in op.results)
        if feeds or OPERATORS[op.name].family not in _SAFE_FAMILIES:
            wanted.update(value.name for value in op.operands)
            needed.append(op)
    return needed[::-1]


def _faults(ops: list[Op], version: Version) -> Iterator[Violation]:
    if not ops:
        return
    from oracles.spec.interpreter import evaluate  # It brings in NumPy.

    values: dict[str, Result] = {}
    for op in ops:
        if not all(value.name in values for value in op.operands):
            continue
        alone = Program((function("main", op.operands, (op,), op.results),))
        try:
            results = evaluate(alone, "main", [values[name] for name, _ in op.operands], version)
        except EvaluationError as error:
            if isinstance(error, Unpredictable) and error.certain:
                yield Violation(UNDEFINED, op, str(error).removeprefix(f"{op.name}: "))
            continue
        values.update(zip([value.name for value in op.results], results, strict=True))
