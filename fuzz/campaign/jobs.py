"""The jobs that are with the workers."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from fuzz.campaign.workers import Workers
from ir.errors import InputError

_FIRST_JOBS = 6
_MAX_JOBS = 512
_MAX_RESTARTS = 3  # with no result in between


@dataclass(frozen=True)
class Job:
    work: Callable[[], Any]  # runs on a worker
    absorb: Callable[[Any], None]  # runs here, on what the work returned
    abandon: Callable[[], None] = lambda: None


class JobsInFlight:
    """`in_order` takes results in the order of their jobs, whichever worker is quicker.

    Otherwise they are taken as they come, which keeps every worker busy and the plans fresh.
    """

    def __init__(self, workers: Workers, *, in_order: bool) -> None:
        self._workers, self._in_order = workers, in_order
        self._jobs: deque[tuple[Job, Future[Any]]] = deque()
        self._finished = 0
        self._restarts = 0

    @property
    def has_room(self) -> bool:
        """A job is planned without the results of those in flight.

        That matters less as a campaign goes on, so the number of ordered jobs grows. It does so by
        a rule that ignores the number of workers, which therefore cannot change what is found.
        """
        if self._in_order:
            return len(self._jobs) < min(_FIRST_JOBS + self._finished // 8, _MAX_JOBS)
        return len(self._jobs) <= self._workers.capacity() * 9 // 8

    @property
    def is_empty(self) -> bool:
        return not self._jobs

    def launch(self, job: Job) -> None:
        self._jobs.append((job, self._workers.submit(job.work)))

    def take_result(self, timeout: float) -> bool:
        """Whether there was one."""
        eligible = [self._jobs[0]] if self._in_order else list(self._jobs)
        done = wait([future for _, future in eligible], timeout, FIRST_COMPLETED).done
        if not done:
            self._workers.check(None)
            return False
        job, future = next(entry for entry in eligible if entry[1] in done)
        self._workers.check(future)
        if isinstance(future.exception(), BrokenExecutor):
            self._restart()
            return False
        job.absorb(future.result())
        self._jobs.remove((job, future))
        self._finished += 1
        self._restarts = 0
        return True

    def _restart(self) -> None:
        self._restarts += 1
        if self._restarts > _MAX_RESTARTS:
            raise InputError("workers keep being killed; is memory short?")
        self._jobs = deque(
            (job, future if _succeeded(future) else self._workers.submit(job.work))
            for job, future in self._jobs
        )

    def abandon(self) -> None:
        """Takes the results that are ready, and hands the other jobs back."""
        while self._jobs:
            job, future = self._jobs.popleft()
            if _succeeded(future):
                with suppress(InputError):  # The error that ended the run is the one to report.
                    job.absorb(future.result())
            else:
                future.cancel()
                job.abandon()


def _succeeded(future: Future[Any]) -> bool:
    return future.done() and not future.cancelled() and future.exception() is None
