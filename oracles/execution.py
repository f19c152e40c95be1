"""Runs lowered cases, many in one module, since starting the JIT costs more than any of them."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, islice
from typing import NamedTuple

from ir.printer import print_program
from ir.spelling import spell
from oracles import harness
from oracles.case import Execution, Observation
from oracles.driver.compiler import Compiler
from oracles.driver.outcomes import Accepted, errors
from oracles.driver.passes import Pipeline, to_flags
from oracles.driver.runner import can_run, run_module, to_llvm
from oracles.inputs import Run, predictable_runs
from oracles.meaning import functions_of, has_one_meaning
from oracles.spec.interpreter import first_difference

_STILL_TOSA = re.compile(r"\btosa\.(?!const_shape|shape<)|unrealized_conversion_cast .*tensor<")
_SYMBOL = re.compile(r"@([\w.$-]+)")
_MAX_RUNS = 60
_MODULE_SIZE = 60  # Bufferizing takes more than linear time.


class _Subject(NamedTuple):
    seen: Observation
    runs: list[Run]


def execute_all(observations: Iterable[Observation], compiler: Compiler) -> None:
    """Sets `execution` on each case that was lowered whole and has a defined result."""
    subjects: dict[Pipeline, list[_Subject]] = defaultdict(list)
    for seen in observations:
        if can_run(compiler) and (runs := _runs_of(seen)):
            subjects[seen.case.pipeline].append(_Subject(seen, runs))
    for pipeline, group in subjects.items():
        for start in range(0, len(group), _MODULE_SIZE):
            _execute(group[start : start + _MODULE_SIZE], pipeline, compiler)


def _runs_of(seen: Observation) -> list[Run]:
    case = seen.case
    if not (isinstance(seen.compiled, Accepted) and isinstance(seen.reread, Accepted)):
        return []
    if _STILL_TOSA.search(seen.compiled.output) or not has_one_meaning(seen.verdict):
        return []
    runs = (
        run
        for function in functions_of(case.program)[:1]
        for run in predictable_runs(case.program, function, case.inputs, case.attempts)
    )
    return list(islice(filter(harness.can_call, runs), _MAX_RUNS))


def standalone_harness(seen: Observation, run: Run) -> str:
    """What follows a program, which has no @main, to make a file that runs by itself."""
    function = functions_of(seen.case.program)[0]
    return harness.caller("main", run.function, function, [run]) + harness.printers([run])


def _unit(index: int, subject: _Subject) -> str:
    program, compiler = subject.seen.case.program, subject.seen.compiler
    text = _SYMBOL.sub(rf"@\1_{index}", print_program(spell(program, compiler.spelling)))
    callee = f"{subject.runs[0].function}_{index}"
    return text + harness.caller(f"call.{index}", callee, functions_of(program)[0], subject.runs)


def _main(count: int) -> str:
    # Flushed after each call, so that the output shows which one died.
    lines = ["%all = arith.constant 0 : i64"]
    for index in range(count):
        lines += [f"call @call.{index}() : () -> ()", "call @fflush(%all) : (i64) -> i32"]
    return harness.define("main", "", lines) + "func.func private @fflush(i64) -> i32\n"


def _execute(subjects: Sequence[_Subject], pipeline: Pipeline, compiler: Compiler) -> None:
    if not subjects:
        return
    units = [_unit(index, subject) for index, subject in enumerate(subjects)]
    printers = harness.printers([run for subject in subjects for run in subject.runs])
    flags = [*to_flags(pipeline + to_llvm(compiler)), "--mlir-disable-threading"]
    flags += ["--mlir-print-op-on-diagnostic=false", "--verify-each=0"]
    lowered = compiler.run(flags, "".join(units) + _main(len(units)) + printers)
    if lowered.returncode != 0:
        # What the passes after TOSA cannot lower is no TOSA bug.
        starts = list(accumulate((unit.count("\n") for unit in units), initial=1))
        blamed = {bisect_right(starts, line) - 1 for line, _ in errors(lowered.stderr)}
        _retry_without(blamed, subjects, pipeline, compiler)
        return
    if blamed := _not_in_llvm_dialect(lowered.stdout):
        _retry_without(blamed, subjects, pipeline, compiler)
        return
    completed = run_module(compiler, lowered.stdout)
    if not completed.stdout and (completed.returncode == 1 or _died_compiling(completed.stderr)):
        _retry_without(set(), subjects, pipeline, compiler)  # It did not get as far as running.
        return
    lines = iter(completed.stdout.split("\n")[:-1])
    for index, subject in enumerate(subjects):
        if not _read_back(subject, lines):
            if len(subject.runs) > 1:
                for (
                    run
                ) in subject.runs:  # Its unflushed output is lost, so any run may be at fault.
                    _execute([_Subject(subject.seen, [run])], pipeline, compiler)
            elif not completed.interrupted:
                subject.seen.execution = Execution(subject.runs[0], None, completed.stderr)
            _execute(subjects[index + 1 :], pipeline, compiler)
            return


def _read_back(subject: _Subject, lines: Iterator[str]) -> bool:
    """Keeps the subject's first execution that went wrong, or else its last. False if it died."""
    for run in subject.runs:
        own = list(islice(lines, 2 * len(run.expected)))
        try:
            actual = harness.read_results(own, run.expected)
        except ValueError:
            return False
        earlier = subject.seen.execution
        if not earlier or (
            earlier.actual and not first_difference(earlier.run.expected, earlier.actual)
        ):
            subject.seen.execution = Execution(run, actual, "\n".join(own) + "\n")
    return True


def _not_in_llvm_dialect(text: str) -> set[int]:
    """The calls with an operation that no pass converted."""
    return {
        int(match[1])
        for function in text.split("\n  llvm.func ")
        if re.search(r"= \"?(?!llvm)[a-z_]+\.[a-z]", function)
        and (match := re.match(r"@[\w.$-]+[_.](\d+)\(", function))
    }


def _died_compiling(stderr: str) -> bool:
    return "LLVM ERROR" in stderr or "Running pass" in stderr or "JIT session error" in stderr


def _retry_without(
    blamed: set[int], subjects: Sequence[_Subject], pipeline: Pipeline, compiler: Compiler
) -> None:
    rest = [subject for index, subject in enumerate(subjects) if index not in blamed]
    if len(rest) < len(subjects):
        _execute(rest, pipeline, compiler)
    elif len(subjects) > 1:
        _execute(subjects[: len(subjects) // 2], pipeline, compiler)
        _execute(subjects[len(subjects) // 2 :], pipeline, compiler)
