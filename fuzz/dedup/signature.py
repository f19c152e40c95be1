"""What makes two reduced failures one finding. It is fine enough that two bugs seldom share it.

Ids are made from signatures, so a change here makes old bugs look new.
"""

import re

from fuzz.dedup.features import (
    ANY_UNRANKED,
    difference_class,
    family_of,
    modes_of,
    most_unusual_trait,
    parts_of,
    rules_broken,
)
from fuzz.dedup.groups import operator_groups
from fuzz.reduction.blame import pass_of
from fuzz.reduction.step import main_ops
from ir.elements import describe
from ir.program import walk
from ir.types import Tensor
from oracles.case import Failure, Observation
from oracles.checks.crash import tells_the_place
from oracles.checks.false_reject import SILENT
from oracles.diagnostics import split_operator
from oracles.kinds import Kind
from oracles.passes import comes_after_lowering, is_lowering
from oracles.spec.rules import Layer
from oracles.spec.verifier import Violation

_OFFSET = re.compile(r"\+[0-9a-f]{3}\b")
# A compiler checks these on every tensor, in one place.
_RULES_OF_TENSORS = ("level.tensor-size", "tensor.")
# One check, written out for each axis.
_AXIS_WORDS = re.compile(r"\b[IOK][DHW]\b|_(?:[xyd]|top|bottom|left|right)\b|height|width|depth")


def operators_of(seen: Observation, failure: Failure) -> tuple[str, ...]:
    if failure.violation:
        return (failure.violation.op.name,)
    return tuple(sorted({name for name, _ in telling_parts(seen, failure)}))


def telling_parts(seen: Observation, failure: Failure) -> tuple[tuple[str, int], ...]:
    """If a branch or a loop comes out invalid, it does not matter what is inside it."""
    parts = parts_of(seen)
    outer = tuple(part for part in parts if family_of(part[0]) == "control_flow")
    is_about_it = any(f"'{name}' op" in failure.summary for name, _ in outer)
    return outer if failure.kind is Kind.INVALID_OUTPUT and is_about_it else parts


def violation_of(seen: Observation, failure: Failure) -> Violation | None:
    """The rule that the input breaks, which tells whether to mend the verifier or the pass."""
    return failure.violation or min(
        (v for v in seen.verdict.violations if v.rule.id != "operand.constant"),
        key=lambda v: (v.rule.layer is not Layer.STRUCTURE, v.rule.id.startswith("types.")),
        default=None,
    )


def symptom_of(failure: Failure) -> str:
    """What went wrong, whatever the case: a crash site, a message, a rule, a sort of difference."""
    if failure.kind is Kind.FALSE_REJECT:
        return _AXIS_WORDS.sub("_", failure.signature)
    if failure.kind is Kind.CRASH and not tells_the_place(failure):
        return without_offsets(failure.signature).removesuffix(" | ")
    return difference_class(failure) or failure.signature


def without_offsets(site: str) -> str:
    """Frames with no name move with every build."""
    return _OFFSET.sub("", site)


def signature_of(seen: Observation, failure: Failure) -> str:
    """A crash site, a missing check and a false rejection have theirs before reduction too."""
    if tells_the_place(failure):
        return f"{failure.kind} | {failure.signature}"
    place = pass_of(seen) if failure.in_pipeline else None
    ops, symptom = " ".join(operators_of(seen, failure)), symptom_of(failure)
    if failure.kind is Kind.MISSING_CHECK:
        parts = ["" if failure.signature.startswith(_RULES_OF_TENSORS) else ops, failure.signature]
    elif failure.kind is Kind.FALSE_REJECT and failure.signature != SILENT:
        name = split_operator(failure.summary)[0] or ops
        is_shared = any(traits & ANY_UNRANKED for _, traits in parts_of(seen))
        parts = [operator_groups([name], by_shapes=True) if is_shared else name, symptom]
    elif place and follows_lowering(seen):  # It matters little which operator gave the loops.
        helpers = {step.name for step in seen.case.pipeline if not is_lowering(step.name)}
        parts = [" ".join(sorted(helpers - {place})), symptom]
    elif failure.kind is Kind.WRONG_RESULT:
        parts = [ops, _arithmetic(seen), _unusual_trait(seen), " ".join(modes_of(seen)), symptom]
    elif unusual := _unusual_trait(
        seen
    ):  # Operators that share their code share such an oversight.
        parts = [operator_groups(operators_of(seen, failure), by_shapes=True), unusual, symptom]
    else:
        parts = [ops, " ".join(sorted(rules_broken(seen))), symptom]
    return " | ".join(filter(None, [failure.kind, place or "verifier", *parts]))


def _unusual_trait(seen: Observation) -> str:
    return min(filter(None, (most_unusual_trait(*part)[0] for part in parts_of(seen))), default="")


def follows_lowering(seen: Observation) -> bool:
    """Whether the pass to blame was given code that is no longer TOSA."""
    return comes_after_lowering(pass_of(seen), [step.name for step in seen.case.pipeline])


def _arithmetic(seen: Observation) -> str:
    """The sorts of number that go in and come out, as each has code of its own in a compiler."""
    last = (main_ops(seen.case.program) or list(walk(seen.case.program.ops)))[-1]
    values = last.operands[:1] + last.results[:1]
    elements = [value.type.element for value in values if isinstance(value.type, Tensor)]
    return " to ".join(dict.fromkeys(map(_sort_of, elements)))


def _sort_of(element: str) -> str:
    """Reduction ends at 32 bits where it can, so another width is part of the bug."""
    kind, bits, _, _ = describe(element)
    return kind if bits in (1, 32) else f"{'narrow' if bits < 32 else 'wide'} {kind}"
