"""What may be generated, and how often."""

from dataclasses import dataclass
from typing import NamedTuple


class Scope(NamedTuple):
    operators: frozenset[str]
    release: int
    favoured: frozenset[str] = frozenset()  # get most of the picks

    @property
    def max_rank(self) -> int:
        # The spec of release 16 stopped at rank 4 for many operators.
        return 4 if self.release <= 16 else 6


@dataclass(frozen=True)
class Style:
    """Chances are in percent of programs."""

    lengths: tuple[int, ...] = (1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 3)  # in operators
    long: int = 0  # in thousandths: a graph of up to 50 operators
    kin: int = 45  # of operators: it is like the one before, or undoes it
    constant: int = 25  # every input is a constant
    mixed: int = 25  # some inputs are
    off_spec_types: int = 30  # element types that the spec does not list for the operator
    off_spec_forms: int = 15  # what only the dialect allows, such as -1 and unequal ranks
    dynamic: int = 30  # dynamic and unranked types
    faulty: int = 25
    variants: int = 1  # programs made from each graph


# Valid by construction, and by the spec.
VALID = Style(
    lengths=(1, 2, 2, 3, 3, 4, 5),
    long=10,
    constant=10,
    off_spec_types=0,
    off_spec_forms=0,
    dynamic=0,
    faulty=0,
)
