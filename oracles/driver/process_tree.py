"""What a process and all its descendants use."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from oracles.driver.janitor import kill_group

_SAMPLES_A_SEARCH = 10


class ProcessTree:
    """The tree under a session leader. Its figures are those of the last `sample`."""

    def __init__(self, leader: int) -> None:
        self._leader = leader
        self._members: set[psutil.Process] = set()
        self._samples, self._was_asleep = 0, False
        self.cpu_seconds = 0.0
        self.asleep_seconds = 0.0
        self.resident_bytes = 0

    def sample(self, interval: float) -> None:
        # A search reads all of /proc. While a known member runs, the limits are sure to be met.
        if self._was_asleep or self._samples % _SAMPLES_A_SEARCH == _SAMPLES_A_SEARCH - 1:
            self._find_members()
        elif not self._samples:
            with suppress(psutil.Error):
                self._members.add(psutil.Process(self._leader))
        self._samples += 1
        cpu_seconds, resident_bytes, asleep = 0.0, 0, True
        for member in self._members:
            with suppress(psutil.Error, OSError), member.oneshot():
                times = member.cpu_times()
                cpu_seconds += times.user + times.system
                cpu_seconds += times.children_user + times.children_system
                resident_bytes += member.memory_info().rss
                asleep = asleep and _is_asleep(member)
        self._was_asleep = asleep
        if asleep:
            # The nominal interval, not the clock: this process may have been suspended too.
            self.asleep_seconds += max(0, interval - max(0, cpu_seconds - self.cpu_seconds))
        self.cpu_seconds = max(self.cpu_seconds, cpu_seconds)
        self.resident_bytes = resident_bytes

    def kill(self) -> None:
        kill_group(self._leader)
        for member in self._members:
            with suppress(psutil.Error):
                member.kill()

    def _find_members(self) -> None:
        """Descendants may have left the session, and orphans are no longer descendants."""
        self._members = {member for member in self._members if member.is_running()}
        with suppress(psutil.Error):
            self._members.update(psutil.Process(self._leader).children(recursive=True))
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                if os.getsid(pid) == self._leader:
                    self._members.add(psutil.Process(pid))


def _is_asleep(process: psutil.Process) -> bool:
    """False for one that is suspended, or has a thread waiting for a core or the disk."""
    if sys.platform != "linux":
        return process.status() != psutil.STATUS_STOPPED
    # psutil gives the main thread's state alone, and that one sleeps while passes run.
    threads = Path(f"/proc/{process.pid}/task").glob("*/stat")
    return all(stat.read_bytes().rpartition(b") ")[2][:1] in b"SZX" for stat in threads)
