"""What several commands print."""

import json
import shutil
import sys
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

import typer

from fuzz.reports.text import one_line, printable

if TYPE_CHECKING:  # `check` prints JSON, and should not wait for the corpus to be imported
    from corpus.records import Finding
    from corpus.store import Corpus

_STATE_COLOURS = {"new": "yellow", "regressed": "red", "fixed": "green"}


def print_json(value: object) -> None:
    print(json.dumps(value))


def print_text(text: str) -> None:
    print(printable(text))


def print_findings(corpus: "Corpus", findings: Sequence["Finding"]) -> None:
    """A table: on a terminal titles wrap and the case goes below; in a pipe, a line a finding."""
    if not findings:
        print("No findings.")
        return
    on_terminal = sys.stdout.isatty()
    heading = f"{'ID':<10}  {'KIND':<14}  {'STATE':<9}  "
    width = max(20, shutil.get_terminal_size().columns - len(heading))
    lines = [typer.style(f"{heading}TITLE{'' if on_terminal else ', CASE'}", bold=True)]
    for finding in findings:
        state = typer.style(f"{finding.state:<9}", fg=_STATE_COLOURS.get(finding.state))
        columns = f"{one_line(finding.id):<10}  {finding.reproducer.kind:<14}  {state}  "
        title = "[regression] " * finding.regression + one_line(finding.reproducer.title)
        case = one_line(str(corpus.case_path(finding)))
        if on_terminal:
            wrapped = textwrap.wrap(title, width, break_on_hyphens=False)
            lines.append(columns + f"\n{' ' * len(heading)}".join(wrapped))
            lines.append(typer.style(f"  {case}", dim=True))
        else:
            lines.append(f"{columns}{title}  {case}")
    typer.echo("\n".join(lines))
