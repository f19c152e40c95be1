"""The suspects that wait to be reduced, and which of them go next."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace

from fuzz.campaign.knowledge import Knowledge
from fuzz.campaign.units import Suspect
from fuzz.dedup.features import FOLDING_PASS, TriggerIndex
from fuzz.reduction.minimize import variant_of
from fuzz.reduction.step import main_ops
from oracles.case import Observation
from oracles.driver.compiler import Compiler
from oracles.driver.passes import Pass
from oracles.kinds import Kind
from oracles.observe import prepare

_LONGEST_QUEUE = 80  # for one topic; a common bug will be met again
# How many suspects go in one inquiry, and how many of those on one topic.
_ONE_AT_A_TIME = (4, 1)
_TOGETHER = (48, 16)


@dataclass(frozen=True)
class _Entry:
    suspect: Suspect
    seen: Observation
    ops: frozenset[str]


def _topic(suspect: Suspect) -> Hashable:
    """Suspects on one topic are likely one bug, so the first of them may explain the others."""
    failure = suspect.failure
    return (
        failure.kind,
        failure.signature,
        _passes(suspect) if failure.kind is not Kind.CRASH else (),
    )


def _passes(suspect: Suspect) -> tuple[str, ...]:
    case, failure = suspect
    return tuple(step.name for step in case.pipeline) if failure.in_pipeline else ()


def _ends_a_process(suspect: Suspect) -> bool:
    return suspect.failure.kind in (Kind.CRASH, Kind.HANG)


class Backlog:
    def __init__(self, compiler: Compiler) -> None:
        self._compiler = compiler
        self._queues: dict[Hashable, list[_Entry]] = {}
        self._busy: set[Hashable] = set()
        self._turns: Counter[Hashable] = Counter()

    def add(self, suspects: Iterable[Suspect]) -> None:
        for suspect in suspects:
            ops = frozenset(op.name for op in main_ops(suspect.case.program))
            is_another = all(entry.ops != ops for entry in self._queues.get(_topic(suspect), ()))
            if is_another and (seen := prepare(suspect.case, self._compiler)):
                queue = self._queues.setdefault(_topic(suspect), [])
                queue.append(_Entry(suspect, seen, ops))
                queue.sort(key=lambda entry: (len(entry.ops), len(entry.seen.text)))
                del queue[_LONGEST_QUEUE:]

    def add_unforeseen(self, crashes: Iterable[Suspect], knowledge: Knowledge) -> None:
        """Leaves out those with a known trigger: corrupt memory gives new sites without end."""
        costly = TriggerIndex(trigger for trigger in knowledge.triggers if trigger.is_costly)
        for suspect in crashes:
            seen, passes = prepare(suspect.case, self._compiler), set(_passes(suspect))
            if seen and not any(t.passes - {FOLDING_PASS} <= passes for t in costly.matching(seen)):
                self.add([suspect])

    def take(self, knowledge: Knowledge, only_urgent: bool) -> list[Suspect]:
        """Suspects to reduce together. Topics that have had the fewest turns go first."""
        known, chosen = TriggerIndex(knowledge.triggers), list[Suspect]()
        heard_of = {trigger.key for trigger in knowledge.triggers}
        free = [topic for topic in self._queues if topic not in self._busy]
        for topic in sorted(free, key=self._turns.__getitem__):
            queue = self._queues[topic]
            first = queue[0].suspect
            if (
                not _go_together(chosen[0], first)
                if chosen
                else only_urgent and not _is_urgent(first, heard_of)
            ):
                continue
            queue[:] = [entry for entry in queue if not _is_known(entry, known, knowledge)]
            in_all, on_topic = _ONE_AT_A_TIME if _ends_a_process(first) else _TOGETHER
            if first.failure.kind is Kind.MISSING_CHECK and not self._turns[topic]:
                on_topic = 1  # Every rule before more operators for any of them.
            # What is learned from one-operator programs will likely explain the larger ones.
            count = sum(len(entry.ops) <= 1 for entry in queue[:on_topic]) or min(3, on_topic)
            if queue:
                chosen += [entry.suspect for entry in queue[:count]]
                self._busy.add(topic)
                self._turns[topic] += 1
            del queue[:count]
            if not queue:
                del self._queues[topic]
            if len(chosen) >= in_all:
                break
        return chosen

    def release(self, suspects: Iterable[Suspect]) -> None:
        self._busy.difference_update(map(_topic, suspects))

    def waiting(self, knowledge: Knowledge) -> list[Suspect]:
        known = TriggerIndex(knowledge.triggers)
        entries = (entry for queue in self._queues.values() for entry in queue)
        return [entry.suspect for entry in entries if not _is_known(entry, known, knowledge)]


def _is_urgent(suspect: Suspect, heard_of: set[str]) -> bool:
    """It is likely a new bug, or it costs time until its trigger is learned."""
    failure = suspect.failure
    return (
        _ends_a_process(suspect)
        or failure.kind is Kind.WRONG_RESULT
        or failure.signature not in heard_of
    )


def _is_known(entry: _Entry, index: TriggerIndex, knowledge: Knowledge) -> bool:
    seen, failure = entry.seen, entry.suspect.failure
    if index.explanation(seen, failure):
        return True
    # Where no trigger is needed to save time, it is enough that reduction could only confirm it.
    if failure.kind is not Kind.INVALID_OUTPUT or len(entry.ops) != 1:
        return False
    folded = replace(seen, case=replace(seen.case, pipeline=(Pass(FOLDING_PASS),)))
    folds_alike = any(
        t.key == failure.signature and FOLDING_PASS in t.passes for t in knowledge.triggers
    )
    return any(
        variant_of((each, failure)) in knowledge.variants
        for each in [seen] + [folded] * folds_alike
    )


def _go_together(one: Suspect, other: Suspect) -> bool:
    if _ends_a_process(one) or _ends_a_process(other):
        return _ends_a_process(one) and _ends_a_process(other)
    return _passes(one) == _passes(other)
