"""The `eval` command."""

import math
from pathlib import Path
from typing import Annotated

import typer

from fuzz.commands.options import JsonOption
from fuzz.commands.output import print_json, print_text
from fuzz.commands.programs import FILES_HELP, ProgramFiles
from ir.printer import print_attribute, print_type
from ir.spelling import lift
from oracles.spec import interpreter


def evaluate(
    file: Annotated[Path, typer.Argument(metavar="FILE", help=FILES_HELP)],
    json: JsonOption = False,
) -> None:
    """Run @main, or else the last function, which must take no arguments.

    Exits with 1 if a program has no defined result.

    Example:
      tosafuzz eval case.mlir
    """
    programs, failed = ProgramFiles([file], json), False
    for source, line, program in programs:
        try:
            results = interpreter.evaluate(lift(program))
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


def _json_number(number: float) -> float | str:
    return number if math.isfinite(number) else str(number)
