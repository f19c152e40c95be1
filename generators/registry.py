"""The table of operator generators."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from generators.builder import Builder
from ir.program import Value
from oracles.spec.signatures import Signature

# Given an operator's name, its main input and its element types, adds it and returns a result.
Generate: TypeAlias = Callable[[Builder, str, Value, Signature], Value]

ANY_RANK = range(7)
WITH_AXES = range(1, 7)


@dataclass(frozen=True)
class Generator:
    name: str
    generate: Generate
    ranks: range  # of the main input
    weight: int
    main_operand: int
    types_of: str  # the operator whose signatures it takes


GENERATORS: dict[str, Generator] = {}


def full_name(name: str) -> str:
    return name if "." in name else f"tosa.{name}"


def generates(
    names: str,
    ranks: range | int = ANY_RANK,
    *,
    weight: int = 2,
    main_operand: int = 0,
    types_of: str | None = None,
) -> Callable[[Generate], Generate]:
    """Registers a generator for each of the space-separated names; "tosa." may be left out."""

    def register(generate: Generate) -> Generate:
        span = range(ranks, ranks + 1) if isinstance(ranks, int) else ranks
        for name in map(full_name, names.split()):
            GENERATORS[name] = Generator(
                name, generate, span, weight, main_operand, types_of or name
            )
        return generate

    return register
