"""Compares the compiler under test with a baseline build."""

from collections.abc import Sequence
from dataclasses import replace

from corpus.records import Reproducer, Status
from fuzz.reduction.reducer import FailingCase
from fuzz.triage.replay import replay, was_checked
from oracles.case import Observation
from oracles.checks import diagnose
from oracles.driver.alone import Backend
from oracles.driver.batch import Batch
from oracles.driver.compiler import Compiler
from oracles.driver.outcomes import Accepted, Outcome
from oracles.kinds import Kind
from oracles.observe import observe, shortcut_flags

FAILS_ON_BASELINE = "does not pass on the baseline either"
_TRIES = 8
_GENERIC = '"builtin.module"'


def passes_on(baseline: Compiler, failures: Sequence[FailingCase]) -> list[bool]:
    """For each failure, whether the baseline was put to the same test and passed it."""
    passes = [False] * len(failures)
    backends = {False: Batch(baseline), True: Batch(baseline, chunk_size=1, expects_hangs=True)}
    for is_fatal, backend in backends.items():
        chosen = [i for i, (_, failure) in enumerate(failures) if failure.kind.is_fatal == is_fatal]
        for index, passed in zip(
            chosen, _pass([failures[i] for i in chosen], backend), strict=True
        ):
            passes[index] = passed
    return passes


def _pass(failures: Sequence[FailingCase], backend: Backend) -> list[bool]:
    cases = [
        replace(seen.case, thorough=True, pipeline=seen.case.pipeline if f.in_pipeline else ())
        for seen, f in failures
    ]
    passes = []
    for seen, (_, failure) in zip(observe(cases, backend), failures, strict=True):
        own = diagnose(seen) if seen else None
        # A pass can still be judged on an input that the verifier should have refused.
        is_clean = own is None or (own.kind is Kind.MISSING_CHECK and own.kind is not failure.kind)
        passes.append(
            seen is not None
            and is_clean
            and was_checked(seen, failure.kind, bool(seen.verdict.violations))
        )
    return passes


def is_regression(reproducer: Reproducer, baseline: Compiler) -> bool:
    """A stray read may pass by luck, so the baseline gets several tries at other addresses."""
    if reproducer.reproduction_rate < 1:
        return False
    at_random = replace(baseline, repeatable=False)
    tries = [baseline] + [at_random] * (_TRIES if reproducer.kind.is_fatal else 1)
    return all(replay(reproducer, each).status is Status.PASSES for each in tries)


def changed_since(baseline: Compiler, observations: Sequence[Observation]) -> list[Observation]:
    """Those with another output than the baseline's. They all have the same pipeline."""
    compiled = [seen for seen in observations if isinstance(seen.compiled, Accepted)]
    if not compiled or baseline.spelling != compiled[0].compiler.spelling:
        return []
    case = compiled[0].case
    flags = case.extra_flags + shortcut_flags(case.pipeline)
    before = Batch(baseline, max_fatal=4).compile([s.text for s in compiled], case.pipeline, flags)
    return [
        seen
        for seen, old in zip(compiled, before, strict=True)
        if isinstance(old, Accepted) and _differs(old, seen.compiled)
    ]


def _differs(old: Accepted, new: Outcome | None) -> bool:
    """One invalid output gets its whole chunk printed in generic form, which is no change."""
    assert isinstance(new, Accepted)
    return old != new and (_GENERIC in old.output) == (_GENERIC in new.output)
