"""One file of `expected-error` tests, for diagnostics that the compiler gives today."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from corpus.export.choice import check_of, most_useful_first, one_for_each_check
from corpus.export.covered import Covered
from corpus.export.lit import LIT_KEYWORDS, MLIR_OPT, opt_command, run_lines, tool_in_label
from corpus.export.names import name_for
from corpus.journal import as_input_error, encode, replace_file
from corpus.records import DiagnosticCase
from ir.errors import InputError

_SEPARATOR = "// -----"
_HARNESS = ("-split-input-file", "-verify-diagnostics")
_ADVICE = ", did you mean "  # changes whenever the validator's tables do
_FUNCTION_NAME = re.compile(r'(?<=@)f\b|(?<=sym_name = ")f(?=")')
_Options = frozenset[tuple[str, frozenset[str]]]


class Layer(StrEnum):
    """Who gives the diagnostic."""

    VERIFIER = "verifier"
    VALIDATOR = "validator"


@dataclass(frozen=True)
class Wanted:
    layer: Layer | None = None
    ops: Collection[str] = ()
    limit: int | None = None


@dataclass(frozen=True)
class Exported:
    """How many diagnostics were written, and how many were left out for each reason."""

    written: int
    covered: int = 0  # a file tests them already
    unsuited: int = 0  # the RUN line would not show them
    unwanted: int = 0  # of another layer or operator
    repeated: int = 0  # one shared check, on a further operator
    over_limit: int = 0
    stale: int = 0  # the compiler no longer gives them


def export_diagnostics(
    cases: Sequence[DiagnosticCase],
    to: Path,
    against: Iterable[Path] = (),
    wanted: Wanted = Wanted(),
    polish: Callable[[list[DiagnosticCase]], list[DiagnosticCase]] = list,
) -> Exported:
    """Makes `to`, or adds to its end. `polish` rewrites the chosen cases, and may drop some."""
    layer = wanted.layer or (Layer.VERIFIER if to.stem == "verifier" else None)
    asked = [
        case
        for case in cases
        if not layer or bool(case.flags) == (layer is Layer.VALIDATOR)
        if not wanted.ops or case.op in wanted.ops
    ]
    existing = _read(to) if to.is_file() else b""
    text = existing.decode(errors="replace")
    covered = Covered([text, *(_read(path).decode(errors="replace") for path in against)])
    is_new = not text.strip()
    run = _run_line(asked) if is_new else text
    runs = _options_of_runs(run, to)
    suited = [c for c in asked if not c.flags or all(_options(c.flags) == o for o in runs)]
    fresh = [c for c in suited if c not in covered and _expectation(c, "f") not in text]
    distinct = one_for_each_check(fresh, covered)
    waiting, polished = most_useful_first(distinct), list[DiagnosticCase]()
    while waiting and (room := (wanted.limit or len(distinct)) - len(polished)):
        polished += polish(waiting[:room])
        del waiting[:room]
    if polished:
        polished.sort(key=lambda case: (bool(check_of(case.message)), case.op))
        names = set(re.findall(r"@([\w$.]+)", text))
        tests = f"\n{_SEPARATOR}\n\n".join(_test(case, name_for(case, names)) for case in polished)
        replace_file(to, existing + encode((f"{run}\n" if is_new else _joint(text)) + tests))
    return Exported(
        written=len(polished),
        covered=len(suited) - len(fresh),
        unsuited=len(asked) - len(suited),
        unwanted=len(cases) - len(asked),
        repeated=len(fresh) - len(distinct),
        over_limit=len(waiting),
        stale=len(distinct) - len(waiting) - len(polished),
    )


def _run_line(cases: Sequence[DiagnosticCase]) -> str:
    counts = Counter(case.flags for case in cases if case.flags)
    flags = [re.sub("^--", "-", flag) for flag in max(counts, key=counts.__getitem__, default=())]
    tool = tool_in_label(cases[0].compiler) if cases else MLIR_OPT
    return f"// RUN: {opt_command((*_HARNESS, *flags), tool)}\n"


def _read(path: Path) -> bytes:
    with as_input_error(f"read {path}"):
        return path.read_bytes()


def _options_of_runs(text: str, path: Path) -> list[_Options]:
    """What each RUN line asks for, beyond splitting the file and checking its diagnostics."""
    try:
        commands = [shlex.split(line.split(" | ")[0]) for line in run_lines(text)]
    except ValueError as error:
        raise InputError(f"{path}: cannot read its RUN line: {error}") from error
    runs, harness = [_options(command) for command in commands], _options(_HARNESS)
    if not runs or not all(harness <= options for options in runs):
        raise InputError(
            f"{path}: cannot add to a file unless each RUN line has {' and '.join(_HARNESS)}"
        )
    return [options - harness for options in runs]


def _options(arguments: Iterable[str]) -> _Options:
    """The same for one dash or two, and for any order of a pass's options and their values."""
    flags = (word.lstrip("-").partition("=") for word in arguments if word.startswith("-"))
    return frozenset((name, frozenset(re.findall(r"[^\s,=]+", value))) for name, _, value in flags)


def _joint(text: str) -> str:
    line_end = "" if text.endswith("\n") else "\n"
    ends_in_separator = text.rstrip().endswith(_SEPARATOR)
    return f"{line_end}\n" if ends_in_separator else f"{line_end}\n{_SEPARATOR}\n\n"


def _expectation(case: DiagnosticCase, name: str) -> str:
    """MLIR looks for a substring, so the message is cut where a line of a test cannot hold it."""
    message = _FUNCTION_NAME.sub(name, case.message.strip())
    held = re.split(rf"[\0-\x08\n-\x1f]|{_SEPARATOR}|{LIT_KEYWORDS}|{_ADVICE}", message)[0].rstrip()
    return "// expected-error@+1 {{" + held + "}}"


def _test(case: DiagnosticCase, name: str) -> str:
    lines = _FUNCTION_NAME.sub(name, case.text).rstrip().split("\n")
    if not 1 <= case.line <= len(lines):
        raise InputError(f"damaged record: the diagnostic '{case.key}' has no line {case.line}")
    target = lines[case.line - 1]
    lines.insert(case.line - 1, target.removesuffix(target.lstrip()) + _expectation(case, name))
    return "\n".join(lines) + "\n"
