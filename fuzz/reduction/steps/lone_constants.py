"""A constant with no user. If that fails too, its user is not to blame."""

from collections.abc import Iterator

from fuzz.reduction.step import Phase, changed, main_ops, on_function
from ir.edit import is_constant
from ir.program import Op, function, walk
from ir.types import Tensor
from oracles.case import Case

_MOST_OPERATORS = 2  # Larger cases have better things to try first.


def constant_alone(case: Case, old: Op) -> Iterator[Case]:
    name = str(old.attributes["sym_name"])
    for op in walk((old,)) if 0 < len(main_ops(case.program)) <= _MOST_OPERATORS else ():
        if is_constant(op) and op.results and isinstance(op.results[0].type, Tensor):
            yield changed(case, old, function(name, (), (op,), op.results))


STEPS = [on_function(Phase.STRUCTURE, constant_alone)]
