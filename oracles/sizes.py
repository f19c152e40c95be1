"""Whether a program is so small that no compiler has an excuse to be slow on it."""

import math

from ir.attributes import Array
from ir.edit import values_in
from ir.program import Program, walk
from ir.types import Tensor

_TINY_ELEMENTS = 1 << 16
_TINY_OPS = 500
_LONG_TEXT = 1 << 18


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


def is_bulky(program: Program, text: str) -> bool:
    """Whether it is like a model, so that one try of it costs more than starting the compiler."""
    return len(text) > _LONG_TEXT or not is_tiny(program)
