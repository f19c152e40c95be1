"""Too many or too few operands, and operands in the wrong place or from the wrong source."""

import math
from dataclasses import replace

from generators.site import Site
from ir.attributes import Dense
from ir.edit import storage
from ir.elements import describe
from ir.program import Value
from ir.types import ShapeType, Tensor
from oracles.samples import extremes, pool
from oracles.spec.operators import OPERATORS

_LIST_LIMIT = 64
_MOST_ELEMENTS = 1024


def change_count(site: Site) -> bool:
    operands, operator = site.op.operands, OPERATORS.get(site.op.name)
    # Generated code checks a fixed count, so there is little to find in one.
    takes_list = operator is None or operator.variadic or not operator.signatures
    takes_list |= site.op.name == "tosa.yield"
    if not operands or not (takes_list or site.choices.percent(15)):
        return False
    past_limit = (operands * (_LIST_LIMIT + 1))[: _LIST_LIMIT + 1] if takes_list else ()
    site.set_operands(site.choices.pick((operands[:-1], (*operands, operands[-1]), past_limit, ())))
    return True


def extra_result(site: Site) -> bool:
    results = site.op.results
    if not results or not (site.op.regions or site.choices.percent(10)):
        return False
    extra = Value(f"%extra{results[0].name[1:]}", results[0].type)
    site.op = replace(site.op, results=(*results, extra))
    return True


def swap(site: Site) -> bool:
    if len(set(site.op.operands)) < 2:
        return False
    site.set_operands(tuple(site.choices.shuffled(site.op.operands)))
    return True


def hide_constant(site: Site) -> bool:
    """Passes a constant operand in as an argument."""
    operands = site.op.operands
    positions = [at for at, operand in enumerate(operands) if at and operand.name in site.constants]
    if not positions:
        return False
    position = site.choices.pick(positions)
    site.set_argument(position, operands[position].type)
    return True


def return_shape(site: Site) -> bool:
    """Lets a shape out of the function."""
    shapes = [value for value in site.op.operands if isinstance(value.type, ShapeType)]
    if not shapes or shapes[0].name not in site.constants or not site.choices.percent(25):
        return False
    site.also_return(shapes[0].type, site.constants[shapes[0].name])
    return True


def splat(site: Site) -> bool:
    """One edge value throughout an operand, which may be no index, divisor or shift."""
    positions = [at for at in site.tensors() if 0 < at < len(site.op.operands)]
    if not positions:
        return False
    position = site.choices.pick(positions)
    type = site.tensor(position)
    element, count = storage(type.element), math.prod(size or 0 for size in type.shape or ())
    if type.shape is None or describe(element).kind == "other" or not 0 < count <= _MOST_ELEMENTS:
        return False
    lowest = [describe(element).low] if element == "i4" else []  # which the spec leaves out
    value = site.choices.pick((*pool(element, "small")[:2], *extremes(element), *lowest))
    site.set_constant(position, type, Dense(Tensor(type.shape, element), (value,)))
    return True


FAULTS = {splat: 3, change_count: 2, extra_result: 1, swap: 1, hide_constant: 2, return_shape: 1}
