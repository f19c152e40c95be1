"""Puts thousands of inputs through one process, and works out what happened to each.

A sibling module costs a hundredth of a forked process. One failure hides the fate of its whole
chunk, so whatever a run leaves in doubt goes into a later one, in smaller chunks if need be.

After a first crash, the compiler is made to mark its progress through each chunk, so that a later
crash names its input at once. Where it cannot, the chunk is cut up until one input is left.
"""

import os
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

from ir.parser import split_modules
from oracles.driver.compiler import Compiler
from oracles.driver.coverage import running_coverage
from oracles.driver.outcomes import (
    Accepted,
    Crashed,
    Exceeded,
    Outcome,
    Rejected,
    errors,
    fatal_outcome,
)
from oracles.driver.passes import Pipeline
from oracles.driver.process import Completed
from oracles.driver.split_file import (
    CHUNK_SEPARATOR,
    EMPTY_SIBLING,
    END_OF_CHUNK,
    INVALID_SIBLING,
    PATIENCE,
    PATIENCE_TO_BLAME,
    Marks,
    in_chunks,
    in_pieces,
    pass_marks,
    split_flags,
    split_limits,
    worth_one_file,
)

_ACCEPTED = Accepted()
_FEW_INPUTS = 20  # each gets a chunk of its own
# So many chunks cost less than the further run that a spoiled larger chunk would need.
_CHUNKS_A_RUN = 5
# A crash spoils its own chunk, and loses the end of the output of the one before.
_CHUNK_SIZE_AMONG_CRASHES = 32

Chunk = Sequence[int]
_Goal = Literal["verdicts", "outputs", "fatal"]


@dataclass(frozen=True)
class Batch:
    compiler: Compiler
    chunk_size: int = 64
    # After this many crashes and hangs, a call gives None for each input that is still open.
    max_fatal: float = float("inf")
    expects_hangs: bool = False  # as among the forms of a case that hangs; it then waits less
    takes_shortcuts = True

    def verify(
        self, texts: Sequence[str], flags: Sequence[str] = (), apart: int = 0
    ) -> Sequence[Outcome | None]:
        return _Job(self, texts, (), flags, "verdicts").finish(apart)

    def compile(
        self, texts: Sequence[str], pipeline: Pipeline, flags: Sequence[str] = ()
    ) -> Sequence[Outcome | None]:
        return _Job(self, texts, pipeline, flags, "outputs").finish()

    def screen(
        self, texts: Sequence[str], pipeline: Pipeline, flags: Sequence[str] = ()
    ) -> Sequence[Outcome | None]:
        """Tells only which inputs end the process. The rest that ran are `Accepted`, unread."""
        return _Job(self, texts, pipeline, [*flags, "-o", os.devnull], "fatal").finish()


