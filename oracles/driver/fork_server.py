"""Forks a stock LLVM tool in place of starting it.

The tool is started once, as `tool @FILE PLACEHOLDER...`, and stopped with ptrace where it looks for
that empty response file. By then it has loaded its libraries and registered its passes, but has
parsed no flag. Each run makes it clone itself, and gives the clone the run's own flags.
"""

import os
import signal
import subprocess
import weakref
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Protocol

from oracles.driver.addresses import fixed_addresses
from oracles.driver.arguments import PLACEHOLDERS, Arguments
from oracles.driver.janitor import kill_working_in, own_janitor
from oracles.driver.limits import Limits, Watchdog, cap_file_size
from oracles.driver.process import Completed, Workspace, scratch_folder
from oracles.driver.process_tree import ProcessTree
from oracles.driver.ptrace import (
    SUPPORTED,
    Registers,
    Tracee,
    before_system_call,
    libc_function,
    memory_regions,
    trace_me,
)
from oracles.driver.signals import FAULTS
from oracles.driver.stack_names import CaughtStack, StackNames

_CLONE, _SETSID = 56, 112
_CLONE_PTRACE, _CLONE_PARENT = 0x2000, 0x8000
_START_LIMITS = Limits(cpu_seconds=30)


class CannotFork(Exception):
    """Its message says why."""


class Debugger(Protocol):
    """The owner of breakpoints in a child."""

    def attach(self, child: Tracee) -> None:
        """Is called before the child runs."""

    def handle_trap(self, child: Tracee) -> bool:
        """False if the trap is the compiler's own."""


