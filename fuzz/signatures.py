"""What makes two reduced failures one finding, and what the finding is called."""

import re
from collections.abc import Iterable, Mapping

from fuzz.reduction.step import main_ops
from fuzz.triggers import RESULT_SHIFT, TypeTrait, family_of, parts_of, telling_rules, type_traits
from ir.elements import describe
from ir.program import walk
from ir.types import Tensor
from oracles.case import Observation, Symptom
from oracles.checks.false_reject import SILENT
from oracles.driver.compiler import VALIDATE, is_validation
from oracles.kinds import Kind
from oracles.meaning import is_tolerated
from oracles.spec.rules import Layer
from oracles.spec.verifier import Violation

_TITLE_LENGTH = 140
# One check, written out for each axis.
_AXIS_WORDS = re.compile(r"\b[IOK][DHW]\b|_(?:[xyd]|top|bottom|left|right)\b|height|width|depth")
# Compilers handle the operators of these families in one piece of code.
_SHARING_CODE = {name: name for name in ("reduction", "fft", "control_flow", "variable", "shape")}
# Even where a result is wrong, these differ in one instruction only.
_TWINS = {
    "comparison": "comparison",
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
        case Kind.CRASH if " | " in symptom.key:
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
            parts = [place, *_groups(ops, _TWINS), _arithmetic(seen, symptom)]
        case _:
            parts = [place, *_groups(ops, _SHARING_CODE)]
    return " | ".join([symptom.kind, *parts])


def alias_of(seen: Observation, symptom: Symptom) -> str | None:
    """A pass that takes a size it was not given for a number goes wrong in many places."""
    ops = main_ops(seen.case.program)
    if symptom.kind not in (Kind.CRASH, Kind.HANG) or len(ops) != 1:
        return None
    vagueness = [
        type_traits(v.type) & (TypeTrait.VAGUE | TypeTrait.UNRANKED)
        for v in ops[0].operands + ops[0].results
    ]
    if not any(vagueness):
        return None
    marks = "".join("*" if v & TypeTrait.UNRANKED else "?" if v else "." for v in vagueness)
    return " | ".join(
        ["breakdown", pass_of(seen) or "verifier", ops[0].name, marks, *sorted(telling_rules(seen))]
    )


def _groups(ops: Iterable[str], groups: Mapping[str, str]) -> list[str]:
    """Each operator's name, or that of its group if its name or family has one."""
    return sorted({groups.get(name) or groups.get(family_of(name), name) for name in ops})


def _needs(seen: Observation, trait: TypeTrait) -> bool:
    return any(traits & (trait | trait << RESULT_SHIFT) for _, traits in parts_of(seen))


def _circumstances(seen: Observation, place: str) -> list[str]:
    """What the pass failed to allow for."""
    # A pass that forgets one of these types forgets it for every operator.
    for trait in (TypeTrait.QUANTIZED, TypeTrait.UNSIGNED):
        if _needs(seen, trait):
            return [str(trait.name).lower()]
    ops = [name for name, _ in parts_of(seen)]
    ops = [name for name in ops if family_of(name) == "control_flow"] or ops
    if not _needs(seen, TypeTrait.VAGUE):
        return _groups(ops, _SHARING_CODE)
    alike = ("binary", "comparison", *(("unary", "activation") if "-to-" in place else ()))
    groups = _SHARING_CODE | dict.fromkeys(alike, "elementwise")
    return [*_groups(ops, groups), "unranked" if _needs(seen, TypeTrait.UNRANKED) else "dynamic"]


def _arithmetic(seen: Observation, symptom: Symptom) -> str:
    """The sorts of number that go in and come out, as each has code of its own in a compiler."""
    evidence = symptom.evidence
    if evidence and [r.type for r in evidence.actual] != [r.type for r in evidence.run.expected]:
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
        case _:
            title = f"{ops} in {place}: {symptom.summary}"
    return title if len(title) <= _TITLE_LENGTH else title[: _TITLE_LENGTH - 3] + "..."
