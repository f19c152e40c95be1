"""The order in which the candidates for one case are tried."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import islice

from fuzz.reduction.step import Phase, Step
from ir.discovery import modules_of
from oracles.case import Case, Failure, Observation
from oracles.driver.outcomes import Crashed, Exceeded
from oracles.observe import prepare
from oracles.sizes import is_bulky

STEPS: list[Step] = [s for module in modules_of("fuzz.reduction.steps") for s in module.STEPS]
_FIRST_WIDTH = 6  # Most steps succeed at once, and the rest of the batch is then wasted.
_MAX_WIDTH = 2048
_IDENTIFYING_VALUES = 4096
_LONGEST_LEAP = 12
_TRIES_A_STEP = 6
_COSTS: dict[type, int] = {Crashed: 1, Exceeded: 16}  # of the candidates that end a process


class Search:
    """Holds the simplest failing case so far, and offers simpler ones in batches."""

    def __init__(
        self, seen: Observation, failure: Failure, phases: Sequence[Phase], budget: int
    ) -> None:
        self._phases = phases
        self._cost, self._budget = 0, budget
        self._tried: set[Hashable] = {_identity(seen)}
        self.accept(seen, failure)

    def accept(self, seen: Observation, failure: Failure) -> None:
        self.seen, self.failure = seen, failure
        self._is_bulky = is_bulky(seen.case.program, seen.text)
        self._width = 1 if self._is_bulky else _FIRST_WIDTH
        self._candidates = self._untried()

    def reject(self, seen: Observation) -> None:
        self._tried.add(_identity(seen))
        self._cost += _COSTS.get(type(seen.compiled or seen.verified), 0)

    @property
    def is_too_costly(self) -> bool:
        return self._cost >= self._budget

    def next_batch(self) -> list[Observation]:
        """Empty when the search is over."""
        batch = [] if self.is_too_costly else list(islice(self._candidates, self._width))
        self._width = min(2 * self._width, _FIRST_WIDTH if self._is_bulky else _MAX_WIDTH)
        return batch

    def _untried(self) -> Iterator[Observation]:
        offered = {_identity(self.seen)}
        for phase in self._phases:
            steps = [step for step in STEPS if step.phase is phase]
            leaps = self._leaps(steps) if phase in (Phase.TRAITS, Phase.SIZE) else ()
            singles = (seen for step in steps for seen in self._after(step, self.seen))
            for source in (leaps, singles):
                for seen in source:
                    if (key := _identity(seen)) not in offered and key not in self._tried:
                        offered.add(key)
                        yield seen

    def _leaps(self, steps: list[Step]) -> Iterator[Observation]:
        """Many steps at once, since each success costs a process and most steps succeed.

        First as far as the spec allows, then without each step in turn, then less and less far.
        """
        path = self._path(steps)
        yield from (seen for _, seen in path[-1:])
        for spared in dict.fromkeys(step for step, _ in path[:-1]):
            others = list(dict.fromkeys(step for step, _ in path if step is not spared))
            yield from (seen for _, seen in self._path(others)[-1:])
        yield from (seen for _, seen in reversed(path[:-1]))

    def _path(self, steps: list[Step]) -> list[tuple[Step, Observation]]:
        path: list[tuple[Step, Observation]] = []
        seen = self.seen
        for step in steps:
            while len(path) < _LONGEST_LEAP:
                further = next(self._after(step, seen, _TRIES_A_STEP), None)
                if further is None:
                    break
                path.append((step, seen := further))
        return path

    def _after(
        self, step: Step, source: Observation, tries: int | None = None
    ) -> Iterator[Observation]:
        """The step's candidates that break no new rule, and still break the one that matters."""
        allowed = _rules(source)
        needed = {self.failure.violation.rule.id} if self.failure.violation else set()
        for case in islice(step.candidates(source.case), tries):
            seen = prepare(case, source.compiler)
            if seen and needed <= _rules(seen) <= allowed and _differs(seen, source):
                yield seen


def _rules(seen: Observation) -> set[str]:
    return {violation.rule.id for violation in seen.verdict.violations}


def _differs(one: Observation, other: Observation) -> bool:
    return one.text != other.text or _command(one.case) != _command(other.case)


def _command(case: Case) -> Hashable:
    return case.pipeline, case.extra_flags


def _identity(seen: Observation) -> Hashable:
    given = seen.case.inputs.items() if seen.case.attempts == 1 else ()
    used = [data.values[:_IDENTIFYING_VALUES] for name, data in given if name in seen.text]
    return hash((seen.text, _command(seen.case), repr(used)))
