"""Regions that do not match their operator, reach outside it, or nest too deep."""

from dataclasses import replace

from generators.site import Site
from ir.attributes import Dense
from ir.edit import constant, rewrite, storage
from ir.program import Block, Op, Value
from ir.types import Tensor
from oracles.samples import pool


def _set_region(site: Site, index: int, block: Block) -> None:
    regions = site.op.regions
    site.op = replace(site.op, regions=(*regions[:index], block, *regions[index + 1 :]))


def _zeros(value: Value) -> Op:
    assert isinstance(value.type, Tensor)
    element = storage(value.type.element)
    return constant(value, Dense(Tensor(value.type.shape, element), pool(element, "small")[:1]))


def change_arguments(site: Site) -> bool:
    if not site.op.regions:
        return False
    index = site.choices.below(len(site.op.regions))
    region = site.op.regions[index]
    if not region.arguments or not isinstance(type := region.arguments[0].type, Tensor):
        return False
    first, shape = region.arguments[0], type.shape or ()
    match site.choices.below(4):
        case 0:
            extra = Value(f"%extra{first.name[1:]}", type)
            _set_region(site, index, Block((*region.arguments, extra), region.ops))
        case 1:
            site.retype(first, Tensor((*shape[:-1], 9), type.element))
        case 2:
            site.retype(
                first, Tensor(site.choices.pick((None, (None,) * len(shape))), type.element)
            )
        case _:
            site.retype(first, Tensor(type.shape, "i16"))
    return True


def change_yield(site: Site) -> bool:
    """A region yields a tensor of other sizes, which dynamic results may hide."""
    region = site.op.regions[-1] if site.op.regions else None
    if not region or not region.ops or not region.ops[-1].operands:
        return False
    *ops, end = region.ops
    name, type = end.operands[0]
    if not isinstance(type, Tensor) or not type.shape:
        return False
    other = Value(f"%other{name[1:]}", Tensor((9,) * len(type.shape), type.element))
    ops += [_zeros(other), replace(end, operands=(other, *end.operands[1:]))]
    _set_region(site, len(site.op.regions) - 1, Block(region.arguments, tuple(ops)))
    return True


def capture(site: Site) -> bool:
    """A region uses the operator's inputs themselves, in place of its arguments."""
    regions, operands = site.op.regions, site.op.operands
    if not regions or not 0 < len(regions[0].arguments) <= len(operands):
        return False
    drops_arguments = site.choices.percent(60)
    for index, region in enumerate(regions):
        inputs = operands[len(operands) - len(region.arguments) :]
        outer = {own.name: value for own, value in zip(region.arguments, inputs, strict=False)}
        ops = tuple([rewrite(op, outer) for op in region.ops])
        _set_region(site, index, Block(() if drops_arguments else region.arguments, ops))
    if drops_arguments and site.choices.percent(60):
        site.set_operands(operands[:1])
    return True


def ignore_inputs(site: Site) -> bool:
    """A region takes no arguments, and works on constants instead."""
    if not site.op.regions:
        return False
    region = site.op.regions[-1]
    types = [value.type for value in region.arguments]
    if not all(isinstance(type, Tensor) and type.is_static for type in types):
        return False
    constants = map(_zeros, region.arguments)
    _set_region(site, len(site.op.regions) - 1, Block((), (*constants, *region.ops)))
    return True


def change_form(site: Site) -> bool:
    """A region loses its terminator."""
    if not site.op.regions or site.choices.percent(60):
        return False
    region = site.op.regions[-1]
    _set_region(site, len(site.op.regions) - 1, Block(region.arguments, region.ops[:-1]))
    return True


def nest_deeper(site: Site) -> bool:
    """Puts a branch inside a copy of itself."""
    op = site.op
    if op.name != "tosa.cond_if" or len(op.operands) != 2 or len(op.results) != 1:
        return False
    (condition, x), (result,) = op.operands, op.results
    tag = result.name[1:]
    blocks = []
    for index in range(2):
        flag, data = Value(f"%c{index}_{tag}", condition.type), Value(f"%x{index}_{tag}", x.type)
        inner = Value(f"%r_{tag}", result.type)
        ops = [replace(op, operands=(flag, data), results=(inner,))] if index == 0 else []
        yielded = Op("tosa.yield", (inner if ops else data,), (), {})
        blocks.append(Block((flag, data), (*ops, yielded)))
    site.op = replace(op, operands=(condition, condition, x), regions=tuple(blocks))
    return True


FAULTS = {
    change_arguments: 6,
    change_yield: 2,
    capture: 4,
    ignore_inputs: 1,
    change_form: 1,
    nest_deeper: 2,
}
