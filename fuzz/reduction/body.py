"""Cuts some of a function's operators out, as a function of their own."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from ir.attributes import Dense, Scalar
from ir.edit import constant, is_constant, prune, rewrite, values_in
from ir.program import Block, Op, Value, walk
from ir.types import ShapeType, Tensor
from ir.verbatim import UNKNOWN_TYPE


class Body:
    """A function's operations by index, so that cutting out a part costs only the part's size."""

    def __init__(self, function: Op) -> None:
        self.name = str(function.attributes["sym_name"])
        self.arguments = function.regions[0].arguments
        *self.ops, self.end = function.regions[0].ops
        self.main = [index for index, op in enumerate(self.ops) if not is_constant(op)]
        self.uses = [_free_values(op) for op in self.ops]
        self.producer = {r.name: index for index, op in enumerate(self.ops) for r in op.results}

    def sources_of(self, index: int) -> list[int]:
        """The operations that feed this one, but for constants."""
        sources = (self.producer.get(value.name) for value in self.uses[index])
        return [at for at in sources if at is not None and not is_constant(self.ops[at])]

    def inputs_of(self, indices: Sequence[int]) -> list[Value]:
        """What these operations use that is neither their own result nor a constant."""
        inside = self._with_constants(indices)
        return [v for v in self._used_by(indices) if self.producer.get(v.name) not in inside]

    def part(
        self, indices: Sequence[int], folded: Mapping[str, Dense], shown: Collection[str] = ()
    ) -> Op:
        """Its inputs are arguments, but for those in `folded`, which become constants.

        It returns the results that it does not use itself, and those named in `shown`.
        """
        ops = [self.ops[index] for index in sorted(self._with_constants(indices))]
        used, inputs = self._used_by(indices), self.inputs_of(indices)
        returned = [
            result
            for op in ops
            for result in op.results
            if result.name in shown or (result not in used and _can_be_returned(result))
        ]
        constants = [
            _constant(value, folded[value.name]) for value in inputs if value.name in folded
        ]
        arguments = [value for value in inputs if value.name not in folded]
        function = self._function(arguments, [*constants, *ops], returned)
        return rewrite(function, {op.results[0].name: op.results[0] for op in constants})

    def up_to(self, value: Value) -> Op:
        """A function that computes only this value."""
        return prune(self._function(self.arguments, self.ops, [value]), lambda op: True)

    def _used_by(self, indices: Sequence[int]) -> dict[Value, None]:
        return dict.fromkeys(value for index in indices for value in self.uses[index])

    def _with_constants(self, indices: Sequence[int]) -> set[int]:
        sources = (self.producer.get(value.name) for value in self._used_by(indices))
        return {*indices, *(at for at in sources if at is not None and is_constant(self.ops[at]))}

    def _function(
        self, arguments: Sequence[Value], ops: Sequence[Op], returned: Sequence[Value]
    ) -> Op:
        body = Block(tuple(arguments), (*ops, replace(self.end, operands=tuple(returned))))
        return Op("func.func", (), (), {"sym_name": self.name}, (body,))


def _can_be_returned(value: Value) -> bool:
    return value.type != UNKNOWN_TYPE and not isinstance(value.type, ShapeType)


def _constant(value: Value, data: Dense) -> Op:
    if isinstance(value.type, str):
        return Op("arith.constant", (), (value,), {"value": Scalar(data.values[0], value.type)})
    if isinstance(value.type, Tensor):
        value = Value(value.name, Tensor(data.type.shape, value.type.element))
    return constant(value, data)


def _free_values(op: Op) -> list[Value]:
    if not op.regions:
        return list(op.operands)
    inside = {value.name for value in values_in((op,))}
    return [v for inner in walk((op,)) for v in inner.operands if v.name not in inside]
