"""Asks a binary what it accepts. A development build's version number says too little."""

import hashlib
import re
import resource
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from ir.errors import InputError
from ir.spelling import NEWEST, from_probes, probes, spelled_name, unknown_forms
from oracles.driver.build import Build, find_build
from oracles.driver.cache import cached
from oracles.driver.compiler import Compiler
from oracles.driver.launchers import START_LIMITS
from oracles.driver.locate import find_runner
from oracles.driver.outcomes import errors, fatal_outcome
from oracles.driver.passes import PassInfo, list_passes
from oracles.driver.process import Completed, Limits, execute
from oracles.driver.split_file import CHUNK_SEPARATOR, END_OF_CHUNK, SPLIT_FLAGS
from oracles.passes import ATTACH_TARGET, VALIDATE
from oracles.spec.operators import OPERATORS
from oracles.spec.target import DRAFT_EXTENSIONS, EXTENSIONS

_CACHE_FORMAT = "7"
_LEAST_STARTUPS = 50  # before a run counts as a hang, however slow the build
_MOST_CRASHES, _CRASHES_A_HANG = 30, 10  # after which the probes that are left count as crashing
_FUNCTION = "func.func private @f()"
_ONE_OPERATOR = """func.func @f(%a: tensor<2xi32>) -> tensor<2xi32> {
  %0 = "OPERATOR"(%a) : (tensor<2xi32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}"""
# The pass manager either nests such a pass by itself, or refuses it.
_NESTED = re.compile(r"builtin\.module\(\s*func\.func\(|restricted to 'func|to schedule ")
_OTHER_SIGNATURE = re.compile(r"unregistered|(expected|requires) [\w ]*(operand|result)s?(, but|$)")


@dataclass(frozen=True)
class _Answers:
    version: str
    help: str
    refusals: dict[str, str | None]  # by probe, as `_first_errors` gives them
    operators: list[str]
    nested_passes: list[str]
    extensions: list[str]


def open_compiler(path: Path, limits: Limits) -> Compiler:
    """Probes the binary, or recalls the answers that the same build gave before."""
    build = find_build(path)
    startup_seconds = _time_startup(path, build, enough=limits.cpu_seconds / _LEAST_STARTUPS)
    questions = hashlib.sha256(repr((_CACHE_FORMAT, probes(), sorted(OPERATORS))).encode())
    key = f"{build.identity}-{questions.hexdigest()[:8]}"
    answers = cached("probes", key, _Answers, lambda: _ask(path, build))

    release = re.search(r"version (\d[\w.]*)", answers.version)
    label = release[1] if release else build.identity
    label = label if path.name.startswith("mlir-opt") else f"{path.name} {label}"
    spelling = from_probes(*_accepted_and_crashed(answers.refusals), _major(answers.version))
    left_out, warnings = _leave_out(answers, label)
    return Compiler(
        path=path,
        launch=build.launch,
        files=build.files,
        identity=build.identity,
        stamp=build.stamp,
        tool=_tool(build.files[0].name, answers.help),
        label=label,
        version=answers.version,
        spelling=spelling,
        operators=frozenset(answers.operators) - left_out,
        extensions=frozenset(answers.extensions),
        passes=list_passes(answers.help),
        nested_passes=frozenset(answers.nested_passes),
        startup_seconds=startup_seconds,
        runner=find_runner(build.files[0]) or find_runner(path),
        limits=replace(
            limits, cpu_seconds=max(limits.cpu_seconds, _LEAST_STARTUPS * startup_seconds)
        ),
        warnings=warnings,
    )


def _run(build: Build, *flags: str, text: str = "", limits: Limits = START_LIMITS) -> Completed:
    return execute([*build.launch.argv, *flags], text, limits, variables=build.launch.environment)


def _time_startup(path: Path, build: Build, enough: float) -> float:
    """Never cached, and in CPU time, so that a loaded machine does not stretch the time limit."""
    # A launcher may wait for work that is done elsewhere, and only the clock shows that.
    clock = time.perf_counter if build.goes_through_launcher else _children_cpu_seconds
    times: list[float] = []
    while len(times) < 3 and min(times, default=float("inf")) > enough:
        began = clock()
        empty = _run(build)
        times.append(clock() - began)
        if empty.returncode != 0 or "module" not in empty.stdout:
            raise InputError(f"{path} does not behave like mlir-opt: {_complaint(empty)}")
    return min(times)


def _children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _tool(binary: str, help_text: str) -> str:
    """`mlir-opt-22` and a copy called `nightly` are both `mlir-opt`."""
    if name := re.match(r".*-opt(?![a-z])", binary):
        return name[0]
    return "mlir-opt" if "OVERVIEW: MLIR modular optimizer" in help_text else binary


def _major(version: str) -> int:
    number = re.search(r"LLVM version (\d+)", version)
    return int(number[1]) if number else NEWEST


def _accepted_and_crashed(refusals: Mapping[str, str | None]) -> tuple[set[str], set[str]]:
    accepted = {name for name, error in refusals.items() if error == ""}
    return accepted, {name for name, error in refusals.items() if error is None}


