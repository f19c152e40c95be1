"""What a corpus holds."""

import hashlib
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum

from oracles.kinds import Kind


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def short_id(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="backslashreplace")).hexdigest()[:10]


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
    signature: str  # on the build that it was found on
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
    failure: str = ""  # the crash site, message or rule that a replay must meet again, if known
    reproduction_rate: float = 1.0  # below 1 for a flaky failure
    compiler_version: str = ""  # all that `--version` prints


@dataclass(frozen=True)
class Finding:
    """One signature. The corpus adds `count`, `last_seen` and `variants` up as it reads."""

    id: str
    reproducer: Reproducer
    state: State
    first_seen: str  # ISO 8601, UTC
    last_seen: str
    count: int
    note: str = ""  # the reason or link given with `mark`
    marked: str = ""  # when `mark` last set the state
    releases: dict[str, Status] = field(default_factory=dict)  # by compiler, oldest first
    lines: dict[str, State] = field(default_factory=dict)  # the state on each tool and version
    regression: bool = False  # an earlier build passed the case
    last_good: str = ""  # that build
    # What the build before the one that it was found on did with the case, if that is known.
    on_last_build: Status | None = None
    merged_into: str = ""  # an id
    variants: tuple["Finding", ...] = ()  # the findings that are merged into this one
    # From format 1: signatures and operators that it stood for without keeping a case.
    former: tuple[str, ...] = ()

    @property
    def ops(self) -> tuple[str, ...]:
        """Every operator that it has been seen on."""
        ops = [op for each in (self, *self.variants) for op in each.reproducer.ops]
        return tuple(dict.fromkeys(ops + [name for name in self.former if " " not in name]))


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
class Reached:
    """How many of the basic blocks of a pass or a function were reached."""

    name: str
    reached: int
    total: int


@dataclass(frozen=True)
class CoverageSummary:
    reached: int
    total: int
    components: tuple[Reached, ...]  # by pass, or other part of the compiler
    functions: tuple[Reached, ...]  # those with the most blocks not reached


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
    # The hash of each compiler's build, and of the last compiler's build in the run before.
    builds: tuple[str, ...] = ()
    last_build: str | None = None
    baseline: str | None = None
    broken: tuple[str, ...] = ()  # ids of findings that the last build, or the baseline, passed
    hits: dict[str, int] = field(default_factory=dict)  # by finding id; 0 if it was only replayed
    skipped: dict[str, int] = field(default_factory=dict)  # cases, by reason
    suite_programs: int = 0  # how many of the suite's programs were run on a new build
    suite_changed: int = 0  # how many of those had another outcome than on the last build
    coverage: CoverageSummary | None = None

    @property
    def compiler_changed(self) -> bool:
        return self.last_build is not None and self.last_build not in self.builds
