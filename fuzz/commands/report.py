"""`tosafuzz report`."""

from pathlib import Path
from typing import Annotated

import typer

from corpus.journal import encode, replace_file
from fuzz.commands.findings import open_corpus
from fuzz.commands.options import CorpusOption, JsonOption
from fuzz.commands.output import print_json, print_text
from fuzz.reports.junit import junit_xml
from fuzz.reports.overview import gather
from fuzz.reports.page import html_page
from fuzz.reports.summary import markdown_summary
from ir.errors import InputError

_STDOUT = Path("-")
_WRITERS = {"html": html_page, "junit": junit_xml, "markdown": markdown_summary}


def report(
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="The page.")] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="JUnit XML.")] = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A summary for a CI job.")
    ] = None,
    corpus: CorpusOption = None,
    json: JsonOption = False,
) -> None:
    """Write up what is new, fixed and back.

    With no file named, writes report.html and junit.xml into the corpus folder. A FILE of
    `-` is stdout.

    Example:
      tosafuzz report --html report.html --markdown summary.md
    """
    store = open_corpus(corpus)
    named = {"html": html, "junit": junit, "markdown": markdown}
    files = {form: path for form, path in named.items() if path} or {
        "html": store.path / "report.html",
        "junit": store.path / "junit.xml",
    }
    if json and _STDOUT in files.values():
        raise InputError("--json keeps stdout for itself, so name a file in place of `-`")
    overview = gather(store)
    for form, path in files.items():
        text = _WRITERS[form](overview)
        if path == _STDOUT:
            print(text, end="")
            continue
        replace_file(path, encode(text))
        if not json and _STDOUT not in files.values():
            print_text(f"Wrote {path}")
    if json:
        print_json({form: str(path) for form, path in files.items()})
