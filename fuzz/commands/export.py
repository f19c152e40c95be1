"""`tosafuzz export`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from corpus.export.failing import export_findings
from corpus.export.passing import Layer, export_diagnostics
from corpus.export.selection import compilers_by_recency, open_findings, release_of
from fuzz.commands.findings import open_corpus
from fuzz.commands.options import CompilersOption, CorpusOption, JsonOption
from fuzz.commands.output import print_json, print_text
from ir.errors import InputError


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
      tosafuzz export --to new/invalid.mlir --against test/Dialect/Tosa/*.mlir
    """
    if more_against and not against:
        raise InputError(f"unexpected argument {more_against[0]}; files to skip follow --against")
    store = open_corpus(corpus)
    recorded, cases = store.findings(), store.diagnostics()
    labels = compilers_by_recency(store.runs(), recorded, cases)
    if not labels:
        raise InputError(f"{store.path}: nothing to export yet; `tosafuzz run` fills the corpus")
    compiler = _choose(labels, mlir_opt) if mlir_opt else labels[0]
    result = export_diagnostics(
        [case for case in cases if case.compiler == compiler],
        to,
        [*(against or ()), *(more_against or ())],
        layer,
    )
    folder = to.parent / f"{to.stem}-failing"
    failing = export_findings(open_findings(recorded, compiler), folder) if findings else 0
    if json:
        places = {"file": str(to), "failing": failing, "failing_folder": str(folder)}
        print_json({"compiler": compiler} | asdict(result) | places)
        return
    print_text(f"Passing tests for mlir-opt {compiler}: {result.written} added to {to}")
    if result.covered:
        print_text(f"  {result.covered} left out as tested already")
    if result.unsuited:
        print_text(f"  {result.unsuited} left out as needing other flags than its RUN line has")
    if findings:
        print_text(f"Tests that fail until a bug is mended: {failing} added to {folder}")


def _choose(labels: list[str], names: list[str]) -> str:
    """A label or release number is looked up in the corpus, so that it needs no compiler."""
    if len(names) > 1:
        raise InputError("export writes tests for one compiler; give --mlir-opt once")
    [name] = names
    if name not in labels and not name.isdigit():
        name = _label_of(name)
    for label in labels:
        if name in (label, release_of(label)):
            return label
    raise InputError(f"the corpus has nothing from mlir-opt {name}, only from {', '.join(labels)}")


def _label_of(compiler: str) -> str:
    # Imported late: most exports need no compiler, and the driver loads the whole spec.
    from oracles.driver.locate import locate
    from oracles.driver.probe import open_compiler
    from oracles.driver.process import Limits

    return open_compiler(locate(compiler), Limits()).label
