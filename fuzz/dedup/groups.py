"""The oversight behind a failure: a pass, an operator, and what the pass did not allow for.

One oversight shows as a crash, a hang or bad output, by whatever happens to lie in memory.
"""

from collections.abc import Iterable, Mapping

from fuzz.dedup.features import (
    ALL_CONSTANT,
    ANY_DYNAMIC,
    RESOURCE,
    RESOURCE_PARAMETER,
    RESULT_SHIFT,
    RUNTIME_PARAMETER,
    TypeTrait,
    family_of,
    parts_of,
    telling_rules,
    unranked_part,
)
from oracles.case import Failure, Observation
from oracles.checks.false_reject import SILENT
from oracles.kinds import Kind
from oracles.spec.rules import Layer

# Compilers handle these operators, or those of these families, in one piece of code.
SHARING_CODE = {
    **{name: name for name in ("reduction", "fft", "control_flow", "variable", "shape")},
    **dict.fromkeys(("tosa.conv2d", "tosa.conv3d"), "convolution"),
}
# A lowering treats these alike too.
ELEMENTWISE = dict.fromkeys(
    ("unary", "activation", "binary", "comparison", "select", "tosa.cast"), "elementwise"
)


def groups_of(ops: Iterable[str], groups: Mapping[str, str]) -> list[str]:
    """Each operator's name, or that of its group if its name or family has one."""
    return sorted({groups.get(name) or groups.get(family_of(name), name) for name in ops})


def cause_of(seen: Observation, failure: Failure, place: str) -> list[str] | None:
    """The operator and the circumstance, where those say more than the failure does."""
    if not _is_erratic(failure):
        return None
    breaks_down = failure.kind in (Kind.CRASH, Kind.HANG)
    # A second operator is part of the bug, unless a missing rank has let stray memory into it.
    if len(parts := parts_of(seen)) != 1:
        unranked = unranked_part(seen) if breaks_down else None
        parts = (unranked,) if unranked else ()
    for name, traits in parts:
        if traits & RESOURCE_PARAMETER:  # All operators read their parameters in one way.
            return ["resource as a parameter"]
        circumstance = _circumstance(name, traits)
        # A dynamic size that is there to hide a fault from the verifier is not the cause.
        hides_a_fault = circumstance == "dynamic size" and seen.broken(Layer.STRUCTURE)
        if (not circumstance or hides_a_fault) and breaks_down and (rules := telling_rules(seen)):
            return [*groups_of([name], SHARING_CODE), *sorted(rules)]
        if circumstance:
            is_shared = "-to-" in place and not traits & RUNTIME_PARAMETER
            groups = SHARING_CODE | ELEMENTWISE if is_shared else SHARING_CODE
            return [*groups_of([name], groups), circumstance]
    return None


def _circumstance(name: str, traits: int) -> str | None:
    """A reduced case keeps only the traits that it needs. The first of these is to blame."""
    is_branch = family_of(name) == "control_flow"  # Its condition has rank 0 in any case.
    circumstances = {
        "unranked operand": traits & TypeTrait.UNRANKED,
        "unranked result": traits & TypeTrait.UNRANKED << RESULT_SHIFT,
        "variable parameter": traits & RUNTIME_PARAMETER,
        "resource": traits & RESOURCE,
        "rank-0 operand": traits & TypeTrait.RANK_ZERO and not is_branch,
        "dynamic size of constants": traits & ANY_DYNAMIC and traits & ALL_CONSTANT,
        "dynamic size": traits & ANY_DYNAMIC,
    }
    return next((circumstance for circumstance, holds in circumstances.items() if holds), None)


def has_wrong_shape(failure: Failure) -> bool:
    if (evidence := failure.evidence) is None:
        return False
    return [r.type for r in evidence.actual] != [r.type for r in evidence.run.expected]


def _is_erratic(failure: Failure) -> bool:
    """A wrong value or verdict points at the code that is wrong. These do not."""
    return (
        failure.kind in (Kind.CRASH, Kind.HANG, Kind.INVALID_OUTPUT)
        or failure.signature == SILENT
        or has_wrong_shape(failure)
    )
