"""Writes the tables of docs/findings.md from the regression set.

python benchmarks/findings_page.py
"""

from collections import Counter
from pathlib import Path

from corpus.records import State
from corpus.store import Corpus
from fuzz.dedup.order import Item, items_of
from fuzz.dedup.priority import Priority
from fuzz.reports.text import markdown_text
from fuzz.reports.titles import title_of
from oracles.kinds import Kind

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "findings.md"
MARKER = "<!-- benchmarks/findings_page.py writes the rest of this page. -->\n"
HEADINGS = {
    Kind.WRONG_RESULT: "Wrong results",
    Kind.CRASH: "Crashes",
    Kind.HANG: "Hangs",
    Kind.INVALID_OUTPUT: "Invalid output",
    Kind.FALSE_REJECT: "Valid programs that are rejected",
}


def page() -> str:
    parts = [PAGE.read_text().partition(MARKER)[0] + MARKER.rstrip()]
    for folder in sorted((ROOT / "corpus" / "regressions").iterdir(), reverse=True):
        corpus = Corpus.open(folder)
        findings = [f for f in corpus.findings() if f.state not in (State.FIXED, State.MUTED)]
        items = items_of(findings)
        if not (high := [item for item in items if item.priority is Priority.HIGH]):
            continue
        counts = Counter(item.priority for item in items for _ in item.findings)
        parts += [
            f"## {findings[0].reproducer.compiler}",
            f"There are {len(findings)} findings, in {len(items)} groups."
            f" By priority: {', '.join(f'{counts[each]} {each}' for each in Priority)}.",
        ]
        for kind, heading in HEADINGS.items():
            if rows := [row(corpus, item) for item in high if item.first.reproducer.kind is kind]:
                parts += [
                    f"### {heading}",
                    "\n".join(["| what happens | case |\n|---|---|", *rows]),
                ]
    return "\n\n".join(parts) + "\n"


def row(corpus: Corpus, item: Item) -> str:
    links = [f"[{f.id[:6]}](../{corpus.case_path(f).relative_to(ROOT)})" for f in item.findings]
    return f"| {markdown_text(title_of(item.first.reproducer))} | {', '.join(links)} |"


if __name__ == "__main__":
    PAGE.write_text(page())
