"""Programs: immutable trees of operations, in the newest form of the dialect."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from ir.attributes import Attribute
from ir.types import Type


class Value(NamedTuple):
    """An SSA value. Its name, such as "%0", is unique within its function."""

    name: str
    type: Type


# Final rather than frozen, which would make each of the millions of these three times as dear.
@dataclass(slots=True)
class Op:
    name: Final[str]
    operands: Final[tuple[Value, ...]]
    results: Final[tuple[Value, ...]]
    attributes: Final[Mapping[str, Attribute]]
    regions: Final[tuple["Block", ...]] = ()
    line: Final[int] = field(default=0, compare=False)  # in the file it was parsed from


@dataclass(slots=True)
class Block:
    arguments: Final[tuple[Value, ...]]
    ops: Final[tuple[Op, ...]]


@dataclass(slots=True)
class Program:
    """The body of one module."""

    ops: Final[tuple[Op, ...]]


CONSTANTS = frozenset({"tosa.const", "tosa.const_shape", "arith.constant"})
TERMINATORS = frozenset({"func.return", "tosa.yield", "scf.yield"})


def function(
    name: str, arguments: tuple[Value, ...], ops: tuple[Op, ...], returned: tuple[Value, ...]
) -> Op:
    """A `func.func`. Its type is not stored: it follows from its arguments and its return."""
    body = Block(arguments, (*ops, Op("func.return", returned, (), {})))
    return Op("func.func", (), (), {"sym_name": name}, (body,))


def walk(ops: tuple[Op, ...]) -> Iterator[Op]:
    """Every operation, each before those in its regions."""
    return iter(_flatten(ops, []))


def _flatten(ops: tuple[Op, ...], found: list[Op]) -> list[Op]:
    for op in ops:
        found.append(op)
        for region in op.regions:
            _flatten(region.ops, found)
    return found
