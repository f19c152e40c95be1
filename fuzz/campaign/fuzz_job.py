"""A fuzz job: generate programs, judge them by the spec, compile them in batches, and classify."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from corpus.suite import Entry
from fuzz.campaign.admission import Candidate, candidates_among, watching
from fuzz.campaign.baseline import changed_since
from fuzz.campaign.batches import Budget, Runner
from fuzz.campaign.classify import Classified, Context, classify
from fuzz.campaign.entries import with_every_oracle
from fuzz.campaign.novelty import TABLE_SIZE
from fuzz.campaign.reach import Reach
from fuzz.campaign.suite_job import judge
from fuzz.cases import cases_of
from fuzz.compilers import load, pipeline_of
from fuzz.engines import Request, engine
from fuzz.reduction.step import main_ops
from generators.choices import seeded
from generators.neighbours import neighbours
from generators.pipelines import Recipe
from generators.programs import Sample, generate_many
from generators.seeds import mutate
from generators.style import VALID, Scope
from ir.program import Program
from oracles.case import Case, Observation
from oracles.driver.batch import Batch
from oracles.driver.outcomes import Accepted
from oracles.meaning import has_one_meaning
from oracles.observe import observe, prepare_distinct

_CASES_A_SECOND = 2000  # roughly; it only serves to fit the last jobs into the time left
_SCREENED = 2500
_CHANGED_A_JOB = 60
_NEIGHBOURS, _MORE_INPUTS = 8, 24  # for each case
_ALIKE = replace(VALID, lengths=(1,), long=0, constant=30)
_UNCOUNTED = Budget(compiled=10_000, crashes=2, hangs=0, counts=bytes(TABLE_SIZE))


@dataclass(frozen=True)
class FuzzJob:
    engine: str
    request: Request
    recipe: Recipe
    budget: Budget
    seeds: tuple[Program, ...]  # programs to change, in place of generating
    contexts: tuple[Context, ...]  # every compiler gets the same programs
    covered: Reach | None  # by the last compiler's suite; None if that is not to grow


@dataclass
class FuzzResult:
    cases: int = 0
    classified: list[Classified] = field(default_factory=list)  # for each compiler
    operators: Counter[str] = field(default_factory=Counter)
    rules: Counter[str] = field(default_factory=Counter)
    passes: Counter[str] = field(default_factory=Counter)
    new_inputs: tuple[bytes, ...] = ()  # for the engine to keep
    slots: list[int] = field(default_factory=list)  # to add to the novelty counts
    candidates: list[Candidate] = field(default_factory=list)  # for the suite
    suspicious: list[Case] = field(default_factory=list)  # the baseline gives another output


def fuzz(job: FuzzJob) -> FuzzResult:
    seconds_left = job.contexts[0].deadline - time.time()
    if seconds_left < 0:
        return FuzzResult()
    if (share := (seconds_left + 1) * _CASES_A_SECOND / job.request.count) < 1:
        request = replace(job.request, count=int(share * job.request.count))
        budget = replace(job.budget, compiled=int(share * job.budget.compiled))
        job = replace(job, request=request, budget=budget)
    request, result = job.request, FuzzResult()
    samples = None  # The recipe makes its own, from a seeded random number generator.
    if job.seeds:
        samples = _from_seeds(job)
    elif (produce := engine(job.engine)) and not job.recipe.later:
        samples, result.new_inputs = produce(request)
    judged: list[Observation] = []
    for context in job.contexts:
        compiler = load(context.compiler)
        cases = cases_of(job.recipe, compiler, request.scope, request.seed, request.count, samples)
        judged = max(_run(job, cases, context, result), judged, key=len)
    result.cases = len(judged)
    result.operators.update([op.name for seen in judged for op in seen.ops])
    result.rules.update([v.rule.id for seen in judged for v in seen.verdict.violations])
    return result


def _run(
    job: FuzzJob, cases: Iterable[Case], context: Context, result: FuzzResult
) -> list[Observation]:
    """Adds what one compiler does to the result, and returns the cases that it was given."""
    compiler = load(context.compiler)
    covered = job.covered if context is job.contexts[-1] else None
    runner = Runner(compiler, context.avoidance, job.budget)
    with watching(compiler, covered.blocks if covered is not None else None) as blocks:
        verified = runner.verify(prepare_distinct(cases, compiler))
        accepted = [seen for seen in verified if isinstance(seen.verified, Accepted)]
        runner.compile(
            [seen for seen in accepted if not seen.case.executed or has_one_meaning(seen.verdict)],
            job.request.scope.favoured,
        )
        screens = [pipeline_of([step], compiler) for step in job.recipe.screens]
        observations = verified + runner.screen(accepted[:_SCREENED], screens)
    if covered is not None:
        result.candidates, again = candidates_among(observations, blocks, covered, compiler)
        observations += again
    if context.baseline and not job.recipe.later:  # Those have all been run.
        changed = changed_since(load(context.baseline), accepted)[:_CHANGED_A_JOB]
        result.suspicious = [with_every_oracle(seen.case) for seen in changed]
        observations += filter(None, observe(result.suspicious, Batch(compiler)))
    result.classified.append(_classified(observations, runner, context))
    result.passes += runner.passes
    result.slots = runner.slots
    return verified


def _classified(observations: list[Observation], runner: Runner, context: Context) -> Classified:
    classified = classify(observations, context)
    classified.skipped += runner.skipped
    classified.refuted = runner.refuted
    return classified


def _from_seeds(job: FuzzJob) -> list[Sample]:
    """Each seed as it is, and then changed ones."""
    choices, count = seeded(job.request.seed), job.request.count
    changed = [mutate(choices.pick(job.seeds), choices) for _ in range(count - len(job.seeds))]
    return [Sample(program, {}) for program in [*job.seeds, *changed][:count]]


def follow_up(context: Context, programs: Sequence[Program], name: str) -> Classified:
    """Looks for crashes and hangs of one pass, on programs that the verifier wrongly accepts."""
    compiler = load(context.compiler)
    runner = Runner(compiler, context.avoidance, _UNCOUNTED)
    accepted = list(prepare_distinct(map(Case, programs), compiler))
    fatal = runner.screen(accepted, [pipeline_of([(name, "")], compiler)])
    return _classified(fatal, runner, context)


def fuzz_neighbours(context: Context, cases: Sequence[Case], scope: Scope, seed: int) -> Classified:
    """Tries more inputs on cases whose outcome has changed, and programs that are like them."""
    compiler, choices = load(context.compiler), seeded(seed)
    near = [replace(case, attempts=_MORE_INPUTS) for case in cases]
    for case in cases:
        samples = list(islice(neighbours(case.program, choices, scope, case.inputs), _NEIGHBOURS))
        # Neighbours keep the case's attributes and parameters, which may be what hides a fault.
        if own := scope.operators.intersection(op.name for op in main_ops(case.program)):
            fresh = generate_many(choices, scope._replace(operators=own), _ALIKE)
            samples += islice(fresh, 2 * _NEIGHBOURS)
        near += [replace(case, program=program, inputs=inputs) for program, inputs in samples]
    runner = Runner(compiler, context.avoidance, _UNCOUNTED)
    verified = runner.verify(prepare_distinct(near, compiler))
    runner.compile([seen for seen in verified if isinstance(seen.verified, Accepted)], ())
    return _classified(verified, runner, context)


def judge_again(context: Context, entries: Sequence[Entry]) -> Classified:
    """For the failures that an earlier run had no time to reduce."""
    return classify(judge(entries, load(context.compiler)).values(), context)
