"""A quick look at what a pipeline does to a whole model, which the oracles would take long over."""

from collections.abc import Hashable
from enum import Enum, auto
from typing import NamedTuple

from fuzz.triage.stages import with_room
from ir.parser import ParseError, parse
from oracles.comparison import outline
from oracles.driver.compiler import Compiler
from oracles.driver.outcomes import Accepted, outcome_of
from oracles.driver.passes import Invocation, to_flags

_BYTES = 'dense<"0x'


class Change(Enum):
    NONE = auto()  # but for names, and the order of operations
    SOME = auto()


class _Output(NamedTuple):
    text: str  # with the name of a resource in place of each long constant
    resources: frozenset[int]  # the hash of each


class Screen:
    def __init__(self, compiler: Compiler, text: str, flags: tuple[str, ...]) -> None:
        self._compiler, self._text = with_room(compiler, text), text
        printed = self._output(Invocation((), flags), text)
        self._outline = _outline_of(printed) if printed else None

    def change_of(self, invocation: Invocation) -> Change | None:
        """None if anything goes wrong, so that the oracles must be asked."""
        output = self._output(invocation, self._text)
        if output is None or self._output(Invocation((), invocation.extra), output.text) is None:
            return None
        is_same = self._outline and _outline_of(output) == self._outline
        return Change.NONE if is_same else Change.SOME

    def _output(self, invocation: Invocation, text: str) -> _Output | None:
        flags = [*to_flags(invocation.pipeline), *invocation.extra]
        outcome = outcome_of(self._compiler.run(flags, text))
        return _without_weights(outcome.output) if isinstance(outcome, Accepted) else None


def _without_weights(output: str) -> _Output:
    module, _, trailer = output.partition("\n{-#\n")
    start, *constants = module.split(_BYTES)
    parts = (constant.partition('">') for constant in constants)
    named = "".join(f"dense_resource<h{abs(hash(data))}>{rest}" for data, _, rest in parts)
    return _Output(start + named, frozenset(hash(line.rstrip(",")) for line in trailer.split("\n")))


def _outline_of(output: _Output) -> Hashable | None:
    try:
        return outline(parse(output.text)), output.resources
    except ParseError:
        return None
