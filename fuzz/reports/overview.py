"""What the reports show, gathered once from a corpus."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from corpus.records import Finding, RunSummary, State
from corpus.store import Corpus
from fuzz.dedup.order import Item, items_of


@dataclass(frozen=True)
class Reach:
    """Which operators, rules or passes a campaign reached."""

    name: str
    reached: dict[str, int]
    missed: list[str]


@dataclass(frozen=True)
class Change:
    """The findings that the last run changed in one way."""

    name: str
    heading: str
    state: State
    items: list[Item]

    @property
    def count(self) -> int:
        return sum(len(item.findings) for item in self.items)


@dataclass(frozen=True)
class Overview:
    items: list[Item]
    cases: dict[str, str]  # the path of each finding's case, by id
    last_run: RunSummary | None
    changes: dict[str, Change]  # by name, the most urgent first
    campaign: RunSummary | None  # the last run that fuzzed
    reach: list[Reach]
    states: Counter[State]

    @property
    def findings(self) -> list[Finding]:
        return [finding for item in self.items for finding in item.findings]

    @property
    def headline(self) -> str:
        broken, back, new, fixed = (change.count for change in self.changes.values())
        blamed = f"{broken} broken by this build, " if broken else ""
        return f"{blamed}{new} new, {back} back, {fixed} fixed"


def gather(corpus: Corpus) -> Overview:
    findings, runs = corpus.findings(), corpus.runs()
    last_run = runs[-1] if runs else None
    campaign = next((run for run in reversed(runs) if run.cases), None)
    return Overview(
        items=items_of(findings),
        cases={finding.id: str(corpus.case_path(finding)) for finding in findings},
        last_run=last_run,
        changes={change.name: change for change in _changes(findings, last_run, campaign)},
        campaign=campaign,
        reach=_reach(campaign) if campaign else [],
        states=Counter(finding.state for finding in findings),
    )


def _changes(
    findings: list[Finding], last_run: RunSummary | None, campaign: RunSummary | None
) -> list[Change]:
    def change(name: str, heading: str, ids: Iterable[str], *states: State) -> Change:
        wanted = set(ids)
        listed = (f for f in findings if f.state in states and f.id in wanted)
        return Change(name, heading, states[0], items_of(listed))

    # A finding is new until the next campaign, and back until it is fixed or marked.
    every = {finding.id for finding in findings}
    broken = {id for run in (last_run, campaign) if run for id in run.broken}
    return [
        change("broken", "broken by this build", broken, State.NEW, State.KNOWN),
        change("back", "fixed before, failing again", every, State.REGRESSED),
        change("new", "first found in the last run", every - broken, State.NEW),
        change("fixed", "no longer failing", last_run.fixed if last_run else every, State.FIXED),
    ]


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
