"""The suite: few programs that between them reach all that any run has, with their last outcomes.

On a new build it runs before anything is fuzzed, and what has changed shows where to look.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import islice

import msgspec

from corpus.records import CoverageSummary, Reached
from corpus.store import Corpus
from corpus.suite import Entry, SuiteFolder
from fuzz.campaign.admission import Candidate
from fuzz.campaign.batches import EXPECTED_TO_CRASH
from fuzz.campaign.fuzz_job import fuzz_neighbours
from fuzz.campaign.jobs import Job
from fuzz.campaign.plan import Plan, Tally
from fuzz.campaign.reach import Reach
from fuzz.campaign.subject import Queue, Subject
from fuzz.campaign.suite_job import SuiteResult, run_suite
from fuzz.reduction.step import main_ops
from oracles.case import Case
from oracles.driver.block_map import block_map
from oracles.driver.block_summary import summarize

NOT_RUN = "suite programs not run, for lack of time"
_ENTRIES_A_JOB, _POSTPONED_A_JOB = 1200, 40
_SUSPICIOUS_A_JOB, _SUSPICIOUS_A_SORT = 24, 4
# A case that fails or cannot be checked would show little, so a better one is waited for.
_TRIES = 3


class Suite:
    def __init__(self, plan: Plan, corpus: Corpus, subject: Subject, tally: Tally) -> None:
        self._plan, self._subject, self._tally = plan, subject, tally
        self._folder = SuiteFolder(corpus, subject.compiler.label)
        self._entries = {} if plan.only_replays else self._folder.read()
        self.has_begun = bool(self._entries)
        self._unsaved: set[str] = set()
        self._before: dict[str, Entry] = {}  # those that have begun to fail, as they were
        features = frozenset(entry.feature for entry in self._entries.values())
        cached = subject.build.reach if self._entries else None  # The user may have deleted them.
        self._covered = (cached or Reach()) | Reach(features=features)
        self._tried = [Reach()] * (_TRIES - 1)  # what has come in vain once, twice
        is_due = subject.build.reach is None
        due = [entry for entry in self._entries.values() if is_due and plan.includes(entry)]
        self._due = sorted(due, key=lambda entry: (not entry.checked, entry.passes, entry.id))
        self._postponed: list[Entry] = []
        self._running = 0
        self._suspicious: dict[object, list[Case]] = defaultdict(list)
        self._sorts: Counter[object] = Counter()

    def next_job(self) -> Job | None:
        return self._job(self._due, _ENTRIES_A_JOB, postpones=True)

    def postponed_job(self) -> Job | None:
        return self._job(self._postponed, _POSTPONED_A_JOB, postpones=False)

    def _job(self, waiting: list[Entry], count: int, postpones: bool) -> Job | None:
        entries = waiting[:count]
        if not entries:
            return None
        del waiting[:count]
        self._running += 1
        work = partial(run_suite, self._subject.context(), entries, self._covered, postpones)
        return Job(work, partial(self._absorb, waiting), partial(waiting.extend, entries))

    def _absorb(self, waiting: list[Entry], result: SuiteResult) -> None:
        self._running -= 1
        self._tally.suite_programs += result.run
        self._tally.suite_changed += len(result.changed)
        self._subject.absorb(result.classified)
        self._covered |= result.reach
        self._postponed += result.postponed
        waiting += result.unrun
        for entry in result.changed:
            if entry.failure:
                self._before[entry.id] = self._entries[entry.id]
            self._put(entry)
        for entry in result.dropped:
            self._put(msgspec.structs.replace(entry, text=""))
        self.suspect(result.suspicious)

    def _put(self, entry: Entry) -> None:
        self._entries[entry.id] = entry
        self._unsaved.add(entry.id)

    # Fuzzing round what has changed

    def suspect(self, cases: Sequence[Case]) -> None:
        """These have a new outcome, though no oracle objects to it."""
        for case in cases:
            sort = case.pipeline, frozenset(op.name for op in main_ops(case.program))
            self._sorts[sort] += 1
            # Each later pipeline is a rare one, and a change in a lowering shows in them all.
            if self._sorts[sort] <= _SUSPICIOUS_A_SORT and not case.under_test:
                self._suspicious[case.pipeline].append(case)

    def neighbours(self) -> Job | None:
        if not self._suspicious:
            return None
        pipeline = next(iter(self._suspicious))
        cases = self._suspicious.pop(pipeline)
        if rest := cases[_SUSPICIOUS_A_JOB:]:
            self._suspicious[pipeline] = rest
        plan, chosen = self._plan, cases[:_SUSPICIOUS_A_JOB]
        work = partial(fuzz_neighbours, self._subject.context(), chosen, plan.scope, plan.seed)
        return Job(work, self._subject.absorb)

    # Growing

    def covered(self) -> Reach | None:
        """None while nothing may be added: the suite must first show what it reaches."""
        return None if self._plan.baseline or self._due or self._running else self._covered

    def admit(self, candidates: Sequence[Candidate]) -> None:
        added, in_vain = Reach(), Reach()
        for entry, reach, is_telling in candidates:
            new = reach - self._covered - added
            is_good = entry and is_telling and (entry.checked or not new.checked_blocks)
            if not is_good:
                in_vain |= new
                new &= self._tried[-1]
            added |= new
            if entry and new and entry.id not in self._entries:
                self._put(entry)
        self._covered |= added
        for count, before in enumerate(self._tried):
            self._tried[count], in_vain = before | in_vain, before & in_vain

    def save(self) -> None:
        tally, subject = self._tally, self._subject
        tally.skipped[NOT_RUN] += len(self._due)
        tally.skipped[EXPECTED_TO_CRASH] += len(self._postponed)
        if self._plan.baseline or self._plan.only_replays:
            return  # The build under test is not one that later builds descend from.
        is_reported = not subject.waiting(Queue.REGRESSIONS)
        if is_reported:
            for entry in self._postponed:
                self._put(msgspec.structs.replace(entry, outcome=""))
        else:  # The next run must see these fail for the first time.
            self._entries |= self._before
        is_whole = is_reported and not self._due and not self._plan.is_narrowed
        if self._folder.write(self._entries, self._unsaved):
            subject.build.reach = None
        elif is_whole or subject.build.reach is not None:
            subject.build.reach = self._covered

    def coverage(self) -> CoverageSummary | None:
        if not self._covered.blocks:
            return None
        whole = summarize(block_map(self._subject.compiler.files), self._covered.blocks)
        components, functions = (
            tuple(Reached(each.name, each.reached, each.total) for each in islice(shares, 40))
            for shares in (whole.components, whole.functions)
        )
        return CoverageSummary(whole.reached, whole.total, components, functions)
