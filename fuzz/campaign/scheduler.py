"""Decides each next job from the results so far.

What it decides depends only on the results and their order, never on the clock or the workers.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from corpus.records import DiagnosticCase
from corpus.store import Corpus
from fuzz.campaign.cache import Cache
from fuzz.campaign.classify import Unreduced
from fuzz.campaign.diagnostics import diagnostic_cases
from fuzz.campaign.fuzzing import Fuzzing
from fuzz.campaign.jobs import Job
from fuzz.campaign.plan import Plan, Tally
from fuzz.campaign.recorder import Recorder
from fuzz.campaign.reduce_job import ReduceResult, reduce_failures, reduce_regressions
from fuzz.campaign.subject import Queue, Subject
from fuzz.campaign.suite import Suite
from fuzz.triage.case_file import stored_case
from oracles.kinds import Kind

_REFUSALS_A_JOB = 200


@dataclass
class _Source:
    next_job: Callable[[], Job | None]
    weight: float
    due: float = 0.0


class WeightedQueue:
    """Gives each source that has work a share of the jobs, in proportion to its weight."""

    def __init__(self, *sources: tuple[Callable[[], Job | None], float]) -> None:
        self._sources = [_Source(next_job, weight, 1 / weight) for next_job, weight in sources]
        self._now = 0.0

    def next_job(self) -> Job | None:
        for source in sorted(self._sources, key=lambda source: source.due):
            if job := source.next_job():
                # A source that was idle has saved up no turns.
                self._now = max(self._now, source.due)
                source.due = self._now + 1 / source.weight
                return job
        return None


class Scheduler:
    def __init__(
        self,
        plan: Plan,
        corpus: Corpus,
        subjects: Sequence[Subject],
        recorder: Recorder,
        suite: Suite,
        tally: Tally,
    ) -> None:
        self._plan, self._corpus, self._subjects = plan, corpus, subjects
        self._recorder, self._suite, self._tally = recorder, suite, tally
        self._fuzzing = fuzzing = Fuzzing(plan, Cache(corpus), subjects, suite, tally)
        self._queue = WeightedQueue(
            (fuzzing.carried_over, 16),
            (partial(self._reduction, Queue.CRASHES), 16),
            (fuzzing.next_job, 4),
            (partial(self._reduction, Queue.OTHERS), 1),
            (suite.neighbours, 2 if plan.baseline else 4),
            (fuzzing.follow_up, 2),
            (partial(self._reduction, Queue.MISSING_CHECKS), 0.5),
            (partial(self._reduction, Queue.HANGS), 0.1),  # Each takes seconds.
            (self._look_alikes, 0.15),
            (self._diagnostics, 0.5),
            (suite.postponed_job, 1),
        )

    def next_job(self) -> Job | None:
        """None when nothing can be done until a result comes back."""
        if self._plan.only_replays:
            return self._unreported()
        return (
            self._suite.next_job()
            or self._reduction(Queue.REGRESSIONS)
            or self._first_diagnostics()
            or self._queue.next_job()
        )

    def overtime_job(self) -> Job | None:
        """A run must not end green while a failure that would fail it is waiting."""
        tally = self._tally
        return None if tally.new or tally.broken or tally.regressed else self._unreported()

    def _unreported(self) -> Job | None:
        queues = (queue for queue in Queue if queue is not Queue.LOOK_ALIKES)
        return next(filter(None, map(self._reduction, queues)), None)

    def _look_alikes(self) -> Job | None:
        return None if self._fuzzing.is_over else self._reduction(Queue.LOOK_ALIKES)

    def _reduction(self, queue: Queue) -> Job | None:
        reduce = reduce_regressions if queue is Queue.REGRESSIONS else reduce_failures
        for subject in reversed(self._subjects):
            if failures := subject.take(queue):
                work = partial(reduce, subject.context(), failures, [s.ref for s in self._subjects])
                absorb = partial(self._absorb_reduction, subject, queue, failures)
                return Job(work, absorb, partial(subject.enqueue, failures))
        return None

    def _absorb_reduction(
        self, subject: Subject, queue: Queue, failures: list[Unreduced], result: ReduceResult
    ) -> None:
        for reduced in sorted(result.reduced, key=lambda each: each.reproducer is None):
            if self._recorder.record(subject, reduced) and (reproducer := reduced.reproducer):
                self._fuzzing.rounds.credit(reproducer)
                # Reduction takes a fault to its extreme, such as an empty list.
                is_missed = reproducer.kind is Kind.MISSING_CHECK and not reproducer.pass_name
                if is_missed and (case := stored_case(reproducer, subject.compiler)):
                    subject.follow_up(case.program)
        subject.backlogs[queue].release(failures)
        subject.enqueue(result.unfinished)
        subject.absorb(result.met)

    def _first_diagnostics(self) -> Job | None:
        """Even the shortest run leaves `export` something."""
        return None if any(each.diagnostics for each in self._subjects) else self._diagnostics()

    def _diagnostics(self) -> Job | None:
        subject = max(self._subjects, key=lambda subject: len(subject.refusals))
        keys = list(subject.refusals)[:_REFUSALS_A_JOB]
        if not keys or self._plan.baseline:
            return None
        refusals = [subject.refusals.pop(key) for key in keys]
        subject.diagnostics = subject.diagnostics.union(keys)
        work = partial(diagnostic_cases, subject.ref, refusals)
        return Job(work, self._absorb_diagnostics)

    def _absorb_diagnostics(self, cases: list[DiagnosticCase]) -> None:
        for case in cases:
            self._corpus.add_diagnostic(case)
