"""What the run records add to a finding.

Hits and dates are kept with each run, so that a quiet night changes no finding's files.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from corpus.records import Finding, RunSummary, State


class History:
    def __init__(self, runs: Iterable[RunSummary]) -> None:
        self._last_start = ""
        self._hits: dict[str, list[tuple[RunSummary, int]]] = defaultdict(list)
        for run in runs:
            self._last_start = max(self._last_start, run.started)
            for id, hits in run.hits.items():
                self._hits[id].append((run, hits))

    def applied_to(self, finding: Finding) -> Finding:
        hits = self._hits.get(finding.id, ())
        is_reported = self._last_start > max(finding.first_seen, finding.marked)
        return replace(
            finding,
            state=State.KNOWN if finding.state is State.NEW and is_reported else finding.state,
            count=finding.count + sum(count for _, count in hits),
            last_seen=max([finding.last_seen, *(run.started for run, _ in hits)]),
        )


def nights(runs: Iterable[RunSummary]) -> list[RunSummary]:
    """The runs that fuzzed a build which later ones descend from: not replays or trial changes."""
    return [run for run in runs if run.builds and run.cases and not run.baseline]
