"""Combinations of element types, written as the spec's tables are."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from ir.elements import describe
from oracles.spec import mx
from oracles.spec.target import DRAFT_EXTENSIONS, EXTENSIONS, Target, Version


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
# The draft grows. These say which release of MLIR was the first to take up a part of it.
DRAFT, DRAFT_23, DRAFT_24 = (Era(Version.DRAFT, releases=range(n, 1000)) for n in (22, 23, 24))

FLOATS = {"pro_fp": "f16 f32", "bf16": "bf16"}
FP8 = {"fp8e4m3": "f8E4M3FN", "fp8e5m2": "f8E5M2"}
INTEGERS = "i8 i16 i32"
# What the operators that only move data take.
MOVABLE = {"any_profile": "i1", "pro_int": INTEGERS, **FLOATS, **FP8, "int64": "i64"}
SPEC_ELEMENTS = frozenset(
    {"i1", "i4", "i8", "i16", "i32", "i48", "f16", "bf16", "f32", *FP8.values()}
)
# The types that only hold the values or the scales of blocks.
MX_PARTS = {"mx_common": mx.SCALE} | {e: t for e, t in mx.VALUES.items() if t not in FP8.values()}
# What the draft's dot products can mix.
NARROW_FLOATS = (*FP8.values(), "f16", "bf16", *mx.BLOCK_SCALED)
DRAFT_ELEMENTS = mx.ELEMENTS | {"i64"}

_MX_EXTENSIONS = {value: extension for extension, value in mx.VALUES.items()}
_NEEDS = {
    **{element: (name,) for name, row in (FLOATS | FP8).items() for element in row.split()},
    **{type: ("mx_common", _MX_EXTENSIONS[value]) for type, value in mx.BLOCK_SCALED.items()},
    "i16": ("int16",),
    "i64": ("int64",),
}


class Signature(NamedTuple):
    operands: tuple[str, ...]
    results: tuple[str, ...]
    accumulator: str | None = None
    needs: frozenset[str] = frozenset()  # profiles and extensions, all of them
    era: Era = ALWAYS
    tied: tuple[int, ...] = ()  # positions, among operands then results, of one element type

    @property
    def elements(self) -> tuple[str, ...]:
        return self.operands + self.results

    def lacks(self, target: Target) -> frozenset[str]:
        """For an extension that the target names but cannot use, the profile that it needs."""
        missing = self.needs - target.features
        return frozenset(EXTENSIONS[n][0] if n in target.extensions else n for n in missing)


def table(pattern: str, era: Era = ALWAYS, /, **rows: str) -> tuple[Signature, ...]:
    """Signatures from a pattern such as "A B shape -> C / D" and the rows that fill it in.

    A to F are the columns of a row, and the type after the slash is the accumulator. T is
    column A too, in places that must hold one type for the operator to mean anything. Each
    keyword names what its rows need: `bf16_and_fp8e5m2="bf16,f8E5M2 f8E5M2,bf16"`.
    """
    return tuple(
        _signature(pattern, row.split(","), era, frozenset(key.split("_and_")) - {"any_profile"})
        for key, text in rows.items()
        for row in text.split()
    )


def deduced(
    pattern: str, era: Era, rows: Iterable[Sequence[str]], also: str = ""
) -> tuple[Signature, ...]:
    """For rows that need whatever their operands' and results' types need, and `also`."""
    fixed = frozenset(also.split())
    return tuple(_signature(pattern, row, era, fixed, deduces=True) for row in rows)


def of_blocks(pattern: str, also: str = "") -> tuple[Signature, ...]:
    """With each block-scaled type as column A."""
    return deduced(pattern, DRAFT_24, [(element,) for element in mx.BLOCK_SCALED], also)


def zero_point_type(element: str) -> str:
    return "f32" if element in mx.BLOCK_SCALED else element


@cache
def _layout(pattern: str) -> tuple[list[str], list[str], str, tuple[int, ...]]:
    types, _, accumulator = pattern.partition(" / ")
    operands, results = (side.split() for side in types.split("->"))
    tied = tuple(index for index, word in enumerate(operands + results) if word == "T")
    return operands, results, accumulator, tied


def _signature(
    pattern: str, row: Sequence[str], era: Era, needs: frozenset[str], deduces: bool = False
) -> Signature:
    operands, results, accumulator, tied = _layout(pattern)
    fill = dict(zip("ABCDEF", row, strict=False), T=row[0]).get
    taken, given = tuple(map(fill, operands, operands)), tuple(map(fill, results, results))
    if deduces:
        needs = needs.union(*[_NEEDS.get(element, ()) for element in taken + given])
    elif era.first < Version.DRAFT and not needs.isdisjoint(DRAFT_EXTENSIONS):
        era = DRAFT
    elif era.first < Version.V1_0 and not needs.isdisjoint(FP8):
        era = era._replace(first=Version.V1_0)
    return Signature(taken, given, fill(accumulator, accumulator or None), needs, era, tied)


def alike(first: str, second: str) -> bool:
    """Whether two element types are one. A quantized type stands for its storage."""
    if first == second:
        return True
    one, other = describe(first), describe(second)
    kinds = {one.kind, other.kind}
    return "quantized" in kinds and "float" not in kinds and one.bits == other.bits
