"""Arguments to run a function with, and what the spec says it then returns."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from random import Random

from ir.attributes import Dense
from ir.elements import describe
from ir.program import Op, Program, Value
from ir.types import Tensor
from oracles.samples import FLAVOURS, POOL_SIZE, Flavour, extremes, sample
from oracles.spec.interpreter import EvaluationError, Result, Unsupported, evaluate
from oracles.spec.target import Version

MAX_ELEMENTS = 1 << 18  # of an input that has to be made up
_SEED_VALUES = 64
_SIZES = (1, 2, 3, 4, 5, 6)


@dataclass(frozen=True)
class Run:
    """A call whose result the spec defines."""

    function: str
    inputs: Mapping[str, Dense]  # by argument name, in order
    expected: tuple[Result, ...]


def predictable_runs(
    program: Program,
    function: Op,
    given: Mapping[str, Dense],
    attempts: int,
    errors: list[EvaluationError] | None = None,
    version: Version = Version.DRAFT,
) -> Iterator[Run]:
    """The given inputs first, then others with new values and new dynamic sizes.

    `errors` collects why an attempt gave no run.
    """
    name, arguments = str(function.attributes["sym_name"]), function.regions[0].arguments
    random = None  # Seeded from the case, so that judging it again gives the same answer.
    for attempt in range(attempts if arguments else 1):
        if attempt == 0 and all(_fits(given.get(a.name), a) for a in arguments):
            inputs = {argument.name: given[argument.name] for argument in arguments}
        elif not all(map(can_be_filled, arguments)):
            return
        else:
            first = [data.values[:_SEED_VALUES] for data in islice(given.values(), 1)]
            random = random or Random(repr((arguments, first)))
            inputs = _draw(arguments, given, random, ("edge",) if attempt % 2 else FLAVOURS)
        try:
            yield Run(name, inputs, evaluate(program, name, tuple(inputs.values()), version))
        except EvaluationError as error:
            if errors is not None:
                errors.append(error.with_traceback(None))
            if isinstance(error, Unsupported):
                return


def _as_tensor(argument: Value) -> Tensor:
    return argument.type if isinstance(argument.type, Tensor) else Tensor((), str(argument.type))


def can_be_filled(argument: Value) -> bool:
    shape, element = _as_tensor(argument)
    count = math.prod(size or 1 for size in shape or ())
    return describe(element).kind != "other" and count <= MAX_ELEMENTS and 0 not in (shape or ())


def _fits(data: Dense | None, argument: Value) -> bool:
    shape, element = _as_tensor(argument)
    if data is None or data.type.element != element:
        return False
    actual = data.type.shape or ()
    return shape is None or (
        len(shape) == len(actual)
        and all(size in (None, real) for size, real in zip(shape, actual, strict=True))
    )


def _draw(
    arguments: tuple[Value, ...],
    given: Mapping[str, Dense],
    random: Random,
    flavours: Sequence[Flavour],
) -> dict[str, Dense]:
    # Sizes that were equal stay equal, which is what keeps most programs valid.
    resized: dict[int | None, int] = {}
    keep_sizes, independent = random.random() < 0.3, random.random() < 0.5
    rank = random.randint(1, 4)

    def new_size(old: int | None) -> int:
        if old is None and independent:
            return random.choice(_SIZES)
        return old if old and keep_sizes else resized.setdefault(old, random.choice(_SIZES))

    inputs = {}
    for argument in arguments:
        declared, element = _as_tensor(argument)
        old = given[argument.name].type.shape if argument.name in given else None
        if declared is None:
            declared = (None,) * (rank if old is None else len(old))
        if old is None or len(old) != len(declared):
            old = (None,) * len(declared)
        shape = tuple(size or new_size(was) for size, was in zip(declared, old, strict=True))
        flavour: Flavour = "positive" if element == "index" else random.choice(flavours)
        if (
            _fits(given.get(argument.name), argument)
            and shape == old
            and random.random() < 0.3 * (len(arguments) > 1)
        ):
            inputs[argument.name] = given[argument.name]  # It may be an index or a shift.
            continue
        data = sample(shape, element, flavour, random.randrange(POOL_SIZE))
        if flavour == "edge" and random.random() < 0.4:  # Some faults need a whole row of these.
            data = Dense(data.type, (random.choice(extremes(element)),))
        inputs[argument.name] = data
    return inputs
