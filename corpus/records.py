"""What a corpus holds."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum

from oracles.kinds import Kind


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class State(StrEnum):
    NEW = "new"
    KNOWN = "known"
    MUTED = "muted"
    FIXED = "fixed"
    REGRESSED = "regressed"


class Status(StrEnum):
    """What one compiler does with a finding's case."""

    FAILS = "fails"
    PASSES = "passes"
    NOT_APPLICABLE = "not applicable"


@dataclass(frozen=True)
class Difference:
    """The evidence for a wrong result. Tensors are MLIR `dense<...> : type` literals."""

    inputs: tuple[str, ...]
    expected: tuple[str, ...]
    actual: tuple[str, ...]
    first: str  # such as "result 0 at [1, 2]: expected 300, got 44"


@dataclass(frozen=True)
class Reproducer:
    """One failure, confirmed in a process of its own and reduced."""

    kind: Kind
    signature: str  # equal for two reproducers of one cause
    title: str
    ops: tuple[str, ...]
    rule: str | None
    pass_name: str | None
    flags: tuple[str, ...]  # the mlir-opt arguments that show it
    case: str  # the reduced file, with its RUN line
    original: str  # the file before reduction
    output: str  # what the compiler printed for the case
    compiler: str  # a label for people, such as "22.1.8"
    compiler_identity: str
    seed: int | None = None
    difference: Difference | None = None
    alias: str | None = None  # a second signature; reproducers that share it have one cause
    reproduction_rate: float = 1.0  # below 1 for a flaky failure
    compiler_version: str = ""  # all that `--version` prints


@dataclass(frozen=True)
class Finding:
    id: str
    reproducer: Reproducer  # the one whose case is kept
    signatures: tuple[str, ...]  # every one that means this finding, on any build
    ops: tuple[str, ...]  # every operator that it has been seen on
    state: State
    first_seen: str  # ISO 8601, UTC
    last_seen: str
    count: int
    note: str = ""  # the reason or link given with `mark`
    releases: dict[str, Status] = field(default_factory=dict)  # by compiler label
    regression: bool = False  # an older compiler passes the case that a newer one fails
    # After a split: the operator lists to which a signature is confined. See `grouping`.
    only_on: dict[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class DiagnosticCase:
    """A small invalid program that the compiler rightly refuses: a seed for `invalid.mlir`."""

    key: str  # operator and message, without the numbers and types
    op: str
    rule: str | None
    message: str  # the compiler's own words
    flags: tuple[str, ...]  # none when the op verifier gives the message
    text: str  # the program, spelled for that compiler, in generic form
    line: int  # the line of `text` that the message points at, from 1
    compiler: str
    compiler_identity: str


@dataclass(frozen=True)
class RunSummary:
    started: str  # ISO 8601, UTC
    seconds: float
    seed: int
    cases: int
    compilers: tuple[str, ...]
    # Finding ids, by what this run did to them.
    new: tuple[str, ...]
    fixed: tuple[str, ...]
    regressed: tuple[str, ...]
    # Cases for each name, with 0 for one that was not reached.
    operators: dict[str, int]
    rules: dict[str, int]
    passes: dict[str, int]
