"""The order in which the candidates for one case are tried."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import islice

from fuzz.reduction.step import Phase, Step
from ir.discovery import modules_of
from oracles.case import Case, Observation, Symptom
from oracles.observe import prepare

_STEPS: list[Step] = [s for module in modules_of("fuzz.reduction.steps") for s in module.STEPS]
_FIRST_WIDTH = 32
_MAX_WIDTH = 2048


class Search:
    """Holds the simplest failing case so far, and offers simpler ones in batches."""

    def __init__(self, seen: Observation, symptom: Symptom, phases: Sequence[Phase]) -> None:
        self._phases = list(phases)
        self._tried: set[Hashable] = {_identity(seen)}
        self._phase = 0
        self._progressed = False
        self.accept(seen, symptom)

    def accept(self, seen: Observation, symptom: Symptom) -> None:
        self.seen, self.symptom = seen, symptom
        self._progressed |= self._phase > 0
        self._width = _FIRST_WIDTH
        self._candidates = self._prepared(self._phases[self._phase])

    def reject(self, seen: Observation) -> None:
        self._tried.add(_identity(seen))

    def next_batch(self) -> list[Observation]:
        """Empty when the search is over."""
        while not (batch := list(islice(self._candidates, self._width))):
            self._phase += 1
            if self._phase == len(self._phases):
                # Plainer operands may have made more operators needless.
                if not self._progressed:
                    self._phase -= 1
                    return []
                self._phase, self._progressed = 0, False
            self._candidates = self._prepared(self._phases[self._phase])
        self._width = min(2 * self._width, _MAX_WIDTH)
        return batch

    def _prepared(self, phase: Phase) -> Iterator[Observation]:
        compiler, offered = self.seen.compiler, {_identity(self.seen)}
        allowed, needed = _rules(self.seen), self.symptom.violation
        for case in _candidates(self.seen.case, phase):
            seen = prepare(case, compiler)
            if seen is None or (key := _identity(seen)) in offered or key in self._tried:
                continue
            offered.add(key)
            rules = _rules(seen)
            if rules <= allowed and (needed is None or needed.rule.id in rules):
                yield seen


def _candidates(case: Case, phase: Phase) -> Iterator[Case]:
    steps = [step for step in _STEPS if step.phase is phase]
    if phase is Phase.TRAITS:
        # Each success costs a process, and most traits are needless: so drop them all but one.
        useful = [step for step in steps if next(step.candidates(case), None)]
        for spared in [None, *useful] if len(useful) > 1 else ():
            boldest = case
            for step in useful:
                if step is not spared:
                    boldest = next(step.candidates(boldest), boldest)
            yield boldest
    for step in steps:
        yield from step.candidates(case)


def _rules(seen: Observation) -> set[str]:
    return {violation.rule.id for violation in seen.verdict.violations}


def _identity(seen: Observation) -> Hashable:
    case = seen.case
    used = [repr(data.values) for name, data in case.inputs.items() if name in seen.text]
    return hash((seen.text, case.pipeline, case.extra_flags, *used))
