"""The rules that all operators share, around each one's own: counts, kinds, types and sizes."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ir.attributes import TypeAttr
from ir.elements import describe
from ir.program import Op
from ir.types import Shape, ShapeType, Tensor, Type
from oracles.spec.blocks import check_whole_blocks
from oracles.spec.definition import Operator
from oracles.spec.mx import BLOCK_SCALED, is_known
from oracles.spec.rules import restriction, structure
from oracles.spec.shapes import least_count, show, show_type
from oracles.spec.signatures import ALWAYS, DRAFT_ELEMENTS, SPEC_ELEMENTS, Signature, alike
from oracles.spec.site import LEVEL_RANK, Site, Unmodelled
from oracles.spec.target import LEVELS, Version

OPERAND_COUNT = structure("op.operand-count", "An operator has its number of operands")
RESULT_COUNT = structure("op.result-count", "An operator has its number of results")
VALUE_KIND = structure("op.value-kind", "Tensors and shapes stand where the operator takes them")
ZERO_SIZE = structure("tensor.zero-size", "No size of a tensor is 0")
NEGATIVE_SIZE = structure("tensor.negative-size", "No size of a tensor is negative")
SAME_ELEMENT = structure("types.same-element", "Values that share an element type do so")
COMBINATION = restriction("types.combination", "The spec lists the combination of element types")
ACCUMULATOR = restriction("types.accumulator", "The spec lists the accumulator for these types")
PROFILE = restriction("types.profile", "The target's profiles and extensions cover the types")
TENSOR_SIZE = restriction(
    "level.tensor-size", "The bytes of a tensor are within the level", Version.V1_0
)

# Far beyond every level. They keep the work, and the numbers in messages, small.
_HIGHEST_RANK = 128
_LONGEST_SHAPE = 4096
_ELEMENTS = {
    Version.V0_80: SPEC_ELEMENTS - {"f8E4M3FN", "f8E5M2"},
    Version.V1_0: SPEC_ELEMENTS,
    Version.DRAFT: SPEC_ELEMENTS | DRAFT_ELEMENTS,
}
_STRICTEST = LEVELS["8k"]


class _Reading(NamedTuple):
    shape: Shape | None
    element: str
    ordinary: bool  # a tensor or shape that no rule on single types can fault


def _byte_size(shape: Shape | None, element: str) -> int:
    return least_count(shape) * max(describe(element).bits // 8, 1)


@lru_cache(maxsize=16384)
def _read(type: Type) -> _Reading:
    if isinstance(type, ShapeType):
        return _Reading((type.rank,), "shape", 0 <= type.rank <= _LONGEST_SHAPE)
    if isinstance(type, str):
        return _Reading((), type, False)
    sizes = type.shape or ()
    ordinary = (
        is_known(type.element)
        and type.element not in BLOCK_SCALED
        and len(sizes) <= _STRICTEST.rank
        and all(size is None or size > 0 for size in sizes)
        and _byte_size(sizes, type.element) <= _STRICTEST.size
    )
    return _Reading(type.shape, type.element, ordinary)


def examine(site: Site, operator: Operator, op: Op) -> None:
    """Applies every rule. Raises `Broken` or `Unmodelled` where it cannot go on."""
    shape = apply_rules(site, operator, op, [value.type for value in op.operands + op.results])
    if operator.family == "builtin":
        return
    if not site.ordinary:
        for each, element in zip(site.shapes, site.elements, strict=False):
            check_level(site, each, element)
    if shape != site.declared and op.results:
        check_level(site, shape, site.elements[site.operand_count])
    if not site.types_refused:
        check_signature(site, operator, site.listed)


def apply_rules(
    site: Site, operator: Operator, op: Op, types: Sequence[Type], has_results: bool = True
) -> Shape | None:
    """The shape of an operation's results, given the types of its operands and then results.

    Leaves out the rules on which types and sizes a target supports.
    """
    site.op, site.has_results = op, has_results
    site.value, site.second_result, site.types_refused = None, None, False
    site.operand_count = count = len(op.operands)
    site.shapes = shapes = []
    site.elements = elements = []
    all_ordinary = True
    for type in types:
        shape, element, ordinary = _read(type)
        shapes.append(shape)
        elements.append(element)
        if not ordinary:
            all_ordinary = False
    site.declared = shapes[count] if len(shapes) > count else None

    # A listed combination settles the counts, the kinds and the tied element types at once.
    listed = operator.by_elements.get(tuple(elements))
    if listed is None or len(listed[0].operands) != count or not all_ordinary:
        _check_form(site, operator, types)
        if operator.variadic and has_results:
            listed = operator.by_elements.get((*dict.fromkeys(elements[:-1]), elements[-1]))
    site.listed, site.ordinary = listed, all_ordinary
    if op.attributes and not operator.attributes.issuperset(op.attributes):
        for key in unknown_attributes(operator, op):
            site.doubt(f"the attribute {key}")
    return operator.rules(site)


def unknown_attributes(operator: Operator, op: Op) -> list[str]:
    """Any of these may change what it means. One with a dialect's prefix is a mere annotation."""
    if operator.family == "builtin":
        return []
    return [key for key in op.attributes if key not in operator.attributes and "." not in key]


