"""The commands that need no compiler: `check`, `eval` and `rules`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from fuzz.commands.options import JsonOption
from fuzz.commands.output import print_json, print_text
from fuzz.triage.inputs import read_text
from ir.errors import InputError
from ir.parser import parse, split_chunks
from ir.program import Program
from ir.spelling import lift, written_for
from oracles.spec.rules import RULES
from oracles.spec.target import DEFAULT_TARGET, EXTENSIONS, LEVELS, PROFILES, Target
from oracles.spec.verifier import Verdict, verify

_FILE_HELP = "MLIR in any release's syntax, or - for stdin."


def check(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help=_FILE_HELP)],
    profiles: Annotated[
        str, typer.Option("--profiles", "--profile", metavar="LIST", help="TOSA profiles.")
    ] = ",".join(PROFILES),
    extensions: Annotated[
        str | None,
        typer.Option(
            "--extensions", "--extension", metavar="LIST", help="Or none.", show_default="all"
        ),
    ] = None,
    level: Annotated[str, typer.Option(help="8k or none.")] = "8k",
    release: Annotated[
        int | None,
        typer.Option(help="Judge by the spec of this MLIR release.", show_default="by the syntax"),
    ] = None,
    json: JsonOption = False,
) -> None:
    """Judge programs by the TOSA specification. Exits with 1 if one is invalid.

    Example:
      tosafuzz check model.mlir --profiles pro_int --extensions int16
    """
    if level.lower() not in LEVELS:
        raise InputError(f"--level: '{level}' is not one of {', '.join(LEVELS)}")
    target = Target(
        _chosen("--profiles", profiles, PROFILES),
        DEFAULT_TARGET.extensions
        if extensions is None
        else _chosen("--extensions", extensions, EXTENSIONS),
        level.lower(),
    )
    # Nothing is printed for any file if one of them cannot be read.
    verdicts = [
        (file, line, verify(lift(program), _for_release(target, release or written_for(program))))
        for file in files
        for line, program in _programs(file)
    ]
    for file, line, verdict in verdicts:
        if json:
            print_json(_verdict_json(verdict) | {"file": str(file), "line": line})
        else:
            _print_diagnostics(file, line, verdict)
    answers = [verdict.answer for _, _, verdict in verdicts]
    if not json:
        counts = [(answers.count(answer), answer) for answer in ("valid", "invalid", "unknown")]
        print_text(", ".join(f"{count} {answer}" for count, answer in counts if count))
    if "invalid" in answers:
        raise typer.Exit(1)


def _for_release(target: Target, release: int | None) -> Target:
    return replace(target, release=release) if release else target


def _chosen(option: str, text: str, known: Sequence[str]) -> frozenset[str]:
    words = text.lower().replace("-", "_").replace(",", " ").split()
    names = frozenset(word.removeprefix("ext_") for word in words) - {"none"}
    if unknown := sorted(names.difference(known)):
        raise InputError(f"{option}: '{unknown[0]}' is not one of {', '.join(known)}")
    return names


def _programs(file: Path) -> Iterator[tuple[int, Program]]:
    """Each chunk that holds any operation, with its first line."""
    found = False
    for first_line, chunk in split_chunks(read_text(file)):
        program = parse(chunk, str(file), first_line)
        if program.ops:
            found = True
            yield first_line, program
    if not found:
        raise InputError(f"{file}: holds no MLIR operation")


def _verdict_json(verdict: Verdict) -> dict[str, object]:
    violations = [
        {
            "rule": violation.rule.id,
            "layer": violation.rule.layer,
            "message": violation.message,
            "line": violation.op.line,
            "op": violation.op.name,
        }
        for violation in verdict.violations
    ]
    return {"verdict": verdict.answer, "violations": violations, "unknown": verdict.unknown}


def _print_diagnostics(file: Path, line: int, verdict: Verdict) -> None:
    for violation in verdict.violations:
        op, rule = violation.op, violation.rule
        print_text(f"{file}:{op.line}: error: '{op.name}' {violation.message} [{rule.id}]")
        print_text(f"{file}:{op.line}: note: {rule.layer} rule: {rule.summary}")
    if verdict.answer == "unknown":
        print_text(f"{file}:{line}: warning: not modelled: {', '.join(verdict.unknown)}")


def evaluate(
    file: Annotated[Path, typer.Argument(metavar="FILE", help=_FILE_HELP)],
    json: JsonOption = False,
) -> None:
    """Run @main, or else the last function, which must take no arguments.

    Exits with 1 if a program has no defined result.

    Example:
      tosafuzz eval case.mlir
    """
    # These bring in NumPy, which `check` should not wait for.
    from ir.printer import print_attribute, print_type
    from oracles.spec import interpreter

    failed = False
    for line, program in list(_programs(file)):
        try:
            results = interpreter.evaluate(lift(program))
        except interpreter.EvaluationError as error:
            failed, message = True, f"{type(error).__name__.lower()}: {error}"
            if json:
                print_json({"error": message})
            else:
                print_text(f"{file}:{line}: error: {message}")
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
    if failed:
        raise typer.Exit(1)


def _json_number(number: float) -> float | str:
    return number if math.isfinite(number) else str(number)


def rules(json: JsonOption = False) -> None:
    """List the verifier's rules.

    Example:
      tosafuzz rules | grep reshape
    """
    listed = sorted(RULES.values(), key=lambda rule: rule.id)
    if json:
        print_json(
            {"rules": [{"id": r.id, "layer": r.layer, "summary": r.summary} for r in listed]}
        )
        return
    width = max(len(rule.id) for rule in listed)
    for rule in listed:
        print_text(f"{rule.id:<{width}}  {rule.layer:<11}  {rule.summary}")
