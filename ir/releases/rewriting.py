"""Rewrites a program one operation at a time, making and dropping constants on the way."""

import math
from collections.abc import Callable, Iterator, Mapping
from itertools import count
from typing import TypeAlias

from ir.attributes import Attribute, Dense, Number
from ir.elements import describe
from ir.program import CONSTANTS, Block, Op, Value, walk
from ir.types import ShapeType, Tensor, Type

_LONGEST_LIST = 1 << 16


class Unspellable(Exception):
    """The other form cannot say this with the same meaning."""


def require(holds: object, op: Op, reason: str) -> None:
    if not holds:
        raise Unspellable(f"{op.name}: {reason}")


def edit(
    op: Op,
    operands: tuple[Value, ...] | None = None,
    add: Mapping[str, Attribute] | None = None,
    drop: tuple[str, ...] = (),
) -> Op:
    attributes = {key: value for key, value in op.attributes.items() if key not in drop}
    if add:
        attributes.update(add)
    operands = op.operands if operands is None else operands
    return Op(op.name, operands, op.results, attributes, op.regions, op.line)


def element_of(op: Op, values: tuple[Value, ...], index: int = 0) -> str:
    type = values[index].type if index < len(values) else None
    if not isinstance(type, Tensor):
        raise Unspellable(f"{op.name}: an operand or result is missing, or is not a tensor")
    return type.element


def storage(element: str) -> str:
    """The type of the numbers in a tensor: for a quantized type, the integer that holds it."""
    kind, bits, low, _ = describe(element)
    if kind != "quantized":
        return element
    return f"i{bits}" if low else f"ui{bits}"


def fits(values: tuple[Number, ...], element: str) -> bool:
    kind, _, low, high = describe(element)
    return kind == "float" or (kind != "other" and all(low <= value <= high for value in values))


class Constants:
    """The constants of one function: those that it has, and those that a rewrite reads or adds."""

    def __init__(self, body: Block) -> None:
        self.known: dict[str, Op] = {}
        self.absorbed: set[str] = set()
        self.added: list[Op] = []
        self._names = _unused_names(body)

    def read(self, op: Op, value: Value, role: str) -> Dense:
        """The contents of an operand that is about to be absorbed."""
        source = self.known.get(value.name)
        dense = source and source.attributes.get("values", source.attributes.get("value"))
        if source is None or not isinstance(dense, Dense):
            raise Unspellable(f"{op.name}: its {role} is not a constant")
        require(_is_well_formed(source, dense), op, f"its {role} is a malformed constant")
        self.absorbed.add(value.name)
        return dense

    def integers(self, op: Op, value: Value, role: str, rank: int = 1) -> tuple[int, ...]:
        dense = self.read(op, value, role)
        shape, element = dense.type
        require(len(shape or ()) == rank, op, f"its {role} does not have rank {rank}")
        require(describe(element).kind != "float", op, f"its {role} does not hold integers")
        return expand(op, dense, role)

    def shape(self, op: Op, value: Value, role: str) -> tuple[int, ...]:
        if not isinstance(value.type, ShapeType):
            raise Unspellable(f"{op.name}: its {role} is not a shape")
        return self.integers(op, value, role)[: value.type.rank]

    def add(self, op: Op, type: Tensor, values: tuple[Number, ...]) -> Value:
        element = storage(type.element)
        require(fits(values, element), op, f"a value does not fit in {element}")
        if describe(element).kind == "float":
            values = tuple(map(float, values))
        return self._add("tosa.const", type, Dense(Tensor(type.shape, element), values), op.line)

    def add_list(self, op: Op, values: tuple[Number, ...], element: str) -> Value:
        return self.add(op, Tensor((len(values),), element), values)

    def add_shape(self, op: Op, sizes: tuple[int, ...]) -> Value:
        dense = Dense(Tensor((len(sizes),), "index"), sizes)
        return self._add("tosa.const_shape", ShapeType(len(sizes)), dense, op.line)

    def _add(self, name: str, type: Type, dense: Dense, line: int) -> Value:
        value = Value(next(self._names), type)
        self.known[value.name] = constant = Op(name, (), (value,), {"values": dense}, (), line)
        self.added.append(constant)
        return value


def expand(op: Op, dense: Dense, role: str) -> tuple[int, ...]:
    size = _size(dense)
    require(size <= _LONGEST_LIST, op, f"its {role} is too long")
    return tuple(map(int, dense.values)) * (size if len(dense.values) == 1 else 1)


def _unused_names(body: Block) -> Iterator[str]:
    taken = {value.name for value in body.arguments}
    for op in walk(body.ops):
        taken.update([value.name for value in op.results])
        for region in op.regions:
            taken.update([value.name for value in region.arguments])
    candidates = (f"%c{serial}" for serial in count())
    yield from (name for name in candidates if name not in taken)


def _size(dense: Dense) -> int:
    return math.prod([size or 0 for size in dense.type.shape or ()])


def _is_well_formed(source: Op, dense: Dense) -> bool:
    type, size = source.results[0].type, _size(dense)
    if source.operands or not dense.type.is_static or len(dense.values) not in (1, size):
        return False
    if source.name == "tosa.const_shape":
        # A shape of rank 0 may be written with one value, which means nothing.
        ranks = (size, 0) if size == 1 else (size,)
        return isinstance(type, ShapeType) and type.rank in ranks and dense.type.element == "index"
    return (
        isinstance(type, Tensor)
        and type.shape == dense.type.shape
        and same_storage(type.element, dense.type.element)
    )


def same_storage(first: str, second: str) -> bool:
    """A quantized type is held in a signless integer too."""
    if first == second:
        return True
    one, other = describe(first), describe(second)
    kinds = {one.kind, other.kind}
    return one.bits == other.bits and "quantized" in kinds and "float" not in kinds


Rewrite: TypeAlias = Callable[[Op, Constants], Op]


def rewrite_body(body: Block, rewrites: Mapping[str, Rewrite]) -> Block:
    """Applies to each operation the rewrite under its name. Constants that it absorbed go."""
    return _rewrite_block(body, rewrites, Constants(body), set())


def _rewrite_block(
    block: Block, rewrites: Mapping[str, Rewrite], constants: Constants, used: set[str]
) -> Block:
    ops: list[Op] = []
    for op in block.ops:
        if op.regions:
            regions = [
                rewrite_body(region, rewrites)
                if op.name in ("func.func", "builtin.module")
                else _rewrite_block(region, rewrites, constants, used)
                for region in op.regions
            ]
            op = Op(op.name, op.operands, op.results, op.attributes, tuple(regions), op.line)
        if op.name in CONSTANTS:
            if len(op.results) == 1:
                constants.known[op.results[0].name] = op
        elif rewrite := rewrites.get(op.name):
            op = rewrite(op, constants)
            ops += constants.added
            constants.added.clear()
        for name, _ in op.operands:
            used.add(name)
        ops.append(op)
    # Constants come last, since one that is now dead need not have a spelling.
    kept = []
    for op in ops:
        if op.name in CONSTANTS:
            name = op.results[0].name if len(op.results) == 1 else ""
            if name in constants.absorbed and name not in used:
                continue
            if rewrite := rewrites.get(op.name):
                op = rewrite(op, constants)
        kept.append(op)
    return Block(block.arguments, tuple(kept))
