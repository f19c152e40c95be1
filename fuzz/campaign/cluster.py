"""Workers on a Dask cluster."""

import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

from distributed import Client, KilledWorker

from fuzz.compilers import CompilerRef, load
from ir.errors import InputError

T = TypeVar("T")

_CONNECT_SECONDS = 10
_RECOUNT_SECONDS = 10


class Cluster:
    def __init__(self, address: str, compilers: Sequence[CompilerRef]) -> None:
        # Dask logs a traceback for each fault, and `check` has one line to say of it.
        logging.disable(logging.ERROR)
        self._address = address
        try:
            self._client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        self._executor = self._client.get_executor(pure=False)  # type: ignore[no-untyped-call]
        self._threads, self._counted = 1, 0.0
        # A worker that joins later is checked by its first job.
        answers = self._client.run(_check_compilers, compilers, on_error="return")
        problems = [f"worker {worker}: {why}" for worker, why in answers.items() if why is not None]
        if problems or not answers:
            self.close()
            raise InputError([*problems, f"the Dask scheduler at {address} has no workers"][0])

    def submit(self, work: Callable[[], T]) -> Future[T]:
        self.check(None)
        future: Future[T] = self._executor.submit(work)
        return future

    def capacity(self) -> int:
        if time.time() > self._counted + _RECOUNT_SECONDS:
            self.check(None)
            try:
                self._threads = max(1, sum(self._client.nthreads().values()))
            except OSError as error:
                raise self._lost() from error
            self._counted = time.time()
        return self._threads

    def check(self, done: Future[Any] | None) -> None:
        if self._client.status != "running" or (done and done.cancelled()):
            raise self._lost()
        if done and isinstance(done.exception(), KilledWorker):
            raise InputError("a job keeps killing its Dask worker; is memory short?")

    def _lost(self) -> InputError:
        return InputError(f"lost the Dask scheduler at {self._address}; findings so far are kept")

    def close(self) -> None:
        with suppress(OSError):
            self._client.close(timeout=2)


def _check_compilers(compilers: Sequence[CompilerRef]) -> None:
    load.cache_clear()
    for ref in compilers:
        load(ref)
