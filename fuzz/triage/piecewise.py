"""Compares a model with the spec piece by piece, and names the first operator to differ."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from fuzz.reduction.reducer import FailingCase, with_failing_inputs
from fuzz.reduction.resizing import shrunk
from fuzz.triage.pieces import Piece, Trace
from fuzz.triage.stages import with_room
from fuzz.triage.trials import COMPARED_IN_PIECES, Record, Trial
from ir.attributes import Dense
from ir.program import Op, Program
from oracles.case import Case, Observation
from oracles.checks import wrong_execution, wrong_result
from oracles.driver.batch import Batch
from oracles.driver.compiler import Compiler
from oracles.driver.outcomes import Accepted, Rejected
from oracles.meaning import functions_of, lossy_pass
from oracles.observe import observe
from oracles.passes import row_of
from oracles.sizes import is_tiny
from oracles.spec.interpreter import EvaluationError, Malformed, Unpredictable
from oracles.unchecked import Unchecked

SECONDS_A_PIECE = 20  # Lowered to plain loops, one large convolution takes several.
_TOO_LARGE = re.compile(r"more than \d+ elements")


class Difference(NamedTuple):
    failing: FailingCase
    op: Op  # the first whose result is wrong


@dataclass
class Piecewise:
    compiler: Compiler
    record: Record
    _hopeless: set[Trial] = field(default_factory=set)

    def first_difference(
        self, program: Program, trials: Sequence[Trial], inputs: Mapping[str, Dense]
    ) -> Difference | None:
        """`inputs` are for the function that is run by default. Others are made up."""
        for number, function in enumerate(functions_of(program)):
            trace = Trace(program, function, {} if number else inputs)
            for piece in trace:
                if not (trials := [trial for trial in trials if trial not in self._hopeless]):
                    return None
                if found := self._compare(trace, piece, trials):
                    return found
        return None

    def _compare(self, trace: Trace, piece: Piece, trials: Sequence[Trial]) -> Difference | None:
        """A piece that cannot be compared is halved, until the operator in the way is alone."""
        errors = [trace.failed[index] for index in piece.indices if index in trace.failed]
        left = dict[Trial, Mapping[Unchecked, str]]()
        if errors:
            left = {trial: {_reason_for(errors[0]): str(errors[0])} for trial in trials}
        else:
            for trial, seen in zip(trials, self._observe(trace.case(piece), trials), strict=True):
                if failing := _wrong(seen):
                    return self._narrowed(trace, piece, trial, failing)
                if reasons := _why_not_compared(seen):
                    left[trial] = reasons
                else:
                    self.record.check(trial, COMPARED_IN_PIECES)
        self._hopeless.update(trial for trial in left if _is_hopeless(trial, left[trial]))
        retried = [trial for trial in left if trial not in self._hopeless]
        for trial, reasons in left.items():
            for reason, detail in reasons.items():
                if len(piece.indices) == 1 or trial in self._hopeless:
                    self.record.skip(trial, reason, detail)
        if len(piece.indices) == 1:
            is_too_large = any(Unchecked.TOO_LARGE in reasons for reasons in left.values())
            return self._at_small_sizes(trace.case(piece), retried) if is_too_large else None
        for part in piece.halves() if retried else ():
            if found := self._compare(trace, part, retried):
                return found
        return None

    def _at_small_sizes(self, case: Case, trials: Sequence[Trial]) -> Difference | None:
        """It stays unchecked at its real size."""
        smaller = shrunk(replace(case, inputs={}))
        if not is_tiny(smaller.program):
            return None
        return Piecewise(self.compiler, Record()).first_difference(smaller.program, trials, {})

    def _observe(self, case: Case, trials: Sequence[Trial]) -> list[Observation | None]:
        seconds = 0 if is_tiny(case.program) else SECONDS_A_PIECE
        backend = Batch(with_room(self.compiler, seconds=seconds), chunk_size=1)
        return observe([trial.on(case) for trial in trials], backend, expect_accepted=True)

    def _narrowed(self, trace: Trace, piece: Piece, trial: Trial, whole: FailingCase) -> Difference:
        for length in range(1, len(piece.indices)):
            start = Piece((), piece.indices[:length])
            if failing := _wrong(self._observe(trace.case(start), [trial])[0]):
                return Difference(failing, trace.body.ops[start.own[-1]])
        return Difference(whole, trace.body.ops[piece.own[-1]])


def _is_hopeless(trial: Trial, reasons: Mapping[Unchecked, str]) -> bool:
    """Whether no piece would fare better, however small."""
    name = lossy_pass(trial.piped.joined.pipeline)
    return Unchecked.NO_RUNNER in reasons or (name is not None and not row_of(name).approximates)


def _wrong(seen: Observation | None) -> FailingCase | None:
    failure = seen and (wrong_result.check(seen) or wrong_execution.check(seen))
    return (with_failing_inputs(seen, failure), failure) if seen and failure else None


def _why_not_compared(seen: Observation | None) -> Mapping[Unchecked, str]:
    if seen is None:
        return {Unchecked.NOT_COMPILED: "this release cannot spell it"}
    if seen.unchecked or isinstance(seen.reread, Accepted):
        return seen.unchecked
    outcome = seen.reread or seen.compiled
    said = outcome.message if isinstance(outcome, Rejected) else "the compiler dies"
    return {Unchecked.NOT_COMPILED: f"on a part of the program, {said}"}


def _reason_for(error: EvaluationError) -> Unchecked:
    if isinstance(error, Unpredictable):
        return Unchecked.UNPREDICTABLE
    if isinstance(error, Malformed):
        return Unchecked.INVALID_INPUT
    return Unchecked.TOO_LARGE if _TOO_LARGE.search(str(error)) else Unchecked.NOT_MODELLED
