"""Looks for a failure of one program on one compiler, and records what was and was not checked."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from fuzz.reduction.body import Body
from fuzz.reduction.confirm import FLAKY_TRIES
from fuzz.reduction.reducer import FailingCase, with_failing_inputs
from fuzz.reduction.resizing import shrunk
from fuzz.reduction.step import main_ops
from fuzz.triage.forms import INPUT_ATTEMPTS, plain_form, printing_form
from fuzz.triage.pieces import made_up, pieces_of
from fuzz.triage.piecewise import SECONDS_A_PIECE, Piecewise
from fuzz.triage.screen import Change, Screen
from fuzz.triage.sources import Source, read_source
from fuzz.triage.stages import Piped, with_room
from fuzz.triage.trials import ACCEPTS, COMPARED, REJECTS, UNCHANGED, VERIFIES, Record, Trial
from fuzz.triage.weights import unwrapped
from ir.elided import elided_type
from ir.parser import ParseError
from ir.program import Program, walk
from ir.types import Tensor
from oracles.case import Case, Observation
from oracles.checks import crash, diagnose
from oracles.dismissals import UNCHECKED_REQUIRE, dismissal
from oracles.driver.alone import Alone
from oracles.driver.compiler import Compiler
from oracles.driver.outcomes import Accepted, Exceeded, Rejected
from oracles.driver.passes import Invocation
from oracles.kinds import Kind
from oracles.meaning import functions_of
from oracles.observe import observe, prepare
from oracles.samples import is_float
from oracles.sizes import is_bulky, is_tiny
from oracles.spec.printing import returning_prints
from oracles.spec.rules import Effect
from oracles.spec.shapes import least_count
from oracles.unchecked import Unchecked

_FEW_OPERATORS = 64  # With more, a program is taken for a model.
_MOST_ELEMENTS_AT_ONCE = 1 << 25
# These hold whatever the text means, so they count even for a text that was not understood.
_EVIDENT_KINDS = (Kind.CRASH, Kind.HANG, Kind.INVALID_OUTPUT)


class Found(NamedTuple):
    failing: FailingCase
    place: str | None = None  # of the first operator whose result is wrong


def examine(
    source: Source,
    trials: Sequence[Trial],
    flags: tuple[str, ...],
    compiler: Compiler,
    record: Record,
) -> Found | None:
    """The most severe failure. `flags` are those that the parser needs."""
    program = source.program
    has_few = len(main_ops(program)) <= _FEW_OPERATORS
    is_small = has_few and not is_bulky(program, source.text)
    plain = replace(plain_form(source, is_small), extra_flags=flags)
    examiner = _Examiner(source, compiler, record, is_small)
    failing = examiner.as_a_whole(plain, trials)
    if failing and failing[1].kind is Kind.WRONG_RESULT:
        return Found(failing, examiner.place_of(failing))
    if failing and (failing[1].kind in _EVIDENT_KINDS or not failing[1].in_pipeline):
        return Found(failing)
    found = examiner.in_pieces(plain)
    if not found and not is_small:
        found = examiner.end_to_end(plain) or (examiner.at_small_sizes(plain) if has_few else None)
    return found or (Found(failing) if failing else None)


@dataclass
class _Examiner:
    source: Source
    compiler: Compiler
    record: Record
    is_small: bool
    # The trials that compiled the program, each with why its results have not been compared.
    _open: dict[Trial, dict[Unchecked, str]] = field(default_factory=dict)

    def as_a_whole(self, plain: Case, trials: Sequence[Trial]) -> FailingCase | None:
        """The program respelled for this compiler is tried first, and then the text as it is."""
        given = [trial for trial in trials if trial.is_given]
        seen = self._observe(plain) if plain.program.ops else None
        is_accepted = seen is not None and isinstance(seen.verified, Accepted)
        failing = self._failure(seen)
        if seen and is_accepted and (given or not failing):
            self._note_unpredictable(seen)
            failing = _most_severe(
                [failing, *self._failures(plain, seen.text, trials, self.record)]
            )
        if failing or (failing := _most_severe(list(self._while_printing(trials)))):
            return failing
        if given or not is_accepted or any(map(elided_type, walk(self.source.program.ops))):
            written = replace(plain, program=self.source.program, verbatim=self.source.text)
            failing = self._as_written(replace(written, attempts=0), trials)
        if not failing and not is_accepted:
            self._note_refusal(seen)
        return failing

    def in_pieces(self, plain: Case) -> Found | None:
        """A small program that has been compared needs it only if float error may hide a fault."""
        program = unwrapped(plain.program)
        pieces = [piece for f in functions_of(program) for piece in pieces_of(Body(f))]
        can_be_cut = sum(len(piece.own) for piece in pieces) > self.is_small
        trials = [t for t, reasons in self._open.items() if reasons or len(pieces) > 1]
        # The pieces say more exactly what stood in the way, unless it lay between them.
        for trial, reasons in self._open.items():
            for reason, detail in reasons.items():
                if not can_be_cut or (self.is_small and reason is not Unchecked.NOT_MODELLED):
                    self.record.skip(trial, reason, detail)
        if not trials or not can_be_cut:
            return None
        found = Piecewise(self.compiler, self.record).first_difference(
            program, trials, plain.inputs
        )
        return Found(found.failing, self.source.place_of(found.op)) if found else None

    def end_to_end(self, plain: Case) -> Found | None:
        """Finds what a pass gets wrong between pieces, where float error does not hide it all."""
        functions = functions_of(plain.program)[:1]
        pieces = [piece for function in functions for piece in pieces_of(Body(function))]
        if len(pieces) < 2 or not _is_worth_running_whole(plain.program):
            return None
        arguments = functions[0].regions[0].arguments
        inputs = {value.name: data for value in arguments if (data := made_up(value))}
        case = replace(plain, inputs={**inputs, **plain.inputs}, attempts=1)
        backend = Alone(with_room(self.compiler, self.source.text, SECONDS_A_PIECE * len(pieces)))
        for trial in self._open:
            (seen,) = observe([trial.on(case)], backend, expect_accepted=True)
            if (failing := self._failure(seen)) and failing[1].kind is Kind.WRONG_RESULT:
                return Found(failing)
            if seen and isinstance(seen.reread, Accepted) and not seen.unchecked:
                self.record.check(trial, COMPARED)
        return None

    def at_small_sizes(self, plain: Case) -> Found | None:
        """Extreme inputs are only tried on small tensors."""
        small = replace(shrunk(replace(plain, inputs={})), attempts=INPUT_ATTEMPTS)
        for trial in self._open if is_tiny(small.program) else ():
            failing = self._failure(self._observe(trial.on(small)))
            if failing and failing[1].kind is Kind.WRONG_RESULT:
                return Found(failing, self.place_of(failing))
        return None

    def place_of(self, failing: FailingCase) -> str | None:
        case = failing[0].case
        if len(ops := main_ops(case.program)) == 1:
            return self.source.place_of(ops[0])
        trial = Trial("", Piped((Invocation(case.pipeline, case.extra_flags),)))
        program = returning_prints(case.program)
        found = Piecewise(self.compiler, Record()).first_difference(program, [trial], case.inputs)
        return self.source.place_of(found.op) if found else None

    def _observe(self, case: Case) -> Observation | None:
        compiler = (
            self.compiler
            if self.is_small
            else with_room(self.compiler, self.source.text, SECONDS_A_PIECE)
        )
        return observe([case], Alone(compiler))[0]

    def _failure(self, seen: Observation | None) -> FailingCase | None:
        failure = diagnose(seen) if seen else None
        if not (seen and failure) or (seen.case.verbatim and failure.kind not in _EVIDENT_KINDS):
            return None
        return with_failing_inputs(seen, failure), failure

    def _failures(
        self, form: Case, text: str, trials: Sequence[Trial], record: Record | None
    ) -> Iterator[FailingCase]:
        screen = None if self.is_small else Screen(self.compiler, text, form.extra_flags)
        for trial in trials:
            change = screen.change_of(trial.piped.joined) if screen else None
            if change and not trial.only_validates:
                if record and change is Change.NONE:
                    record.check(trial, UNCHANGED)
                elif record:
                    self._note_compiled(trial, {Unchecked.TOO_LARGE: ""})
            elif seen := self._observe(case := trial.on(form)):
                failing = self._failure(seen)
                if failing and len(seen.case.pipeline) > len(case.pipeline):
                    detail = f"the passes added to run it fail: {failing[1].summary}"
                    self.record.skip(trial, Unchecked.NOT_LOWERED, detail)
                elif failing and (trial.is_given or dismissal(*failing) != UNCHECKED_REQUIRE):
                    yield failing
                elif record:
                    self._note(trial, seen)

    def _while_printing(self, trials: Sequence[Trial]) -> Iterator[FailingCase]:
        for trial in trials:
            seen = self._printing(trial) if trial in self._open else None
            if (failing := self._failure(seen)) and failing[1].kind is Kind.WRONG_RESULT:
                yield failing
            elif seen and seen.execution:
                self._open[trial] = {}
                self.record.check(trial, COMPARED)

    def _printing(self, trial: Trial) -> Observation | None:
        form = printing_form(self.source, trial.piped.entry)
        return self._observe(trial.on(form)) if form and is_tiny(form.program) else None

    def _as_written(self, written: Case, trials: Sequence[Trial]) -> FailingCase | None:
        seen = self._observe(written)
        if not (failing := self._failure(seen)) and seen and isinstance(seen.verified, Accepted):
            failing = _most_severe(list(self._failures(written, seen.text, trials, None)))
        given = [trial for trial in trials if trial.is_given]
        for trial in given:
            failing = failing or self._stage_by_stage(trial.piped.stages)
        # A crash that the user reports may be a flaky one.
        for trial in given[:1] * (FLAKY_TRIES if self.is_small and not failing else 0):
            seen = prepare(case := trial.on(written), self.compiler)
            assert seen is not None
            (seen.compiled,) = Alone(self.compiler).compile(
                [seen.text], case.pipeline, case.extra_flags
            )
            if failure := crash.check(seen):
                return seen, failure
        return failing

    def _stage_by_stage(self, stages: Sequence[Invocation]) -> FailingCase | None:
        """Printing the program between stages, and parsing it again, may be what shows the bug."""
        text = self.source.text
        for stage in stages if len(stages) > 1 else ():
            case = Case(Program(()), stage.pipeline, extra_flags=stage.extra, verbatim=text)
            seen = self._observe(replace(case, round_trip=True))
            if failing := self._failure(seen):
                with suppress(ParseError):
                    source = read_source(text, self.source.file, 1, self.compiler)
                    case = replace(
                        failing[0].case, program=source.program if source else case.program
                    )
                    return self._failure(self._observe(case))
                return failing
            if seen is None or not isinstance(seen.compiled, Accepted):
                return None
            text = seen.compiled.output
        return None

    def _note(self, trial: Trial, seen: Observation) -> None:
        refusal = seen.compiled if isinstance(seen.compiled, Rejected) else None
        if refusal and trial.is_given and (own := self._printing(trial)) and own.execution:
            # It only refuses the form that returns its results, which the user did not write.
            self._open[trial] = {}
            return
        if refusal and trial.is_given:
            self.record.refusal = self.record.refusal or refusal.message
        if trial.only_validates:
            self.record.check(trial, f"{REJECTS}: {refusal.message}" if refusal else ACCEPTS)
            for what in seen.verdict.unknown if trial.is_given else ():
                self.record.skip(trial, Unchecked.NOT_MODELLED, what)
        elif refusal and not trial.is_compared:
            self.record.check(trial, f"{REJECTS}: {refusal.message}")
        elif refusal:
            self.record.skip(trial, Unchecked.REFUSED, refusal.message)
            if not trial.is_given:  # It may take the other operators.
                self._open[trial] = {Unchecked.REFUSED: refusal.message}
        elif isinstance(seen.reread, Accepted) and not (
            seen.unchecked or seen.interpretation or seen.execution
        ):
            self.record.check(trial, UNCHANGED)
        elif isinstance(seen.reread, Accepted):
            self._note_compiled(trial, seen.unchecked)
        else:
            self.record.skip(trial, Unchecked.NOT_COMPILED, _why_not_compiled(seen))

    def _note_compiled(self, trial: Trial, reasons: dict[Unchecked, str]) -> None:
        if trial.is_compared:
            self._open[trial] = reasons if self.is_small else reasons or {Unchecked.TOO_LARGE: ""}
        is_compared = trial.is_compared and not self._open[trial]
        self.record.check(trial, COMPARED if is_compared else VERIFIES)

    def _note_unpredictable(self, seen: Observation) -> None:
        for rule, op, message in seen.verdict.violations:
            if rule.effect is Effect.UNPREDICTABLE:
                self.record.skip(None, Unchecked.UNPREDICTABLE, f"{op.name}: {message} [{rule.id}]")

    def _note_refusal(self, seen: Observation | None) -> None:
        if seen and isinstance(seen.verified, Rejected):
            self.record.refusal = self.record.refusal or seen.verified.message
        self.record.skip(None, Unchecked.NOT_COMPILED, _why_not_compiled(seen))


def _is_worth_running_whole(program: Program) -> bool:
    """Compiled code frees nothing, so all of its tensors must fit in memory at once."""
    results = [value.type for op in main_ops(program) for value in op.results]
    tensors = [type for type in results if isinstance(type, Tensor)]
    is_exact = not any(is_float(type.element) for type in tensors)
    fits = sum(least_count(type.shape) for type in tensors) <= _MOST_ELEMENTS_AT_ONCE
    return is_tiny(program) or (is_exact and fits)


def _why_not_compiled(seen: Observation | None) -> str:
    if seen is None:
        return "this release cannot spell it"
    outcome = seen.reread or seen.compiled or seen.verified
    if isinstance(outcome, Exceeded):
        return f"the compiler runs past the {outcome.limit} limit, which its size may excuse"
    return outcome.message if isinstance(outcome, Rejected) else "the compiler runs out of memory"


def _most_severe(failures: Sequence[FailingCase | None]) -> FailingCase | None:
    return min(filter(None, failures), key=lambda failing: failing[1].kind.severity, default=None)
