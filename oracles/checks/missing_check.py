"""A program breaks a rule, and whoever must reject it did not."""

from oracles.case import Observation, Symptom
from oracles.driver.compiler import VALIDATE, is_validation
from oracles.driver.outcomes import Accepted, Rejected
from oracles.kinds import Kind
from oracles.spec.rules import Layer
from oracles.spec.verifier import Violation


def check(seen: Observation) -> Symptom | None:
    if not seen.verdict.violations or not isinstance(seen.verified, Accepted):
        return None
    pipeline = seen.case.pipeline
    validates = bool(pipeline) and pipeline[-1].name == VALIDATE
    if validates and isinstance(seen.compiled, Rejected):
        return None
    if broken := seen.broken(Layer.STRUCTURE):
        return _missed(broken[0], in_pipeline=False)
    if validates and all(map(is_validation, pipeline)) and isinstance(seen.compiled, Accepted):
        options = " ".join(step.options for step in pipeline)
        for violation in seen.broken(Layer.CONFORMANCE):
            if not _is_waived(violation.rule.id, options):
                return _missed(violation, in_pipeline=True)
    return None


def _is_waived(rule: str, options: str) -> bool:
    return (rule.startswith("level.") and "level=none" in options) or (
        rule.startswith("types.") and "allow-invalid" in options
    )


def _missed(violation: Violation, in_pipeline: bool) -> Symptom:
    key, summary = violation.rule.id, violation.message
    return Symptom(Kind.MISSING_CHECK, key, summary, "", in_pipeline, violation)
