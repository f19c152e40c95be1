"""A fork server with a breakpoint on each basic block that has not been reached yet.

A breakpoint is removed at its first hit, so code that is known runs at full speed. All of them
are in the server's private copy of the code: no file is written.
"""

import os
import signal
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oracles.driver.block_map import BlockMap, FileBlocks
from oracles.driver.fork_server import ForkServer
from oracles.driver.limits import Limits
from oracles.driver.process import Completed
from oracles.driver.ptrace import BREAKPOINT, Region, Tracee
from oracles.driver.routes import Forked

_PAGE_BYTES = 4096


class Hit(NamedTuple):
    block: int
    stderr_bytes: int  # that had been written by then


class Breakpoints:
    """A route that also notes, in `hits`, the new blocks of its last run."""

    def __init__(self, route: Forked, blocks: BlockMap) -> None:
        self._route = route
        self._map = blocks
        self._code: _Code | None = None
        self.reached = np.zeros(len(blocks), bool)
        self.hits: list[Hit] = []

    def run(self, flags: Sequence[str], stdin: str | bytes, limits: Limits) -> Completed:
        self.hits = []
        while code := self._armed_code():
            tracer = _Tracer(code, ~self.reached)
            completed = code.server.run(flags, stdin, limits, tracer)
            self.hits += tracer.hits
            self.reached[[hit.block for hit in tracer.hits]] = True
            # Traps take time, and a thread that is not traced dies of one.
            if completed is None or completed.returncode == -signal.SIGTRAP:
                break
            if completed.exceeded != "time" or not tracer.hits:
                return completed
        return self._route.plain.run(flags, stdin, limits)

    def find(
        self, blocks: Collection[int], flags: Sequence[str], stdin: str, limits: Limits
    ) -> tuple[list[Hit], str]:
        """Where a run first reaches each of `blocks`, and its stderr. It ends at the last one."""
        if not (code := self._armed_code()):
            return [], ""
        tracer = _Tracer(code, ~self.reached, frozenset(blocks))
        completed = code.server.run(flags, stdin, limits, tracer)
        hits = [hit for hit in tracer.hits if hit.block in blocks]
        return (hits, completed.stderr) if completed else ([], "")

    def _armed_code(self) -> "_Code | None":
        if not (server := self._route.server):
            return None
        if self._code is None or self._code.server is not server:
            self._code = _Code(server, self._map)
        try:
            self._code.arm_server(~self.reached)
        except OSError:  # Someone killed the server. The next run starts another.
            server.close()
            return None
        return self._code


class _Code:
    """The blocks in the memory of one server."""

    def __init__(self, server: ForkServer, blocks: BlockMap) -> None:
        self.server = server
        self._addresses = np.concatenate([_addresses(f, server.code) for f in blocks.files])
        self.first_bytes = np.concatenate(
            [np.memmap(file.path, np.uint8, "r")[file.offsets] for file in blocks.files]
        )
        self.block_at = dict(zip(self._addresses.tolist(), range(len(blocks)), strict=True))
        self._armed = np.zeros(len(blocks), bool)

    def arm_server(self, wanted: NDArray[np.bool_]) -> None:
        changed = np.flatnonzero(wanted != self._armed)
        values = np.where(wanted[changed], BREAKPOINT[0], self.first_bytes[changed])
        self._write(self.server.process, changed, values)
        self._armed = wanted

    def arm_child(self, child: Tracee, blocks: Iterable[int]) -> None:
        numbers = np.array(sorted(blocks), np.int64)
        self._write(child, numbers, np.full(len(numbers), BREAKPOINT[0]))

    def _write(self, process: Tracee, blocks: NDArray[np.int64], values: NDArray[np.uint8]) -> None:
        """One write for each run of neighbouring pages."""
        addresses = self._addresses[blocks]
        is_loaded = addresses != 0
        addresses, values = addresses[is_loaded], values[is_loaded]
        steps = np.diff(addresses)
        cuts = np.flatnonzero((steps < 0) | (steps > _PAGE_BYTES)) + 1
        for some, new in zip(np.split(addresses, cuts), np.split(values, cuts), strict=True):
            if len(some):
                start, size = int(some[0]), int(some[-1] - some[0]) + 1
                code = np.frombuffer(process.read(start, size), np.uint8).copy()
                if len(code) < size:
                    raise ProcessLookupError
                code[some - start] = new
                process.write(start, code.tobytes())


def _addresses(file: FileBlocks, regions: Sequence[Region]) -> NDArray[np.int64]:
    """Zero for a block that is not loaded."""
    offsets = file.offsets.astype(np.int64)
    addresses, path = np.zeros_like(offsets), str(file.path.resolve())
    for region in regions:
        if region.path == path:
            mapped = offsets - region.offset + region.start
            is_inside = (region.start <= mapped) & (mapped < region.end)
            addresses[is_inside] = mapped[is_inside]
    return addresses


class _Tracer:
    """Follows one child. If it is `looking_for` blocks, it ends the child at the last of them."""

    def __init__(
        self, code: _Code, armed: NDArray[np.bool_], looking_for: frozenset[int] = frozenset()
    ) -> None:
        self._code = code
        self._armed = armed
        self._missing = set(looking_for)
        self._stderr = code.server.workspace.outputs[1].fileno()
        self.hits: list[Hit] = []

    def attach(self, child: Tracee) -> None:
        if self._missing:
            self._code.arm_child(child, self._missing)
            self._armed[list(self._missing)] = True

    def handle_trap(self, child: Tracee) -> bool:
        registers = child.registers
        registers.rip -= len(BREAKPOINT)
        block = self._code.block_at.get(registers.rip)
        if block is None or not self._armed[block]:
            return False
        self._armed[block] = False
        child.write(registers.rip, self._code.first_bytes[block].tobytes())
        child.registers = registers
        self.hits.append(Hit(block, os.lseek(self._stderr, 0, os.SEEK_CUR)))
        if block in self._missing:
            self._missing.remove(block)
            if not self._missing:
                child.end()
        return True
