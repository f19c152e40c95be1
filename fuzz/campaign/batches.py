"""Puts a job's cases through the compiler within a budget, and counts those that it leaves out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from fuzz.campaign.novelty import most_novel, slots_of
from fuzz.dedup.avoidance import Avoidance, ByRisk, Prediction, prediction_from
from oracles.case import Observation
from oracles.driver.alone import Backend
from oracles.driver.batch import Batch
from oracles.driver.compiler import Compiler
from oracles.driver.outcomes import Accepted, Crashed, Exceeded, Outcome, Rejected
from oracles.driver.passes import Pipeline
from oracles.observe import run_pipelines, run_verifier, shortcut_flags
from oracles.passes import CANONICALIZE

EXPECTED_TO_CRASH = "expected to crash as an earlier case did, so not run"
EXPECTED_TO_HANG = "expected to hang as an earlier case did, so not run"
OVER_BUDGET = "not run, as its batch had crashed too often"
_UNFORESEEN = 40  # crashes that one batch may pay for
_BETWEEN_LOOKS = 4  # of those
_SAMPLE = 40


@dataclass(frozen=True)
class Budget:
    compiled: int  # how many cases may go through the passes
    crashes: int  # how many may be paid for, among the cases that are expected to crash
    hangs: int
    counts: bytes  # how often the passes have had each sort of case
    # A stray read may be slow to crash. Unless it is waited for, the clock decides the outcome.
    is_repeatable: bool = True


class Runner:
    def __init__(self, compiler: Compiler, avoidance: Avoidance, budget: Budget) -> None:
        self._compiler, self._avoidance, self._budget = compiler, avoidance, budget
        self.skipped: Counter[str] = Counter()
        self.passes: Counter[str] = Counter()  # how many cases each was given
        self.refuted: list[Prediction] = []
        self.slots: list[int] = []  # to add to the counts

    def _batch(self, chunk_size: int, max_fatal: int) -> Batch:
        return Batch(self._compiler, chunk_size, max_fatal, not self._budget.is_repeatable)

    def verify(self, observations: Iterable[Observation]) -> list[Observation]:
        """Those that the verifier was run on."""
        groups = self._avoidance.sort(observations, ())
        run_verifier(groups.safe, self._batch(128, _UNFORESEEN))
        self.skipped[OVER_BUDGET] += sum(seen.verified is None for seen in groups.safe)
        self._sample(groups, (), run_verifier, lambda seen: seen.verified)
        return [seen for group in groups for seen in group if seen.verified]

    def compile(self, accepted: Sequence[Observation], focus: Collection[str]) -> None:
        budget = self._budget
        chosen, slots = most_novel(accepted, budget.counts, budget.compiled, focus)
        self.slots += slots
        by_passes = defaultdict(list)
        for seen in chosen:
            by_passes[frozenset(step.name for step in seen.case.pipeline)].append(seen)
        sorted_out = {p: self._avoidance.sort(each, p) for p, each in by_passes.items() if p}
        safe = [seen for groups in sorted_out.values() for seen in groups.safe]
        self._compile_safe(safe)
        for passes, groups in sorted_out.items():
            self._sample(groups, passes, run_pipelines, lambda seen: seen.compiled)
            given = sum(seen.compiled is not None for seen in by_passes[passes])
            self.passes.update(dict.fromkeys(passes, given))

    def _compile_safe(self, waiting: list[Observation]) -> None:
        """A hang costs as much as a whole job, so cases like one are left out at once."""
        fatal = 0
        while waiting and fatal < _UNFORESEEN:
            run_pipelines(waiting, self._batch(64, _BETWEEN_LOOKS))
            ended = [seen for seen in waiting if isinstance(seen.compiled, Crashed | Exceeded)]
            waiting = [seen for seen in waiting if seen.compiled is None]
            fatal += max(len(ended), _BETWEEN_LOOKS)
            for hang in filter(lambda each: each.hangs, map(prediction_from, ended)):
                groups = Avoidance().after([hang]).sort(waiting, hang.pattern.passes)
                self.skipped[EXPECTED_TO_HANG] += len(groups.hanging)
                waiting = groups.safe
        self.skipped[OVER_BUDGET] += len(waiting)

    def _sample(
        self,
        groups: ByRisk,
        passes: Collection[str],
        run: Callable[[Sequence[Observation], Backend], None],
        outcome_of: Callable[[Observation], Outcome | None],
    ) -> None:
        """Runs a share of the cases that would end the process, since a second bug may hide there.

        The sorts of case that have been tried least go first.
        """
        budget = self._budget
        for cases, most_fatal, reason in (
            (groups.untested, budget.crashes + 1, EXPECTED_TO_CRASH),
            (groups.crashing, budget.crashes, EXPECTED_TO_CRASH),
            (groups.hanging, budget.hangs, EXPECTED_TO_HANG),
        ):
            sample = most_novel(cases, budget.counts, _SAMPLE, (), salt=1)[0] if most_fatal else []
            run(sample, self._batch(1, most_fatal))
            tried = [seen for seen in sample if outcome_of(seen)]
            survivors = [seen for seen in tried if _is_orderly(outcome_of(seen))]
            self.refuted += self._avoidance.refuted_by(survivors, passes)
            self.slots += [slot for seen in tried for slot in slots_of(seen, salt=1)]
            self.skipped[reason] += len(cases) - len(tried)

    def screen(
        self, accepted: Sequence[Observation], pipelines: Iterable[Pipeline]
    ) -> list[Observation]:
        """The cases that one of these further pipelines crashes or hangs on.

        A pass whose output nobody reads costs a fraction of what making and judging the case did.
        """
        fatal = []
        for pipeline in filter(None, pipelines):
            # Most passes fold as they go.
            groups = self._avoidance.sort(accepted, {CANONICALIZE, *(p.name for p in pipeline)})
            texts, batch = [s.text for s in groups.safe], self._batch(128, _UNFORESEEN)
            outcomes = batch.screen(texts, pipeline, shortcut_flags(pipeline))
            ended = [i for i, each in enumerate(outcomes) if isinstance(each, Crashed | Exceeded)]
            given = sum(each is not None for each in outcomes)
            self.passes[pipeline[-1].name] += given
            self.skipped[OVER_BUDGET] += len(texts) - given
            self.skipped[EXPECTED_TO_CRASH] += len(groups.untested) + len(groups.crashing)
            self.skipped[EXPECTED_TO_HANG] += len(groups.hanging)
            for index in ended:
                seen = groups.safe[index]
                case = replace(seen.case, pipeline=pipeline, executed=False)
                fresh = Observation(case, seen.compiler, seen.text, seen.verdict, seen.ops)
                fatal.append(replace(fresh, verified=Accepted(), compiled=outcomes[index]))
        return fatal


def _is_orderly(outcome: Outcome | None) -> bool:
    return isinstance(outcome, Accepted) or (
        isinstance(outcome, Rejected) and bool(outcome.message)
    )
