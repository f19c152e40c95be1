"""Puts a function's operators inside loops and branches, and behind calls, as compilers do.

Generic passes then have something to move, merge, inline and propagate.
"""

from collections.abc import Iterator, Sequence

from generators.choices import Choices
from generators.programs import Sample
from ir.attributes import Dense, Raw, Scalar
from ir.edit import constant, fresh_names, rewrite, storage
from ir.program import Block, Op, Program, Value, function, walk
from ir.types import Tensor, Type
from oracles.samples import POOL_SIZE, sample
from oracles.spec.mx import OPAQUE


class _Function:
    """A function that is being wrapped, one layer at a time."""

    def __init__(self, original: Sample, choices: Choices) -> None:
        *self.others, whole = original.program.ops
        body = whole.regions[0]
        self.choices, self.inputs = choices, dict(original.inputs)
        self.arguments, self.ops = list(body.arguments), list(body.ops[:-1])
        self.results = body.ops[-1].operands
        self._names: Iterator[str] = fresh_names(whole)

    def values(self, types: Sequence[Type]) -> tuple[Value, ...]:
        return tuple(Value(next(self._names), type) for type in types)

    def scalar(self, element: str, number: int, *, may_vary: bool = True) -> Value:
        """A constant, or an argument that gets the number as its input."""
        (value,) = self.values([element])
        if may_vary and self.choices.percent(50):
            self.arguments.append(value)
            self.inputs[value.name] = Dense(Tensor((), element), (number,))
        else:
            self.ops.append(Op("arith.constant", (), (value,), {"value": Scalar(number, element)}))
        return value

    def another(self, like: Value) -> Value | None:
        """An argument of the same type, or else a new constant, if the type allows one."""
        if alike := [value for value in self.arguments if value.type == like.type]:
            return self.choices.pick(alike)
        if not _can_be_constant(like.type):
            return None
        assert isinstance(like.type, Tensor)
        sizes, element = tuple(filter(None, like.type.shape or ())), storage(like.type.element)
        (value,) = self.values([like.type])
        data = sample(sizes, element, "small", self.choices.below(POOL_SIZE))
        self.ops.append(constant(value, data))
        return value

    def take_tail(self) -> list[Op]:
        """Removes the last operators. What stays is used from inside the region that they go to."""
        start = self.choices.below(len(self.ops)) if self.choices.percent(40) else 0
        self.ops, tail = self.ops[:start], self.ops[start:]
        return tail


def _can_be_constant(type: Type) -> bool:
    return isinstance(type, Tensor) and type.is_static and type.element not in OPAQUE


def surround(original: Sample, choices: Choices) -> Sample:
    f = _Function(original, choices)
    for _ in range(choices.pick((1, 1, 2, 3)) if f.results else 0):
        choices.pick((_in_loop, _in_branch, _behind_call))(f)
    whole = function("f", tuple(f.arguments), tuple(f.ops), f.results)
    return Sample(Program((*f.others, whole)), f.inputs)


def _yielding(arguments: tuple[Value, ...], ops: Sequence[Op], values: Sequence[Value]) -> Block:
    return Block(arguments, (*ops, Op("scf.yield", tuple(values), (), {})))


def _in_loop(f: _Function) -> None:
    """Each result is carried, and may take the place of an argument in the next iteration."""
    tail = f.take_tail()
    starts = [start for result in f.results if (start := f.another(result))]
    if len(starts) < len(f.results):
        f.ops += tail
        return
    lower, step = (f.scalar("index", number, may_vary=False) for number in (0, 1))
    upper = f.scalar("index", f.choices.pick((2, 1, 3, 0)))
    types = [result.type for result in f.results]
    counter, *carried = f.values(["index", *types])
    fed = {a.name: b for a, b in zip(starts, carried, strict=True) if f.choices.percent(70)}
    body = Op("scf.for", (), (), {}, (_yielding((counter, *carried), tail, f.results),))
    f.results = f.values(types)
    regions = rewrite(body, fed).regions
    f.ops.append(Op("scf.for", (lower, upper, step, *starts), f.results, {}, regions))


def _in_branch(f: _Function) -> None:
    """Operators that stay outside, with their only use in one branch, can be sunk into it."""
    tail = f.take_tail() if f.choices.percent(60) else []
    others = [f.another(result) for result in f.results]
    if None in others:
        f.ops += tail
        tail = []
    condition = f.scalar("i1", f.choices.pick((1, 1, 0)))
    otherwise = [other or result for other, result in zip(others, f.results, strict=True)]
    regions = _yielding((), tail, f.results), _yielding((), (), otherwise)
    f.results = f.values([result.type for result in f.results])
    f.ops.append(Op("scf.if", (condition,), f.results, {}, regions))


def _behind_call(f: _Function) -> None:
    """A private function may get constants, and have arguments and results that nothing uses."""
    choices, name = f.choices, f"g{len(f.others)}"
    callee = function(name, tuple(f.arguments), tuple(f.ops), f.results)
    attributes = {**callee.attributes, "sym_visibility": "private"}
    f.others.append(Op(callee.name, (), (), attributes, callee.regions))
    used = {value.name for op in walk((callee,)) for value in op.operands}
    types, f.ops, results = [result.type for result in f.results], [], list[Value]()
    for _ in range(choices.pick((1, 1, 2))):
        passed = []
        for argument in f.arguments:
            data = f.inputs.get(argument.name)
            fits = data and data.type == argument.type and _can_be_constant(argument.type)
            if data and fits and argument.name in used and choices.percent(30):
                (argument,) = f.values([argument.type])
                f.ops.append(constant(argument, data))
            passed.append(argument)
        f.ops.append(Op("func.call", tuple(passed), f.values(types), {"callee": Raw(f"@{name}")}))
        results += f.ops[-1].results
    f.results = tuple(results if choices.percent(70) else [choices.pick(results)])
