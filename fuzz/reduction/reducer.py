"""Runs many searches in step, so that they share the compiler's start-ups."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from fuzz.dedup.features import PLAIN_VALUE, difference_class
from fuzz.reduction.search import Search
from fuzz.reduction.step import Phase, main_ops
from ir.edit import constants_in
from oracles.case import Case, Failure, Observation
from oracles.checks import crash, diagnose, hang
from oracles.checks.false_reject import SILENT
from oracles.driver.alone import Alone, Backend
from oracles.driver.batch import Batch
from oracles.driver.compiler import Compiler
from oracles.driver.outcomes import Accepted
from oracles.kinds import Kind
from oracles.observe import observe, run_stages, shortcut_flags
from oracles.second_look import adds_a_fault

FailingCase = tuple[Observation, Failure]

_SMALL_BATCH = 64


@dataclass
class Reducer:
    compiler: Compiler
    deadline: float = float("inf")  # by time.time()
    batched: bool = True  # False for a failure that shows only in a process of its own
    diagnose: Callable[[Observation], Failure | None] = diagnose
    gives_up: bool = True  # whether a case is dropped at the deadline, or kept as it then is
    budget: int = 64  # how many crashes a search may pay for
    tries: int = 1  # for each candidate that has a process of its own; more if the bug is flaky
    max_rounds: int = 400
    slides: bool = False  # whether it may move on to another failure, of a part of the case
    met: list[FailingCase] = field(default_factory=list)  # other crashes, seen on the way

    def reduce(self, failures: Sequence[FailingCase], *phases: Phase) -> list[FailingCase]:
        """At the deadline, gives the simplest cases so far."""
        searches = [Search(seen, failure, phases, self.budget) for seen, failure in failures]
        active = searches
        for _ in range(self.max_rounds):
            batches = [(search, batch) for search in active if (batch := search.next_batch())]
            if not batches or time.time() > self.deadline:
                break
            active = [search for search, _ in batches]
            shared = []
            for search, batch in batches:
                if search.failure.kind.is_fatal:
                    self._until_fatal(search, batch)
                elif search.failure.signature == SILENT or not self.batched:
                    self._one_by_one(search, batch)
                else:
                    shared.append((search, batch))
            self._together(shared, Batch(self.compiler, chunk_size=8, max_fatal=8))
        return [(search.seen, search.failure) for search in searches]

    def has_given_up(self, grace: float = 0) -> bool:
        return self.gives_up and time.time() > self.deadline + grace

    def _together(self, batches: list[tuple[Search, list[Observation]]], backend: Backend) -> None:
        observations = [seen for _, batch in batches for seen in batch]
        run_stages(
            observations,
            backend,
            expect_accepted=all(shows_only_if_accepted(search.failure) for search, _ in batches),
        )
        for search, batch in batches:
            self._choose(search, batch)

    def _one_by_one(self, search: Search, batch: list[Observation]) -> None:
        if self.batched:
            self._together([(search, batch)], Batch(self.compiler, chunk_size=1, max_fatal=2))
            return
        for seen in [seen for seen in batch for _ in range(self.tries)]:
            if time.time() < self.deadline:
                self._together([(search, [seen])], Alone(self.compiler))
            if search.seen is seen:
                return

    def _until_fatal(self, search: Search, batch: list[Observation]) -> None:
        """The first candidate that fails ends the process, so it is the only one paid for."""
        if not self.batched:
            self._one_by_one(search, batch)
            return
        size, hangs = 1 if len(batch) <= _SMALL_BATCH else 16, search.failure.kind is Kind.HANG
        backend = Batch(self.compiler, size, max_fatal=1, expects_hangs=hangs)
        for (pipeline, flags), run in groupby(
            batch, lambda s: (s.case.pipeline, s.case.extra_flags)
        ):
            waiting = list(run)
            while waiting and not search.is_too_costly and time.time() < self.deadline:
                texts = [seen.text for seen in waiting]
                outcomes = backend.compile(texts, pipeline, flags + shortcut_flags(pipeline))
                done = []
                for seen, outcome in zip(waiting, outcomes, strict=True):
                    seen.verified, seen.compiled = (
                        (Accepted(), outcome) if pipeline else (outcome, None)
                    )
                    if outcome is not None:
                        done.append(seen)
                if not done or self._choose(search, done, self._fatal_failure):
                    return
                waiting = [
                    seen for seen, result in zip(waiting, outcomes, strict=True) if not result
                ]

    def _fatal_failure(self, seen: Observation) -> Failure | None:
        """The other oracles need stages that were not run."""
        return self.diagnose(seen) if crash.check(seen) or hang.check(seen) else None

    def _choose(
        self,
        search: Search,
        batch: list[Observation],
        check: Callable[[Observation], Failure | None] | None = None,
    ) -> bool:
        """Moves the search on to the first candidate that still fails, if there is one."""
        for seen in batch:
            failure = (check or self.diagnose)(seen)
            search.reject(seen)
            if failure and _keeps_the_bug((seen, failure), search, self.slides):
                search.accept(with_failing_inputs(seen, failure), failure)
                return True
            if failure and failure.kind is Kind.CRASH:
                self.met.append((seen, failure))
        return False


def failure_of(case: Case, backend: Backend, expect_accepted: bool = False) -> FailingCase | None:
    (seen,) = observe([case], backend, expect_accepted=expect_accepted)
    failure = diagnose(seen) if seen else None
    return (with_failing_inputs(seen, failure), failure) if seen and failure else None


def _keeps_the_bug(candidate: FailingCase, search: Search, slides: bool) -> bool:
    seen, failure = candidate
    if not is_same_failure(failure, search.failure):
        return slides and _is_its_source(candidate, (search.seen, search.failure))
    if failure.kind is Kind.MISSING_CHECK and adds_a_fault(seen, search.seen):
        return False
    # With the same operators and passes, another message means another bug. So does a NaN or an
    # infinity where a plain value was wrong.
    is_alike = failure.signature == search.failure.signature and difference_class(failure) in (
        difference_class(search.failure),
        PLAIN_VALUE,
    )
    return is_alike or _extent(seen.case) < _extent(search.seen.case)


def _is_its_source(part: FailingCase, whole: FailingCase) -> bool:
    """Whether a failure of another sort, in less of the case, is likely what the whole echoes."""
    (part_seen, part_failure), (whole_seen, whole_failure) = part, whole
    if _extent(part_seen.case) >= _extent(whole_seen.case):
        return False
    if crash.tells_the_place(whole_failure):
        # Each site is a finding. But a pass may only be dying of what an earlier one has done.
        passes = part_seen.case.pipeline
        is_start = passes == whole_seen.case.pipeline[: len(passes)] != whole_seen.case.pipeline
        return is_start and part_failure.kind is Kind.CRASH
    if whole_failure.kind.is_fatal:
        return part_failure.kind is Kind.CRASH
    # A value that has become a constant may meet a folder that the whole case never did.
    constants = [len(constants_in(seen.case.program.ops)) for seen in (part_seen, whole_seen)]
    return (
        (part_failure.kind, whole_failure.kind) == (Kind.INVALID_OUTPUT, Kind.WRONG_RESULT)
        and not whole_seen.case.executed
        and constants[0] <= constants[1]
    )


def _extent(case: Case) -> int:
    return len(main_ops(case.program)) + len(case.pipeline) + len(case.verbatim or "")


def shows_only_if_accepted(failure: Failure) -> bool:
    return failure.in_pipeline and failure.kind is not Kind.FALSE_REJECT


def is_same_failure(one: Failure, other: Failure) -> bool:
    # Who trips over bad output, and how, changes with the operators around the one at fault.
    by_kind_alone = one.kind in (Kind.INVALID_OUTPUT, Kind.WRONG_RESULT)
    return one.kind is other.kind and (by_kind_alone or one.signature == other.signature)


def with_failing_inputs(seen: Observation, failure: Failure) -> Observation:
    if failure.evidence:
        seen.case = replace(seen.case, inputs=failure.evidence.run.inputs, attempts=1)
    return seen
