"""One compiler of a campaign: what is known of it, and the work that waits on it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from enum import Enum, auto
from functools import partial
from itertools import islice

from corpus.history import nights
from corpus.store import Corpus
from fuzz.campaign.backlog import Backlog
from fuzz.campaign.cache import BuildCache, Cache, LineCache
from fuzz.campaign.classify import ALREADY_QUEUED, Classified, Context, Unreduced
from fuzz.campaign.entries import entry_of
from fuzz.campaign.plan import Plan, Tally
from fuzz.compilers import CompilerRef
from fuzz.dedup.avoidance import Avoidance
from fuzz.dedup.known import LOOK_ALIKE, UNCONFIRMED, Decision, Duplicate, Known, New, Skipped
from generators.pipelines import SHAPE_READERS
from ir.program import Program
from oracles.case import Case
from oracles.driver.compiler import Compiler
from oracles.kinds import Kind
from oracles.observe import spelled_text

NOT_REDUCED = "not reduced yet; the next run starts with them"
_FOLLOW_UPS_A_RULE = 2
_CASES_TO_SETTLE = 100_000
_MOST_CARRIED_OVER = 400


class Queue(Enum):
    REGRESSIONS = auto()
    CRASHES = auto()
    HANGS = auto()
    OTHERS = auto()
    MISSING_CHECKS = auto()
    LOOK_ALIKES = auto()


_QUEUES = {
    Kind.CRASH: Queue.CRASHES,
    Kind.HANG: Queue.HANGS,
    Kind.MISSING_CHECK: Queue.MISSING_CHECKS,
}


class Subject:
    def __init__(self, compiler: Compiler, plan: Plan, corpus: Corpus, tally: Tally) -> None:
        cache = Cache(corpus)
        self.compiler, self.ref = compiler, CompilerRef.of(compiler)
        self._plan, self._cache, self._tally = plan, cache, tally
        self.build, line = cache.load(compiler)
        if plan.only_replays:
            self.build.answers.clear()  # The user has asked for every case to be run.
        is_new_build = line.build != compiler.identity
        runs = (run for run in nights(corpus.runs()) if compiler.identity in run.builds)
        # Its common bugs are known by then.
        self.is_settled = (
            sum(run.cases for run in runs) >= _CASES_TO_SETTLE and not plan.is_narrowed
        )
        avoidance = Avoidance(dict(line.avoidance))
        self.avoidance = avoidance.for_a_new_build() if is_new_build else avoidance
        self.carried_over = line.unreduced
        self.known = Known()
        self.regressions = Known()  # the findings that an earlier build did not have
        stored = () if plan.only_replays else corpus.diagnostics()
        self.diagnostics = frozenset(case.key for case in stored if case.compiler == compiler.label)
        self.refusals: dict[str, Case] = {}  # with other diagnostics
        self.follow_ups: dict[str, list[Program]] = defaultdict(list)  # by the pass to try
        self.backlogs = {queue: Backlog() for queue in Queue}

    def context(self) -> Context:
        baseline = self._plan.baseline
        return Context(
            self.ref,
            self.known,
            self.regressions,
            self.avoidance,
            self.diagnostics,
            CompilerRef.of(baseline) if baseline else None,
            self._plan.deadline,
        )

    def absorb(self, classified: Classified) -> None:
        self._tally.hits.update(classified.hits)
        self._tally.skipped.update(classified.skipped)
        if classified.fatal or classified.refuted:
            self.avoidance = self.avoidance.after(classified.fatal, classified.refuted)
        self.enqueue(classified.failures)
        for key, case in classified.refusals.items():
            if key not in self.diagnostics:
                self.refusals.setdefault(key, case)
        rules = Counter[str]()
        for case, failure, _, _ in classified.failures:
            rules[failure.signature] += 1
            is_missed = failure.kind is Kind.MISSING_CHECK and not failure.in_pipeline
            if is_missed and rules[failure.signature] <= _FOLLOW_UPS_A_RULE:
                self.follow_up(case.program)

    def follow_up(self, program: Program) -> None:
        """An invalid program that gets past the verifier is the likeliest to crash a pass."""
        for name in SHAPE_READERS:
            self.follow_ups[name].append(program)

    def enqueue(self, failures: Iterable[Unreduced]) -> None:
        for each in failures:
            if each.passed_before:
                queue = Queue.REGRESSIONS
            elif self._decide(each) == Skipped(LOOK_ALIKE):
                queue = Queue.LOOK_ALIKES
            else:
                queue = _QUEUES.get(each.failure.kind, Queue.OTHERS)
            if self._is_wanted(queue, each) and not self.backlogs[queue].add(each):
                reason = LOOK_ALIKE if queue is Queue.LOOK_ALIKES else ALREADY_QUEUED
                self._tally.skipped[reason] += 1

    def take(self, queue: Queue) -> list[Unreduced]:
        return self.backlogs[queue].take(partial(self._is_wanted, queue))

    def _decide(self, each: Unreduced) -> Decision:
        known = self.regressions if each.passed_before else self.known
        return known.decide(each.fingerprint, passed_before=each.passed_before)

    def _is_wanted(self, queue: Queue, each: Unreduced) -> bool:
        """Counts a failure that is not."""
        match self._decide(each):
            case Duplicate(finding):
                self._tally.hits[finding] += 1
            case Skipped(reason) if (queue, reason) != (Queue.LOOK_ALIKES, LOOK_ALIKE):
                self._tally.skipped[reason] += 1
            case _:
                return True
        return False

    def waiting(self, *queues: Queue) -> list[Unreduced]:
        """The failures that are still new. With no queue named, those of them all."""
        backlogs = [self.backlogs[queue] for queue in queues or Queue]
        return [each for backlog in backlogs for each in backlog if self._decide(each) == New()]

    def count_leftovers(self) -> None:
        for queue, backlog in self.backlogs.items():
            reason = LOOK_ALIKE if queue is Queue.LOOK_ALIKES else NOT_REDUCED
            wanted = [each for each in backlog if self._is_wanted(queue, each)]
            self._tally.skipped[reason] += len(wanted)

    def save(self) -> None:
        texts = ((each.case, spelled_text(each.case, self.compiler)) for each in self.waiting())
        unreduced = [entry_of(case, text or "") for case, text in islice(texts, _MOST_CARRIED_OVER)]
        lasting = tuple(each for each in self.known.suppressions if each.reason != UNCONFIRMED)
        self._cache.save(
            self.compiler,
            BuildCache(self.build.answers, lasting, self.build.reach),
            LineCache(
                self.compiler.identity,
                list(self.avoidance.scores.items()),
                self.carried_over + unreduced,
            ),
        )
