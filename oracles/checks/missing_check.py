"""A program breaks a rule, and whoever must reject it did not."""

from ir.program import walk
from oracles.case import Failure, Observation
from oracles.checks.false_reject import is_in_spec
from oracles.driver.compiler import VALIDATE, is_validation
from oracles.driver.outcomes import Accepted, Rejected
from oracles.kinds import Kind
from oracles.spec.operators import OPERATORS
from oracles.spec.rules import Layer
from oracles.spec.verifier import Violation


def check(seen: Observation) -> Failure | None:
    if not seen.verdict.violations or not isinstance(seen.verified, Accepted):
        return None
    pipeline = seen.case.pipeline
    validates = bool(pipeline) and pipeline[-1].name == VALIDATE
    if validates and isinstance(seen.compiled, Rejected):
        return None
    if broken := seen.broken(Layer.STRUCTURE):
        ours = broken[0].op.name.startswith("tosa.") and not _computes_shapes(seen)
        return _missed(broken[0], in_pipeline=False) if ours else None
    if validates and all(map(is_validation, pipeline)) and isinstance(seen.compiled, Accepted):
        options = " ".join(step.options for step in pipeline)
        for violation in seen.broken(Layer.CONFORMANCE):
            if _is_binding(violation) and not _is_waived(violation.rule.id, options):
                return None if _computes_shapes(seen) else _missed(violation, in_pipeline=True)
    return None


def _computes_shapes(seen: Observation) -> bool:
    """No verifier is bound to work out what a shape operator gives."""
    culprits = [violation.op for violation in seen.verdict.violations]
    used = {value.name for op in culprits for value in op.operands}
    return any(
        op.name in OPERATORS and OPERATORS[op.name].family == "shape" and result.name in used
        for op in walk(seen.case.program.ops)
        for result in op.results
    )


def _is_binding(violation: Violation) -> bool:
    """The spec sets no types or ranks for the lists of tensors that some operators take."""
    name, rule = violation.op.name, violation.rule.id
    takes_lists = name in OPERATORS and OPERATORS[name].family in ("custom", "control_flow")
    is_covered = is_in_spec(name) or name == "func.func"
    return is_covered and not (takes_lists and rule in ("types.combination", "level.rank"))


def _is_waived(rule: str, options: str) -> bool:
    return (rule.startswith("level.") and "level=none" in options) or (
        rule.startswith("types.") and "allow-invalid" in options
    )


def _missed(violation: Violation, in_pipeline: bool) -> Failure:
    key, summary = violation.rule.id, violation.message
    return Failure(Kind.MISSING_CHECK, key, summary, "", in_pipeline, violation)
