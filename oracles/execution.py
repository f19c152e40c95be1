"""Runs lowered cases, many in one module, since starting the JIT costs more than any of them."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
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

_STILL_TOSA = re.compile(r"\btosa\.(?!const_shape|shape<)")
_SYMBOL = re.compile(r"@([\w.$-]+)")
_MAX_RUNS = 8
_MODULE_SIZE = 150


class _Call(NamedTuple):
    seen: Observation
    run: Run


def execute_all(observations: Iterable[Observation], compiler: Compiler) -> None:
    """Sets `execution` on each case that was lowered whole and has a defined result."""
    calls: dict[Pipeline, list[_Call]] = defaultdict(list)
    for seen in observations:
        lowered = isinstance(seen.compiled, Accepted) and isinstance(seen.reread, Accepted)
        if lowered and can_run(compiler) and has_one_meaning(seen.verdict):
            calls[seen.case.pipeline] += _calls_of(seen)
    for pipeline, group in calls.items():
        for start in range(0, len(group), _MODULE_SIZE):
            _execute(group[start : start + _MODULE_SIZE], pipeline, compiler)


def _calls_of(seen: Observation) -> list[_Call]:
    case = seen.case
    assert isinstance(seen.compiled, Accepted)
    if _STILL_TOSA.search(seen.compiled.output):
        return []
    calls = [
        _Call(seen, run)
        for function in functions_of(case.program)[:1]
        for run in predictable_runs(
            case.program, function, case.inputs, case.attempts, case.thorough
        )
        if harness.can_call(run)
    ]
    return calls[:_MAX_RUNS]


def standalone_harness(seen: Observation, run: Run) -> str:
    """What follows a program to make a file that runs by itself. Its @main must be renamed."""
    function = functions_of(seen.case.program)[0]
    return harness.caller("main", run.function, function, run) + harness.printers([run])


def _unit(index: int, call: _Call) -> str:
    program, compiler = call.seen.case.program, call.seen.compiler
    text = _SYMBOL.sub(rf"@\1_{index}", print_program(spell(program, compiler.spelling)))
    callee = f"{call.run.function}_{index}"
    return text + harness.caller(f"call.{index}", callee, functions_of(program)[0], call.run)


def _main(count: int) -> str:
    # Flushed after each call, so that the output shows which one died.
    lines = ["%all = arith.constant 0 : i64"]
    for index in range(count):
        lines += [f"call @call.{index}() : () -> ()", "call @fflush(%all) : (i64) -> i32"]
    return harness.define("main", "", lines) + "func.func private @fflush(i64) -> i32\n"


def _execute(calls: Sequence[_Call], pipeline: Pipeline, compiler: Compiler) -> None:
    if not calls:
        return
    units = [_unit(index, call) for index, call in enumerate(calls)]
    text = "".join(units) + _main(len(calls)) + harness.printers([call.run for call in calls])
    flags = [*to_flags(pipeline + to_llvm(compiler)), "--mlir-disable-threading"]
    lowered = compiler.run([*flags, "--mlir-print-op-on-diagnostic=false"], text)
    if lowered.returncode != 0:
        # What the passes after TOSA cannot lower is no TOSA bug.
        starts = list(accumulate((unit.count("\n") for unit in units), initial=1))
        blamed = {bisect_right(starts, line) - 1 for line, _ in errors(lowered.stderr)}
        _retry_without(blamed, calls, pipeline, compiler)
        return
    if blamed := _not_in_llvm_dialect(lowered.stdout):
        _retry_without(blamed, calls, pipeline, compiler)
        return
    completed = run_module(compiler, lowered.stdout, ["-O0"])
    if not completed.stdout and completed.returncode == 1:
        _retry_without(set(), calls, pipeline, compiler)  # It did not get as far as running.
        return
    lines = completed.stdout.split("\n")[:-1]
    for index, call in enumerate(calls):
        count = 2 * len(call.run.expected)
        own, lines = lines[:count], lines[count:]
        try:
            actual = harness.read_results(own, call.run.expected)
        except ValueError:
            if not completed.interrupted and not _died_compiling(completed.stderr):
                _note(call, Execution(call.run, None, completed.stderr))
            _execute(calls[index + 1 :], pipeline, compiler)
            return
        _note(call, Execution(call.run, actual, "\n".join(own) + "\n"))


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
    blamed: set[int], calls: Sequence[_Call], pipeline: Pipeline, compiler: Compiler
) -> None:
    rest = [call for index, call in enumerate(calls) if index not in blamed]
    if len(rest) < len(calls):
        _execute(rest, pipeline, compiler)
    elif len(calls) > 1:
        _execute(calls[: len(calls) // 2], pipeline, compiler)
        _execute(calls[len(calls) // 2 :], pipeline, compiler)


def _note(call: _Call, execution: Execution) -> None:
    """Keeps a case's first execution that went wrong, or else its last."""
    earlier = call.seen.execution
    if earlier is None or (
        earlier.actual is not None and not first_difference(earlier.run.expected, earlier.actual)
    ):
        call.seen.execution = execution
