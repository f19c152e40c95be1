"""What a campaign is asked to do, and what it has done so far."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from corpus.suite import Entry
from generators.style import Scope
from ir.program import Program
from oracles.driver.compiler import Compiler
from oracles.driver.passes import Invocation, pipeline_text


@dataclass(frozen=True)
class Plan:
    compilers: Sequence[Compiler]  # oldest first
    scope: Scope
    seed: int = 0
    cases: int | None = None  # 0 to replay the corpus and no more
    deadline: float = float("inf")  # by time.time()
    engine: str = "random"
    seeds: Sequence[Program] = ()
    baseline: Compiler | None = None
    ops: Sequence[str] = ()  # full names, if the user has chosen some
    given: Invocation | None = None  # the passes, if the user has chosen some
    as_pipeline: bool = False  # they are to run together, and not each alone

    @property
    def only_replays(self) -> bool:
        return self.cases == 0

    @property
    def is_narrowed(self) -> bool:
        return bool(self.ops or self.given)

    def fuzzes(self, pass_name: str) -> bool:
        return not self.given or any(step.name == pass_name for step in self.given.pipeline)

    def includes(self, entry: Entry) -> bool:
        """Whether a stored program is one that this campaign could have made."""
        has_operator = not self.ops or any(f'"{name}"' in entry.text for name in self.ops)
        whole = pipeline_text(self.given.pipeline) if self.given and self.as_pipeline else None
        if whole and entry.passes not in ("", whole):
            return False
        tested = entry.under_test or [step.name for step in entry.pipeline]
        return has_operator and all(map(self.fuzzes, tested))


@dataclass
class Tally:
    cases: int = 0
    # Finding ids, by what the run did to them.
    new: list[str] = field(default_factory=list)
    fixed: list[str] = field(default_factory=list)
    regressed: list[str] = field(default_factory=list)
    broken: list[str] = field(default_factory=list)  # the last build or the baseline passed them
    hits: Counter[str] = field(default_factory=Counter)  # by finding id
    skipped: Counter[str] = field(default_factory=Counter)  # by reason
    operators: Counter[str] = field(default_factory=Counter)
    rules: Counter[str] = field(default_factory=Counter)
    passes: Counter[str] = field(default_factory=Counter)
    suite_programs: int = 0
    suite_changed: int = 0
