"""The element types outside the spec that front ends emit, as opposed to those only fuzzers do."""

from ir.attributes import TypeAttr
from ir.elements import describe
from ir.program import Op
from ir.types import ShapeType, Tensor, Type
from oracles.spec.operators import OPERATORS
from oracles.spec.signatures import SPEC_ELEMENTS

_NARROWED = {"i64": "i32", "f64": "f32"}


def _counterpart(element: str) -> str:
    """The spec's type that this one is a wider, unsigned or quantized form of."""
    described = describe(element)
    if described.kind in ("unsigned", "quantized"):
        element = f"i{described.bits}"
    return _NARROWED.get(element, element)


def _element(type: Type) -> str:
    if isinstance(type, ShapeType):
        return "shape"
    return _counterpart(type.element if isinstance(type, Tensor) else type)


def has_front_end_types(op: Op) -> bool:
    """Whether the spec lists the operator's types once each is replaced by its counterpart.

    A front end may also cast between any two types.
    """
    if (operator := OPERATORS.get(op.name)) is None or operator.family == "builtin":
        return True
    elements = [_element(value.type) for value in op.operands + op.results]
    if op.name == "tosa.cast" or not operator.signatures:
        return SPEC_ELEMENTS.issuperset(elements)
    if operator.variadic:
        elements = [*dict.fromkeys(elements[:-1]), *elements[-1:]]
    given = op.attributes.get("acc_type")
    accumulator = _element(given.type) if isinstance(given, TypeAttr) else None
    return any(
        signature.accumulator in (None, accumulator)
        for signature in operator.by_elements.get(tuple(elements), ())
    )
