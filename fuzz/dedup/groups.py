"""Which findings one patch would probably mend. Groups tidy lists and reports, and mute nothing."""

from collections.abc import Iterable

from corpus.records import Reproducer
from fuzz.dedup.circumstances import Circumstance, Reading, failure_summary, is_past_tosa, read
from ir.elements import describe
from ir.types import Tensor
from oracles.diagnostics import split_operator
from oracles.kinds import Kind
from oracles.passes import is_lowering
from oracles.spec.operators import OPERATORS

# Operators, or families of them, whose code differs in one instruction.
_TWINS = {
    "comparison": "comparisons",
    "fft": "FFTs",
    "variable": "variables",
    "shape": "shape operators",
    "control_flow": "control flow",
    **dict.fromkeys(("tosa.conv2d", "tosa.conv3d"), "convolutions"),
    **dict.fromkeys(("tosa.reduce_max", "tosa.reduce_min"), "tosa.reduce_max and reduce_min"),
    **dict.fromkeys(("tosa.maximum", "tosa.minimum"), "tosa.maximum and minimum"),
}
# Those that share the code that deals with shapes, though each has arithmetic of its own.
_SHAPED_ALIKE = {
    "conv": "convolutions",
    "pool": "pools",
    "reduction": "reductions",
    **dict.fromkeys(
        ("unary", "activation", "binary", "comparison", "select", "tosa.cast"),
        "elementwise operators",
    ),
}
# One guard or conversion in a pass would mend these for every operator.
_FOR_THE_WHOLE_PASS = {
    Circumstance.UNRANKED: "unranked types",
    Circumstance.RESOURCE: "dense_resource constants",
    Circumstance.STRANGE_TYPES: "types outside the spec",
}
_DYNAMIC = (Circumstance.DYNAMIC_BATCH, Circumstance.DYNAMIC)
_FOR_ONE_OPERATOR = {
    Circumstance.RANK_ZERO: "rank 0",
    Circumstance.VARIABLE_PARAMETER: "parameters that are not constant",
    **dict.fromkeys((*_DYNAMIC, Circumstance.PLACEHOLDER), "dynamic sizes"),
    Circumstance.OVER_LIMIT: "sizes beyond the level",
    Circumstance.FRONT_END_TYPES: "types outside the spec",
}
# A validator checks these in one place for all operators.
_SHARED_RULES = ("level.", "types.", "operand.", "parameter.", "tensor.")


def operator_groups(ops: Iterable[str], *, by_shapes: bool) -> str:
    """Names the operators, with one name for those that a compiler handles in one place."""
    tables = (_SHAPED_ALIKE, _TWINS) if by_shapes else (_TWINS,)

    def group(name: str) -> str:
        keys = (name, OPERATORS[name].family if name in OPERATORS else name)
        return next((table[key] for table in tables for key in keys if key in table), name)

    return ", ".join(sorted(set(map(group, ops)))) or "the input"


def group_of(reproducer: Reproducer) -> str:
    """The group's name, such as "tosa-to-linalg: unranked types"."""
    place = reproducer.pass_name or "verifier"
    if reproducer.kind is Kind.MISSING_CHECK:
        rule = reproducer.rule or ""
        if reproducer.pass_name and (rule.startswith(_SHARED_RULES) or ".inferred-" in rule):
            return f"{place}: missing checks of {'-1 sizes' if '.inferred-' in rule else rule}"
        return _missing_checks(place, reproducer.ops)
    if is_past_tosa(reproducer):  # Many operators give the same loops.
        return f"{place}: {reproducer.kind.replace('-', ' ')}"
    reading = read(reproducer)
    circumstance = reading.circumstance
    if circumstance.is_about_shapes and reading.has_variable_parameter:
        # Code that misreads such a parameter may only show it on some shapes.
        circumstance = Circumstance.VARIABLE_PARAMETER
    if circumstance is Circumstance.INVALID:  # Once the verifier rejects it, no pass will see it.
        return _missing_checks("verifier", reproducer.ops)
    if circumstance is Circumstance.RESOURCE_PARAMETER:  # All parameters are read in one way.
        return "dense_resource constants as parameters"
    if circumstance is Circumstance.FRONT_END_TYPES and reproducer.kind is Kind.INVALID_OUTPUT:
        circumstance = Circumstance.STRANGE_TYPES  # The pass has no code for any of them.
    breaks_down = reproducer.pass_name and reproducer.kind is not Kind.WRONG_RESULT
    if breaks_down and circumstance in _FOR_THE_WHOLE_PASS:
        return f"{place}: {_FOR_THE_WHOLE_PASS[circumstance]}"
    cause = (_FOR_THE_WHOLE_PASS | _FOR_ONE_OPERATOR).get(circumstance)
    if circumstance in _DYNAMIC and _is_a_fold(reproducer, reading):
        return f"{place}: folds with dynamic sizes"
    by_shapes = circumstance.is_about_shapes or circumstance is Circumstance.UNRANKED
    ops = operator_groups(reproducer.ops, by_shapes=by_shapes)
    return (
        f"{place}: {ops} with {cause}" if cause else f"{place}: {_plain(reproducer, reading, ops)}"
    )


def _missing_checks(place: str, ops: Iterable[str]) -> str:
    return f"{place}: missing checks of {operator_groups(ops, by_shapes=True)}"


def _is_a_fold(reproducer: Reproducer, reading: Reading) -> bool:
    """It makes a constant, or gives a value of another type than the one that it replaces."""
    if not reproducer.pass_name or is_lowering(reproducer.pass_name):
        return False
    if reading.on_constants:
        return True
    built, _ = split_operator(failure_summary(reproducer).partition(": ")[2])
    return reproducer.kind is Kind.INVALID_OUTPUT and built in (None, "tosa.const")


def _plain(reproducer: Reproducer, reading: Reading, ops: str) -> str:
    """With nothing unusual to go by, only like failures are grouped."""
    if reproducer.kind is not Kind.WRONG_RESULT:
        return f"{reproducer.kind.replace('-', ' ')} on {ops}"
    types = [value.type for value in reading.data if isinstance(value.type, Tensor)]
    is_float = any(describe(type.element).kind == "float" for type in types)
    return f"wrong {'float' if is_float else 'integer'} results of {ops}"
