"""Fixed-point scaling."""

import math

from generators.builder import Builder, element_of, sizes_of
from generators.registry import generates
from ir.attributes import Attribute, Dense, Enum
from ir.elements import describe
from ir.program import Value
from ir.types import Tensor
from oracles.spec.signatures import Signature


def _scales(b: Builder, bits: int, count: int) -> tuple[list[int], list[int]]:
    """Multipliers and shifts, mostly of a scale near 1, where rounding shows."""
    half, choices = 1 << bits - 2, b.choices
    multipliers = [choices.pick((half, half * 3 // 2, 2 * half - 1, 1, 0)) for _ in range(count)]
    shifts = [choices.pick((bits - 2, bits - 1, bits, bits + 2, 2, 62)) for _ in range(count)]
    return multipliers, shifts


def _rounding(b: Builder, scale32: bool) -> Enum:
    modes = ["SINGLE_ROUND"] * 2 + ["DOUBLE_ROUND"] * 2 * scale32
    modes += ["INEXACT_ROUND"] * (b.scope.release > 20)
    return Enum("rounding_mode", b.choices.pick(modes))


def _zero_point(b: Builder, element: str, unsigned: bool) -> Value:
    if unsigned and element == "i16":
        return b.parameter(element, b.choices.pick((0, -32768)))
    return b.zero_point(element)


@generates("rescale", weight=7)
def rescale(b: Builder, name: str, x: Value, types: Signature) -> Value:
    source, target, sizes = element_of(x), types.results[0], sizes_of(x)
    scale32 = source != "i48" and b.choices.percent(60)
    per_channel = bool(sizes) and b.choices.percent(40)
    narrow = max(describe(source).bits, describe(target).bits) <= 16
    side = b.choices.pick(("", "", "input", "output")) if narrow and b.scope.release >= 20 else ""
    bits = 32 if scale32 else 16
    multipliers, shifts = _scales(b, bits, sizes[-1] if per_channel else 1)
    operands = (
        x,
        b.parameter(f"i{bits}", *multipliers),
        b.parameter("i8", *shifts),
        _zero_point(b, source, side == "input"),
        _zero_point(b, target, side == "output"),
    )
    attributes: dict[str, Attribute] = {
        "scale32": scale32,
        "rounding_mode": _rounding(b, scale32),
        "per_channel": per_channel,
        "input_unsigned": side == "input" or describe(source).kind == "unsigned",
        "output_unsigned": side == "output" or describe(target).kind == "unsigned",
    }
    return b.emit(name, operands, target, attributes)


@generates("apply_scale", weight=1)
def apply_scale(b: Builder, name: str, x: Value, types: Signature) -> Value:
    sizes, element = sizes_of(x), "i16" if types.operands[1] == "i16" else "i32"
    scales = _scales(b, describe(element).bits, 1)
    operands = [
        b.holding(Dense(Tensor(sizes, of), tuple(values) * math.prod(sizes)), of, exactly=True)
        for of, values in zip((element, "i8"), scales, strict=True)
    ]
    return b.emit(name, (x, *operands), "i32", {"rounding_mode": _rounding(b, element == "i32")})
