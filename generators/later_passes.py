"""Pipelines that lower TOSA, with a few optimizations put in at the levels where they belong."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, TypeAlias

from generators.choices import Choices
from oracles.passes import (
    ALLOCATE,
    BUFFERIZE,
    CANONICALIZE,
    TABLE,
    TOSA_LOWERINGS,
    Level,
    Role,
    row_of,
)

Step: TypeAlias = tuple[str, str]  # a pass's name and options

_LOOP_LOWERINGS = {
    Level.AFFINE: "convert-linalg-to-affine-loops",
    Level.PARALLEL: "convert-linalg-to-parallel-loops",
    Level.SCF: "convert-linalg-to-loops",
}
_LEVELS = (Level.TENSORS, Level.BUFFERS, *_LOOP_LOWERINGS)
_LENGTHS = (1, 1, 2, 2, 3)


class Drawn(NamedTuple):
    steps: tuple[Step, ...]  # ends with the last optimization
    under_test: frozenset[str]


def later_passes(offered: Collection[str]) -> list[str]:
    """Each optimization that has work to do on lowered code, as often as its weight."""
    return [
        name
        for name, row in TABLE.items()
        if name in offered and row.role is Role.REWRITE and levels_of(name)
        for _ in range(row.weight)
    ]


def can_lower(offered: Collection[str]) -> bool:
    return all(name in offered for name in (*TOSA_LOWERINGS, BUFFERIZE, *_LOOP_LOWERINGS.values()))


def levels_of(name: str) -> Sequence[Level]:
    """Where a pass may go once TOSA is gone. One that the table lacks is tried everywhere."""
    if name not in TABLE:
        return _LEVELS
    return [min(level, Level.SCF) for level in TABLE[name].takes if level is not Level.TOSA]


def draw(choices: Choices, offered: Collection[str], only: Sequence[Step] = ()) -> Drawn:
    """`only` limits the optimizations, and fixes the options of those that it gives any."""
    menu = list(only) or [(name, "") for name in later_passes(offered)]
    placed: list[tuple[Level, Step]] = []
    for _ in range(choices.pick(_LENGTHS)):
        fitting = [
            (level, step)
            for step in menu
            for level in [choices.pick(levels_of(step[0]))]
            if all(_can_meet(level, other) for other, _ in placed)
        ]
        # Passes at one level have the most to do with each other, and a pass with its own output.
        if placed and choices.percent(60):
            fitting = [each for each in fitting if each[0] is placed[0][0]]
        if placed and choices.percent(10):
            fitting = placed[-1:]
        if fitting:
            level, step = choices.pick(fitting)
            if (first := row_of(step[0]).follows) in offered:
                placed.append((level, (first, "")))
            placed.append((level, step))
    placed.sort(key=lambda each: (each[0], row_of(each[1][0]).goes_last))

    steps = [(name, row_of(name).needs) for name in TOSA_LOWERINGS]
    reached = Level.TENSORS
    cleans_up = not only and CANONICALIZE in offered and choices.percent(25)
    if cleans_up and len(placed) > 1:  # as compilers do between their passes
        placed.insert(-1, (placed[-2][0], (CANONICALIZE, "")))
    for level, (name, options) in placed:
        steps += [_with_options(lowering, choices) for lowering in _route(reached, level)]
        steps.append((name, options) if options else _with_options(name, choices))
        reached = max(reached, level, row_of(name).gives or level)
    named = [step for _, step in placed] if only else steps[len(TOSA_LOWERINGS) :]
    return Drawn(tuple(steps), frozenset(name for name, _ in named if only or name != ALLOCATE))


def _can_meet(one: Level, other: Level) -> bool:
    """Linalg becomes affine loops or parallel ones, but not both."""
    return {one, other} != {Level.AFFINE, Level.PARALLEL}


def _route(start: Level, goal: Level) -> list[str]:
    route = [ALLOCATE, BUFFERIZE] * (start < Level.BUFFERS <= goal)
    if start <= Level.BUFFERS < goal:
        route.append(_LOOP_LOWERINGS[goal])
    return route + ["lower-affine"] * (start is Level.AFFINE and goal is Level.SCF)


def _with_options(name: str, choices: Choices) -> Step:
    row = row_of(name)
    return name, " ".join(filter(None, [row.needs, *map(choices.pick, row.options)]))
