"""Attributes that came, or changed their type: axes, modes and the bounds of a clamp."""

import math

from ir.attributes import Attribute, Enum, Scalar
from ir.bits import float_from_bits, float_to_bits, wrap
from ir.elements import describe
from ir.program import Op
from ir.releases.change import Change, History, has_operands, probe, tosa
from ir.releases.rewriting import (
    Constants,
    Unspellable,
    edit,
    element_of,
    fits,
    require,
    same_storage,
    storage,
)
from ir.types import Tensor

_CASES = {
    "nan_mode": ("PROPAGATE", "IGNORE"),
    "resize_mode": ("NEAREST_NEIGHBOR", "BILINEAR"),
    "rounding_mode": ("SINGLE_ROUND", "INEXACT_ROUND", "DOUBLE_ROUND"),
}
_OLD_BOUNDS = ("min_int", "max_int", "min_fp", "max_fp")


def scalar_of(op: Op, key: str, element: str | None = None) -> Scalar:
    scalar = op.attributes.get(key)
    if not isinstance(scalar, Scalar) or element not in (None, scalar.element):
        raise Unspellable(f"{op.name}: {key} is not a number of the right type")
    return scalar


def narrowed(name: str, release: int, probe: str, key: str, old: str, new: str) -> Change:
    """An integer attribute got a narrower type."""

    def retype(op: Op, source: str, target: str) -> Op:
        if key not in op.attributes:
            return op
        value = scalar_of(op, key, source).value
        require(fits((value,), new), op, f"{key} does not fit in {new}")
        return edit(op, add={key: Scalar(value, target)})

    return Change(
        name,
        release,
        probe,
        is_old=lambda op: isinstance(s := op.attributes.get(key), Scalar) and s.element == old,
        lift=lambda op, _: retype(op, old, new),
        lower=lambda op, _: retype(op, new, old),
    )


def enumeration(name: str, probe: str, key: str, kind: str) -> Change:
    """A string became an enumeration."""

    def lift(op: Op, constants: Constants) -> Op:
        case = str(op.attributes[key])
        require(case in _CASES[kind], op, f"{key} has no such case")
        return edit(op, add={key: Enum(kind, case)})

    def lower(op: Op, constants: Constants) -> Op:
        value = op.attributes.get(key)
        if value is None:
            return op
        if not isinstance(value, Enum) or value.kind != kind:
            raise Unspellable(f"{op.name}: {key} is not a {kind}")
        return edit(op, add={key: value.case})

    return Change(name, 22, probe, lambda op: isinstance(op.attributes.get(key), str), lift, lower)


def _lower_nan_mode(op: Op, constants: Constants) -> Op:
    if "nan_mode" not in op.attributes:
        return op
    require(op.attributes["nan_mode"] == "PROPAGATE", op, "nan_mode came with release 20")
    return edit(op, drop=("nan_mode",))


def _lower_local_bound(op: Op, constants: Constants) -> Op:
    """It says how much error is allowed, not what is computed."""
    is_flag = isinstance(op.attributes.get("local_bound", False), bool)
    require(is_flag, op, "local_bound is not a boolean")
    return edit(op, drop=("local_bound",))


def _rounded(value: float, element: str) -> float:
    return float_from_bits(float_to_bits(value, element), element)


def _converted(scalar: Scalar, element: str) -> float:
    if scalar.element == element:
        return scalar.value
    return _rounded(_rounded(scalar.value, scalar.element), element)


def _saturated(value: float, element: str) -> int:
    _, _, low, high = describe(element)
    return 0 if math.isnan(value) else int(min(max(value, low), high))


def _lift_bounds(op: Op, constants: Constants) -> Op:
    has_operands(op, 1)
    element = storage(element_of(op, op.operands))
    low, high = (scalar_of(op, key, "i64").value for key in _OLD_BOUNDS[:2])
    floats = [scalar_of(op, key) for key in _OLD_BOUNDS[2:]]
    require(all(describe(s.element).kind == "float" for s in floats), op, "a bound is no float")
    kind, _, least, most = describe(element)
    if kind == "float":
        low, high = (_converted(scalar, element) for scalar in floats)
    else:
        require(kind != "other" and low <= most and high >= least, op, "a bound is out of range")
        low, high = max(low, least), min(high, most)
    bounds = {"min_val": Scalar(low, element), "max_val": Scalar(high, element)}
    return edit(op, add=bounds, drop=_OLD_BOUNDS)


