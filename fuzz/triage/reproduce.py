"""Finds out what a user's file does to each compiler, and takes it on to a finding."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from corpus.records import Reproducer
from fuzz.compilers import offer_of, pipeline_of
from fuzz.reduction.confirm import FLAKY_TRIES
from fuzz.reduction.minimize import minimize
from fuzz.reduction.reducer import FailingCase, Reducer, failure_of, is_same_failure
from fuzz.triage.arguments import noted_inputs
from fuzz.triage.inputs import BugReport
from generators.pipelines import VALIDATION, fuzzed_passes, lowering
from ir.attributes import Dense
from ir.errors import InputError
from ir.parser import ParseError, parse, split_chunks
from ir.program import Program, walk
from ir.spelling import lift
from ir.types import Tensor
from ir.verbatim import SYNTAX
from oracles.case import Case
from oracles.checks import crash
from oracles.driver.alone import Alone
from oracles.driver.batch import Batch
from oracles.driver.compiler import Compiler
from oracles.driver.flags import check_untrusted, read_flags
from oracles.driver.outcomes import Accepted, Crashed, Exceeded, Rejected, outcome_of
from oracles.driver.passes import to_flags
from oracles.driver.runner import can_run
from oracles.fitting import fitting_inputs
from oracles.inputs import predictable_runs
from oracles.kinds import Kind
from oracles.meaning import functions_of, keeps_values
from oracles.observe import GENERIC, observe, prepare

_INPUT_ATTEMPTS = 60
_GUESSES = 8
_REDUCTION_SECONDS = 120
_CRASH_BUDGET = 300
_OTHER_CRASHES = 5
# These hold whatever the text means, so they count even for a text that was not understood.
_EVIDENT_KINDS = (Kind.CRASH, Kind.HANG, Kind.INVALID_OUTPUT)
_UNREGISTERED = "--allow-unregistered-dialect"


@dataclass(frozen=True)
class Triage:
    reproducers: list[Reproducer]  # the most severe first, then others, and bugs met on the way
    remark: str = ""  # why there is none


def triage(report: BugReport, flags: Sequence[str] | None, compilers: Sequence[Compiler]) -> Triage:
    """Uses the newest compiler that shows anything. Flags, if given, override the file's own."""
    problems: list[InputError] = []
    remark = ""
    for compiler in reversed(compilers):
        try:
            failures, refusal = _failures(report, flags, compiler)
        except InputError as error:
            problems.append(error)
            continue
        if reproducers := [
            reproducer for failing in failures for reproducer in _reproducers(failing)
        ]:
            unique = {reproducer.signature: reproducer for reproducer in reversed(reproducers)}
            return Triage(list(reversed(unique.values())))
        remark = remark or refusal
    if len(problems) == len(compilers):
        raise problems[0]
    return Triage([], remark)


def _failures(
    report: BugReport, flags: Sequence[str] | None, compiler: Compiler
) -> tuple[list[FailingCase], str]:
    piped = [[word for stage in c.stages for word in stage.arguments] for c in report.commands]
    commands = [flags] if flags is not None else piped
    if flags is None:
        for command in commands:
            try:
                check_untrusted(command, compiler.passes)
            except InputError as error:
                raise InputError(f"{report.path}: {error}") from error
    templates = [case for command in commands for case in _asked_for(command, compiler)]
    failures, remark, unreadable = [], "", []
    chunks = split_chunks(_text_of(report, compiler))
    for first_line, text in chunks:
        try:
            program = _read(text, str(report.path), first_line, compiler)
        except ParseError as error:
            unreadable.append(error)
            continue
        if program is None:
            continue
        respelled = Case(program, inputs=_inputs(text, program), attempts=_INPUT_ATTEMPTS)
        forms = [respelled, Case(program, verbatim=text)]
        if failing := _first_failure(forms[not program.ops :], templates, compiler):
            failures.append(failing)
        elif not remark:
            remark = _why_none(forms, compiler)
    if not failures and not remark:
        raise unreadable[0] if unreadable else InputError(f"{report.path}: holds no MLIR operation")
    return sorted(failures, key=lambda failing: failing[1].kind.severity), remark


