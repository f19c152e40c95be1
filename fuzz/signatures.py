"""What makes two reduced failures one finding, and what the finding is called."""

from fuzz.reduction.step import main_ops
from fuzz.triggers import parts_of
from ir.elements import describe
from ir.program import walk
from ir.types import Tensor
from oracles.case import Observation, Symptom
from oracles.checks.false_reject import SILENT
from oracles.driver.compiler import VALIDATE, is_validation
from oracles.kinds import Kind
from oracles.spec.rules import Layer
from oracles.spec.verifier import Violation

_TITLE_LENGTH = 140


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
        seen.verdict.violations,
        key=lambda v: (v.rule.layer is not Layer.STRUCTURE, v.rule.id.startswith("types.")),
        default=None,
    )


def signature_of(seen: Observation, symptom: Symptom) -> str:
    ops, place = operators_of(seen, symptom), pass_of(seen) or "verifier"
    malformed = seen.broken(Layer.STRUCTURE)
    match symptom.kind:
        case Kind.CRASH if " | " in symptom.key:
            parts = [symptom.key]
        case Kind.MISSING_CHECK:
            parts = [symptom.key]
        case Kind.FALSE_REJECT if symptom.key != SILENT:
            parts = [place, symptom.key]
        case Kind.INVALID_OUTPUT if malformed:
            parts = [malformed[0].rule.id]
        case Kind.INVALID_OUTPUT:
            parts = [place, *ops, symptom.key]
        case Kind.WRONG_RESULT:
            parts = [place, *ops, _arithmetic(seen)]
        case _:
            parts = [place, *ops]
    return " | ".join([symptom.kind, *parts])


def _arithmetic(seen: Observation) -> str:
    """The sorts of number that go in and come out, as each has code of its own in a compiler."""
    last = (main_ops(seen.case.program) or list(walk(seen.case.program.ops)))[-1]
    sorts = [
        describe(value.type.element).kind
        for value in last.operands[:1] + last.results[:1]
        if isinstance(value.type, Tensor)
    ]
    return " to ".join(dict.fromkeys(sorts))


def title_of(seen: Observation, symptom: Symptom) -> str:
    ops = ", ".join(operators_of(seen, symptom)) or "the input"
    place = pass_of(seen) or "the verifier"
    match symptom.kind:
        case Kind.MISSING_CHECK:
            title = f"{place} accepts {ops} against {symptom.key}: {symptom.summary}"
        case Kind.FALSE_REJECT:
            title = f"{place} refuses {ops}: {symptom.summary}"
        case _:
            title = f"{ops} in {place}: {symptom.summary}"
    return title if len(title) <= _TITLE_LENGTH else title[: _TITLE_LENGTH - 3] + "..."
