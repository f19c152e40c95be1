"""A Markdown summary for a CI job, short enough for GitHub's limit of 1 MiB."""

from collections.abc import Iterable, Iterator, Sequence

from corpus.records import Finding, RunSummary, State
from fuzz.reports import runs
from fuzz.reports.details import evidence
from fuzz.reports.overview import Change, Overview, Reach
from fuzz.reports.shell import script
from fuzz.reports.text import clip, fenced, markdown_text
from fuzz.reports.titles import title_of

MAX_ROWS = 50
MAX_CASES = 10
MAX_FUNCTIONS = 10


def markdown_summary(overview: Overview) -> str:
    parts = [f"## tosafuzz: {overview.headline}"]
    if run := overview.last_run:
        sentences = [f"Last run: {runs.describe_run(run)}.", *runs.about_the_build(run)]
        parts.append(markdown_text(" ".join(sentences)))
    by_state = ", ".join(f"{overview.states[s]} {s}" for s in State if overview.states[s])
    parts.append(f"In the corpus: {by_state or 'no findings'}.")
    changes = [change for change in overview.changes.values() if change.items]
    for change in changes:
        parts += [f"### {change.heading.capitalize()}", *_findings(change)]
    failing = [item for c in changes if c.state is not State.FIXED for item in c.items]
    for item in failing[:MAX_CASES]:
        reproducer = item.first.reproducer
        parts += [
            f"#### {markdown_text(item.first.id)}: {_title(item.first)}",
            fenced(clip(script(reproducer), lines=80, width=2000), "sh"),
        ]
        if shown := evidence(reproducer):
            parts.append(fenced(clip(shown, lines=12)))
    if overview.campaign:
        parts += _work(overview.campaign, overview.reach)
    return "\n\n".join(parts) + "\n"


def _title(finding: Finding) -> str:
    title = markdown_text(clip(title_of(finding.reproducer), lines=2))
    return f"**regression** {title}" if finding.regression else title


def _findings(change: Change) -> Iterator[str]:
    rows = []
    for item in change.items[:MAX_ROWS]:
        finding, title = item.first, _title(item.first)
        if item.others:
            title += f" (+{len(item.others)} in its group)"
        history = [runs.history_of(finding)] * (change.name == "new")
        rows.append([markdown_text(finding.id), item.priority, title, *history])
    yield _table(["id", "priority", "title", *["history"] * (change.name == "new")], rows)
    if rest := sum(len(item.findings) for item in change.items[MAX_ROWS:]):
        yield f"The HTML report has {rest} more."


def _work(campaign: RunSummary, reach: Sequence[Reach]) -> Iterator[str]:
    shares = [
        f"{len(r.reached)} of {len(r.reached) + len(r.missed)} {r.name.lower()}" for r in reach
    ]
    if reached := ", ".join(filter(None, [*shares, runs.coverage_in_words(campaign)])):
        yield from ["### What the last campaign reached", f"{reached}."]
    if coverage := campaign.coverage:
        for heading, parts in (
            ("pass or part", coverage.components),
            ("function with most left", coverage.functions[:MAX_FUNCTIONS]),
        ):
            rows = ([markdown_text(p.name[:200]), f"{p.reached:,}", f"{p.total:,}"] for p in parts)
            yield _table([heading, "reached", "blocks"], rows)
    if skipped := runs.skipped_by_reason(campaign):
        rows = ([f"{count:,}", markdown_text(reason)] for reason, count in skipped)
        yield from ["### Skipped", _table(["cases", "reason"], rows)]


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows))
