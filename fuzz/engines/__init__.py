"""Engines: where the generators' choices come from. Each makes the programs of one fuzz job."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import NamedTuple

from generators.programs import Sample
from generators.style import Scope, Style


@dataclass(frozen=True)
class Request:
    seed: int
    count: int
    scope: Scope
    style: Style
    kept_inputs: tuple[bytes, ...] = ()  # what the engine asked earlier to keep


class Generated(NamedTuple):
    samples: list[Sample]
    new_inputs: tuple[bytes, ...] = ()


def engine(name: str) -> Callable[[Request], Generated] | None:
    """None for the default, a seeded random number generator, which the generators have built in.

    The others are imported on demand, as Hypothesis is slow to import and Atheris may be missing.
    """
    if name == "random":
        return None
    produce: Callable[[Request], Generated] = import_module(f"{__name__}.{name}_engine").produce
    return produce
