"""How soon a maintainer would want to mend a finding, judged from its reduced case."""

from enum import StrEnum

from corpus.records import Reproducer
from fuzz.dedup.circumstances import Circumstance, read
from oracles.kinds import Kind


class Priority(StrEnum):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


def priority_of(reproducer: Reproducer) -> Priority:
    if reproducer.kind is Kind.MISSING_CHECK:
        return Priority.LOW
    circumstance = read(reproducer).circumstance
    if circumstance < Circumstance.DYNAMIC_BATCH:
        return Priority.HIGH
    if circumstance is Circumstance.FRONT_END_TYPES and reproducer.kind is Kind.INVALID_OUTPUT:
        return Priority.LOW  # The pass stops with an error, on types that it never promised.
    return Priority.MEDIUM if circumstance < Circumstance.STRANGE_TYPES else Priority.LOW


def urgency(reproducer: Reproducer) -> tuple[int, ...]:
    """Sorts by priority, then wrong results first, then by how ordinary the case is."""
    return (
        list(Priority).index(priority_of(reproducer)),
        reproducer.kind is not Kind.WRONG_RESULT,
        reproducer.kind is Kind.MISSING_CHECK,
        read(reproducer).circumstance,
        reproducer.kind.severity,
    )
