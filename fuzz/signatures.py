"""What makes two reduced failures one finding, and what the finding is called."""

import re

from fuzz.causes import ELEMENTWISE, SHARING_CODE, cause_of, groups_of, has_wrong_shape
from fuzz.reduction.step import main_ops
from fuzz.triggers import RESOURCE, RESULT_SHIFT, TypeTrait, family_of, parts_of
from ir.elements import describe
from ir.program import walk
from ir.types import Tensor
from oracles.case import Observation, Symptom
from oracles.checks.crash import tells_the_place
from oracles.checks.false_reject import SILENT
from oracles.driver.compiler import VALIDATE, is_validation
from oracles.kinds import Kind
from oracles.meaning import is_tolerated
from oracles.spec.rules import Layer
from oracles.spec.verifier import Violation

_TITLE_LENGTH = 140
# One check, written out for each axis.
_AXIS_WORDS = re.compile(r"\b[IOK][DHW]\b|_(?:[xyd]|top|bottom|left|right)\b|height|width|depth")
# Even where a result is wrong, these differ in one instruction only.
_TWINS = {
    "comparison": "comparison",
    "tosa.conv2d": "convolution",
    "tosa.conv3d": "convolution",
    "tosa.reduce_max": "extreme of an axis",
    "tosa.reduce_min": "extreme of an axis",
    "tosa.maximum": "extreme of two",
    "tosa.minimum": "extreme of two",
}


def operators_of(seen: Observation, symptom: Symptom) -> tuple[str, ...]:
    if symptom.violation:
        return (symptom.violation.op.name,)
    return tuple(sorted({name for name, _ in parts_of(seen)}))


def pass_of(seen: Observation) -> str | None:
    names = [step.name for step in seen.case.pipeline if not is_validation(step)]
    if seen.case.executed:
        # Constants need tosa-to-arith whatever the bug; each lowering feeds the ones after it.
        return min(names, key=lambda name: name == "tosa-to-arith", default=None)
    return names[-1] if names else VALIDATE if seen.case.pipeline else None


def violation_of(seen: Observation, symptom: Symptom) -> Violation | None:
    """The rule that the input breaks, which tells whether to mend the verifier or the pass."""
    return symptom.violation or min(
        (v for v in seen.verdict.violations if v.rule.id != "operand.constant"),
        key=lambda v: (v.rule.layer is not Layer.STRUCTURE, v.rule.id.startswith("types.")),
        default=None,
    )


def signature_of(seen: Observation, symptom: Symptom) -> str:
    ops, place = operators_of(seen, symptom), pass_of(seen) or "verifier"
    malformed = seen.broken(Layer.STRUCTURE) + [
        violation
        for violation in seen.broken(Layer.CONFORMANCE)
        if not is_tolerated(violation.rule)
    ]
    match symptom.kind:
        case Kind.CRASH if tells_the_place(symptom):
            parts = [symptom.key]
        case Kind.MISSING_CHECK:
            parts = [symptom.key]
        case Kind.FALSE_REJECT if symptom.key != SILENT:
            parts = [place, _AXIS_WORDS.sub("_", symptom.key)]
        case Kind.FALSE_REJECT:
            parts = [place, symptom.key, *(op.name for op in main_ops(seen.case.program)[-1:])]
        case Kind.INVALID_OUTPUT if malformed:
            parts = [malformed[0].rule.id]
        case Kind.INVALID_OUTPUT:
            parts = [place, *_circumstances(seen, place)]
        case Kind.WRONG_RESULT:
            parts = [place, *groups_of(ops, _TWINS), _arithmetic(seen, symptom)]
        case _:
            parts = [place, *groups_of(ops, SHARING_CODE)]
    return " | ".join([symptom.kind, *parts])


def alias_of(seen: Observation, symptom: Symptom) -> str | None:
    """What failures with different signatures share if one fix would mend them all."""
    place = pass_of(seen) or "verifier"
    cause = cause_of(seen, symptom, place)
    return " | ".join(["cause", place, *cause]) if cause else None


def _needs(seen: Observation, trait: TypeTrait) -> bool:
    return any(traits & (trait | trait << RESULT_SHIFT) for _, traits in parts_of(seen))


def _circumstances(seen: Observation, place: str) -> list[str]:
    """What the pass failed to allow for."""
    # A pass that forgets one of these types forgets it for every operator.
    for trait in (TypeTrait.QUANTIZED, TypeTrait.UNSIGNED):
        if _needs(seen, trait) and not _needs(seen, TypeTrait.UNRANKED):
            return [str(trait.name).lower()]
    if any(traits & RESOURCE for _, traits in parts_of(seen)) and "-to-" in place:
        return ["resource"]
    ops = [name for name, _ in parts_of(seen)]
    ops = [name for name in ops if family_of(name) == "control_flow"] or ops
    if not _needs(seen, TypeTrait.VAGUE):
        return groups_of(ops, SHARING_CODE)
    folded_alike = dict.fromkeys(("binary", "comparison"), "elementwise")
    groups = SHARING_CODE | (ELEMENTWISE if "-to-" in place else folded_alike)
    return [*groups_of(ops, groups), "unranked" if _needs(seen, TypeTrait.UNRANKED) else "dynamic"]


def _arithmetic(seen: Observation, symptom: Symptom) -> str:
    """The sorts of number that go in and come out, as each has code of its own in a compiler."""
    if has_wrong_shape(symptom):
        return "shape"
    last = (main_ops(seen.case.program) or list(walk(seen.case.program.ops)))[-1]
    sorts = [
        describe(value.type.element).kind
        for value in last.operands[:1] + last.results[:1]
        if isinstance(value.type, Tensor)
    ]
    return " to ".join(dict.fromkeys(sorts))


def title_of(seen: Observation, symptom: Symptom) -> str:
    ops = ", ".join(operators_of(seen, symptom)) or "the input"
    place = pass_of(seen) or ("the printer" if seen.case.round_trip else "the verifier")
    match symptom.kind:
        case Kind.MISSING_CHECK:
            title = f"{place} accepts {ops} against {symptom.key}: {symptom.summary}"
        case Kind.FALSE_REJECT:
            title = f"{place} refuses {ops}: {symptom.summary}"
        case Kind.CRASH | Kind.HANG if odd := _oddity(seen, symptom):
            title = f"{ops} ({odd}) in {place}: {symptom.summary}"
        case _:
            title = f"{ops} in {place}: {symptom.summary}"
    return title if len(title) <= _TITLE_LENGTH else title[: _TITLE_LENGTH - 3] + "..."


def _oddity(seen: Observation, symptom: Symptom) -> str | None:
    """A signal's name alone would give many crashes one title."""
    alias, violation = alias_of(seen, symptom), violation_of(seen, symptom)
    return alias.rpartition(" | ")[2] if alias else violation.rule.id if violation else None
