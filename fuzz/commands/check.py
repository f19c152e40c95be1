"""The `check` command."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from fuzz.commands.options import JsonOption
from fuzz.commands.output import print_json, print_text
from fuzz.commands.programs import FILES_HELP, ProgramFiles
from fuzz.commands.spec_option import SpecOption, version_named
from ir.errors import InputError
from ir.spelling import NEWEST, lift, written_for
from oracles.spec.folding import verify_with_constants
from oracles.spec.printing import returning_prints
from oracles.spec.target import (
    DRAFT_EXTENSIONS,
    EXTENSIONS,
    LEVELS,
    PROFILES,
    Target,
    Version,
    extensions_named,
)
from oracles.spec.verifier import Verdict, version_for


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
        typer.Option(help="Judge as this MLIR release should.", show_default="by the syntax"),
    ] = None,
    spec: SpecOption = None,
    json: JsonOption = False,
) -> None:
    """Judge programs by the TOSA specification.

    Exits with 1 if one is invalid, and with 2 if one could not be read.

    Example:
      tosafuzz check model.mlir --spec 1.0 --profiles pro_int --extensions int16
    """
    if level.lower() not in LEVELS:
        raise InputError(f"--level: '{level}' is not one of {', '.join(LEVELS)}")
    named = _chosen("--extensions", extensions or "", [*EXTENSIONS, "mxfp"])
    asked = Target(
        _chosen("--profiles", profiles, PROFILES),
        frozenset(EXTENSIONS) if extensions is None else extensions_named(named),
        level.lower(),
    )
    version = _asked_version(version_named(spec), extensions_named(named), release)
    programs, answers = ProgramFiles(files, json), []
    for file, line, written, _ in programs:
        program, syntax = returning_prints(lift(written)), release or written_for(written) or NEWEST
        if version and version > Version.of(syntax):
            syntax = NEWEST  # Lifted, it is as good as a new program.
        target = replace(asked, version=version or version_for(program, syntax), release=syntax)
        verdict = verify_with_constants(program, target)
        answers.append(verdict.answer)
        if json:
            print_json(
                _verdict_json(verdict) | {"file": str(file), "line": line, "spec": target.version}
            )
        else:
            if target.version is Version.DRAFT and not version:
                print_text(f"{file}:{line}: note: judged by TOSA {target.version}, which it uses")
            _print_diagnostics(file, line, verdict)
    if answers and not json:
        counts = [(answers.count(answer), answer) for answer in ("valid", "invalid", "unknown")]
        counts.append((programs.unread, "not read"))
        print_text(", ".join(f"{count} {answer}" for count, answer in counts if count))
    raise typer.Exit(2 if programs.unread else int("invalid" in answers))


def _asked_version(
    version: Version | None, extensions: frozenset[str], release: int | None
) -> Version | None:
    """The version that the options call for, if any."""
    if newer := sorted(DRAFT_EXTENSIONS & extensions):
        if version not in (None, Version.DRAFT):
            raise InputError(f"--extensions: {newer[0]} is not in TOSA {version}")
        version = Version.DRAFT
    if version and release and version > Version.of(release):
        raise InputError(f"--release: {release} does not support TOSA {version}")
    return version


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
