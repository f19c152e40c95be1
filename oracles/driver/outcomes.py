"""What a compiler did with one input."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from oracles.driver.crashes import Crash, parse_crash
from oracles.driver.process import Completed


@dataclass(frozen=True, slots=True)
class Accepted:
    output: str = ""


@dataclass(frozen=True, slots=True)
class Rejected:
    message: str  # the first error; empty when there was none
    line: int = 0  # of the input, or 0
    log: str = ""


@dataclass(frozen=True, slots=True)
class Crashed:
    crash: Crash
    log: str


@dataclass(frozen=True, slots=True)
class Exceeded:
    limit: str
    log: str


Outcome: TypeAlias = Accepted | Rejected | Crashed | Exceeded

# Before release 20, lines of a split file are counted from the start of their chunk.
_ERROR = re.compile(
    r"^(?:(?:within split at \S+:(\d+) offset |<stdin>):(\d+):\d+: |\S+:\d+: )?error: (.*)", re.M
)
_LOG_LIMIT = 16_000


def errors(stderr: str) -> Iterator[tuple[int, str]]:
    """Each error's line in the input, or 0, and its message."""
    for chunk_start, line, message in _ERROR.findall(stderr):
        yield int(chunk_start or 1) - 1 + int(line or 0), message


def fatal_outcome(completed: Completed, stderr: str) -> Crashed | Exceeded | None:
    """How a process ended, if not in an orderly way. `stderr` is the part that counts."""
    if completed.exceeded:
        return Exceeded(completed.exceeded, stderr[:_LOG_LIMIT])
    if crash := parse_crash(completed.returncode, stderr):
        return Crashed(crash, stderr[-4 * _LOG_LIMIT :])
    return None


def outcome_of(completed: Completed) -> Outcome:
    """The outcome of a process that had one input."""
    if broken := fatal_outcome(completed, completed.stderr):
        return broken
    if completed.returncode == 0:
        return Accepted(completed.stdout)
    line, message = next(errors(completed.stderr), (0, completed.stderr.strip().split("\n")[0]))
    return Rejected(message, line, completed.stderr[:_LOG_LIMIT])
