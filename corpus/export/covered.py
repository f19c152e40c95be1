"""Which diagnostics the `expected-error` lines of existing tests already cover."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from corpus.records import DiagnosticCase
from oracles.diagnostics import diagnostic_key

_EXPECTATION = re.compile(r"expected-error(-re)? *(?:@([+-]\d{1,9}|above|below|unknown))? *\{\{")
_NAMED_OP = re.compile(r"'(\w+\.[\w.]+)' op")
_LEADING_OP = re.compile(r'(?:^|=)\s*"?([a-z_]+\.[a-z_][\w.]*)')


class Covered:
    def __init__(self, texts: Iterable[str]) -> None:
        # For each operator, the parts that a message must hold in order: as written, and as keys.
        self._wanted: dict[str, set[tuple[tuple[str, ...], tuple[str, ...]]]] = defaultdict(set)
        self.messages: set[str] = set()  # what is expected, of any operator
        for text in texts:
            for op, parts in _expectations(text):
                self.messages.add(" ".join(parts))
                self._wanted[op].add((parts, tuple(diagnostic_key(p).strip() for p in parts)))

    def __contains__(self, case: DiagnosticCase) -> bool:
        key = diagnostic_key(case.message)
        return any(
            _holds(case.message, parts) or _holds(key, keys)
            for op in {case.op, *_NAMED_OP.findall(case.message)[:1]}
            for parts, keys in self._wanted.get(op, ())
        )


def _holds(message: str, parts: tuple[str, ...]) -> bool:
    """An expectation with no words says nothing about which diagnostic it tests."""
    position = 0
    for part in parts:
        if (position := message.find(part, position)) < 0:
            return False
        position += len(part)
    return any(character.isalpha() for part in parts for character in part)


def _expectations(text: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    lines = text.split("\n")
    found = {n: match for n, line in enumerate(lines) if (match := _EXPECTATION.search(line))}
    above = _nearest_other(range(len(lines)), found.keys())
    below = _nearest_other(reversed(range(len(lines))), found.keys())
    for number, match in found.items():
        is_pattern, where = match.groups()
        words = lines[number][match.end() :].rpartition("}}")[0]
        if where in ("above", "below", "unknown"):
            target = (above if where == "above" else below).get(number, -1)
        else:
            target = number + int(where or 0)
        op = _NAMED_OP.search(words) or (
            _LEADING_OP.search(lines[target]) if 0 <= target < len(lines) else None
        )
        if op:
            yield op[1], _literal_parts(words) if is_pattern else (words,)


def _nearest_other(numbers: Iterable[int], expectations: Iterable[int]) -> dict[int, int]:
    """For each expectation, the last line before it in `numbers` that is not one."""
    marked, nearest, last = set(expectations), {}, -1
    for number in numbers:
        if number in marked:
            nearest[number] = last
        else:
            last = number
    return nearest


def _literal_parts(pattern: str) -> tuple[str, ...]:
    """The text around each `{{regex}}`. A regex stands for anything, and is never run."""
    first, *rest = pattern.split("{{")
    return first, *(piece.rpartition("}}")[2] for piece in rest)
