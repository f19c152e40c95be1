"""The `eval` command."""

import math
from pathlib import Path
from typing import Annotated

import typer

from fuzz.commands.options import JsonOption
from fuzz.commands.output import print_json, print_text
from fuzz.commands.programs import FILES_HELP, ProgramFiles
from fuzz.triage.arguments import arguments_of, noted_inputs
from fuzz.triage.programs import Unread
from fuzz.triage.weights import unwrapped
from ir.errors import InputError
from ir.printer import print_attribute, print_type
from ir.program import Op, Program
from ir.spelling import lift
from oracles.meaning import functions_of
from oracles.spec import interpreter


def evaluate(
    file: Annotated[Path, typer.Argument(metavar="FILE", help=FILES_HELP)],
    values: Annotated[
        list[str] | None,
        typer.Option(
            "--arg",
            "--input",
            metavar="VALUE",
            help="The next argument: 3, [[1,2],[3,4]], 'dense<1> : tensor<2xi8>' or a .npy file.",
        ),
    ] = None,
    name: Annotated[
        str | None,
        typer.Option("--function", metavar="NAME", show_default="main, or else the last"),
    ] = None,
    json: JsonOption = False,
) -> None:
    """Run a function as the TOSA specification says. What it prints and returns is its result.

    An argument may also be noted in the file, as in a finding: `// %arg0 = dense<1> : tensor<i8>`.
    Exits with 1 if a program has no defined result.

    Example:
      tosafuzz eval case.mlir --arg '[1, 2]' --arg 3
    """
    programs, failed = ProgramFiles([file], json), False
    for source, line, written, text in programs:
        program = unwrapped(lift(written))
        try:
            function = _chosen(program, name)
            arguments = arguments_of(function, values or (), noted_inputs(text))
            results = interpreter.evaluate(program, str(function.attributes["sym_name"]), arguments)
        except InputError as error:
            programs.report(Unread(source, line, f"{source}:{line}: {error}"))
            continue
        except interpreter.EvaluationError as error:
            failed, message = True, f"{type(error).__name__.lower()}: {error}"
            if json:
                print_json({"error": message})
            else:
                print_text(f"{source}:{line}: error: {message}")
            continue
        if json:
            listed = [
                {
                    "type": print_type(result.type.element if result.scalar else result.type),
                    "values": list(map(_json_number, result.values.ravel().tolist())),
                }
                for result in results
            ]
            print_json({"results": listed})
        else:
            print_text("\n".join(print_attribute(result.dense()) for result in results))
    raise typer.Exit(2 if programs.unread else int(failed))


def _chosen(program: Program, name: str | None) -> Op:
    for function in functions_of(program):
        if name is None or function.attributes.get("sym_name") == name.removeprefix("@"):
            return function
    raise InputError(f"there is no function {f'{name} ' * bool(name)}with a body")


def _json_number(number: float) -> float | str:
    return number if math.isfinite(number) else str(number)
