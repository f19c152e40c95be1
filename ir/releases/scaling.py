"""The shifts, multipliers and rounding of mul, rescale and apply_scale."""

from ir.attributes import Array, Attribute, Scalar
from ir.bits import wrap
from ir.elements import describe
from ir.program import Op
from ir.releases.change import Change, History, has_operands, list_of, probe, tosa
from ir.releases.modes import MEANINGLESS, enumeration, narrowed, scalar_of
from ir.releases.rewriting import Constants, edit, element_of, fits, require, storage
from ir.releases.zero_points import read_zero_point
from ir.types import Tensor

_ROUNDINGS = ("SINGLE_ROUND", "DOUBLE_ROUND")


def _lift_shift(op: Op, constants: Constants) -> Op:
    shift = scalar_of(op, "shift", "i8").value
    return edit(op, (*op.operands, constants.add_list(op, (shift,), "i8")), drop=("shift",))


def _lower_shift(op: Op, constants: Constants) -> Op:
    has_operands(op, 3)
    require(op.operands[2].type == Tensor((1,), "i8"), op, "its shift is not a tensor<1xi8>")
    (shift,) = constants.integers(op, op.operands[2], "shift")
    return edit(op, op.operands[:2], {"shift": Scalar(shift, "i8")})


def _lift_rounding(op: Op, constants: Constants) -> Op:
    twice = op.attributes["double_round"]
    require(isinstance(twice, bool), op, "double_round is not a boolean")
    return edit(op, add={"rounding_mode": _ROUNDINGS[bool(twice)]}, drop=("double_round",))


def _lower_rounding(op: Op, constants: Constants) -> Op:
    mode = op.attributes.get("rounding_mode")
    require(mode in _ROUNDINGS, op, "only single and double rounding came before release 21")
    return edit(op, add={"double_round": mode == "DOUBLE_ROUND"}, drop=("rounding_mode",))


def _sides(op: Op) -> dict[str, str]:
    return {"input": element_of(op, op.operands), "output": element_of(op, op.results)}


def _is_unsigned(element: str) -> bool:
    return describe(storage(element)).kind == "unsigned"


def _lower_signs(op: Op, constants: Constants) -> Op:
    for side, element in _sides(op).items():
        agrees = op.attributes[f"{side}_unsigned"] is _is_unsigned(element)
        require(agrees, op, f"before release 20, only its type says that the {side} is unsigned")
    return edit(op, drop=("input_unsigned", "output_unsigned"))


def _multiplier_type(op: Op) -> str:
    return "i32" if op.attributes.get("scale32") is True else "i16"


def _lift_operands(op: Op, constants: Constants) -> Op:
    operands = [
        op.operands[0],
        constants.add_list(op, list_of(op, "multiplier", "i32"), _multiplier_type(op)),
        constants.add_list(op, list_of(op, "shift", "i8"), "i8"),
    ]
    signs = {}
    for side, element in _sides(op).items():
        element = storage(element)
        unsigned = op.attributes.get(f"{side}_unsigned", _is_unsigned(element))
        signs[f"{side}_unsigned"] = unsigned
        point = int(scalar_of(op, f"{side}_zp", "i32").value)
        if unsigned is True:  # the constant holds the same bits
            require(fits((point,), f"ui{describe(element).bits}"), op, "a zero point is too large")
            point = wrap(point, element)
        operands.append(constants.add_list(op, (point,), element))
    return edit(op, tuple(operands), signs, drop=("multiplier", "shift", "input_zp", "output_zp"))


def _lower_operands(op: Op, constants: Constants) -> Op:
    has_operands(op, 5)
    _, multiplier, shift, *points = op.operands
    types = element_of(op, op.operands, 1), element_of(op, op.operands, 2)
    require(types == (_multiplier_type(op), "i8"), op, "its multiplier or shift has the wrong type")
    attributes: dict[str, Attribute] = {
        "multiplier": Array(constants.integers(op, multiplier, "multiplier"), "i32"),
        "shift": Array(constants.integers(op, shift, "shift"), "i8"),
    }
    for (side, element), value in zip(_sides(op).items(), points, strict=True):
        unsigned = op.attributes.get(f"{side}_unsigned")
        require(isinstance(unsigned, bool), op, f"{side}_unsigned is not a boolean")
        require(describe(element).kind != "float", op, f"its {side} is a float")
        point = int(read_zero_point(op, value, element, constants))
        if unsigned:
            point %= 1 << describe(element).bits
        require(fits((point,), "i32"), op, "a zero point does not fit in i32")
        attributes[f"{side}_zp"] = Scalar(point, "i32")
    return edit(op, op.operands[:1], attributes)


