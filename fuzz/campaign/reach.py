"""What programs cover."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reach:
    blocks: frozenset[int] = frozenset()
    # A fault in a block shows best on a valid program whose results can be compared.
    checked_blocks: frozenset[int] = frozenset()
    features: frozenset[int] = frozenset()  # hashes

    @property
    def _parts(self) -> tuple[frozenset[int], ...]:
        return self.blocks, self.checked_blocks, self.features

    def __or__(self, other: "Reach") -> "Reach":
        return Reach(*(a | b if b else a for a, b in zip(self._parts, other._parts, strict=True)))

    def __sub__(self, other: "Reach") -> "Reach":
        return Reach(*(a - b for a, b in zip(self._parts, other._parts, strict=True)))

    def __and__(self, other: "Reach") -> "Reach":
        return Reach(*(a & b for a, b in zip(self._parts, other._parts, strict=True)))

    def __bool__(self) -> bool:
        return any(self._parts)
