"""Makes the fuzz jobs of a campaign, and takes in their results."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from fuzz.campaign.batches import Budget
from fuzz.campaign.cache import Cache
from fuzz.campaign.feedback import Rounds
from fuzz.campaign.fuzz_job import FuzzJob, FuzzResult, follow_up, fuzz, judge_again
from fuzz.campaign.jobs import Job
from fuzz.campaign.novelty import TABLE_SIZE, add_counts
from fuzz.campaign.plan import Plan, Tally
from fuzz.campaign.subject import Subject
from fuzz.campaign.suite import Suite
from fuzz.engines import Request
from generators.choices import seeded
from generators.registry import full_name
from ir.program import Program

_CRASHES_SEARCHING, _CRASHES_CRUISING = 8, 1
_HANG_PERCENT = 10  # of jobs, which may each pay for one expected hang
# The suite begins to grow at this share of a run, or sooner in a long one.
_SUITE_FROM, _SUITE_SECONDS, _SUITE_CASES = 0.95, 100, 100_000
_GROWING_PERCENT = 25
_MOST_EMPTY_JOBS = 100
_SEEDS_A_JOB = 300
_CARRIED_OVER_A_JOB = 50
_FOLLOW_UPS_A_JOB = 15


class Fuzzing:
    def __init__(
        self, plan: Plan, cache: Cache, subjects: Sequence[Subject], suite: Suite, tally: Tally
    ) -> None:
        self._plan, self._subjects, self._suite, self._tally = plan, subjects, suite, tally
        self._choices = seeded(plan.seed)
        self.rounds = Rounds(plan, self._choices, all(each.is_settled for each in subjects))
        self._began = time.time()
        self._requested = 0  # cases in jobs that are not back yet
        self._empty_jobs = 0  # in a row
        self._counts: dict[tuple[str, ...], bytearray] = defaultdict(lambda: bytearray(TABLE_SIZE))
        self._next_seed = 0
        self._input_folder = cache.engine_inputs(plan.engine)
        self._kept_inputs = tuple(
            each.read_bytes() for each in sorted(self._input_folder.iterdir())
        )

    @property
    def _cases_left(self) -> float:
        if self._plan.cases is None:
            return float("inf")
        # With --ops, no program may be one that the compiler can be given.
        is_stuck = self._empty_jobs > _MOST_EMPTY_JOBS
        return 0 if is_stuck else self._plan.cases - self._tally.cases - self._requested

    @property
    def is_over(self) -> bool:
        return self._cases_left <= 0

    def next_job(self) -> Job | None:
        if self.is_over:
            return None
        plan, choices = self._plan, self._choices
        recipe, compiled = next(self.rounds.batches)
        count = int(min(compiled * recipe.surplus, self._cases_left))
        self._requested += count
        focus = set(map(full_name, recipe.focus.split()))
        scope = plan.scope._replace(favoured=plan.scope.operators & focus)
        counts = self._counts[tuple(name for name, _ in recipe.passes[-2:])]
        crashes = _CRASHES_SEARCHING if self.rounds.is_searching else _CRASHES_CRUISING
        job = FuzzJob(
            plan.engine,
            Request(choices.below(2**48), count, scope, recipe.style, self._kept_inputs),
            recipe,
            Budget(
                compiled, crashes, choices.percent(_HANG_PERCENT), bytes(counts), bool(plan.cases)
            ),
            self._some_seeds(count),
            tuple(subject.context() for subject in self._subjects),
            self._suite.covered() if self._grows_the_suite() else None,
        )
        return Job(partial(fuzz, job), partial(self._absorb, count, counts))

    def _grows_the_suite(self) -> bool:
        """A suite takes minutes to build, and a first run looks for bugs before that."""
        plan = self._plan
        if not self.rounds.is_searching:  # There is little left to add.
            return self._choices.percent(_GROWING_PERCENT)
        if self._suite.has_begun or plan.ops:
            return True
        if plan.cases:
            return self._tally.cases + self._requested > min(_SUITE_FROM * plan.cases, _SUITE_CASES)
        seconds = time.time() - self._began
        return seconds > min(_SUITE_FROM * (plan.deadline - self._began), _SUITE_SECONDS)

    def _some_seeds(self, count: int) -> tuple[Program, ...]:
        seeds = self._plan.seeds
        if not seeds or self._choices.percent(40):
            return ()
        start, length = self._next_seed, min(len(seeds), _SEEDS_A_JOB, count)
        self._next_seed += length
        return tuple(seeds[(start + offset) % len(seeds)] for offset in range(length))

    def _absorb(self, count: int, counts: bytearray, result: FuzzResult) -> None:
        tally = self._tally
        self._requested -= count
        add_counts(counts, result.slots)
        self._empty_jobs = 0 if result.cases else self._empty_jobs + 1
        tally.cases += result.cases
        tally.operators += result.operators
        tally.rules += result.rules
        tally.passes += result.passes
        for subject, classified in zip(self._subjects, result.classified, strict=False):
            subject.absorb(classified)
        self._suite.admit(result.candidates)
        self._suite.suspect(result.suspicious)
        new_inputs = [data for data in result.new_inputs if data not in self._kept_inputs]
        self._kept_inputs += tuple(new_inputs)
        for data in new_inputs:
            (self._input_folder / hashlib.sha256(data).hexdigest()[:16]).write_bytes(data)

    def carried_over(self) -> Job | None:
        """Judges again the failures that an earlier run had no time to reduce."""
        for subject in self._subjects:
            waiting = subject.carried_over
            chosen = [each for each in waiting if self._plan.includes(each)][:_CARRIED_OVER_A_JOB]
            if chosen:
                waiting[:] = [each for each in waiting if each not in chosen]
                work = partial(judge_again, subject.context(), chosen)
                return Job(work, subject.absorb, partial(waiting.extend, chosen))
        return None

    def follow_up(self) -> Job | None:
        least = 1 if self.is_over else _FOLLOW_UPS_A_JOB
        for subject in self._subjects:
            for name, programs in subject.follow_ups.items():
                if len(programs) >= least and not self._plan.given:
                    del subject.follow_ups[name]
                    return Job(
                        partial(follow_up, subject.context(), programs, name), subject.absorb
                    )
        return None
