"""The operators of MLIR's tensor, arith and func dialects that surround TOSA programs.

The spec does not cover them, so their rules hold only what a meaning needs. Where a dialect may
ask for more, such as types that are no vaguer than they need be, the answer is unknown.
"""

import re

from ir.attributes import Array, Dense, Raw, Scalar
from ir.elements import describe
from ir.elided import elided_type
from ir.types import Shape, Tensor, Type
from oracles.spec.accuracy import converted
from oracles.spec.definition import evaluates, operator
from oracles.spec.examination import SAME_ELEMENT, VALUE_KIND, check_counts
from oracles.spec.lazy import NDArray, np
from oracles.spec.operators.binary import truncated_quotient
from oracles.spec.operators.conversion import to_float
from oracles.spec.rules import require, structure
from oracles.spec.shapes import (
    compatible,
    is_static,
    least_count,
    same_count_possible,
    show,
    show_type,
    with_size,
)
from oracles.spec.site import Site, Unmodelled
from oracles.spec.values import (
    Result,
    Unpredictable,
    Unsupported,
    concrete,
    moved,
    tensor,
    unsigned,
    wrapped,
)

SHAPES = structure("builtin.shapes", "The shapes of a tensor or arith operator agree")
CALL = structure("builtin.call", "A call has the types of the function that it names")
INDEX = require("builtin.index", "An index or a size is within its range", runtime=True)

_DYNAMIC = -(2**63)
_UFUNCS = {
    "addi": "add",
    "subi": "subtract",
    "muli": "multiply",
    "andi": "bitwise_and",
    "ori": "bitwise_or",
    "xori": "bitwise_xor",
    "maxsi": "maximum",
    "minsi": "minimum",
}
_ARITHMETIC = " ".join(f"arith.{name}" for name in (*_UFUNCS, "divsi", "divui", "remsi", "remui"))
_CASTS = (
    "arith.index_cast arith.index_castui arith.extsi arith.extui arith.trunci arith.extf"
    " arith.truncf arith.sitofp arith.uitofp"
)


def _form(site: Site, kinds: str) -> None:
    """One letter for each operand and then the result: a tensor, a scalar or an index."""
    check_counts(site, len(kinds) - 1, 1)
    values = site.op.operands + site.op.results
    for (_, type), kind in zip(values, kinds, strict=False):
        if not (isinstance(type, Tensor) if kind == "t" else isinstance(type, str)) or (
            kind == "i" and type != "index"
        ):
            site.fail(VALUE_KIND, f"{show_type(type)} is not of the kind that belongs there")


def _keeps_element(site: Site, count: int = 1) -> None:
    elements = set(site.elements[:count] + site.elements[site.operand_count :])
    if len(elements) > 1:
        site.fail(SAME_ELEMENT, f"{' and '.join(sorted(elements))} should be one element type")


def _index(site: Site, operand: int) -> int | None:
    values = site.data(operand)
    return int(values[0]) if values else None


@operator("arith.constant", "builtin")
def constant(site: Site) -> Shape | None:
    check_counts(site, 0, 1)
    if elided_type(site.op):
        return site.declared
    value = site.op.attributes.get("value")
    type: Type
    if isinstance(value, Scalar | bool):
        value = site.attribute("value", Scalar)
        type, site.value = value.element, Dense(Tensor((), value.element), (value.value,))
    else:
        site.value = site.attribute("value", Dense)
        type = site.value.type
    if site.op.results and site.op.results[0].type != type:
        site.doubt("a result that is not of its value's type")
    elif describe(site.value.type.element).kind in ("unsigned", "quantized"):
        site.doubt("a type that has a sign")
    return site.gives(SHAPES, site.value.type.shape)


@operator(_ARITHMETIC, "builtin")
def integer_arithmetic(site: Site) -> Shape | None:
    if any(isinstance(value.type, Tensor) for value in site.op.operands):
        raise Unmodelled(f"{site.op.name} on tensors")
    _form(site, "sss")
    _keeps_element(site, 2)
    if describe(site.elements[0]).kind not in ("int", "index", "bool"):
        raise Unmodelled(f"{site.op.name} on {site.elements[0]}")
    return ()


@evaluates(_ARITHMETIC)
def evaluate_arithmetic(site: Site, x: Result, y: Result) -> Result:
    name, element = site.op.name.removeprefix("arith."), x.type.element
    if "overflowFlags" in site.op.attributes and "none" not in str(
        site.op.attributes["overflowFlags"]
    ):
        raise Unsupported("overflow flags")
    read = unsigned if name.endswith("ui") else _signed
    a, b = (np.asarray(read(each)).astype(object) for each in (x, y))
    if name[:3] not in ("div", "rem"):
        return wrapped(element, getattr(np, _UFUNCS[name])(a, b))
    if b == 0 or (b == -1 and a == -(2 ** (describe(element).bits - 1))):
        raise Unpredictable("a division by zero, or one that overflows")
    quotient = truncated_quotient(a, b)
    return wrapped(element, quotient if name.startswith("div") else a - quotient * b)


