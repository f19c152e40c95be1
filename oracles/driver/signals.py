"""Which signal ended a compiler, also when a launcher script stands in between."""

from signal import Signals

FAULTS = frozenset(
    Signals[name]
    for name in ("SIGSEGV", "SIGBUS", "SIGFPE", "SIGILL", "SIGABRT", "SIGTRAP", "SIGSYS")
)
INTERRUPTIONS = frozenset(
    Signals[name] for name in ("SIGKILL", "SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT")
)


def fatal_signal(returncode: int) -> Signals | None:
    """A shell reports signal N as 128+N, and a Python launcher passes -N to exit, giving 256-N."""
    for signal in FAULTS | INTERRUPTIONS:
        if returncode in (-signal, 128 + signal, 256 - signal):
            return signal
    return None
