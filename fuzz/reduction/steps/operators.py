"""Fewer operators. A value whose producer is cut away becomes an argument or a constant."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fuzz.reduction.body import Body
from fuzz.reduction.step import Phase, changed, on_function, reinferred
from fuzz.reduction.steps.functions import without_runs
from ir.attributes import Dense
from ir.edit import is_constant, rewrite, with_function
from ir.program import Op, Value, walk
from ir.types import ShapeType
from ir.verbatim import is_label
from oracles.case import Case
from oracles.spec.interpreter import EvaluationError, evaluate

_MAX_EVALUATED_OPS = 100


class Parts:
    """Makes cases of some of a function's operators, fed with the values that they had."""

    def __init__(self, case: Case, function: Op) -> None:
        self._case, self._function = case, function
        self.body = Body(function)
        self._data: dict[str, Dense | None] = {}

    def of(self, indices: Sequence[int]) -> Iterator[Case]:
        """First with arguments for what was cut away, then with constants."""
        cut = [v for v in self.body.inputs_of(indices) if v.name in self.body.producer]
        data = {value.name: found for value in cut if (found := self._data_of(value))}
        shapes = {v.name: data[v.name] for v in cut if v.name in data and _is_shape(v)}
        for folded in [shapes] if shapes.keys() == data.keys() else [shapes, data]:
            yield changed(self._case, self._function, self.body.part(indices, folded), data)

    def _data_of(self, value: Value) -> Dense | None:
        if len(self.body.main) > _MAX_EVALUATED_OPS:
            return None
        if value.name not in self._data:
            feeder = self.body.up_to(value)
            program = with_function(self._case.program, self._function, feeder)
            try:
                inputs = [self._case.inputs[v.name] for v in feeder.regions[0].arguments]
                self._data[value.name] = evaluate(program, self.body.name, inputs)[-1].dense()
            except (EvaluationError, KeyError):
                self._data[value.name] = None
        return self._data[value.name]


def _is_shape(value: Value) -> bool:
    return isinstance(value.type, ShapeType)


def fewer_operators(case: Case, function: Op) -> Iterator[Case]:
    if any(map(is_label, function.regions[0].ops)):
        return
    parts = Parts(case, function)
    body = parts.body
    if len(body.main) > 1:
        for index in reversed(body.main):
            yield from parts.of([index])
        for index in reversed(body.main):
            for source in body.sources_of(index):
                yield from parts.of([source, index])
    if len(body.main) > 2:
        for kept in without_runs(body.main):
            yield from parts.of(kept)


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
