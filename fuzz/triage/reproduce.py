"""Finds out what a user's file does to each compiler, and takes it on to a finding."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from corpus.records import Reproducer
from fuzz.reduction.confirm import FLAKY_TRIES
from fuzz.reduction.minimize import minimize
from fuzz.reduction.reducer import FailingCase, Reducer, failure_of, is_same_failure
from fuzz.reduction.step import Phase
from fuzz.triage.bytecode import to_text
from fuzz.triage.examine import Found, examine
from fuzz.triage.inputs import BugReport
from fuzz.triage.sources import read_source
from fuzz.triage.stages import pipelines_for, with_room
from fuzz.triage.trials import COMPARED, COMPARED_IN_PIECES, UNCHANGED, Record, trials_of
from ir.errors import InputError
from ir.parser import ParseError, parse, split_chunks
from oracles.driver.alone import Alone
from oracles.driver.batch import Batch
from oracles.driver.compiler import Compiler
from oracles.kinds import Kind
from oracles.sizes import is_bulky, is_tiny
from oracles.unchecked import Unchecked

_REDUCTION_SECONDS = 120
_CRASH_BUDGET = 300
_OTHER_CRASHES = 5


@dataclass(frozen=True)
class Triage:
    reproducers: list[Reproducer]  # the most severe first, then others, and bugs met on the way
    remark: str  # why there is none
    checked: list[str]
    unchecked: list[str]  # each with its reason
    place: str | None = None  # in the user's file, of the first operator whose result is wrong


def triage(report: BugReport, flags: Sequence[str] | None, compilers: Sequence[Compiler]) -> Triage:
    """Uses the newest compiler that shows anything. Flags, if given, override the file's own."""
    problems: list[InputError] = []
    quiet: dict[str, Triage] = {}
    for compiler in reversed(compilers):
        try:
            result = _triage_on(compiler, report, flags)
        except InputError as error:
            problems.append(error)
            continue
        if result.reproducers:
            return result
        quiet[compiler.name] = result
    if not quiet:
        raise problems[0]
    if len(compilers) == 1:
        return result
    return Triage(
        [],
        "; ".join(each.remark for each in quiet.values()),
        [f"{name}: {line}" for name, each in quiet.items() for line in each.checked],
        [f"{name}: {line}" for name, each in quiet.items() for line in each.unchecked]
        + [str(problem) for problem in problems],
    )


def _triage_on(compiler: Compiler, report: BugReport, flags: Sequence[str] | None) -> Triage:
    pipelines = pipelines_for(report, flags, compiler)
    trials = trials_of(pipelines, compiler)
    text = report.text or ""
    if report.bytecode is not None:
        text = to_text(report.bytecode, report.path, [compiler])
    record, failures, unparsed, has_program = Record(), list[Found](), [], False
    for first_line, chunk in split_chunks(text):
        try:
            source = read_source(chunk, report.path, first_line, with_room(compiler, chunk))
        except ParseError as error:
            unparsed.append(error)
            continue
        has_program |= source is not None
        if source and report.bytecode:  # It has no lines of its own to point at.
            source = replace(source, reprinted=source.reprinted or chunk)
        if source and (found := examine(source, trials, pipelines.extra_flags, compiler, record)):
            failures.append(found)
    if not has_program:
        raise unparsed[0] if unparsed else InputError(f"{report.path}: holds no MLIR operation")

    unchecked = record.unchecked_lines()
    unchecked += [f"a block did not parse: {error}" for error in unparsed]
    unchecked += [f"skipped the block at line {n}, which {why}" for n, why in report.skipped]
    unchecked += [f"a command was not run: {reason}" for reason in pipelines.refused]
    failures.sort(key=lambda found: found.failing[1].kind.severity)
    reproducers: dict[str, Reproducer] = {}
    place = None
    for found in failures:
        confirmed = _reproducers(found.failing, compiler)
        place = found.place if not reproducers else place
        for reproducer in confirmed:
            reproducers.setdefault(reproducer.signature, reproducer)
        if not confirmed:
            unchecked.append(f"a failure did not show again: {found.failing[1].summary}")
    remark = _remark(compiler, record, is_complete=not unchecked)
    if pipelines.other_tools:
        remark += f"; passed over the command for {', '.join(dict.fromkeys(pipelines.other_tools))}"
    return Triage(list(reproducers.values()), remark, record.checked_lines(), unchecked, place)


def _remark(compiler: Compiler, record: Record, is_complete: bool) -> str:
    if record.refusal is not None:
        return f"{compiler.name} refuses it cleanly: {record.refusal}"
    for reason, detail in record.unchecked:
        if reason is Unchecked.UNPREDICTABLE:
            return f"the specification calls its result unpredictable: {detail}"
    if not is_complete:
        return f"not everything could be checked on {compiler.name}"
    if record.checked.keys() & {COMPARED, COMPARED_IN_PIECES}:
        return f"{compiler.name} handles it without fault, and its results were compared"
    if UNCHANGED in record.checked:
        return f"{compiler.name} handles it without fault: compared with the input, nothing changed"
    return f"{compiler.name} accepts it"


def _reproducers(failing: FailingCase, compiler: Compiler) -> list[Reproducer]:
    """The finding for a failure, then those for other crashes that reducing it came across."""
    seen, failure = failing
    if seen.case.verbatim and seen.case.program.ops:
        # What cannot be respelled may still be reduced as a program, in its own spelling.
        with suppress(ParseError):
            as_written = replace(seen.case, program=parse(seen.case.verbatim), verbatim=None)
            tries = FLAKY_TRIES if failure.kind is Kind.CRASH else 1
            again = next(
                filter(None, (failure_of(as_written, Alone(seen.compiler)) for _ in range(tries))),
                None,
            )
            if again and is_same_failure(again[1], failure):
                failing = seen, failure = again
    if not seen.case.verbatim and is_bulky(seen.case.program, seen.text):
        failing = seen, failure = _cut_down(failing, compiler)
    compiler = seen.compiler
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


def _cut_down(failing: FailingCase, compiler: Compiler) -> FailingCase:
    """A model's failure in a small case, back under the usual limits if it shows there."""
    deadline = time.time() + _REDUCTION_SECONDS
    reducer = Reducer(failing[0].compiler, deadline, False, gives_up=False, budget=_CRASH_BUDGET)
    ((seen, failure),) = reducer.reduce([failing], Phase.BULK)
    again = failure_of(seen.case, Alone(compiler)) if is_tiny(seen.case.program) else None
    return again if again and is_same_failure(again[1], failure) else (seen, failure)
