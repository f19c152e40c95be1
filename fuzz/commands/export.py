"""`tosafuzz export`."""

from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from corpus.export.failing import export_findings
from corpus.export.lit import MLIR_OPT, tool_in_label
from corpus.export.passing import Layer, Wanted, export_diagnostics
from corpus.export.selection import compilers_by_recency, open_findings, release_of
from fuzz.commands.findings import open_corpus, operator_names
from fuzz.commands.options import CompilersOption, CorpusOption, JsonOption, OpsOption
from fuzz.commands.output import print_json, print_text
from fuzz.dedup.order import in_order
from fuzz.reduction.polish import polished
from fuzz.settings import load_settings
from ir.errors import InputError
from oracles.driver.compiler import Compiler
from oracles.driver.locate import find_release, locate
from oracles.driver.probe import open_compiler
from oracles.driver.process import Limits

_REASONS = {
    "covered": "as tested already",
    "repeated": "as the same generated check on another operator",
    "unsuited": "as needing other flags than the RUN line has",
    "unwanted": "as of another operator or layer",
    "over_limit": "by --limit",
    "stale": "as no longer given by the compiler",
}


def export(
    to: Annotated[Path, typer.Option(metavar="FILE", help="The test file to make or add to.")],
    against: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE...", help="Leave out the diagnostics that these files test."),
    ] = None,
    more_against: Annotated[list[Path] | None, typer.Argument(hidden=True, metavar="FILE")] = None,
    layer: Annotated[
        Layer | None, typer.Option(help="Only the op verifier's diagnostics, or the validator's.")
    ] = None,
    ops: OpsOption = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help="Add at most so many tests, the most useful first.")
    ] = None,
    findings: Annotated[
        bool,
        typer.Option(help="Also write a failing test for each finding, in a folder beside it."),
    ] = True,
    mlir_opt: CompilersOption = None,
    corpus: CorpusOption = None,
    json: JsonOption = False,
) -> None:
    """Write lit tests in upstream's style.

    FILE gets an expected-error test for each distinct diagnostic, and passes today. Findings go to
    the folder FILE-failing, and fail until their bug is mended. The tests are for the compiler
    that was used last, unless --mlir-opt names another.

    Example:
      tosafuzz export --limit 40 --to new/invalid.mlir --against test/Dialect/Tosa/*.mlir
    """
    if more_against and not against:
        raise InputError(f"unexpected argument {more_against[0]}; files to skip follow --against")
    if len(mlir_opt or ()) > 1:
        raise InputError("export writes tests for one compiler; give --mlir-opt once")
    store = open_corpus(corpus)
    recorded, diagnostics = store.findings(), store.diagnostics()
    labels = compilers_by_recency(store.runs(), recorded, diagnostics)
    if not labels:
        raise InputError(f"{store.path}: nothing to export yet; `tosafuzz run` fills the corpus")
    label, compiler = _choose(labels, mlir_opt[0] if mlir_opt else None)
    cases = [case for case in diagnostics if case.compiler == label]
    wanted = Wanted(layer, operator_names([ops or ""]), limit)
    polish = partial(polished, compiler=compiler) if compiler else list
    result = export_diagnostics(
        cases, to, [*(against or ()), *(more_against or ())], wanted, polish
    )

    folder = to.parent / f"{to.stem}-failing"
    still_open = [
        finding
        for finding in in_order(open_findings(recorded, label) if findings else ())
        if not wanted.ops or set(wanted.ops) & set(finding.reproducer.ops)
    ]
    failing = export_findings(still_open, folder, limit)
    if json:
        places = {"file": str(to), "failing": failing, "failing_folder": str(folder)}
        print_json({"compiler": label, "checked": bool(compiler)} | asdict(result) | places)
        return
    print_text(f"Passing tests for {label}: {result.written} added to {to}")
    for field, reason in _REASONS.items():
        if count := getattr(result, field):
            print_text(f"  {count} left out {reason}")
    if not cases:
        print_text(f"  The corpus has no diagnostics from {label}. `tosafuzz run` collects them.")
    elif result.written and not compiler:
        print_text(f"  They are in generic syntax and were not run: name {label} with --mlir-opt.")
    if findings:
        print_text(f"Tests that fail until a bug is mended: {failing} added to {folder}")
        if not failing:
            why = "has its test already" if still_open else "is fixed, muted or not asked for"
            print_text(f"  Each finding {why}." if recorded else "  The corpus has no findings.")


def _choose(labels: list[str], name: str | None) -> tuple[str, Compiler | None]:
    """The label to export for, and that compiler if it is at hand. Nothing is downloaded."""
    named = None
    if name and name not in labels and not name.isdigit():
        named = open_compiler(locate(name), Limits())
        name = named.label
    for label in labels:
        if name in (None, label, release_of(label)):
            return label, named or _installed(label)
    raise InputError(f"the corpus has nothing from {name}, only from {', '.join(labels)}")


def _installed(label: str) -> Compiler | None:
    tool = tool_in_label(label)
    for request in [*load_settings().mlir_opt, tool, *[release_of(label)] * (tool == MLIR_OPT)]:
        with suppress(InputError):
            path = find_release(int(request)) if request.isdigit() else locate(request)
            if path and (compiler := open_compiler(path, Limits())).label == label:
                return compiler
    return None
