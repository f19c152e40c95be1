"""The oversight behind a failure: a pass, an operator, and what the pass did not allow for.

One oversight shows as a crash, a hang or bad output, by whatever happens to lie in memory.
"""

from collections.abc import Iterable, Mapping

from fuzz.triggers import (
    ALL_CONSTANT,
    ANY_VAGUE,
    RESOURCE,
    RESULT_SHIFT,
    RUNTIME_PARAMETER,
    TypeTrait,
    family_of,
    parts_of,
    telling_rules,
)
from oracles.case import Observation, Symptom
from oracles.checks.false_reject import SILENT
from oracles.kinds import Kind

# Compilers handle these operators, or those of these families, in one piece of code.
SHARING_CODE = {
    **{name: name for name in ("reduction", "fft", "control_flow", "variable", "shape")},
    **dict.fromkeys(("tosa.conv2d", "tosa.conv3d"), "convolution"),
}
# A lowering treats these alike too.
ELEMENTWISE = dict.fromkeys(
    ("unary", "activation", "binary", "comparison", "select", "tosa.cast"), "elementwise"
)
# A reduced case keeps only the traits that it needs. The first of these that it has is to blame.
_CIRCUMSTANCES = {
    "unranked operand": TypeTrait.UNRANKED,
    "unranked result": TypeTrait.UNRANKED << RESULT_SHIFT,
    "variable parameter": RUNTIME_PARAMETER,
    "resource": RESOURCE,
    "rank-0 operand": TypeTrait.RANK_ZERO,
    "dynamic size of constants": ANY_VAGUE,
    "dynamic size": ANY_VAGUE,
}


def groups_of(ops: Iterable[str], groups: Mapping[str, str]) -> list[str]:
    """Each operator's name, or that of its group if its name or family has one."""
    return sorted({groups.get(name) or groups.get(family_of(name), name) for name in ops})


def cause_of(seen: Observation, symptom: Symptom, place: str) -> list[str] | None:
    """The operator and the circumstance, where those say more than the symptom does."""
    if not _is_erratic(symptom):
        return None
    parts = parts_of(seen)
    breaks_down = symptom.kind in (Kind.CRASH, Kind.HANG)
    for circumstance, wanted in _CIRCUMSTANCES.items():
        if wanted == TypeTrait.RANK_ZERO and parts and family_of(parts[0][0]) == "control_flow":
            continue  # Its condition has that rank in any case.
        # A second operator is part of the bug, unless a missing rank has let memory into it.
        if len(parts) > 1 and not (breaks_down and circumstance.startswith("unranked")):
            return None
        for name, traits in parts:
            if traits & wanted and ("constants" not in circumstance or traits & ALL_CONSTANT):
                shared = "-to-" in place and wanted != RUNTIME_PARAMETER
                return [
                    *groups_of([name], SHARING_CODE | ELEMENTWISE if shared else SHARING_CODE),
                    circumstance,
                ]
    if breaks_down and parts and (rules := telling_rules(seen)):
        return [*groups_of([parts[0][0]], SHARING_CODE), *sorted(rules)]
    return None


def has_wrong_shape(symptom: Symptom) -> bool:
    if (evidence := symptom.evidence) is None:
        return False
    return [r.type for r in evidence.actual] != [r.type for r in evidence.run.expected]


def _is_erratic(symptom: Symptom) -> bool:
    """A wrong value or verdict points at the code that is wrong. These do not."""
    return (
        symptom.kind in (Kind.CRASH, Kind.HANG, Kind.INVALID_OUTPUT)
        or symptom.key == SILENT
        or has_wrong_shape(symptom)
    )
