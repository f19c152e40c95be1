"""Keeps one small program for each diagnostic that a compiler rightly gives, to seed tests."""

from collections.abc import Sequence

from corpus.records import DiagnosticCase
from fuzz.compilers import CompilerRef, load
from fuzz.reduction.refusals import is_lone, refusal_of, rejection_of
from fuzz.triage.case_file import generic_text, with_plain_names
from oracles.case import Case
from oracles.diagnostics import split_operator
from oracles.driver.batch import Batch
from oracles.driver.passes import to_flags
from oracles.observe import observe


def diagnostic_cases(ref: CompilerRef, cases: Sequence[Case]) -> list[DiagnosticCase]:
    """They are not reduced here: `export` does that for the few that it picks."""
    compiler, found = load(ref), []
    for seen in observe(list(map(with_plain_names, cases)), Batch(compiler, chunk_size=1)):
        if not seen or not (failure := refusal_of(seen)) or not (rejection := rejection_of(seen)):
            continue
        if is_lone(rejection):
            found.append(
                DiagnosticCase(
                    key=failure.signature,
                    op=split_operator(rejection.message)[0] or "",
                    rule=seen.verdict.violations[0].rule.id,
                    message=rejection.message,
                    flags=to_flags(seen.case.pipeline) if failure.in_pipeline else (),
                    text=generic_text(seen.case, compiler),
                    line=rejection.line - 1,  # The text has no `module {` line.
                    compiler=compiler.label,
                    compiler_identity=compiler.identity,
                )
            )
    return found
