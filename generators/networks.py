"""Programs for the passes that come after TOSA's lowering.

Those passes fuse, tile and reorder loops. So a program has several operators, uses values twice,
has sizes that tiles do not divide, and gets data in which a lost or repeated iteration shows.
"""

from collections.abc import Iterator
from dataclasses import replace

from generators.builder import Builder, Sizes
from generators.choices import Choices
from generators.programs import Sample, generate_many
from generators.style import VALID, Scope
from ir.edit import values_in
from ir.program import Value
from ir.types import Tensor
from oracles.inputs import predictable_runs
from oracles.samples import Flavour
from oracles.spec.operators import OPERATORS

NETWORKS = replace(
    VALID, lengths=(1, 2, 2, 3, 3, 3, 4, 4, 5), long=0, kin=15, constant=10, mixed=25
)

_SIZES = {1: (3, 5, 7, 9, 11, 4, 1), 2: (3, 5, 7, 2, 4, 6, 1), 3: (3, 5, 2, 3, 4, 1)}
_ELEMENTS = frozenset({"i1", "i8", "i16", "i32", "f16", "f32", "index"})
# No lowering takes these to loops.
_NOT_LOWERED = ("custom", "variable", "shape")
_NEEDS_DECOMPOSING = "tosa.transpose_conv2d"
_TRIES = 50


class _Builder(Builder):
    def sizes(self, rank: int) -> Sizes:
        if rank not in _SIZES:
            return super().sizes(rank)
        return tuple(self.choices.pick(_SIZES[rank]) for _ in range(rank))

    def tensor(self, sizes: Sizes, element: str, flavour: Flavour | None = None) -> Value:
        alike = [value for value in self._visible if value.type == Tensor(sizes, element)]
        if flavour is None and alike and self.choices.percent(50):
            return self.choices.pick(alike)
        # With no zeros in the data, every iteration counts.
        return super().tensor(sizes, element, flavour or self.choices.pick(("positive", "small")))


def networks(choices: Choices, scope: Scope) -> Iterator[Sample]:
    """Valid and static, with inputs on which the result is defined. Ends if it finds none."""
    lowered = {name for name in scope.operators if OPERATORS[name].family not in _NOT_LOWERED}
    lowered.discard(_NEEDS_DECOMPOSING)
    scope = scope._replace(operators=frozenset(lowered))
    misses = 0
    for sample in generate_many(choices, scope, NETWORKS, _Builder) if lowered else ():
        if _can_run(sample):
            misses = 0
            yield sample
        elif (misses := misses + 1) == _TRIES:
            return


def _can_run(sample: Sample) -> bool:
    program, inputs = sample
    types = [value.type for value in values_in(program.ops) if isinstance(value.type, Tensor)]
    return all(type.element in _ELEMENTS for type in types) and any(
        predictable_runs(program, program.ops[-1], inputs, 1)
    )
