"""Replays a whole corpus on the workers."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby, islice, takewhile

from corpus.records import Finding, Reproducer, State, Status
from corpus.store import Corpus
from fuzz.campaign.notes import Notes
from fuzz.compilers import CompilerRef, load
from fuzz.triage.replay import Replayed, after_replay, replay_all
from oracles.kinds import Kind

_CASES_A_TASK = {Kind.CRASH: 5, Kind.HANG: 1}
_SHARING_A_PROCESS = 30


@dataclass
class Changes:
    """Finding ids, by what a run did to them."""

    new: list[str] = field(default_factory=list)
    fixed: list[str] = field(default_factory=list)
    regressed: list[str] = field(default_factory=list)


def replay_key(reproducer: Reproducer) -> str:
    """A build gives the same answer for as long as the case and its flags stay the same."""
    return hashlib.sha256(repr((reproducer.case, reproducer.flags)).encode()).hexdigest()[:16]


def replay_corpus(
    corpus: Corpus,
    notes: dict[CompilerRef, Notes],
    executor: Executor,
    deadline: float = float("inf"),
) -> Changes:
    """Runs each case on each compiler whose notes lack the answer, and updates its state."""
    findings = corpus.findings()
    owners = {signature: finding.id for finding in findings for signature in finding.signatures}
    aliases: dict[str, list[str]] = defaultdict(list)

    def ask(cases: Sequence[tuple[str, Reproducer]]) -> None:
        for id, answer in _answers(cases, notes, executor, deadline):
            aliases[id] += [s for s in answer.signatures if owners.setdefault(s, id) == id]

    def statuses(reproducer: Reproducer) -> dict[str, Status]:
        """Empty if time ran out before every compiler had answered."""
        key = replay_key(reproducer)
        if any(key not in own.statuses for own in notes.values()):
            return {}
        return {ref.label: own.statuses[key] for ref, own in notes.items()}

    ask([(finding.id, finding.reproducer) for finding in findings])
    variants = {f.id: [v.reproducer for v in corpus.variant_cases(f).values()] for f in findings}
    ask([(id, reproducer) for id, reproducers in variants.items() for reproducer in reproducers])

    changes = Changes()
    for finding in findings:
        forms = [finding.reproducer]
        if set(statuses(forms[0]).values()) - {Status.NOT_APPLICABLE} == {Status.PASSES}:
            forms += variants[finding.id]  # A fix may mend one form of a bug and miss another.
        if all(map(statuses, forms)):
            lead = next((s for s in forms if Status.FAILS in statuses(s).values()), forms[0])
            change = partial(after_replay, statuses=statuses(lead), aliases=aliases[finding.id])
            if lead is not finding.reproducer:
                corpus.update(finding.id, partial(replace, reproducer=lead))
            _note_change(finding, corpus.update(finding.id, change), changes)
    return changes


def _answers(
    cases: Sequence[tuple[str, Reproducer]],
    notes: dict[CompilerRef, Notes],
    executor: Executor,
    deadline: float,
) -> Iterator[tuple[str, Replayed]]:
    """Each finding's id with each answer that the notes lacked, which they now hold."""
    tasks = []
    for ref, own in notes.items():
        unasked = [case for case in cases if replay_key(case[1]) not in own.statuses]
        unasked.sort(key=lambda case: (case[1].kind.severity, case[1].flags))
        for kind, alike in groupby(unasked, lambda case: case[1].kind):
            size = _CASES_A_TASK.get(kind, _SHARING_A_PROCESS)
            while group := list(islice(alike, size)):
                work = executor.submit(_replay_all, ref, [case[1] for case in group], deadline)
                tasks.append((own, group, work))
    for own, group, work in tasks:
        with suppress(TimeoutError):
            answers = work.result(min(deadline - time.time(), 1e6))
            for (id, reproducer), answer in zip(group, answers, strict=False):
                learn(own, reproducer, answer)
                yield id, answer


def learn(notes: Notes, reproducer: Reproducer, answer: Replayed) -> None:
    notes.statuses[replay_key(reproducer)] = answer.status
    if answer.status is Status.FAILS and answer.trigger:
        variants = notes.knowledge.variants | {(s, reproducer.ops) for s in answer.signatures}
        notes.knowledge = replace(
            notes.knowledge.with_triggers([answer.trigger]), variants=variants
        )


def _note_change(before: Finding, after: Finding, changes: Changes) -> None:
    if after.state is not before.state:
        if after.state is State.FIXED:
            changes.fixed.append(after.id)
        elif after.state is State.REGRESSED:
            changes.regressed.append(after.id)


def _replay_all(
    ref: CompilerRef, reproducers: Sequence[Reproducer], deadline: float
) -> list[Replayed]:
    if time.time() > deadline:
        return []
    return list(takewhile(lambda _: time.time() < deadline, replay_all(reproducers, load(ref))))
