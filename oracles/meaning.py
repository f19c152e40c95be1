"""When a program has one meaning, and which passes must keep it."""

from functools import lru_cache

from ir.program import Op, Program
from oracles.driver.passes import Pipeline
from oracles.spec.verifier import Verdict

# Listed, so that a new pass that is lossy by design is never blamed.
_EXACT_PASSES = frozenset(
    {
        "canonicalize",
        "cse",
        "inline",
        "sccp",
        "symbol-dce",
        "tosa-arith-const-to-tosa-const",
        "tosa-infer-shapes",
        "tosa-layerwise-constant-fold",
        "tosa-make-broadcastable",
        "tosa-optional-decompositions",
        "tosa-reduce-transposes",
    }
)

# Where the dialect is looser than the spec on purpose.
_TOLERATED_RULES = ("types.", "level.", "broadcast.rank", "operand.constant")


@lru_cache(maxsize=256)
def keeps_values(pipeline: Pipeline) -> bool:
    return bool(pipeline) and all(step.name in _EXACT_PASSES for step in pipeline)


def has_one_meaning(verdict: Verdict) -> bool:
    return all(
        violation.rule.id.startswith(_TOLERATED_RULES) or ".inferred-" in violation.rule.id
        for violation in verdict.violations
    )


def functions_of(program: Program) -> list[Op]:
    """The functions with a body; the one to run comes first."""
    found = [
        op for op in program.ops if op.name == "func.func" and op.regions and op.regions[0].ops
    ]
    return sorted(reversed(found), key=lambda op: op.attributes.get("sym_name") != "main")
