"""The RUN lines of a lit test."""

import re
import shlex
from collections.abc import Iterable

from corpus.records import Reproducer

MLIR_OPT = "mlir-opt"
# Lit acts on these wherever they stand in a line.
LIT_KEYWORDS = r"RUN:|XFAIL:|REQUIRES:|UNSUPPORTED:|ALLOW_RETRIES:|DEFINE:|END\."


def run_lines(text: str) -> list[str]:
    """Each command, with its continuation lines joined."""
    parts = (part.strip() for part in re.findall(r"RUN:(.*)", text))
    return "\n".join(parts).replace("\\\n", " ").splitlines()


def opt_command(flags: Iterable[str], tool: str = MLIR_OPT) -> str:
    words = (_quote(" ".join(flag.splitlines()).replace("%", "%%")) for flag in flags)
    return " ".join((shlex.quote(tool), "%s", *words))


def _quote(flag: str) -> str:
    """Quotes only an option's value, as upstream's tests do."""
    option = re.fullmatch(r"(-[\w-]+)=(.*)", flag)
    return f"{option[1]}={shlex.quote(option[2])}" if option else shlex.quote(flag)


def tool_in_label(label: str) -> str:
    """A label is a version, after the program's name unless that is mlir-opt."""
    named = re.match(r"([\w.-]+-opt) ", label)
    return named[1] if named else MLIR_OPT


def tool_used(reproducer: Reproducer) -> str:
    """Older corpora have mlir-opt in every RUN line, and the real tool in the label alone."""
    named = re.search(r"RUN: ([\w.+-]+) ", reproducer.case)
    return named[1] if named and named[1] != MLIR_OPT else tool_in_label(reproducer.compiler)


def run_line(reproducer: Reproducer) -> str:
    """The command that shows a finding, with lit's substitutions."""
    tool = tool_used(reproducer)
    line = next(iter(run_lines(reproducer.case)), opt_command(reproducer.flags))
    return re.sub(rf"(^|\| ){MLIR_OPT}(?= |$)", rf"\g<1>{tool}", line)
