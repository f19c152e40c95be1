"""The lists of the operations that move data: attributes, tensors or shapes, by release."""

from ir.attributes import Array
from ir.program import Op
from ir.releases.change import Change, History, has_operands, list_of, probe, shape_operands, tosa
from ir.releases.modes import enumeration
from ir.releases.rewriting import Constants, Unspellable, edit, element_of, fits, require
from ir.releases.zero_points import INFO, read_info
from ir.types import Tensor, Type

_INDEX_TYPES = ("i32", "i64")


def _shape(type: Type) -> tuple[int | None, ...] | None:
    return type.shape if isinstance(type, Tensor) else None


def _read_indices(op: Op, role: str, rank: int, constants: Constants) -> tuple[int, ...]:
    require(element_of(op, op.operands, 1) in _INDEX_TYPES, op, f"its {role} has the wrong type")
    return constants.integers(op, op.operands[1], role, rank)


def _lift_perms(op: Op, constants: Constants) -> Op:
    perms = _read_indices(op, "perms", 1, constants)
    require(fits(perms, "i32"), op, "perms does not fit in i32")
    return edit(op, op.operands[:1], {"perms": Array(perms, "i32")})


def _lower_perms(op: Op, constants: Constants) -> Op:
    has_operands(op, 1)
    perms = constants.add_list(op, list_of(op, "perms", "i32"), "i32")
    return edit(op, (op.operands[0], perms), drop=("perms",))


def _has_tensor_padding(op: Op) -> bool:
    return len(op.operands) in (2, 3) and isinstance(op.operands[1].type, Tensor)


def _lift_padding(op: Op, constants: Constants) -> Op:
    input, padding, *rest = op.operands
    require((_shape(padding.type) or ())[1:] == (2,), op, "its padding is not a list of pairs")
    amounts = _read_indices(op, "padding", 2, constants)
    return edit(op, (input, constants.add_shape(op, amounts), *rest))


def _lower_padding(op: Op, constants: Constants) -> Op:
    input, padding, pad_const = op.operands
    amounts = constants.shape(op, padding, "padding")
    require(len(amounts) % 2 == 0, op, "its padding is not a list of pairs")
    type = Tensor((len(amounts) // 2, 2), "i32" if fits(amounts, "i32") else "i64")
    return edit(op, (input, constants.add(op, type, amounts), pad_const))


def _has_old_pad_const(op: Op) -> bool:
    return len(op.operands) == 2 or (len(op.operands) == 3 and _shape(op.operands[2].type) == ())


def _reshape_pad_const(op: Op, shape: tuple[int, ...], constants: Constants) -> Op:
    values = constants.read(op, op.operands[2], "pad_const").values
    pad_const = constants.add(op, Tensor(shape, element_of(op, op.operands, 2)), values)
    return edit(op, (*op.operands[:2], pad_const), drop=(INFO,))


def _lift_pad_const(op: Op, constants: Constants) -> Op:
    if len(op.operands) == 3:
        return _reshape_pad_const(op, (1,), constants)
    zero = tuple(read_info(op, "pad_quant", ("input_zp",)))
    pad_const = constants.add_list(op, zero, element_of(op, op.operands))
    return edit(op, (*op.operands, pad_const), drop=(INFO,))


def _lower_pad_const(op: Op, constants: Constants) -> Op:
    has_operands(op, 3)
    require(_shape(op.operands[2].type) == (1,), op, "its pad_const does not have one element")
    return _reshape_pad_const(op, (), constants)


def _static_result(op: Op) -> Array:
    shape = _shape(op.results[0].type) if op.results else None
    if shape is None or None in shape or len(op.operands) != 1:
        raise Unspellable(f"{op.name}: dynamic sizes are operands only from release 19")
    return Array(tuple(size or 0 for size in shape))


def _lower_output_shape(op: Op, constants: Constants) -> Op:
    agrees = op.attributes.get("static_output_shape") == _static_result(op)
    require(agrees, op, "its output_shape is not the result's")
    return edit(op, drop=("static_output_shape",))


def _shape_history(name: str, release: int, *keys: str) -> History:
    values = {key: int(key != "start") for key in keys}
    lists = ", ".join(f"{key} = array<i64: {value}>" for key, value in values.items())
    shapes = " ".join(f"[{value}]" for value in values.values())
    change = shape_operands(
        f"{name}-shapes", release, probe(name, f"1xf32 {shapes}", "1xf32"), *keys
    )
    return History(tosa(name), probe(name, "1xf32", "1xf32", lists), (change,))


def _resize(shapes: str, attributes: str) -> str:
    return probe("resize", f"1x1x1x1xf32 {shapes}", "1x1x1x1xf32", attributes)


def _expand(extra: str) -> str:
    return probe("tensor.expand_shape", "4xf32", "2x2xf32", f"reassociation = [[0, 1]]{extra}")


_RESIZE_SHAPES = "[1,1,1,1] [0,0] [0,0]"
_RESIZE_LISTS = (
    "scale = array<i64: 1, 1, 1, 1>, offset = array<i64: 0, 0>, border = array<i64: 0, 0>"
)
_BILINEAR = 'mode = "BILINEAR"'

HISTORIES = (
    _shape_history("tile", 20, "multiples"),
    _shape_history("reshape", 21, "new_shape"),
    _shape_history("slice", 21, "start", "size"),
    History(
        tosa("resize"),
        _resize("", f"{_RESIZE_LISTS}, {_BILINEAR}"),
        (
            shape_operands(
                "resize-shapes", 21, _resize(_RESIZE_SHAPES, _BILINEAR), "scale", "offset", "border"
            ),
            enumeration(
                "resize-mode-enum",
                _resize(_RESIZE_SHAPES, "mode = #tosa.resize_mode<BILINEAR>"),
                "mode",
                "resize_mode",
            ),
        ),
    ),
    History(
        tosa("transpose"),
        probe("transpose", "1xf32 1xi32", "1xf32"),
        (
            Change(
                "transpose-perms",
                21,
                probe("transpose", "1xf32", "1xf32", "perms = array<i32: 0>"),
                lambda op: len(op.operands) == 2 and "perms" not in op.attributes,
                _lift_perms,
                _lower_perms,
            ),
        ),
    ),
    History(
        tosa("pad"),
        probe("pad", "1xf32 1x2xi32", "1xf32"),
        (
            Change(
                "pad-shape",
                20,
                probe("pad", "1xf32 [0,0] f32", "1xf32"),
                _has_tensor_padding,
                _lift_padding,
                _lower_padding,
            ),
            Change(
                "pad_const-rank-1",
                21,
                probe("pad", "1xf32 [0,0] 1xf32", "1xf32"),
                _has_old_pad_const,
                _lift_pad_const,
                _lower_pad_const,
            ),
        ),
    ),
    History(
        ("tensor.expand_shape",),
        _expand(""),
        (
            Change(
                "expand_shape-output_shape",
                19,
                _expand(", static_output_shape = array<i64: 2, 2>"),
                lambda op: "static_output_shape" not in op.attributes,
                lambda op, _: edit(op, add={"static_output_shape": _static_result(op)}),
                _lower_output_shape,
                ignorable=True,
            ),
        ),
        optional=True,
    ),
)
