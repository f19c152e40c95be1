"""Disagreements that may only mean that a build follows the draft of another day than ours."""

from dataclasses import replace

from ir.types import Tensor
from oracles.case import Failure, Observation
from oracles.kinds import Kind
from oracles.spec.examination import ACCUMULATOR, COMBINATION, PROFILE
from oracles.spec.signatures import DRAFT_ELEMENTS, SPEC_ELEMENTS
from oracles.spec.target import PROFILES, Target, Version
from oracles.spec.verifier import verify

_TABLE_RULES = (COMBINATION, ACCUMULATOR, PROFILE)
_LISTABLE = SPEC_ELEMENTS | DRAFT_ELEMENTS


def may_follow_another_draft(seen: Observation, failure: Failure) -> bool:
    """The draft's tables of types gain and lose rows month by month, while its rules stay."""
    target = seen.compiler.validation.target_of(seen.case.pipeline)
    if target.version is not Version.DRAFT:
        return False
    if failure.kind is Kind.FALSE_REJECT:
        is_about_types = "data types" in failure.summary or "accumulator type" in failure.summary
        return is_about_types and bool(_broken(seen, replace(target, version=Version.V1_0)))
    missed = failure.violation
    if failure.kind is not Kind.MISSING_CHECK or not missed or missed.rule not in _TABLE_RULES:
        return False
    if missed.rule is PROFILE:  # A profile may gain a type, but an extension's stays its own.
        return PROFILE.id not in _broken(seen, replace(target, profiles=frozenset(PROFILES)))
    types = [value.type for value in missed.op.operands + missed.op.results]
    return all(type.element in _LISTABLE for type in types if isinstance(type, Tensor))


def _broken(seen: Observation, target: Target) -> set[str]:
    return {violation.rule.id for violation in verify(seen.case.program, target).violations}
