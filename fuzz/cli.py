"""The `tosafuzz` command. Only the module of the subcommand that is asked for gets imported."""

import inspect
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from fuzz.reports.text import one_line
from ir.errors import InputError

COMMANDS = {
    "run": "fuzz.commands.run:run",
    "triage": "fuzz.commands.triage:triage",
    "replay": "fuzz.commands.run:replay",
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
            _build_app(sys.argv[1] if len(sys.argv) > 1 else "")(prog_name="tosafuzz")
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


def _build_app(first_argument: str) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(help=_help(_tosafuzz))(_tosafuzz)
    if first_argument != "--version":
        for name in [first_argument] if first_argument in COMMANDS else COMMANDS:
            module, function = COMMANDS[name].split(":")
            command = getattr(import_module(module), function)
            app.command(name, help=_help(command))(command)
    return app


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
