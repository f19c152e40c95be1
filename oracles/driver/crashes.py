"""Tell a crash from a diagnostic, and reduce its log to what is the same on every run."""

import re
from collections import Counter
from dataclasses import astuple, dataclass

from oracles.driver.signals import FAULTS, INTERRUPTIONS, fatal_signal
from oracles.driver.stacks import Frame, Stack, read_stack

__all__ = ["Crash", "Frame", "parse_crash"]


@dataclass(frozen=True)
class Crash:
    reason: str  # a signal's name, "assertion", "UNREACHABLE", "AddressSanitizer", ...
    message: str  # without paths, addresses and numbers; "" for a bare signal
    frames: tuple[Frame, ...]  # innermost first; for a stack overflow, the cycle in a fixed order
    wild: bool = False  # it jumped to an address in no module


# A diagnostic quotes the input, which may hold any words, on the line above a caret.
_QUOTED_SOURCE = re.compile(r"^.*\n[ \t~]*\^[ ~]*$", re.M)
_DIAGNOSTIC = re.compile(r"^\S+ (?:error|warning|note|remark): .*", re.M)
_CRASH_WORDS = ("Sanitizer", "runtime error: ", "LLVM ERROR: ", "Stack dump")
_STACK_DUMP = re.compile(r"^Stack dump\b", re.M)

_SANITIZER = re.compile(r"^(?:==\d+==)?(?:ERROR|WARNING): (?!Leak)(\w+Sanitizer): (.*)", re.M)
_SANITIZER_DETAIL = re.compile(r" (?:on (?:unknown )?address|on 0x|at pc|\(pc|\(pid).*")
_ACCESS = re.compile(r"^(READ|WRITE) of size", re.M)
_UNDEFINED_BEHAVIOR = re.compile(r"^\S+ runtime error: (.*)", re.M)
_FATAL_ERROR = re.compile(r"^LLVM ERROR: (?!IO failure on output stream)(.*)", re.M)
_ABORTS = tuple(
    (reason, re.compile(pattern, re.M))
    for reason, pattern in (
        ("assertion", r": Assertion [`'](.*)' failed\.$"),
        ("assertion", r"^Assertion failed: \((.*)\), function "),
        ("UNREACHABLE", r"^(?:(.*)\n)?UNREACHABLE executed"),
        ("uncaught exception", r"^terminate called after .* of '(.*)'(?:\n +what\(\)(: ) *(.*))?"),
        ("uncaught exception", r"terminating (?:due to|with) uncaught exception of type (.*)"),
    )
)

_PATH = re.compile(r"(?<![\w/])(?:\.{0,2}/[\w.+-]+){2,}(?::\d+)*")
_NUMBER = re.compile(r"(?<![\w.])-?(?:0x[0-9a-fA-F]+|\d+(?:\.\d+)?(?:e[+-]?\d+)?)")
_SHAPED_TYPE = re.compile(r"\b(tensor|memref|vector)<[^<>]*>")

_FULL_TRACE = 240  # LLVM prints 256 frames at most, and the sanitizers about 250.
_CYCLE_REPEATS = 3


def parse_crash(returncode: int, stderr: str) -> Crash | None:
    """None for a clean exit, a diagnostic, or a kill from outside."""
    signal = fatal_signal(returncode)
    if signal in INTERRUPTIONS:
        return None
    if signal is None and not any(word in stderr for word in _CRASH_WORDS):
        return None
    log = _DIAGNOSTIC.sub("", _QUOTED_SOURCE.sub("", stderr))
    dump = _STACK_DUMP.search(log) if returncode != 0 else None
    fatal_error = _FATAL_ERROR.search(log) if returncode != 0 else None
    stack = read_stack(
        log[dump.start() :] if dump else log,
        from_handler=True,
        llvm_aborted=fatal_error is not None or "UNREACHABLE executed" in log,
    )

    if signal in FAULTS or dump:
        for reason, pattern in _ABORTS:
            if match := pattern.search(log):
                return _crash(reason, "".join(match.groups("")), stack)
    if fatal_error:
        return _crash("LLVM ERROR", fatal_error[1], stack)
    if report := _sanitizer_report(log):
        return report
    if signal is None and not (dump and stack.depth):
        return None
    reason = signal.name if signal else "signal"  # A launcher may hide which one it was.
    if reason in ("SIGSEGV", "SIGBUS", "signal") and stack.depth >= _FULL_TRACE:
        return _stack_overflow(stack)
    return _crash(reason, "", stack)


def _sanitizer_report(log: str) -> Crash | None:
    if match := _SANITIZER.search(log):
        report = log[match.end() :]
        stack = read_stack(report, from_handler=False)
        fault = _SANITIZER_DETAIL.sub("", match[2])
        if fault == "stack-overflow":
            return _stack_overflow(stack)
        if any(signal.name == f"SIG{fault}" for signal in FAULTS):
            return _crash(f"SIG{fault}", "", stack)
        access = _ACCESS.search(report)
        return _crash(match[1], f"{fault} {access[1]}" if access else fault, stack)
    if match := _UNDEFINED_BEHAVIOR.search(log):
        stack = read_stack(log[match.end() :], from_handler=False)
        return _crash("UndefinedBehaviorSanitizer", match[1], stack)
    return None


def _stack_overflow(stack: Stack) -> Crash:
    """Where in its cycle a recursion runs out of stack changes from run to run."""
    cycle = [frame for frame, count in Counter(stack.frames).items() if count >= _CYCLE_REPEATS]
    cycle.sort(key=lambda frame: (frame.function is None, str(astuple(frame))))
    return Crash("stack overflow", "", tuple(cycle) or stack.frames)


def _crash(reason: str, message: str, stack: Stack) -> Crash:
    message = _SHAPED_TYPE.sub(r"\1<...>", _PATH.sub("PATH", message))
    return Crash(reason, _NUMBER.sub("N", message).strip(), stack.frames, stack.wild)
