"""Replays the corpus on the workers. Nothing is known of a build until that is done."""

import time
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby, islice

from corpus.records import Finding, Reproducer, State
from corpus.states import state_on
from fuzz.campaign.cache import Answer, answer_key
from fuzz.campaign.classify import Unreduced, unreduced
from fuzz.campaign.jobs import Job
from fuzz.campaign.subject import Subject
from fuzz.compilers import CompilerRef, load
from fuzz.dedup.known import reduced_fingerprint
from fuzz.triage.replay import replay, replay_all
from oracles.kinds import Kind

_CASES_A_JOB = {Kind.CRASH: 40, Kind.HANG: 4}
_SHARING_A_PROCESS = 120

# Each answer, with the failure if the case now shows another bug than its own.
_Result = list[tuple[Answer, Unreduced | None]]


def replay_jobs(
    findings: Sequence[Finding], subject: Subject, deadline: float, *, reports: bool
) -> Iterator[Job]:
    """For the cases whose answer is not cached. `reports` is whether other bugs in them count."""

    def group_of(finding: Finding) -> tuple[bool, int]:
        # A finding that comes back must show in a process of its own.
        is_live = state_on(finding, subject.compiler.label) is not State.FIXED
        return is_live, finding.reproducer.kind.severity

    def absorb(group: Sequence[Finding], result: _Result) -> None:
        for finding, (answer, other) in zip(group, result, strict=False):
            subject.build.answers[answer_key(finding.reproducer)] = answer
            if other and reports and subject.compiler.label in finding.lines:
                subject.enqueue([other])

    unasked = [f for f in findings if answer_key(f.reproducer) not in subject.build.answers]
    unasked.sort(key=lambda finding: (group_of(finding), finding.reproducer.flags, finding.id))
    for (is_live, severity), alike in groupby(unasked, group_of):
        size = _CASES_A_JOB.get(list(Kind)[severity], _SHARING_A_PROCESS)
        while group := list(islice(alike, size)):
            reproducers = [finding.reproducer for finding in group]
            work = partial(replay_cases, subject.ref, reproducers, is_live, deadline)
            yield Job(work, partial(absorb, group))


def replay_cases(
    ref: CompilerRef, reproducers: Sequence[Reproducer], batched: bool, deadline: float
) -> _Result:
    compiler, result = load(ref), _Result()
    answers = (
        replay_all(reproducers, compiler) if batched else (replay(r, compiler) for r in reproducers)
    )
    while time.time() < deadline and (replayed := next(answers, None)):
        status, failing, is_same_bug = replayed
        if failing and is_same_bug:
            result.append((Answer(status, reduced_fingerprint(*failing)), None))
        else:
            result.append((Answer(status), failing and unreduced(*failing)))
    return result
