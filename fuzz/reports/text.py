"""Untrusted text, made safe to show."""

import re
import textwrap

# Controls but tab and newline, marks that reorder text, and what XML or UTF-8 cannot hold.
_UNSAFE = re.compile(
    r"[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# An underscore inside a word is no markup.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~#!$@]|(?<![^\W_])_|_(?![^\W_])")


def printable(text: str) -> str:
    """`text`, with each character that a terminal or a parser would act on spelled out."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return printable(text).strip().replace("\n", " ").replace("\t", " ")


def clip(text: str, lines: int = 40, width: int = 400) -> str:
    """The start of `text`, with a word on how much is left out."""
    every = text.rstrip().split("\n")
    kept = [line if len(line) <= width else f"{line[:width]}..." for line in every[:lines]]
    if len(every) > lines:
        kept.append(f"... and {len(every) - lines} more lines")
    return "\n".join(kept)


def markdown_text(text: str) -> str:
    """One line that Markdown shows as it is: no markup, HTML or table cell."""
    return _MARKUP.sub(r"\\\g<0>", one_line(text))


def inline_code(text: str) -> str:
    return f"`{one_line(text).replace('`', chr(39))}`"


def prompted(commands: str) -> str:
    return textwrap.indent(commands, "$ ")


def fenced(text: str, language: str = "") -> str:
    """A code block whose fence is longer than any inside it."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{printable(text).rstrip()}\n{fence}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
