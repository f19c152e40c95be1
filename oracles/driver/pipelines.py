"""Asks a compiler whether it can run a user's pipeline, and where each pass must nest."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from ir.errors import InputError
from oracles.driver.compiler import Compiler
from oracles.driver.flags import read_flags
from oracles.driver.passes import (
    Invocation,
    Pass,
    Pipeline,
    parse_pipeline,
    pipeline_text,
    to_flags,
)

# An interface pass is only checked against its anchor when there is an operation to run it on.
_PROBE = "func.func private @probe()\n"
_AS_FLAG = re.compile(r"^([\w.-]+)=([^{}]*)$")
_RESTRICTED = re.compile(r"restricted to '([\w.]+)'")
_MISPLACED = re.compile(r"restricted to '|(unable|trying) to schedule")
_NO_PLUGIN = "Failed to load"
_NOT_LOADED = re.compile(
    r"Unknown command line|does not refer to a registered|failed to add|no such option"
    r"|for the .* option:|failed to (parse|load)|can't be used with|expected pass pipeline",
    re.I,
)


def check_pipeline(
    arguments: Sequence[str],
    compiler: Compiler,
    lossy: Collection[str] = (),
    *,
    has_files: bool = False,
) -> Invocation:
    """The passes and other flags among a tool's arguments. Raises InputError if it refuses them.

    `lossy` names the passes that may change values. With `has_files`, words that are neither flags
    nor their values are input files, and are left out.
    """
    invocation = read_flags(arguments, compiler.passes)
    if invocation.files and not has_files:
        word = invocation.files[0]
        raise InputError(f"'{word}' is not a flag; a pass is written --{word}")
    invocation = _placed(invocation, compiler, lossy)
    _require_loads([*to_flags(invocation.pipeline), *invocation.extra], compiler)
    return invocation


def check_passes(
    names: Sequence[str], compiler: Compiler, flags: Sequence[str] = (), lossy: Collection[str] = ()
) -> Invocation:
    """Passes that are each to run alone, written `name` or `name{options}`, with other flags."""
    text = ",".join(_AS_FLAG.sub(r"\1{\2}", name.strip().lstrip("-")) for name in names)
    passes = parse_pipeline(text)
    if not passes:
        raise InputError(f"cannot read '{text}' as a list of passes, such as cse,sccp")
    others = check_pipeline(flags, compiler) if flags else Invocation()
    if others.pipeline:
        raise InputError("give passes either in a list or as flags, not both")
    passes = tuple(replace(step, has_flag=step.name in compiler.passes) for step in passes)
    invocation = _placed(Invocation(passes, others.extra), compiler, lossy)
    for step in invocation.pipeline:
        _require_loads([*to_flags((step,)), *invocation.extra], compiler)
    return invocation


def passes_in(packaged: Pass, compiler: Compiler) -> Pipeline | None:
    """What a packaged pipeline runs, with default options. None if the tool does not say."""
    said = compiler.run([*to_flags((packaged,)), "--dump-pass-pipeline"], "").stderr
    passes = parse_pipeline(said[said.find("builtin.module(") :].strip())
    return tuple(replace(step, options="") for step in passes) if passes else None


def _placed(invocation: Invocation, compiler: Compiler, lossy: Collection[str]) -> Invocation:
    if unknown := sorted(set(lossy) - {step.name for step in invocation.pipeline}):
        raise InputError(f"{unknown[0]} is declared lossy, but is not among the passes")
    pipeline = invocation.pipeline
    if _complaint([_as_text(*pipeline), *invocation.extra], compiler):
        pipeline = tuple(_nested(step, invocation.extra, compiler) for step in pipeline)
    pipeline = tuple(replace(step, lossy=step.name in lossy) for step in pipeline)
    return replace(invocation, pipeline=pipeline)


def _nested(step: Pass, flags: Sequence[str], compiler: Compiler) -> Pass:
    """A pass that cannot run on a module goes inside the operation that it asks for."""
    said = "" if step.nested else _complaint([_as_text(step), *flags], compiler)
    if not _MISPLACED.search(said):
        return step
    anchor = _RESTRICTED.search(said)
    return replace(step, nested=True, anchors=(anchor[1],) if anchor else step.anchors)


def _as_text(*passes: Pass) -> str:
    return f"--pass-pipeline=builtin.module({pipeline_text(passes)})"


def _complaint(flags: Sequence[str], compiler: Compiler) -> str:
    """What it says if it cannot set the passes up. That they fail on the probe is no objection."""
    completed = compiler.run(flags, _PROBE)
    # It would go on without a plugin that it cannot load.
    has_failed = completed.returncode or _NO_PLUGIN in completed.stderr
    lines = completed.stderr.splitlines() if has_failed else []
    return next((line for line in lines if _MISPLACED.search(line) or _NOT_LOADED.search(line)), "")


def _require_loads(flags: Sequence[str], compiler: Compiler) -> None:
    if said := _complaint(flags, compiler):
        reason = re.sub(r"^(.*error: |\S*opt\S*: )", "", said).partition("  Try:")[0]
        raise InputError(f"{compiler.label} does not take these flags: {reason}")
