"""The one source of every decision. Engines differ only in where the numbers come from."""

from collections.abc import Callable, Iterable, Sequence
from random import Random
from typing import Any, TypeVar

T = TypeVar("T")


class Choices:
    """By convention 0 is the simplest answer, so that shrinking gives simpler programs."""

    __slots__ = ("below",)

    def __init__(self, below: Callable[[int], int]) -> None:
        self.below = below

    def pick(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def deal(self, options: tuple[T, ...]) -> T:
        """Like `pick`, from a tuple that is kept and used again. An engine may even it out."""
        return self.pick(options)

    def between(self, low: int, high: int) -> int:
        return low + self.below(high - low + 1)

    def percent(self, chance: int) -> bool:
        return chance > 0 and self.below(100) >= 100 - chance

    def shuffled(self, items: Sequence[T]) -> list[T]:
        left = list(items)
        return [left.pop(self.below(len(left))) for _ in items]


class _Dealing(Choices):
    """Deals every option once before any comes again, so that a batch leaves none out."""

    __slots__ = ("_decks",)

    def __init__(self, below: Callable[[int], int]) -> None:
        super().__init__(below)
        # By identity, as hashing a long tuple is slow. Holding the tuple keeps its id in use.
        self._decks: dict[int, tuple[object, list[Any]]] = {}

    def deal(self, options: tuple[T, ...]) -> T:
        deck: list[T] = self._decks.setdefault(id(options), (options, []))[1]
        if not deck:
            deck += options
        return deck.pop(self.below(len(deck)))


def seeded(seed: int | str) -> Choices:
    random = Random(seed).random  # Several times as fast as randrange.
    return _Dealing(lambda count: int(random() * count))


def from_bytes(data: Iterable[int]) -> Choices:
    """Each choice takes a byte, or two for a wide one. When they run out, every choice is 0."""
    stream = iter(data)

    def below(count: int) -> int:
        number = next(stream, 0)
        return (number if count <= 256 else number | next(stream, 0) << 8) % count

    return Choices(below)
