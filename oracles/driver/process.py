"""Run one command within limits, and leave nothing of it behind."""

import os
import resource
import select
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal, TypeAlias

from ir.errors import InputError
from oracles.driver.environment import Frames, environment
from oracles.driver.janitor import kill_working_in, own_janitor
from oracles.driver.process_tree import ProcessTree
from oracles.driver.signals import INTERRUPTIONS, fatal_signal

Exceeded: TypeAlias = Literal["time", "memory", "output"]

_POLL_SECONDS = 0.05
_OUTPUT_OVERSHOOT_BYTES = 1 << 30


@dataclass(frozen=True)
class Limits:
    cpu_seconds: float = 5  # of the whole tree; it may also sleep for this long
    memory_bytes: int = 2 << 30  # resident, since sanitizers reserve terabytes of addresses
    output_bytes: int = 64 << 20  # of each stream
    quiet_seconds: float = float("inf")  # like cpu_seconds, but since it last wrote anything


@dataclass(frozen=True)
class Completed:
    returncode: int
    stdout: str
    stderr: str
    exceeded: Exceeded | None

    @property
    def interrupted(self) -> bool:
        """Someone else killed it, so the result says nothing about its input."""
        return self.exceeded is None and fatal_signal(self.returncode) in INTERRUPTIONS


def execute(
    argv: Sequence[str],
    stdin: str | bytes,
    limits: Limits = Limits(),
    *,
    frames: Frames = "names",
    variables: Mapping[str, str] | None = None,
) -> Completed:
    """Run `argv` in an empty scratch folder, so paths among its arguments must be absolute."""
    with ExitStack() as cleanup:
        try:
            scratch = Path(tempfile.mkdtemp(dir=own_janitor().scratch))
            cleanup.callback(shutil.rmtree, scratch, ignore_errors=True)
            source, *outputs = (cleanup.enter_context(_unnamed_file()) for _ in range(3))
            source.write(stdin.encode() if isinstance(stdin, str) else stdin)
            source.seek(0)
        except OSError as error:
            raise _unwritable(error.strerror) from error

        env = environment(scratch, frames, variables)
        returncode, exceeded = _run(argv, source, outputs, scratch, limits, env)
        if returncode != 0 and shutil.disk_usage(scratch).free == 0:
            raise _unwritable("No space left on device")
        stdout, stderr = (_read(output, limits.output_bytes) for output in outputs)
        return Completed(returncode, stdout, stderr, exceeded)


def _run(
    argv: Sequence[str],
    source: IO[bytes],
    outputs: Sequence[IO[bytes]],
    scratch: Path,
    limits: Limits,
    env: Mapping[bytes, bytes],
) -> tuple[int, Exceeded | None]:
    janitor = own_janitor()
    _forbid_core_dumps()
    # Descendants inherit the write end, so the pipe is closed only once they are all gone.
    lifeline, inherited = os.pipe()
    with ExitStack() as cleanup:
        cleanup.callback(os.close, lifeline)
        try:
            child = subprocess.Popen(
                [Path(argv[0]).absolute() if os.sep in argv[0] else argv[0], *argv[1:]],
                stdin=source,
                stdout=outputs[0],
                stderr=outputs[1],
                pass_fds=[inherited],
                cwd=scratch,
                env=env,
                start_new_session=True,
            )
        except OSError as error:
            raise InputError(f"cannot start {argv[0]}: {error.strerror}") from error
        finally:
            os.close(inherited)

        tree = ProcessTree(child.pid)
        try:
            janitor.watch(child.pid)
            _cap_file_size(child.pid, limits)
            exceeded = _supervise(_exit_waiter(child, cleanup), tree, outputs, limits)
        finally:
            tree.kill()
            child.wait()
            if not _becomes_readable(lifeline, 0):
                kill_working_in(scratch)
            janitor.forget(child.pid)
        return child.returncode, exceeded


def _supervise(
    exits_within: Callable[[float], bool],
    tree: ProcessTree,
    outputs: Sequence[IO[bytes]],
    limits: Limits,
) -> Exceeded | None:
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


def _exit_waiter(child: subprocess.Popen[bytes], cleanup: ExitStack) -> Callable[[float], bool]:
    """`Popen.wait` with a timeout sleeps in steps, where a pidfd wakes at the exit itself."""
    if hasattr(os, "pidfd_open"):
        with suppress(OSError):  # Old kernels and some sandboxes refuse it.
            pidfd = os.pidfd_open(child.pid)
            cleanup.callback(os.close, pidfd)
            return lambda seconds: _becomes_readable(pidfd, seconds)

    def exits_within(seconds: float) -> bool:
        with suppress(subprocess.TimeoutExpired):
            child.wait(seconds)
        return child.returncode is not None

    return exits_within


def _becomes_readable(descriptor: int, seconds: float) -> bool:
    poller = select.poll()
    poller.register(descriptor, select.POLLIN)
    return bool(poller.poll(seconds * 1000))


def _forbid_core_dumps() -> None:
    """Set on this process for children to inherit, since `preexec_fn` would rule out vfork."""
    _, ceiling = resource.getrlimit(resource.RLIMIT_CORE)
    # Linux ignores 0 when dumps are piped to a handler such as systemd's, but honours 1.
    size = 1 if sys.platform == "linux" and ceiling != 0 else 0
    resource.setrlimit(resource.RLIMIT_CORE, (size, ceiling))


def _cap_file_size(pid: int, limits: Limits) -> None:
    """Stop a flood even while this process is suspended and cannot watch it."""
    if sys.platform == "linux":
        size = limits.output_bytes + _OUTPUT_OVERSHOOT_BYTES
        with suppress(OSError):  # It has exited, or has a lower limit already.
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, size))


def _unnamed_file() -> IO[bytes]:
    """Not a pipe: LLVM writes stderr a few bytes at a time, and each write would wake us."""
    if hasattr(os, "memfd_create"):
        return os.fdopen(os.memfd_create("tosafuzz"), "w+b")
    return tempfile.TemporaryFile()


def _read(output: IO[bytes], limit: int) -> str:
    size = min(output.seek(0, os.SEEK_END), limit)
    output.seek(0)
    return output.read(size).decode(errors="replace")


def _unwritable(cause: str | None) -> InputError:
    return InputError(f"cannot write temporary files: {cause}. Free some space or set TMPDIR")
