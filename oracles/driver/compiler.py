"""One compiler binary, and what is known about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ir.errors import InputError
from ir.spelling import Spelling
from oracles.driver.build import Stamp, changed_file
from oracles.driver.launchers import Launch
from oracles.driver.locate import Runner
from oracles.driver.passes import Pass, PassInfo, Pipeline
from oracles.driver.process import Completed, Limits
from oracles.driver.routes import Forked, Plain, Route, forked
from oracles.driver.validation import Validation
from oracles.passes import VALIDATE as VALIDATE
from oracles.passes import Role, row_of
from oracles.spec.operators import OPERATORS
from oracles.spec.target import Target

_ATTEMPTS = 3


@dataclass(frozen=True)
class Compiler:
    path: Path  # as the user named it, so perhaps a launcher
    launch: Launch
    files: tuple[Path, ...]  # the real binary, and then its libraries
    identity: str
    stamp: Stamp
    tool: str  # such as "mlir-opt" or "iree-opt"
    label: str  # such as "22.1.8"
    version: str  # all that --version prints
    spelling: Spelling
    operators: frozenset[str]  # by their 1.0 names
    extensions: frozenset[str]  # those that its validator names
    passes: Mapping[str, PassInfo]
    nested_passes: frozenset[str]  # those that run on functions only
    startup_seconds: float
    runner: Runner | None
    limits: Limits
    repeatable: bool = True  # runs at fixed addresses, unlike a user's own runs
    may_fork: bool = True
    given_name: str = ""  # as in `--mlir-opt NAME=PATH`
    warnings: tuple[str, ...] = ()  # from probing

    @property
    def name(self) -> str:
        return self.given_name or self.label

    def run(
        self,
        flags: Sequence[str],
        text: str | bytes,
        limits: Limits | None = None,
        route: Route | None = None,
    ) -> Completed:
        program, *arguments = *self.launch.argv, *flags
        route = route or self._route_to(program)
        for _ in range(_ATTEMPTS):
            self._check_unchanged()
            try:
                completed = route.run(arguments, text, limits or self.limits)
            finally:  # Also if it would not start.
                self._check_unchanged()
            if not completed.interrupted:
                return completed
        raise InputError(f"{self.path} keeps being killed from outside; is memory short?")

    def start(self, argv: Sequence[str], text: str | bytes, limits: Limits) -> Completed:
        """Runs one of this build's tools."""
        return self._route_to(argv[0]).run(argv[1:], text, limits)

    @property
    def route(self) -> str:
        """How it is run, as a line for the user."""
        if obstacle := self.obstacle_to_forking:
            return f"{self.name} starts anew for each run, which is slower, since {obstacle}."
        return f"{self.name} runs through a fork server."

    @property
    def obstacle_to_forking(self) -> str | None:
        route = self._route_to(self.launch.argv[0])
        return route.obstacle if isinstance(route, Forked) else "plain processes were asked for"

    @cached_property
    def plain(self) -> "Compiler":
        """The same compiler, with a process of its own for every run."""
        return replace(self, may_fork=False)

    def _route_to(self, program: str) -> Route:
        if self.may_fork and self.repeatable:
            return forked(program, self.launch.environment, self.identity)
        return Plain(program, self.launch.environment, self.repeatable)

    def _check_unchanged(self) -> None:
        if file := changed_file(self.stamp):
            raise InputError(f"{file} was replaced or deleted during the run; run a copy")

    def named_pass(self, name: str, options: str = "") -> Pass:
        return Pass(name, options, nested=name in self.nested_passes or row_of(name).nested)

    @cached_property
    def lacking(self) -> frozenset[str]:
        """Operators that it cannot spell. A shape constant may be spelled as an attribute."""
        return frozenset(OPERATORS) - self.operators - {"tosa.const_shape"}

    @cached_property
    def validation(self) -> Validation:
        nested = self.named_pass(VALIDATE).nested
        return Validation.of(self.passes, self.spelling.release, self.extensions, nested)

    @property
    def target(self) -> Target:
        """What `validator` is asked to enforce."""
        return self.validation.widest

    @cached_property
    def validator(self) -> Pipeline:
        """The strictest validation that the binary offers, which may be none."""
        return self.validation.pipeline(self.target)


def is_validation(step: Pass) -> bool:
    return row_of(step.name).role is Role.VALIDATION
