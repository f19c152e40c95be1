"""Puts thousands of inputs through one process, and works out what happened to each.

Inputs are sibling modules, which cost a five-hundredth of a process. They go in chunks of a split
file, since one failure hides the fate of its whole chunk. Whatever a run leaves in doubt goes into
the next one, in smaller chunks if need be.

A breakdown among many inputs only tells which chunk to run by itself. With a large heap, a stray
read can take long enough to pass for a hang, and the clock must not decide what is found.
"""

import os
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Literal

from ir.parser import split_modules
from oracles.driver.compiler import Compiler
from oracles.driver.outcomes import (
    Accepted,
    Outcome,
    Rejected,
    errors,
    fatal_outcome,
)
from oracles.driver.passes import Pipeline, pipeline_text
from oracles.driver.process import Completed

# The timing report is there because it ends each chunk's stderr, whatever became of the chunk.
SPLIT_FLAGS = (
    "--split-input-file",
    "--mlir-disable-threading",
    "--mlir-print-op-on-diagnostic=false",
    "--mlir-print-local-scope",  # With no aliases, outputs can be put together as inputs.
    "--mlir-timing",
    "--mlir-timing-display=list",
)
END_OF_CHUNK = "Execution time report"
CHUNK_SEPARATOR = "// -----\n"

# A last sibling makes the outer module implicit. If the invalid one is reported, then the
# verifier has seen every sibling before it.
_EMPTY_SIBLING = "module {}\n"
_INVALID_SIBLING = 'module { "func.return"() : () -> () }\n'
_ACCEPTED = Accepted()
# So many chunks cost less than the further process that a spoiled larger chunk would need.
_CHUNKS_A_START = 20
_BYTES_A_START = 10_000  # of input, for the slowest passes
# From release 20 each chunk indexes the lines of the whole file, so their product costs time.
_CHUNK_BYTES_A_START = 80_000_000
# In start-ups. A stray read that walks a whole heap before it crashes takes about ten.
_PATIENCE, _PATIENCE_TO_BLAME = 6, 30

Chunk = Sequence[int]
_Goal = Literal["verdicts", "outputs", "breakdowns"]


@dataclass(frozen=True)
class Batch:
    compiler: Compiler
    chunk_size: int = 64
    # After this many crashes and hangs, a call leaves its remaining inputs unrun.
    max_fatal: float = float("inf")
    expects_hangs: bool = False  # as among the forms of a case that hangs; it then waits less
    takes_shortcuts = True

    def verify(
        self, texts: Sequence[str], flags: Sequence[str] = (), apart: int = 0
    ) -> Sequence[Outcome | None]:
        return _Job(self, texts, flags, "verdicts").finish(apart)

    def compile(
        self, texts: Sequence[str], pipeline: Pipeline, flags: Sequence[str] = ()
    ) -> Sequence[Outcome | None]:
        return _Job(self, texts, [*_on_each_sibling(pipeline), *flags], "outputs").finish()

    def screen(
        self, texts: Sequence[str], pipeline: Pipeline, flags: Sequence[str] = ()
    ) -> Sequence[Outcome | None]:
        """Tells only which inputs end the process, so nothing is read back or run again."""
        flags = [*_on_each_sibling(pipeline), *flags, "-o", os.devnull]
        return _Job(self, texts, flags, "breakdowns").finish()


def _on_each_sibling(pipeline: Pipeline) -> list[str]:
    nested = f"builtin.module(builtin.module({pipeline_text(pipeline)}))"
    return [f"--pass-pipeline={nested}"] if pipeline else []


def _chunks(indices: Sequence[int], size: int) -> list[Chunk]:
    return [indices[start : start + size] for start in range(0, len(indices), size)]


