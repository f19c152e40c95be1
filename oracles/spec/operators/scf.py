"""MLIR's own loops and branches, in which compilers put TOSA. The interpreter runs their regions.

The spec does not cover them, so any form but the plain one makes the answer unknown.
"""

from ir.program import Value
from ir.types import Shape, Type
from oracles.spec.definition import evaluates, operator
from oracles.spec.site import Site, Unmodelled
from oracles.spec.values import Result


def _types(values: tuple[Value, ...]) -> list[Type]:
    return [value.type for value in values]


def _require(site: Site, operands: list[Type], arguments: list[Type], regions: int) -> Shape | None:
    """The operands and each region's arguments have these types, and each yields the results."""
    op = site.op
    is_plain = all(
        _types(region.arguments) == arguments
        and [last.name for last in region.ops[-1:]] == ["scf.yield"]
        and _types(region.ops[-1].operands) == _types(op.results)
        for region in op.regions
    )
    if not is_plain or _types(op.operands) != operands or len(op.regions) != regions:
        raise Unmodelled(f"{op.name} in this form")
    return site.declared


@operator("scf.for", "builtin")
def for_loop(site: Site) -> Shape | None:
    if "unsignedCmp" in site.op.attributes:
        raise Unmodelled("scf.for with unsigned bounds")
    carried = _types(site.op.results)
    return _require(site, ["index"] * 3 + carried, ["index", *carried], 1)


@operator("scf.if", "builtin")
def branch(site: Site) -> Shape | None:
    return _require(site, ["i1"], [], 2)


@operator("arith.select", "builtin")
def select(site: Site) -> Shape | None:
    """What is left of a branch with nothing in its regions."""
    results = _types(site.op.results)
    if len(results) != 1 or _types(site.op.operands) != ["i1", *results * 2]:
        raise Unmodelled("arith.select in this form")
    return site.declared


@evaluates("arith.select")
def evaluate_select(site: Site, condition: Result, first: Result, second: Result) -> Result:
    return first if condition.values.item() else second
