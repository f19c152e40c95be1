"""What a finding is called: who does what wrong, to which operator, and when."""

import re
import textwrap
from collections.abc import Sequence
from contextlib import suppress

from corpus.records import Reproducer
from fuzz.dedup.circumstances import Circumstance, Reading, failure_summary, is_past_tosa, read
from fuzz.reports.faults import fault_of
from fuzz.triage.arguments import read_literal
from ir.elements import describe
from ir.parser import ParseError
from ir.program import Value
from ir.types import Tensor
from oracles.checks.false_reject import SILENT
from oracles.diagnostics import split_operator
from oracles.kinds import Kind

_TITLE_LENGTH = 140
# Reduction ends at these types whenever it can, so they say nothing about the bug.
_PLAIN_ELEMENTS = ("f32", "i32")
_CONDITIONS = {
    Circumstance.RANK_ZERO: "an operand of rank 0",
    Circumstance.RESOURCE: "a dense_resource constant",
    Circumstance.VARIABLE_PARAMETER: "a parameter that is not a constant",
    Circumstance.RESOURCE_PARAMETER: "a dense_resource constant as a parameter",
    Circumstance.DYNAMIC_BATCH: "a dynamic batch size",
}
_ABOUT_TYPES = (Circumstance.FRONT_END_TYPES, Circumstance.STRANGE_TYPES)
_VALUES = re.compile(r"expected (.+), got (.+)")


def title_of(reproducer: Reproducer) -> str:
    """The stored title stands where the case has no note of what went wrong."""
    if not (summary := failure_summary(reproducer)):
        return reproducer.title
    return textwrap.shorten(
        _sentence(reproducer, summary), _TITLE_LENGTH, placeholder="...", break_on_hyphens=False
    )


def _sentence(reproducer: Reproducer, summary: str) -> str:
    place, ops = reproducer.pass_name, _listed(reproducer.ops)
    if reproducer.kind is Kind.MISSING_CHECK:
        fault = fault_of(reproducer.rule or "")
        return f"{place} accepts {ops} with {fault}" if place else f"{ops} verifier accepts {fault}"
    subject = "lowered " * is_past_tosa(reproducer) + _subject(reproducer, ops)
    match reproducer.kind:
        case Kind.CRASH:
            # A bare signal says little.
            reason = f": {summary.rstrip(':')}" if ": " in summary else ""
            return f"{place or 'verifier'} crashes on {subject}{reason}"
        case Kind.HANG:
            return f"{place or 'verifier'} hangs on {subject}"
        case Kind.FALSE_REJECT if summary == SILENT:
            return f"{place or 'verifier'} fails without a diagnostic on {subject}"
        case Kind.FALSE_REJECT:
            is_plain = read(reproducer).circumstance is Circumstance.ORDINARY
            reason = f": {split_operator(summary)[1]}" if is_plain else ""
            return f"{place or 'verifier'} rejects valid {subject}{reason}"
        case Kind.INVALID_OUTPUT:
            return f"{place or 'printer'} {_bad_output(summary, subject)}"
    return f"{place} {_wrong_result(reproducer, summary, subject)}"


def _bad_output(summary: str, subject: str) -> str:
    stage, _, message = summary.partition(": ")
    built, _ = split_operator(message)
    if "validates" in stage:
        return f"turns conformant {subject} into IR that tosa-validate rejects"
    if built:
        return f"builds an invalid {built} from {subject}"
    if "return operand" in message:
        return f"changes the result type of {subject}"
    return f"produces IR that does not {'parse' if 'parse' in stage else 'verify'} from {subject}"


def _wrong_result(reproducer: Reproducer, summary: str, subject: str) -> str:
    difference = reproducer.difference
    if difference is None or not difference.actual:
        failed = "code that crashes" if "crashes" in summary else "wrong shapes"
        return f"produces {failed} for {subject}"
    types = [
        [literal.rpartition(" : ")[2] for literal in literals]
        for literals in (difference.expected, difference.actual)
    ]
    for expected, actual in zip(*types, strict=False):
        if expected != actual:
            return f"miscompiles {subject}: gives {actual}, not {expected}"
    values = _VALUES.search(difference.first)
    if not values:
        return f"miscompiles {subject}"
    given = _single_values(read(reproducer), difference.inputs)
    gives = f"{_listed(given)} give{'s' * (len(given) == 1)}" if 0 < len(given) < 3 else "gives"
    right, wrong = map(_rounded, values.groups())
    if right == wrong:
        right, wrong = values.groups()
    return f"miscompiles {subject}: {gives} {wrong}, not {right}"


