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
