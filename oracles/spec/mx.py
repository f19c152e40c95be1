"""The draft's microscaling (MX) types, in which each block of values shares a scale.

A block runs along the last axis. Some operators take the values and the scales as two tensors,
and others take one tensor of a `!tosa.block_scaled` type.
"""

from ir.elements import describe

BLOCK = 32
SCALE = "f8E8M0FNU"
MXINT8 = "!tosa.mxint8"
# By the extension that lets blocks hold them.
VALUES = {
    "mx_fp4e2m1": "f4E2M1FN",
    "mx_fp6e2m3": "f6E2M3FN",
    "mx_fp6e3m2": "f6E3M2FN",
    "mx_fp8e4m3": "f8E4M3FN",
    "mx_fp8e5m2": "f8E5M2",
    "mx_int8": MXINT8,
}
# The type of the values, by the block-scaled type.
BLOCK_SCALED = {
    f"!tosa.block_scaled<BLOCK_SHAPE_{BLOCK}:{SCALE}:{value}>": value for value in VALUES.values()
}
# Types of the dialect's own, whose constants are not read.
OPAQUE = frozenset({MXINT8, *BLOCK_SCALED})
ELEMENTS = OPAQUE | {SCALE, *VALUES.values()} - {"f8E4M3FN", "f8E5M2"}


def is_known(element: str) -> bool:
    return describe(element).kind != "other" or element in OPAQUE


def is_real(element: str) -> bool:
    """Whether its values are held as floats. Those of a block-scaled type are held scaled."""
    return describe(element).kind == "float" or element in OPAQUE


def block_size(element: str) -> int:
    return BLOCK if element in BLOCK_SCALED else 1