class _Job:
    def __init__(
        self, batch: Batch, texts: Sequence[str], flags: Sequence[str], goal: _Goal
    ) -> None:
        self._batch = batch
        self._texts = texts
        self._flags = [*SPLIT_FLAGS, *flags]
        self._goal = goal
        self._outcomes: list[Outcome | None] = [None] * len(texts)
        self._fatal = 0
        # Releases before 20 stop at a chunk's first failure, so its other inputs stay suspect.
        self._reports_every_failure = False

    def finish(self, apart: int = 0) -> list[Outcome | None]:
        together = len(self._texts) - apart
        queue = _chunks(
            range(together), self._batch.chunk_size if together > _CHUNKS_A_START else 1
        )
        queue += _chunks(range(together, len(self._texts)), 1)
        while queue and self._fatal < self._batch.max_fatal:
            count = self._worth_one_start(queue)
            queue = self._run(queue[:count], self._batch.chunk_size == 1) + queue[count:]
        return self._outcomes

    def _worth_one_start(self, queue: list[Chunk]) -> int:
        size = 0
        for count, chunk in enumerate(queue, 1):
            size += sum([len(self._texts[index]) for index in chunk])
            if count * size > _CHUNK_BYTES_A_START:
                return count
        return len(queue)

    def _run(self, queue: list[Chunk], can_blame: bool) -> list[Chunk]:
        """Runs one process, and returns the chunks that are still to do."""
        sources = [self._source(chunk) for chunk in queue]
        can_blame |= len(queue) == len(queue[0]) == 1
        is_patient = can_blame and not self._batch.expects_hangs
        completed = self._start(sources, _PATIENCE_TO_BLAME if is_patient else _PATIENCE)
        *logs, last_log = completed.stderr.split(END_OF_CHUNK)
        broken = fatal_outcome(completed, last_log)
        outputs = completed.stdout.split(CHUNK_SEPARATOR)
        if broken:
            outputs.pop()  # Cut short, as stdout is buffered.

        innocent: list[int] = []
        doubtful: list[Chunk] = []
        first_line = 1
        for position, (chunk, log) in enumerate(zip(queue, logs, strict=False)):
            output = outputs[position] if position < len(outputs) else None
            left, blamed = self._settle(chunk, first_line, log, output)
            if (output is None and not blamed) or (blamed and self._reports_every_failure):
                innocent += left
            else:
                doubtful += _chunks(left, max(1, len(left) // 8))
            first_line += sources[position].count("\n") + 1

        rest = queue[len(logs) :]
        if rest and can_blame:
            failure = broken or Rejected(next(errors(last_log), (0, ""))[1])
            self._outcomes[rest.pop(0)[0]] = failure
            self._fatal += 1
        elif rest:
            left = [index for chunk in self._run(_chunks(rest[0], 1), True) for index in chunk]
            rest[:1] = [left] if left else []
        elif broken and innocent:
            # It broke down on its way out and lost output, which a rerun might lose again.
            self._fatal += 1
            innocent = []
        size = min(len(innocent) // _CHUNKS_A_START + 1, self._batch.chunk_size)
        return _chunks(innocent, size) + doubtful + rest

    def _source(self, chunk: Chunk) -> str:
        # An input on its own gets no invalid sibling, which would hide a silent failure.
        witnessed = len(chunk) > 1 and self._goal == "verdicts"
        last = _INVALID_SIBLING if witnessed else _EMPTY_SIBLING
        return "".join([self._texts[index] for index in chunk]) + last

    def _start(self, sources: list[str], patience: int) -> Completed:
        compiler, sizes = self._batch.compiler, list(map(len, sources))
        # Below the limit for a confirmed hang: running out here only makes a suspect.
        quiet = (patience + max(sizes) / _BYTES_A_START) * compiler.startup_seconds
        overall = (
            2 * len(sizes) / _CHUNKS_A_START + sum(sizes) / _BYTES_A_START
        ) * compiler.startup_seconds
        # One that goes on printing gets the whole limit, as it may be on its way to a crash.
        seconds = compiler.limits.cpu_seconds + overall
        limits = replace(compiler.limits, cpu_seconds=seconds, quiet_seconds=quiet)
        return compiler.run(self._flags, CHUNK_SEPARATOR.join(sources), limits)

    def _settle(
        self, chunk: Chunk, first_line: int, log: str, output: str | None
    ) -> tuple[list[int], bool]:
        """Records what a finished chunk shows. Returns what it leaves open, and if it blames."""
        if self._goal == "breakdowns":
            return [], False
        if output and not output.isspace():
            self._accept(chunk, output)
            return [], False
        lengths = (self._texts[index].count("\n") for index in chunk)
        starts = list(accumulate(lengths, initial=first_line))
        failures: dict[int, Rejected] = {}
        own_log = log if len(chunk) == 1 else ""
        for line, message in errors(log):
            place = 0 if len(chunk) == 1 else bisect_right(starts, line) - 1
            if place >= 0 and place not in failures:
                failures[place] = Rejected(message, max(0, line - starts[place] + 1), own_log)
        if len(chunk) == 1 and not failures and output is not None:
            failures[0] = Rejected("")
        self._reports_every_failure |= len(failures) > 1
        all_seen = failures.pop(len(chunk), None) is not None and self._goal == "verdicts"
        for place, index in enumerate(chunk):
            self._outcomes[index] = failures.get(place, _ACCEPTED if all_seen else None)
        return [index for index in chunk if self._outcomes[index] is None], bool(failures)

    def _accept(self, chunk: Chunk, output: str) -> None:
        modules = split_modules(output)[:-1] if self._goal == "outputs" else [""] * len(chunk)
        if len(modules) == len(chunk):
            for index, module in zip(chunk, modules, strict=True):
                self._outcomes[index] = Accepted(module)
