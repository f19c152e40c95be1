"""A Markdown summary for a CI job, short enough for GitHub's limit of 1 MiB."""

from collections.abc import Iterator

from corpus.records import Finding, State
from fuzz.reports.details import evidence
from fuzz.reports.overview import Overview, describe_run
from fuzz.reports.shell import command
from fuzz.reports.text import clip, fenced, markdown_text

MAX_ROWS = 50
MAX_CASES = 10


def markdown_summary(overview: Overview) -> str:
    changes = overview.changes
    counts = ", ".join(f"{len(changes[name])} {name}" for name in ("new", "back", "fixed"))
    parts = [f"## tosafuzz: {counts}"]
    if overview.runs:
        parts.append(f"Last run: {markdown_text(describe_run(overview.runs[-1]))}.")
    by_state = ", ".join(f"{overview.states[s]} {s}" for s in State if overview.states[s])
    parts.append(f"In the corpus: {by_state or 'no findings'}.")
    if reached := [
        f"{len(r.reached)} of {len(r.reached) + len(r.missed)} {r.name.lower()}"
        for r in overview.reach
    ]:
        parts.append(f"Reached: {', '.join(reached)}.")
    for name, findings in changes.items():
        if findings:
            parts += [f"### {name.capitalize()}", "\n".join(_table(findings))]
    for finding in (changes["back"] + changes["new"])[:MAX_CASES]:
        reproducer = finding.reproducer
        session = f"$ {command(reproducer, 'case.mlir')}\n{evidence(reproducer)}"
        parts += [
            f"#### {markdown_text(finding.id)}: {_title(finding)}",
            fenced(clip(reproducer.case), "mlir"),
            fenced(clip(session, lines=16)),
        ]
    return "\n\n".join(parts) + "\n"


def _title(finding: Finding) -> str:
    title = markdown_text(clip(finding.reproducer.title, lines=2))
    return f"**regression** {title}" if finding.regression else title


def _table(findings: list[Finding]) -> Iterator[str]:
    yield "| id | kind | title |\n|---|---|---|"
    for finding in findings[:MAX_ROWS]:
        yield f"| {markdown_text(finding.id)} | {finding.reproducer.kind} | {_title(finding)} |"
    if len(findings) > MAX_ROWS:
        yield f"\nThe HTML report has {len(findings) - MAX_ROWS} more."
