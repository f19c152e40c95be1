"""Constants, identity, variables and custom operators."""

from ir.attributes import Dense, Raw, TypeAttr
from ir.elements import describe
from ir.elided import elided_type, is_elided
from ir.literals import print_type
from ir.types import Shape, Tensor
from oracles.spec.accuracy import flushable
from oracles.spec.definition import OPERATORS, evaluates, operator
from oracles.spec.elementwise import same_shape
from oracles.spec.examination import (
    SAME_ELEMENT,
    check_counts,
    check_level,
    check_signature,
    check_sizes,
)
from oracles.spec.mx import OPAQUE
from oracles.spec.rules import error_if, require, structure
from oracles.spec.shapes import compatible, merge, show_type
from oracles.spec.signatures import (
    FLOATS,
    FP8,
    FROM_1_0,
    INTEGERS,
    MX_PARTS,
    ONLY_0_80,
    Signature,
    alike,
    of_blocks,
    table,
)
from oracles.spec.site import Site, Unmodelled
from oracles.spec.values import (
    Result,
    Unsupported,
)

INT4_RANGE = require("const.int4-range", "No value of i4 is -8", runtime=True)
CONST_SHAPE = structure("const.result-shape", "The result has the shape of the values")
UNDECLARED = error_if("variable.undeclared", "A variable is declared before it is used")
REDECLARED = error_if("variable.redeclared", "A variable is declared once")
VARIABLE_TYPE = error_if("variable.type", "What is read or written has the variable's type")
INITIAL_VALUE = error_if("variable.initial-value", "An initial value has the variable's type")

_ANY_DATA = {"any_profile": f"i1 {INTEGERS}", **FLOATS, **FP8, "int64": "i64"}
_WEIGHTS_AND_SUMS = {"int4": "i4", "int16": "i48"}


@operator(
    "const",
    "constant",
    table("-> A", **_ANY_DATA, **_WEIGHTS_AND_SUMS, **MX_PARTS) + of_blocks("-> A"),
    attributes="values",
)
def const(site: Site) -> Shape | None:
    if isinstance(unread := site.op.attributes.get("values"), Raw):
        if " : tensor<*x" in unread.text:
            site.fail(CONST_SHAPE, "the values have no rank")
        if not (elided_type(site.op) or _holds_opaque(site, unread)):
            site.doubt("values that cannot be read")
        return site.declared
    site.value = values = site.attribute("values", Dense)
    shape, element = values.type
    if site.elements and element != site.elements[0] and not alike(element, site.elements[0]):
        site.fail(SAME_ELEMENT, f"the values are {element}, but the result is {site.elements[0]}")
    if shape != site.declared:
        site.doubt("a result vaguer than its values")
    if element == "i4" and -8 in values.values:
        site.report(INT4_RANGE, "a value is -8")
    return site.gives(CONST_SHAPE, shape)


def _holds_opaque(site: Site, values: Raw) -> bool:
    """Data of one of the dialect's own types is not read, so only its type can be checked."""
    types = [value.type for value in site.op.results]
    return (
        bool(types)
        and site.elements[0] in OPAQUE
        and values.text.endswith(f" : {print_type(types[0])}")
    )


@evaluates("const arith.constant")
def evaluate_const(site: Site) -> Result:
    if site.value is None:
        raise Unsupported("its values cannot be read")
    shape, element = site.value.type
    if element != site.elements[0] and alike(element, site.elements[0]):
        return Result.of(Dense(Tensor(shape, site.elements[0]), site.value.values))
    return flushable(Result.of(site.value))


operator(
    "identity",
    "identity",
    table("T -> T", **_ANY_DATA)
    + table("T -> T", FROM_1_0, **_WEIGHTS_AND_SUMS)
    + of_blocks("T -> T"),
)(same_shape)


def _stored(pattern: str) -> tuple[Signature, ...]:
    """TOSA 0.80 lets a variable have any type."""
    return table(pattern, variable_and_pro_int="i8", variable_and_pro_fp="f16 f32") + table(
        pattern, ONLY_0_80, any_profile="i1 i16 i32 bf16"
    )


def variable_name(site: Site) -> str:
    return site.attribute("sym_name" if "sym_name" in site.op.attributes else "name", str)


@operator(
    "variable", "variable", attributes="sym_name sym_visibility name var_shape type initial_value"
)
def variable(site: Site) -> Shape | None:
    check_counts(site, 0, 0)
    name, element = variable_name(site), site.attribute("type", TypeAttr).type
    sizes = site.attribute("var_shape", Dense)
    if not isinstance(element, str) or describe(element).kind == "other":
        raise Unmodelled(f"a variable of {show_type(element)}")
    rank = sizes.type.shape[0] if sizes.type.shape else None
    if rank is None or rank > 4096 or describe(sizes.type.element).kind == "float":
        raise Unmodelled("tosa.variable with this form of var_shape")
    written = sizes.values * rank if len(sizes.values) == 1 else sizes.values
    type = Tensor(tuple(None if size < 0 else int(size) for size in written), element)
    if name in site.variables:
        site.report(REDECLARED, f"@{name} is declared again")
    site.variables.setdefault(name, type)
    check_sizes(site, type.shape)
    check_level(site, type.shape, element)
    data = site.op.attributes.get("initial_value")
    if data is not None and not is_elided(data, type):
        initial = site.attribute("initial_value", Dense).type
        if not (alike(initial.element, element) and compatible(initial.shape, type.shape)):
            site.report(INITIAL_VALUE, f"@{name} is {show_type(type)}, not {show_type(initial)}")
    # A variable may have the types that can be read from one.
    reader, site.elements = OPERATORS["tosa.variable_read"], [element]
    check_signature(site, reader, reader.by_elements.get((element,)))
    site.types_refused = True
    return None


@operator("variable_read", "variable", _stored("-> A"), attributes="name")
@operator("variable_write", "variable", _stored("A ->"), attributes="name")
def access(site: Site) -> Shape | None:
    name = variable_name(site)
    if not site.shapes:
        return None
    used, type = Tensor(site.shapes[0], site.elements[0]), site.variables.get(name)
    if type is None:
        site.fail(UNDECLARED, f"@{name} is not declared")
    if not (alike(used.element, type.element) and compatible(used.shape, type.shape)):
        site.fail(VARIABLE_TYPE, f"@{name} is {show_type(type)}, not {show_type(used)}")
    return merge(used.shape, type.shape)


@operator("custom", "custom", attributes="operator_name domain_name implementation_attrs")
def custom(site: Site) -> Shape | None:
    for name in ("operator_name", "domain_name", "implementation_attrs"):
        site.attribute(name, str)
    site.list_size(max(site.operand_count, len(site.op.results)))
    return site.declared
