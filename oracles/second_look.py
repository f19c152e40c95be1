"""Questions about a faulty operator that the verifier, which stops at its first fault, leaves."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ir.edit import constants_in
from ir.program import Op, Value
from ir.types import Tensor
from oracles.case import Failure, Observation
from oracles.kinds import Kind
from oracles.meaning import is_tolerated
from oracles.spec.examination import ZERO_SIZE, examine
from oracles.spec.operators import OPERATORS
from oracles.spec.rules import Rule
from oracles.spec.site import Site


class _PatientSite(Site):
    """Notes a fault and goes on to the operator's other rules."""

    def fail(self, rule: Rule, message: str) -> None:  # type: ignore[override]
        self.report(rule, message)


def _rules_broken(op: Op, seen: Observation) -> set[Rule]:
    if op.name not in OPERATORS or OPERATORS[op.name].family in ("variable", "builtin"):
        return set()  # These need the declarations around them.
    site = _PatientSite(seen.compiler.target, constants_in(seen.case.program.ops).get)
    # Each rule assumes those before it, so past a fault it may raise anything.
    with suppress(Exception):
        examine(site, OPERATORS[op.name], op)
    return {violation.rule for violation in site.violations}


def all_rules_broken(seen: Observation) -> set[Rule]:
    """The verdict's rules, and those that hide behind an operator's first fault."""
    violations = seen.verdict.violations
    hidden = [_rules_broken(op, seen) for op in {id(v.op): v.op for v in violations}.values()]
    return {v.rule for v in violations}.union(*hidden)


def has_second_fault(seen: Observation, failure: Failure) -> bool:
    """Whether the case of a missing check breaks a further rule."""
    missed = failure.violation if failure.kind is Kind.MISSING_CHECK else None
    return bool(missed and not all(map(is_tolerated, all_rules_broken(seen) - {missed.rule})))


def adds_a_fault(simpler: Observation, seen: Observation) -> bool:
    """A missing check is plain to see only in a program that breaks no other rule."""
    return not all(map(is_tolerated, all_rules_broken(simpler) - all_rules_broken(seen)))


def is_valid_if_empty(op: Op, rule: Rule, seen: Observation) -> bool:
    """Whether the operator would keep the rule if a dynamic size were 0."""
    broken = _rules_broken(op, seen)
    return rule in broken and any(
        _rules_broken(emptied, seen) - {ZERO_SIZE} <= broken - {rule} for emptied in _emptied(op)
    )


def _emptied(op: Op) -> Iterator[Op]:
    """The operator with 0 for one dynamic size at a time, and then for all along an axis."""
    values = op.operands + op.results
    places = [
        (position, axis)
        for position, value in enumerate(values)
        if isinstance(value.type, Tensor)
        for axis, size in enumerate(value.type.shape or ())
        if size is None
    ]
    choices = [[place] for place in places]
    choices += [[p for p in places if p[1] == axis] for axis in {axis for _, axis in places}]
    for chosen in choices:
        new = [_with_zeros(v, {a for p, a in chosen if p == at}) for at, v in enumerate(values)]
        count = len(op.operands)
        yield replace(op, operands=tuple(new[:count]), results=tuple(new[count:]))


def _with_zeros(value: Value, axes: set[int]) -> Value:
    if not isinstance(value.type, Tensor) or not value.type.shape:
        return value
    shape = tuple(0 if axis in axes else size for axis, size in enumerate(value.type.shape))
    return Value(value.name, Tensor(shape, value.type.element))
