"""How an operator is defined: its types, its rules and its evaluation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias, TypeVar

from ir.program import Op
from ir.spelling import NEWEST
from ir.types import Shape
from oracles.spec.signatures import Signature
from oracles.spec.site import Site
from oracles.spec.target import Version
from oracles.spec.values import Result

# Checks an operation and returns the shape that each of its results has.
Rules: TypeAlias = Callable[[Site], Shape | None]
# Takes the site, whose `declared` is by then the result's shape, and each operand.
Evaluator: TypeAlias = Callable[..., Result | Sequence[Result]]
_Evaluator = TypeVar("_Evaluator", bound=Evaluator)


@dataclass(frozen=True, slots=True)
class Operator:
    name: str
    family: str
    rules: Rules
    signatures: tuple[
        Signature, ...
    ]  # of TOSA 1.0, or else of the draft; none where any types will do
    attributes: frozenset[str]  # all that it may have
    constant_operands: tuple[int, ...]
    always_constant: tuple[int, ...]  # even with the dynamic extension
    variadic: bool  # the one operand of each signature stands for a list
    scalars: bool  # takes scalars as well as tensors
    is_old_form: Callable[[Op], bool] | None  # one that TOSA 1.0 cannot express
    # The signatures of every release, by the element types of operands and then results.
    by_elements: dict[tuple[str, ...], list[Signature]] = field(repr=False, compare=False)

    @property
    def is_draft(self) -> bool:
        return bool(self.signatures) and self.signatures[0].era.first is Version.DRAFT

    def form(self, operand_count: int) -> Signature:
        """A signature with so many operands, if there is one."""
        for signature in self.signatures:
            if len(signature.operands) == operand_count or self.variadic:
                return signature
        return self.signatures[0]


OPERATORS: dict[str, Operator] = {}
EVALUATORS: dict[str, Evaluator] = {}
PLAIN_KINDS: dict[str, list[str]] = {}


def _full_names(names: str) -> list[str]:
    return [name if "." in name else f"tosa.{name}" for name in names.split()]


def operator(
    names: str,
    family: str,
    signatures: tuple[Signature, ...] = (),
    *,
    attributes: str = "",
    constant: tuple[int, ...] = (),
    always_constant: tuple[int, ...] = (),
    variadic: bool = False,
    scalars: bool = False,
    is_old_form: Callable[[Op], bool] | None = None,
) -> Callable[[Rules], Rules]:
    """Declares the named operators, with the decorated function as their rules."""
    current = tuple(each for each in signatures if each.era.includes(Version.V1_0, NEWEST))
    by_elements: dict[tuple[str, ...], list[Signature]] = {}
    for signature in signatures:
        by_elements.setdefault(signature.elements, []).append(signature)

    def declare(rules: Rules) -> Rules:
        for name in _full_names(names):
            OPERATORS[name] = Operator(
                name,
                family,
                rules,
                current or signatures,
                frozenset(attributes.split()),
                constant + always_constant,
                always_constant,
                variadic,
                scalars,
                is_old_form,
                by_elements,
            )
        return rules

    return declare


def evaluates(names: str, also: str = "") -> Callable[[_Evaluator], _Evaluator]:
    """Declares what the named operators compute, once their rules have passed.

    An operator is run on types that differ from the spec's only in width or sign, and on the
    kinds that `also` lists: "bbb" is for booleans as both operands and as the result.
    """

    def declare(evaluator: _Evaluator) -> _Evaluator:
        EVALUATORS.update(dict.fromkeys(_full_names(names), evaluator))
        PLAIN_KINDS.update(dict.fromkeys(_full_names(names), also.split()))
        return evaluator

    return declare
