"""Keeps an operation whose custom syntax is unknown as text, with holes for its operands."""

import re

from ir.attributes import Raw
from ir.program import Value
from ir.syntax.reader import USE, Parts, Reader
from ir.syntax.scanner import SPACE, STRING, Scanner
from ir.verbatim import HOLE, SYNTAX, UNKNOWN_TYPE

_NAME = re.compile(r"[a-z_]\w*+(?:\.\w++)++")
_TOKEN = re.compile(
    rf"(?P<space>(?:[ \t\r\n]++|//[^\n]*+)++)|{STRING}|{USE.pattern}|->|[#!@^]?[\w$.]++"
    r'|[][(){}<>"=:,*?+|@/-]',
    re.ASCII,
)
_ALIAS = re.compile(r"[#!][A-Za-z_][\w$]*+")
_ENDS_UNFINISHED = frozenset({",", ":", "=", "->", "to", "into"})
_STARTS_CONTINUATION = re.compile(
    r"(?!\{-#)[{(\[:,<=-]|(?:else|do|to|into|attributes|case|default)\b"
    r"|(?!module\b)[a-z_]++ ?[(\[{=]"
)
_STARTS_OPERATION = re.compile(rf"(?:func\.)?return\b|tosa\.|{USE.pattern}(?::\d++)?{SPACE}=")
_FOUR_WORDS = re.compile(r"(?: [A-Za-z]++){4}(?![^ \n.,?])")
_SYMBOL_OR_VALUE = re.compile(r'@[\w"$.]++ ?(?:[(:{=<\[]|attributes)|%\w|\{\n')
_REGION = re.compile(r"\{(?:\n|[^{}%]*+%|\s*+\})")
_STRING = re.compile(STRING)
# No other step names values like this, so those defined within the text never clash.
_INNER = "%inner."


def read_opaque(reader: Reader, name: str) -> Parts:
    """Reads from the operation's name on."""
    scanner = reader.scanner
    start = scanner.position
    if not _NAME.fullmatch(name):
        scanner.expected("an operation")
    tokens = _read_tokens(scanner, start)
    code = _STRING.sub('""', "".join(text for text, _ in tokens))
    is_named = scanner.text[max(start - 8, 0) : start].rstrip().endswith("=")
    is_placed = reader.depth or is_named or _SYMBOL_OR_VALUE.search(code)
    if not is_placed or _FOUR_WORDS.search(code):
        scanner.move(start)
        scanner.expected("an operation")
    has_region = _REGION.search(code)
    operands: list[Value] = []
    inner: dict[str, str] = {}
    pieces = []
    for text, at in tokens:
        if not text.startswith("%"):
            pieces.append(text.replace(HOLE, r"\00"))
            continue
        stem, mark, number = text.partition("#")
        if stem in reader.scope.visible or not has_region:
            operands.append(reader.scope.use(text, UNKNOWN_TYPE, at))
            pieces.append(HOLE)
            continue
        if stem not in inner:
            inner[stem] = reader.scope.claim(_INNER + stem.removeprefix(_INNER).lstrip("%"))
        pieces.append(inner[stem] + mark + number)
    return Parts(name, tuple(operands), None, {SYNTAX: Raw("".join(pieces))})


def _read_tokens(scanner: Scanner, at: int) -> list[tuple[str, int]]:
    """An operation ends with its line, unless a bracket is open or the next line carries on."""
    text = scanner.text
    tokens: list[tuple[str, int]] = []
    closers: list[str] = []
    space = ""
    past_colon = False
    while at < len(text):
        match = _TOKEN.match(text, at) or scanner.fail(f"unexpected {text[at]!a}", at)
        token, end = match[0], match.end()
        if match["space"]:
            space = token[token.rfind("\n") :] if "\n" in token else " "
            at = end
            continue
        if tokens and not closers:
            carries_on = tokens[-1][0] in _ENDS_UNFINISHED or _STARTS_CONTINUATION.match(text, at)
            if token == "}" or (space.startswith("\n") and not carries_on):
                break
            if past_colon and _STARTS_OPERATION.match(text, at):
                break
            past_colon |= token == ":"
        if token == "loc" and text.startswith("(", end):
            scanner.move(end)
            scanner.bracketed(resolve=False)
            at = scanner.bracket_end
            continue
        scanner.track(match, closers)
        if _ALIAS.fullmatch(token) and not text.startswith("<", end):
            token = scanner.alias_text(token, at)
            if "%" in _STRING.sub("", token):
                scanner.fail("an alias cannot name a value", at)
        tokens += [(space, at), (token, at)] if space else [(token, at)]
        space, at = "", end
    if closers:
        scanner.fail("a bracket is not closed", tokens[0][1])
    scanner.move(at)
    return tokens
