"""Runs what a pipeline gave, and keeps what it printed."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from cachetools import LRUCache

from ir.printer import print_program
from ir.spelling import spell
from oracles import batch_harness, harness
from oracles.batch_lowering import lower_all
from oracles.case import Execution, Observation
from oracles.driver.alone import Backend
from oracles.driver.compiler import Compiler
from oracles.driver.outcomes import Accepted, Crashed, Exceeded, Outcome, Rejected
from oracles.driver.passes import Pipeline
from oracles.driver.runner import (
    has_tosa,
    missing_lowerings,
    missing_passes,
    never_started,
    operations_in,
    run_module,
    run_text,
)
from oracles.inputs import Run
from oracles.meaning import functions_of, lossy_pass
from oracles.printed import read_printed
from oracles.sizes import is_tiny
from oracles.spec.printing import prints
from oracles.unchecked import Unchecked

_MODULE = re.compile(r'^ *(module|"builtin.module")', re.M)
_RETYPED_TENSOR = re.compile(r"unrealized_conversion_cast .*tensor<")
_MODULE_SIZE = 600
_SECONDS_A_PROGRAM = 0.1  # on top of the limit for one


class Subject(NamedTuple):
    """An accepted case, and the calls whose results the spec defines."""

    seen: Observation
    output: str
    runs: Sequence[Run]


_Linkable = tuple[Subject, batch_harness.Unit]


class _Known(NamedTuple):
    execution: Execution
    added: Pipeline


# Most passes leave most programs as they were, and a reduction comes back to the same code.
_RAN: LRUCache[Hashable, _Known] = LRUCache(4096)


def execute_all(subjects: Sequence[Subject], backend: Backend) -> None:
    """Gives each observation an `execution`, or the reason why it has none."""
    if not backend.takes_shortcuts:
        for subject in subjects:
            _run_alone(subject, backend.compiler.plain)
        return
    alike: dict[Hashable, list[Subject]] = defaultdict(list)
    for subject in subjects:
        if is_tiny(subject.seen.case.program):
            alike[_code_of(subject)].append(subject)
        else:  # Its inputs and results are too large to keep.
            _run_alone(subject, backend.compiler)
    known = {code: _RAN[code] for code in alike if code in _RAN}
    _run_together([group[0] for code, group in alike.items() if code not in known], backend)
    for code, group in alike.items():
        first = group[0].seen
        if code not in known and first.execution:
            known[code] = _RAN[code] = _Known(first.execution, first.case.added)
        for seen, _, _ in group:
            if code in known:
                execution, added = known[code]
                seen.execution, seen.case = execution, replace(seen.case, added=added)
            elif seen is not first:
                seen.unchecked |= first.unchecked


def _code_of(subject: Subject) -> Hashable:
    seen, output, runs = subject
    inputs = repr([list(run.inputs.values()) for run in runs])
    is_rough = lossy_pass(seen.case.pipeline) is not None
    return seen.compiler.identity, hash(seen.text), hash(output), hash(inputs), is_rough


def _run_alone(subject: Subject, compiler: Compiler) -> None:
    seen, _, runs = subject
    case, text = seen.case, seen.case.verbatim
    if text is None or _MODULE.search(text):  # The harness must be beside the function.
        text = print_program(spell(case.program, compiler.spelling))
    if prints(case.program):
        _run_own_main(subject, text, compiler)
        return
    parts = harness.around(text, functions_of(case.program)[0], runs, in_bits=True)
    ran = run_text("\n".join(parts), case.pipeline, case.extra_flags, compiler)
    if ran.refusal:
        _not_lowered(seen, ran.refusal, ran.added)
    elif ran.died and len(runs) > 1:  # Its buffered output is lost, so any run may be at fault.
        for run in runs:
            if not (seen.execution and seen.execution.is_wrong):
                _run_alone(subject._replace(runs=[run]), compiler)
    else:
        lines, size = ran.stdout.split("\n"), 2 * len(runs[0].expected)
        printed = [lines[size * index : size * (index + 1)] for index in range(len(runs))]
        seen.case = replace(case, added=ran.added)
        _keep(subject, [None] if ran.died else printed, ran.log)


def _run_own_main(subject: Subject, text: str, compiler: Compiler) -> None:
    seen, _, (run,) = subject
    ran = run_text(text, seen.case.pipeline, seen.case.extra_flags, compiler)
    if ran.refusal:
        _not_lowered(seen, ran.refusal, ran.added)
        return
    try:
        actual = None if ran.died else read_printed(ran.stdout, run.expected)
    except ValueError as error:
        seen.unchecked[Unchecked.RUNNER_FAILED] = str(error)
        return
    seen.case, seen.execution = replace(seen.case, added=ran.added), Execution(run, actual, ran.log)


def _run_together(subjects: Sequence[Subject], backend: Backend) -> None:
    groups: dict[Hashable, list[Subject]] = defaultdict(list)
    for subject in subjects:
        seen, output, _ = subject
        left = sorted(name for name in operations_in(output) if has_tosa({name}))
        lowerings = missing_lowerings(seen.case.pipeline, backend.compiler) if left else ()
        if left and not lowerings:
            seen.unchecked[Unchecked.NOT_LOWERED] = f"no pass lowers {left[0]}"
        elif _RETYPED_TENSOR.search(output):
            seen.unchecked[Unchecked.NOT_LOWERED] = "a cast between tensors cannot be bufferized"
        elif prints(seen.case.program):
            _run_alone(subject, backend.compiler)
        else:
            groups[lowerings, seen.case.extra_flags].append(subject)
    linkable = [pair for group in groups.values() for pair in _lower(group, backend)]
    for start in range(0, len(linkable), _MODULE_SIZE):
        _run_linked(linkable[start : start + _MODULE_SIZE], backend.compiler)


def _lower(subjects: Sequence[Subject], backend: Backend) -> list[_Linkable]:
    case, outputs = subjects[0].seen.case, [subject.output for subject in subjects]
    added = missing_passes("".join(outputs), case.pipeline, backend.compiler)
    lowered, linkable = lower_all(outputs, added, case.extra_flags, backend), []
    for subject, (outcome, suffix) in zip(subjects, lowered, strict=True):
        seen, _, runs = subject
        if not isinstance(outcome, Accepted):
            _not_lowered(seen, outcome, added)
            continue
        seen.case = replace(seen.case, added=added)
        function, callee = functions_of(seen.case.program)[0], runs[0].function + suffix
        unit = batch_harness.Unit(outcome.output, callee, function, runs, seen.resources)
        if batch_harness.can_link(unit):
            linkable.append((subject, unit))
        else:
            _run_alone(subject, backend.compiler)
    return linkable


def _not_lowered(seen: Observation, outcome: Outcome | None, added: Pipeline) -> None:
    if isinstance(outcome, Crashed | Exceeded):  # A pass that we added may have bugs too.
        seen.case = replace(seen.case, pipeline=seen.case.pipeline + added)
        seen.compiled, seen.reread = outcome, None
    elif isinstance(outcome, Rejected):
        seen.unchecked[Unchecked.NOT_LOWERED] = outcome.message
    else:
        seen.unchecked[Unchecked.NOT_COMPILED] = ""


def _run_linked(pairs: Sequence[_Linkable], compiler: Compiler) -> None:
    seconds = compiler.limits.cpu_seconds + _SECONDS_A_PROGRAM * len(pairs)
    module = batch_harness.link([unit for _, unit in pairs])
    limits = replace(compiler.limits, cpu_seconds=seconds)
    completed = run_module(compiler, module, batch_harness.RUNNER_FLAGS, limits)
    if never_started(completed):
        if len(pairs) == 1:
            _run_alone(pairs[0][0], compiler)
        else:
            _run_linked(pairs[: len(pairs) // 2], compiler)
            _run_linked(pairs[len(pairs) // 2 :], compiler)
        return
    printed, numbers = batch_harness.printed_by_run(completed.stdout), count()
    for subject, _ in pairs:
        own = [next(numbers) for _ in subject.runs]
        if all(number in printed for number in own):
            _keep(subject, [printed[number] for number in own])
        else:
            subject.seen.unchecked[Unchecked.RUNNER_FAILED] = completed.stderr.partition("\n")[0]


def _keep(subject: Subject, printed: Sequence[list[str] | None], log: str = "") -> None:
    """`printed` has the lines of each run, or None if it died."""
    for run, lines in zip(subject.runs, printed, strict=True):
        try:
            actual = None if lines is None else harness.read_results(lines, run.expected)
        except ValueError:
            actual = None
        subject.seen.execution = Execution(run, actual, log)
        if subject.seen.execution.is_wrong:
            return
