"""Finds sizes for a function's dynamic arguments on which all its operators agree."""

from collections.abc import Iterator
from itertools import islice

from ir.attributes import Dense
from ir.edit import rewrite, values_in, with_function
from ir.program import Op, Program, Value, walk
from ir.types import Tensor
from oracles.consistency import sizes_agree
from oracles.inputs import can_be_filled
from oracles.samples import sample
from oracles.spec.verifier import verify

_EFFORT = 60_000  # in operators verified
_MOST_UNKNOWNS = 64
_LARGEST_SIZE = 64


def fitting_inputs(program: Program, function: Op) -> dict[str, Dense]:
    """Data for the ranked arguments, or none if the search gives up."""
    types = {v.name: v.type for v in function.regions[0].arguments if isinstance(v.type, Tensor)}
    if sum((type.shape or ()).count(None) for type in types.values()) > _MOST_UNKNOWNS:
        return {}
    tries = _EFFORT // sum(1 for _ in walk(program.ops))
    fitted = next(filter(None, islice(_search(program, function, types), tries)), {})
    return {
        name: sample(tuple(size or 1 for size in shape), element, "small", 0)
        for name, (shape, element) in fitted.items()
        if shape is not None and can_be_filled(Value(name, Tensor(shape, element)))
    }


def _search(
    program: Program, function: Op, declared: dict[str, Tensor]
) -> Iterator[dict[str, Tensor] | None]:
    """Depth first, one size at a time. Yields None for each try that is no solution."""
    allowed = len(verify(program).violations)
    shapes = [v.type.shape or () for v in values_in((function,)) if isinstance(v.type, Tensor)]
    written = {size for shape in shapes for size in shape if size and size <= _LARGEST_SIZE}
    # A size of 1 goes last, since it agrees with much by broadcasting and then shows little.
    sizes = [*sorted(written.union(range(2, 9)) - {1}), 1]

    def agrees(types: dict[str, Tensor]) -> bool:
        values = {name: Value(name, type) for name, type in types.items()}
        exact = rewrite(function, values)
        broken = verify(with_function(program, function, exact)).violations
        return len(broken) <= allowed and sizes_agree(exact)

    def extend(types: dict[str, Tensor]) -> Iterator[dict[str, Tensor] | None]:
        for name, (shape, element) in types.items():
            if shape and None in shape:
                axis = shape.index(None)
                for size in sizes:
                    tried = types | {
                        name: Tensor((*shape[:axis], size, *shape[axis + 1 :]), element)
                    }
                    yield None
                    if agrees(tried):
                        yield from extend(tried)
                return
        yield types

    return extend(declared)
