"""Chooses the cases that are worth a pass's time: those least like the ones it has had.

Making and verifying a program costs a quarter of what compiling and checking it does, so a unit
makes more programs than it compiles.
"""

from collections.abc import Collection, Sequence
from functools import lru_cache
from zlib import crc32

from fuzz.dedup.features import ODDITIES, parts_of, telling_rules, type_traits
from ir.program import CONSTANTS, TERMINATORS
from oracles.case import Observation

TABLE_SIZE = 1 << 18
_MOST = 250  # A count is one byte.
_OUT_OF_FOCUS = 4  # what it counts for to have no operator of the unit's focus


@lru_cache(maxsize=1024)
def _number(name: str) -> int:
    """Python's own hash of a string differs from one process to the next."""
    return crc32(name.encode())


def _features(seen: Observation) -> tuple[list[int], set[str]]:
    """For each operator, a slot that stands for its types, its sources and the rules broken."""
    rules = [_number(violation.rule.id) for violation in seen.verdict.violations]
    sources: dict[str, int] = {}
    slots, names = [], set()
    for op in seen.ops:
        number = _number(op.name)
        if op.name in CONSTANTS:
            for data in op.attributes.values():
                number += 2 * getattr(data, "resource", 0) + (len(getattr(data, "values", ())) > 1)
        elif op.name not in TERMINATORS and op.name != "func.func":
            traits = [type_traits(value.type) for value in op.operands + op.results]
            origins = [sources.get(value.name, 0) for value in op.operands]
            slots.append(hash((number, *rules, *traits, *origins)) % TABLE_SIZE)
            names.add(op.name)
        for result in op.results:
            sources[result.name] = number
    return slots or [0], names


def most_novel(
    observations: Sequence[Observation], counts: bytes, budget: int, focus: Collection[str]
) -> tuple[list[Observation], list[int]]:
    """At most `budget` of the cases, and the slots that they fill."""
    if len(observations) <= budget:
        return list(observations), []
    table, ranked = bytearray(counts), []
    for index, seen in enumerate(observations):
        slots, names = _features(seen)
        # By its most familiar operator, or any long program would win by chance.
        slot = max(slots, key=table.__getitem__)
        penalty = _OUT_OF_FOCUS if focus and names.isdisjoint(focus) else 0
        ranked.append((table[slot] + penalty, index, slots))
        add_counts(table, slots)
    chosen = sorted(ranked)[:budget]
    filled = [slot for _, _, slots in chosen for slot in slots]
    return [observations[index] for _, index, _ in chosen], filled


def untried_oddities(
    observations: Sequence[Observation], counts: bytes, most: int
) -> dict[int, Observation]:
    """A one-operator case for each way of being odd that has not been tried, by its slot."""
    found: dict[int, tuple[int, Observation]] = {}
    for seen in observations:
        if len(parts := parts_of(seen)) == 1:
            rules = sorted(map(_number, telling_rules(seen)))
            oddities = parts[0][1] & ODDITIES
            slot = hash((_number(parts[0][0]), oddities, *rules)) % TABLE_SIZE
            if not counts[slot]:
                found.setdefault(slot, (oddities.bit_count() + 2 * len(rules), seen))
    plainest = sorted(found, key=lambda slot: found[slot][0])[:most]
    return {slot: found[slot][1] for slot in plainest}


def add_counts(table: bytearray, slots: Sequence[int]) -> None:
    for slot in slots:
        if table[slot] < _MOST:
            table[slot] += 1
