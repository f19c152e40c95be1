"""Whether a program is so small that no compiler has an excuse to be slow on it."""

import math

from ir.attributes import Array
from ir.edit import values_in
from ir.program import Program, walk
from ir.types import Tensor

_TINY_ELEMENTS = 1 << 16
_TINY_OPS = 500


def is_tiny(program: Program) -> bool:
    ops = list(walk(program.ops))
    types = {value.type for value in values_in(program.ops)}
    counts = [math.prod(n or 1 for n in t.shape or ()) for t in types if isinstance(t, Tensor)]
    for op in ops:
        for attribute in op.attributes.values():
            # Behind a dynamic type, only these tell how large a result is.
            if isinstance(attribute, Array) or op.name == "tosa.const_shape":
                counts += map(abs, getattr(attribute, "values", ()))
    return len(ops) <= _TINY_OPS and max(counts, default=0) <= _TINY_ELEMENTS
