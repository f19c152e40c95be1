"""The work that follows from a unit's suspects: reducing and confirming them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from corpus.records import DiagnosticCase, Reproducer, Status
from fuzz.campaign.echoes import is_echo
from fuzz.campaign.refusals import minimal_refusals
from fuzz.campaign.units import Suspect
from fuzz.compilers import CompilerRef, load
from fuzz.dedup.features import Trigger
from fuzz.reduction.blame import without_needless_passes
from fuzz.reduction.minimize import Variant, investigate
from fuzz.reduction.reducer import FailingCase, Reducer
from fuzz.triage.replay import Replayed, replay
from oracles.case import Failure, Observation
from oracles.checks import diagnose
from oracles.observe import prepare


@dataclass
class Findings:
    # Each with what every compiler of the campaign does with it.
    reproducers: list[tuple[Reproducer, list[Replayed]]] = field(default_factory=list)
    triggers: list[Trigger] = field(default_factory=list)
    unfinished: list[Suspect] = field(default_factory=list)  # for lack of time
    met: list[Suspect] = field(default_factory=list)  # other crashes, on the way


def inquire(
    ref: CompilerRef,
    suspects: Sequence[Suspect],
    known: frozenset[Variant],
    every_compiler: Sequence[CompilerRef],
    deadline: float,
) -> Findings:
    reducer, result = Reducer(load(ref), deadline, diagnose=_diagnose, slides=True), Findings()
    conclusions = investigate(_failures(ref, suspects), reducer, known)
    for suspect, conclusion in zip(suspects, conclusions, strict=True):
        if conclusion is None:
            result.unfinished.append(suspect)
            continue
        result.triggers += conclusion.triggers
        if reproducer := conclusion.reproducer:
            replays = [
                Replayed(Status.FAILS) if other == ref else replay(reproducer, load(other))
                for other in every_compiler
            ]
            result.reproducers.append((reproducer, replays))
    met = {
        failure.signature: Suspect(seen.case, replace(failure, log=""))
        for seen, failure in reducer.met
    }
    result.met += met.values()
    return result


def collect_diagnostics(
    ref: CompilerRef, refusals: Sequence[Suspect], deadline: float
) -> list[DiagnosticCase]:
    failures = [without_needless_passes(*failing) for failing in _failures(ref, refusals)]
    return minimal_refusals(failures, load(ref), deadline)


def _failures(ref: CompilerRef, suspects: Sequence[Suspect]) -> list[FailingCase]:
    failures = []
    for case, failure in suspects:
        seen = prepare(case, load(ref))
        assert seen is not None, "a suspect was spelled for this compiler before"
        failures.append((seen, failure))
    return failures


def _diagnose(seen: Observation) -> Failure | None:
    failure = diagnose(seen)
    return None if failure and is_echo(seen, failure) else failure
