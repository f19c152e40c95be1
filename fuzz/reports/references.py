"""Where to look next: the spec's section, the compiler's function, and LLVM's issues."""

import re
import signal
from urllib.parse import urlencode

from corpus.records import Reproducer
from oracles.driver.crashes import parse_crash
from oracles.kinds import Kind
from oracles.spec.operators import OPERATORS

SPEC = "https://www.mlplatform.org/tosa/tosa_spec.html"
_DRAFT = "https://github.com/arm/tosa-specification"  # It has no published page yet.
_ISSUES = "https://github.com/llvm/llvm-project/issues"
# Operators that the dialect has for its own use.
_NOT_IN_THE_SPEC = ("tosa.apply_scale", "tosa.yield")
_TOSA_FUNCTION = re.compile(r"[^<]*tosa", re.I)  # in its own name, not in a template's arguments


def spec_sections(reproducer: Reproducer) -> dict[str, str]:
    """The address of each section, by its name. An operator's section is named after it."""
    names = [
        op.removeprefix("tosa.").upper()
        for op in reproducer.ops
        if re.fullmatch(r"tosa\.\w+", op) and op not in _NOT_IN_THE_SPEC
    ]
    if (reproducer.rule or "").startswith("level."):
        names.append("Levels")
    return {name: _address(name) for name in names}


def _address(section: str) -> str:
    operator = OPERATORS.get(f"tosa.{section.lower()}")
    return _DRAFT if operator and operator.is_draft else f"{SPEC}#_{section.lower()}"


def crashing_function(reproducer: Reproducer) -> str | None:
    """The innermost TOSA function that the stack names, or else its top frame."""
    crash = reproducer.kind is Kind.CRASH and parse_crash(-signal.SIGSEGV, reproducer.output)
    if not crash or not crash.frames:
        return None
    named = (frame.function for frame in crash.frames if frame.function)
    return next(filter(_TOSA_FUNCTION.match, named), crash.frames[0].function)


def issue_search(reproducer: Reproducer) -> str:
    words = [*reproducer.ops[:2], reproducer.pass_name or "verifier"]
    return f"{_ISSUES}?{urlencode({'q': ' '.join(['is:issue', *words])})}"
