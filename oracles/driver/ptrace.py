"""The little of ptrace that the fork server needs, on x86-64 Linux."""

import ctypes
import os
import platform
import signal
import sys
from contextlib import suppress
from functools import cache, cached_property
from itertools import chain, repeat
from pathlib import Path
from typing import Literal, NamedTuple

SUPPORTED = sys.platform == "linux" and platform.machine() == "x86_64"
SYSTEM_CALL_STOP = signal.SIGTRAP | 0x80
BREAKPOINT = b"\xcc"

_TRACEME, _CONT, _GETREGS, _SETREGS, _SYSCALL, _SETOPTIONS = 0, 7, 12, 13, 24, 0x4200
_O_TRACESYSGOOD, _O_TRACEEXEC, _O_EXITKILL = 0x1, 0x10, 0x100000
_SYSCALL_INSTRUCTION_BYTES = 2
_RED_ZONE_BYTES = 128


class Registers(ctypes.Structure):
    """`user_regs_struct` of <sys/user.h>."""

    _fields_ = [
        (name, ctypes.c_uint64)
        for name in (
            *("r15", "r14", "r13", "r12", "rbp", "rbx", "r11", "r10", "r9", "r8", "rax", "rcx"),
            *("rdx", "rsi", "rdi", "orig_rax", "rip", "cs", "eflags", "rsp", "ss", "fs_base"),
            *("gs_base", "ds", "es", "fs", "gs"),
        )
    ]


class Region(NamedTuple):
    start: int
    end: int
    offset: int  # in its file
    path: str  # or "", or a name such as "[heap]"

    @property
    def size(self) -> int:
        return self.end - self.start


def trace_me() -> None:
    """For a child to call before `exec`. Only the thread that started it can then control it."""
    _request(_TRACEME, 0, 0)


def before_system_call(entry: Registers) -> Registers:
    """The registers with which a process makes again the system call that it was entering."""
    registers = Registers.from_buffer_copy(entry)
    registers.rip -= _SYSCALL_INSTRUCTION_BYTES
    registers.rax = entry.orig_rax
    return registers


def memory_regions(pid: int, permission: Literal["w", "x"]) -> list[Region]:
    regions = []
    with Path(f"/proc/{pid}/maps").open("rb") as lines:
        for line in lines:
            span, permissions, offset, _, _, *path = os.fsdecode(line[:-1]).split(maxsplit=5)
            if permission in permissions:
                start, end = (int(bound, 16) for bound in span.split("-"))
                regions.append(Region(start, end, int(offset, 16), "".join(path)))
    return regions


def libc_function(name: str, regions: list[Region]) -> int | None:
    """Its address in the process with these regions, if that has the same C library as ours."""
    if not hasattr(_libc(), name):
        return None
    address = ctypes.cast(getattr(_libc(), name), ctypes.c_void_p).value or 0
    (ours,) = (each for each in _own_code() if each.start <= address < each.end)
    same = (each for each in regions if (each.path, each.offset) == (ours.path, ours.offset))
    return next((address - ours.start + theirs.start for theirs in same), None)


