"""Spares a forked compiler from naming the frames of a crash, which costs more than ten runs.

LLVM's signal handler calls `backtrace`, then searches a symbol table twice for each address. The
children of one server share their addresses, so each address needs naming only once.
"""

import re
import struct
from dataclasses import dataclass

from oracles.driver.ptrace import Region, Tracee, libc_function

_DUMP = re.compile(r"^(Stack dump without symbol names.*\n)((?:\d+ .*\n)*)", re.M)
_FRAME = re.compile(r"^\d+ +(.*?) +0x([0-9a-f]{16})(.*)", re.M)


@dataclass(frozen=True)
class CaughtStack:
    signal: int
    addresses: tuple[int, ...]
    # Nothing is left to learn, so the child can be killed. Else it prints only some of the frames.
    is_final: bool


class StackNames:
    def __init__(self, regions: list[Region]) -> None:
        self._regions = [region for region in regions if region.path.startswith("/")]
        self._backtrace = libc_function("backtrace", regions)
        self._heading = ""
        self._names: dict[int, tuple[str, str]] = {}  # the module, and what follows the address

    def can_catch(self, child: Tracee) -> bool:
        """A thread that is not traced would die of the breakpoint."""
        return self._backtrace is not None and child.thread_count == 1

    def catch(self, child: Tracee, signal: int) -> CaughtStack | None:
        """Delivers the signal, and stops the handler once it has unwound the stack.

        None if the child has ended, or is to print its stack in full.
        """
        assert self._backtrace is not None
        if not (call := child.run_to(self._backtrace, signal)):
            return None
        (return_address,) = struct.unpack("Q", child.read(call.rsp, 8))
        if not (registers := child.run_to(return_address)):
            return None
        depth = registers.rax & 0xFFFFFFFF
        addresses = struct.unpack(f"{depth}Q", child.read(call.rdi, 8 * depth))
        new = [address for address in dict.fromkeys(addresses) if address not in self._names]
        # A wild address, or one in code that was loaded later, may mean something else next time.
        if not addresses or not all(map(self._is_in_server, new)):
            return None
        if not new and child.handles(signal):  # A sanitizer's handler is next, with a report.
            new = [addresses[0]]
        if new:
            child.write(call.rdi, struct.pack(f"{len(new)}Q", *new))
            registers.rax = len(new)
            child.registers = registers
        return CaughtStack(signal, addresses, not new)

    def restore(self, stderr: str, stack: CaughtStack) -> str | None:
        """What the handler would have printed. None if it printed in a form that is not known."""
        before, after = stderr, ""
        if not stack.is_final:
            if not (dump := _DUMP.search(stderr)):
                return None
            self._heading = dump[1]
            for module, address, rest in _FRAME.findall(dump[2]):
                self._names[int(address, 16)] = module, rest
            before, after = stderr[: dump.start()], stderr[dump.end() :]
        if not all(address in self._names for address in stack.addresses):
            return None
        frames = [(address, *self._names[address]) for address in stack.addresses]
        width = max(len(module) for _, module, _ in frames)
        lines = [
            f"{number:<2} {module:<{width}} {address:#018x}{rest}\n"
            for number, (address, module, rest) in enumerate(frames)
        ]
        return "".join([before, self._heading, *lines, after])

    def _is_in_server(self, address: int) -> bool:
        return any(region.start <= address < region.end for region in self._regions)