class _Job:
    def __init__(
        self,
        batch: Batch,
        texts: Sequence[str],
        pipeline: Pipeline,
        flags: Sequence[str],
        goal: _Goal,
    ) -> None:
        self._batch = batch
        self._texts = texts
        self._pipeline = pipeline
        self._flags = flags
        self._goal = goal
        self._outcomes: list[Outcome | None] = [None] * len(texts)
        self._queue: list[Chunk] = []
        self._innocent: list[int] = []  # left open by the failure of another input
        self._fatal = 0
        self._chunk_size = batch.chunk_size
        self._marks: Marks | None = None
        # Releases before 20 stop at a chunk's first failure, so its other inputs stay suspect.
        self._reports_every_failure = False

    def finish(self, apart: int = 0) -> list[Outcome | None]:
        together = len(self._texts) - apart
        self._queue = in_chunks(range(together), self._chunk_size if together > _FEW_INPUTS else 1)
        self._queue += in_chunks(range(together, len(self._texts)), 1)
        most_chunks = len(self._texts)
        while self._queue and self._fatal < self._batch.max_fatal:
            count = worth_one_file(map(self._size, self._queue[:most_chunks]))
            chunks, self._queue = self._queue[:count], self._queue[count:]
            finished = self._run(chunks)
            # What lies past a crash is sent and read for nothing.
            most_chunks = max(most_chunks, 2 * count) if finished == count else 2 * finished + 16
            if len(self._innocent) >= self._chunk_size or not self._queue:
                size = min(len(self._innocent) // _CHUNKS_A_RUN + 1, self._chunk_size)
                self._queue[:0], self._innocent = in_chunks(self._innocent, size), []
        return self._outcomes

    def _size(self, chunk: Chunk) -> int:
        return sum([len(self._texts[index]) for index in chunk])

    def _run(self, chunks: list[Chunk]) -> int:
        """Runs one process, queues what is still to do, and returns how many chunks it finished."""
        sources = [self._source(chunk) for chunk in chunks]
        is_alone = self._batch.chunk_size == 1 or len(chunks) == len(chunks[0]) == 1
        completed = self._start(chunks, sources, is_alone)
        *logs, last_log = completed.stderr.split(END_OF_CHUNK)
        fatal = fatal_outcome(completed, last_log)
        outputs = completed.stdout.split(CHUNK_SEPARATOR)
        if fatal:
            outputs.pop()  # Cut short, as stdout is buffered.

        innocent: list[int] = []
        doubtful: list[Chunk] = []
        first_line = 1
        for position, (chunk, log) in enumerate(zip(chunks, logs, strict=False)):
            output = outputs[position] if position < len(outputs) else None
            left, blamed = self._settle(chunk, first_line, log, output)
            if (output is None and not blamed) or (blamed and self._reports_every_failure):
                innocent += left
            else:
                doubtful += in_chunks(left, max(1, len(left) // 8))
            first_line += sources[position].count("\n") + 1

        if rest := chunks[len(logs) :]:
            self._queue[:0] = doubtful + rest[1:]
            self._find_culprit(rest[0], fatal, last_log, is_alone)
        else:
            self._queue[:0] = doubtful
            if fatal and innocent:
                # It died on its way out and lost output, which a rerun might lose again.
                self._fatal += 1
                innocent = []
        self._innocent += innocent
        return min(len(logs), len(chunks))

    def _find_culprit(
        self, chunk: Chunk, fatal: Crashed | Exceeded | None, log: str, is_alone: bool
    ) -> None:
        """For the chunk in which the process ended."""
        place = 0 if len(chunk) == 1 else None
        if place is None and self._marks:
            place = self._marks.sibling_at_end_of(log, len(chunk))
        if place is None:
            self._narrow_down(chunk)
            return
        culprit, before = chunk[place], chunk[:place]
        if self._goal == "fatal":
            self._accept_unread(before)
        else:
            self._innocent += before
        self._innocent += chunk[place + 1 :]
        # With a large heap, a stray read can take long enough to pass for a hang.
        if is_alone or isinstance(fatal, Crashed):
            self._outcomes[culprit] = fatal or Rejected(next(errors(log), (0, ""))[1])
            self._fatal += 1
        else:
            self._run([[culprit]])

    def _narrow_down(self, chunk: Chunk) -> None:
        marks = None if self._marks else pass_marks(self._batch.compiler, self._pipeline)
        if marks:
            self._marks = marks
            size = self._chunk_size = min(self._chunk_size, _CHUNK_SIZE_AMONG_CRASHES)
            self._queue = [part for each in (chunk, *self._queue) for part in in_chunks(each, size)]
        else:
            self._queue[:0] = in_pieces(chunk)

    def _source(self, chunk: Chunk) -> str:
        # An input on its own gets no invalid sibling, which would hide a silent failure.
        witnessed = len(chunk) > 1 and self._goal == "verdicts"
        last = INVALID_SIBLING if witnessed else EMPTY_SIBLING
        return "".join([self._texts[index] for index in chunk]) + last

    def _start(self, chunks: list[Chunk], sources: list[str], is_alone: bool) -> Completed:
        compiler, coverage = self._batch.compiler, running_coverage(self._batch.compiler)
        is_patient = is_alone and not self._batch.expects_hangs
        completed = compiler.run(
            split_flags(self._pipeline, self._flags, self._marks),
            CHUNK_SEPARATOR.join(sources),
            split_limits(compiler, sources, PATIENCE_TO_BLAME if is_patient else PATIENCE),
            coverage.breakpoints if coverage else None,
        )
        if coverage:
            texts = [[self._texts[index] for index in chunk] for chunk in chunks]
            coverage.note_run(texts, self._pipeline, self._flags, self._marks, completed.stderr)
        return completed

    def _settle(
        self, chunk: Chunk, first_line: int, log: str, output: str | None
    ) -> tuple[list[int], bool]:
        """Records what a finished chunk shows. Returns what it leaves open, and if it blames."""
        if self._goal == "fatal":
            self._accept_unread(chunk)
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

    def _accept_unread(self, chunk: Chunk) -> None:
        for index in chunk:
            self._outcomes[index] = _ACCEPTED
