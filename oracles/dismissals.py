"""Failures that a maintainer would close: they repeat another bug, or show a deliberate limit.

A campaign counts them as skipped. Triage reports them, as the user asked about that very case.
"""

import re
from collections.abc import Sequence

from ir.parser import ParseError, parse
from ir.spelling import lift
from oracles.case import Failure, Observation
from oracles.checks.false_reject import is_spec_graph
from oracles.drafts import may_follow_another_draft
from oracles.driver.alone import Backend
from oracles.driver.outcomes import Accepted, Rejected
from oracles.front_ends import has_front_end_types
from oracles.kinds import Kind
from oracles.meaning import has_one_meaning, is_tolerated
from oracles.second_look import all_rules_broken, is_valid_if_empty
from oracles.spec.rules import Effect
from oracles.spec.verifier import verify

DYNAMIC_REFUSED = "the operator's definition rules out dynamic types"
INVALID_INPUT = "invalid output from invalid input"
VALID_OUTPUT = "valid output that the verifier wrongly rejects"
STRANGE_TYPES = "an error on types that neither the spec nor a front end has"
UNCHECKED_REQUIRE = "a REQUIRE, which a validator need not check"
VALID_IF_EMPTY = "invalid only if a dynamic size cannot be 0"
ANOTHER_DRAFT = "types on which the build may follow an earlier or later draft of the spec"
LEFT_TO_VALIDATOR = "a fault that the verifier leaves to the validator"

_DYNAMIC_TYPE_REFUSED = re.compile(
    r"op (operand|result) #\d+ must be .* but got 'tensor<[\dx]*[*?]"
)


def dismissal(seen: Observation, failure: Failure) -> str | None:
    """Why the failure is not worth reporting, or None if it is."""
    if failure.kind is Kind.FALSE_REJECT and _DYNAMIC_TYPE_REFUSED.search(failure.summary):
        return DYNAMIC_REFUSED
    if may_follow_another_draft(seen, failure):
        return ANOTHER_DRAFT
    if failure.kind is Kind.INVALID_OUTPUT:
        violations = seen.verdict.violations
        if not all(v.rule.runtime or is_tolerated(v.rule) for v in violations):
            return INVALID_INPUT
        if not all(has_front_end_types(v.op) for v in violations if v.rule.id.startswith("types.")):
            return STRANGE_TYPES
        if _is_valid_tosa_rejected(seen):
            return VALID_OUTPUT
    if failure.kind is Kind.MISSING_CHECK and (missed := failure.violation):
        if missed.rule.effect is Effect.UNPREDICTABLE:
            return UNCHECKED_REQUIRE
        if is_valid_if_empty(missed.op, missed.rule, seen):
            return VALID_IF_EMPTY
    return None


def _is_valid_tosa_rejected(seen: Observation) -> bool:
    compiled, reread = seen.compiled, seen.reread
    if not (isinstance(compiled, Accepted) and isinstance(reread, Rejected)):
        return False
    if not reread.message.startswith("'tosa."):
        return False
    try:
        verdict = verify(lift(parse(compiled.output)), seen.compiler.target)
    except ParseError:
        return False
    return has_one_meaning(verdict) and not verdict.unknown


def left_to_validator(
    failures: Sequence[tuple[Observation, Failure]], backend: Backend
) -> list[bool]:
    """For each failure, whether the op verifier missed a fault that the validator does catch.

    A rejection counts only where the validator has nothing else to object to, so a case that has
    other faults or dynamic types needs asking about again once it is reduced.
    """
    asked = {
        index: (seen, failure.violation.op.name)
        for index, (seen, failure) in enumerate(failures)
        if failure.kind is Kind.MISSING_CHECK and failure.violation and not failure.in_pipeline
        if is_spec_graph(seen.case.program) and _has_one_fault(seen)
    }
    caught = [False] * len(failures)
    if asked and (validator := backend.compiler.validator):
        outcomes = backend.compile([seen.text for seen, _ in asked.values()], validator)
        for (index, (_, culprit)), outcome in zip(asked.items(), outcomes, strict=True):
            caught[index] = isinstance(outcome, Rejected) and f"'{culprit}'" in outcome.message
    return caught


def _has_one_fault(seen: Observation) -> bool:
    """Element types that differ are also a combination that the spec does not list."""
    rules = all_rules_broken(seen)
    return len(rules) == 1 or all(rule.id.startswith("types.") for rule in rules)
