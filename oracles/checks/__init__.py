"""The oracles. Each module here has one `check`, which reads an observation."""

from collections.abc import Callable

from ir.discovery import modules_of
from oracles.case import Failure, Observation
from oracles.unchecked import EXCUSES

_CHECKS: list[Callable[[Observation], Failure | None]] = [
    module.check for module in modules_of(__name__)
]


def diagnose(seen: Observation) -> Failure | None:
    """The most severe thing that went wrong."""
    if not EXCUSES.isdisjoint(seen.unchecked):
        return None
    worst = None
    for check in _CHECKS:
        failure = check(seen)
        if failure and (worst is None or failure.kind.severity < worst.kind.severity):
            worst = failure
    return worst
