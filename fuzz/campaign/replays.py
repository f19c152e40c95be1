"""Replays a whole corpus on the workers."""

import hashlib
import time
from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from corpus.records import Finding, Sighting, State, Status
from corpus.store import Corpus
from fuzz.campaign.notes import Notes
from fuzz.compilers import CompilerRef, load
from fuzz.replay import Replayed, after_replay, replay

_FINDINGS_A_TASK = 5


@dataclass
class Changes:
    """Finding ids, by what a run did to them."""

    new: list[str] = field(default_factory=list)
    fixed: list[str] = field(default_factory=list)
    regressed: list[str] = field(default_factory=list)


def replay_key(sighting: Sighting) -> str:
    """A build gives the same answer for as long as the case and its flags stay the same."""
    return hashlib.sha256(repr((sighting.case, sighting.flags)).encode()).hexdigest()[:16]


def replay_corpus(
    corpus: Corpus,
    notes: dict[CompilerRef, Notes],
    executor: Executor,
    deadline: float = float("inf"),
) -> Changes:
    """Runs each case on each compiler whose notes lack the answer, and updates its state."""
    findings = corpus.findings()
    owners = {signature: finding.id for finding in findings for signature in finding.signatures}
    aliases: dict[str, list[str]] = {finding.id: [] for finding in findings}
    tasks = []
    for ref, own in notes.items():
        unasked = [f for f in findings if replay_key(f.sighting) not in own.statuses]
        for start in range(0, len(unasked), _FINDINGS_A_TASK):
            group = unasked[start : start + _FINDINGS_A_TASK]
            future = executor.submit(_replay_all, ref, [f.sighting for f in group], deadline)
            tasks.append((own, group, future))
    for own, group, future in tasks:
        with suppress(TimeoutError):
            answers = future.result(min(deadline - time.time(), 1e6))
            for finding, answer in zip(group, answers, strict=False):
                learn(own, finding.sighting, answer)
                signature = answer.trigger.signature if answer.trigger else None
                if signature and owners.setdefault(signature, finding.id) == finding.id:
                    aliases[finding.id].append(signature)

    changes = Changes()
    for finding in findings:
        key = replay_key(finding.sighting)
        if all(key in own.statuses for own in notes.values()):
            statuses = {ref.label: own.statuses[key] for ref, own in notes.items()}
            change = partial(after_replay, statuses=statuses, aliases=aliases[finding.id])
            _note_change(finding, corpus.update(finding.id, change), changes)
    return changes


def learn(notes: Notes, sighting: Sighting, answer: Replayed) -> None:
    notes.statuses[replay_key(sighting)] = answer.status
    if answer.status is Status.FAILS and answer.trigger:
        variants = notes.knowledge.variants | {(answer.trigger.signature, sighting.ops)}
        notes.knowledge = replace(
            notes.knowledge.with_triggers([answer.trigger]), variants=variants
        )


def _note_change(before: Finding, after: Finding, changes: Changes) -> None:
    if after.state is not before.state:
        if after.state is State.FIXED:
            changes.fixed.append(after.id)
        elif after.state is State.REGRESSED:
            changes.regressed.append(after.id)


def _replay_all(ref: CompilerRef, sightings: Sequence[Sighting], deadline: float) -> list[Replayed]:
    return [replay(sighting, load(ref)) for sighting in sightings if time.time() < deadline]
