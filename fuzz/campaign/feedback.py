"""Spends a campaign's cases where new things happen.

Work goes in rounds, each with a job for every recipe. While rounds keep giving findings, more
programs go through a pass, and the passes that gave the findings get the most.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from corpus.records import Reproducer
from fuzz.campaign.plan import Plan
from fuzz.compilers import offer_of
from generators.choices import Choices
from generators.pipelines import Recipe, recipes, recipes_for
from oracles import harness
from oracles.driver.runner import can_run
from oracles.kinds import Kind
from oracles.passes import is_later


class _Round(NamedTuple):
    size: int  # the usual number of cases that a job compiles
    sweeps: int
    surplus: float  # how much of a recipe's surplus to make
    screens: int  # for each job


# On a new build, small jobs get every pass tried soon.
_OPENING = (_Round(450, 4, 0.25, 0), _Round(1000, 3, 0.25, 3))
_SEARCHING = _Round(1600, 3, 0.3, 3)
_CRUISING = _Round(1400, 40, 1.4, 1)
_FRUITFUL = 10  # findings in the last two rounds
_SMALLEST_JOB = 60


class Rounds:
    def __init__(self, plan: Plan, choices: Choices, is_settled: bool) -> None:
        self._offer = {name: own for c in plan.compilers for name, own in offer_of(c).items()}
        self._can_run = any(map(can_run, plan.compilers))
        self._plan, self._choices = plan, choices
        self._found: Counter[str] = Counter()  # in this round, by `Recipe.name`
        self.is_searching = not is_settled
        # Each recipe, with the number of cases to compile.
        self.batches = self._batches([] if is_settled else list(_OPENING))

    def credit(self, reproducer: Reproducer) -> None:
        """Notes a new finding. Missing checks come at any pace, so they do not count."""
        if reproducer.kind is Kind.MISSING_CHECK:
            return
        name = reproducer.pass_name or "verifier"
        was_run = harness.HEADING in reproducer.case
        self._found["later passes" if is_later(name) else "running" if was_run else name] += 1

    def _batches(self, opening: list[_Round]) -> Iterator[tuple[Recipe, int]]:
        earlier: Counter[str] = Counter()
        while True:
            recent, earlier, self._found = earlier + self._found, self._found, Counter()
            self.is_searching = bool(opening) or recent.total() >= _FRUITFUL
            round = opening.pop(0) if opening else _SEARCHING if self.is_searching else _CRUISING
            for recipe in self._recipes(round):
                if recipe.later and round is _OPENING[0] and not self._plan.given:
                    continue  # They are slow, and TOSA's own passes come first.
                size = round.size * recipe.size
                if round is _SEARCHING:
                    # A bug in a later pass takes thousands of cases, and is worth them.
                    size *= min((1 if recipe.later else 0.5) + recent[recipe.name] / 4, 2)
                if not recipe.is_sweep:
                    recipe = replace(recipe, surplus=max(1.0, recipe.surplus * round.surplus))
                yield recipe, max(int(size), _SMALLEST_JOB)

    def _recipes(self, round: _Round) -> list[Recipe]:
        given, choices, can_run = self._plan.given, self._choices, self._can_run
        if given and self._plan.as_pipeline:
            return recipes_for(given, choices, can_run, round.sweeps)
        return recipes(self._offer, choices, can_run, round.sweeps, round.screens, given)
