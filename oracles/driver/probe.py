"""Asks a binary what it accepts. A development build's version number says too little."""

import hashlib
import json
import re
import timeit
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from tempfile import NamedTemporaryFile

from platformdirs import user_cache_path

from ir.errors import InputError
from ir.spelling import from_probes, probes, spelled_name
from oracles.driver.batch import CHUNK_SEPARATOR, END_OF_CHUNK, SPLIT_FLAGS
from oracles.driver.compiler import Compiler
from oracles.driver.locate import find_runner, identity, stamp
from oracles.driver.passes import list_passes
from oracles.driver.process import Completed, Limits, execute
from oracles.spec.operators import OPERATORS

_PROBE_LIMITS = Limits(cpu_seconds=30)
_CACHE_FORMAT = "2"
_LEAST_STARTUPS = 50  # before a run counts as a hang, however slow the build


@dataclass(frozen=True)
class _Answers:
    version: str
    help: str
    accepted_probes: list[str]
    operators: list[str]
    nested_passes: list[str]
    startup_seconds: float


def open_compiler(path: Path, limits: Limits) -> Compiler:
    """Probes the binary, or recalls the answers that the same build gave before."""
    before, build = stamp(path), identity(path)
    questions = repr((_CACHE_FORMAT, probes(), sorted(OPERATORS))).encode()
    name = f"{build}-{hashlib.sha256(questions).hexdigest()[:8]}.json"
    cached = user_cache_path("tosafuzz") / "probes" / name
    try:
        answers = _Answers(**json.loads(cached.read_bytes()))
    except (OSError, ValueError, TypeError):
        answers = _ask(path)
        _remember(answers, cached)
    release = re.search(r"version (\d[\w.]*)", answers.version)
    label = release[1] if release else build
    return Compiler(
        path=path,
        identity=build,
        stamp=before,
        label=label if path.name.startswith("mlir-opt") else f"{path.name} {label}",
        version=answers.version,
        spelling=from_probes(set(answers.accepted_probes)),
        operators=frozenset(answers.operators),
        passes=list_passes(answers.help),
        nested_passes=frozenset(answers.nested_passes),
        startup_seconds=answers.startup_seconds,
        runner=find_runner(path),
        limits=replace(
            limits, cpu_seconds=max(limits.cpu_seconds, _LEAST_STARTUPS * answers.startup_seconds)
        ),
    )


def _remember(answers: _Answers, file: Path) -> None:
    with suppress(OSError):  # Without a cache, the next run asks again.
        file.parent.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile("w", dir=file.parent, delete=False) as temporary:
            json.dump(asdict(answers), temporary)
        Path(temporary.name).replace(file)


def _ask(path: Path) -> _Answers:
    def run(*flags: str, text: str = "") -> Completed:
        return execute([str(path), *flags], text, _PROBE_LIMITS)

    def stderr_by_chunk(chunks: list[str]) -> list[str]:
        completed = run(*SPLIT_FLAGS, text=CHUNK_SEPARATOR.join(f"{c}\n" for c in chunks))
        *logs, _ = completed.stderr.split(END_OF_CHUNK)
        if len(logs) != len(chunks):
            raise InputError(f"{path} fails on a simple test file: {_complaint(completed)}")
        return logs

    def runs_on(anchor: str) -> bool:
        return run(f"--pass-pipeline={anchor}", text="func.func private @f()").returncode == 0

    empty = run()
    if empty.returncode != 0 or "module" not in empty.stdout:
        raise InputError(f"{path} does not behave like mlir-opt: {_complaint(empty)}")
    version = run("--version").stdout.strip()
    startup_seconds = min(timeit.repeat(run, number=1, repeat=3))

    logs = stderr_by_chunk(list(probes().values()))
    accepted = [name for name, log in zip(probes(), logs, strict=True) if "error:" not in log]
    if not accepted:
        raise InputError(f"{path} accepts no TOSA program; was it built with the TOSA dialect?")
    try:
        spelling = from_probes(set(accepted))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error

    logs = stderr_by_chunk([f'"{spelled_name(name, spelling)}"() : () -> ()' for name in OPERATORS])
    operators = [n for n, log in zip(OPERATORS, logs, strict=True) if "unregistered" not in log]
    help_text = run("--help").stdout
    nested = [
        name
        for name in list_passes(help_text)
        if name.startswith(("tosa-", "iree-tosa-"))
        and "serialize" not in name
        and not runs_on(f"builtin.module({name})")
        and runs_on(f"builtin.module(func.func({name}))")
    ]
    return _Answers(version, help_text, accepted, operators, nested, startup_seconds)


def _complaint(completed: Completed) -> str:
    if completed.exceeded:
        return f"it ran past its {completed.exceeded} limit"
    said = completed.stderr.strip().split("\n")[0][:200]
    return said or f"exit status {completed.returncode}, and no module printed"
