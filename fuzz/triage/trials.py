"""The pipelines that a program is put through, and the record of what each one showed."""

from dataclasses import dataclass, field, replace

from fuzz.compilers import offer_of, pipeline_of
from fuzz.triage.stages import Piped, Pipelines
from generators.pipelines import fuzzed_passes, lowering
from oracles.case import Case
from oracles.driver.compiler import Compiler, is_validation
from oracles.driver.passes import Invocation, Pipeline
from oracles.meaning import keeps_values
from oracles.passes import VALIDATE, is_lowering
from oracles.unchecked import Unchecked

COMPARED = "results compared with the specification's"
COMPARED_IN_PIECES = "results compared with the specification's, a few operators at a time"
UNCHANGED = "leaves the program unchanged"
VERIFIES = "output verifies"
ACCEPTS = "accepts the program"
REJECTS = "rejects the program"


@dataclass(frozen=True)
class Trial:
    name: str
    piped: Piped
    is_given: bool = False  # the report or the user asked for it
    is_compared: bool = True  # False if only its crashes and its output's validity matter

    @property
    def only_validates(self) -> bool:
        return all(map(is_validation, self.piped.joined.pipeline))

    def on(self, case: Case) -> Case:
        invocation = self.piped.joined
        executed = self.is_compared and case.verbatim is None
        return replace(
            case, pipeline=invocation.pipeline, extra_flags=invocation.extra, executed=executed
        )


def trials_of(pipelines: Pipelines, compiler: Compiler) -> list[Trial]:
    """Those that the report asks for. Unless that settles it, each TOSA pass too."""
    trials = []
    for number, piped in enumerate(pipelines.given, 1):
        if passes := piped.joined.pipeline:
            name = "the pipeline" if len(pipelines.given) == 1 else f"pipeline {number}"
            is_compared = not all(map(is_validation, passes))
            trials.append(
                Trial(passes[0].name if len(passes) == 1 else name, piped, True, is_compared)
            )
    if pipelines.is_complete:
        return trials

    def usual(name: str, pipeline: Pipeline, is_compared: bool) -> Trial:
        return Trial(
            name, Piped((Invocation(pipeline, pipelines.extra_flags),)), False, is_compared
        )

    offer = offer_of(compiler)
    for name in fuzzed_passes(offer):
        pipeline = pipeline_of([(name, "")], compiler)
        # The lowerings are run and compared together.
        trials.append(usual(name, pipeline, keeps_values(pipeline) and not is_lowering(name)))
    if compiler.validator:
        trials.append(usual(VALIDATE, compiler.validator, False))
    if lowering(offer):
        trials.append(usual("the whole lowering", pipeline_of(lowering(offer), compiler), True))
    return trials


@dataclass
class Record:
    """What was checked and what was not, each with the trials that it is true of."""

    checked: dict[str, list[str]] = field(default_factory=dict)
    unchecked: dict[tuple[Unchecked, str], list[str]] = field(default_factory=dict)
    refusal: str | None = None  # by the verifier, or by a pipeline that was asked for

    def check(self, trial: Trial, how: str) -> None:
        _add(self.checked.setdefault(how, []), trial.name)

    def skip(self, trial: Trial | None, reason: Unchecked, detail: str = "") -> None:
        if reason is Unchecked.INVALID_INPUT and any(
            known is Unchecked.UNPREDICTABLE and said.startswith(detail)
            for known, said in self.unchecked
        ):
            return
        names = self.unchecked.setdefault((reason, detail), [])
        if trial:
            _add(names, trial.name)

    def checked_lines(self) -> list[str]:
        return [f"{', '.join(names)}: {how}" for how, names in self.checked.items()]

    def unchecked_lines(self) -> list[str]:
        return [
            ": ".join(filter(None, (reason, detail))) + f" (in {', '.join(names)})" * bool(names)
            for (reason, detail), names in self.unchecked.items()
        ]


def _add(names: list[str], name: str) -> None:
    if name not in names:
        names.append(name)
