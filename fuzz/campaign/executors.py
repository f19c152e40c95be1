"""Where work runs: in local processes, or on a Dask cluster."""

import gc
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple, ParamSpec, TypeVar

from fuzz.compilers import CompilerRef, load
from ir.errors import InputError

P = ParamSpec("P")
T = TypeVar("T")

_CONNECT_SECONDS = 15
_RECOUNT_SECONDS = 10


class Workers(NamedTuple):
    executor: Executor
    capacity: Callable[[], int]  # how many tasks can run at once, which in a cluster may change


@contextmanager
def open_workers(
    jobs: int, scheduler: str | None, compilers: Sequence[CompilerRef]
) -> Iterator[Workers]:
    """Leaving the block abandons whatever is still running."""
    if scheduler:
        with _cluster(scheduler, compilers) as workers:
            yield workers
    else:
        with LocalWorkers(jobs) as executor:
            yield Workers(executor, lambda: jobs)


class LocalWorkers(Executor):
    """A process pool that starts afresh when a worker is killed, as by the kernel for memory."""

    def __init__(self, jobs: int) -> None:
        self._jobs = jobs
        self._others = set(multiprocessing.active_children())
        self._pool = self._new_pool()

    def _new_pool(self) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(self._jobs, multiprocessing.get_context("spawn"), _start_worker)

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        try:
            return self._pool.submit(fn, *args, **kwargs)
        except BrokenExecutor:
            self._pool = self._new_pool()
            return self._pool.submit(fn, *args, **kwargs)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        for worker in set(multiprocessing.active_children()) - self._others:
            worker.kill()
        self._pool.shutdown(wait, cancel_futures=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The coordinator decides when to stop.
    threading.Thread(target=_follow_coordinator, daemon=True).start()
    # A unit's programs all live until it ends, so frequent collections would find nothing.
    gc.freeze()
    gc.set_threshold(200_000)


def _follow_coordinator() -> None:
    coordinator = multiprocessing.parent_process()
    assert coordinator is not None
    coordinator.join()
    os._exit(1)


@contextmanager
def _cluster(address: str, compilers: Sequence[CompilerRef]) -> Iterator[Workers]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: install tosafuzz with its [dask] extra") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        # A worker that joins later is checked by its first task.
        answers = client.run(_check_compilers, compilers, on_error="return")
        if not answers:
            raise InputError(f"the Dask scheduler at {address} has no workers")
        for worker, problem in answers.items():
            if problem is not None:
                raise InputError(f"worker {worker}: {problem}")

        @lru_cache(maxsize=1)
        def threads(_period: float) -> int:
            return max(1, sum(client.nthreads().values()))  # type: ignore[no-untyped-call]

        executor = client.get_executor(pure=False)  # type: ignore[no-untyped-call]
        yield Workers(executor, lambda: threads(time.time() // _RECOUNT_SECONDS))


def _check_compilers(compilers: Sequence[CompilerRef]) -> None:
    load.cache_clear()
    for ref in compilers:
        load(ref)
