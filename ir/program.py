"""Programs: immutable trees of operations, in the form of TOSA 1.0."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ir.attributes import Attribute
from ir.types import Type


class Value(NamedTuple):
    """An SSA value. Its name, such as "%0", is unique within its function."""

    name: str
    type: Type


@dataclass(frozen=True, slots=True)
class Op:
    name: str
    operands: tuple[Value, ...]
    results: tuple[Value, ...]
    attributes: Mapping[str, Attribute]
    regions: tuple["Block", ...] = ()
    line: int = field(default=0, compare=False)  # in the file it was parsed from


@dataclass(frozen=True, slots=True)
class Block:
    arguments: tuple[Value, ...]
    ops: tuple[Op, ...]


@dataclass(frozen=True, slots=True)
class Program:
    """The body of one module."""

    ops: tuple[Op, ...]


CONSTANTS = frozenset({"tosa.const", "tosa.const_shape", "arith.constant"})
TERMINATORS = frozenset({"func.return", "tosa.yield"})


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
