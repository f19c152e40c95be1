"""One file of `expected-error` tests, for diagnostics that the compiler gives today."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from corpus.export.covered import Covered
from corpus.export.lit import LIT_KEYWORDS, opt_command, run_lines
from corpus.folders import slug
from corpus.journal import as_input_error, encode, replace_file
from corpus.records import DiagnosticCase
from ir.errors import InputError

_SEPARATOR = "// -----"
_HARNESS = ("-split-input-file", "-verify-diagnostics")
_FUNCTION_NAME = re.compile(r'(?<=@)f\b|(?<=sym_name = ")f(?=")')
_Options = frozenset[tuple[str, frozenset[str]]]


class Layer(StrEnum):
    """Who gives the diagnostic."""

    VERIFIER = "verifier"
    VALIDATOR = "validator"


@dataclass(frozen=True)
class Exported:
    written: int
    covered: int  # left out because a file tests them already
    unsuited: int  # left out because the RUN line would not show them


def export_diagnostics(
    cases: Sequence[DiagnosticCase], to: Path, against: Iterable[Path], layer: Layer | None
) -> Exported:
    """Makes `to`, or adds to its end."""
    if layer is None and to.stem == "verifier":
        layer = Layer.VERIFIER
    if layer:
        cases = [case for case in cases if bool(case.flags) == (layer is Layer.VALIDATOR)]
    existing = _read(to) if to.is_file() else b""
    text = existing.decode(errors="replace")
    covered = Covered([text, *(_read(path).decode(errors="replace") for path in against)])
    is_new = not text.strip()
    run = f"// RUN: {opt_command((*_HARNESS, *_commonest_flags(cases)))}\n" if is_new else text
    runs = _options_of_runs(run, to)
    suited = [c for c in cases if not c.flags or all(_options(c.flags) == o for o in runs)]
    fresh = [c for c in suited if c not in covered and _expectation(c, "f") not in text]
    if fresh:
        names = set(re.findall(r"@([\w$.]+)", text))
        tests = f"\n{_SEPARATOR}\n\n".join(_test(case, _fresh_name(case, names)) for case in fresh)
        replace_file(to, existing + encode((f"{run}\n" if is_new else _joint(text)) + tests))
    return Exported(len(fresh), len(suited) - len(fresh), len(cases) - len(suited))


def _read(path: Path) -> bytes:
    with as_input_error(f"read {path}"):
        return path.read_bytes()


def _commonest_flags(cases: Sequence[DiagnosticCase]) -> tuple[str, ...]:
    counts = Counter(case.flags for case in cases if case.flags)
    return max(counts, key=counts.__getitem__, default=())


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


def _fresh_name(case: DiagnosticCase, taken: set[str]) -> str:
    """Names the test after its operator and the first words of its message, and takes the name."""
    message = re.sub(r"'[^']*' op |<[^>]*>|, (?:but )?got .*", " ", case.message.split("\n")[0])
    words = [word for word in re.findall(r"\w+", message) if not word[0].isdigit()]
    stem = slug(" ".join(("test", case.op.removeprefix("tosa."), *words)), 64).replace("-", "_")
    name, number = stem, 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    taken.add(name)
    return name


def _expectation(case: DiagnosticCase, name: str) -> str:
    """MLIR looks for a substring, so the message is cut where a line of a test cannot hold it."""
    message = _FUNCTION_NAME.sub(name, case.message.strip())
    held = re.split(rf"[\0-\x08\n-\x1f]|{_SEPARATOR}|{LIT_KEYWORDS}", message)[0].rstrip()
    return "// expected-error@+1 {{" + held + "}}"


def _test(case: DiagnosticCase, name: str) -> str:
    lines = _FUNCTION_NAME.sub(name, case.text).rstrip().split("\n")
    if not 1 <= case.line <= len(lines):
        raise InputError(f"damaged record: the diagnostic '{case.key}' has no line {case.line}")
    target = lines[case.line - 1]
    lines.insert(case.line - 1, target.removesuffix(target.lstrip()) + _expectation(case, name))
    return "\n".join(lines) + "\n"
