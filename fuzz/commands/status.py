"""Progress on stderr: a live display on a terminal, and plain lines elsewhere."""

import sys
import time
from collections import Counter
from types import TracebackType

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from corpus.store import Corpus
from fuzz.campaign.plan import Tally
from fuzz.reports.text import one_line
from oracles.kinds import Kind

_LINE_SECONDS = 10
_RECENT = 6


def say(message: str) -> None:
    print(one_line(message), file=sys.stderr, flush=True)


class Status:
    def __init__(self, corpus: Corpus, budget: float | None) -> None:
        self._corpus, self._budget = corpus, budget
        self._began = self._last_line = time.time()
        self._new: list[tuple[Kind, str]] = []
        console = Console(stderr=True)
        self._live = Live(console=console, auto_refresh=False, transient=True)
        self._on_terminal = console.is_terminal

    def __enter__(self) -> "Status":
        if self._on_terminal:
            self._live.start()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self._live.stop()

    def update(self, tally: Tally) -> None:
        for id in tally.new[len(self._new) :]:
            reproducer = self._corpus.get(id).reproducer
            self._new.append((reproducer.kind, one_line(reproducer.title)))
            if not self._on_terminal:
                say(f"[{self._elapsed():.0f}s] new {reproducer.kind} {id}: {reproducer.title}")
        if self._on_terminal:
            self._live.update(self._display(tally), refresh=True)
        elif time.time() >= self._last_line + _LINE_SECONDS:
            self._last_line = time.time()
            say(f"[{self._elapsed():.0f}s] {self._cases(tally)}, {len(self._new)} new findings")

    def _elapsed(self) -> float:
        return time.time() - self._began

    def _cases(self, tally: Tally) -> str:
        return f"{tally.cases:,} cases ({tally.cases / max(self._elapsed(), 0.1):,.0f} a second)"

    def _display(self, tally: Tally) -> Table:
        table = Table.grid(padding=(0, 2))
        table.add_column(style="bold", min_width=14, no_wrap=True)
        table.add_column(no_wrap=True, overflow="ellipsis", ratio=1)
        table.expand = True
        budget = f" of {self._budget:.0f} s" if self._budget else ""
        kinds = Counter(kind for kind, _ in self._new)
        table.add_row("time", f"{self._elapsed():.0f} s{budget}")
        table.add_row("judged", self._cases(tally))
        table.add_row("known bugs met", f"{tally.hits.total():,} times")
        table.add_row(
            "new findings", ", ".join(f"{kinds[k]} {k}" for k in Kind if kinds[k]) or "none"
        )
        table.add_row()
        for kind, title in self._new[-_RECENT:]:
            table.add_row(Text(kind, "yellow"), Text(title))
        return table
