"""Untrusted text, made safe to show."""

import re

# Controls but tab and newline, marks that reorder text, and what XML or UTF-8 cannot hold.
_UNSAFE = re.compile(
    r"[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """`text`, with each character that a terminal or a parser would act on spelled out."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return printable(text).strip().replace("\n", " ").replace("\t", " ")
