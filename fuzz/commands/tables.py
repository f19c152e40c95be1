"""Findings as a table. On a terminal it wraps; in a pipe, each item is one line."""

import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import typer

from corpus.records import Finding
from corpus.states import is_regression
from corpus.store import Corpus
from fuzz.dedup.order import Item, items_of
from fuzz.dedup.priority import Priority
from fuzz.reports.text import counted, one_line
from fuzz.reports.titles import title_of

BEST = 10
_STATE_COLOURS = {"new": "yellow", "regressed": "red", "fixed": "green"}
_HEADING = f"{'ID':<10}  {'KIND':<14}  {'STATE':<9}  {'PRIORITY':<8}  "


def print_findings(corpus: Corpus, findings: Sequence[Finding], *, grouped: bool = True) -> None:
    items = items_of(findings)
    if not grouped:
        items = [replace(item, findings=(each,)) for item in items for each in item.findings]
    _print_items(corpus, items)


def print_best(corpus: Corpus, findings: Sequence[Finding]) -> None:
    """For the end of a run: the first ten items, any further regressions, and a count."""
    items = items_of(findings)
    shown = max(BEST, sum(is_regression(item.first) for item in items))
    _print_items(corpus, items[:shown])
    if rest := Counter(item.priority for item in items[shown:] for _ in item.findings):
        counts = ", ".join(f"{rest[each]} {each}" for each in Priority if rest[each])
        more = counted(rest.total(), "more finding")
        print(f"... and {more} ({counts}), which `tosafuzz list` shows.")


def _print_items(corpus: Corpus, items: Sequence[Item]) -> None:
    if not items:
        print("No findings.")
        return
    on_terminal = sys.stdout.isatty()
    lines = [typer.style(f"{_HEADING}TITLE{'' if on_terminal else ', CASE'}", bold=True)]
    for item in items:
        lines += _lines(item, one_line(str(corpus.case_path(item.first))), on_terminal)
    typer.echo("\n".join(lines))


def _lines(item: Item, case: str, on_terminal: bool) -> Iterator[str]:
    finding = item.first
    state = typer.style(f"{finding.state:<9}", fg=_STATE_COLOURS.get(finding.state))
    columns = (
        f"{one_line(finding.id):<10}  {finding.reproducer.kind:<14}  {state}  {item.priority:<8}  "
    )
    title = "[regression] " * finding.regression + one_line(title_of(finding.reproducer))
    ids = " ".join(other.id for other in item.others)
    others = ids and one_line(f'+{len(item.others)} in "{item.group}": {ids}')
    if not on_terminal:
        yield columns + "  ".join(filter(None, [title, case, others]))
        return
    width = shutil.get_terminal_size().columns
    wrapped = textwrap.wrap(title, max(20, width - len(_HEADING)), break_on_hyphens=False)
    yield columns + f"\n{' ' * len(_HEADING)}".join(wrapped)
    for line in [case, *textwrap.wrap(others, max(20, width - 2), break_on_hyphens=False)]:
        yield typer.style(f"  {line}", dim=True)
