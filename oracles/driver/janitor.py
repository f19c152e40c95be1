"""A small companion process that cleans up when its owner ends, even by SIGKILL.

The owner tells it of each process group through a pipe. When the pipe closes, it kills the groups
that are left and removes the scratch folder. It runs this file as a script.
"""

import atexit
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import psutil


class Janitor:
    def __init__(self) -> None:
        self.scratch = Path(tempfile.mkdtemp(prefix="tosafuzz-")).resolve()
        reader, self._pipe = os.pipe()
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", __file__, self.scratch],
                stdin=reader,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        finally:
            os.close(reader)

    def watch(self, group: int) -> None:
        self._send(group)

    def forget(self, group: int) -> None:
        self._send(-group)

    def is_ready(self) -> bool:
        return self._process.poll() is None and self.scratch.is_dir()

    def disconnect(self) -> None:
        os.close(self._pipe)

    def _send(self, number: int) -> None:
        with suppress(BrokenPipeError):  # The next run starts a new janitor.
            os.write(self._pipe, b"%d\n" % number)


_lock = threading.Lock()
_janitors: list[Janitor] = []


def own_janitor() -> Janitor:
    """This process's janitor, started on first use."""
    with _lock:
        if not _janitors or not _janitors[-1].is_ready():
            _janitors.append(Janitor())
        return _janitors[-1]


def kill_group(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies.
        os.killpg(group, signal.SIGKILL)


def kill_working_in(folder: Path, spare: int | None = None) -> None:
    """Kill what left its process group, known by the private folder that it started in."""
    for pid in psutil.pids():
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            if pid != spare and Path(process.cwd()).is_relative_to(folder):
                process.kill()


def _leave_janitors_to_parent() -> None:
    """A forked child must not hold the pipe open, or the parent's death would go unseen."""
    global _lock
    _lock = threading.Lock()
    while _janitors:
        _janitors.pop().disconnect()


def _remove_scratch() -> None:
    for janitor in _janitors:
        shutil.rmtree(janitor.scratch, ignore_errors=True)


def _clean_up_after_owner(scratch: Path) -> None:
    groups = set()
    for number in map(int, sys.stdin):
        if number > 0:
            groups.add(number)
        else:
            groups.discard(-number)
    for group in groups:
        kill_group(group)
    kill_working_in(scratch)
    shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    _clean_up_after_owner(Path(sys.argv[1]))
else:
    os.register_at_fork(after_in_child=_leave_janitors_to_parent)
    atexit.register(_remove_scratch)