def _signed(x: Result) -> NDArray:
    """To arith, a true i1 is -1."""
    return -x.values if x.type.element == "i1" else x.values


@operator(_CASTS, "builtin")
def scalar_cast(site: Site) -> Shape | None:
    if any(isinstance(value.type, Tensor) for value in site.op.operands):
        raise Unmodelled(f"{site.op.name} on tensors")
    _form(site, "ss")
    source, target = describe(site.elements[0]), describe(site.elements[-1])
    kinds = tuple("int" if each.kind == "bool" else each.kind for each in (source, target))
    match site.op.name.removeprefix("arith."):
        case "index_cast" | "index_castui":
            sound = set(kinds) == {"int", "index"}
        case "sitofp" | "uitofp":
            sound = kinds == ("int", "float")
        case name:
            widens = target.bits - source.bits if "ext" in name else source.bits - target.bits
            sound = widens > 0 and set(kinds) == {"float" if name.endswith("f") else "int"}
    if site.op.results and not sound:
        raise Unmodelled(f"{site.op.name} from {site.elements[0]} to {site.elements[1]}")
    return ()


@evaluates(_CASTS)
def evaluate_scalar_cast(site: Site, x: Result) -> Result:
    element = site.elements[-1]
    if x.is_float:
        return converted(element, x)
    values = unsigned(x) if "ui" in site.op.name else _signed(x)
    return (to_float if describe(element).kind == "float" else wrapped)(element, values)


@operator("tensor.cast", "builtin")
def cast(site: Site) -> Shape | None:
    _form(site, "tt")
    _keeps_element(site)
    return site.gives(SHAPES, site.shapes[0])


@operator("tensor.dim", "builtin")
def dim(site: Site) -> Shape | None:
    _form(site, "tii")
    shape, axis = site.shapes[0], _index(site, 1) or 0
    if axis < 0 or (shape is not None and axis >= len(shape)):
        site.report(INDEX, f"axis {axis} is outside {show(shape)}")
    return ()


@evaluates("tensor.dim")
def evaluate_dim(site: Site, x: Result, axis: Result) -> Result:
    return tensor("index", np.array(x.values.shape[axis.values.item()]))


@operator("tensor.extract", "builtin")
def extract(site: Site) -> Shape | None:
    rank = max(site.operand_count - 1, 0)
    _form(site, f"t{'i' * rank}s")
    _keeps_element(site)
    if site.shapes[0] is None:
        site.doubt("an unranked operand")
    for axis, size in enumerate(site.ranked(0, rank)):
        index = _index(site, axis + 1) or 0
        if index < 0 or (size is not None and index >= size):
            site.report(INDEX, f"index {index} is outside a size of {size}")
    return ()


@evaluates("tensor.extract")
def evaluate_extract(site: Site, x: Result, *indices: Result) -> Result:
    return moved(lambda values: values[tuple(index.values.item() for index in indices)], x)


@operator("tensor.from_elements", "builtin")
def from_elements(site: Site) -> Shape | None:
    count = site.operand_count
    _form(site, f"{'s' * count}t")
    _keeps_element(site, count)
    if not same_count_possible((count,), site.declared):
        site.fail(SHAPES, f"{count} elements cannot fill {show(site.declared)}")
    if is_static(site.declared):
        return site.declared
    site.doubt("a result that is not static")
    return (count,) if compatible((count,), site.declared) else site.declared


@evaluates("tensor.from_elements")
def evaluate_from_elements(site: Site, *elements: Result) -> Result:
    if not elements:
        return tensor(site.elements[-1], np.zeros(concrete(site.declared)))
    return moved(lambda *values: np.reshape(values, concrete(site.declared)), *elements)


def _fill(site: Site, shape: Shape, first: int) -> Shape:
    """The shape with its unknown sizes taken from the operands, from the first one on."""
    if shape.count(None) != site.operand_count - first:
        site.doubt("sizes that do not match its dynamic ones")
        return shape
    given = [_index(site, index) for index in range(first, site.operand_count)]
    if any(size is not None and size < 0 for size in given):
        site.fail(INDEX, f"the sizes are {show(given)}")
    sizes = iter(given)
    return tuple(next(sizes) if size is None else size for size in shape)


@operator("tensor.empty", "builtin")
def empty(site: Site) -> Shape | None:
    _form(site, f"{'i' * site.operand_count}t")
    if site.declared is None:
        site.doubt("an unranked result")
        return None
    return _fill(site, site.declared, 0)


@evaluates("tensor.empty")
def evaluate_empty(site: Site, *sizes: Result) -> Result:
    return tensor(site.elements[-1], np.zeros(concrete(site.declared)))._replace(unset=True)


