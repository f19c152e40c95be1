"""The tasks that are with the workers."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ir.errors import InputError

_FIRST_TASKS = 6
_MAX_TASKS = 512
_MAX_RESTARTS = 3  # with no result in between


@dataclass(frozen=True)
class Task:
    work: Callable[[], Any]  # runs on a worker
    absorb: Callable[[Any], None]  # runs here, on what the work returned
    abandon: Callable[[], None] = lambda: None


class Flight:
    """Without `workers`, results are taken in the order they were planned, whoever is quicker.

    With it, they are taken as they come, which keeps every worker busy and the plans fresh.
    """

    def __init__(self, executor: Executor, workers: Callable[[], int] | None) -> None:
        self._executor, self._workers = executor, workers
        self._tasks: deque[tuple[Task, Future[Any]]] = deque()
        self._landed = 0
        self._restarts = 0

    @property
    def has_room(self) -> bool:
        """A task is planned without the results of those in flight.

        That matters less as a campaign goes on, so an ordered flight grows. It does so by a rule
        that ignores the number of workers, which therefore cannot change what is found.
        """
        if self._workers:
            return len(self._tasks) <= self._workers() * 9 // 8
        return len(self._tasks) < min(_FIRST_TASKS + self._landed // 8, _MAX_TASKS)

    @property
    def is_empty(self) -> bool:
        return not self._tasks

    def launch(self, task: Task) -> None:
        self._tasks.append((task, self._executor.submit(task.work)))

    def land_one(self, timeout: float) -> bool:
        """Whether a result was taken."""
        eligible = list(self._tasks) if self._workers else [self._tasks[0]]
        done = wait([future for _, future in eligible], timeout, FIRST_COMPLETED).done
        if not done:
            return False
        task, future = next(entry for entry in eligible if entry[1] in done)
        if isinstance(future.exception(), BrokenExecutor):
            self._restart()
            return False
        task.absorb(future.result())
        self._tasks.remove((task, future))
        self._landed += 1
        self._restarts = 0
        return True

    def _restart(self) -> None:
        self._restarts += 1
        if self._restarts > _MAX_RESTARTS:
            raise InputError("workers keep being killed; is memory short?")
        self._tasks = deque(
            (task, future if _succeeded(future) else self._executor.submit(task.work))
            for task, future in self._tasks
        )

    def abandon(self) -> None:
        """Takes the results that are ready, and hands the other tasks back."""
        while self._tasks:
            task, future = self._tasks.popleft()
            if _succeeded(future):
                with suppress(InputError):  # The error that ended the run is the one to report.
                    task.absorb(future.result())
            else:
                future.cancel()
                task.abandon()


def _succeeded(future: Future[Any]) -> bool:
    return future.done() and not future.cancelled() and future.exception() is None
