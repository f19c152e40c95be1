"""The first cuts in a model, where each candidate is too costly to try many."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fuzz.reduction.resizing import resized, small_sizes
from fuzz.reduction.step import Phase, Step, on_function
from fuzz.reduction.steps.functions import fewer_functions
from fuzz.reduction.steps.operators import Parts
from ir.attributes import Dense
from ir.edit import map_ops
from ir.program import Op, Program, walk
from ir.verbatim import is_label
from oracles.case import Case

_FEW_VALUES = 1024
_FEW_OPERATORS = 8


def splat_weights(case: Case) -> Iterator[Case]:
    def is_long(attribute: object) -> bool:
        return isinstance(attribute, Dense) and len(attribute.values) > _FEW_VALUES

    def splat(op: Op) -> Op:
        splats = {
            name: Dense(data.type, (max(data.values[:_FEW_VALUES]),))
            for name, data in op.attributes.items()
            if isinstance(data, Dense) and is_long(data)
        }
        return replace(op, attributes={**op.attributes, **splats}) if splats else op

    if any(is_long(data) for op in walk(case.program.ops) for data in op.attributes.values()):
        yield replace(case, program=Program(tuple(map_ops(op, splat) for op in case.program.ops)))


def halves(case: Case, function: Op) -> Iterator[Case]:
    """The first half, the last, and the middle one for a bug that lies across the cut."""
    parts = Parts(case, function)
    main = parts.body.main
    if len(main) > _FEW_OPERATORS and not any(map(is_label, parts.body.ops)):
        half = (len(main) + 1) // 2
        for start in (0, len(main) - half, half // 2):
            yield from parts.of(main[start : start + half])


def small_tensors(case: Case, function: Op) -> Iterator[Case]:
    if sizes := small_sizes(case):
        for smaller in resized(case, function, sizes):
            yield smaller
            if inputs := {n: _spread(case.inputs[n], data) for n, data in smaller.inputs.items()}:
                yield replace(smaller, inputs=inputs)


def _spread(whole: Dense, cropped: Dense) -> Dense:
    """Values from the whole's least to its greatest, as a corner may lack those that matter."""
    distinct = np.unique(np.array(whole.values))
    picks = np.linspace(0, len(distinct) - 1, len(cropped.values)).round().astype(int)
    return replace(cropped, values=tuple(distinct[picks].tolist()))


STEPS = [
    Step(Phase.BULK, splat_weights),
    Step(Phase.BULK, fewer_functions),
    on_function(Phase.BULK, halves),
    on_function(Phase.BULK, small_tensors),
]