class Tracee:
    """A child of this thread. Once it is gone, requests raise `ProcessLookupError`."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.returncode: int | None = None

    def die_with_tracer(self) -> None:
        """Holds for its traced clones too."""
        _request(_SETOPTIONS, self.pid, _O_TRACESYSGOOD | _O_TRACEEXEC | _O_EXITKILL)

    def wait(self) -> int | None:
        """The signal that it next stops for, which is 0 for an `exec`. None if it ends."""
        _, status = os.waitpid(self.pid, 0)
        if os.WIFSTOPPED(status):
            return 0 if status >> 16 else os.WSTOPSIG(status)
        self.returncode = os.waitstatus_to_exitcode(status)
        return None

    def resume(self, deliver: int = 0) -> int | None:
        _request(_CONT, self.pid, deliver)
        return self.wait()

    def resume_to_system_call(self) -> None:
        """Stops both on the way into a system call and on the way out. Signals are dropped."""
        while True:
            _request(_SYSCALL, self.pid, 0)
            stop = self.wait()
            if stop == SYSTEM_CALL_STOP:
                return
            if stop in (None, signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE):
                raise ProcessLookupError

    def run_to(self, address: int, deliver: int = 0) -> Registers | None:
        """The registers at `address`. None if it ends first."""
        code = self.read(address, len(BREAKPOINT))
        self.write(address, BREAKPOINT)
        stop: int | None = deliver
        while (stop := self.resume(stop or 0)) is not None:
            registers = self.registers
            if stop == signal.SIGTRAP and registers.rip == address + len(BREAKPOINT):
                self.write(address, code)
                registers.rip = address
                self.registers = registers
                return registers
        return None

    @property
    def thread_count(self) -> int:
        return len(list(Path(f"/proc/{self.pid}/task").iterdir()))

    @property
    def end_of_arguments(self) -> int:
        """The address after the last string of `argv`: field 49 of its stat file."""
        after_name = Path(f"/proc/{self.pid}/stat").read_bytes().rpartition(b") ")[2]
        return int(after_name.split()[49 - 3])

    def handles(self, number: int) -> bool:
        """Whether it has a handler for a signal."""
        status = Path(f"/proc/{self.pid}/status").read_bytes()
        mask = status.partition(b"SigCgt:")[2].split()[0]
        return bool(int(mask, 16) >> (number - 1) & 1)

    @property
    def registers(self) -> Registers:
        registers = Registers()
        _request(_GETREGS, self.pid, ctypes.addressof(registers))
        return registers

    @registers.setter
    def registers(self, registers: Registers) -> None:
        _request(_SETREGS, self.pid, ctypes.addressof(registers))

    def system_call(self, entry: Registers, number: int, *arguments: int) -> int:
        """Makes a system call for it, with the instruction at which `entry` was taken."""
        registers = before_system_call(entry)
        registers.rax = number
        names = ("rdi", "rsi", "rdx", "r10", "r8", "r9")
        for name, argument in zip(names, chain(arguments, repeat(0)), strict=False):
            setattr(registers, name, argument)
        self.registers = registers
        self.resume_to_system_call()
        self.resume_to_system_call()
        result = ctypes.c_int64(self.registers.rax).value
        if result < 0:
            raise OSError(-result, os.strerror(-result))
        return result

    def call(self, function: int, *arguments: int) -> None:
        """Calls a function with at most three arguments, and leaves its registers changed."""
        registers = self.registers
        registers.rip, registers.rax = function, 0
        registers.rdi, registers.rsi, registers.rdx = (*arguments, 0, 0, 0)[:3]
        registers.rsp = (registers.rsp - _RED_ZONE_BYTES) // 16 * 16 - 8
        self.write(registers.rsp, bytes(8))  # It returns to address zero, and so stops.
        self.registers = registers
        if self.resume() != signal.SIGSEGV or self.registers.rip != 0:
            raise ProcessLookupError

    def read(self, address: int, size: int) -> bytes:
        """As much as is mapped from there on."""
        with suppress(OSError, OverflowError):
            return os.pread(self._memory, size, address)
        return b""

    def write(self, address: int, data: bytes) -> None:
        """Changes the process's own copy of the page, never the file that it came from."""
        if os.pwrite(self._memory, data, address) < len(data):
            raise ProcessLookupError

    def end(self) -> int:
        """Kills and reaps it, if it has not ended yet."""
        while self.returncode is None:
            try:
                os.kill(self.pid, signal.SIGKILL)
                self.wait()
            except (ProcessLookupError, ChildProcessError):  # Other code in this process reaped it.
                self.returncode = -signal.SIGKILL
        if (memory := vars(self).pop("_memory", None)) is not None:
            os.close(memory)
        return self.returncode

    @cached_property
    def _memory(self) -> int:
        return os.open(f"/proc/{self.pid}/mem", os.O_RDWR)


@cache
def _own_code() -> list[Region]:
    return memory_regions(os.getpid(), "x")


@cache
def _libc() -> ctypes.CDLL:
    libc = ctypes.CDLL(None, use_errno=True)
    libc.ptrace.argtypes = [ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p]
    return libc


def _request(request: int, pid: int, data: int) -> None:
    if _libc().ptrace(request, pid, 0, data) == -1:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number))
