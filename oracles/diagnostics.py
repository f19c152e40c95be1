"""What stays the same in a compiler's message from one program to the next."""

import re
from functools import lru_cache

_BRACKETED = re.compile(
    r"(?:tensor|memref|vector|array|dense|[!#][\w.]+)<(?:[^<>]|<(?:[^<>]|<[^<>]*>)*>)*>"
)
_ELEMENT = re.compile(r"\b(?:[su]?i\d+|b?f\d+\w*|fp\d+\w*|index)\b")
_NUMBER = re.compile(
    r"(?<![A-Za-z_\d])-?(?:0x[\dA-Fa-f]+|\d+(?:\.\d+)?(?:[eE][-+]?\d+)?|inf|nan)\b|\?"
)
_LIST = re.compile(r"'?_'?(?:\s*[,x]\s*'?_'?)*|(?<=\[)(?=\])|(?<=\()(?=\))")
_SHAPE = re.compile(r"(?:\b\d+|\?)(?:x(?:\d+\b|\d+(?=x)|\?))+")
_OPERATOR = re.compile(r"^'([\w.]+)' op ")


@lru_cache(maxsize=8192)
def diagnostic_key(message: str) -> str:
    """The message with each number, type and list of them replaced by `_`."""
    for pattern in (_BRACKETED, _SHAPE, _ELEMENT, _NUMBER, _LIST):
        message = pattern.sub("_", message)
    return message.strip()


def split_operator(message: str) -> tuple[str | None, str]:
    """The operator that a message begins by naming, if any, and the rest."""
    match = _OPERATOR.match(message)
    return (match[1], message[match.end() :]) if match else (None, message)
