"""A work unit: make programs, judge them, and report what is not yet known."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import tee
from typing import NamedTuple

from fuzz.campaign.echoes import is_echo
from fuzz.campaign.knowledge import Knowledge
from fuzz.campaign.novelty import most_novel, untried_oddities
from fuzz.campaign.refusals import refusal_of
from fuzz.campaign.screening import by_risk, screen
from fuzz.compilers import CompilerRef, load, pipeline_of
from fuzz.dedup.features import Trigger, TriggerIndex
from fuzz.engines import Harvest, Order, engine
from fuzz.reduction.reducer import with_failing_inputs
from fuzz.reduction.step import main_ops
from generators.choices import seeded
from generators.old_forms import in_old_forms
from generators.pipelines import Recipe
from generators.programs import Sample
from generators.seeds import mutate
from ir.program import Program
from oracles.case import Case, Failure, Observation
from oracles.checks import diagnose, missing_check
from oracles.driver.batch import Batch
from oracles.driver.compiler import Compiler
from oracles.driver.outcomes import Accepted
from oracles.driver.passes import Pipeline
from oracles.driver.runner import can_run
from oracles.meaning import has_one_meaning
from oracles.observe import prepare, prepare_distinct, run_pipelines, run_verifier
from oracles.spec.rules import TOSA_1

_BREAKDOWNS = 8  # unforeseen crashes that one batch may pay for
_CASES_A_SECOND = 2000  # roughly; it only serves to fit the last units into the time left
_RISKY_SAMPLE = 20
_SCREENED = 2500
_THOROUGH_EVERY = 5
_SUSPECTS_A_KEY = 40


class Suspect(NamedTuple):
    case: Case
    failure: Failure


@dataclass(frozen=True)
class Unit:
    engine: str
    order: Order
    recipe: Recipe
    budget: int  # how many cases may go through the passes
    risks: int  # how many crashes it may pay for on cases that a known bug would likely end
    counts: bytes  # how often the passes have had each sort of case
    seeds: tuple[Program, ...]  # users' programs to change, in place of generating
    compilers: tuple[tuple[CompilerRef, Knowledge], ...]
    deadline: float


@dataclass
class Haul:
    """What one compiler gave."""

    suspects: list[Suspect] = field(default_factory=list)
    refusals: list[Suspect] = field(default_factory=list)  # with diagnostics not seen before
    hits: Counter[str] = field(default_factory=Counter)  # on known findings, by signature
    triggers: list[Trigger] = field(default_factory=list)  # known ones, met in another pass


@dataclass
class UnitResult:
    cases: int = 0
    hauls: list[Haul] = field(default_factory=list)
    operators: Counter[str] = field(default_factory=Counter)
    rules: Counter[str] = field(default_factory=Counter)
    passes: Counter[str] = field(default_factory=Counter)
    new_inputs: tuple[bytes, ...] = ()
    slots: list[int] = field(default_factory=list)  # to add to the counts


def run_unit(unit: Unit) -> UnitResult:
    seconds_left = unit.deadline - time.time()
    if seconds_left < 0:
        return UnitResult()
    if (share := (seconds_left + 1) * _CASES_A_SECOND / unit.order.count) < 1:
        order = replace(unit.order, count=int(share * unit.order.count))
        unit = replace(unit, order=order, budget=int(share * unit.budget))
    samples, new_inputs = _from_seeds(unit) if unit.seeds else _from_engine(unit)
    result = UnitResult(new_inputs=new_inputs)
    judged: dict[int, Observation] = {}
    # Streamed, since a program is judged fastest while it is still in the processor's cache.
    for (ref, knowledge), own in zip(
        unit.compilers, tee(samples, len(unit.compilers)), strict=True
    ):
        compiler = load(ref)
        pipeline = pipeline_of(unit.recipe.passes, compiler)
        executed = unit.recipe.executed and can_run(compiler)
        cases = (
            Case(
                program,
                pipeline,
                inputs,
                executed,
                attempts=5 if executed else 2,
                thorough=index % _THOROUGH_EVERY == 0,
            )
            for index, (program, inputs) in enumerate(own)
        )
        observations, result.slots = _judge(unit, cases, pipeline, compiler, knowledge)
        judged |= {id(seen.case.program): seen for seen in observations}
        accepted = [seen for seen in observations if isinstance(seen.verified, Accepted)]
        broken, screened = screen(
            accepted[:_SCREENED], unit.recipe.screens, knowledge, _BREAKDOWNS // 2
        )
        result.hauls.append(sort_out(observations + broken, knowledge))
        result.passes += screened
        compiled = sum(seen.compiled is not None for seen in observations)
        result.passes.update({step.name: compiled for step in pipeline})
    result.cases = len(judged)
    result.operators.update([op.name for s in judged.values() for op in s.ops])
    result.rules.update([v.rule.id for seen in judged.values() for v in seen.verdict.violations])
    return result


def _from_engine(unit: Unit) -> Harvest:
    samples, new_inputs = engine(unit.engine)(unit.order)
    oldest, choices = load(unit.compilers[0][0]).spelling, seeded(unit.order.seed)
    if oldest.release < TOSA_1 and not unit.recipe.executed:
        samples = (
            Sample(in_old_forms(program, oldest, choices), inputs) for program, inputs in samples
        )
    return Harvest(samples, new_inputs)


def _from_seeds(unit: Unit) -> Harvest:
    """Each seed as it is, and then changed ones."""
    choices, count = seeded(unit.order.seed), unit.order.count
    changed = [mutate(choices.pick(unit.seeds), choices) for _ in range(count - len(unit.seeds))]
    return Harvest([Sample(program, {}) for program in [*unit.seeds, *changed][:count]])


def _judge(
    unit: Unit, cases: Iterable[Case], pipeline: Pipeline, compiler: Compiler, knowledge: Knowledge
) -> tuple[list[Observation], list[int]]:
    """Observes the cases, keeping those that would meet a known crash away from it."""
    passes = {step.name for step in pipeline}
    costly = [t for t in knowledge.triggers if t.is_costly and t.passes <= passes]
    made = by_risk([t for t in costly if not t.passes], prepare_distinct(cases, compiler))
    run_verifier(made.safe, Batch(compiler, chunk_size=128, max_fatal=3 * _BREAKDOWNS))
    run_verifier(made.doubtful, Batch(compiler, max_fatal=1))
    accepted = by_risk(
        [t for t in costly if t.passes],
        (
            seen
            for seen in made.safe + made.doubtful
            if isinstance(seen.verified, Accepted)
            and (not unit.recipe.executed or has_one_meaning(seen.verdict))
        ),
    )
    chosen, slots = most_novel(accepted.safe, unit.counts, unit.budget, unit.order.scope.favoured)
    run_pipelines(chosen, Batch(compiler, max_fatal=_BREAKDOWNS))
    their_share = len(accepted.doubtful) * (len(chosen) + 1) // (len(accepted.safe) + 1)
    run_pipelines(accepted.doubtful[:their_share], Batch(compiler, max_fatal=1))

    # A second bug can hide behind a known one, where the operator is odd in another way too.
    sample = untried_oddities(made.risky, unit.counts, _RISKY_SAMPLE)
    run_verifier(sample.values(), Batch(compiler, 1, max_fatal=unit.risks // 4))
    slots += [slot for slot, seen in sample.items() if seen.verified]
    sample = untried_oddities(accepted.risky, unit.counts, _RISKY_SAMPLE)
    run_pipelines(sample.values(), Batch(compiler, 1, max_fatal=unit.risks))
    slots += [slot for slot, seen in sample.items() if seen.compiled]
    return [seen for group in made for seen in group if seen.verified], slots


def sort_out(observations: Sequence[Observation], knowledge: Knowledge) -> Haul:
    haul, known = Haul(), TriggerIndex(knowledge.triggers)
    unexplained: dict[str, dict[frozenset[str], Suspect]] = defaultdict(dict)
    refusals: dict[str, Suspect] = {}

    def suspect(seen: Observation, failure: Failure) -> None:
        if len(alike := unexplained[failure.signature]) < _SUSPECTS_A_KEY:
            ops = frozenset(op.name for op in main_ops(seen.case.program))
            case = replace(with_failing_inputs(seen, failure).case, thorough=True)
            alike.setdefault(ops, Suspect(case, replace(failure, log="", evidence=None)))

    for seen in sorted(observations, key=lambda seen: len(seen.text)):
        failure = diagnose(seen)
        if failure is None:
            refusal = refusal_of(seen)
            if refusal and refusal.signature not in knowledge.diagnostics:
                refusals.setdefault(refusal.signature, Suspect(seen.case, refusal))
        elif trigger := known.explanation(seen, failure):
            haul.hits[trigger.signature] += 1
            passes = frozenset(step.name for step in seen.case.pipeline)
            if trigger.is_costly and not trigger.passes <= passes:
                haul.triggers.append(replace(trigger, passes=passes))
        elif is_echo(seen, failure):
            # What is left may be the missing check itself.
            if (cause := missing_check.check(seen)) and not known.explanation(seen, cause):
                suspect(seen, cause)
        else:
            suspect(seen, failure)
    haul.suspects = [suspect for alike in unexplained.values() for suspect in alike.values()]
    haul.refusals = list(refusals.values())
    return haul


def recheck(ref: CompilerRef, cases: Sequence[Case], knowledge: Knowledge) -> Haul:
    """Judges again the failures that an earlier run had no time to reduce."""
    observations = [seen for case in cases if (seen := prepare(case, load(ref)))]
    backend = Batch(load(ref), chunk_size=1)
    run_verifier(observations, backend)
    run_pipelines(observations, backend)
    return sort_out(observations, knowledge)


def follow_up(
    ref: CompilerRef, programs: Sequence[Program], step: tuple[str, str], knowledge: Knowledge
) -> Haul:
    """Looks only for crashes and hangs, among programs that the verifier is known to accept."""
    observations = list(prepare_distinct(map(Case, programs), load(ref)))
    return sort_out(screen(observations, [step], knowledge, 3 * _BREAKDOWNS)[0], knowledge)
