"""The features of a case: what is special about each operator's types, sources and options.

Reduction removes every feature that it can, so those of a reduced case are what its bug needs.
"""

import re
from collections.abc import Iterable
from enum import IntFlag, auto
from functools import lru_cache
from typing import NamedTuple

from fuzz.reduction.step import main_ops, parameters_of
from ir.attributes import Dense, Enum
from ir.elements import describe
from ir.program import CONSTANTS, Op
from ir.types import Tensor, Type
from oracles.case import Failure, Observation
from oracles.spec.operators import OPERATORS


class TypeTrait(IntFlag):
    DYNAMIC = auto()
    UNRANKED = auto()
    RANK_ZERO = auto()
    FLOAT = auto()
    SHORT_FLOAT = auto()
    FP8 = auto()
    F64 = auto()
    INTEGER = auto()
    NARROW = auto()
    WIDE = auto()
    BOOL = auto()
    UNSIGNED = auto()
    QUANTIZED = auto()


# An operator's traits are those of its operands' types, then those of its results', then these.
RESULT_SHIFT = len(TypeTrait)
CONSTANT, ALL_CONSTANT, RESOURCE, FROM_ARITH, RUNTIME_PARAMETER, RESOURCE_PARAMETER = (
    1 << 2 * RESULT_SHIFT + bit for bit in range(6)
)
ANY_FLOAT = int(TypeTrait.FLOAT | TypeTrait.FLOAT << RESULT_SHIFT)
_DYNAMIC_OR_UNRANKED = int(TypeTrait.DYNAMIC | TypeTrait.UNRANKED)
ANY_UNRANKED = int(TypeTrait.UNRANKED | TypeTrait.UNRANKED << RESULT_SHIFT)
ANY_DYNAMIC = int(TypeTrait.DYNAMIC | TypeTrait.DYNAMIC << RESULT_SHIFT)
_DEFAULT_MODE = "PROPAGATE"  # The custom syntax leaves it out.
PLAIN_VALUE = "value"
_FLOAT_TRAITS = {
    8: TypeTrait.SHORT_FLOAT | TypeTrait.FP8,
    16: TypeTrait.SHORT_FLOAT,
    64: TypeTrait.F64,
}
_KIND_TRAITS = {"unsigned": TypeTrait.UNSIGNED, "quantized": TypeTrait.QUANTIZED}
# The traits tell these apart better than the rules do.
_TYPE_RULES = frozenset({"types.combination", "types.accumulator"})
_UNUSUAL_TRAITS = {
    "unranked operand": int(TypeTrait.UNRANKED),
    "unranked result": int(TypeTrait.UNRANKED) << RESULT_SHIFT,
    "variable parameter": RUNTIME_PARAMETER,
    "resource": RESOURCE | RESOURCE_PARAMETER,
    "quantized": int(TypeTrait.QUANTIZED) | int(TypeTrait.QUANTIZED) << RESULT_SHIFT,
    "unsigned": int(TypeTrait.UNSIGNED) | int(TypeTrait.UNSIGNED) << RESULT_SHIFT,
    "dynamic size": ANY_DYNAMIC,
    "rank-0 operand": int(TypeTrait.RANK_ZERO),
}


class Features(NamedTuple):
    """Those of one case, or a pattern: what a case must have at least."""

    passes: frozenset[str]
    parts: tuple[tuple[str, int], ...]  # each operator's name and traits
    rules: frozenset[str]  # that the program breaks

    def include(self, pattern: "Features") -> bool:
        return (
            pattern.passes <= self.passes
            and pattern.rules <= self.rules
            and all(
                any(name == wanted and not needed & ~traits for name, traits in self.parts)
                for wanted, needed in pattern.parts
            )
        )


