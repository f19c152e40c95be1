"""Limits on one run of a compiler, and the watch that is kept on them."""

import os
import resource
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Literal, Self, TypeAlias

from oracles.driver.process_tree import ProcessTree

Exceeded: TypeAlias = Literal["time", "memory", "output"]

_POLL_SECONDS = 0.05
_OUTPUT_OVERSHOOT_BYTES = 1 << 30


@dataclass(frozen=True)
class Limits:
    cpu_seconds: float = 5  # of the whole tree; it may also sleep for this long
    memory_bytes: int = 2 << 30  # resident, since sanitizers reserve terabytes of addresses
    output_bytes: int = 64 << 20  # of each stream
    quiet_seconds: float = float("inf")  # like cpu_seconds, but since it last wrote anything


def supervise(
    exits_within: Callable[[float], bool],
    tree: ProcessTree,
    outputs: Sequence[IO[bytes]],
    limits: Limits,
) -> Exceeded | None:
    """Returns when the process exits or passes a limit."""
    written, last_heard = 0, 0.0
    while True:
        exited = exits_within(_POLL_SECONDS)
        sizes = [os.fstat(output.fileno()).st_size for output in outputs]
        if max(sizes) > limits.output_bytes:
            return "output"
        if exited:
            return None
        tree.sample(_POLL_SECONDS)
        if tree.resident_bytes > limits.memory_bytes:
            return "memory"
        spent = max(tree.cpu_seconds, tree.asleep_seconds)
        if sum(sizes) > written:
            written, last_heard = sum(sizes), spent
        if spent > limits.cpu_seconds or spent - last_heard > limits.quiet_seconds:
            return "time"


class Watchdog:
    """Supervises from a second thread, since a tracer cannot wait with a timeout."""

    def __init__(self, tree: ProcessTree, outputs: Sequence[IO[bytes]], limits: Limits) -> None:
        self.exceeded: Exceeded | None = None
        self._done = threading.Event()
        self._thread = threading.Thread(
            target=self._watch, args=(tree, outputs, limits), daemon=True
        )

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def _watch(self, tree: ProcessTree, outputs: Sequence[IO[bytes]], limits: Limits) -> None:
        self.exceeded = supervise(self._done.wait, tree, outputs, limits)
        if self.exceeded:
            tree.kill()


def forbid_core_dumps() -> None:
    """Set on this process for children to inherit, since `preexec_fn` would rule out vfork."""
    _, ceiling = resource.getrlimit(resource.RLIMIT_CORE)
    # Linux ignores 0 when dumps are piped to a handler such as systemd's, but honours 1.
    size = 1 if sys.platform == "linux" and ceiling != 0 else 0
    resource.setrlimit(resource.RLIMIT_CORE, (size, ceiling))


def cap_file_size(pid: int, limits: Limits) -> None:
    """Stop a flood even while this process is suspended and cannot watch it."""
    if sys.platform == "linux":
        size = limits.output_bytes + _OUTPUT_OVERSHOOT_BYTES
        with suppress(OSError):  # It has exited, or has a lower limit already.
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, size))
