"""What the reports show, gathered once from a corpus."""

from collections import Counter
from dataclasses import dataclass

from corpus.records import Finding, RunSummary, State
from corpus.store import Corpus


@dataclass(frozen=True)
class Reach:
    """Which operators, rules or passes a campaign reached."""

    name: str
    reached: dict[str, int]
    missed: list[str]


@dataclass(frozen=True)
class Overview:
    findings: list[Finding]  # regressions first
    cases: dict[str, str]  # the path of each finding's case, by id
    runs: list[RunSummary]  # oldest first
    changes: dict[str, list[Finding]]  # what is "back", "new" and "fixed" since the last run
    campaign: RunSummary | None  # the last run that fuzzed
    reach: list[Reach]
    states: Counter[State]


def gather(corpus: Corpus) -> Overview:
    findings, runs = corpus.findings(), corpus.runs()

    def changed(state: State, ids: tuple[str, ...] | None) -> list[Finding]:
        listed = set(ids or ())
        return [f for f in findings if f.state is state and (ids is None or f.id in listed)]

    campaign = next((run for run in reversed(runs) if run.cases), None)
    return Overview(
        findings=findings,
        cases={finding.id: str(corpus.case_path(finding)) for finding in findings},
        runs=runs,
        changes={
            "back": changed(State.REGRESSED, runs[-1].regressed if runs else None),
            "new": changed(State.NEW, None),  # a run makes the earlier ones known
            "fixed": changed(State.FIXED, runs[-1].fixed if runs else None),
        },
        campaign=campaign,
        reach=_reach(campaign) if campaign else [],
        states=Counter(finding.state for finding in findings),
    )


def describe_run(run: RunSummary) -> str:
    start = run.started[:16].replace("T", " ")
    work = f"{run.cases:,} cases" if run.cases else "a replay"
    return f"{start} UTC, {work} in {run.seconds:,.0f} s on mlir-opt {', '.join(run.compilers)}"


def _reach(run: RunSummary) -> list[Reach]:
    tables = {"Operators": run.operators, "Rules": run.rules, "Passes": run.passes}
    return [
        Reach(
            name,
            reached={key: hits for key, hits in sorted(table.items()) if hits},
            missed=sorted(key for key, hits in table.items() if not hits),
        )
        for name, table in tables.items()
        if table
    ]
