"""Which pass of a pipeline is at fault."""

from dataclasses import replace

from fuzz.reduction.reducer import (
    FailingCase,
    Reducer,
    failure_of,
    is_same_failure,
    with_failing_inputs,
)
from fuzz.reduction.step import Phase
from fuzz.triage.case_file import (
    with_plain_names,
)
from ir.parser import ParseError, parse
from ir.spelling import lift
from oracles.case import Failure, Observation
from oracles.checks import diagnose, wrong_execution, wrong_result
from oracles.checks.false_reject import is_packaged_lowering
from oracles.driver.batch import Batch
from oracles.driver.compiler import Compiler, is_validation
from oracles.driver.outcomes import Accepted
from oracles.driver.passes import Pass
from oracles.driver.pipelines import passes_in
from oracles.kinds import Kind
from oracles.observe import GENERIC, observe
from oracles.passes import CANONICALIZE, TOSA_LOWERINGS, VALIDATE, is_lowering, is_tosa_pass

PASS_FAULTS = (Kind.CRASH, Kind.WRONG_RESULT, Kind.INVALID_OUTPUT, Kind.HANG)
_LIKELIEST_LOWERINGS = ("tosa-to-linalg", *TOSA_LOWERINGS)


def pass_of(seen: Observation) -> str | None:
    """The pass to blame. Until a case is reduced, this may be a guess."""
    case = seen.case
    names = [step.name for step in case.pipeline if not is_validation(step)]
    if case.culprit in names:
        return case.culprit
    if case.executed and all(name in TOSA_LOWERINGS for name in names):
        return next((name for name in _LIKELIEST_LOWERINGS if name in names), None)
    return names[-1] if names else VALIDATE if case.pipeline else None


def with_one_pass(failing: FailingCase, reducer: Reducer) -> FailingCase:
    """Finds the pass to blame. Where others only prepare its TOSA, starts from their output."""
    batch = Batch(reducer.compiler, chunk_size=1)
    if unpacked := _unpacked(failing, batch):
        failing = reducer.reduce([unpacked], Phase.PASSES)[0]
    seen, failure = failing
    case = seen.case
    if case.executed:
        return _with_culprit(reducer.reduce([failing], Phase.PASSES)[0], batch)
    if len(case.pipeline) < 2 or is_validation(case.pipeline[-1]):
        return failing
    *before, final = (step.name for step in case.pipeline)
    if any(map(is_lowering, before)) and not is_tosa_pass(final):
        return failing  # Only TOSA can be reduced.
    (outcome,) = batch.compile([seen.text], case.pipeline[:-1], (*case.extra_flags, *GENERIC))
    try:
        program = lift(parse(outcome.output)) if isinstance(outcome, Accepted) else None
    except ParseError:
        return failing
    if program is None:
        return failing
    last = replace(with_plain_names(case), program=program, pipeline=case.pipeline[-1:])
    again = failure_of(last, batch)
    if again is None or not is_same_failure(again[1], failure) or not reducer.diagnose(again[0]):
        return failing
    return reducer.reduce([again], Phase.STRUCTURE, Phase.TRAITS)[0]


def _unpacked(failing: FailingCase, batch: Batch) -> FailingCase | None:
    """The same failure with a packaged lowering's passes, if each is fuzzed by itself too."""
    seen, failure = failing
    compiler, pipeline = batch.compiler, seen.case.pipeline
    if failure.kind not in PASS_FAULTS or failure.kind is Kind.HANG:
        return None
    if not (pipeline and is_packaged_lowering(pipeline[:1], compiler)):
        return None
    inner = passes_in(pipeline[0], compiler) or ()
    if not all(name in compiler.passes for name in (*TOSA_LOWERINGS, *(p.name for p in inner))):
        return None
    passes = tuple(step for step in inner if not is_validation(step)) + pipeline[1:]
    again = failure_of(replace(seen.case, pipeline=passes), batch) if inner else None
    return again if again and is_same_failure(again[1], failure) else None


def _with_culprit(failing: FailingCase, batch: Batch) -> FailingCase:
    """Blames the first pass after which the result is wrong, and drops the idle lowerings.

    An output that is still TOSA is interpreted, so a lowering's fault shows only once it has run.
    """
    seen, failure = failing
    pipeline = seen.case.pipeline
    whole = replace(seen.case, under_test=frozenset(), round_trip=True, thorough=True)
    prefixes = [replace(whole, pipeline=pipeline[:length]) for length in range(len(pipeline) + 1)]
    stages = [stage for stage in observe(prefixes, batch, expect_accepted=True) if stage]
    busy = [
        (step, after)
        for step, before, after in zip(pipeline, stages, stages[1:], strict=False)
        if step.name not in TOSA_LOWERINGS or before.compiled != after.compiled
    ]
    wrong = [
        step for step, after in busy if wrong_result.check(after) or wrong_execution.check(after)
    ]
    if not wrong:
        return failing
    culprit = seen.case.culprit if seen.case.under_test else wrong[0].name
    # From here on, and when it is confirmed, the case must be right without an optimization.
    tested = frozenset({culprit} if culprit and not is_lowering(culprit) else ())
    kept = tuple(step for step, _ in busy)
    case = replace(seen.case, pipeline=kept, culprit=culprit, under_test=tested)
    return replace(seen, case=case), failure


def blame_least(failures: list[FailingCase], compiler: Compiler) -> list[FailingCase]:
    """Every pass prints, and most fold as they go. What that alone gets wrong is not their bug."""
    failures = list(failures)
    stand_ins = [(Pass(CANONICALIZE),)] * (CANONICALIZE in compiler.passes) + [()]
    for pipeline in stand_ins:
        kinds = PASS_FAULTS if pipeline else (Kind.INVALID_OUTPUT,)
        cases = {
            index: replace(seen.case, pipeline=pipeline, executed=False, round_trip=not pipeline)
            for index, (seen, failure) in enumerate(failures)
            if failure.kind in kinds
            and seen.case.pipeline not in ((), pipeline)
            and not seen.case.under_test
        }
        observations = observe(list(cases.values()), Batch(compiler), expect_accepted=True)
        for index, seen in zip(cases, observations, strict=True):
            failure, before = diagnose(seen) if seen else None, failures[index][1]
            same_value = before.kind is Kind.WRONG_RESULT
            if (
                seen
                and failure
                and failure.kind is before.kind
                and (same_value or failure.signature == before.signature)
            ):
                failures[index] = with_failing_inputs(seen, failure), failure
    return failures


def without_needless_passes(seen: Observation, failure: Failure) -> FailingCase:
    case = seen.case
    if not failure.in_pipeline:
        case = replace(case, pipeline=())
    if failure.kind.is_fatal:  # Its site keeps a reduction to the same bug.
        case = replace(case, under_test=frozenset())
    if not wrong_execution.was_run(failure):
        return replace(seen, case=replace(case, executed=False, added=())), failure
    # The lowerings that were added may be the ones to blame.
    count = sum(step.name in TOSA_LOWERINGS for step in case.added)
    case = replace(case, pipeline=case.pipeline + case.added[:count], added=case.added[count:])
    return replace(seen, case=case), failure
