"""Which pass of a pipeline is at fault."""

import re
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
from oracles.checks import diagnose
from oracles.driver.batch import Batch
from oracles.driver.compiler import Compiler, is_validation
from oracles.driver.outcomes import Accepted
from oracles.driver.passes import Pass, to_flags
from oracles.kinds import Kind
from oracles.observe import GENERIC, observe
from oracles.passes import CANONICALIZE, VALIDATE

PASS_FAULTS = (Kind.CRASH, Kind.WRONG_RESULT, Kind.INVALID_OUTPUT, Kind.HANG)


def pass_of(seen: Observation) -> str | None:
    names = [step.name for step in seen.case.pipeline if not is_validation(step)]
    if seen.case.executed:
        # Constants need tosa-to-arith whatever the bug; each lowering feeds the ones after it.
        return min(names, key=lambda name: name == "tosa-to-arith", default=None)
    return names[-1] if names else VALIDATE if seen.case.pipeline else None


def with_one_pass(failing: FailingCase, reducer: Reducer) -> FailingCase:
    """Where passes only prepare the input of the last one, starts from their output."""
    seen, failure = failing
    case, batch = seen.case, Batch(reducer.compiler, chunk_size=1)
    if case.executed:
        return _without_idle_passes(failing)
    if len(case.pipeline) < 2 or is_validation(case.pipeline[-1]):
        return failing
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


def _without_idle_passes(failing: FailingCase) -> FailingCase:
    """Leaves out the lowerings that find nothing to lower."""
    seen, failure = failing
    flags = (
        "--mlir-print-ir-after-all",
        "--mlir-print-ir-after-change",
        "--mlir-disable-threading",
    )
    dumps = seen.compiler.run([*to_flags(seen.case.pipeline), *flags], seen.text).stderr
    busy = tuple(
        step for step in seen.case.pipeline if re.search(rf"After .*[( ]{step.name}[){{ ]", dumps)
    )
    return replace(seen, case=replace(seen.case, pipeline=busy or seen.case.pipeline)), failure


def blame_least(failures: list[FailingCase], compiler: Compiler) -> list[FailingCase]:
    """Every pass prints, and most fold as they go. What that alone gets wrong is not their bug."""
    failures = list(failures)
    stand_ins = [(Pass(CANONICALIZE),)] * (CANONICALIZE in compiler.passes) + [()]
    for pipeline in stand_ins:
        kinds = PASS_FAULTS if pipeline else (Kind.INVALID_OUTPUT,)
        cases = {
            index: replace(seen.case, pipeline=pipeline, executed=False, round_trip=not pipeline)
            for index, (seen, failure) in enumerate(failures)
            if failure.kind in kinds and seen.case.pipeline not in ((), pipeline)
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
    executed = case.executed and failure.kind is Kind.WRONG_RESULT
    return replace(seen, case=replace(case, executed=executed)), failure
