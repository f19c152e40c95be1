"""A campaign: replay the corpus, run the suite, then fuzz, reduce and record until time is up."""

import time
from collections.abc import Callable
from contextlib import suppress
from itertools import chain

from corpus.records import RunSummary, now
from corpus.store import Corpus
from fuzz.campaign.jobs import Job, JobsInFlight
from fuzz.campaign.plan import Plan, Tally
from fuzz.campaign.recorder import Recorder
from fuzz.campaign.replay_job import replay_jobs
from fuzz.campaign.scheduler import Scheduler
from fuzz.campaign.subject import Subject
from fuzz.campaign.suite import Suite
from fuzz.campaign.summary import summary_of
from fuzz.campaign.workers import Workers

_OVERTIME_SECONDS = 2.5  # for work that is under way at the deadline
_SAVE_SECONDS = 30


def run_campaign(
    plan: Plan, corpus: Corpus, workers: Workers, on_progress: Callable[[Tally], None]
) -> RunSummary:
    campaign = _Campaign(plan, corpus, workers, on_progress)
    try:
        with suppress(KeyboardInterrupt):
            campaign.replay()
            campaign.fuzz()
    finally:
        campaign.stop()
    return campaign.finish()


class _Campaign:
    def __init__(
        self, plan: Plan, corpus: Corpus, workers: Workers, on_progress: Callable[[Tally], None]
    ) -> None:
        self._plan, self._corpus, self._on_progress = plan, corpus, on_progress
        self._started, self._began = now(), time.time()
        self._saved = self._began
        self._tally = Tally()
        self._subjects = [Subject(each, plan, corpus, self._tally) for each in plan.compilers]
        baseline = plan.baseline
        self._baseline = Subject(baseline, plan, corpus, self._tally) if baseline else None
        self._recorder = Recorder(plan, corpus, self._subjects, self._tally)
        self._suite = Suite(plan, corpus, self._subjects[-1], self._tally)
        # A run that ends by the clock cannot be repeated anyway, so it need not keep its order.
        self._jobs = JobsInFlight(workers, in_order=bool(plan.cases))

    def replay(self) -> None:
        findings, deadline = self._corpus.every_finding(), self._plan.deadline
        everyone = [*self._subjects, self._baseline] if self._baseline else self._subjects
        jobs = chain.from_iterable(
            replay_jobs(findings, each, deadline, reports=not self._baseline) for each in everyone
        )
        self._work(lambda: next(jobs, None), lambda: None)
        self._recorder.after_replay(findings, self._baseline)

    def fuzz(self) -> None:
        scheduler = Scheduler(
            self._plan, self._corpus, self._subjects, self._recorder, self._suite, self._tally
        )
        self._work(scheduler.next_job, scheduler.overtime_job)

    def _work(self, next_job: Callable[[], Job | None], overtime: Callable[[], Job | None]) -> None:
        jobs, deadline, has_news = self._jobs, self._plan.deadline, True
        while time.time() < deadline + _OVERTIME_SECONDS:
            # How often it waits in vain depends on the clock, so the scheduler must not hear of it.
            while has_news and jobs.has_room:
                if (job := next_job() if time.time() < deadline else overtime()) is None:
                    break
                jobs.launch(job)
            if jobs.is_empty:
                return
            has_news = jobs.take_result(timeout=0.25)
            self._on_progress(self._tally)
            if time.time() > self._saved + _SAVE_SECONDS:
                self._save()

    def _save(self) -> None:
        for subject in filter(None, [self._baseline, *self._subjects]):
            subject.save()
        self._saved = time.time()

    def stop(self) -> None:
        self._jobs.abandon()
        self._on_progress(self._tally)

    def finish(self) -> RunSummary:
        self._recorder.finish()
        self._suite.save()
        self._save()
        for subject in self._subjects:
            subject.count_leftovers()
        seconds = time.time() - self._began
        summary = summary_of(
            self._plan, self._tally, self._corpus, self._started, seconds, self._suite.coverage()
        )
        self._corpus.add_run(summary)
        return summary
