"""Gather and scatter, with indices that are in range."""

from generators.builder import Builder, element_of, sizes_of
from generators.registry import generates
from ir.attributes import Dense
from ir.program import Value
from ir.types import Tensor
from oracles.spec.signatures import Signature


def _indices(b: Builder, rows: list[list[int]]) -> Value:
    data = Dense(Tensor((len(rows), len(rows[0])), "i32"), tuple(n for row in rows for n in row))
    return b.holding(data, "i32", exactly=True)


@generates("gather", 3, weight=3)
def gather(b: Builder, name: str, x: Value, types: Signature) -> Value:
    (batch, length, _), width = sizes_of(x), b.choices.between(1, 3)
    rows = [[b.choices.below(length) for _ in range(width)] for _ in range(batch)]
    return b.emit(name, (x, _indices(b, rows)), element_of(x))


@generates("scatter", 3, weight=3)
def scatter(b: Builder, name: str, x: Value, types: Signature) -> Value:
    (batch, length, channels), element = sizes_of(x), element_of(x)
    width = b.choices.between(1, length)
    rows = [b.choices.shuffled(range(length))[:width] for _ in range(batch)]
    updates = b.tensor((batch, width, channels), element)
    return b.emit(name, (x, _indices(b, rows), updates), element)
