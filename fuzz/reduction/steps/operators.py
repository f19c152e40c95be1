"""Fewer operators. A value whose producer is cut away becomes an argument or a constant."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fuzz.reduction.step import Phase, changed, on_function, reinferred
from fuzz.reduction.steps.functions import without_runs
from ir.attributes import Dense, Scalar
from ir.edit import constant, is_constant, prune, rewrite, values_in, with_function
from ir.program import Block, Op, Value, walk
from ir.types import ShapeType, Tensor
from ir.verbatim import UNKNOWN_TYPE, is_label
from oracles.case import Case
from oracles.spec.interpreter import EvaluationError, evaluate

_MAX_EVALUATED_OPS = 100


class _Body:
    """A function's body, indexed so that cutting out a part takes time in step with the part."""

    def __init__(self, case: Case, function: Op) -> None:
        self._case, self._function = case, function
        *self.ops, self._end = function.regions[0].ops
        self.main = [index for index, op in enumerate(self.ops) if not is_constant(op)]
        self.uses = [_free_values(op) for op in self.ops]
        self.producer = {r.name: index for index, op in enumerate(self.ops) for r in op.results}
        self._data: dict[str, Dense | None] = {}

    def parts(self, indices: Sequence[int]) -> Iterator[Case]:
        """These operations alone: first with arguments for what was cut, then with constants."""
        kept = set(indices)
        needed = dict.fromkeys(value for index in indices for value in self.uses[index])
        cut = []
        for value in needed:
            source = self.producer.get(value.name)
            if source is not None and is_constant(self.ops[source]):
                kept.add(source)
            elif source not in kept:
                cut.append(value)
        ops = [self.ops[index] for index in sorted(kept)]
        made = [result for op in ops for result in op.results if result.type != UNKNOWN_TYPE]
        returned = [v for v in made if v not in needed and not isinstance(v.type, ShapeType)]
        data = {v.name: found for v in cut if v.name in self.producer and (found := self._of(v))}
        end = replace(self._end, operands=tuple(returned))
        shapes = [value for value in cut if isinstance(value.type, ShapeType)]
        for wanted in (shapes, cut):
            folded = {v.name: _constant(v, data[v.name]) for v in wanted if v.name in data}
            arguments = tuple(value for value in cut if value.name not in folded)
            part = self._with(Block(arguments, (*folded.values(), *ops, end)))
            static = {name: op.results[0] for name, op in folded.items()}
            yield changed(self._case, self._function, rewrite(part, static), data)

    def _with(self, body: Block) -> Op:
        return Op("func.func", (), (), {"sym_name": self._function.attributes["sym_name"]}, (body,))

    def _of(self, value: Value) -> Dense | None:
        """What the value holds when the case runs."""
        if len(self.main) > _MAX_EVALUATED_OPS:
            return None
        if value.name not in self._data:
            end = replace(self._end, operands=(value,))
            whole = Block(self._function.regions[0].arguments, (*self.ops, end))
            feeder = prune(self._with(whole), lambda op: True)
            program = with_function(self._case.program, self._function, feeder)
            try:
                inputs = [self._case.inputs[v.name] for v in feeder.regions[0].arguments]
                (result,) = evaluate(program, str(feeder.attributes["sym_name"]), inputs)
                self._data[value.name] = result.dense()
            except (EvaluationError, KeyError):
                self._data[value.name] = None
        return self._data[value.name]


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


def fewer_operators(case: Case, function: Op) -> Iterator[Case]:
    if any(map(is_label, function.regions[0].ops)):
        return
    body = _Body(case, function)
    if len(body.main) > 1:
        for index in reversed(body.main):
            yield from body.parts([index])
        for index in reversed(body.main):
            for value in body.uses[index]:
                source = body.producer.get(value.name)
                if source is not None and not is_constant(body.ops[source]):
                    yield from body.parts([source, index])
    if len(body.main) > 2:
        for kept in without_runs(body.main):
            yield from body.parts(kept)


def bypass(case: Case, function: Op) -> Iterator[Case]:
    """An operator's users take its input instead, or an operator that has none goes."""
    ops = [op for op in walk(function.regions[0].ops[:-1]) if not is_constant(op)]
    used = {value.name for op in walk((function,)) for value in op.operands}
    for op in ops if len(ops) > 1 else ():
        live = [result for result in op.results if result.name in used]
        stand_ins = {r.name: v for r in live for v in reversed(op.operands) if v.type == r.type}
        if len(stand_ins) == len(live) and not op.name.endswith("yield") and not is_label(op):
            yield changed(case, function, rewrite(function, stand_ins, {id(op): ()}))


def fewer_operands(case: Case, function: Op) -> Iterator[Case]:
    for op in walk((function,)):
        if op.name in ("tosa.concat", "tosa.custom"):
            for kept in without_runs(op.operands):
                shorter = rewrite(function, {}, {id(op): [replace(op, operands=tuple(kept))]})
                yield changed(case, function, reinferred(shorter))


STEPS = [
    on_function(Phase.STRUCTURE, fewer_operators),
    on_function(Phase.STRUCTURE, bypass),
    on_function(Phase.SIZE, fewer_operands),
]
