"""Chooses the cases that are worth a pass's time: those least like the ones it has had.

Making and verifying a program costs a quarter of what compiling and checking it does, so a job
makes more programs than it compiles.
"""

from collections.abc import Collection, Sequence
from functools import lru_cache
from zlib import crc32

from fuzz.dedup.features import type_traits
from ir.program import CONSTANTS, TERMINATORS
from oracles.case import Observation

TABLE_SIZE = 1 << 18
_MOST = 250  # A count is one byte.
_OUT_OF_FOCUS = 4  # what it counts for to have no operator of the job's focus


@lru_cache(maxsize=1024)
def _number(name: str) -> int:
    """Python's own hash of a string differs from one process to the next."""
    return crc32(name.encode())


def slots_of(seen: Observation, salt: int = 0) -> list[int]:
    """For each operator, a slot that stands for its types, its sources and the rules broken."""
    rules = [_number(violation.rule.id) for violation in seen.verdict.violations]
    sources: dict[str, int] = {}
    slots = []
    for op in seen.ops:
        number = _number(op.name)
        if op.name in CONSTANTS:
            for data in op.attributes.values():
                number += 2 * getattr(data, "resource", 0) + (len(getattr(data, "values", ())) > 1)
        elif op.name not in TERMINATORS and op.name != "func.func":
            traits = [type_traits(value.type) for value in op.operands + op.results]
            origins = [sources.get(value.name, 0) for value in op.operands]
            slots.append(hash((salt, number, *rules, *traits, *origins)) % TABLE_SIZE)
        for result in op.results:
            sources[result.name] = number
    return slots or [0]


def most_novel(
    observations: Sequence[Observation],
    counts: bytes,
    budget: int,
    focus: Collection[str],
    salt: int = 0,
) -> tuple[list[Observation], list[int]]:
    """At most `budget` of the cases, most novel first, and the slots that they fill.

    Each `salt` has counts of its own.
    """
    if len(observations) <= budget and not salt:
        return list(observations), []
    table, ranked = bytearray(counts), []
    for index, seen in enumerate(observations):
        slots = slots_of(seen, salt)
        # By its most familiar operator, or any long program would win by chance.
        count = max(map(table.__getitem__, slots))
        is_off_focus = focus and not any(op.name in focus for op in seen.ops)
        ranked.append((count + _OUT_OF_FOCUS * bool(is_off_focus), index, slots))
        add_counts(table, slots)
    chosen = sorted(ranked)[:budget]
    filled = [slot for _, _, slots in chosen for slot in slots]
    return [observations[index] for _, index, _ in chosen], filled


def add_counts(table: bytearray, slots: Sequence[int]) -> None:
    for slot in slots:
        if table[slot] < _MOST:
            table[slot] += 1
