"""The `tosafuzz` command. Only the module of the subcommand that is asked for gets imported."""

import inspect
import os
import sys
from collections.abc import Callable
from enum import EnumType
from importlib import import_module
from pathlib import Path
from typing import Annotated, get_args, get_type_hints

import typer
from typer.core import TyperArgument, TyperGroup

from fuzz.reports.text import one_line
from ir.errors import InputError

COMMANDS = {
    "run": "fuzz.commands.run:run",
    "triage": "fuzz.commands.triage:triage",
    "reduce": "fuzz.commands.reduce:reduce",
    "replay": "fuzz.commands.run:replay",
    "reproduce": "fuzz.commands.reproduce:reproduce",
    "list": "fuzz.commands.findings:list_findings",
    "show": "fuzz.commands.findings:show",
    "mark": "fuzz.commands.findings:mark",
    "merge": "fuzz.commands.findings:merge",
    "split": "fuzz.commands.findings:split",
    "export": "fuzz.commands.export:export",
    "report": "fuzz.commands.report:report",
    "generate": "fuzz.commands.generate:generate",
    "check": "fuzz.commands.check:check",
    "eval": "fuzz.commands.evaluate:evaluate",
    "rules": "fuzz.commands.rules:rules",
}
_BAD_INPUT = 2
_INTERRUPTED, _CLOSED_PIPE = 130, 1  # as Typer has them


def main() -> None:
    # Tensors here are tiny, and NumPy would start a thread for each core in each worker.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        try:
            _build_command(_first_argument())(prog_name="tosafuzz")
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except BrokenPipeError:
        _discard_stdout()
        sys.exit(_CLOSED_PIPE)
    except (InputError, OSError) as error:
        print(f"tosafuzz: error: {one_line(str(error))}", file=sys.stderr)
        _discard_stdout()
        sys.exit(_BAD_INPUT)


def _discard_stdout() -> None:
    """Python flushes stdout once more as it exits, and would complain if that failed again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _first_argument() -> str:
    """When a shell asks for completions, the command line is in a variable."""
    typed = os.environ.get("COMP_WORDS") or os.environ.get("_TYPER_COMPLETE_ARGS") or ""
    words = typed.split() if "_TOSAFUZZ_COMPLETE" in os.environ else sys.argv
    return words[1] if len(words) > 1 else ""


def _build_command(first_argument: str) -> Callable[..., object]:
    app = typer.Typer(
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(help=_help(_tosafuzz))(_tosafuzz)
    annotations = {}
    if first_argument != "--version":
        for name in [first_argument] if first_argument in COMMANDS else COMMANDS:
            module, function = COMMANDS[name].split(":")
            command = getattr(import_module(module), function)
            app.command(name, help=_help(command))(command)
            annotations[name] = get_type_hints(command)
    group = typer.main.get_command(app)
    assert isinstance(group, TyperGroup)
    for name, subcommand in group.commands.items():
        for parameter in subcommand.params:
            if isinstance(parameter, TyperArgument):  # Newer Typers put its type after its name.
                vars(parameter)["display_type_rich"] = lambda ctx: None
            if parameter.name and not parameter.metavar:
                parameter.metavar = _placeholder(parameter.name, annotations[name][parameter.name])
    return group


def _placeholder(name: str, annotation: object) -> str | None:
    """What help shows for a value, where Typer would show its Python type."""
    while inner := get_args(annotation):  # such as list[Path] | None
        annotation = inner[0]
    if isinstance(annotation, EnumType):
        return "|".join(map(str, annotation))
    words: dict[object, str | None] = {bool: None, int: "N", Path: "PATH"}
    return words.get(annotation, name.strip("_").upper())


def _help(command: object) -> str:
    """The docstring, with examples and indented paragraphs marked to keep their line breaks."""
    return "\n\n".join(
        f"\b\n{text}" if text.startswith(("Example", " ")) else text
        for text in (inspect.getdoc(command) or "").split("\n\n")
    )


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"tosafuzz {version('tosafuzz')}")
        raise typer.Exit


def _tosafuzz(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """A differential fuzzer for MLIR's TOSA dialect.

    Example:
      tosafuzz run --time 60s
    """
