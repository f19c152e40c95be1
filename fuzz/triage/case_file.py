"""Writes a failure as a file that runs without tosafuzz, and reads such a file back."""

import re
import shlex
import textwrap
from dataclasses import replace

from corpus.export.lit import opt_command
from corpus.records import Difference, Reproducer
from fuzz.triage.arguments import read_literal
from ir.edit import rewrite, values_in
from ir.parser import ParseError, parse
from ir.printer import print_attribute, print_program
from ir.program import Program, Value
from ir.spelling import lift, spell
from oracles import harness, printed
from oracles.case import Case, Evidence, Failure, Observation
from oracles.checks.invalid_output import UNPARSABLE
from oracles.driver.batch import Batch
from oracles.driver.compiler import Compiler, is_validation
from oracles.driver.flags import read_flags
from oracles.driver.outcomes import Accepted
from oracles.driver.passes import Pass, Pipeline, to_flags
from oracles.driver.runner import ENTRY_FLAGS, can_run, needed_pass, without_added
from oracles.kinds import Kind
from oracles.meaning import functions_of
from oracles.observe import prepare
from oracles.passes import TABLE, row_of
from oracles.spec.printing import prints
from oracles.spec.verifier import Violation

# Lets the compiler print what its verifier would refuse or die of. It has the first from 20 on.
_UNVERIFIED = ("--mlir-very-unsafe-disable-verifier-on-parsing", "--mlir-print-assume-verified")
_SUMMARY_LENGTH = 400
_RUNNER_LIBRARIES = "-shared-libs=%mlir_c_runner_utils"


def with_plain_names(case: Case) -> Case:
    """The only function is @f, and its values are numbered."""
    functions = [op for op in case.program.ops if op.name == "func.func"]
    if len(functions) != 1 or not functions_of(case.program) or prints(case.program):
        return case
    (old,) = functions
    arguments = old.regions[0].arguments
    others = [value for value in values_in((old,)) if value not in arguments]
    values = {v.name: Value(f"%arg{index}", v.type) for index, v in enumerate(arguments)}
    values |= {v.name: Value(f"%{index}", v.type) for index, v in enumerate(others)}
    new = replace(rewrite(old, values), attributes={**old.attributes, "sym_name": "f"})
    program = Program(tuple(new if op is old else op for op in case.program.ops))
    inputs = {values[name].name: data for name, data in case.inputs.items() if name in values}
    return replace(case, program=program, inputs=inputs)


def generic_text(case: Case, compiler: Compiler) -> str:
    return case.verbatim or print_program(spell(case.program, compiler.spelling))


def custom_texts(observations: list[Observation], compiler: Compiler) -> list[str | None]:
    """Each program as the compiler prints it for people, where it can."""
    flags = _UNVERIFIED if compiler.spelling.release >= 20 else ()
    printable = {index: seen for index, seen in enumerate(observations) if not seen.case.verbatim}
    outcomes = Batch(compiler, 1).compile([seen.text for seen in printable.values()], (), flags)
    texts: list[str | None] = [None] * len(observations)
    for (index, seen), outcome in zip(printable.items(), outcomes, strict=True):
        if isinstance(outcome, Accepted) and _keeps_its_faults(outcome.output, seen):
            # Resources belong to the file, and are not printed with one module of it.
            _, start, resources = seen.text.partition("{-#")
            texts[index] = without_module(outcome.output) + start + resources
    return texts


def _keeps_its_faults(text: str, seen: Observation) -> bool:
    """A custom syntax may write once what a faulty operator holds twice, in two ways."""
    if not seen.verdict.violations:
        return True
    try:
        reread = prepare(replace(seen.case, program=lift(parse(text))), seen.compiler)
    except ParseError:
        return False
    kept = {violation.rule for violation in reread.verdict.violations} if reread else set()
    return all(violation.rule in kept for violation in seen.verdict.violations)


def without_module(module: str) -> str:
    match = re.fullmatch(r"(.*?)^( *)module \{\n(.*?)^\2\}\n(.*)", module, re.S | re.M)
    text = match[1] + textwrap.dedent(match[3]) + match[4] if match else module
    return text.strip("\n") + "\n"


def flags_of(case: Case) -> tuple[str, ...]:
    return (*to_flags(case.pipeline + case.added), *case.extra_flags)


def command_of(case: Case, compiler: Compiler) -> str:
    """For a RUN line."""
    return opt_command(flags_of(case), compiler.tool)


