"""One operation that is being given a fault, and the edits that faults are made of."""

import math
from collections.abc import Mapping
from dataclasses import replace

from generators.choices import Choices
from ir.attributes import Array, Attribute, Dense, Number, Scalar
from ir.bits import nearest
from ir.edit import (
    constant,
    constants_in,
    fresh_names,
    is_constant,
    prune,
    rewrite,
    storage,
    with_arguments,
)
from ir.program import Block, Op, Value
from ir.types import ShapeType, Tensor, Type
from oracles.samples import sample
from oracles.spec.verifier import NoShape, infer

_MAX_CONSTANT_ELEMENTS = 1024


class Site:
    """Changed operands are new values, so that no other operation is touched."""

    def __init__(self, function: Op, op: Op, choices: Choices) -> None:
        self.choices = choices
        self.op = op
        self.constants = constants_in((function,))
        self._function = function
        self._original = op
        self._names = fresh_names(function)
        self._new_ops: list[Op] = []
        self._new_arguments: list[Value] = []
        self._retyped: dict[str, Value] = {}

    def tensors(self) -> list[int]:
        """The positions of the tensors, among operands and then results."""
        return [at for at, value in enumerate(self.values()) if isinstance(value.type, Tensor)]

    def values(self) -> tuple[Value, ...]:
        return self.op.operands + self.op.results

    def tensor(self, position: int) -> Tensor:
        type = self.values()[position].type
        assert isinstance(type, Tensor)
        return type

    def set_attribute(self, name: str, value: Attribute) -> None:
        op = self.op
        self.op = Op(op.name, op.operands, op.results, {**op.attributes, name: value}, op.regions)

    def set_operands(self, operands: tuple[Value, ...]) -> None:
        op = self.op
        self.op = Op(op.name, operands, op.results, op.attributes, op.regions)

    def set_type(self, position: int, type: Tensor) -> None:
        """A constant stays one where the new type allows it."""
        old = self.values()[position]
        if position >= len(self.op.operands):
            self.retype(old, type)
            return
        sizes = type.shape or ()
        small = type.is_static and math.prod(n or 1 for n in sizes) <= _MAX_CONSTANT_ELEMENTS
        if (data := self.constants.get(old.name)) and small:
            element = storage(type.element)
            if element == data.type.element:
                first = data.values[:1] or (0,)
            else:
                first = sample((), element, "small", 0).values
            values = first if 0 not in sizes else ()
            self.set_constant(position, type, Dense(Tensor(sizes, element), values))
        else:
            self.set_argument(position, type)

    def retype(self, value: Value, type: Type) -> None:
        """Changes the type of a value that the operation defines, for its users too."""
        self._retyped[value.name] = Value(value.name, type)
        op = self.op
        if op.regions:
            self.op = rewrite(op, self._retyped)
        else:
            results = tuple([self._retyped.get(result.name, result) for result in op.results])
            self.op = Op(op.name, op.operands, results, op.attributes)

    def also_return(self, type: Type, data: Dense) -> None:
        """Makes a new constant a further result of the function."""
        value, body = Value(next(self._names), type), self._function.regions[0]
        *ops, end = body.ops
        end = replace(end, operands=(*end.operands, value))
        block = Block(body.arguments, (*ops, constant(value, data), end))
        self._function = replace(self._function, regions=(block,))

    def set_argument(self, position: int, type: Type) -> None:
        self._new_arguments.append(self._replace_operand(position, type))

    def set_constant(self, position: int, type: Type, data: Dense) -> None:
        value = self._replace_operand(position, type)
        self.constants[value.name] = data
        self._new_ops.append(constant(value, data))

    def set_numbers(self, place: str | int, numbers: list[Number]) -> None:
        """Replaces a list of numbers: an attribute by name, or a constant operand by position."""
        if isinstance(place, str):
            self.set_attribute(place, _holding(self.op.attributes[place], numbers))
            return
        old = self.op.operands[place]
        shape, element = self.constants[old.name].type
        if math.prod(n or 0 for n in shape or ()) != len(numbers):
            shape = (len(numbers),)
        type = ShapeType(len(numbers)) if isinstance(old.type, ShapeType) else old.type
        if isinstance(type, Tensor):
            type = Tensor(shape, type.element)
        self.set_constant(place, type, Dense(Tensor(shape, element), _stored(numbers, element)))

    def _replace_operand(self, position: int, type: Type) -> Value:
        value, operands = Value(next(self._names), type), self.op.operands
        self.set_operands((*operands[:position], value, *operands[position + 1 :]))
        return value

    def infer_results(self) -> bool:
        """Gives the results the shapes that now follow, if any do."""
        try:
            shapes = infer(self.op.name, self.op.operands, self.op.attributes, self.constants)
        except NoShape:
            return False
        for result, shape in zip(self.op.results, shapes, strict=False):
            fits = all(size is None or 0 <= size < 2**63 for size in shape or ())
            if isinstance(result.type, Tensor) and fits and not self.op.regions:
                self.retype(result, Tensor(shape, result.type.element))
        return True

    def finish(self) -> Op:
        """The function with the changes."""
        replacements: Mapping[int, list[Op]] = {id(self._original): [*self._new_ops, self.op]}
        changed = rewrite(self._function, self._retyped, replacements)
        if self.op.operands == self._original.operands:
            return changed
        return prune(with_arguments(changed, self._new_arguments), is_constant)


def _stored(numbers: list[Number], element: str) -> tuple[Number, ...]:
    return tuple([nearest(number, element) for number in numbers])


def _holding(old: Attribute, numbers: list[Number]) -> Attribute:
    if isinstance(old, Scalar):
        return Scalar(_stored(numbers, old.element)[0], old.element)
    assert isinstance(old, Array)
    return Array(tuple(map(int, _stored(numbers, old.element))), old.element)
