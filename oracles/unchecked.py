"""Why a case's results were not compared. Such a case has not passed."""

from enum import StrEnum


class Unchecked(StrEnum):
    NOT_COMPILED = "not compiled"
    LOOKS_UNCHANGED = "output has the same operators and types"
    REFUSED = "refused by the pipeline"
    LOSSY = "lossy pass"
    INVALID_INPUT = "invalid input"
    UNPREDICTABLE = "result unpredictable"
    TOO_LARGE = "too large"
    NOT_MODELLED = "operator not modelled"
    NO_RESULT = "no result to compare"
    OUTPUT_NOT_MODELLED = "output not modelled"
    NOT_RUN = "lowered but not run"
    NO_RUNNER = "no runner"
    TYPE_NOT_RUNNABLE = "type cannot be run"
    NOT_LOWERED = "lowering refused"
    RUNNER_FAILED = "runner failed"
    FAILS_ANYWAY = "fails without the passes under test"
    NO_CONTROL = "cannot be run without the passes under test"


# A failure with one of these is not shown to be a fault of the passes under test.
EXCUSES = frozenset({Unchecked.FAILS_ANYWAY, Unchecked.NO_CONTROL})
