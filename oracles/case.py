"""A case, what was seen when it ran, and what an oracle makes of that."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ir.attributes import Dense
from ir.program import Op, Program
from oracles.driver.compiler import Compiler
from oracles.driver.outcomes import Outcome
from oracles.driver.passes import Pipeline
from oracles.inputs import Run
from oracles.kinds import Kind
from oracles.spec.interpreter import Result, first_difference
from oracles.spec.rules import Layer
from oracles.spec.verifier import Verdict, Violation
from oracles.unchecked import Unchecked


@dataclass(frozen=True, slots=True)
class Case:
    program: Program
    pipeline: Pipeline = ()
    inputs: Mapping[str, Dense] = field(default_factory=dict)  # by argument name
    executed: bool = (
        False  # an output that is no longer TOSA is lowered the rest of the way and run
    )
    round_trip: bool = False  # with no pipeline: the program is to be printed and parsed again
    extra_flags: tuple[str, ...] = ()
    verbatim: str | None = None  # the text to use, in place of printing the program
    attempts: int = 2  # how many sets of inputs to try
    # Otherwise an output with the same operators and types as the input is taken to be unchanged.
    thorough: bool = True
    # If it names any passes, a failure counts only if the pipeline does not fail without them.
    under_test: frozenset[str] = frozenset()
    culprit: str | None = None  # the pass to blame, once that is known
    added: Pipeline = ()  # what had to follow the pipeline to reach the runner, once it has run


class Execution(NamedTuple):
    """The first run that went wrong, or else the last."""

    run: Run
    actual: tuple[Result, ...] | None  # None if the code died, or has no meaning
    log: str

    @property
    def difference(self) -> str | None:
        return None if self.actual is None else first_difference(self.run.expected, self.actual)

    @property
    def is_wrong(self) -> bool:
        return self.actual is None or self.difference is not None


@dataclass(slots=True)
class Observation:
    """Filled in stage by stage. A stage that was not reached stays None."""

    case: Case
    compiler: Compiler
    text: str
    verdict: Verdict
    ops: list[Op]  # all of the program's, those in regions too
    verified: Outcome | None = None  # by the parser and the op verifier
    compiled: Outcome | None = None  # by the pipeline
    # Whether a refusal by the pipeline came from the verifier that runs after each pass.
    output_unverifiable: bool = False
    validated: Outcome | None = None  # by the strict validator, on the input itself
    lowered: Outcome | None = None  # by the plain lowerings, if a packaged pipeline refused it
    reread: Outcome | None = None  # the pipeline's output, parsed again
    interpretation: Execution | None = None  # of the output, where that is still TOSA
    execution: Execution | None = None
    # Why its results were not compared, each with what can be said about it.
    unchecked: dict[Unchecked, str] = field(default_factory=dict)

    @property
    def resources(self) -> str:
        """The end of the text, with the data of its resources. A batch's outputs lack it."""
        return "".join(self.text.partition("{-#")[1:])

    def broken(self, layer: Layer) -> list[Violation]:
        """The violations in one layer that this compiler can be expected to notice."""
        version = self.compiler.target.version
        return [
            violation
            for violation in self.verdict.violations
            if violation.rule.layer is layer
            and not violation.rule.runtime
            and violation.rule.since <= version
        ]


class Evidence(NamedTuple):
    run: Run
    actual: tuple[Result, ...]
    first_difference: str


@dataclass(frozen=True, slots=True)
class Failure:
    kind: Kind
    signature: str  # the part of a finding's signature that is known before reduction
    summary: str
    log: str = ""
    in_pipeline: bool = True  # False if parsing and verifying are enough to show it
    violation: Violation | None = None
    evidence: Evidence | None = None
