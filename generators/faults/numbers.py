"""Wrong numbers, and lists of the wrong length, in attributes and constant operands."""

import math

from generators.site import Site
from ir.attributes import Array, Dense, Number, Scalar
from ir.types import ShapeType, Tensor
from oracles.spec.operators import OPERATORS

# Each limit in the spec, the width of each integer, and one past them.
_LIMITS = (16, 32, 62, 64, 256, 2048, 2048, 8192, 8192, 16384, 2**15, 2**31, 2**32, 2**62, 2**63)
_LONGEST_LIST = 16


def _lists(site: Site) -> dict[str | int, list[Number]]:
    found: dict[str | int, list[Number]] = {}
    for name, attribute in site.op.attributes.items():
        if isinstance(attribute, Scalar):
            found[name] = [attribute.value]
        elif isinstance(attribute, Array):
            found[name] = list(attribute.values)
    for position, operand in enumerate(site.op.operands):
        is_parameter = position or isinstance(operand.type, ShapeType)
        if is_parameter and (data := site.constants.get(operand.name)):
            count = math.prod(size or 0 for size in data.type.shape or ())
            if count <= _LONGEST_LIST:
                found[position] = list(
                    data.values * count if len(data.values) == 1 else data.values
                )
    return found


def _wrong(site: Site, numbers: list[Number], index: int) -> Number:
    choices, old = site.choices, numbers[index]
    if isinstance(old, float):
        return choices.pick((1.0, -1.0, math.inf, -math.inf, math.nan))
    match choices.below(11):
        case 0 | 1 | 2:
            return old + choices.pick((1, -1, 2))
        case 3 | 4 | 5:
            return choices.pick((0, -1, -1))
        case 6:
            return choices.pick((-2, -3, -old, *numbers))
        case 7:
            # What is a limit for this number often follows from the rank or from its neighbour.
            ranks = [len(site.tensor(position).shape or ()) for position in site.tensors()]
            return choices.pick([*ranks, 16 * numbers[index - 1], -17, -65, 64])
    return choices.pick(_LIMITS) + choices.pick((0, 1, 0, -1))


def change_numbers(site: Site) -> bool:
    """One number of a list, and now and then more."""
    lists = [(place, numbers) for place, numbers in _lists(site).items() if numbers]
    if not lists:
        return False
    place, numbers = site.choices.pick(lists)
    indices = site.choices.shuffled(range(len(numbers)))
    for index in indices[: site.choices.pick((1, 1, 2))]:
        numbers[index] = _wrong(site, numbers, index)
    site.set_numbers(place, numbers)
    return True


def change_length(site: Site) -> bool:
    lists = [
        (place, numbers)
        for place, numbers in _lists(site).items()
        if _is_list(site, place) and numbers
    ]
    if not lists:
        return False
    place, numbers = site.choices.pick(lists)
    options = [numbers[:-1], [*numbers, numbers[-1]], [], numbers[1:], [*numbers, 1, 1]]
    site.set_numbers(place, site.choices.pick(options))
    return True


def reorder(site: Site) -> bool:
    """The right numbers in the wrong order."""
    lists = [(place, numbers) for place, numbers in _lists(site).items() if len(set(numbers)) > 1]
    if not lists:
        return False
    place, numbers = site.choices.pick(lists)
    site.set_numbers(place, site.choices.shuffled(numbers))
    return True


def empty_operand(site: Site) -> bool:
    """A list of operands gains a constant that holds nothing."""
    operands, operator = site.op.operands, OPERATORS.get(site.op.name)
    if not (operator and operator.variadic and operands and operands[-1].name in site.constants):
        return False
    site.set_operands((*operands, operands[-1]))
    site.set_numbers(len(operands), [])
    return True


def placeholder(site: Site) -> bool:
    """A -1 for a size that is to be worked out, beside a size that may make that impossible."""
    shapes = [
        (at, numbers)
        for at, numbers in _lists(site).items()
        if isinstance(at, int) and isinstance(site.op.operands[at].type, ShapeType) and numbers
    ]
    if not shapes:
        return False
    place, numbers = site.choices.pick(shapes)
    first, *others = site.choices.shuffled(range(len(numbers)))
    numbers[first] = -1
    for index in others[:1]:
        numbers[index] += site.choices.pick((1, 0, 2, -numbers[index], -numbers[index] - 1))
    site.set_numbers(place, numbers)
    return True


def change_data(site: Site) -> bool:
    """A constant's data no longer fits its type."""
    for name, data in site.op.attributes.items():
        if isinstance(data, Dense) and data.type.shape and data.values:
            longer = Tensor(
                (*data.type.shape[:-1], (data.type.shape[-1] or 0) + 1), data.type.element
            )
            site.set_attribute(name, Dense(longer, data.values[:1]))
            return True
    return False


def _is_list(site: Site, place: str | int) -> bool:
    if isinstance(place, str):
        return isinstance(site.op.attributes[place], Array)
    type = site.op.operands[place].type
    return isinstance(type, ShapeType) or len(site.tensor(place).shape or ()) == 1


FAULTS = {
    change_numbers: 14,
    change_length: 5,
    reorder: 2,
    empty_operand: 1,
    placeholder: 3,
    change_data: 1,
}
