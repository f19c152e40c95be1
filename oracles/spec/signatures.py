"""Combinations of element types, written as the spec's tables are."""

from typing import NamedTuple

from ir.elements import describe
from oracles.spec.target import Target, Version


class Era(NamedTuple):
    """The versions of the spec, and the releases of MLIR, that have a combination of types."""

    first: Version = Version.V0_80
    last: Version = Version.DRAFT
    releases: range = range(1000)

    def includes(self, version: Version, release: int) -> bool:
        return self.first <= version <= self.last and release in self.releases


ALWAYS = Era()
ONLY_0_80 = Era(last=Version.V0_80)
FROM_1_0 = Era(Version.V1_0)

FLOATS = {"pro_fp": "f16 f32", "bf16": "bf16"}
FP8 = {"fp8e4m3": "f8E4M3FN", "fp8e5m2": "f8E5M2"}
INTEGERS = "i8 i16 i32"
# What the operators that only move data take.
MOVABLE = {"any_profile": "i1", "pro_int": INTEGERS, **FLOATS, **FP8}
SPEC_ELEMENTS = frozenset(
    {"i1", "i4", "i8", "i16", "i32", "i48", "f16", "bf16", "f32", *FP8.values()}
)

_COLUMNS = {"T": 0, "A": 0, "B": 1, "C": 2, "D": 3}


class Signature(NamedTuple):
    operands: tuple[str, ...]
    results: tuple[str, ...]
    accumulator: str | None = None
    needs: frozenset[str] = frozenset()  # profiles and extensions, all of them
    era: Era = ALWAYS
    tied: tuple[int, ...] = ()  # positions, among operands then results, of one element type

    def lacks(self, target: Target) -> frozenset[str]:
        return self.needs - target.features


def table(pattern: str, era: Era = ALWAYS, /, **rows: str) -> tuple[Signature, ...]:
    """Signatures from a pattern such as "A B shape -> C / D" and the rows that fill it in.

    A to D are the columns of a row, and the type after the slash is the accumulator. T is
    column A too, in places that must hold one type for the operator to mean anything. Each
    keyword names what its rows need: `bf16_and_fp8e5m2="bf16,f8E5M2 f8E5M2,bf16"`.
    """
    types, _, accumulator = pattern.partition(" / ")
    operands, results = (side.split() for side in types.split("->"))
    tied = tuple(index for index, word in enumerate(operands + results) if word == "T")
    signatures = []
    for key, text in rows.items():
        needs = frozenset(key.split("_and_")) - {"any_profile"}
        span = era if needs.isdisjoint(FP8) else era._replace(first=max(era.first, Version.V1_0))
        for row in text.split():
            cells = row.split(",")
            fill = {word: cells[at] for word, at in _COLUMNS.items() if at < len(cells)}
            signatures.append(
                Signature(
                    tuple(map(fill.get, operands, operands)),
                    tuple(map(fill.get, results, results)),
                    fill.get(accumulator),
                    needs,
                    span,
                    tied,
                )
            )
    return tuple(signatures)


def alike(first: str, second: str) -> bool:
    """Whether two element types are one. A quantized type stands for its storage."""
    if first == second:
        return True
    one, other = describe(first), describe(second)
    kinds = {one.kind, other.kind}
    return "quantized" in kinds and "float" not in kinds and one.bits == other.bits