def _rounded(text: str) -> str:
    return re.sub(r"\d+\.\d{7,}(e[-+]\d+)?", lambda number: f"{float(number[0]):g}", text)


def _single_values(reading: Reading, inputs: Sequence[str]) -> list[str]:
    """The value of each operand, if each holds only one."""
    known, numbers = dict(reading.constants), []
    for name, literal in zip(reading.arguments, inputs, strict=False):
        with suppress(ParseError, KeyError):
            known[name] = read_literal(literal[:_TITLE_LENGTH])
    for name, _ in reading.data:
        dense = known.get(name)
        if dense is None or len(set(map(repr, dense.values))) != 1:
            return []
        number = dense.values[0]
        numbers.append(f"{number:g}" if isinstance(number, float) else str(number))
    return numbers


def _listed(names: Sequence[str]) -> str:
    if len(names) > 3:
        return f"{names[0]} and {len(names) - 1} other operators"
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]])) or "the input"


def _subject(reproducer: Reproducer, ops: str) -> str:
    """Such as "tosa.mul of i8 constants", or "tosa.table with an unranked result"."""
    reading = read(reproducer)
    if len(reading.ops) == 2:
        inner, outer = reading.ops
        if set(inner.results) & set(outer.operands):
            ops = f"{outer.name}({inner.name})"
    condition = _condition(reproducer, reading)
    return ops + _operands(reproducer, reading) + (f" with {condition}" if condition else "")


def _operands(reproducer: Reproducer, reading: Reading) -> str:
    taken = _elements(reading.data)
    given = _elements(reading.ops[-1].results if reading.ops else ())
    is_about_types = reading.circumstance in _ABOUT_TYPES
    if is_about_types and len(reading.ops) == 1 and taken and given and taken != given:
        return f" from {_listed(taken)}{' constants' * reading.on_constants} to {_listed(given)}"
    if is_about_types:
        named = taken or given
    elif reading.circumstance < Circumstance.DYNAMIC_BATCH and not any(
        op.regions for op in reading.ops
    ):
        is_wrong = reproducer.kind is Kind.WRONG_RESULT
        named = taken if is_wrong else [name for name in taken if name not in _PLAIN_ELEMENTS]
    else:
        named = []
    is_resource = reading.circumstance is Circumstance.RESOURCE
    words = [_listed(named)] * bool(named) + ["constants"] * (
        reading.on_constants and not is_resource
    )
    return f" of {' '.join(words)}" if words else ""


def _elements(values: Sequence[Value]) -> list[str]:
    elements = [type.element for _, type in values if isinstance(type, Tensor)]
    named = ["!quant.uniform" if describe(e).kind == "quantized" else e for e in elements]
    return list(dict.fromkeys(named))


def _condition(reproducer: Reproducer, reading: Reading) -> str | None:
    circumstance = reading.circumstance
    shapes = [type.shape for _, type in reading.data if isinstance(type, Tensor)]
    if circumstance is Circumstance.UNRANKED:
        return f"an unranked {'operand' if None in shapes else 'result'}"
    if circumstance is Circumstance.DYNAMIC:
        on_operand = any(None in (shape or ()) for shape in shapes)
        return f"a dynamically shaped {'operand' if on_operand else 'result'}"
    if circumstance in (Circumstance.INVALID, Circumstance.OVER_LIMIT, Circumstance.PLACEHOLDER):
        return fault_of(reproducer.rule or "")
    ignores_nan = any(
        getattr(op.attributes.get("nan_mode"), "case", "") == "IGNORE" for op in reading.ops
    )
    if (
        ignores_nan
        and reproducer.kind is Kind.WRONG_RESULT
        and "nan" in failure_summary(reproducer)
    ):
        return "nan_mode = IGNORE"
    if circumstance in _ABOUT_TYPES and not _operands(reproducer, reading):
        return "a type outside the spec"
    return _CONDITIONS.get(circumstance)
