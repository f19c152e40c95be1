"""The kinds of finding, most severe first."""

from enum import StrEnum


class Kind(StrEnum):
    CRASH = "crash"
    WRONG_RESULT = "wrong-result"
    INVALID_OUTPUT = "invalid-output"
    HANG = "hang"
    FALSE_REJECT = "false-reject"
    MISSING_CHECK = "missing-check"

    @property
    def severity(self) -> int:
        """0 for the most severe."""
        return list(Kind).index(self)

    @property
    def is_fatal(self) -> bool:
        """Whether the failure ends the compiler's process, and so the batch that it is in."""
        return self in (Kind.CRASH, Kind.HANG)