def _lower_bounds(op: Op, constants: Constants) -> Op:
    """The old form has each bound twice, and the input's type says which counts."""
    element = element_of(op, op.operands)
    kind = describe(element).kind
    bounds: dict[str, Attribute] = {}
    for side in ("min", "max"):
        scalar = scalar_of(op, f"{side}_val")
        value = wrap(int(scalar.value), element) if _unsigned_storage(op) else scalar.value
        require(same_storage(scalar.element, element), op, "a bound's type is not the input's")
        require(fits((value,), element), op, "a bound is out of range")
        require(kind == "float" or fits((value,), "i64"), op, "a bound does not fit in i64")
        bounds[f"{side}_int"] = Scalar(_saturated(value, "i64"), "i64")
        bounds[f"{side}_fp"] = Scalar(float(value), element if kind == "float" else "f32")
    return edit(op, add=bounds, drop=("min_val", "max_val"))


def _unsigned_storage(op: Op) -> int:
    """The width of an input that is quantized into an unsigned integer, or 0."""
    type = op.operands[0].type if op.operands else None
    kind, bits, low, _ = describe(type.element if isinstance(type, Tensor) else "")
    return bits if kind == "quantized" and low == 0 else 0


def _has_signless_bounds(op: Op) -> bool:
    bound = op.attributes.get("min_val")
    return isinstance(bound, Scalar) and bound.element == f"i{_unsigned_storage(op)}"


def _resign_bounds(op: Op, source: str, target: str) -> Op:
    if not (bits := _unsigned_storage(op)):
        return op
    source, target = f"{source}{bits}", f"{target}{bits}"
    values = {key: int(scalar_of(op, key, source).value) for key in ("min_val", "max_val")}
    return edit(op, add={key: Scalar(wrap(value, target), target) for key, value in values.items()})


def _lower_float_bounds(op: Op, constants: Constants) -> Op:
    bounds = {}
    for key in _OLD_BOUNDS[2:]:
        scalar = scalar_of(op, key)
        value = _converted(scalar, "f32")
        is_exact = scalar.element != "f64" or value == scalar.value or math.isnan(value)
        require(is_exact, op, f"{key} is not an f32")
        bounds[key] = Scalar(value, "f32")
    return edit(op, add=bounds)


def _reverse(axis: str) -> str:
    return probe("reverse", "1xf32", "1xf32", f"axis = 0 : {axis}")


def _maximum(nan_mode: str) -> str:
    return probe("maximum", "1xf32 1xf32", "1xf32", f"nan_mode = {nan_mode}")


def _rfft(local_bound: str) -> str:
    return probe("rfft2d", "1x2x2xf32", "1x2x2xf32 1x2x2xf32", f"local_bound = {local_bound}")


def _clamp(element: str) -> str:
    bounds = f"min_int = 0, max_int = 1, min_fp = 0.0 : {element}, max_fp = 1.0 : {element}"
    return probe("clamp", f"1x{element}", f"1x{element}", bounds)


_QUANTIZED = "1x!quant.uniform<u8:f32,0.5>"
# A value of the wrong kind is accepted only where its key means nothing.
MEANINGLESS = "0 : i32"

HISTORIES = (
    History(
        tosa("argmax", "concat", "reverse", "reduce_all", "reduce_any", "reduce_max")
        + tosa("reduce_min", "reduce_sum", "reduce_prod", "reduce_product"),
        _reverse("i64"),
        (narrowed("axis-i32", 18, _reverse("i32"), "axis", "i64", "i32"),),
    ),
    History(
        tosa("conv2d", "conv3d", "depthwise_conv2d", "transpose_conv2d", "fft2d", "rfft2d"),
        _rfft(MEANINGLESS),
        (Change("local_bound", 18, _rfft("true"), lower=_lower_local_bound, ignorable=True),),
    ),
    History(
        tosa("argmax", "clamp", "max_pool2d", "maximum", "minimum", "reduce_max", "reduce_min"),
        _maximum(MEANINGLESS),
        (
            Change("nan_mode", 20, _maximum('"IGNORE"'), lower=_lower_nan_mode, ignorable=True),
            enumeration(
                "nan_mode-enum", _maximum("#tosa.nan_mode<IGNORE>"), "nan_mode", "nan_mode"
            ),
        ),
    ),
    History(
        tosa("clamp"),
        _clamp("f32"),
        (
            Change("clamp-any-float", 19, _clamp("f16"), lower=_lower_float_bounds),
            Change(
                "clamp-typed-bounds",
                21,
                probe("clamp", "1xi8", "1xi8", "min_val = 0 : i8, max_val = 1 : i8"),
                lambda op: "min_int" in op.attributes and "min_val" not in op.attributes,
                _lift_bounds,
                _lower_bounds,
            ),
            Change(
                "clamp-unsigned-storage",
                22,
                probe("clamp", _QUANTIZED, _QUANTIZED, "min_val = 0 : ui8, max_val = 1 : ui8"),
                _has_signless_bounds,
                lambda op, _: _resign_bounds(op, "i", "ui"),
                lambda op, _: _resign_bounds(op, "ui", "i"),
            ),
        ),
    ),
)