def _leave_out(answers: _Answers, label: str) -> tuple[set[str], tuple[str, ...]]:
    """The operators that have a form which is new to us, and a warning for each.

    A known release that refuses an operator's usual form has a bug, so that operator stays in.
    """
    may_be_newer = "git" in answers.version or _major(answers.version) > NEWEST
    left_out, warnings = set[str](), []
    for ops, probe in unknown_forms(*_accepted_and_crashed(answers.refusals)):
        error = answers.refusals[probe] or ""
        if may_be_newer or _OTHER_SIGNATURE.search(error):
            names = [name for name in ops if name in OPERATORS]
            left_out.update(names)
            warnings.append(f"{label} takes no known form of {', '.join(names)}; left out: {error}")
    return left_out, tuple(warnings)


def _ask(path: Path, build: Build) -> _Answers:
    version, help_text = _run(build, "--version").stdout.strip(), _run(build, "--help").stdout
    refusals = dict(zip(probes(), _first_errors(path, build, [*probes().values()]), strict=True))
    spelling = from_probes(*_accepted_and_crashed(refusals), _major(version))
    bare = [f'"{spelled_name(name, spelling)}"() : () -> ()' for name in OPERATORS]
    operators = [
        name
        for name, error in zip(OPERATORS, _first_errors(path, build, bare), strict=True)
        if "unregistered" not in (error or "")
    ]
    if not operators:
        raise InputError(f"{path} knows no TOSA operator; was it built with the TOSA dialect?")

    passes = list_passes(help_text)
    own = [
        name
        for name, info in passes.items()
        if name.startswith(("tosa-", "iree-tosa-"))
        and "serialize" not in name
        and not info.is_pipeline
    ]
    nested = _nested_among(path, build, own, help_text)
    anywhere = [n for n in ("cse", "canonicalize", *own) if n in passes and n not in nested]
    _check_that_passes_run(path, build, anywhere[:3])
    return _Answers(version, help_text, refusals, operators, nested, _extensions(build, passes))


def _extensions(build: Build, passes: Mapping[str, PassInfo]) -> list[str]:
    """Given one that it does not know, a validator lists those that it does."""
    for name, option in (ATTACH_TARGET, "extensions"), (VALIDATE, "extension"):
        if name in passes and option in passes[name].options:
            complaint = _run(build, f"--{name}={option}=unheard_of", text=_FUNCTION).stderr
            named = set(re.findall(r"\w+", complaint)) & {*EXTENSIONS, "mxfp"}
            return sorted(named or EXTENSIONS.keys() - DRAFT_EXTENSIONS)
    return []


def _first_errors(path: Path, build: Build, chunks: Sequence[str]) -> list[str | None]:
    """For each chunk its first error, "" if it has none, or None if it crashes or hangs."""
    logs = _logs(path, build, chunks)
    return [None if fatal else next(errors(log), (0, ""))[1] for log, fatal in logs]


def _logs(path: Path, build: Build, chunks: Sequence[str], *flags: str) -> list[tuple[str, bool]]:
    """For each chunk what it printed to stderr, and whether it ended the process."""
    found: list[tuple[str, bool]] = []
    patience = _MOST_CRASHES
    limits = replace(START_LIMITS, quiet_seconds=START_LIMITS.cpu_seconds / 6)
    while len(found) < len(chunks) and patience > 0:
        text = CHUNK_SEPARATOR.join(f"{chunk}\n" for chunk in chunks[len(found) :])
        completed = _run(build, *SPLIT_FLAGS, *flags, text=text, limits=limits)
        *logs, last_log = completed.stderr.split(END_OF_CHUNK)
        found += [(log, False) for log in logs]
        if len(found) < len(chunks):
            if not fatal_outcome(completed, last_log):
                raise InputError(f"{path} fails on a simple test file: {_complaint(completed)}")
            found.append((last_log, True))
            patience -= _CRASHES_A_HANG if completed.exceeded else 1
    return found + [("", True)] * (len(chunks) - len(found))


def _nested_among(path: Path, build: Build, passes: Sequence[str], help_text: str) -> list[str]:
    """Those that are scheduled on functions only, whether or not they then work.

    Each chunk names its own pipeline, as a crash reproducer does, so that one process tries all.
    """
    chunks = [
        f"{_FUNCTION}\n{{-# external_resources: {{ mlir_reproducer: "
        f'{{ pipeline: "builtin.module({name})" }} }} #-}}'
        for name in passes
    ]
    flags = [flag for flag in ("--run-reproducer", "--dump-pass-pipeline") if flag in help_text]
    logs = _logs(path, build, chunks, *flags)
    return [name for name, (log, _) in zip(passes, logs, strict=True) if _NESTED.search(log)]


def _check_that_passes_run(path: Path, build: Build, passes: Sequence[str]) -> None:
    """A pass that crashes is left for the campaign to report."""
    complaint = ""
    for name, operator in product(passes, ("tosa.abs", "tosa.bitwise_not")):
        text = _ONE_OPERATOR.replace("OPERATOR", operator)
        completed = _run(build, f"--pass-pipeline=builtin.module({name})", text=text)
        worked = completed.returncode == 0 and operator in completed.stdout
        if worked or fatal_outcome(completed, completed.stderr):
            return
        complaint = f"--{name}: {_complaint(completed)}"
    if complaint:
        raise InputError(f"{path} runs no pass, even on one operator. {complaint}")


def _complaint(completed: Completed) -> str:
    if completed.exceeded:
        return f"it ran past its {completed.exceeded} limit"
    lines = completed.stderr.strip().split("\n")
    said = lines[-1 if lines[0].startswith("Traceback") else 0][:200]
    return said or f"exit status {completed.returncode}, and no module printed"
