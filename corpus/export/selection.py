"""Which compiler an export is for, and which findings it takes."""

import re
from collections.abc import Sequence

from corpus.records import DiagnosticCase, Finding, RunSummary, State, Status


def release_of(label: str) -> str:
    return label.partition(".")[0]


def compilers_by_recency(
    runs: Sequence[RunSummary], findings: Sequence[Finding], cases: Sequence[DiagnosticCase]
) -> list[str]:
    """The labels that have something to export. Of those used together, the newest is first."""
    used = {case.compiler: "" for case in cases}
    for finding in findings:
        label = finding.reproducer.compiler
        used[label] = max(used.get(label, ""), finding.first_seen)
    last_run = {label: n for n, run in enumerate(runs, 1) for label in run.compilers}
    return sorted(
        used,
        key=lambda label: (
            last_run.get(label, 0),
            "" if label in last_run else used[label],
            [int(number) for number in re.findall(r"[0-9]{1,9}", label)],
        ),
        reverse=True,
    )


def open_findings(findings: Sequence[Finding], compiler: str) -> list[Finding]:
    """Those that still fail, are not muted, and are spelled for the release of `compiler`."""
    return [
        finding
        for finding in findings
        if finding.state not in (State.FIXED, State.MUTED)
        and release_of(finding.reproducer.compiler) == release_of(compiler)
        and finding.releases.get(compiler, Status.FAILS) is Status.FAILS
    ]
