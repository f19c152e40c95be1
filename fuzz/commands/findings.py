"""The commands that read and annotate the corpus: list, show, mark, merge and split."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from corpus.records import Finding, State
from corpus.store import Corpus
from fuzz.commands.options import CorpusOption, JsonOption
from fuzz.commands.output import print_json, print_text
from fuzz.commands.tables import print_findings
from fuzz.dedup.groups import group_of
from fuzz.dedup.order import in_order
from fuzz.dedup.priority import Priority, priority_of
from fuzz.reports.as_json import finding_json
from fuzz.reports.details import plain_text
from fuzz.reports.draft import draft_report
from fuzz.reports.titles import title_of
from fuzz.settings import load_settings
from ir.errors import InputError
from oracles.kinds import Kind


def open_corpus(option: Path | None) -> Corpus:
    return Corpus.open(load_settings(corpus=option).corpus)


def _complete_id(context: typer.Context, incomplete: str) -> list[str]:
    named = context.params.get("corpus")
    try:
        findings = open_corpus(Path(named) if named else None).findings()
    except InputError:
        return []
    return [finding.id for finding in findings if finding.id.startswith(incomplete)]


IdArgument = Annotated[
    str,
    typer.Argument(metavar="ID", help="A finding's id, or its start.", autocompletion=_complete_id),
]


def split_names(lists: Iterable[str]) -> list[str]:
    return [name for names in lists for name in names.replace(",", " ").split()]


def operator_names(lists: Iterable[str]) -> set[str]:
    return {name if "." in name else f"tosa.{name}" for name in split_names(lists)}


def list_findings(
    kind: Annotated[list[Kind] | None, typer.Option(help="Only this kind. Repeatable.")] = None,
    state: Annotated[list[State] | None, typer.Option(help="Only this state. Repeatable.")] = None,
    priority: Annotated[
        list[Priority] | None, typer.Option(help="Only this priority. Repeatable.")
    ] = None,
    op: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this operator. Repeatable.")
    ] = None,
    pass_: Annotated[
        list[str] | None,
        typer.Option("--pass", metavar="NAME", help="Only this pass, or `verifier`. Repeatable."),
    ] = None,
    all_: Annotated[
        bool, typer.Option("--all", help="Give each finding of a group its own row.")
    ] = False,
    corpus: CorpusOption = None,
    json: JsonOption = False,
) -> None:
    """List the findings: regressions first, then by priority.

    Findings that one patch would probably mend share a row.

    Example:
      tosafuzz list --priority high --pass canonicalize --state new
    """
    store = open_corpus(corpus)
    ops, passes = operator_names(op or ()), {name.lstrip("-") for name in split_names(pass_ or ())}
    findings = [
        finding
        for finding in store.findings()
        if not kind or finding.reproducer.kind in kind
        if not state or finding.state in state
        if not ops or ops.intersection(finding.ops)
        if not passes or (finding.reproducer.pass_name or "verifier") in passes
        if not priority or priority_of(finding.reproducer) in priority
    ]
    if json:
        print_json({"findings": [finding_json(store, each) for each in in_order(findings)]})
    else:
        print_findings(store, findings, grouped=not all_)


def show(
    id: IdArgument,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print a draft of a bug report for LLVM.")
    ] = False,
    corpus: CorpusOption = None,
    json: JsonOption = False,
) -> None:
    """Show a finding: its case, command and evidence.

    Example:
      tosafuzz show 3fa9 --markdown > report.md
    """
    store = open_corpus(corpus)
    finding = store.get(id)
    variants = finding.variants
    group = group_of(finding.reproducer)
    related = in_order(
        other
        for other in store.findings()
        if other.id != finding.id and other.state is not State.FIXED
        if group_of(other.reproducer) == group
    )
    if json:
        extra: dict[str, object] = {
            "text": finding.reproducer.case,
            "output": finding.reproducer.output,
        }
        if markdown:
            extra["markdown"] = draft_report(finding, related)
        print_json(finding_json(store, finding) | extra)
    elif markdown:
        print_text(draft_report(finding, related))
    else:
        reproducer = finding.reproducer
        print_text(f"{finding.id}  {reproducer.kind}, {finding.state}\n{title_of(reproducer)}\n")
        print_text(plain_text(finding, str(store.case_path(finding))))
        if related:
            print_text("\nIn the same group:")
        for other in related:
            print_text(f"  {other.id}  {title_of(other.reproducer)}")
        if variants:
            print_text(f"\nVariants, for `tosafuzz split {finding.id} VARIANT`:")
        for variant in variants:
            print_text(f"  {variant.id}  {title_of(variant.reproducer)}")


def mark(
    id: IdArgument,
    state: Annotated[State, typer.Argument(metavar="STATE", help=f"One of {', '.join(State)}.")],
    words: Annotated[
        str | None, typer.Argument(metavar="[REASON]", help="Why, or a link. Muting needs one.")
    ] = None,
    reason: Annotated[
        str | None, typer.Option("--reason", "--note", metavar="TEXT", help="The same as REASON.")
    ] = None,
    corpus: CorpusOption = None,
    json: JsonOption = False,
) -> None:
    """Set a finding's state.

    Example:
      tosafuzz mark 3fa9 muted "reported upstream, fix in review"
    """
    note = " ".join(filter(None, (words, reason))).strip()
    if state is State.MUTED and not note:
        raise InputError(f'muting needs a reason or a link: tosafuzz mark {id} muted "REASON"')
    store = open_corpus(corpus)
    finding = store.mark(id, state, note)
    _print_result(store, finding, json)


def merge(
    id: IdArgument,
    other: Annotated[str, typer.Argument(metavar="OTHER", help="The finding to fold into ID.")],
    corpus: CorpusOption = None,
    json: JsonOption = False,
) -> None:
    """Join two findings that are one bug.

    ID stays, and keeps OTHER's case as a variant. `split ID OTHER` undoes it.

    Example:
      tosafuzz merge 3fa9 c07e
    """
    store = open_corpus(corpus)
    _print_result(store, store.merge(id, other), json)


def split(
    id: IdArgument,
    variant: Annotated[
        str, typer.Argument(metavar="VARIANT", help="Its operator or id, as `show` lists them.")
    ],
    corpus: CorpusOption = None,
    json: JsonOption = False,
) -> None:
    """Undo a merge: make a variant a finding of its own again.

    Example:
      tosafuzz split 3fa9 tosa.tile
    """
    store = open_corpus(corpus)
    _print_result(store, store.split(id, variant), json)


def _print_result(store: Corpus, finding: Finding, json: bool) -> None:
    if json:
        print_json(finding_json(store, finding))
    else:
        print_findings(store, [finding])
