"""Many inputs in one file, and how to tell from stderr which one the compiler has got to.

Inputs are sibling modules, grouped into the chunks of a split file.
"""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple, TypeVar

from oracles.driver.compiler import Compiler
from oracles.driver.limits import Limits
from oracles.driver.passes import Pass, Pipeline, pipeline_text

T = TypeVar("T")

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
EMPTY_SIBLING = "module {}\n"
INVALID_SIBLING = 'module { "func.return"() : () -> () }\n'

# In start-ups. A stray read that walks a whole heap before it crashes takes about ten.
PATIENCE, PATIENCE_TO_BLAME = 6, 30
_CHUNKS_A_START = 10
_BYTES_A_START = 10_000  # of input, for the slowest passes
# From release 20 each chunk indexes the lines of the whole file, so their product costs time.
_MOST_CHUNKS_TIMES_BYTES = 25_000_000


class Marks(NamedTuple):
    """Something that makes the compiler write to stderr as it comes to each sibling."""

    passes: Pipeline  # go before the others
    sibling: str  # goes before each input, and after the last
    pattern: re.Pattern[str]

    def sibling_at_end_of(self, log: str, count: int) -> int | None:
        """None before the first of a chunk's inputs, as in the parser, and after the last."""
        place = len(self.pattern.findall(log)) - 1
        return place if 0 <= place < count else None


_PASS_MARKS = Marks(
    (Pass("print-op-stats", "json"),), "", re.compile(r'^  "builtin\.module" : \d', re.M)
)
_VERIFIER_MARKS = Marks((), INVALID_SIBLING, re.compile("^" + re.escape(INVALID_SIBLING), re.M))


def pass_marks(compiler: Compiler, pipeline: Pipeline) -> Marks | None:
    """They change no output, but cost about as much as a pass."""
    (marker,) = _PASS_MARKS.passes
    offered = compiler.passes.get(marker.name)
    usable = offered and marker.options in offered.options
    is_ambiguous = any(step.name == marker.name for step in pipeline)
    return _PASS_MARKS if pipeline and usable and not is_ambiguous else None


def verifier_marks(compiler: Compiler) -> Marks | None:
    """They fail their chunk. Before release 21, the verifier would stop at the first."""
    return _VERIFIER_MARKS if compiler.spelling.release >= 21 else None


def split_flags(pipeline: Pipeline, flags: Sequence[str], marks: Marks | None) -> list[str]:
    """For running the pipeline on each sibling."""
    passes = pipeline_text((*marks.passes, *pipeline) if marks else pipeline)
    nested = [f"--pass-pipeline=builtin.module(builtin.module({passes}))"] if passes else []
    return [*SPLIT_FLAGS, *nested, *flags]


def split_limits(compiler: Compiler, sources: Sequence[str], patience: int) -> Limits:
    sizes = list(map(len, sources))
    # Below the limit for a confirmed hang: running out here only makes a suspect.
    quiet = (patience + max(sizes) / _BYTES_A_START) * compiler.startup_seconds
    starts = len(sizes) / _CHUNKS_A_START + sum(sizes) / _BYTES_A_START
    # One that goes on printing gets the whole limit, as it may be on its way to a crash.
    seconds = compiler.limits.cpu_seconds + starts * compiler.startup_seconds
    return replace(compiler.limits, cpu_seconds=seconds, quiet_seconds=quiet)


def worth_one_file(chunk_sizes: Iterable[int]) -> int:
    """How many of the chunks, of these sizes in bytes, to put in one file."""
    count = 0
    for count, size in enumerate(accumulate(chunk_sizes), 1):
        if count * size > _MOST_CHUNKS_TIMES_BYTES:
            break
    return count


def in_chunks(inputs: Sequence[T], size: int) -> list[Sequence[T]]:
    return [inputs[start : start + size] for start in range(0, len(inputs), size)]


def in_pieces(chunk: Sequence[T]) -> list[Sequence[T]]:
    """For finding one input in a chunk. A run costs as much as five chunks."""
    return in_chunks(chunk, max(1, math.ceil(len(chunk) / 8)))
