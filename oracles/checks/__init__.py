"""The oracles. Each module here has one `check`, which reads an observation."""

from collections.abc import Callable

from ir.discovery import modules_of
from oracles.case import Observation, Symptom

_CHECKS: list[Callable[[Observation], Symptom | None]] = [
    module.check for module in modules_of(__name__)
]


def diagnose(seen: Observation) -> Symptom | None:
    """The most severe thing that went wrong."""
    worst = None
    for check in _CHECKS:
        symptom = check(seen)
        if symptom and (worst is None or symptom.kind.severity < worst.kind.severity):
            worst = symptom
    return worst
