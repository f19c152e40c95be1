"""The `generate` command."""

import secrets
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Annotated

import typer

from fuzz.commands.options import CompilersOption, OpsOption, SeedOption
from fuzz.commands.spec_option import SpecOption, version_named
from fuzz.commands.status import say
from fuzz.compilers import open_compilers, scope_for
from fuzz.settings import load_settings
from fuzz.triage.case_file import generic_text
from generators import programs
from generators.choices import Choices, seeded
from generators.style import VALID, Scope, Style
from ir.errors import InputError
from ir.spelling import Unspellable
from oracles.case import Case
from oracles.driver.compiler import Compiler
from oracles.driver.split_file import CHUNK_SEPARATOR
from oracles.spec.folding import verify_with_constants
from oracles.spec.target import Version, widest
from oracles.spec.verifier import version_for

_STYLES = {
    True: VALID,
    False: Style(off_spec_types=5, off_spec_forms=0, faulty=100),
    None: Style(long=10),
}
_ANSWERS = {True: "valid", False: "invalid"}
_PATIENCE = 1000


def generate(
    count: Annotated[int, typer.Option(min=0, help="How many programs.")] = 1,
    seed: SeedOption = None,
    valid: Annotated[
        bool | None,
        typer.Option("--valid/--invalid", help="Only one sort.", show_default="a mixture"),
    ] = None,
    spec: SpecOption = None,
    ops: OpsOption = None,
    mlir_opt: CompilersOption = None,
) -> None:
    """Print programs, spelled for a compiler, with `// -----` between them.

    Example:
      tosafuzz generate --count 100 --invalid --ops reshape | mlir-opt --split-input-file
    """
    settings = load_settings(seed=seed, ops=ops, mlir_opt=mlir_opt)
    compiler = open_compilers(settings, say)[-1]
    choices = seeded(secrets.randbits(32) if settings.seed is None else settings.seed)
    texts = _texts(
        choices, scope_for([compiler], settings.ops), compiler, valid, version_named(spec)
    )
    for number, text in enumerate(islice(texts, count)):
        sys.stdout.write(CHUNK_SEPARATOR + text if number else text)


def _texts(
    choices: Choices, scope: Scope, compiler: Compiler, valid: bool | None, version: Version | None
) -> Iterator[str]:
    misses = 0
    while misses < _PATIENCE:
        misses += 1
        program = programs.generate(choices, scope, _STYLES[valid]).program
        # As `check` would judge it.
        target = widest(version or version_for(program, scope.release), scope.release)
        if valid:  # Validators are seldom given the dynamic extension.
            target = replace(target, extensions=target.extensions - {"dynamic"})
        if valid is None or verify_with_constants(program, target).answer == _ANSWERS[valid]:
            try:
                yield generic_text(Case(program), compiler)
                misses = 0
            except Unspellable:
                continue
    raise InputError(f"cannot make such programs for {compiler.label}; try other --ops")