@lru_cache(maxsize=16384)
def type_traits(type: Type) -> int:
    if not isinstance(type, Tensor):
        return 0
    traits = TypeTrait(0)
    if not type.is_static:
        traits |= TypeTrait.DYNAMIC | (TypeTrait.UNRANKED if type.shape is None else 0)
    elif not type.shape:
        traits |= TypeTrait.RANK_ZERO
    kind, bits, _, _ = describe(type.element)
    if kind == "float":
        return int(traits | TypeTrait.FLOAT | _FLOAT_TRAITS.get(bits, 0))
    if kind == "bool":
        return int(traits | TypeTrait.BOOL)
    traits |= TypeTrait.INTEGER | _KIND_TRAITS.get(kind, 0)
    if kind == "int" and bits != 32:
        traits |= TypeTrait.NARROW if bits < 32 else TypeTrait.WIDE
    return int(traits)


def family_of(name: str) -> str:
    return OPERATORS[name].family if name in OPERATORS else name


def traits_of(op: Op, constants: dict[str, Op]) -> int:
    parameters = parameters_of(op.name)
    traits = ALL_CONSTANT if op.operands else 0
    for position, (name, type) in enumerate(op.operands):
        source = constants.get(name)
        if position in parameters:
            if source is None:
                traits |= RUNTIME_PARAMETER | type_traits(type) & _DYNAMIC_OR_UNRANKED
            elif is_resource(source):
                traits |= RESOURCE_PARAMETER
            continue
        traits |= type_traits(type)
        if source is None:
            traits &= ~ALL_CONSTANT
            continue
        traits |= CONSTANT | (FROM_ARITH if source.name == "arith.constant" else 0)
        if is_resource(source):
            traits |= RESOURCE
    for result in op.results:
        traits |= type_traits(result.type) << RESULT_SHIFT
    return traits


def is_resource(constant: Op) -> bool:
    return any(isinstance(data, Dense) and data.resource for data in constant.attributes.values())


def constant_ops(ops: Iterable[Op]) -> dict[str, Op]:
    return {op.results[0].name: op for op in ops if op.name in CONSTANTS and op.results}


def rules_broken(seen: Observation) -> frozenset[str]:
    return frozenset(v.rule.id for v in seen.verdict.violations) - _TYPE_RULES


def parts_of(seen: Observation) -> tuple[tuple[str, int], ...]:
    """The name and traits of each operator that does something, or else of each constant."""
    ops = seen.ops
    constants = constant_ops(ops)
    chosen = main_ops(seen.case.program) or list(constants.values())
    return tuple(dict.fromkeys((op.name, traits_of(op, constants)) for op in chosen))


def features_of(seen: Observation) -> Features:
    passes = frozenset(step.name for step in seen.case.pipeline)
    return Features(passes, parts_of(seen), rules_broken(seen))


def most_unusual_trait(name: str, traits: int) -> tuple[str, int]:
    """The name and bits of the trait that a compiler is likeliest not to have allowed for."""
    if family_of(name) == "control_flow":  # Its condition has rank 0 in any case.
        traits &= ~int(TypeTrait.RANK_ZERO)
    found = ((words, traits & mask) for words, mask in _UNUSUAL_TRAITS.items() if traits & mask)
    return next(found, ("", 0))


def modes_of(seen: Observation) -> list[str]:
    """The enum attributes, and the boolean ones that are set. Each has code of its own."""
    return sorted(
        {
            f"{name}={value.case}" if isinstance(value, Enum) else name
            for op in seen.ops
            for name, value in op.attributes.items()
            if value is True or (isinstance(value, Enum) and value.case != _DEFAULT_MODE)
        }
    )


def difference_class(failure: Failure) -> str:
    """How a result is wrong. A fault with NaNs or infinities is not one with ordinary numbers."""
    if (evidence := failure.evidence) is None or not evidence.actual:
        return ""
    if [r.type for r in evidence.actual] != [r.type for r in evidence.run.expected]:
        return "shape"
    special = re.findall(r"\b(?:nan|inf)\b", evidence.first_difference.lower())
    return max(special, default=PLAIN_VALUE)
