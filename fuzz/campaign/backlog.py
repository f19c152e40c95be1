"""The failures that wait to be reduced, and which of them go next."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator

from fuzz.campaign.classify import Unreduced
from oracles.kinds import Kind

_LONGEST_QUEUE = 80  # for one symptom; a common bug will be met again
# How many failures go in one job, and how many of those with one symptom.
_FATAL = (6, 1)
_OTHERS = (48, 16)


def _symptom(each: Unreduced) -> Hashable:
    """Failures with one symptom are likely one bug, so the first may explain the others."""
    kind, _, symptom, features, _ = each.fingerprint
    return kind, symptom, () if kind is Kind.CRASH else features.passes


def _size(each: Unreduced) -> tuple[bool, int, int]:
    features = each.fingerprint.features
    unusual = len(features.rules) + sum(traits.bit_count() for _, traits in features.parts)
    return bool(each.fingerprint.dismissal), len(features.parts), unusual


def _share_processes(one: Unreduced, other: Unreduced) -> bool:
    if one.failure.kind.is_fatal or other.failure.kind.is_fatal:
        return one.failure.kind is other.failure.kind
    return one.fingerprint.features.passes == other.fingerprint.features.passes


class Backlog:
    def __init__(self) -> None:
        self._queues: dict[Hashable, list[Unreduced]] = {}
        self._busy: set[Hashable] = set()
        self._turns: Counter[Hashable] = Counter()

    def __iter__(self) -> Iterator[Unreduced]:
        return (each for queue in self._queues.values() for each in queue)

    def add(self, failure: Unreduced) -> bool:
        """False if this or another failure was dropped, as one like it is waiting."""
        queue = self._queues.setdefault(_symptom(failure), [])
        if any(each.fingerprint.signature == failure.fingerprint.signature for each in queue):
            return False
        queue.append(failure)
        queue.sort(key=_size)
        return len(queue) <= _LONGEST_QUEUE or not queue.pop()

    def take(self, is_wanted: Callable[[Unreduced], bool]) -> list[Unreduced]:
        """Failures to reduce together. Symptoms that have had the fewest turns go first.

        Those that are no longer wanted are dropped.
        """
        chosen: list[Unreduced] = []
        free = [symptom for symptom in self._queues if symptom not in self._busy]
        for symptom in sorted(free, key=lambda s: (self._turns[s], _size(self._queues[s][0])[:2])):
            queue = self._queues[symptom]
            if chosen and not _share_processes(chosen[0], queue[0]):
                continue
            in_all, most = _FATAL if queue[0].failure.kind.is_fatal else _OTHERS
            queue[:] = filter(is_wanted, queue)
            # What is learned from one-operator programs will likely explain the larger ones.
            count = sum(len(each.fingerprint.features.parts) <= 1 for each in queue[:most])
            count = min(count or 3, most if self._turns[symptom] else 3, most)
            if queue:
                chosen += queue[:count]
                self._busy.add(symptom)
                self._turns[symptom] += 1
            del queue[:count]
            if not queue:
                del self._queues[symptom]
            if len(chosen) >= in_all:
                break
        return chosen

    def release(self, failures: list[Unreduced]) -> None:
        self._busy.difference_update(map(_symptom, failures))
