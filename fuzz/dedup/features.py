"""What sets a known bug off, so that it can be recognized or avoided without reducing it again.

A reduced case keeps only the traits that its bug needs. A trigger is those traits.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntFlag, auto
from functools import lru_cache

from fuzz.reduction.step import main_ops, parameters_of
from ir.attributes import Dense
from ir.elements import describe
from ir.program import CONSTANTS, Op
from ir.types import Tensor, Type
from oracles.case import Failure, Observation
from oracles.checks.crash import tells_the_place
from oracles.checks.false_reject import SILENT
from oracles.kinds import Kind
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
_FLOAT_ANYWHERE = int(TypeTrait.FLOAT | TypeTrait.FLOAT << RESULT_SHIFT)
_DYNAMIC_OR_UNRANKED = int(TypeTrait.DYNAMIC | TypeTrait.UNRANKED)
ANY_DYNAMIC = int(TypeTrait.DYNAMIC | TypeTrait.DYNAMIC << RESULT_SHIFT)
# The traits that lead a pass down another path, as opposed to the same one with other numbers.
_ODD_TYPES = _DYNAMIC_OR_UNRANKED | int(TypeTrait.RANK_ZERO | TypeTrait.QUANTIZED)
_ODD_SOURCES = ALL_CONSTANT | RESOURCE | RUNTIME_PARAMETER | RESOURCE_PARAMETER
ODDITIES = _ODD_TYPES | _ODD_TYPES << RESULT_SHIFT | _ODD_SOURCES
_FLOAT_TRAITS = {
    8: TypeTrait.SHORT_FLOAT | TypeTrait.FP8,
    16: TypeTrait.SHORT_FLOAT,
    64: TypeTrait.F64,
}
_KIND_TRAITS = {"unsigned": TypeTrait.UNSIGNED, "quantized": TypeTrait.QUANTIZED}
# The traits tell these apart better than the rules do.
_TYPE_RULES = frozenset({"types.combination", "types.accumulator"})


FOLDING_PASS = "canonicalize"


@dataclass(frozen=True, slots=True)
class Trigger:
    kind: Kind
    key: str  # of the failure
    signature: str  # of the finding; empty for a failure that could not be confirmed
    passes: frozenset[str]
    parts: tuple[tuple[str, int], ...]  # an operator or a family, and the traits that it needs
    rules: frozenset[str]

    @property
    def is_costly(self) -> bool:
        """Whether meeting the bug spoils a batch."""
        return self.kind in (Kind.CRASH, Kind.HANG) or self.key == SILENT

    @property
    def is_bare(self) -> bool:
        """Either the operator always crashes, or the crash needs what no trait describes."""
        is_odd = self.rules or any(traits & ODDITIES for _, traits in self.parts)
        return self.kind is Kind.CRASH and not is_odd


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


def _traits(op: Op, constants: dict[str, Op]) -> int:
    parameters = parameters_of(op.name)
    traits = ALL_CONSTANT if op.operands else 0
    for position, (name, type) in enumerate(op.operands):
        source = constants.get(name)
        if position in parameters:
            if source is None:
                traits |= RUNTIME_PARAMETER | type_traits(type) & _DYNAMIC_OR_UNRANKED
            elif _is_resource(source):
                traits |= RESOURCE_PARAMETER
            continue
        traits |= type_traits(type)
        if source is None:
            traits &= ~ALL_CONSTANT
            continue
        traits |= CONSTANT | (FROM_ARITH if source.name == "arith.constant" else 0)
        if _is_resource(source):
            traits |= RESOURCE
    for result in op.results:
        traits |= type_traits(result.type) << RESULT_SHIFT
    return traits


def _is_resource(constant: Op) -> bool:
    return any(isinstance(data, Dense) and data.resource for data in constant.attributes.values())


def _constants(ops: Iterable[Op]) -> dict[str, Op]:
    return {op.results[0].name: op for op in ops if op.name in CONSTANTS and op.results}


def telling_rules(seen: Observation) -> frozenset[str]:
    return frozenset(v.rule.id for v in seen.verdict.violations) - _TYPE_RULES


def parts_of(seen: Observation) -> tuple[tuple[str, int], ...]:
    ops = seen.ops
    constants = _constants(ops)
    chosen = main_ops(seen.case.program) or list(constants.values())
    return tuple(dict.fromkeys((op.name, _traits(op, constants)) for op in chosen))


def trigger_of(seen: Observation, failure: Failure, signature: str) -> Trigger:
    passes = frozenset(step.name for step in seen.case.pipeline)
    if failure.violation:
        culprit = ((failure.violation.op.name, 0),)
        return Trigger(failure.kind, failure.signature, signature, passes, culprit, frozenset())
    if failure.kind is Kind.HANG and len(parts_of(seen)) == 1 and (unranked := unranked_part(seen)):
        # Hangs cost too much to reduce far, so their other traits prove nothing.
        return Trigger(failure.kind, failure.signature, signature, passes, (unranked,), frozenset())
    # Reduction ends at f32 whenever it can, so f32 proves nothing. But arithmetic differs by type.
    ignored = 0 if failure.kind is Kind.WRONG_RESULT else _FLOAT_ANYWHERE
    if failure.kind is Kind.INVALID_OUTPUT and any(t & ANY_DYNAMIC for _, t in parts_of(seen)):
        ignored = ~(ODDITIES | CONSTANT)  # The message will tell another bug from this one.
    # Any operator that makes a shape stands for all that do.
    parts = [("shape", 0) if family_of(part[0]) == "shape" else part for part in parts_of(seen)]
    needed = tuple(dict.fromkeys((name, traits & ~ignored) for name, traits in reversed(parts)))
    return Trigger(failure.kind, failure.signature, signature, passes, needed, telling_rules(seen))


def unranked_part(seen: Observation) -> tuple[str, int] | None:
    """The first operator with an unranked operand, or else result, and that one trait."""
    wanted = (int(TypeTrait.UNRANKED), int(TypeTrait.UNRANKED << RESULT_SHIFT))
    parts = parts_of(seen)
    found = ((name, trait) for trait in wanted for name, traits in parts if traits & trait)
    return next(found, None)


class TriggerIndex:
    def __init__(self, triggers: Iterable[Trigger]) -> None:
        by_first = defaultdict(list)
        for trigger in triggers:
            if trigger.parts:
                by_first[trigger.parts[0][0]].append(trigger)
        self._by_first = dict(by_first)
        for name, operator in OPERATORS.items():
            if found := by_first.get(name, []) + by_first.get(operator.family, []):
                self._by_first[name] = found

    def matching(self, seen: Observation) -> Iterator[Trigger]:
        """The triggers that the program has, whatever their passes."""
        ops = seen.ops
        constants = None
        for op in ops:
            if triggers := self._by_first.get(op.name):
                if constants is None:
                    constants = _constants(ops)
                traits = _traits(op, constants)
                for trigger in triggers:
                    if not trigger.parts[0][1] & ~traits and _has_rest(trigger, seen):
                        yield trigger

    def explanation(self, seen: Observation, failure: Failure) -> Trigger | None:
        """The known trigger that accounts for a failure."""
        passes = {step.name for step in seen.case.pipeline}
        # Among several operators, the message for bad output depends on those around the culprit.
        any_message = failure.kind is Kind.INVALID_OUTPUT and len(main_ops(seen.case.program)) > 1
        for trigger in self.matching(seen):
            same = trigger.kind is failure.kind and (
                any_message or trigger.key == failure.signature
            )
            # A crash site speaks for itself, and what folding gets wrong shows in most passes.
            anywhere = tells_the_place(failure)
            if same and (anywhere or trigger.passes - {FOLDING_PASS} <= passes):
                return trigger
        return None


def _has_rest(trigger: Trigger, seen: Observation) -> bool:
    if trigger.rules and not trigger.rules <= telling_rules(seen):
        return False
    if len(trigger.parts) == 1:
        return True
    present = parts_of(seen)
    return all(
        any(wanted in (name, family_of(name)) and not needed & ~traits for name, traits in present)
        for wanted, needed in trigger.parts[1:]
    )
