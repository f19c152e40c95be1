"""The compiler died."""

import re

from oracles.case import Failure, Observation
from oracles.driver.crashes import Crash
from oracles.driver.outcomes import Crashed
from oracles.kinds import Kind
from oracles.sizes import is_tiny

_OUT_OF_MEMORY = re.compile(r"out of memory|bad_alloc|length_error|allocation|unable to grow", re.I)


def check(seen: Observation) -> Failure | None:
    outcome = seen.compiled or seen.verified
    if not isinstance(outcome, Crashed):
        return None
    crash = outcome.crash
    if _OUT_OF_MEMORY.search(crash.message) and not is_tiny(seen.case.program):
        return None
    summary = f"{crash.reason}: {crash.message}" if crash.message else crash.reason
    return Failure(Kind.CRASH, site(crash), summary, outcome.log, seen.compiled is not None)


def site(crash: Crash) -> str:
    """Where it died. An assertion in a shared header is told apart by its callers."""
    frames = [frame.function or f"+{frame.place}" for frame in crash.frames[:3]]
    return " | ".join(filter(None, [crash.reason, crash.message, *frames]))


def tells_the_place(failure: Failure) -> bool:
    """False for a jump to nowhere, and for a trap that many callers share and none returns to."""
    return failure.kind is Kind.CRASH and failure.signature.count(" | ") >= 2
