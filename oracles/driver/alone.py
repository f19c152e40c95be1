"""Gives each input a process of its own, with the very flags that a user would type."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from oracles.driver.compiler import Compiler
from oracles.driver.outcomes import Outcome, outcome_of
from oracles.driver.passes import Pipeline, to_flags


class Backend(Protocol):
    """A way to put many inputs through a compiler. None stands for an input that was not run."""

    @property
    def compiler(self) -> Compiler: ...

    @property
    def takes_shortcuts(self) -> bool:
        """Whether the flags may differ from those that a user would give."""

    def verify(
        self, texts: Sequence[str], flags: Sequence[str] = (), apart: int = 0
    ) -> Sequence[Outcome | None]:
        """Parses and verifies only. The last `apart` texts will likely hide what follows them."""

    def compile(
        self, texts: Sequence[str], pipeline: Pipeline, flags: Sequence[str] = ()
    ) -> Sequence[Outcome | None]: ...


@dataclass(frozen=True)
class Alone:
    compiler: Compiler
    takes_shortcuts = False

    def verify(
        self, texts: Sequence[str], flags: Sequence[str] = (), apart: int = 0
    ) -> Sequence[Outcome]:
        return self.compile(texts, (), flags)

    def compile(
        self, texts: Sequence[str], pipeline: Pipeline, flags: Sequence[str] = ()
    ) -> Sequence[Outcome]:
        arguments = [*to_flags(pipeline), *flags]
        return [outcome_of(self.compiler.plain.run(arguments, text)) for text in texts]