def _inputs(text: str, program: Program) -> dict[str, Dense]:
    """Those that a case file notes. Failing that, some that fit, where guesses would not."""
    if noted := noted_inputs(text):
        return noted
    for function in functions_of(program)[:1]:
        types = [argument.type for argument in function.regions[0].arguments]
        is_dynamic = any(isinstance(type, Tensor) and not type.is_static for type in types)
        if is_dynamic and not any(predictable_runs(program, function, {}, _GUESSES)):
            return fitting_inputs(program, function)
    return {}


def _text_of(report: BugReport, compiler: Compiler) -> str:
    if report.text is not None:
        return report.text
    assert report.bytecode is not None
    unverified = ["--mlir-very-unsafe-disable-verifier-on-parsing"]
    for extra in ([], unverified):
        completed = compiler.run(
            [*GENERIC, _UNREGISTERED, "--verify-each=0", *extra], report.bytecode
        )
        if isinstance(outcome := outcome_of(completed), Accepted):
            return outcome.output
    raise InputError(f"{report.path}: {compiler.label} cannot turn this bytecode into text")


def _read(text: str, source: str, first_line: int, compiler: Compiler) -> Program | None:
    """None for a chunk of comments, and an empty program for one that only crashes a parser."""
    try:
        program = parse(text, source, first_line)
        if not program.ops:
            return None
        if not any(SYNTAX in op.attributes for op in walk(program.ops)):
            return lift(program)
        problem = None
    except ParseError as error:
        program, problem = Program(()), error
    # The compiler knows other dialects' syntax, and can put it in the generic form.
    outcome = outcome_of(compiler.run([*GENERIC, _UNREGISTERED, "--mlir-print-local-scope"], text))
    if isinstance(outcome, Accepted):
        with suppress(ParseError):
            return lift(parse(outcome.output))
    if problem and not isinstance(outcome, Crashed | Exceeded):
        raise problem
    return lift(program)


def _asked_for(command: Sequence[str], compiler: Compiler) -> Iterator[Case]:
    """Cases with no program yet: the command as given, and its lowering as one to be run."""
    invocation = read_flags(command, compiler.passes)
    given = Case(Program(()), invocation.pipeline, extra_flags=invocation.extra)
    if not given.pipeline and not given.extra_flags:
        return
    # `--tosa-to-linalg` is how reports name the pass, but it runs only when nested.
    nested = tuple(
        replace(p, nested=p.nested or p.name in compiler.nested_passes) for p in given.pipeline
    )
    usable = [
        c
        for c in (given, replace(given, pipeline=nested))
        if not compiler.run([*to_flags(c.pipeline), *c.extra_flags], "").returncode
    ][:1]
    yield from usable
    if any(step.name.endswith("to-llvm") for step in nested) and can_run(compiler):
        front = tuple(p for p in nested if p.name.startswith("tosa-") or keeps_values((p,)))
        whole = pipeline_of(lowering(offer_of(compiler)), compiler)
        missing = tuple(step for step in whole if step.name not in {p.name for p in front})
        yield Case(Program(()), front + missing, executed=True)
    elif not usable:
        said = compiler.run([*to_flags(given.pipeline), *given.extra_flags], "").stderr
        reason = said.strip().split("\n")[0].removeprefix(f"{compiler.path.name}: ")
        raise InputError(f"{compiler.label} does not take these flags: {reason}")


def _usual(compiler: Compiler) -> list[Case]:
    offer = offer_of(compiler)
    names = fuzzed_passes(offer) + [VALIDATION] * bool(compiler.validator)
    cases = [Case(Program(()), pipeline_of([(name, "")], compiler)) for name in names]
    if can_run(compiler) and lowering(offer):
        cases.append(Case(Program(()), pipeline_of(lowering(offer), compiler), executed=True))
    return cases


