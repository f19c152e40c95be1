"""Keeps one small program for each diagnostic that a compiler rightly gives, to seed tests."""

from collections.abc import Sequence

from corpus.records import DiagnosticCase
from fuzz.reduction.reducer import FailingCase, Reducer
from fuzz.reduction.step import Phase
from fuzz.triage.case_file import generic_text, with_plain_names
from oracles.case import Failure, Observation
from oracles.diagnostics import diagnostic_key, split_operator
from oracles.driver.batch import Batch
from oracles.driver.compiler import Compiler
from oracles.driver.outcomes import Rejected
from oracles.driver.passes import to_flags
from oracles.kinds import Kind
from oracles.observe import observe


def _rejection(seen: Observation) -> Rejected | None:
    validated = seen.case.pipeline == seen.compiler.validator
    outcome = seen.compiled if validated and seen.compiled else seen.verified
    return outcome if isinstance(outcome, Rejected) else None


def refusal_of(seen: Observation) -> Failure | None:
    """A right refusal, in the shape of a wrong one so that the reducer can preserve it."""
    if not seen.verdict.violations or not (rejection := _rejection(seen)):
        return None
    if not rejection.message.startswith("'tosa."):
        return None
    key = diagnostic_key(rejection.message)
    return Failure(Kind.FALSE_REJECT, key, rejection.message, "", seen.compiled is not None)


def minimal_refusals(
    refusals: Sequence[FailingCase], compiler: Compiler, deadline: float
) -> list[DiagnosticCase]:
    reducer = Reducer(compiler, deadline, diagnose=refusal_of, max_rounds=1)
    reduced = reducer.reduce(refusals, Phase.STRUCTURE, Phase.SIZE)
    cases = [with_plain_names(seen.case) for seen, _ in reduced]
    found = []
    for seen in observe(cases, Batch(compiler, chunk_size=1)):
        if not seen or not (failure := refusal_of(seen)) or not (rejection := _rejection(seen)):
            continue
        # A test has to expect every diagnostic, so only a lone one makes a simple test.
        if sum(rejection.log.count(f" {word}: ") for word in ("error", "note", "warning")) == 1:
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
