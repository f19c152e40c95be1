"""Which of TOSA's basic blocks the inputs of batches reach for the first time."""

import os
import threading
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from oracles.driver.attribution import NewBlocks, attribute, place_hits
from oracles.driver.block_map import BlockMap, block_map
from oracles.driver.breakpoints import Breakpoints
from oracles.driver.compiler import Compiler
from oracles.driver.passes import Pipeline
from oracles.driver.routes import MOST_SERVERS, Forked, Plain
from oracles.driver.split_file import Marks

Input: TypeAlias = tuple[str, Pipeline]

# Stands for the blocks that no input reached again, such as those behind a stray read.
UNATTRIBUTED: Input = ("", ())


class Coverage:
    """Is off until `reset`. Blocks are given by their numbers in `map`."""

    def __init__(self, compiler: Compiler, blocks: BlockMap) -> None:
        self.map = blocks
        self.is_on = False
        # Not the server of other runs, whose threads would die of the breakpoints.
        route = Forked(Plain(compiler.launch.argv[0], compiler.launch.environment))
        self.breakpoints = Breakpoints(route, blocks)
        self._compiler = compiler
        self._untaken: dict[tuple[Pipeline, tuple[str, ...]], list[NewBlocks]] = {}

    def reset(self, reached: Iterable[int] = ()) -> None:
        """Turns it on, with only these blocks known."""
        self.is_on = True
        self._untaken.clear()
        self.breakpoints.reached[:] = False
        self.add(reached)

    def add(self, reached: Iterable[int]) -> None:
        """These are not new, as another worker has reached them."""
        self.breakpoints.reached[list(reached)] = True

    @property
    def reached(self) -> frozenset[int]:
        """Every block that is known, whether it was given or found."""
        return frozenset(np.flatnonzero(self.breakpoints.reached).tolist())

    def stop(self) -> None:
        self.is_on = False

    def take(self) -> dict[Input, frozenset[int]]:
        """The blocks that are new since the last take, each under an input that reaches it."""
        found: dict[Input, frozenset[int]] = {}
        untaken, self._untaken = self._untaken, {}
        for (pipeline, flags), groups in untaken.items():
            for text, blocks in attribute(
                groups, pipeline, flags, self._compiler, self.breakpoints
            ):
                key = UNATTRIBUTED if text is None else (text, pipeline)
                found[key] = found.get(key, frozenset()) | blocks
        return found

    def take_blocks(self) -> frozenset[int]:
        """Like `take`, but runs nothing to find out which input reached what."""
        untaken, self._untaken = self._untaken, {}
        return frozenset().union(*(new.blocks for groups in untaken.values() for new in groups))

    def note_run(
        self,
        chunks: Sequence[Sequence[str]],
        pipeline: Pipeline,
        flags: Sequence[str],
        marks: Marks | None,
        stderr: str,
    ) -> None:
        """For a batch to call after each split file that it ran through `breakpoints`."""
        if hits := self.breakpoints.hits:
            groups = place_hits(hits, stderr, chunks, marks)
            self._untaken.setdefault((pipeline, tuple(flags)), []).extend(groups)


class _ThreadCoverage(threading.local):
    def __init__(self) -> None:
        self.by_build: dict[tuple[str, int], Coverage] = {}


_coverage = _ThreadCoverage()


def coverage_of(compiler: Compiler) -> Coverage | None:
    """The coverage of this thread's batches. If there is none, `why_no_coverage` tells why."""
    if compiler.obstacle_to_forking:
        return None
    key = compiler.identity, os.getpid()
    if key not in _coverage.by_build:
        if len(_coverage.by_build) == MOST_SERVERS:  # A Dask worker outlives many builds.
            del _coverage.by_build[next(iter(_coverage.by_build))]
        _coverage.by_build[key] = Coverage(compiler, block_map(compiler.files))
    coverage = _coverage.by_build[key]
    return coverage if len(coverage.map) else None


def why_no_coverage(compiler: Compiler) -> str | None:
    if obstacle := compiler.obstacle_to_forking:
        return f"it needs a fork server, but {obstacle}"
    return None if coverage_of(compiler) else "no TOSA code was found in its files"


def running_coverage(compiler: Compiler) -> Coverage | None:
    coverage = _coverage.by_build.get((compiler.identity, os.getpid()))
    return coverage if coverage and coverage.is_on and not compiler.obstacle_to_forking else None
