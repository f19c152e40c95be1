"""The order of every list and report: regressions, then by priority, with each group together."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from corpus.records import Finding
from corpus.states import is_regression
from fuzz.dedup.groups import group_of
from fuzz.dedup.priority import Priority, priority_of, urgency


@dataclass(frozen=True)
class Item:
    """One entry of a list: the most urgent finding of a group, and the others."""

    group: str
    priority: Priority
    findings: tuple[Finding, ...]

    @property
    def first(self) -> Finding:
        return self.findings[0]

    @property
    def others(self) -> tuple[Finding, ...]:
        return self.findings[1:]


def items_of(findings: Iterable[Finding]) -> list[Item]:
    """A group is split by state and priority, so that nothing hides behind a known finding."""
    members = defaultdict(list)
    for finding in sorted(findings, key=_rank):
        reproducer = finding.reproducer
        standing = finding.state, is_regression(finding)
        members[group_of(reproducer), priority_of(reproducer), standing].append(finding)
    return [Item(group, priority, tuple(each)) for (group, priority, _), each in members.items()]


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for item in items_of(findings) for finding in item.findings]


def _rank(finding: Finding) -> tuple[bool, tuple[int, ...], str]:
    return not is_regression(finding), urgency(finding.reproducer), finding.id
