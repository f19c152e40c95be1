"""Branches and loops. The interpreter itself runs their regions."""

from collections.abc import Sequence

from ir.program import Block, Value
from ir.types import Shape, Tensor
from oracles.spec.definition import operator
from oracles.spec.examination import OPERAND_COUNT, PROFILE
from oracles.spec.rules import Rule, restriction, structure
from oracles.spec.shapes import compatible, least_count, merge, show, show_type
from oracles.spec.signatures import alike
from oracles.spec.site import Site
from oracles.spec.target import Version

REGIONS = structure("region.form", "There are two regions, each ending in its one tosa.yield")
ISOLATED = restriction("region.isolated", "A region uses no value from outside it", Version.V1_0)
ONE_SHAPE = restriction("region.one-shape", "A value has one shape on every path")
CONDITION_TYPE = structure("condition.type", "A condition is a tensor of i1")
CONDITION_SIZE = structure("condition.size", "A condition has one element")
IF_INPUTS = structure("cond_if.inputs", "Each branch's arguments match the inputs")
IF_UNUSED = restriction("cond_if.unused-inputs", "A branch has arguments if there are inputs")
IF_RESULTS = structure("cond_if.results", "What each branch yields matches the results")
LOOP_INPUTS = structure("while_loop.inputs", "Each region's arguments match the inputs")
LOOP_YIELD = structure("while_loop.yield", "What the body yields matches the inputs")
LOOP_RESULTS = structure("while_loop.results", "The results match the inputs")


def _regions(site: Site) -> tuple[Block, ...]:
    regions = site.op.regions
    if len(regions) != 2:
        site.fail(REGIONS, f"it has {len(regions)} regions")
    for region in regions:
        names = [op.name for op in region.ops]
        if names[-1:] != ["tosa.yield"] or names.count("tosa.yield") > 1:
            site.fail(REGIONS, "a region does not end in its one tosa.yield")
    if "controlflow" not in site.target.features and site.target.version >= Version.V1_0:
        site.report(PROFILE, "control flow needs controlflow")
    for region in regions:
        inside = {value.name for value in region.arguments}
        for op in region.ops:
            for operand in op.operands:
                if operand.name not in inside:
                    site.report(ISOLATED, f"{op.name} uses {operand.name} from outside its region")
            inside.update(value.name for value in op.results)
    return regions


def _check_condition(site: Site, values: Sequence[Value]) -> None:
    type = values[0].type if len(values) == 1 else None
    if not isinstance(type, Tensor) or type.element != "i1":
        site.fail(CONDITION_TYPE, f"the condition is {_list(values)}")
    if least_count(type.shape) != 1:
        site.fail(CONDITION_SIZE, f"the condition is {show(type.shape)}")


def _list(values: Sequence[Value]) -> str:
    return f"({', '.join(show_type(value.type) for value in values)})"


def _match(site: Site, rule: Rule, found: Sequence[Value], expected: Sequence[Value]) -> None:
    if len(found) != len(expected) or not all(
        isinstance(one, Tensor)
        and isinstance(other, Tensor)
        and alike(one.element, other.element)
        and compatible(one.shape, other.shape)
        for (_, one), (_, other) in zip(found, expected, strict=True)
    ):
        site.fail(rule, f"{_list(found)} does not match {_list(expected)}")


def _check_one_shape(site: Site, *lists: Sequence[Value]) -> None:
    """Lists that each match a dynamic one may still differ from each other."""
    for values in zip(*lists, strict=False):
        common = None
        for shape in [value.type.shape for value in values if isinstance(value.type, Tensor)]:
            if not compatible(common, shape):
                site.report(ONE_SHAPE, f"one value is both {show(common)} and {show(shape)}")
                return
            common = merge(common, shape)


@operator("cond_if", "control_flow")
def cond_if(site: Site) -> Shape | None:
    operands, results = site.op.operands, site.op.results
    if not operands:
        site.fail(OPERAND_COUNT, "it has no condition")
    _check_condition(site, operands[:1])
    inputs, branches = operands[1:], _regions(site)
    site.list_size(max(len(inputs), len(results)))
    for branch in branches:
        if inputs and not branch.arguments:
            site.report(IF_UNUSED, f"a branch takes none of the {len(inputs)} inputs")
        else:
            _match(site, IF_INPUTS, branch.arguments, inputs)
        _match(site, IF_RESULTS, branch.ops[-1].operands, results)
    _check_one_shape(site, *(branch.arguments for branch in branches))
    _check_one_shape(site, *(branch.ops[-1].operands for branch in branches))
    return site.declared


@operator("while_loop", "control_flow")
def while_loop(site: Site) -> Shape | None:
    inputs, results = site.op.operands, site.op.results
    test, body = _regions(site)
    site.list_size(len(inputs))
    _match(site, LOOP_RESULTS, results, inputs)
    _match(site, LOOP_INPUTS, test.arguments, inputs)
    _match(site, LOOP_INPUTS, body.arguments, inputs)
    _check_condition(site, test.ops[-1].operands)
    yielded = body.ops[-1].operands
    _match(site, LOOP_YIELD, yielded, body.arguments)
    _check_one_shape(site, inputs, results, test.arguments, body.arguments, yielded)
    return site.declared
