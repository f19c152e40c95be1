"""How a finding's state moves.

A line of builds is one version of one tool, and goes by its compiler's label. A finding has a
state on each line where it has failed. A newer line starts from the state of the one before it.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from corpus.records import Finding, State, Status, now

# The order in which states call for attention.
_URGENCY = (State.REGRESSED, State.NEW, State.KNOWN, State.MUTED, State.FIXED)


def tool_of(line: str) -> str:
    return line.rpartition(" ")[0]


def _version(line: str) -> list[int]:
    return [int(number) for number in re.findall("[0-9]{1,9}", line.rpartition(" ")[2])]


def nearest_line(line: str, others: Iterable[str]) -> str | None:
    """The line itself if it is among the others, else the newest older one of the same tool."""
    earlier = [o for o in others if tool_of(o) == tool_of(line) and _version(o) <= _version(line)]
    return max(earlier, key=lambda other: (_version(other), other == line), default=None)


def state_on(finding: Finding, line: str) -> State | None:
    nearest = nearest_line(line, finding.lines)
    return finding.lines[nearest] if nearest else None


def most_urgent(states: Iterable[State]) -> State:
    return min(states, key=_URGENCY.index)


def after_failing(finding: Finding, line: str) -> Finding:
    before = state_on(finding, line) or State.KNOWN
    return _with_line(finding, line, State.REGRESSED if before is State.FIXED else before)


def after_passing(finding: Finding, line: str) -> Finding:
    """An older release, or another tool, mends nothing."""
    return _with_line(finding, line, State.FIXED) if state_on(finding, line) else finding


def _with_line(finding: Finding, line: str, state: State) -> Finding:
    lines = finding.lines | {line: state}
    if lines == finding.lines:
        return finding
    newest = {tool_of(each): lines[each] for each in sorted(lines, key=_version)}
    overall = most_urgent([*newest.values(), *{State.REGRESSED} & set(lines.values())])
    stays = finding.state is State.MUTED or (finding.state, overall) == (State.NEW, State.KNOWN)
    return replace(finding, lines=lines, state=finding.state if stays else overall)


def with_answers(finding: Finding, answers: Mapping[str, Status]) -> Finding:
    """Notes what each compiler does with the case. The answers come oldest compiler first."""
    *older, newest = answers
    if all(answers[name] is Status.NOT_APPLICABLE for name in older):
        return replace(finding, releases={**finding.releases, **answers})
    others = {name: status for name, status in finding.releases.items() if name not in answers}
    good = [name for name in older if answers[name] is Status.PASSES]
    regression = answers[newest] is Status.FAILS and bool(good)
    return replace(
        finding,
        releases={**others, **answers},
        regression=regression,
        last_good=good[-1] if regression else "",
    )


def marked(finding: Finding, state: State, note: str) -> Finding:
    on_lines: State = State.KNOWN if state is State.NEW else state
    lines = {line: old if state is State.MUTED else on_lines for line, old in finding.lines.items()}
    return replace(finding, state=state, note=note or finding.note, marked=now(), lines=lines)


def is_regression(finding: Finding) -> bool:
    """Whether an earlier build got right what still fails, and nobody has muted it."""
    return finding.state is State.REGRESSED or (
        finding.regression and finding.state in (State.NEW, State.KNOWN)
    )
