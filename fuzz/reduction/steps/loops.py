"""No `scf.for` or `scf.if` around what matters."""

from collections.abc import Iterator

from fuzz.reduction.step import Phase, changed, on_function
from fuzz.reduction.steps.functions import paired
from ir.edit import rewrite
from ir.program import Op, walk
from oracles.case import Case


def unwrap(case: Case, function: Op) -> Iterator[Case]:
    """One branch, or the first iteration, takes the place of the operation."""
    for op in walk((function,)):
        is_scf = op.name in ("scf.for", "scf.if") and all(each.ops for each in op.regions)
        for region in op.regions if is_scf else ():
            starts = paired(region.arguments, op.operands[:1] + op.operands[3:])
            yielded = [starts.get(value.name, value) for value in region.ops[-1].operands]
            values = starts | paired(op.results, yielded)
            yield changed(case, function, rewrite(function, values, {id(op): region.ops[:-1]}))


STEPS = [on_function(Phase.STRUCTURE, unwrap)]