def _has_wide_shifts(op: Op) -> bool:
    shifts = op.attributes.get("shift")
    return isinstance(shifts, Array) and shifts.element == "i32"


def _retype_shifts(op: Op, source: str, target: str) -> Op:
    shifts = list_of(op, "shift", source)
    require(fits(shifts, "i8"), op, "a shift does not fit in i8")
    return edit(op, add={"shift": Array(shifts, target)})


def _mul(operands: str, attributes: str = "") -> str:
    return probe("mul", f"1xi32 1xi32 {operands}", "1xi32", attributes)


def _rescale(operands: str, attributes: str) -> str:
    fixed = "scale32 = true, per_channel = false"
    return probe("rescale", f"1xi8 {operands}", "1xi8", f"{fixed}, {attributes}")


def _apply_scale(attributes: str) -> str:
    return probe("apply_scale", "1xi32 1xi32 1xi8", "1xi32", attributes)


def _rounding_changes(name: str, string_probe: str, enum_probe: str) -> tuple[Change, Change]:
    def is_old(op: Op) -> bool:
        return "double_round" in op.attributes and "rounding_mode" not in op.attributes

    return (
        Change(f"{name}-rounding_mode", 21, string_probe, is_old, _lift_rounding, _lower_rounding),
        enumeration(f"{name}-rounding-enum", enum_probe, "rounding_mode", "rounding_mode"),
    )


_FLAG = "double_round = false"
_STRING = 'rounding_mode = "SINGLE_ROUND"'
_ENUM = "rounding_mode = #tosa.rounding_mode<SINGLE_ROUND>"
_SIGNS = "input_unsigned = false, output_unsigned = false"
_OPERANDS = "1xi32 1xi8 1xi8 1xi8"


def _rescale_of_attributes(shift: str, unsigned: str) -> str:
    numbers = f"input_zp = 0 : i32, output_zp = 0 : i32, shift = array<{shift}: 30>"
    others = f"multiplier = array<i32: 1>, input_unsigned = {unsigned}, {_FLAG}"
    return _rescale("", f"{numbers}, {others}")


HISTORIES = (
    History(
        tosa("mul"),
        _mul("", "shift = 0 : i32"),
        (
            narrowed("mul-shift-i8", 18, _mul("", "shift = 0 : i8"), "shift", "i32", "i8"),
            Change(
                "mul-shift-operand",
                20,
                _mul("1xi8"),
                lambda op: len(op.operands) == 2 and "shift" in op.attributes,
                _lift_shift,
                _lower_shift,
            ),
        ),
    ),
    History(
        tosa("rescale"),
        _rescale_of_attributes("i32", MEANINGLESS),
        (
            Change(
                "rescale-shift-i8",
                18,
                _rescale_of_attributes("i8", MEANINGLESS),
                _has_wide_shifts,
                lambda op, _: _retype_shifts(op, "i32", "i8"),
                lambda op, _: _retype_shifts(op, "i8", "i32"),
            ),
            Change(
                "rescale-signs",
                20,
                _rescale_of_attributes("i8", "false"),
                lower=_lower_signs,
                ignorable=True,
            ),
            Change(
                "rescale-operands",
                21,
                _rescale(_OPERANDS, f"{_SIGNS}, {_FLAG}"),
                lambda op: len(op.operands) == 1 and "multiplier" in op.attributes,
                _lift_operands,
                _lower_operands,
            ),
            *_rounding_changes(
                "rescale",
                _rescale(_OPERANDS, f"{_SIGNS}, {_STRING}"),
                _rescale(_OPERANDS, f"{_SIGNS}, {_ENUM}"),
            ),
        ),
    ),
    History(
        tosa("apply_scale"),
        _apply_scale(_FLAG),
        _rounding_changes("apply_scale", _apply_scale(_STRING), _apply_scale(_ENUM)),
    ),
)
