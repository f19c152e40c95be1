"""A valid program was refused, or any program was refused without a word."""

import re
from dataclasses import replace

from ir.edit import values_in
from ir.program import Program, walk
from ir.spelling import NEWEST
from ir.types import Tensor
from oracles.case import Failure, Observation
from oracles.diagnostics import diagnostic_key, split_operator
from oracles.driver.compiler import Compiler, is_validation
from oracles.driver.outcomes import Accepted, Rejected
from oracles.driver.passes import Pipeline
from oracles.kinds import Kind
from oracles.passes import is_lowering
from oracles.spec.operators import OPERATORS
from oracles.spec.target import Version
from oracles.spec.verifier import verify

SILENT = "refused with no diagnostic"
_FAILED_CHECK = re.compile(r"'tosa\.\w+' op (?!illegal:|is not profile-aligned)")
_SCAFFOLDING = frozenset({"func.func", "func.return", "tosa.yield"})


def check(seen: Observation) -> Failure | None:
    if isinstance(seen.verified, Rejected):
        refusal, in_pipeline = seen.verified, False
    elif isinstance(seen.validated, Rejected) and all(map(is_validation, seen.case.pipeline)):
        refusal, in_pipeline = seen.validated, True
    elif isinstance(seen.compiled, Rejected) and (not seen.compiled.message or _lowers(seen)):
        refusal, in_pipeline = seen.compiled, True
    else:
        return None
    if not refusal.message:
        return Failure(Kind.FALSE_REJECT, SILENT, SILENT, "", in_pipeline)
    if seen.verdict.answer != "valid" or not _is_about_tosa(refusal, seen.text):
        return None
    if _breaks_a_later_rule(seen) or (in_pipeline and not is_spec_graph(seen.case.program)):
        return None
    key = diagnostic_key(split_operator(refusal.message)[1].partition(" got ")[0])
    return Failure(Kind.FALSE_REJECT, key, refusal.message, refusal.log, in_pipeline)


def is_packaged_lowering(pipeline: Pipeline, compiler: Compiler) -> bool:
    """Such a pipeline runs a validator of its own, under a target that the user cannot choose."""
    info = compiler.passes.get(pipeline[0].name) if len(pipeline) == 1 else None
    return info is not None and info.is_pipeline and is_lowering(pipeline[0].name)


def is_refused_by_its_validator(seen: Observation) -> bool:
    """Which element types and extensions' operators a pipeline takes is its own choice."""
    refusal = seen.compiled
    return (
        isinstance(refusal, Rejected)
        and seen.verdict.answer == "valid"
        and bool(_FAILED_CHECK.match(refusal.message))
    )


def _lowers(seen: Observation) -> bool:
    """Whether the pipeline's passes can lower the operator that its validator turned away."""
    if not (isinstance(seen.lowered, Accepted) and isinstance(seen.compiled, Rejected)):
        return False
    return f"{split_operator(seen.compiled.message)[0]}" not in seen.lowered.output


def _breaks_a_later_rule(seen: Observation) -> bool:
    """A release may enforce a rule before the spec that it follows has it."""
    target = seen.compiler.target
    if target.version > Version.V0_80:
        return False
    verdict = verify(seen.case.program, replace(target, version=Version.V1_0, release=NEWEST))
    return any(violation.rule.since > target.version for violation in verdict.violations)


def _is_about_tosa(refusal: Rejected, text: str) -> bool:
    operator, _ = split_operator(refusal.message)
    lines = text.split("\n")
    culprit = operator or lines[min(refusal.line, len(lines)) - 1]
    return "tosa." in culprit and "apply_scale" not in culprit


def is_in_spec(name: str) -> bool:
    """Whether the spec has the operator, so that a validator can be held to anything about it."""
    return name.startswith("tosa.") and name in OPERATORS and name != "tosa.apply_scale"


def is_spec_graph(program: Program) -> bool:
    """A validator may refuse what the spec has no words for: dynamic types and other operators."""
    if not all(op.name in _SCAFFOLDING or is_in_spec(op.name) for op in walk(program.ops)):
        return False
    return all(v.type.is_static for v in values_in(program.ops) if isinstance(v.type, Tensor))