class ForkServer:
    """Only the thread that made it may use it. It ends with that thread, or when it is dropped."""

    def __init__(self, program: str, variables: Mapping[str, str]) -> None:
        """Raises `CannotFork` unless a trial run works."""
        if not SUPPORTED:
            raise CannotFork("forking needs Linux on x86-64")
        cleanup = ExitStack()
        self.close = weakref.finalize(self, _close_if_owner, os.getpid(), cleanup)
        try:
            self.workspace = Workspace(cleanup)
            self._response_file = scratch_folder(cleanup) / "empty"
            self._response_file.touch()
            self.process = self._start(program, variables, cleanup)
            self._entry = self._run_to_response_file()
            self._arguments = Arguments(self.process, self._entry)
            # Some kernels forbid writing to code, which breakpoints need.
            self.process.write(self._entry.rip, self.process.read(self._entry.rip, 1))
            self.code = memory_regions(self.process.pid, "x")
            self._names = StackNames(self.code)
            self._skip_old_exit_handlers()
            trial = self.run(["--version"], "", _START_LIMITS)
            if trial is None or trial.returncode != 0 or trial.stderr or not trial.stdout:
                raise CannotFork("a forked copy did not print its version")
        except BaseException as error:
            self.close()
            if isinstance(error, OSError):
                raise CannotFork(f"it cannot be traced: {error.strerror}") from error
            raise

    @property
    def is_open(self) -> bool:
        return self.close.alive

    def run(
        self,
        flags: Sequence[str],
        stdin: str | bytes,
        limits: Limits,
        debugger: Debugger | None = None,
    ) -> Completed | None:
        """None if this run needs a process of its own."""
        if not Arguments.fit(flags):
            return None
        try:
            self.workspace.reset(stdin)
            completed = self._fork(flags, limits, debugger)
        except BaseException as error:
            self.close()
            if isinstance(error, OSError):  # Someone killed the server, or removed its folder.
                return None
            raise
        return completed and self._as_if_given(flags, completed)

    def _start(self, program: str, variables: Mapping[str, str], cleanup: ExitStack) -> Tracee:
        # Otherwise each child would look up again every library function that it calls.
        variables = {**variables, "LD_BIND_NOW": "1"}
        try:
            with fixed_addresses():
                argv = [program, f"@{self._response_file}", *PLACEHOLDERS]
                started = self.workspace.spawn(argv, variables, preexec_fn=trace_me)
        except subprocess.SubprocessError as error:
            raise CannotFork("ptrace is not allowed") from error
        started.returncode = 0  # Keeps `subprocess` from waiting for it.
        process = Tracee(started.pid)
        cleanup.callback(process.end)
        process.wait()
        process.die_with_tracer()
        return process

    def _run_to_response_file(self) -> Registers:
        """The registers on entry to the first system call that names the file."""
        process, path = self.process, bytes(self._response_file) + b"\0"
        with Watchdog(ProcessTree(process.pid), self.workspace.outputs, _START_LIMITS):
            try:
                while True:
                    process.resume_to_system_call()
                    entry = process.registers
                    process.resume_to_system_call()
                    if path in (process.read(at, len(path)) for at in (entry.rdi, entry.rsi)):
                        break
            except ProcessLookupError as error:
                raise CannotFork("it does not read a response file") from error
        if process.thread_count > 1:
            raise CannotFork("it starts threads before it reads its flags")
        if any(output.tell() for output in self.workspace.outputs):
            raise CannotFork("it prints before it reads its flags")
        return entry

    def _skip_old_exit_handlers(self) -> None:
        """Destroying thousands of options is a quarter of a short run.

        Exit handlers run newest first, so those of the run itself, as for its output, still do.
        """
        names = ("on_exit", "_exit", "__cxa_atexit", "fflush")
        on_exit, exit_now, at_exit, flush = (libc_function(name, self.code) for name in names)
        if on_exit and exit_now and at_exit and flush:
            self.process.call(on_exit, exit_now)
            self.process.call(at_exit, flush)

    def _fork(
        self, flags: Sequence[str], limits: Limits, debugger: Debugger | None
    ) -> Completed | None:
        # As a child of this process, it is reaped here and its CPU time is counted here.
        how = _CLONE_PARENT | _CLONE_PTRACE | signal.SIGCHLD
        child = Tracee(self.process.system_call(self._entry, _CLONE, how))
        janitor, tree, stack = own_janitor(), ProcessTree(child.pid), None
        try:
            child.wait()
            child.system_call(self._entry, _SETSID)
            janitor.watch(child.pid)
            cap_file_size(child.pid, limits)
            self._arguments.give(child, flags)
            if debugger:
                debugger.attach(child)
            child.registers = before_system_call(self._entry)
            with (
                Watchdog(tree, self.workspace.outputs, limits) as watchdog,
                suppress(ProcessLookupError),  # It was killed during a stop.
            ):
                stack = self._follow(child, debugger)
        finally:
            tree.kill()
            returncode = child.end()
            janitor.forget(child.pid)
        if watchdog.exceeded:
            kill_working_in(self.workspace.folder, spare=self.process.pid)
        if stack is None or watchdog.exceeded:
            return self.workspace.completed(returncode, watchdog.exceeded, limits)
        returncode = -stack.signal if stack.is_final else returncode
        completed = self.workspace.completed(returncode, None, limits)
        stderr = self._names.restore(completed.stderr, stack)
        return None if stderr is None else replace(completed, stderr=stderr)

    def _follow(self, child: Tracee, debugger: Debugger | None) -> CaughtStack | None:
        """Until it ends, or crashes on a stack whose frames all have names."""
        stack, deliver, has_faulted = None, 0, False
        while child.returncode is None and (stop := child.resume(deliver)) is not None:
            deliver = stop
            if stop == signal.SIGTRAP and debugger and debugger.handle_trap(child):
                deliver = 0
            elif stop in FAULTS and not has_faulted and self._names.can_catch(child):
                stack, deliver, has_faulted = self._names.catch(child, stop), 0, True
                if stack and stack.is_final:
                    break
        return stack

    def _as_if_given(self, flags: Sequence[str], completed: Completed) -> Completed:
        """A crash's log quotes the command line."""
        unused = " ".join(["", f"@{self._response_file}", *PLACEHOLDERS[len(flags) :]])
        return replace(completed, stderr=completed.stderr.replace(unused, ""))


def _close_if_owner(owner: int, cleanup: ExitStack) -> None:
    """A forked copy of this process must leave the server to the original."""
    if os.getpid() == owner:
        cleanup.close()
