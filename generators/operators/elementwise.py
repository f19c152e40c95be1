"""Operators that work element by element, with broadcasting."""

import math

from generators.builder import Builder, element_of, sizes_of
from generators.registry import generates
from ir.attributes import Attribute, Dense, Scalar
from ir.edit import storage
from ir.elements import describe
from ir.program import Value
from ir.types import Tensor
from oracles.samples import FLAVOURS, Flavour, pool
from oracles.spec.signatures import Signature


def _partner(b: Builder, x: Value, element: str, flavour: Flavour | None = None) -> Value:
    """A tensor that broadcasts with `x`."""
    sizes, choices = sizes_of(x), b.choices
    if choices.percent(40):
        sizes = tuple([choices.pick((1, size if size > 1 else 3)) for size in sizes])
    if b.off_spec_forms and b.scope.release <= 20 and choices.percent(40):
        sizes = sizes[choices.below(len(sizes) + 1) :]
    return b.tensor(sizes, element, flavour)


def _pair(b: Builder, x: Value) -> tuple[Value, Value]:
    other = _partner(b, x, element_of(x))
    return (other, x) if b.choices.percent(35) else (x, other)


@generates("abs bitwise_not logical_not clz ceil floor exp log reciprocal rsqrt identity")
@generates("sin cos erf sigmoid tanh", weight=1)
def unary(b: Builder, name: str, x: Value, types: Signature) -> Value:
    return b.emit(name, (x,), types.results[0])


@generates("cast", weight=10)
def cast(b: Builder, name: str, x: Value, types: Signature) -> Value:
    if b.scope.release >= 24 and describe(element_of(x)).kind == "int" and b.choices.percent(40):
        return b.emit(name, (x,), types.results[0], {"input_unsigned": b.choices.percent(85)})
    return b.emit(name, (x,), types.results[0])


@generates("negate", weight=4)
def negate(b: Builder, name: str, x: Value, types: Signature) -> Value:
    element = element_of(x)
    return b.emit(name, (x, b.zero_point(element), b.zero_point(element)), element)


@generates("add sub equal greater greater_equal", weight=3)
@generates("bitwise_and bitwise_or bitwise_xor logical_and logical_or logical_xor", weight=1)
def binary(b: Builder, name: str, x: Value, types: Signature) -> Value:
    return b.emit(name, _pair(b, x), types.results[0])


@generates("maximum minimum")
def extremum(b: Builder, name: str, x: Value, types: Signature) -> Value:
    return b.emit(name, _pair(b, x), types.results[0], {"nan_mode": b.nan_mode()})


@generates("intdiv", weight=3)
@generates("pow")
def partial(b: Builder, name: str, x: Value, types: Signature) -> Value:
    flavour = b.choices.pick(("positive", *FLAVOURS))
    return b.emit(name, (x, _partner(b, x, element_of(x), flavour)), types.results[0])


@generates("logical_left_shift logical_right_shift arithmetic_right_shift")
def shift(b: Builder, name: str, x: Value, types: Signature) -> Value:
    element, choices = element_of(x), b.choices
    kind, bits, _, _ = describe(element)
    if kind in ("int", "unsigned") and choices.percent(70):
        sizes = sizes_of(x)
        amounts = [choices.pick((1, 0, bits - 1, bits // 2)) for _ in range(2)]
        values = tuple([amounts[index % 2] for index in range(math.prod(sizes))])
        amount = b.holding(Dense(Tensor(sizes, element), values), element)
    else:
        amount = _partner(b, x, element, "positive")
    attributes = {"round": choices.percent(50)} if "arithmetic" in name else {}
    return b.emit(name, (x, amount), element, attributes)


@generates("mul", weight=6)
def mul(b: Builder, name: str, x: Value, types: Signature) -> Value:
    amount = b.choices.pick((0, 0, 0, 1, 2, 7, 31, 32, 63)) if element_of(x) == "i32" else 0
    return b.emit(name, (*_pair(b, x), b.parameter("i8", amount)), types.results[0])


@generates("select", weight=4, main_operand=1)
def select(b: Builder, name: str, x: Value, types: Signature) -> Value:
    condition = _partner(b, x, "i1")
    if "tosa.logical_not" in b.scope.operators and b.choices.percent(15):
        condition = b.emit("tosa.logical_not", (condition,), "i1")
    # Both others broadcast with x, but need not with each other.
    other = b.tensor(b.choices.pick((sizes_of(x), (1,) * len(sizes_of(x)))), element_of(x))
    branches = (other, x) if b.choices.percent(50) else (x, other)
    return b.emit(name, (condition, *branches), element_of(x))


@generates("clamp", weight=5)
def clamp(b: Builder, name: str, x: Value, types: Signature) -> Value:
    element = storage(element_of(x))
    values = pool(element, b.choices.pick(FLAVOURS))
    picked = [b.choices.pick(values), b.choices.pick(values)]
    low, high = sorted([0.0 if math.isnan(value) else value for value in picked])
    attributes: dict[str, Attribute] = {
        "min_val": Scalar(low, element),
        "max_val": Scalar(high, element),
        "nan_mode": b.nan_mode(),
    }
    return b.emit(name, (x,), element_of(x), attributes)


@generates("table")
def table(b: Builder, name: str, x: Value, types: Signature) -> Value:
    length = 256 if describe(element_of(x)).bits == 8 else 513
    lookup = b.tensor((length,), types.operands[1], b.choices.pick(("edge", *FLAVOURS)))
    return b.emit(name, (x, lookup), types.results[0])
