"""The pipelines that a report asks for, as one compiler would run them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from fuzz.triage.inputs import BugReport
from fuzz.triage.run_lines import Command, Stage, given_command, tool_name
from ir.errors import InputError
from oracles.driver.compiler import Compiler
from oracles.driver.flags import check_untrusted
from oracles.driver.passes import Invocation
from oracles.driver.pipelines import check_pipeline

_LONG_TEXT = 1 << 16
_SECONDS_A_CHARACTER = 2e-6


class Piped(NamedTuple):
    stages: tuple[Invocation, ...]  # each reads what the one before it printed
    entry: str | None = None  # the function that a runner is told to call

    @property
    def joined(self) -> Invocation:
        """The same passes in one process, which is the form that can be reduced and stored."""
        extra = dict.fromkeys(flag for stage in self.stages for flag in stage.extra)
        return Invocation(tuple(p for stage in self.stages for p in stage.pipeline), tuple(extra))


@dataclass
class Pipelines:
    given: list[Piped] = field(default_factory=list)
    is_complete: bool = False  # whether the report says which passes matter
    other_tools: list[str] = field(default_factory=list)  # whose commands were passed over
    refused: list[str] = field(default_factory=list)  # why a command could not be used

    @property
    def extra_flags(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(flag for piped in self.given for flag in piped.joined.extra))


def pipelines_for(report: BugReport, flags: Sequence[str] | None, compiler: Compiler) -> Pipelines:
    """Flags, if given, override the file's own. Raises InputError if no command can be loaded."""
    found = Pipelines()
    for command in report.commands if flags is None else [given_command(flags)]:
        is_own = all(_calls(stage, compiler) for stage in command.stages)
        try:
            piped = _loaded(command, compiler, found.other_tools, is_trusted=flags is not None)
        except InputError as error:
            found.refused.append(str(error) if flags else f"{report.path}: {error}")
            continue
        if (piped.joined.pipeline or piped.joined.extra) and piped not in found.given:
            found.given.append(piped)
            found.is_complete |= is_own and bool(piped.joined.pipeline)
    if found.refused and not found.given:
        raise InputError(found.refused[0])
    return found


def _calls(stage: Stage, compiler: Compiler) -> bool:
    return stage.tool in ("mlir-opt", compiler.tool, tool_name(compiler.path.name))


def _loaded(
    command: Command, compiler: Compiler, other_tools: list[str], is_trusted: bool
) -> Piped:
    """Another tool's stage is kept only if this compiler can stand in for it."""
    stages = []
    for stage in command.stages:
        try:
            if not is_trusted:
                check_untrusted(stage.arguments, compiler.passes)
            stages.append(check_pipeline(stage.arguments, compiler, has_files=True))
        except InputError:
            if is_trusted or _calls(stage, compiler):
                raise
            other_tools.append(stage.tool)
            if stages:
                break
    return Piped(tuple(stages), command.entry)


def with_room(compiler: Compiler, text: str = "", seconds: float = 0) -> Compiler:
    """The limits suit tiny cases. A model needs more time, and its lowered form is longer."""
    if len(text) < _LONG_TEXT and not seconds:
        return compiler
    limits = replace(
        compiler.limits,
        cpu_seconds=compiler.limits.cpu_seconds + seconds + 10 + len(text) * _SECONDS_A_CHARACTER,
        output_bytes=4 * compiler.limits.output_bytes,
    )
    return replace(compiler, limits=limits)
