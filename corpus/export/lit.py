"""The RUN lines of a lit test."""

import re
import shlex
from collections.abc import Iterable

# Lit acts on these wherever they stand in a line.
LIT_KEYWORDS = r"RUN:|XFAIL:|REQUIRES:|UNSUPPORTED:|ALLOW_RETRIES:|DEFINE:|END\."


def run_lines(text: str) -> list[str]:
    """Each command, with its continuation lines joined."""
    parts = (part.strip() for part in re.findall(r"RUN:(.*)", text))
    return "\n".join(parts).replace("\\\n", " ").splitlines()


def opt_command(flags: Iterable[str]) -> str:
    words = (_quote(" ".join(flag.splitlines()).replace("%", "%%")) for flag in flags)
    return " ".join(("mlir-opt %s", *words))


def _quote(flag: str) -> str:
    """Quotes only an option's value, as upstream's tests do."""
    option = re.fullmatch(r"(-[\w-]+)=(.*)", flag)
    return f"{option[1]}={shlex.quote(option[2])}" if option else shlex.quote(flag)
