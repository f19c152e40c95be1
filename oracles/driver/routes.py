"""The two ways to run a tool: forked from a server where that works, else as a plain process."""

import os
import threading
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from oracles.driver.addresses import fixed_addresses
from oracles.driver.fork_server import CannotFork, ForkServer
from oracles.driver.launchers import script_text
from oracles.driver.limits import Limits
from oracles.driver.process import Completed, execute

_NO_FORK_VARIABLE = "TOSAFUZZ_NO_FORK"
MOST_SERVERS = 8  # in each thread


class Route(Protocol):
    def run(self, flags: Sequence[str], stdin: str | bytes, limits: Limits) -> Completed: ...


@dataclass(frozen=True)
class Plain:
    program: str
    variables: Mapping[str, str]
    at_fixed_addresses: bool = True

    def run(self, flags: Sequence[str], stdin: str | bytes, limits: Limits) -> Completed:
        with fixed_addresses() if self.at_fixed_addresses else nullcontext():
            return execute([self.program, *flags], stdin, limits, self.variables)


class Forked:
    """Keeps a server running, and falls back to a plain process wherever that cannot serve."""

    def __init__(self, plain: Plain) -> None:
        self.plain = plain
        self._server: ForkServer | None = None
        self._obstacle: str | None = None

    @property
    def obstacle(self) -> str | None:
        """What keeps it from forking."""
        return None if self.server else self._obstacle

    @property
    def server(self) -> ForkServer | None:
        if self._obstacle is None and not (self._server and self._server.is_open):
            try:
                self._server = self._start()
            except CannotFork as reason:
                self._server, self._obstacle = None, str(reason)
        return self._server

    def run(self, flags: Sequence[str], stdin: str | bytes, limits: Limits) -> Completed:
        server = self.server
        completed = server.run(flags, stdin, limits) if server else None
        return completed or self.plain.run(flags, stdin, limits)

    def _start(self) -> ForkServer:
        if os.environ.get(_NO_FORK_VARIABLE):
            raise CannotFork(f"{_NO_FORK_VARIABLE} is set")
        if script_text(Path(self.plain.program)):  # It could not see the flags.
            raise CannotFork("it is a script")
        return ForkServer(self.plain.program, self.plain.variables)


class _ThreadRoutes(threading.local):
    def __init__(self) -> None:
        self.get = lru_cache(MOST_SERVERS)(_new_route)


def _new_route(program: str, variables: tuple[tuple[str, str], ...], *_key: object) -> Forked:
    return Forked(Plain(program, dict(variables)))


_routes = _ThreadRoutes()


def forked(program: str, variables: Mapping[str, str], build: str) -> Forked:
    """This thread's route to a program of a build."""
    return _routes.get(program, tuple(variables.items()), build, os.getpid())