@operator("tensor.reshape", "builtin")
def reshape(site: Site) -> Shape | None:
    _form(site, "ttt")
    _keeps_element(site)
    (rank,) = site.ranked(1, 1)
    if describe(site.elements[1]).kind not in ("int", "index") or (rank or 0) > 4096:
        raise Unmodelled("tensor.reshape with this type of shape")
    if site.shapes[1] is None or (rank is None and site.declared is not None):
        site.doubt("a shape of unknown length")
    shape = site.gives(SHAPES, None if rank is None else (None,) * rank)
    if is_static(site.shapes[0]) and is_static(shape) and not _same_count(site, shape):
        site.fail(SHAPES, f"{show(site.shapes[0])} cannot become {show(shape)}")
    if rank is not None and site.data(1):
        sizes = site.sizes(1)
        if min(site.data(1)) < 0 or not (compatible(sizes, shape) and _same_count(site, sizes)):
            site.fail(INDEX, f"{show(site.shapes[0])} cannot become {show(sizes)} as {show(shape)}")
        return sizes
    return shape


def _same_count(site: Site, shape: Shape | None) -> bool:
    return same_count_possible(site.shapes[0], shape)


def _groups(site: Site, rank: int | None) -> list[slice]:
    """The runs of axes, of the side with the greater rank, that each make one axis."""
    text = site.attribute("reassociation", Raw).text
    groups = [re.findall(r"-?\d{1,18}", group) for group in re.findall(r"\[([^][]+)\]", text)]
    axes = [int(axis) for group in groups for axis in group]
    if axes != list(range(len(axes) if rank is None or not axes else rank)):
        site.fail(SHAPES, f"{text} does not cover {rank} axes in order")
    return [slice(int(group[0]), int(group[-1]) + 1) for group in groups if group]


def _collapsed(site: Site, shape: Shape, groups: list[slice]) -> Shape:
    if not groups and least_count(shape) != 1:
        site.fail(SHAPES, f"{show(shape)} has more elements than a tensor of rank 0")
    return tuple(None if None in shape[run] else least_count(shape[run]) for run in groups)


@operator("tensor.collapse_shape", "builtin")
def collapse_shape(site: Site) -> Shape | None:
    _form(site, "tt")
    _keeps_element(site)
    source = site.shapes[0]
    if source is None:
        raise Unmodelled("tensor.collapse_shape of an unranked tensor")
    shape = _collapsed(site, source, _groups(site, len(source)))
    if shape != site.declared or len(shape) == len(source):
        site.doubt("types that do not follow exactly")
    return site.gives(SHAPES, shape)


@operator("tensor.expand_shape", "builtin")
def expand_shape(site: Site) -> Shape | None:
    _form(site, f"t{'i' * (site.operand_count - 1)}t")
    _keeps_element(site)
    source, shape = site.shapes[0], site.declared
    if "static_output_shape" in site.op.attributes:
        static = site.attribute("static_output_shape", Array).values
        written = tuple(None if size == _DYNAMIC else size for size in static)
        if written != shape:
            site.doubt("types that do not follow exactly")
        shape = site.gives(SHAPES, _fill(site, written, 1))
    if source is None or shape is None:
        raise Unmodelled("tensor.expand_shape with an unranked tensor")
    groups = _groups(site, len(shape))
    if len(_collapsed(site, shape, groups)) != len(source):
        site.fail(SHAPES, f"{show(source)} does not have {len(groups)} axes")
    if len(shape) == len(source) or _collapsed(site, site.declared or shape, groups) != source:
        site.doubt("types that do not follow exactly")
    for size, run in zip(source, groups, strict=True):
        part = shape[run]
        if not same_count_possible((size,), part):
            site.fail(INDEX if site.operand_count > 1 else SHAPES, f"{size} is not {show(part)}")
        if size is not None and part.count(None) == 1:
            rest = size // max(least_count(part), 1)
            shape = with_size(shape, run.start + part.index(None), rest)
    return shape


def callee_name(site: Site) -> str:
    callee = site.op.attributes.get("callee")
    name = callee.text if isinstance(callee, Raw) else site.attribute("callee", str)
    return name.removeprefix("@").strip('"')


@operator("func.call", "builtin")
def call(site: Site) -> Shape | None:
    name = callee_name(site)
    callee = site.functions.get(name)
    if callee is None or len(callee.regions) != 1 or not callee.regions[0].ops:
        raise Unmodelled(f"a call to @{name}, whose body is not here")
    body = callee.regions[0]
    pairs = (site.op.operands, body.arguments), (site.op.results, body.ops[-1].operands)
    for ours, theirs in pairs:
        if len(ours) != len(theirs):
            site.fail(CALL, f"{len(ours)} values stand where @{name} has {len(theirs)}")
        if [value.type for value in ours] != [value.type for value in theirs]:
            site.doubt("types that are not those of the function")
    return site.declared
