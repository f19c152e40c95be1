"""The `check` command."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from fuzz.commands.options import JsonOption
from fuzz.commands.output import print_json, print_text
from fuzz.commands.programs import FILES_HELP, ProgramFiles
from ir.errors import InputError
from ir.spelling import lift, written_for
from oracles.spec.printing import returning_prints
from oracles.spec.target import DEFAULT_TARGET, EXTENSIONS, LEVELS, PROFILES, Target, Version
from oracles.spec.verifier import Verdict, verify


def check(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help=FILES_HELP)],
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
    """Judge programs by the TOSA specification.

    Exits with 1 if one is invalid, and with 2 if one could not be read.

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
    programs, answers = ProgramFiles(files, json), []
    for file, line, program, _ in programs:
        target_then = _for_release(target, release or written_for(program))
        verdict = verify(returning_prints(lift(program)), target_then)
        answers.append(verdict.answer)
        if json:
            print_json(_verdict_json(verdict) | {"file": str(file), "line": line})
        else:
            _print_diagnostics(file, line, verdict)
    if answers and not json:
        counts = [(answers.count(answer), answer) for answer in ("valid", "invalid", "unknown")]
        counts.append((programs.unread, "not read"))
        print_text(", ".join(f"{count} {answer}" for count, answer in counts if count))
    raise typer.Exit(2 if programs.unread else int("invalid" in answers))


def _for_release(target: Target, release: int | None) -> Target:
    return replace(target, version=Version.of(release), release=release) if release else target


def _chosen(option: str, text: str, known: Collection[str]) -> frozenset[str]:
    words = text.lower().replace("-", "_").replace(",", " ").split()
    names = frozenset(word.removeprefix("ext_") for word in words) - {"none"}
    if unknown := sorted(names.difference(known)):
        raise InputError(f"{option}: '{unknown[0]}' is not one of {', '.join(known)}")
    return names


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
