"""Every operator, a module for each family. Importing a module declares its operators."""

from oracles.spec.definition import EVALUATORS, OPERATORS, Operator
from oracles.spec.operators import (
    activation,
    binary,
    builtin,
    comparison,
    control_flow,
    conversion,
    convolution,
    data,
    fft,
    gather,
    layout,
    matmul,
    pool,
    reduction,
    resize,
    shape,
    unary,
)
from oracles.spec.signatures import Signature

__all__ = [
    "EVALUATORS",
    "OPERATORS",
    "Operator",
    "Signature",
    "activation",
    "binary",
    "builtin",
    "comparison",
    "control_flow",
    "conversion",
    "convolution",
    "data",
    "fft",
    "gather",
    "layout",
    "matmul",
    "pool",
    "reduction",
    "resize",
    "shape",
    "unary",
]
