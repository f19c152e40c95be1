"""The `triage` command."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from corpus.records import Finding, Status
from corpus.store import Corpus
from fuzz.commands.options import CompilersOption, CorpusOption, JsonOption
from fuzz.commands.output import print_json, print_text
from fuzz.commands.programs import files_and_flags
from fuzz.commands.status import say
from fuzz.compilers import open_compilers
from fuzz.reports.as_json import finding_json
from fuzz.reports.details import first_bad
from fuzz.reports.text import one_line
from fuzz.settings import load_settings
from fuzz.triage import reproduce as logic
from fuzz.triage.inputs import read_report, report_files
from fuzz.triage.recording import record
from ir.errors import InputError
from oracles.spec.rules import RULES

_WORDS = {Status.NOT_APPLICABLE: "cannot be tried there"}


def triage(
    arguments: Annotated[list[str], typer.Argument(metavar="FILE... [-- MLIR-OPT-FLAGS]")],
    mlir_opt: CompilersOption = None,
    corpus: CorpusOption = None,
    json: JsonOption = False,
) -> None:
    """Classify, reduce and record the bug in a file, or in each file of a folder.

    Flags come from after `--`, or else from the file's RUN line or reproducer trailer. With none,
    the verifier and then each TOSA pass is tried. Exits with 1 if nothing reproduces, and then
    lists what was checked and what was not.

    Example:
      tosafuzz triage crash.mlir --mlir-opt 21 --mlir-opt 22 -- --canonicalize
    """
    paths, flags = files_and_flags(arguments)
    files = report_files(paths)
    if not files:
        raise InputError("name a file before the `--`")
    settings = load_settings(mlir_opt=mlir_opt, corpus=corpus)
    compilers = open_compilers(settings, say)
    store = Corpus.open(settings.corpus, create=True)

    reproduced, unreadable = False, False
    for file in files:
        try:
            result = logic.triage(read_report(file), flags or None, compilers)
        except InputError as error:
            if len(files) == 1:
                raise
            unreadable = True
            say(f"tosafuzz: error: {error}")
            if json:
                print_json(
                    {
                        "kind": "none",
                        "file": str(file),
                        "error": str(error),
                        "unchecked": [str(error)],
                    }
                )
            continue
        recorded = [record(store, reproducer, compilers) for reproducer in result.reproducers]
        reproduced |= bool(recorded)
        if json:
            print_json(_json(store, result, recorded) | {"file": str(file)})
        elif recorded:
            _print(store, file, result, recorded)
        else:
            rows = [("checked", line) for line in result.checked] + _unchecked_rows(result)
            print_text(f"{file}: nothing reproduces; {result.remark}\n{_table(rows)}".rstrip())
    if unreadable or not reproduced:
        raise typer.Exit(2 if unreadable else 1)


def _json(
    store: Corpus, result: logic.Triage, recorded: list[tuple[Finding, bool]]
) -> dict[str, object]:
    coverage = {"checked": result.checked, "unchecked": result.unchecked}
    if not recorded:
        return {"kind": "none", "remark": result.remark, **coverage}
    (finding, is_new), *others = recorded
    return finding_json(store, finding) | {
        "known": not is_new,
        "also": [other.id for other, _ in others],
        "location": result.place,
        "first_bad": first_bad(finding),
        **coverage,
    }


def _print(
    store: Corpus, file: Path, result: logic.Triage, recorded: list[tuple[Finding, bool]]
) -> None:
    reproducer, ((finding, is_new), *others) = result.reproducers[0], recorded
    rule = RULES.get(reproducer.rule or "")
    known = f"yes, {finding.state} since {finding.first_seen[:10]} {finding.note}"
    rows = [
        ("kind", reproducer.kind),
        ("pass", reproducer.pass_name or "none: parsing and verifying show it"),
        ("operators", ", ".join(reproducer.ops) or "none"),
        ("differs at", result.place),
        ("rule", f"{rule.id} ({rule.layer}): {rule.summary}" if rule else "the input breaks none"),
        ("known", "no" if is_new else known.strip()),
        *(("release", f"{label}: {_WORDS.get(s, s)}") for label, s in finding.releases.items()),
        ("first bad", first_bad(finding)),
        ("flags", shlex.join(reproducer.flags) or "none"),
        ("case", str(store.case_path(finding))),
        *(("also found", f"{other.id}  {other.reproducer.title}") for other, _ in others),
        *_unchecked_rows(result),
        ("draft", f"tosafuzz show {finding.id} --markdown"),
        ("test", "tosafuzz export --to invalid.mlir"),
    ]
    if reproducer.reproduction_rate < 1:
        rows.insert(1, ("flaky", f"fails in {reproducer.reproduction_rate:.0%} of runs"))
    print_text(f"{file}: {reproducer.title}\n{_table(rows)}\n{reproducer.case}")


def _unchecked_rows(result: logic.Triage) -> list[tuple[str, str]]:
    return [("unchecked", reason) for reason in result.unchecked]


def _table(rows: Sequence[tuple[str, str | None]]) -> str:
    return "".join(f"  {name:<11}{one_line(value)}\n" for name, value in rows if value)
