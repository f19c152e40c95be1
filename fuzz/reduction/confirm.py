"""Runs a reduced case in a process of its own, as a user would, and writes it up."""

from dataclasses import replace
from pathlib import Path

from corpus.records import Reproducer
from fuzz.dedup.signature import operators_of, signature_of, symptom_of, violation_of
from fuzz.reduction.blame import PASS_FAULTS, pass_of, without_needless_passes
from fuzz.reduction.reducer import (
    FailingCase,
    failure_of,
    shows_only_if_accepted,
)
from fuzz.reports.titles import title_of
from fuzz.triage.case_file import (
    case_file,
    command_of,
    difference_of,
    flags_of,
    generic_text,
)
from oracles.case import Case, Failure
from oracles.driver.alone import Alone
from oracles.driver.compiler import Compiler
from oracles.kinds import Kind

FLAKY_TRIES = 10


def confirm(reduced: FailingCase, custom: str | None, original: FailingCase) -> Reproducer | None:
    """The first text that fails in a process of its own: the most readable, or the original."""
    compiler, failure = reduced[0].compiler, reduced[1]
    generic, whole = (generic_text(seen.case, compiler) for seen, _ in (reduced, original))
    forms = [replace(reduced[0].case, verbatim=text) for text in (custom, generic) if text]
    retries = forms[:1] * FLAKY_TRIES if failure.kind is Kind.CRASH else []
    for tried, case in enumerate([*forms, *retries, replace(original[0].case, verbatim=whole)]):
        if failing := _again(case, compiler, failure):
            rate = _reproduction_rate(case, compiler, failure, tried > 0 and bool(retries))
            header = f"// RUN: {command_of(original[0].case, compiler)}\n\n"
            return _reproducer(failing, case.verbatim or "", header + whole, rate)
    return None


def _again(case: Case, compiler: Compiler, like: Failure) -> FailingCase | None:
    failing = failure_of(case, Alone(compiler), shows_only_if_accepted(like))
    kinds = {like.kind, failing[1].kind} if failing else set()
    # An endless loop that allocates may crash or hang, by which limit it meets first.
    return failing if len(kinds) == 1 or all(kind.is_fatal for kind in kinds) else None


def _reproduction_rate(case: Case, compiler: Compiler, like: Failure, has_passed: bool) -> float:
    """How often it fails as a user would run it, with addresses that differ each time."""
    as_for_users = replace(compiler, repeatable=False)
    if like.kind not in PASS_FAULTS or like.kind is Kind.HANG:
        return 1.0
    if not has_passed and _again(case, as_for_users, like):
        return 1.0
    return sum(bool(_again(case, as_for_users, like)) for _ in range(FLAKY_TRIES)) / FLAKY_TRIES


def _reproducer(failing: FailingCase, text: str, original: str, rate: float) -> Reproducer:
    seen, failure = without_needless_passes(*failing)
    compiler, violation = seen.compiler, violation_of(seen, failure)
    reproducer = Reproducer(
        kind=failure.kind,
        signature=signature_of(seen, failure),
        failure=symptom_of(failure),
        title=failure.summary,
        ops=operators_of(seen, failure),
        rule=violation.rule.id if violation else None,
        pass_name=pass_of(seen),
        flags=flags_of(seen.case),
        case=case_file(seen, failure, violation, text),
        original=original,
        output=_without_folders(failure.log, compiler),
        compiler=compiler.label,
        compiler_identity=compiler.identity,
        compiler_version=compiler.version,
        difference=difference_of(failure.evidence) if failure.evidence else None,
        reproduction_rate=rate,
    )
    return replace(reproducer, title=title_of(reproducer))


def _without_folders(log: str, compiler: Compiler) -> str:
    """A log goes into drafts, and the user's folders are nobody's business."""
    for path in (compiler.path, Path(compiler.launch.argv[0])):
        log = log.replace(str(path), path.name)
    return log
