"""Remembers how a compiler prints each stack, since naming the frames doubles a crash's cost.

From release 18, LLVM can print bare addresses instead, as symbolizer markup. Those stand for the
same frames in every process for as long as address randomization is off.
"""

import re
from collections.abc import Callable
from dataclasses import replace

from oracles.driver.environment import Frames
from oracles.driver.process import Completed

_MARKUP = re.compile(r"^\{\{\{reset\}\}\}\n(?:\{\{\{.*\n)*", re.M)
_ADDRESS = re.compile(r"^\{\{\{bt:\d+:0x([0-9a-f]+)\}\}\}$", re.M)
_NAMED = re.compile(r"^Stack dump without symbol names.*\n(?:\d+ .*\n)*", re.M)
_NAMED_ADDRESS = re.compile(r"^\d+ +.*?0x([0-9a-f]{16})", re.M)
_MOST_STACKS = 1000


def _key(addresses: list[str]) -> tuple[str, ...]:
    """Markup keeps only 32 bits of an address."""
    return tuple(address[-8:] for address in addresses)


class StackNames:
    def __init__(self) -> None:
        self._dumps: dict[tuple[str, ...], str] = {}

    def run(self, start: Callable[[Frames], Completed]) -> Completed:
        """Runs a second time, for the names, only if the process dies on a stack that is new."""
        completed = start("addresses")
        died = "{{{bt:" in completed.stderr and not completed.exceeded
        if not died or not (markup := _MARKUP.search(completed.stderr)):
            return completed
        key = _key(_ADDRESS.findall(markup[0]))
        if key not in self._dumps:
            again = start("names")
            dump = _NAMED.search(again.stderr)
            if dump is None or _key(_NAMED_ADDRESS.findall(dump[0])) != key:
                return again
            if len(self._dumps) >= _MOST_STACKS:
                self._dumps.clear()
            self._dumps[key] = dump[0]
        return replace(completed, stderr=completed.stderr.replace(markup[0], self._dumps[key]))
