"""Runs a finding's case again, on any compiler."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from corpus.records import Reproducer, Status
from corpus.states import tool_of
from fuzz.dedup.signature import symptom_of, without_offsets
from fuzz.reduction.confirm import FLAKY_TRIES
from fuzz.reduction.reducer import FailingCase, failure_of
from fuzz.triage.case_file import stored_case
from oracles.case import Case, Failure, Observation
from oracles.checks import diagnose
from oracles.checks.crash import tells_the_place
from oracles.driver.alone import Alone, Backend
from oracles.driver.batch import Batch
from oracles.driver.compiler import Compiler
from oracles.driver.outcomes import Accepted, Rejected
from oracles.driver.passes import to_flags
from oracles.health import is_working
from oracles.kinds import Kind
from oracles.observe import observe
from oracles.spec.rules import RULES

# How a stray read ends depends on what it finds.
STRAY_ENDS = ("SIGSEGV", "SIGBUS", "stack overflow", "no end", "LLVM ERROR", "uncaught exception")
_NEED_ASSERTIONS = ("assertion", "UNREACHABLE")


class Replayed(NamedTuple):
    status: Status
    failing: FailingCase | None = None
    is_same_bug: bool = False  # otherwise the case shows another one, which may hide its own


def replay_all(reproducers: Sequence[Reproducer], compiler: Compiler) -> Iterator[Replayed]:
    """A case that shows its bug in a shared process is spared one of its own."""
    cases = {
        index: replace(case, verbatim=None)
        for index, reproducer in enumerate(reproducers)
        if (case := _applicable_case(reproducer, compiler)) and case.program.ops
    }
    backend = Batch(compiler, chunk_size=1, expects_hangs=True)
    shared = dict(zip(cases, observe(list(cases.values()), backend), strict=True))
    for index, reproducer in enumerate(reproducers):
        answer = _if_failing(shared.get(index), reproducer)
        yield answer if answer and answer.is_same_bug else replay(reproducer, compiler)


def replay(reproducer: Reproducer, compiler: Compiler) -> Replayed:
    if (case := _applicable_case(reproducer, compiler)) is None:
        return Replayed(Status.NOT_APPLICABLE)
    respelled = [replace(case, verbatim=None)] if case.program.ops else []
    # A crash may need the very text, as one in the parser does.
    forms = respelled + ([case] if reproducer.kind is Kind.CRASH else [])
    first = None
    for form in forms * (FLAKY_TRIES if reproducer.reproduction_rate < 1 else 1):
        (seen,) = observe([form], Alone(compiler))
        answer = _if_failing(seen, reproducer)
        if answer and answer.failing and not answer.is_same_bug and _wanders(*answer.failing):
            answer = answer._replace(is_same_bug=reproducer.failure.startswith(STRAY_ENDS))
        # The text as it is may be in another release's syntax, so only a crash of it counts.
        if answer and (form is forms[0] or answer.status is Status.FAILS):
            return answer
        first = first or seen
    passes = first is not None and _could_show(first, reproducer)
    return Replayed(Status.PASSES if passes else Status.NOT_APPLICABLE)


def _wanders(seen: Observation, failure: Failure) -> bool:
    """Whether it crashes at several sites, as it may once memory is corrupt."""
    if failure.kind is not Kind.CRASH or not failure.signature.startswith(STRAY_ENDS):
        return False
    at_random = Alone(replace(seen.compiler, repeatable=False))
    backends: list[Backend] = [Batch(seen.compiler), *[at_random] * 4]
    others = (failure_of(seen.case, backend) for backend in backends)
    return any(other is None or other[1].signature != failure.signature for other in others)


def _applicable_case(reproducer: Reproducer, compiler: Compiler) -> Case | None:
    case = stored_case(reproducer, compiler)
    if case is None or any(step.name not in compiler.passes for step in case.pipeline):
        return None
    if reproducer.pass_name not in {None, *(step.name for step in case.pipeline)}:
        return None
    rule = RULES.get(reproducer.rule or "")
    if reproducer.kind is Kind.MISSING_CHECK and (not rule or rule.since > compiler.target.version):
        return None
    return case


def _if_failing(seen: Observation | None, reproducer: Reproducer) -> Replayed | None:
    if seen is None or (failure := diagnose(seen)) is None:
        return None
    if failure.kind is Kind.MISSING_CHECK and reproducer.kind is not Kind.MISSING_CHECK:
        return None  # The input was invalid all along, and the pass now copes with it.
    is_same_bug = _is_same_bug(failure, reproducer, seen.compiler)
    fails = is_same_bug or (
        failure.kind is reproducer.kind and failure.kind is not Kind.MISSING_CHECK
    )
    return Replayed(Status.FAILS if fails else Status.NOT_APPLICABLE, (seen, failure), is_same_bug)


def _is_same_bug(failure: Failure, reproducer: Reproducer, compiler: Compiler) -> bool:
    """Between releases, functions are renamed and messages reworded."""
    was, now = reproducer.failure, symptom_of(failure)
    if failure.in_pipeline != bool(reproducer.pass_name) and failure.kind.is_fatal:
        return False
    if failure.kind.is_fatal and reproducer.kind.is_fatal:
        is_erratic = reproducer.reproduction_rate < 1 or not tells_the_place(failure)
        # What a bad pointer is first used for may differ, though the callers are the same.
        callers = [without_offsets(each).split(" | ")[2:] for each in (was, now)]
        has_moved = callers[0] == callers[1] and any(callers[0])
        if (is_erratic or has_moved or was.count(" | ") < 2) and all(
            not each or each.startswith(STRAY_ENDS) for each in (was, now)
        ):
            return True
    if failure.kind is not reproducer.kind:
        return False
    if not was or without_offsets(was) == without_offsets(now):
        return True
    if compiler.label == reproducer.compiler or failure.kind is Kind.MISSING_CHECK:
        return False
    return failure.kind is not Kind.CRASH or was.partition(" | ")[0] == now.partition(" | ")[0]


def _could_show(seen: Observation, reproducer: Reproducer) -> bool:
    compiler, case = seen.compiler, seen.case
    if reproducer.failure.startswith(_NEED_ASSERTIONS) and not _has_assertions(
        compiler, reproducer
    ):
        return False
    was_refused = isinstance(seen.verified, Rejected) or isinstance(seen.compiled, Rejected)
    if was_refused and not is_working(compiler, [*to_flags(case.pipeline), *case.extra_flags]):
        return False
    return was_checked(seen, reproducer.kind, bool(reproducer.rule))


def _has_assertions(compiler: Compiler, reproducer: Reproducer) -> bool:
    if "with assertions" in reproducer.compiler_version:
        return "with assertions" in compiler.version
    return tool_of(compiler.label) == tool_of(reproducer.compiler)


def was_checked(seen: Observation, kind: Kind, is_off_spec: bool) -> bool:
    """Whether a case got as far as this kind of failure, or was stopped in a way that mends it."""
    if isinstance(seen.verified, Rejected):
        rightly = bool(seen.verdict.violations) and not seen.verdict.unknown
        return rightly or (kind is Kind.FALSE_REJECT and is_off_spec)
    if isinstance(seen.compiled, Rejected):
        return True
    if kind is Kind.MISSING_CHECK or not isinstance(seen.verified, Accepted):
        return False
    if seen.case.pipeline and not (
        isinstance(seen.compiled, Accepted) and seen.compiled.output.strip()
    ):
        return False
    return kind is not Kind.WRONG_RESULT or not seen.unchecked
