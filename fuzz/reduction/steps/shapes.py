"""Static types in place of dynamic ones, and right result shapes in place of wrong ones."""

from collections.abc import Iterator
from dataclasses import replace

from fuzz.reduction.step import Phase, changed, inferred, on_function
from ir.attributes import Scalar
from ir.edit import constants_in, rewrite, values_in
from ir.program import Op, Value, walk
from ir.types import Tensor
from oracles.case import Case

_MAX_RANK = 6


def _exact_values(case: Case, function: Op) -> dict[str, Value]:
    """For each value whose type is dynamic or wrong, the most exact one that can be worked out."""
    constants = constants_in((function,))
    exact: dict[str, Value] = {}

    def settle(value: Value, hint: Tensor | None) -> None:
        if isinstance(value.type, Tensor):
            shape = value.type.shape
            known = hint.shape if hint else None
            if known is not None and (shape is None or len(shape) == len(known)):
                shape = tuple(a or b for a, b in zip(shape or known, known, strict=True))
            sizes = (2,) if shape is None else tuple(2 if n is None else n for n in shape)
            exact[value.name] = Value(value.name, Tensor(sizes, value.type.element))

    for argument in function.regions[0].arguments:
        data = case.inputs.get(argument.name)
        settle(argument, data.type if data else None)
    for op in walk(function.regions[0].ops):
        operands = [exact.get(value.name, value) for value in op.operands]
        # Failing the spec, a value is most likely shaped like the operand in its place.
        for values in (op.results, *(region.arguments for region in op.regions)):
            like = operands[-len(values) :] if op.regions else operands
            for value, hint in zip(values, [*like, *values], strict=False):
                settle(value, hint.type if isinstance(hint.type, Tensor) else None)
        exact |= {
            result.name: result
            for result in inferred(op, operands, constants)
            if isinstance(result.type, Tensor) and result.type.is_static
        }
    return {v.name: exact[v.name] for v in values_in((function,)) if exact.get(v.name, v) != v}


def sharpen(case: Case, function: Op) -> Iterator[Case]:
    exact = _exact_values(case, function)
    arguments = {value.name for value in function.regions[0].arguments}
    groups = [set(exact), arguments, set(exact) - arguments, *({name} for name in exact)]
    for names in groups:
        if chosen := {name: exact[name] for name in exact if name in names}:
            yield changed(case, function, rewrite(function, chosen))
    # A rank without sizes is less dynamic than no rank.
    ranked = {
        value.name: Value(value.name, Tensor((None,) * len(type.shape or ()), type.element))
        for value in values_in((function,))
        if isinstance(value.type, Tensor) and value.type.shape is None and value.name in exact
        if isinstance(type := exact[value.name].type, Tensor)
    }
    if ranked:
        yield changed(case, function, rewrite(function, ranked))


def guess_a_rank(case: Case, function: Op) -> Iterator[Case]:
    """For a result of a faulty operator, which has no shape to be worked out."""
    for name, type in function.regions[0].ops[-1].operands:
        if isinstance(type, Tensor) and type.shape is None:
            for rank in range(1, _MAX_RANK + 1):
                ranked = Value(name, Tensor((None,) * rank, type.element))
                yield changed(case, function, rewrite(function, {name: ranked}))


def first_axis(case: Case, function: Op) -> Iterator[Case]:
    """An axis that is out of range needs an unranked operand to hide behind."""
    for op in walk((function,)):
        if (
            isinstance(axis := op.attributes.get("axis"), Scalar)
            and not 0 <= axis.value < _MAX_RANK
        ):
            first = replace(op, attributes={**op.attributes, "axis": Scalar(0, axis.element)})
            yield changed(case, function, rewrite(function, {}, {id(op): [first]}))


STEPS = [on_function(Phase.TRAITS, step) for step in (first_axis, sharpen, guess_a_rank)]
