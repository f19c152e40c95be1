"""Cases as entries of the suite, and back."""

from collections.abc import Mapping
from dataclasses import replace

from corpus.records import short_id
from corpus.suite import Entry
from fuzz.triage.arguments import read_literal
from ir.attributes import Dense
from ir.parser import ParseError, parse
from ir.printer import print_attribute
from ir.spelling import lift
from oracles.case import Case
from oracles.driver.passes import pipeline_text

_LONGEST_INPUTS = 400  # characters; without them, inputs are drawn from the argument types
_ATTEMPTS = 6


def entry_of(case: Case, text: str) -> Entry:
    passes = pipeline_text(case.pipeline)
    return Entry(
        short_id(text, passes, *case.extra_flags),
        passes,
        case.extra_flags,
        _literals(case.inputs),
        lossy=tuple(step.name for step in case.pipeline if step.lossy),
        under_test=tuple(sorted(case.under_test)),
        text=text,
    )


def _literals(inputs: Mapping[str, Dense]) -> dict[str, str]:
    if sum(len(data.values) for data in inputs.values()) > _LONGEST_INPUTS // 2:
        return {}
    literals = {name: print_attribute(Dense(d.type, d.values)) for name, d in inputs.items()}
    return literals if sum(map(len, literals.values())) <= _LONGEST_INPUTS else {}


def case_of(entry: Entry) -> Case | None:
    """None if the text is not understood."""
    try:
        program = lift(parse(entry.text))
        inputs = {name: read_literal(literal) for name, literal in entry.inputs.items()}
    except (ParseError, KeyError):
        return None
    case = Case(program, entry.pipeline, inputs, extra_flags=entry.flags)
    return with_every_oracle(replace(case, under_test=frozenset(entry.under_test)))


def with_every_oracle(case: Case) -> Case:
    return replace(
        case,
        executed=bool(case.pipeline),
        round_trip=not case.pipeline,
        attempts=_ATTEMPTS,
        thorough=True,
    )
