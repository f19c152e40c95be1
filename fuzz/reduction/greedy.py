"""Reduces a text under any condition, one candidate at a time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from fuzz.reduction.search import STEPS
from fuzz.reduction.step import Phase
from fuzz.triage.case_file import with_plain_names
from ir.parser import ParseError, parse, split_chunks
from ir.printer import print_program
from ir.program import Program
from ir.spelling import NEWEST, Spelling, Unspellable, lift, spell, written_for
from oracles.case import Case
from oracles.spec.verifier import verify

_PROGRAM_PHASES = (Phase.BULK, Phase.STRUCTURE, Phase.TRAITS, Phase.SIZE)
_Printer = Callable[[Case], str | None]


@dataclass
class Greedy:
    """`text` is always the simplest so far that meets the condition, so a run may be cut short."""

    text: str
    condition: Callable[[str], bool]
    spelling: Spelling | None = None  # by default, that of the text
    tries: int = 0
    _failed: set[int] = field(default_factory=set)

    def reduce(self) -> None:
        chunks = [chunk for _, chunk in split_chunks(self.text)]
        if len(chunks) > 1:
            any(map(self.attempt, chunks))
        for case, printer in self._readings():
            if self.attempt(printer(case)):
                case = self._descend(case, printer, _PROGRAM_PHASES)
                self.attempt(printer(with_plain_names(case)))
                return
        self._descend(Case(Program(()), verbatim=self.text), _verbatim, [Phase.TEXT])

    def attempt(self, text: str | None) -> bool:
        """Keeps the text if it meets the condition."""
        if text is None or hash(text) in self._failed:
            return False
        self.tries += 1
        if not self.condition(text):
            self._failed.add(hash(text))
            return False
        self.text = text
        return True

    def _readings(self) -> Iterator[tuple[Case, _Printer]]:
        """The steps know most about a program in the form of TOSA 1.0, so that comes first."""
        with suppress(ParseError):
            written = parse(self.text)
            spelling = self.spelling or Spelling.of(written_for(written) or NEWEST)
            yield Case(lift(written)), partial(_spelled, spelling)
            yield Case(written), lambda case: print_program(case.program)

    def _descend(self, case: Case, printer: _Printer, phases: Sequence[Phase]) -> Case:
        """Each step until it fails, and then all again until none succeeds."""
        steps = [step for phase in phases for step in STEPS if step.phase is phase]
        visited = {hash(self.text)}

        def succeeds(candidate: Case, allowed: set[str]) -> bool:
            text = printer(candidate) if _broken_rules(candidate) <= allowed else None
            return hash(text) not in visited and self.attempt(text)

        before = None
        while case is not before:
            before = case
            for step in steps:
                while True:
                    allowed = _broken_rules(case)
                    simpler = next((c for c in step.candidates(case) if succeeds(c, allowed)), None)
                    if simpler is None:
                        break
                    case = replace(simpler, inputs={})
                    visited.add(hash(self.text))
        return case


def _broken_rules(case: Case) -> set[str]:
    return {violation.rule.id for violation in verify(case.program).violations}


def _spelled(spelling: Spelling, case: Case) -> str | None:
    try:
        return print_program(spell(case.program, spelling))
    except Unspellable:
        return None


def _verbatim(case: Case) -> str | None:
    return case.verbatim
