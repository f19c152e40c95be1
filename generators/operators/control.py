"""Branches, loops, variables and custom operators."""

from generators.builder import Builder, element_of, sizes_of
from generators.graph import extend
from generators.registry import generates
from ir.attributes import Attribute, Dense, TypeAttr
from ir.edit import shape_data, storage
from ir.program import Block, Op, Value
from ir.types import Tensor
from oracles.samples import sample
from oracles.spec.signatures import Signature

_MAX_NESTING = 6
_COUNTER = Tensor((), "i32")


def _body(b: Builder, x: Value) -> Value:
    """Something of the type of `x`, computed from it where an operator happens to keep the type."""
    result = extend(b, x) if b.depth < 3 and b.choices.percent(80) else x
    return result if result.type == x.type else x


def _branch(b: Builder, name: str, x: Value, nesting: int) -> Value:
    if nesting == 0:
        return _body(b, x)
    condition = b.tensor(b.choices.pick(((), (), (1,), (1, 1))), "i1")
    regions: list[Block] = []
    for inner in (nesting - 1, 0):
        region = b.open_region([x.type])
        regions.append(region.close(_branch(b, name, region.arguments[0], inner)))
    return b.add(name, (condition, x), [x.type], {}, tuple(regions))[0]


@generates("cond_if", weight=3, types_of="tosa.reverse")
def cond_if(b: Builder, name: str, x: Value, types: Signature) -> Value:
    deepest = _MAX_NESTING - b.depth
    return _branch(b, name, x, deepest if b.choices.percent(4) else min(1, deepest))


@generates("while_loop", weight=3, types_of="tosa.reverse")
def while_loop(b: Builder, name: str, x: Value, types: Signature) -> Value:
    def number(value: int) -> Value:
        return b.constant(_COUNTER, Dense(_COUNTER, (value,)))

    carried = [x.type, _COUNTER]
    start = number(0)
    test = b.open_region(carried)
    tested = test.close(
        b.emit("tosa.greater", (number(b.choices.below(3)), test.arguments[1]), "i1")
    )
    body = b.open_region(carried)
    state, counter = body.arguments
    stepped = body.close(_body(b, state), b.emit("tosa.add", (counter, number(1)), "i32"))
    return b.add(name, (x, start), carried, {}, (tested, stepped))[0]


@generates("variable variable_write variable_read", weight=1, types_of="tosa.variable_write")
def variable(b: Builder, name: str, x: Value, types: Signature) -> Value:
    symbol, sizes, element = f"v{len(b.globals)}", sizes_of(x), element_of(x)
    declaration: dict[str, Attribute] = {
        "sym_name": symbol,
        "var_shape": shape_data(sizes),
        "type": TypeAttr(element),
    }
    initialized = b.choices.percent(60)
    if initialized:
        declaration["initial_value"] = sample(sizes, storage(element), "small", b.choices.below(9))
    b.globals.append(Op("tosa.variable", (), (), declaration))
    if not initialized or b.choices.percent(70):
        b.add("tosa.variable_write", (x,), [], {"name": symbol})
    return b.add("tosa.variable_read", (), [x.type], {"name": symbol})[0]


@generates("custom", weight=1, types_of="tosa.reverse")
def custom(b: Builder, name: str, x: Value, types: Signature) -> Value:
    attributes = {"operator_name": "op", "domain_name": "test", "implementation_attrs": ""}
    results = [x.type, Tensor(b.sizes(2), element_of(x))][: b.choices.between(1, 2)]
    return b.add(name, (x,) * b.choices.between(1, 2), results, attributes)[0]
