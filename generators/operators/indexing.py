"""Gather and scatter, with indices that are in range."""

from generators.builder import Builder, element_of, sizes_of
from generators.registry import generates
from ir.attributes import Dense
from ir.program import Value
from ir.types import Tensor
from oracles.spec.signatures import Signature


def _indices(b: Builder, rows: list[list[int]], listed: str) -> Value:
    type = Tensor((len(rows), len(rows[0])), "i64" if listed == "i64" else "i32")
    return b.holding(Dense(type, tuple(n for row in rows for n in row)), type.element, exactly=True)


def _starts(b: Builder, x: Value, listed: str, count: int) -> Value:
    """Indices from each of which there are so many rows."""
    (batch, length, _), width = sizes_of(x), b.choices.between(1, 3)
    rows = [[b.choices.below(length - count + 1) for _ in range(width)] for _ in range(batch)]
    return _indices(b, rows, listed)


def row_operands(b: Builder, x: Value, index_type: str) -> tuple[Value, Value]:
    count, type = b.choices.between(1, sizes_of(x)[1]), Tensor((1,), "i32")
    return _starts(b, x, index_type, count), b.constant(type, Dense(type, (count,)))


@generates("gather", 3, weight=3)
def gather(b: Builder, name: str, x: Value, types: Signature) -> Value:
    return b.emit(name, (x, _starts(b, x, types.operands[1], 1)), element_of(x))


@generates("row_gather", 3, weight=3)
def row_gather(b: Builder, name: str, x: Value, types: Signature) -> Value:
    return b.emit(name, (x, *row_operands(b, x, types.operands[1])), element_of(x))


@generates("scatter", 3, weight=3)
def scatter(b: Builder, name: str, x: Value, types: Signature) -> Value:
    (batch, length, channels), element = sizes_of(x), element_of(x)
    width = b.choices.between(1, length)
    rows = [b.choices.shuffled(range(length))[:width] for _ in range(batch)]
    updates = b.tensor((batch, width, channels), element)
    return b.emit(name, (x, _indices(b, rows, types.operands[1]), updates), element)