def case_file(seen: Observation, failure: Failure, violation: Violation | None, body: str) -> str:
    command = command_of(seen.case, seen.compiler)
    notes = [f"{failure.kind}: {failure.summary[:_SUMMARY_LENGTH]}"]
    if violation:
        notes.append(f"The input breaks {violation.rule.id}: {violation.rule.summary}.")
    if failure.summary.startswith(UNPARSABLE):
        command += f" | {shlex.quote(seen.compiler.tool)}"
    if evidence := failure.evidence:
        difference = difference_of(evidence)
        notes += [
            f"{name} = {data}"
            for name, data in zip(evidence.run.inputs, difference.inputs, strict=True)
        ]
        notes += [f"expected {data}" for data in difference.expected]
        notes += [f"actual   {data}" for data in difference.actual]
        if seen.case.executed:
            runner = seen.compiler.runner.path.name if seen.compiler.runner else "mlir-runner"
            libraries = _RUNNER_LIBRARIES + ",%mlir_runner_utils" * prints(seen.case.program)
            command += f" | {runner} {shlex.join(ENTRY_FLAGS)} {libraries} | FileCheck %s"
            body = _with_harness(body, seen.case, evidence)
    comments = "".join(f"// {_as_comment(note)}\n" for note in notes)
    return f"// RUN: {command}\n{comments}\n{body}"


def _with_harness(body: str, case: Case, evidence: Evidence) -> str:
    run, actual, _ = evidence
    if prints(case.program):
        return f"{body}\n{harness.HEADING}{printed.check_lines(run.expected)}"
    in_bits = bool(actual) and not harness.shows_in_decimal(run.expected, actual)
    body, main = harness.around(body, functions_of(case.program)[0], [run], in_bits)
    return f"{body}\n{harness.HEADING}{harness.check_lines(run.expected, actual, in_bits)}{main}"


def _as_comment(note: str) -> str:
    """A compiler's words must not turn into a directive for lit, FileCheck or the compiler."""
    note = " ".join(note.split())
    return re.sub(r"\b(RUN|CHECK[-A-Z]*|XFAIL|REQUIRES):|expected-|-{5}", "", note)


def difference_of(evidence: Evidence) -> Difference:
    return Difference(
        inputs=tuple(
            print_attribute(replace(d, resource=False)) for d in evidence.run.inputs.values()
        ),
        expected=tuple(print_attribute(result.dense()) for result in evidence.run.expected),
        actual=tuple(print_attribute(result.dense()) for result in evidence.actual),
        first=evidence.first_difference,
    )


def stored_case(reproducer: Reproducer, compiler: Compiler) -> Case | None:
    """The case of a finding, with this compiler's flags. None if it lacks a pass or a runner."""
    text, heading, _ = reproducer.case.partition(harness.HEADING)
    invocation = read_flags(reproducer.flags, compiler.passes)
    passes = invocation.pipeline
    if heading:
        passes = _with_needed_options(without_added(passes, reproducer.pass_name), compiler)
    if reproducer.kind is not Kind.WRONG_RESULT:  # The user may have declared these lossy.
        passes = tuple(replace(step, lossy=step.name not in TABLE) for step in passes)
    pipeline = tuple(step for step in passes if not is_validation(step))
    if len(pipeline) < len(passes):
        same_build = reproducer.compiler_identity == compiler.identity
        pipeline = passes if same_build else pipeline + compiler.validation.restated(passes)
    if (passes and not pipeline) or (heading and not can_run(compiler)):
        return None
    try:
        program = lift(parse(text))
    except ParseError:
        program = Program(())
    literals = reproducer.difference.inputs if reproducer.difference else ()
    arguments = [v.name for op in functions_of(program)[:1] for v in op.regions[0].arguments]
    inputs = dict(zip(arguments, map(read_literal, literals), strict=False))
    round_trip = reproducer.kind is Kind.INVALID_OUTPUT
    case = Case(program, pipeline, inputs, bool(heading), round_trip, invocation.extra, text)
    return replace(case, culprit=reproducer.pass_name)


def _with_needed_options(pipeline: Pipeline, compiler: Compiler) -> Pipeline:
    """The options that make a pass's output runnable have other names in other releases."""

    def respelled(step: Pass) -> Pass:
        needs = row_of(step.name).needs.split()
        if step.name not in compiler.passes or set(needs).isdisjoint(step.options.split()):
            return step
        chosen = [option for option in step.options.split() if option not in needs]
        return replace(step, options=" ".join([needed_pass(step.name, compiler).options, *chosen]))

    return tuple(map(respelled, pipeline))
