"""Findings over time, as the bars of a chart."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count

from corpus.records import Finding
from ir.errors import InputError

MAX_BARS = 40
_MINUTE, _HOUR, _DAY = 60, 3600, 86400
_STEPS = (1, 5, 15, _MINUTE, 5 * _MINUTE, 15 * _MINUTE, _HOUR, 6 * _HOUR, _DAY, 7 * _DAY)


@dataclass(frozen=True)
class Bar:
    label: str
    added: int  # findings first seen in this period
    total: int  # findings by its end


def timeline(findings: Sequence[Finding]) -> list[Bar]:
    """From the first finding to the last hit, in the shortest round periods that fit."""
    if not findings:
        return []
    found = [_seconds(finding, finding.first_seen) for finding in findings]
    start = min(found)
    end = max(*found, *(_seconds(finding, finding.last_seen) for finding in findings))
    shortest = (end - start) // (MAX_BARS - 1) + 1
    step = next((step for step in _STEPS if step >= shortest), shortest)
    form = "%Y-%m-%d" if step >= _DAY else "%Y-%m-%d %H:%M" if step >= _MINUTE else "%H:%M:%S"
    added = Counter(moment // step for moment in found)
    bars, total = [], 0
    for period in range(start // step, end // step + 1):
        total += added[period]
        label = datetime.fromtimestamp(period * step, UTC).strftime(form)
        bars.append(Bar(label, added[period], total))
    return bars


def axis_ticks(highest: int) -> range:
    """At most six round numbers, from 0 to one that is at least `highest`."""
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    step = next(step for step in steps if 5 * step >= highest)
    return range(0, highest + step, step)


def _seconds(finding: Finding, moment: str) -> int:
    try:
        return int(datetime.fromisoformat(moment).timestamp())
    except ValueError as error:
        raise InputError(f"finding {finding.id}: damaged record ({error})") from error