def _check_form(site: Site, operator: Operator, types: Sequence[Type]) -> None:
    if operator.is_old_form and operator.is_old_form(site.op):
        raise Unmodelled(f"{operator.name} in an older form")
    for type, element in zip(types, site.elements, strict=True):
        if isinstance(type, ShapeType):
            if not _read(type).ordinary:
                raise Unmodelled(show_type(type))
        elif not is_known(element):
            raise Unmodelled(element)
        elif isinstance(type, Tensor) and len(type.shape or ()) > _HIGHEST_RANK:
            site.fail(LEVEL_RANK, f"a tensor's rank is above {_HIGHEST_RANK}")
    if operator.family == "builtin":
        return
    if operator.signatures:
        _check_positions(site, operator, types)
    elif wrong := [type for type in types if not isinstance(type, Tensor)]:
        site.fail(VALUE_KIND, f"{show_type(wrong[0])} stands where a tensor belongs")
    for type in types:
        if isinstance(type, Tensor):
            check_sizes(site, type.shape)
            if type.element in BLOCK_SCALED:
                check_whole_blocks(site, type.shape)


def _check_positions(site: Site, operator: Operator, types: Sequence[Type]) -> None:
    count = site.operand_count
    model = operator.form(count)
    operands = model.operands * max(count, 1) if operator.variadic else model.operands
    if count != len(operands):
        site.fail(OPERAND_COUNT, f"it has {count} operands, not {len(operands)}")
    if site.has_results and len(types) - count != len(model.results):
        site.fail(RESULT_COUNT, f"it has {len(types) - count} results, not {len(model.results)}")
    for type, expected in zip(types, operands + model.results, strict=False):
        if isinstance(type, ShapeType) != (expected == "shape") or (
            isinstance(type, str) and not operator.scalars
        ):
            kind = "a shape" if expected == "shape" else "a tensor"
            site.fail(VALUE_KIND, f"{show_type(type)} stands where {kind} belongs")
    positions = range(len(types)) if operator.variadic else model.tied
    tied = [site.elements[index] for index in positions if index < len(types)]
    for element in tied[1:]:
        if not alike(tied[0], element):
            site.fail(SAME_ELEMENT, f"{tied[0]} and {element} should be one element type")


def check_counts(site: Site, operands: int, results: int) -> None:
    """For operators whose signatures do not settle the counts."""
    if site.operand_count != operands:
        site.fail(OPERAND_COUNT, f"it has {site.operand_count} operands, not {operands}")
    if site.has_results and len(site.op.results) != results:
        site.fail(RESULT_COUNT, f"it has {len(site.op.results)} results, not {results}")


def check_sizes(site: Site, shape: Shape | None) -> None:
    for size in shape or ():
        if size is not None and size < 1:
            site.fail(NEGATIVE_SIZE if size else ZERO_SIZE, f"a tensor has the shape {show(shape)}")


def check_level(site: Site, shape: Shape | None, element: str) -> None:
    if shape is not None and element != "shape":
        site.within(LEVEL_RANK, "a tensor's rank", len(shape), site.limits.rank)
        size = min(_byte_size(shape, element), 2**128)
        site.within(TENSOR_SIZE, "a tensor's size in bytes", size, site.limits.size)


def check_signature(site: Site, operator: Operator, listed: list[Signature] | None) -> None:
    """Looks among the signatures that have the operation's element types for one that holds."""
    target = site.target
    if not operator.signatures:
        if outside := [each for each in site.elements if each not in _ELEMENTS[target.version]]:
            site.report(COMBINATION, f"the spec has no element type {outside[0]}")
        return
    closest, in_draft = None, False
    wrong_accumulator = None
    for signature in listed or ():
        if signature.era is not ALWAYS and not signature.era.includes(
            target.version, target.release
        ):
            in_draft |= signature.era.first is Version.DRAFT
            continue
        if signature.accumulator:
            given = site.attribute("acc_type", TypeAttr).type
            if given != signature.accumulator:
                wrong_accumulator = given
                continue
        if signature.needs <= target.features:
            return
        if not closest or len(signature.lacks(target)) <= len(closest.lacks(target)):
            closest = signature
    count = site.operand_count
    types = f"({', '.join(site.elements[:count])}) -> ({', '.join(site.elements[count:])})"
    if closest:
        site.report(PROFILE, f"{types} needs {' and '.join(sorted(closest.lacks(target)))}")
    elif wrong_accumulator:
        site.report(ACCUMULATOR, f"{types} cannot accumulate in {show_type(wrong_accumulator)}")
    elif operator.is_draft and target.version < Version.DRAFT:
        site.needs_draft("the operator")
    elif in_draft and target.version is Version.V1_0:
        site.report(COMBINATION, f"the spec does not list {types} before {Version.DRAFT}")
    else:
        site.report(COMBINATION, f"the spec does not list {types}")
