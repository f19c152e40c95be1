"""How an operator is defined: its types, its rules and its evaluation."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from ir.program import Op
from ir.types import Shape
from oracles.spec.signatures import Signature
from oracles.spec.site import Site

if TYPE_CHECKING:
    from oracles.spec.values import Evaluator

# Checks an operation and returns the shape that each of its results has.
Rules: TypeAlias = Callable[[Site], Shape | None]
_Evaluator = TypeVar("_Evaluator", bound="Evaluator")


@dataclass(frozen=True, slots=True)
class Operator:
    name: str
    family: str
    rules: Rules
    signatures: tuple[Signature, ...]  # of TOSA 1.0; none where any types will do
    constant_operands: tuple[int, ...]
    variadic: bool  # the one operand of each signature stands for a list
    scalars: bool  # takes scalars as well as tensors
    is_old_form: Callable[[Op], bool] | None  # one that TOSA 1.0 cannot express
    # The signatures of every release, by the element types of operands and then results.
    by_elements: dict[tuple[str, ...], list[Signature]] = field(repr=False, compare=False)


OPERATORS: dict[str, Operator] = {}
EVALUATORS: dict[str, Evaluator] = {}


def _full_names(names: str) -> list[str]:
    return [name if "." in name else f"tosa.{name}" for name in names.split()]


def operator(
    names: str,
    family: str,
    signatures: tuple[Signature, ...] = (),
    *,
    constant: tuple[int, ...] = (),
    variadic: bool = False,
    scalars: bool = False,
    is_old_form: Callable[[Op], bool] | None = None,
) -> Callable[[Rules], Rules]:
    """Declares the named operators, with the decorated function as their rules."""
    current = tuple(each for each in signatures if each.releases.stop > 22)
    by_elements: dict[tuple[str, ...], list[Signature]] = {}
    for signature in signatures:
        by_elements.setdefault(signature.operands + signature.results, []).append(signature)

    def declare(rules: Rules) -> Rules:
        for name in _full_names(names):
            OPERATORS[name] = Operator(
                name, family, rules, current, constant, variadic, scalars, is_old_form, by_elements
            )
        return rules

    return declare


def evaluates(names: str) -> Callable[[_Evaluator], _Evaluator]:
    """Declares what the named operators compute, once their rules have passed."""

    def declare(evaluator: _Evaluator) -> _Evaluator:
        EVALUATORS.update(dict.fromkeys(_full_names(names), evaluator))
        return evaluator

    return declare
