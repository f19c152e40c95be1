"""How much of each pass and function a set of blocks covers."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from oracles.driver.block_map import BlockMap


@dataclass(frozen=True)
class Share:
    name: str
    reached: int
    total: int


@dataclass(frozen=True)
class Summary:
    reached: int
    total: int
    components: list[Share]  # the largest first
    functions: list[Share]  # those with the most blocks left to reach first


def summarize(blocks: BlockMap, reached: Iterable[int], most_functions: int = 50) -> Summary:
    """`reached` holds block numbers: of a bitmap, pass `numpy.flatnonzero`."""
    bitmap = np.zeros(len(blocks), np.int64)
    bitmap[np.fromiter(reached, np.int64)] = 1
    before = [0, *np.cumsum(bitmap).tolist()]
    counts = [(f, before[f.blocks.stop] - before[f.blocks.start]) for f in blocks.functions]
    hits, totals = Counter[str](), Counter[str]()
    for function, count in counts:
        hits[function.component] += count
        totals[function.component] += len(function.blocks)
    counts.sort(key=lambda pair: pair[1] - len(pair[0].blocks))
    return Summary(
        reached=before[-1],
        total=len(blocks),
        components=[Share(name, hits[name], total) for name, total in totals.most_common()],
        functions=[Share(f.name, count, len(f.blocks)) for f, count in counts[:most_functions]],
    )
