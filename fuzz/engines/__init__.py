"""Engines: where the generators' choices come from. Each makes the programs of one work unit."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from typing import NamedTuple

from generators.programs import Sample
from generators.style import Scope, Style


@dataclass(frozen=True)
class Order:
    seed: int
    count: int
    scope: Scope
    style: Style
    kept_inputs: tuple[bytes, ...] = ()  # what the engine asked earlier to keep


class Harvest(NamedTuple):
    samples: Iterable[Sample]
    new_inputs: tuple[bytes, ...] = ()


def engine(name: str) -> Callable[[Order], Harvest]:
    """Imported on demand, as Hypothesis is slow to import and Atheris may be missing."""
    produce: Callable[[Order], Harvest] = import_module(f"{__name__}.{name}_engine").produce
    return produce
