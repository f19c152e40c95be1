"""Makes the programs of diagnostics fit for review: fully reduced, and in custom syntax."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from corpus.records import DiagnosticCase
from fuzz.reduction.reducer import Reducer
from fuzz.reduction.refusals import is_lone, refusal_of
from fuzz.reduction.step import Phase
from fuzz.triage.case_file import custom_texts, generic_text, with_plain_names
from ir.parser import ParseError, parse
from ir.spelling import lift
from oracles.case import Case, Observation
from oracles.diagnostics import diagnostic_key
from oracles.driver.batch import Batch
from oracles.driver.compiler import Compiler
from oracles.driver.flags import read_flags
from oracles.driver.outcomes import Outcome, Rejected
from oracles.driver.passes import Pipeline
from oracles.observe import observe, prepare

_GENERIC_OP = re.compile(r'"(tosa\.(?!const")\w+)"\(([^()]*)\) ?')
_ENUM = re.compile(r"#tosa\.\w+<([A-Z_0-9]+)>")


def polished(cases: Sequence[DiagnosticCase], compiler: Compiler) -> list[DiagnosticCase]:
    """Each in the most readable form that gives its diagnostic. One that has none is dropped."""
    by_flags = defaultdict(list)
    for case in cases:
        by_flags[case.flags].append(case)
    kept = []
    for flags, alike in by_flags.items():
        pipeline = read_flags(flags, compiler.passes).pipeline
        forms = _forms(alike, pipeline, compiler)
        texts = [_in_module(form.text) for each in forms for form in each]
        batch = Batch(compiler, chunk_size=1)
        outcomes = iter(batch.compile(texts, pipeline) if pipeline else batch.verify(texts))
        for each in forms:
            working = [_if_it_shows(form, next(outcomes)) for form in each]
            kept += list(filter(None, working))[:1]
    return kept


def _forms(
    cases: Sequence[DiagnosticCase], pipeline: Pipeline, compiler: Compiler
) -> list[list[DiagnosticCase]]:
    """The forms to try of each case, the most readable first."""
    reduced = _reduced(cases, pipeline, compiler)
    printed = custom_texts(list(reduced.values()), compiler)
    forms = {case: [_in_custom_syntax(case), case] for case in cases}
    for (case, seen), custom in zip(reduced.items(), printed, strict=True):
        rule = seen.verdict.violations[0].rule.id
        small = replace(case, rule=rule, text=generic_text(seen.case, compiler))
        forms[case][:0] = [_in_custom_syntax(small), small]
        if custom:
            forms[case].insert(0, replace(small, text=re.sub(r"(?<=\S)  +", " ", custom)))
    return list(forms.values())


def _reduced(
    cases: Sequence[DiagnosticCase], pipeline: Pipeline, compiler: Compiler
) -> dict[DiagnosticCase, Observation]:
    programs = {}
    for case in cases:
        with suppress(ParseError):
            programs[case] = Case(lift(parse(case.text)), pipeline)
    observed = zip(programs, observe(list(programs.values()), Batch(compiler, 1)), strict=True)
    refused = {case: (seen, why) for case, seen in observed if seen and (why := refusal_of(seen))}
    reducer = Reducer(compiler, diagnose=refusal_of)
    smallest = reducer.reduce(list(refused.values()), Phase.STRUCTURE, Phase.TRAITS, Phase.SIZE)
    return {
        case: prepare(with_plain_names(seen.case), compiler) or seen
        for case, (seen, _) in zip(refused, smallest, strict=True)
    }


def _in_custom_syntax(case: DiagnosticCase) -> DiagnosticCase:
    """For releases that cannot print an invalid program. Most operators only lose punctuation."""
    text = _GENERIC_OP.sub(lambda op: f"{op[1]} {op[2]}".rstrip() + " ", case.text)
    return replace(case, text=_ENUM.sub(r"\1", text))


def _in_module(text: str) -> str:
    body, start, resources = text.partition("{-#")
    return f"module {{\n{body}}}\n{start}{resources}"


def _if_it_shows(form: DiagnosticCase, outcome: Outcome | None) -> DiagnosticCase | None:
    if not isinstance(outcome, Rejected) or not is_lone(outcome):
        return None
    if diagnostic_key(outcome.message) != diagnostic_key(form.message):
        return None
    return replace(form, message=outcome.message, line=outcome.line - 1)  # less `module {`
