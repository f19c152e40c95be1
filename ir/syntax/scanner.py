"""A position in MLIR text, and the tokens there."""

import re
from collections.abc import Callable, Iterator
from typing import NoReturn, TypeVar

from ir.attributes import Attribute
from ir.errors import InputError
from ir.limits import MAX_EXPANSION, MAX_NESTING
from ir.literals import print_attribute
from ir.types import Type

T = TypeVar("T")

STRING = r'"(?:[^"\\\n]++|\\.)*+"'
SUFFIX = r"(?:[0-9]++|[A-Za-z_$.-][A-Za-z0-9_$.-]*+)"
SPACE = r"(?:[ \t\r\n]++|//[^\n]*+)*+"
WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_$.]*+")
CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}

_skip = re.compile(SPACE).match
_STRING = re.compile(STRING)
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|.)")
_ESCAPED = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}
_IN_BRACKETS = re.compile(
    rf'{STRING}|->|[][(){{}}<>"]|(?P<space>(?:[ \t\r\n]++|//[^\n]*+)++)'
    r"|(?P<alias>[#!][A-Za-z_][\w$-]*+(?![.<]))"
)
_SMALL_TEXT = 2**16


class ParseError(InputError):
    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.line = line


class Scanner:
    """Always rests on the start of a token, or at the end."""

    def __init__(self, text: str, source: str = "", first_line: int = 1) -> None:
        self.text = text
        self.source = source
        self.first_line = first_line
        self.aliases: dict[str, Attribute] = {}
        self.blobs: dict[str, str] | None = None
        self.resources: dict[tuple[str, Type], Attribute] = {}
        self.bracket_end = 0  # of the last text that `bracketed` read
        self._room = MAX_EXPANSION * max(len(text), _SMALL_TEXT)
        self._counted = 0
        self._line = first_line
        self.move(0)

    def move(self, position: int) -> None:
        self.position: int = _skip(self.text, position).end()  # type: ignore[union-attr]

    def line(self) -> int:
        self._line += self.text.count("\n", self._counted, self.position)
        self._counted = self.position
        return self._line

    def fail(self, message: str, position: int | None = None) -> NoReturn:
        at = self.position if position is None else position
        line = self.first_line + self.text.count("\n", 0, at)
        column = at - self.text.rfind("\n", 0, at)
        raise ParseError(f"{self.source}:{line}:{column}: {message}", line)

    def expected(self, what: str) -> NoReturn:
        found = self.text[self.position : self.position + 20].partition("\n")[0]
        self.fail(f"expected {what}, found {ascii(found) if found else 'the end of the text'}")

    def at_end(self) -> bool:
        return self.position == len(self.text)

    def at(self, token: str | tuple[str, ...]) -> bool:
        return self.text.startswith(token, self.position)

    def accept(self, token: str) -> bool:
        if self.text.startswith(token, self.position):
            self.move(self.position + len(token))
            return True
        return False

    def expect(self, token: str) -> None:
        if not self.accept(token):
            self.expected(f"'{token}'")

    def accept_word(self, word: str) -> bool:
        return self.at(word) and self.peek(WORD) == word and self.accept(word)

    def peek(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self.text, self.position)
        return match[0] if match else ""

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.position):
            self.move(match.end())
        return match

    def take(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        return self.match(pattern) or self.expected(what)

    def items(self, closer: str) -> Iterator[None]:
        """Stops at each item of a list with commas, and steps over the list's closer."""
        if not self.accept(closer):
            yield
            while self.accept(","):
                yield
            self.expect(closer)

    def string(self) -> str:
        start = self.position
        text = self.take(_STRING, "a string")[0][1:-1]
        if text.isascii() and "\\" not in text:
            return text

        def unescape(match: re.Match[bytes]) -> bytes:
            if len(match[1]) == 2:
                return bytes([int(match[1], 16)])
            return _ESCAPED.get(match[1]) or self.fail("unknown escape in a string", start)

        return _ESCAPE.sub(unescape, text.encode(errors="replace")).decode(errors="surrogateescape")

    def name(self) -> str:
        return self.string() if self.at('"') else self.take(WORD, "a name")[0]

    def grow(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            self.fail(f"aliases and resources expand the text more than {MAX_EXPANSION} times")

    def alias(self, name: str, position: int) -> Attribute:
        if name not in self.aliases:
            self.fail(f"undefined alias {name[:40]}", position)
        return self.aliases[name]

    def alias_text(self, name: str, position: int) -> str:
        text = print_attribute(self.alias(name, position))
        self.grow(len(text))
        return text

    def track(self, bracket: re.Match[str], closers: list[str]) -> None:
        """Opens or closes a bracket. Any other token changes nothing."""
        token, at = bracket[0], bracket.start()
        if token in "<>" and closers[-1:] == [")"] and self.text.startswith("=", at + 1):
            return  # a comparison in an affine set
        if token in CLOSERS:
            closers.append(CLOSERS[token])
            if len(closers) > MAX_NESTING:
                self.fail(f"brackets nest deeper than {MAX_NESTING}", at)
        elif token == '"':
            self.fail("a string is not closed", at)
        elif token in ")]}>" and (not closers or closers.pop() != token):
            self.fail(f"unbalanced '{token}'", at)

    def bracketed(self, resolve: bool = True) -> str:
        """The text from a bracket to its partner, on one line and with its aliases resolved."""
        if not self.at(tuple(CLOSERS)):
            self.expected("a bracket")
        pieces: list[str] = []
        closers: list[str] = []
        copied = self.position
        for match in _IN_BRACKETS.finditer(self.text, copied):
            if match.lastgroup is None:
                self.track(match, closers)
                if not closers:
                    self.bracket_end = match.end()
                    self.move(match.end())
                    return "".join(pieces) + self.text[copied : match.end()]
            elif resolve and match[0] != " ":
                text = " " if match["space"] else self.alias_text(match[0], match.start())
                pieces += self.text[copied : match.start()], text
                copied = match.end()
        return self.fail("a bracket is not closed")

    def skip_location(self) -> None:
        if self.text.startswith("loc", self.position) and self.accept_word("loc"):
            self.bracketed(resolve=False)


def read_alone(read: Callable[[Scanner], T], text: str) -> T | None:
    """What a piece of text means wherever it stands, or None if that takes more than the piece."""
    if "dense_resource" in text:
        return None
    scanner = Scanner(text)
    try:
        result = read(scanner)
    except ParseError:
        return None
    return result if scanner.at_end() else None