def _first_failure(
    forms: list[Case], templates: list[Case], compiler: Compiler
) -> FailingCase | None:
    """The program respelled for this compiler is tried first, and then the text as it is."""
    for form in forms:
        found = None if templates else _failure(form, compiler)
        if found is None:
            cases = [
                replace(form, pipeline=t.pipeline, executed=t.executed, extra_flags=t.extra_flags)
                for t in templates or _usual(compiler)
                if not (t.executed and form.verbatim)
            ]
            failures = [failing for case in cases if (failing := _failure(case, compiler))]
            found = min(failures, key=lambda failing: failing[1].kind.severity, default=None)
        if found:
            return found
        if not templates and form.verbatim is None and _is_accepted(form, compiler):
            return None
    # A crash that the user reports may be a flaky one.
    for template in [t for t in templates[:1] if not t.executed] * FLAKY_TRIES:
        case = replace(forms[-1], pipeline=template.pipeline, extra_flags=template.extra_flags)
        seen = prepare(case, compiler)
        assert seen is not None
        (seen.compiled,) = Alone(compiler).compile([seen.text], case.pipeline, case.extra_flags)
        if failure := crash.check(seen):
            return seen, failure
    return None


def _failure(case: Case, compiler: Compiler) -> FailingCase | None:
    failing = failure_of(case, Alone(compiler))
    return failing if failing and (not case.verbatim or failing[1].kind in _EVIDENT_KINDS) else None


def _is_accepted(case: Case, compiler: Compiler) -> bool:
    (seen,) = observe([case], Alone(compiler))
    return seen is not None and isinstance(seen.verified, Accepted)


def _why_none(forms: list[Case], compiler: Compiler) -> str:
    (seen,) = observe(forms[:1], Alone(compiler))
    if seen is None:
        return f"it cannot be spelled for {compiler.label}"
    if isinstance(seen.verified, Rejected):
        return f"{compiler.label} refuses it cleanly: {seen.verified.message}"
    return f"{compiler.label} handles it without fault"


def _reproducers(failing: FailingCase) -> list[Reproducer]:
    """The finding for a failure, then those for other crashes that reducing it came across."""
    seen, failure = failing
    compiler = seen.compiler
    if seen.case.verbatim and seen.case.program.ops:
        # What cannot be respelled may still be reduced as a program, in its own spelling.
        with suppress(ParseError):
            as_written = replace(seen.case, program=parse(seen.case.verbatim), verbatim=None)
            tries = FLAKY_TRIES if failure.kind is Kind.CRASH else 1
            again = next(
                filter(None, (failure_of(as_written, Alone(compiler)) for _ in range(tries))), None
            )
            if again and is_same_failure(again[1], failure):
                failing = seen, failure = again
    repeats = (failure_of(seen.case, Alone(compiler), failure.in_pipeline) for _ in range(2))
    flaky = failure.kind is Kind.CRASH and not all(repeats)
    in_batch = None if flaky or seen.case.verbatim else failure_of(seen.case, Batch(compiler, 1))
    reducer = Reducer(
        compiler,
        time.time() + _REDUCTION_SECONDS,
        batched=in_batch is not None and is_same_failure(in_batch[1], failure),
        gives_up=False,
        budget=_CRASH_BUDGET,
        tries=FLAKY_TRIES // 2 if flaky else 1,
    )
    conclusions = minimize([failing], reducer)
    met = {
        other.signature: (seen, other)
        for seen, other in reducer.met
        if other.signature != failure.signature
    }
    for other in list(met.values())[:_OTHER_CRASHES]:
        conclusions += minimize([other], reducer)
    return [
        c.reproducer for c in conclusions if c and c.reproducer and c.reproducer.reproduction_rate
    ]
