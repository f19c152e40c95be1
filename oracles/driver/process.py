"""Run one command within limits, and leave nothing of it behind."""

import os
import select
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ir.errors import InputError
from oracles.driver.environment import environment
from oracles.driver.janitor import kill_working_in, own_janitor
from oracles.driver.limits import Exceeded, Limits, cap_file_size, forbid_core_dumps, supervise
from oracles.driver.process_tree import ProcessTree
from oracles.driver.signals import INTERRUPTIONS, fatal_signal

__all__ = ["Completed", "Limits", "Workspace", "execute", "scratch_folder"]

_USUAL_LIMITS = Limits()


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


class Workspace:
    """An empty working folder and the three standard streams. They last until `cleanup` closes."""

    def __init__(self, cleanup: ExitStack) -> None:
        self.folder = scratch_folder(cleanup)
        with _writing_temporary_files():
            self._input, *self.outputs = (cleanup.enter_context(_unnamed_file()) for _ in range(3))

    def reset(self, stdin: str | bytes) -> None:
        """Leaves nothing of an earlier run."""
        for litter in self.folder.iterdir():
            if litter.is_dir() and not litter.is_symlink():
                shutil.rmtree(litter)
            else:
                litter.unlink()
        with _writing_temporary_files():
            for stream in (self._input, *self.outputs):
                stream.seek(0)
                stream.truncate()
            left = memoryview(stdin.encode() if isinstance(stdin, str) else stdin)
            while left:
                left = left[self._input.write(left) :]
            self._input.seek(0)

    def spawn(
        self,
        argv: Sequence[str],
        variables: Mapping[str, str] | None,
        pass_fds: Sequence[int] = (),
        preexec_fn: Callable[[], None] | None = None,
        as_user: bool = False,
    ) -> subprocess.Popen[bytes]:
        forbid_core_dumps()
        try:
            return subprocess.Popen(
                [Path(argv[0]).absolute() if os.sep in argv[0] else argv[0], *argv[1:]],
                stdin=self._input,
                stdout=self.outputs[0],
                stderr=self.outputs[1],
                pass_fds=pass_fds,
                preexec_fn=preexec_fn,
                cwd=None if as_user else self.folder,
                env=None if as_user else environment(self.folder, variables),
                start_new_session=True,
            )
        except OSError as error:
            raise InputError(f"cannot start {argv[0]}: {error.strerror}") from error

    def completed(self, returncode: int, exceeded: Exceeded | None, limits: Limits) -> Completed:
        if returncode != 0 and shutil.disk_usage(self.folder).free == 0:
            raise _unwritable("No space left on device")
        stdout, stderr = (_read(output, limits.output_bytes) for output in self.outputs)
        return Completed(returncode, stdout, stderr, exceeded)


def execute(
    argv: Sequence[str],
    stdin: str | bytes,
    limits: Limits = _USUAL_LIMITS,
    variables: Mapping[str, str] | None = None,
    *,
    as_user: bool = False,
) -> Completed:
    """Run `argv` in an empty scratch folder, so paths among its arguments must be absolute.

    `as_user` keeps this process's folder and environment, for a program of the user's own.
    """
    with ExitStack() as cleanup:
        workspace = Workspace(cleanup)
        workspace.reset(stdin)
        # Descendants inherit the write end, so the pipe is closed only once they are all gone.
        lifeline, inherited = os.pipe()
        cleanup.callback(os.close, lifeline)
        try:
            child = workspace.spawn(argv, variables, pass_fds=[inherited], as_user=as_user)
        finally:
            os.close(inherited)

        janitor, tree = own_janitor(), ProcessTree(child.pid)
        try:
            janitor.watch(child.pid)
            cap_file_size(child.pid, limits)
            exceeded = supervise(_exit_waiter(child, cleanup), tree, workspace.outputs, limits)
        finally:
            tree.kill()
            child.wait()
            if not _becomes_readable(lifeline, 0):
                kill_working_in(workspace.folder)
            janitor.forget(child.pid)
        return workspace.completed(child.returncode, exceeded, limits)


def scratch_folder(cleanup: ExitStack) -> Path:
    with _writing_temporary_files():
        folder = Path(tempfile.mkdtemp(dir=own_janitor().scratch))
    cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
    return folder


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


def _unnamed_file() -> IO[bytes]:
    """Not a pipe: LLVM writes stderr a few bytes at a time, and each write would wake us."""
    if hasattr(os, "memfd_create"):
        return os.fdopen(os.memfd_create("tosafuzz"), "w+b", buffering=0)
    return tempfile.TemporaryFile(buffering=0)


def _read(output: IO[bytes], limit: int) -> str:
    size = min(os.fstat(output.fileno()).st_size, limit)
    return os.pread(output.fileno(), size, 0).decode(errors="replace")


@contextmanager
def _writing_temporary_files() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _unwritable(error.strerror) from error


def _unwritable(cause: str | None) -> InputError:
    return InputError(f"cannot write temporary files: {cause}. Free some space or set TMPDIR")
