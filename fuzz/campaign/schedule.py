"""Spends a campaign's cases where new things happen.

Work goes in rounds, each with a unit for every recipe. While rounds keep giving findings, more
programs go through a pass, and the passes that gave the findings get the most.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from corpus.records import Reproducer
from fuzz.compilers import offer_of
from generators.choices import Choices
from generators.pipelines import Recipe, recipes
from oracles import harness
from oracles.driver.compiler import Compiler
from oracles.driver.runner import can_run


class _Round(NamedTuple):
    size: int  # the usual number of cases to compile in a unit
    sweeps: int
    surplus: float  # how much of a recipe's surplus to make
    screens: int  # for each unit


# At first nearly every case is novel, and small units get every pass tried and its bugs learned.
_OPENING = (_Round(450, 4, 0.25, 0), _Round(1000, 3, 0.25, 3))
_SEARCHING = _Round(1600, 3, 0.3, 3)
_CRUISING = _Round(2000, 22, 1.0, 1)
_FRUITFUL = 6  # findings in the last two rounds
_SMALLEST_UNIT = 60
_RUNNING, _VERIFYING = "running", "verifying"


class Schedule:
    def __init__(self, compilers: Sequence[Compiler], choices: Choices, is_new: bool) -> None:
        self._offer = {name: options for c in compilers for name, options in offer_of(c).items()}
        self._can_run = any(map(can_run, compilers))
        self._choices = choices
        self._found: Counter[str] = Counter()  # in this round, by stage
        self.is_searching = is_new
        self.units = self._units(list(_OPENING) if is_new else [])

    def credit(self, reproducer: Reproducer) -> None:
        """Notes a signature that the campaign had not met."""
        was_run = harness.HEADING in reproducer.case
        self._found[_RUNNING if was_run else reproducer.pass_name or _VERIFYING] += 1

    def _units(self, opening: list[_Round]) -> Iterator[tuple[Recipe, int]]:
        """Each recipe, with the number of cases to compile."""
        earlier: Counter[str] = Counter()
        while True:
            recent, earlier, self._found = earlier + self._found, self._found, Counter()
            self.is_searching = bool(opening) or recent.total() >= _FRUITFUL
            round = opening.pop(0) if opening else _SEARCHING if self.is_searching else _CRUISING
            for recipe in recipes(
                self._offer, self._choices, self._can_run, round.sweeps, round.screens
            ):
                size = round.size * recipe.size
                if round is _SEARCHING:
                    size *= min(0.5 + recent[_stage(recipe)] / 4, 2)
                if not recipe.is_sweep:
                    recipe = replace(recipe, surplus=max(1.0, recipe.surplus * round.surplus))
                yield recipe, max(int(size), _SMALLEST_UNIT)


def _stage(recipe: Recipe) -> str:
    return _RUNNING if recipe.executed else _VERIFYING if recipe.is_sweep else recipe.passes[-1][0]
