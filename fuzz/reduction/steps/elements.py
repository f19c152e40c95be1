"""Ordinary element types in place of unusual ones."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from fuzz.reduction.step import Phase, changed, main_ops, on_function
from ir.attributes import Attribute, Dense, Scalar, TypeAttr
from ir.bits import nearest
from ir.edit import is_constant, map_ops, rewrite, values_in
from ir.program import Op, Program, Value
from ir.types import Tensor
from oracles.case import Case
from oracles.samples import extremes
from oracles.spec.examination import COMBINATION
from oracles.spec.operators import OPERATORS
from oracles.spec.verifier import verify

_PLAINEST = ("f32", "i32", "i8", "i1")


def _oddness(element: str) -> int:
    return _PLAINEST.index(element) if element in _PLAINEST else len(_PLAINEST)


def _data(data: Dense, element: str) -> Dense:
    values = tuple(nearest(value, element) for value in data.values)
    return Dense(Tensor(data.type.shape, element), values, data.resource)


def _bound(old: Scalar, element: str) -> Scalar:
    """A clamp at the end of its type's range does nothing, and must do nothing in the new type."""
    ends = dict(zip(extremes(old.element)[:2], extremes(element)[:2], strict=True))
    return Scalar(ends.get(old.value, nearest(old.value, element)), element)


def _retyped(case: Case, function: Op, new: Mapping[str, str], accumulator: str | None) -> Case:
    """The case in which the named values have new element types, and their data with them."""

    def attribute(name: str, old: Attribute, element: str) -> Attribute:
        if isinstance(old, Dense):
            return _data(old, element)
        if isinstance(old, Scalar) and name.endswith("_val"):
            return _bound(old, element)
        return TypeAttr(accumulator or element) if name == "acc_type" else old

    def convert(op: Op) -> Op:
        element = new.get(op.results[0].name) if op.results else None
        if element is None or not (is_constant(op) or op.name.startswith("tosa.")):
            return op
        return replace(
            op, attributes={n: attribute(n, a, element) for n, a in op.attributes.items()}
        )

    values = {
        name: Value(name, Tensor(type.shape, new[name]))
        for name, type in values_in((function,))
        if name in new and isinstance(type, Tensor)
    }
    inputs = {name: _data(data, new[name]) for name, data in case.inputs.items() if name in new}
    return changed(case, function, rewrite(map_ops(function, convert), values), inputs)


def plainer_elements(case: Case, function: Op) -> Iterator[Case]:
    elements = {n: t.element for n, t in values_in((function,)) if isinstance(t, Tensor)}
    ops = main_ops(case.program)
    if len(ops) == 1 and ops[0].name in OPERATORS:
        yield from _listed_types(case, function, ops[0], elements)
    kept = {"index", "i32"} if any(op.regions for op in ops) else {"index"}  # Loops count in i32.
    # A shift stays i8 when the data that it goes with stops being so.
    shifts = {op.operands[2].name for op in ops if op.name == "tosa.mul" and len(op.operands) > 2}
    for old in dict.fromkeys(elements.values()):
        for element in _PLAINEST[: min(_oddness(old), 3)] if old not in kept else ():
            names = [name for name in elements if elements[name] == old and name not in shifts]
            if names:
                plainer = _retyped(case, function, dict.fromkeys(names, element), None)
                declared = [_declared_as(op, old, element) for op in plainer.program.ops]
                yield replace(plainer, program=Program(tuple(declared)))


def _declared_as(op: Op, old: str, new: str) -> Op:
    if op.name != "tosa.variable" or op.attributes.get("type") != TypeAttr(old):
        return op
    attributes = {**op.attributes, "type": TypeAttr(new)}
    if isinstance(initial := attributes.get("initial_value"), Dense):
        attributes["initial_value"] = _data(initial, new)
    return replace(op, attributes=attributes)


def _listed_types(case: Case, function: Op, op: Op, elements: Mapping[str, str]) -> Iterator[Case]:
    """The plainest combinations that the spec lists for the operator. Any beats an unlisted one."""
    is_listed = all(v.rule is not COMBINATION for v in verify(case.program).violations)
    names = [value.name for value in op.operands + op.results]
    options = []
    for signature in OPERATORS[op.name].signatures:
        repeats = len(op.operands) if OPERATORS[op.name].variadic else 1
        listed = signature.operands * repeats + signature.results
        new = {n: element for n, element in zip(names, listed, strict=False) if n in elements}
        gain = sum(_oddness(elements[name]) - _oddness(element) for name, element in new.items())
        if gain > 0 or not is_listed:
            options.append((gain, new, signature.accumulator))
    for _, new, accumulator in sorted(options, key=lambda option: -option[0])[:4]:
        yield _retyped(case, function, new, accumulator)


STEPS = [on_function(Phase.TRAITS, plainer_elements)]
