"""What a campaign leaves in the corpus's cache for the next one on the same build."""

from dataclasses import astuple, dataclass, field, replace
from importlib.metadata import version
from typing import Any

from corpus.records import State, Status
from corpus.store import Corpus
from fuzz.campaign.knowledge import Knowledge
from ir.parser import parse
from ir.printer import print_program
from oracles.case import Case
from oracles.driver.compiler import Compiler
from oracles.driver.passes import Pass

# Triggers are bit masks, whose meaning may change with the release of tosafuzz.
_FORMAT = f"2-{version('tosafuzz')}"


@dataclass
class Notes:
    knowledge: Knowledge = field(default_factory=Knowledge)
    statuses: dict[str, Status] = field(default_factory=dict)  # by `replay_key`
    unreduced: list[Case] = field(default_factory=list)


def load_notes(corpus: Corpus, compiler: Compiler) -> Notes:
    saved: Any = corpus.load_notes(f"{compiler.identity}-{_FORMAT}") or {}
    findings = [finding for finding in corpus.findings() if finding.state is not State.FIXED]
    signatures = {signature for finding in findings for signature in finding.signatures}
    keys = [case.key for case in corpus.diagnostics() if case.compiler == compiler.label]
    return Notes(
        replace(Knowledge.from_json(saved, signatures), diagnostics=frozenset(keys)),
        {key: Status(status) for key, status in saved.get("statuses", {}).items()},
        [
            Case(parse(text), tuple(Pass(*step) for step in passes), executed=executed, attempts=20)
            for text, passes, executed in saved.get("unreduced", ())
        ],
    )


def save_notes(corpus: Corpus, compiler: Compiler, notes: Notes) -> None:
    unreduced = [
        (print_program(case.program), list(map(astuple, case.pipeline)), case.executed)
        for case in notes.unreduced
    ]
    saved = notes.knowledge.to_json() | {"statuses": notes.statuses, "unreduced": unreduced}
    corpus.save_notes(f"{compiler.identity}-{_FORMAT}", saved)
