"""Finds which input of a chunk reached a block, by running the chunk again."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from oracles.driver.breakpoints import Breakpoints, Hit
from oracles.driver.compiler import Compiler
from oracles.driver.passes import Pipeline
from oracles.driver.split_file import (
    CHUNK_SEPARATOR,
    EMPTY_SIBLING,
    END_OF_CHUNK,
    PATIENCE,
    Marks,
    in_chunks,
    in_pieces,
    pass_marks,
    split_flags,
    split_limits,
    verifier_marks,
    worth_one_file,
)

_DENSE_BLOCKS_AN_INPUT = 8


@dataclass(frozen=True)
class NewBlocks:
    """Each of these blocks was reached by one of these inputs."""

    texts: tuple[str, ...]
    blocks: frozenset[int]

    @property
    def pieces(self) -> list[Sequence[str]]:
        """With many blocks, every piece would have some, and each would trap once more."""
        is_dense = len(self.blocks) > _DENSE_BLOCKS_AN_INPUT * len(self.texts)
        return in_chunks(self.texts, 1) if is_dense else in_pieces(self.texts)


def place_hits(
    hits: Sequence[Hit], stderr: str, chunks: Sequence[Sequence[str]], marks: Marks | None
) -> list[NewBlocks]:
    """Places each hit by what the compiler had written when it happened."""
    by_offset = defaultdict[int, set[int]](set)
    by_place = defaultdict[tuple[int, int | None], set[int]](set)
    for block, offset in hits:
        by_offset[offset].add(block)
    written, ended = stderr.encode(), END_OF_CHUNK.encode()
    for offset, blocks in by_offset.items():
        number = min(written.count(ended, 0, offset), len(chunks) - 1)
        log = written[max(0, written.rfind(ended, 0, offset)) : offset].decode(errors="replace")
        place = marks.sibling_at_end_of(log, len(chunks[number])) if marks else None
        by_place[number, place] |= blocks
    return [
        NewBlocks(
            tuple(chunks[number]) if place is None else (chunks[number][place],), frozenset(blocks)
        )
        for (number, place), blocks in by_place.items()
    ]


def attribute(
    groups: Sequence[NewBlocks],
    pipeline: Pipeline,
    flags: Sequence[str],
    compiler: Compiler,
    breakpoints: Breakpoints,
) -> Iterator[tuple[str | None, frozenset[int]]]:
    """Pairs of an input and its blocks. The input is None for blocks that none reached again."""

    def rerun(
        chunks: list[Sequence[str]], missing: set[int], marks: Marks | None
    ) -> list[NewBlocks]:
        found: list[NewBlocks] = []
        between = marks.sibling if marks else ""
        while chunks and missing:
            count = worth_one_file(sum(map(len, chunk)) for chunk in chunks)
            sources = [between.join(["", *chunk, EMPTY_SIBLING]) for chunk in chunks[:count]]
            hits, stderr = breakpoints.find(
                missing,
                [*compiler.launch.argv[1:], *split_flags(pipeline, flags, marks)],
                CHUNK_SEPARATOR.join(sources),
                split_limits(compiler, sources, PATIENCE),
            )
            found += place_hits(hits, stderr, chunks[:count], marks)
            missing -= {hit.block for hit in hits}
            chunks = chunks[min(stderr.count(END_OF_CHUNK) + 1, count) :]  # It may have crashed.
        return found

    # Marks place most blocks in one run. Those of the parser and the printer need smaller chunks.
    marks = pass_marks(compiler, pipeline) if pipeline else verifier_marks(compiler)
    while groups:
        yield from ((group.texts[0], group.blocks) for group in groups if len(group.texts) == 1)
        shared = [group for group in groups if len(group.texts) > 1]
        missing = {block for group in shared for block in group.blocks}
        if marks:
            groups = rerun([group.texts for group in shared], missing, marks)
            groups += [NewBlocks(e.texts, e.blocks & missing) for e in shared if e.blocks & missing]
            marks = None
        else:
            groups = rerun([piece for group in shared for piece in group.pieces], missing, None)
            if missing:
                yield None, frozenset(missing)
