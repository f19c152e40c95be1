"""When a program has one meaning, and which passes must keep it."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from ir.attributes import Dense, TypeAttr
from ir.edit import is_constant
from ir.elements import describe
from ir.program import Op, Program, Value
from ir.types import Tensor
from oracles.driver.passes import Pipeline
from oracles.passes import is_lossy
from oracles.spec.operators import OPERATORS
from oracles.spec.rules import Layer, Rule
from oracles.spec.verifier import Verdict, infer

_SUMMING_FAMILIES = ("conv", "matmul", "pool", "resize")
# Where the dialect is looser than the spec on purpose.
_TOLERATED_RULES = (
    "types.",
    "level.",
    "broadcast.rank",
    "operand.constant",
    "function.shape-result",
)


@lru_cache(maxsize=256)
def lossy_pass(pipeline: Pipeline) -> str | None:
    return next((p.name for p in pipeline if p.lossy or is_lossy(p.name, p.options)), None)


def keeps_values(pipeline: Pipeline) -> bool:
    return bool(pipeline) and not lossy_pass(pipeline)


def has_one_meaning(verdict: Verdict) -> bool:
    return all(is_tolerated(v.rule) and not _narrows(v.op) for v in verdict.violations)


def _narrows(op: Op) -> bool:
    """Sums in a type that cannot hold the operands may round them first, or may not."""
    if op.name not in OPERATORS or OPERATORS[op.name].family not in _SUMMING_FAMILIES:
        return False
    operands, sums = (
        [value.type.element for value in values if isinstance(value.type, Tensor)]
        for values in (op.operands, op.results)
    )
    if isinstance(accumulator := op.attributes.get("acc_type"), TypeAttr):
        sums.append(str(accumulator.type))
    return any(a != b and describe(a).bits >= describe(b).bits for a in operands for b in sums)


def is_tolerated(rule: Rule) -> bool:
    loose = rule.id.startswith(_TOLERATED_RULES) or ".inferred-" in rule.id
    return loose and rule.layer is Layer.CONFORMANCE


def functions_of(program: Program) -> list[Op]:
    """The functions with a body; the one to run comes first."""
    found = [
        op for op in program.ops if op.name == "func.func" and op.regions and op.regions[0].ops
    ]
    found.reverse()
    return sorted(found, key=lambda op: op.attributes.get("sym_name") != "main")


def inferred_results(
    op: Op, operands: Sequence[Value], constants: Mapping[str, Dense]
) -> list[Value]:
    """The tensors that `op` gives for these operands, where the spec can tell. Raises NoShape."""
    if op.regions or is_constant(op) or op.name not in OPERATORS or not op.name.startswith("tosa."):
        return []
    shapes = infer(op.name, operands, op.attributes, constants)
    return [
        Value(result.name, Tensor(shape, result.type.element))
        for result, shape in zip(op.results, shapes, strict=False)
        if isinstance(result.type, Tensor)
        and shape is not None
        and all(size is None or 0 <= size < 2**63 for size in shape)
    ]
