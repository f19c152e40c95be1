"""Decides each next piece of work from the results so far, and writes those to the corpus.

What it decides depends only on the results and their order, never on the clock or the workers.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count

from corpus.grouping import signatures_of
from corpus.records import DiagnosticCase, Reproducer, State
from corpus.store import Corpus
from fuzz.campaign.backlog import Backlog
from fuzz.campaign.flight import Task
from fuzz.campaign.inquiries import Findings, collect_diagnostics, inquire
from fuzz.campaign.notes import Notes
from fuzz.campaign.novelty import TABLE_SIZE, add_counts
from fuzz.campaign.replays import Changes, learn, replay_key
from fuzz.campaign.schedule import Schedule
from fuzz.campaign.units import Haul, Suspect, Unit, UnitResult, follow_up, recheck, run_unit
from fuzz.compilers import CompilerRef
from fuzz.engines import Order
from fuzz.triage.case_file import stored_case
from fuzz.triage.replay import Replayed, with_answers
from generators.choices import seeded
from generators.pipelines import SHAPE_READERS
from generators.registry import full_name
from generators.style import Scope
from ir.program import Program
from oracles.driver.compiler import Compiler
from oracles.kinds import Kind

_MATURE_TRIGGERS = 100
_RISKS = 6
_SEEDS_A_UNIT = 300
_REFUSALS_A_TASK = 120
_RECHECKS_A_TASK = 10
_FOLLOW_UPS_A_RULE = 2
_FOLLOW_UPS_A_TASK = 15
_GRACE_SECONDS = 1.5


@dataclass(frozen=True)
class Plan:
    seed: int
    cases: int | None
    deadline: float  # by time.time()
    engine: str
    scope: Scope
    seeds: Sequence[Program] = ()


@dataclass
class Tally:
    changes: Changes
    cases: int = 0
    seen: dict[str, None] = field(default_factory=dict)  # ids of the findings met
    hits: Counter[str] = field(default_factory=Counter)
    operators: Counter[str] = field(default_factory=Counter)
    rules: Counter[str] = field(default_factory=Counter)
    passes: Counter[str] = field(default_factory=Counter)


class _Subject:
    """One compiler of the campaign, and the work that waits on it."""

    def __init__(self, compiler: Compiler, notes: Notes) -> None:
        self.ref, self.notes = CompilerRef.of(compiler), notes
        self.backlog = Backlog(compiler)
        self.refusals: dict[str, Suspect] = {}
        self.follow_ups: dict[str, list[Program]] = defaultdict(list)  # by the pass to try them on
        self.compiler = compiler

    def follow_up(self, program: Program) -> None:
        for name in SHAPE_READERS:
            self.follow_ups[name].append(program)


class Planner:
    def __init__(
        self, plan: Plan, corpus: Corpus, compilers: Sequence[tuple[Compiler, Notes]], tally: Tally
    ) -> None:
        self._plan, self._corpus, self._tally = plan, corpus, tally
        self._subjects = [_Subject(compiler, notes) for compiler, notes in compilers]
        self._choices = seeded(plan.seed)
        is_new = any(len(notes.knowledge.triggers) < _MATURE_TRIGGERS for _, notes in compilers)
        self._schedule = Schedule([compiler for compiler, _ in compilers], self._choices, is_new)
        self._turns = count()
        self._ordered = 0  # cases in units that are not back yet
        self._barren_units = 0
        self._counts: dict[tuple[str, ...], bytearray] = defaultdict(lambda: bytearray(TABLE_SIZE))
        self._next_seed = 0
        self._input_folder = corpus.engine_inputs(plan.engine)
        self._kept_inputs = tuple(
            file.read_bytes() for file in sorted(self._input_folder.iterdir())
        )

    def next_task(self) -> Task | None:
        """None when nothing can be done until a result comes back."""
        turn = next(self._turns)
        # More triggers and diagnostics are worth less once the common ones are known.
        is_young = self._schedule.is_searching
        return (
            self._recheck()
            or (turn % (12 if is_young else 24) == 10 and self._diagnostics())
            or (turn % 4 == 0 and self._unit())
            or (turn % 2 == 0 and self._follow_up(least=_FOLLOW_UPS_A_TASK))
            or self._inquiry(only_urgent=True)
            or (turn % (2 if is_young else 4) == 1 and self._inquiry(only_urgent=False))
            or self._unit()
            or self._follow_up(least=1)
            or self._inquiry(only_urgent=False)
            or self._diagnostics()
        )

    def notes(self) -> list[Notes]:
        """What the next run should start from, with the suspects that are still waiting."""
        return [
            replace(
                subject.notes,
                unreduced=subject.notes.unreduced
                + [case for case, _ in subject.backlog.waiting(subject.notes.knowledge)],
            )
            for subject in self._subjects
        ]

    def _unit(self) -> Task | None:
        plan = self._plan
        left = (
            float("inf") if plan.cases is None else plan.cases - self._tally.cases - self._ordered
        )
        # With --ops, every program may meet a known crash of the verifier.
        if left <= 0 or (plan.cases is not None and self._barren_units > 100):
            return None
        recipe, budget = next(self._schedule.units)
        size = int(min(budget * recipe.surplus, left))
        self._ordered += size
        focus = set(map(full_name, recipe.focus.split()))
        scope = plan.scope._replace(favoured=plan.scope.operators & focus)
        counts = self._counts[tuple(name for name, _ in recipe.passes[-2:])]
        unit = Unit(
            plan.engine,
            Order(self._choices.below(2**48), size, scope, recipe.style, self._kept_inputs),
            recipe,
            budget,
            _RISKS if self._schedule.is_searching else self._choices.below(2),
            bytes(counts),
            self._some_seeds(size),
            tuple((subject.ref, subject.notes.knowledge) for subject in self._subjects),
            plan.deadline,
        )
        return Task(partial(run_unit, unit), partial(self._absorb_unit, size, counts))

    def _some_seeds(self, size: int) -> tuple[Program, ...]:
        seeds = self._plan.seeds
        if not seeds or self._choices.percent(40):
            return ()
        start, length = self._next_seed, min(len(seeds), _SEEDS_A_UNIT, size)
        self._next_seed += length
        return tuple(seeds[(start + offset) % len(seeds)] for offset in range(length))

    def _absorb_unit(self, size: int, counts: bytearray, result: UnitResult) -> None:
        tally = self._tally
        self._ordered -= size
        add_counts(counts, result.slots)
        self._barren_units = 0 if result.cases else self._barren_units + 1
        tally.cases += result.cases
        tally.operators += result.operators
        tally.rules += result.rules
        tally.passes += result.passes
        for subject, haul in zip(self._subjects, result.hauls, strict=False):
            self._absorb_haul(subject, haul)
        new_inputs = [data for data in result.new_inputs if data not in self._kept_inputs]
        self._kept_inputs += tuple(new_inputs)
        for data in new_inputs:
            (self._input_folder / hashlib.sha256(data).hexdigest()[:16]).write_bytes(data)

    def _absorb_haul(self, subject: _Subject, haul: Haul) -> None:
        self._tally.hits += haul.hits
        subject.backlog.add(haul.suspects)
        # A program that gets past the verifier is the likeliest of all to bring a pass down.
        rules = Counter[str]()
        for case, failure in haul.suspects:
            rules[failure.signature] += 1
            missed = failure.kind is Kind.MISSING_CHECK and not failure.in_pipeline
            if missed and rules[failure.signature] <= _FOLLOW_UPS_A_RULE:
                subject.follow_up(case.program)
        knowledge = subject.notes.knowledge = subject.notes.knowledge.with_triggers(haul.triggers)
        for refusal in haul.refusals:
            if refusal.failure.signature not in knowledge.diagnostics:
                subject.refusals.setdefault(refusal.failure.signature, refusal)

    def _recheck(self) -> Task | None:
        for subject in self._subjects:
            waiting = subject.notes.unreduced
            if cases := waiting[:_RECHECKS_A_TASK]:
                del waiting[:_RECHECKS_A_TASK]
                work = partial(recheck, subject.ref, cases, subject.notes.knowledge)
                return Task(
                    work, partial(self._absorb_haul, subject), partial(waiting.extend, cases)
                )
        return None

    def _follow_up(self, least: int) -> Task | None:
        for subject in self._subjects:
            for name, programs in subject.follow_ups.items():
                if len(programs) >= least:
                    knowledge = subject.notes.knowledge
                    work = partial(follow_up, subject.ref, programs, (name, ""), knowledge)
                    del subject.follow_ups[name]
                    return Task(work, partial(self._absorb_haul, subject))
        return None

    def _inquiry(self, only_urgent: bool) -> Task | None:
        for subject in reversed(self._subjects):
            knowledge = subject.notes.knowledge
            if suspects := subject.backlog.take(knowledge, only_urgent):
                refs, deadline = (
                    [s.ref for s in self._subjects],
                    self._plan.deadline + _GRACE_SECONDS,
                )
                work = partial(inquire, subject.ref, suspects, knowledge.variants, refs, deadline)
                absorb = partial(self._absorb_findings, subject, suspects)
                return Task(work, absorb, partial(subject.backlog.add, suspects))
        return None

    def _absorb_findings(self, subject: _Subject, suspects: list[Suspect], found: Findings) -> None:
        heard_of = {signature for signature, _ in subject.notes.knowledge.variants}
        variants = {(s, each.ops) for each, _ in found.reproducers for s in signatures_of(each)}
        knowledge = subject.notes.knowledge.with_triggers(found.triggers)
        subject.notes.knowledge = replace(knowledge, variants=knowledge.variants | variants)
        for reproducer, replays in found.reproducers:
            if heard_of.isdisjoint(signatures_of(reproducer)):
                self._schedule.credit(reproducer)
            # Reduction takes a fault to its extreme, such as an empty list.
            missed = reproducer.kind is Kind.MISSING_CHECK and not reproducer.pass_name
            if missed and (case := stored_case(reproducer, subject.compiler)):
                subject.follow_up(case.program)
            if reproducer.reproduction_rate:
                self._record(replace(reproducer, seed=self._plan.seed), replays)
        subject.backlog.release(suspects)
        subject.backlog.add(found.unfinished)
        subject.backlog.add_unforeseen(found.met, subject.notes.knowledge)

    def _record(self, reproducer: Reproducer, replays: list[Replayed]) -> None:
        finding, is_new = self._corpus.record(reproducer)
        changes = self._tally.changes
        self._tally.seen[finding.id] = None
        if is_new:
            changes.new.append(finding.id)
        elif finding.id in changes.fixed:
            # Its old case passes, but the bug was never gone.
            changes.fixed.remove(finding.id)
            self._corpus.update(finding.id, lambda old: replace(old, state=State.KNOWN))
        elif finding.state is State.REGRESSED and finding.id not in changes.regressed:
            changes.regressed.append(finding.id)
        for subject, answer in zip(self._subjects, replays, strict=True):
            learn(subject.notes, reproducer, answer)
        if len(replays) > 1 and replay_key(finding.reproducer) == replay_key(reproducer):
            answers = {s.ref.label: r for s, r in zip(self._subjects, replays, strict=True)}
            self._corpus.update(finding.id, lambda old: with_answers(old, answers))

    def _diagnostics(self) -> Task | None:
        subject = max(self._subjects, key=lambda subject: len(subject.refusals))
        # A message that few operators share is more likely to lack a test.
        wording = Counter(key.partition(" op ")[2] for key in subject.refusals)
        keys = sorted(subject.refusals, key=lambda key: wording[key.partition(" op ")[2]])
        refusals = [subject.refusals.pop(key) for key in keys[:_REFUSALS_A_TASK]]
        if not refusals:
            return None
        knowledge = subject.notes.knowledge
        taken = knowledge.diagnostics.union(keys[:_REFUSALS_A_TASK])
        subject.notes.knowledge = replace(knowledge, diagnostics=taken)
        work = partial(collect_diagnostics, subject.ref, refusals, self._plan.deadline)
        return Task(work, self._absorb_diagnostics)

    def _absorb_diagnostics(self, cases: list[DiagnosticCase]) -> None:
        for case in cases:
            self._corpus.add_diagnostic(case)
