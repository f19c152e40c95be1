"""A valid program did not survive being printed, as generic text or bytecode, and read back."""

import re

from oracles.case import Failure, Observation
from oracles.checks.invalid_output import UNPARSABLE
from oracles.driver.outcomes import Rejected
from oracles.kinds import Kind

# The compiler does this by itself, before any pass, from release 17.
ROUND_TRIP, FIRST_RELEASE = "--verify-roundtrip", 17
_FAILED = re.compile(
    r"failed to (parse|write) (textual|bytecode)( content back)?|roundtripped module differs"
)


def check(seen: Observation) -> Failure | None:
    if ROUND_TRIP not in seen.case.extra_flags or seen.verdict.answer != "valid":
        return None
    for outcome in (seen.verified, seen.compiled):
        if isinstance(outcome, Rejected) and (failed := _FAILED.search(outcome.message)):
            return Failure(Kind.INVALID_OUTPUT, failed[0], UNPARSABLE + failed[0], outcome.log)
    return None
