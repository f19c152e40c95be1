"""Where work runs: in local processes, or on a Dask cluster."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import closing, contextmanager
from typing import Any, Protocol, TypeVar

from fuzz.compilers import CompilerRef
from ir.errors import InputError

T = TypeVar("T")


class Workers(Protocol):
    def submit(self, work: Callable[[], T]) -> Future[T]: ...

    def capacity(self) -> int:
        """How many jobs can run at once, which in a cluster may change."""

    def check(self, done: Future[Any] | None) -> None:
        """Raises InputError if work cannot go on. `done` is a job that has just ended, if any."""


@contextmanager
def open_workers(
    jobs: int, scheduler: str | None, compilers: Sequence[CompilerRef]
) -> Iterator[Workers]:
    """Leaving the block abandons whatever is still running."""
    if scheduler:
        try:
            from fuzz.campaign.cluster import Cluster
        except ImportError:
            raise InputError(
                "--scheduler needs Dask: install tosafuzz with its [dask] extra"
            ) from None
        with closing(Cluster(scheduler, compilers)) as cluster:
            yield cluster
    else:
        with closing(_LocalWorkers(jobs)) as local:
            yield local


class _LocalWorkers:
    """A process pool that starts afresh when a worker is killed, as by the kernel for memory."""

    def __init__(self, jobs: int) -> None:
        self._jobs = jobs
        self._others = set(multiprocessing.active_children())
        self._pool = self._new_pool()

    def _new_pool(self) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(self._jobs, multiprocessing.get_context("spawn"), _start_worker)

    def submit(self, work: Callable[[], T]) -> Future[T]:
        try:
            return self._pool.submit(work)
        except BrokenExecutor:
            self._pool = self._new_pool()
            return self._pool.submit(work)

    def capacity(self) -> int:
        return self._jobs

    def check(self, done: Future[Any] | None) -> None:
        """A broken pool is replaced at the next `submit`."""

    def close(self) -> None:
        for worker in set(multiprocessing.active_children()) - self._others:
            worker.kill()
        self._pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The coordinator decides when to stop.
    threading.Thread(target=_follow_coordinator, daemon=True).start()
    # A job's programs all live until it ends, so frequent collections would find nothing.
    gc.freeze()
    gc.set_threshold(200_000)


def _follow_coordinator() -> None:
    coordinator = multiprocessing.parent_process()
    assert coordinator is not None
    coordinator.join()
    os._exit(1)
