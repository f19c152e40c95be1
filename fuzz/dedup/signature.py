"""What makes two reduced failures one finding."""

import re

from fuzz.dedup.features import RESOURCE, RESULT_SHIFT, TypeTrait, family_of, parts_of
from fuzz.dedup.groups import ELEMENTWISE, SHARING_CODE, cause_of, groups_of, has_wrong_shape
from fuzz.reduction.blame import pass_of
from fuzz.reduction.step import main_ops
from ir.elements import describe
from ir.program import walk
from ir.types import Tensor
from oracles.case import Failure, Observation
from oracles.checks.crash import tells_the_place
from oracles.checks.false_reject import SILENT
from oracles.kinds import Kind
from oracles.meaning import is_tolerated
from oracles.spec.rules import Layer
from oracles.spec.verifier import Violation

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


def operators_of(seen: Observation, failure: Failure) -> tuple[str, ...]:
    if failure.violation:
        return (failure.violation.op.name,)
    return tuple(sorted({name for name, _ in parts_of(seen)}))


def violation_of(seen: Observation, failure: Failure) -> Violation | None:
    """The rule that the input breaks, which tells whether to mend the verifier or the pass."""
    return failure.violation or min(
        (v for v in seen.verdict.violations if v.rule.id != "operand.constant"),
        key=lambda v: (v.rule.layer is not Layer.STRUCTURE, v.rule.id.startswith("types.")),
        default=None,
    )


def signature_of(seen: Observation, failure: Failure) -> str:
    ops, place = operators_of(seen, failure), pass_of(seen) or "verifier"
    malformed = seen.broken(Layer.STRUCTURE) + [
        violation
        for violation in seen.broken(Layer.CONFORMANCE)
        if not is_tolerated(violation.rule)
    ]
    match failure.kind:
        case Kind.CRASH if tells_the_place(failure):
            parts = [failure.signature]
        case Kind.MISSING_CHECK:
            parts = [failure.signature]
        case Kind.FALSE_REJECT if failure.signature != SILENT:
            parts = [place, _AXIS_WORDS.sub("_", failure.signature)]
        case Kind.FALSE_REJECT:
            parts = [
                place,
                failure.signature,
                *(op.name for op in main_ops(seen.case.program)[-1:]),
            ]
        case Kind.INVALID_OUTPUT if malformed:
            parts = [malformed[0].rule.id]
        case Kind.INVALID_OUTPUT:
            parts = [place, *_circumstances(seen, place)]
        case Kind.WRONG_RESULT:
            parts = [place, *groups_of(ops, _TWINS), _arithmetic(seen, failure)]
        case _:
            parts = [place, *groups_of(ops, SHARING_CODE)]
    return " | ".join([failure.kind, *parts])


def alias_of(seen: Observation, failure: Failure) -> str | None:
    """What failures with different signatures share if one fix would mend them all."""
    place = pass_of(seen) or "verifier"
    cause = cause_of(seen, failure, place)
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
    if not _needs(seen, TypeTrait.DYNAMIC):
        return groups_of(ops, SHARING_CODE)
    folded_alike = dict.fromkeys(("binary", "comparison"), "elementwise")
    groups = SHARING_CODE | (ELEMENTWISE if "-to-" in place else folded_alike)
    return [*groups_of(ops, groups), "unranked" if _needs(seen, TypeTrait.UNRANKED) else "dynamic"]


def _arithmetic(seen: Observation, failure: Failure) -> str:
    """The sorts of number that go in and come out, as each has code of its own in a compiler."""
    if has_wrong_shape(failure):
        return "shape"
    last = (main_ops(seen.case.program) or list(walk(seen.case.program.ops)))[-1]
    sorts = [
        describe(value.type.element).kind
        for value in last.operands[:1] + last.results[:1]
        if isinstance(value.type, Tensor)
    ]
    return " to ".join(dict.fromkeys(sorts))
