"""The `reduce` command."""

import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from fuzz.commands.output import print_text
from fuzz.commands.programs import files_and_flags
from fuzz.commands.status import say
from fuzz.compilers import open_compilers
from fuzz.reduction.conditions import FailsWith, PassesTest
from fuzz.reduction.greedy import Greedy
from fuzz.settings import load_settings
from fuzz.triage.bytecode import installed_compilers, to_text
from fuzz.triage.case_file import without_module
from fuzz.triage.inputs import BugReport, read_report
from fuzz.triage.stages import pipelines_for, with_room
from ir.errors import InputError
from oracles.driver.compiler import Compiler
from oracles.driver.outcomes import Accepted, outcome_of
from oracles.driver.passes import Invocation


def reduce(
    arguments: Annotated[list[str], typer.Argument(metavar="FILE [-- FLAGS]")],
    error: Annotated[
        str | None,
        typer.Option(metavar="REGEX", help="Keep the compiler failing with this in its stderr."),
    ] = None,
    test: Annotated[
        str | None,
        typer.Option(metavar="PROGRAM", help="Keep `PROGRAM FLAGS FILE` exiting with 0."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", show_default="stdout")
    ] = None,
    mlir_opt: Annotated[
        str | None, typer.Option(metavar="X", help="A path, a command name or a release number.")
    ] = None,
) -> None:
    """Make a program as small as it can be while your own condition holds.

    With --error, the compiler's flags come from after `--`, or else from the file's RUN line.
    Ctrl-C keeps the smallest program so far. Exits with 1 if the file does not meet the condition.

    Example:
      tosafuzz reduce model.mlir --error 'failed to legalize' -- --tosa-to-linalg-pipeline
    """
    files, flags = files_and_flags(arguments)
    if len(files) != 1 or (error is None) == (test is None):
        raise InputError("give one file, and either --error REGEX or --test PROGRAM")
    if output and not output.absolute().parent.is_dir():
        raise InputError(f"{output}: there is no such folder")
    report, settings = read_report(files[0]), load_settings(mlir_opt=mlir_opt)
    # A test brings its own tools, so no compiler is fetched for it.
    compiler = None if test and not settings.mlir_opt else open_compilers(settings, say)[-1]
    text = _text_of(report, compiler)
    condition: FailsWith | PassesTest
    if compiler and error is not None:
        stages = _stages(report, flags, compiler)
        condition = FailsWith(_pattern(error), stages, with_room(compiler, text))
    else:
        condition = PassesTest(str(test), flags, f"{report.path.stem.lstrip('-') or 'case'}.mlir")
    if not condition(text):
        wanted = "pass the test" if test else f"give an error that matches '{error}'"
        say(f"{report.path} does not {wanted}: {condition.said}")
        raise typer.Exit(1)

    search = Greedy(text, condition, compiler.spelling if compiler else None)
    try:
        search.reduce()
        if compiler:
            _use_custom_syntax(search.attempt, search.text, compiler)
    except KeyboardInterrupt:
        _write(search.text, output)
        raise
    _write(search.text, output)
    say(f"Reduced from {len(text):,} to {len(search.text):,} bytes in {search.tries} tries.")


def _text_of(report: BugReport, compiler: Compiler | None) -> str:
    if report.bytecode is not None:
        compilers = [compiler] if compiler else installed_compilers()
        return to_text(report.bytecode, report.path, compilers)
    if not report.text or report.text.isspace():
        raise InputError(f"{report.path}: holds no MLIR operation")
    return report.text


def _stages(report: BugReport, flags: list[str], compiler: Compiler) -> tuple[Invocation, ...]:
    pipelines = pipelines_for(report, flags or None, compiler).given
    return pipelines[0].stages if pipelines else (Invocation((), ()),)


def _pattern(error: str) -> re.Pattern[str]:
    try:
        return re.compile(error, re.M)
    except re.error as problem:
        raise InputError(f"--error: '{error}' is not a regular expression: {problem}") from None


def _use_custom_syntax(attempt: Callable[[str], bool], text: str, compiler: Compiler) -> None:
    outcome = outcome_of(compiler.run(["--allow-unregistered-dialect"], text))
    if isinstance(outcome, Accepted):
        attempt(without_module(outcome.output))


def _write(text: str, output: Path | None) -> None:
    if output is None or str(output) == "-":
        print_text(text.rstrip("\n"))
        sys.stdout.flush()
    else:
        output.write_text(text, encoding="utf-8")
