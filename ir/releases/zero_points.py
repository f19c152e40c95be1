"""Zero points, which moved from `quantization_info` to operands, and accumulator types."""

import re
from dataclasses import replace
from typing import NamedTuple

from ir.attributes import Array, Attribute, Number, Raw, TypeAttr
from ir.elements import describe
from ir.program import Op, Value
from ir.releases.change import EMPTY_PROBE, Change, History, has_operands, list_of, probe, tosa
from ir.releases.rewriting import (
    Constants,
    edit,
    element_of,
    require,
    same_storage,
    storage,
)
from ir.types import Tensor

INFO = "quantization_info"
_FIELD = re.compile(r"\b(\w++) ?= ?(-?[0-9]{1,19})\b")


class _Info(NamedTuple):
    kind: str
    keys: tuple[str, str]
    inputs: int  # how many operands come before the zero points
    required: bool = False  # unless the input is a float


_UNARY = _Info("unary_quant", ("input_zp", "output_zp"), 1)
_MATMUL = _Info("matmul_quant", ("a_zp", "b_zp"), 2)
_CONVOLUTION = _Info("conv_quant", ("input_zp", "weight_zp"), 3, required=True)


def read_info(op: Op, kind: str, keys: tuple[str, ...]) -> list[int]:
    info = op.attributes.get(INFO)
    if info is None:
        return [0] * len(keys)
    text = info.text if isinstance(info, Raw) else ""
    fields = dict(_FIELD.findall(text))
    require(kind in text and fields.keys() == set(keys), op, f"{INFO} is not a {kind}")
    return [int(fields[key]) for key in keys]


def read_zero_point(op: Op, value: Value, element: str, constants: Constants) -> Number:
    dense = constants.read(op, value, "zero point")
    require(dense.type.shape == (1,), op, "a zero point does not have one element")
    require(same_storage(dense.type.element, element), op, "a zero point has the wrong type")
    return dense.values[0]


def _is_float(element: str) -> bool:
    return describe(element).kind == "float"


def _zero_point_operands(name: str, probe: str, info: _Info) -> Change:
    def elements(op: Op) -> tuple[str, str]:
        second = element_of(op, op.results) if info is _UNARY else element_of(op, op.operands, 1)
        return element_of(op, op.operands), second

    def check_floats(op: Op, points: list[Number] | list[int]) -> None:
        pairs = zip(points, elements(op), strict=True)
        require(not any(p and _is_float(e) for p, e in pairs), op, "a float has a zero point")

    def lift(op: Op, constants: Constants) -> Op:
        points = read_info(op, info.kind, info.keys)
        check_floats(op, points)
        is_due = not _is_float(elements(op)[0])
        require(not info.required or is_due == (INFO in op.attributes), op, f"{INFO} is amiss")
        pairs = zip(points, elements(op), strict=True)
        added = [constants.add_list(op, (point,), storage(element)) for point, element in pairs]
        return edit(op, (*op.operands, *added), drop=(INFO,))

    def lower(op: Op, constants: Constants) -> Op:
        has_operands(op, info.inputs + 2)
        types = elements(op)
        pairs = zip(op.operands[info.inputs :], types, strict=True)
        points = [read_zero_point(op, value, element, constants) for value, element in pairs]
        added = {}
        if any(points) or (info.required and not _is_float(types[0])):
            check_floats(op, points)
            fields = [f"{key} = {int(p)}" for key, p in zip(info.keys, points, strict=True)]
            added[INFO] = Raw(f"#tosa.{info.kind}<{', '.join(fields)}>")
        return edit(op, op.operands[: info.inputs], added, drop=(INFO,))

    return Change(name, 21, probe, lambda op: len(op.operands) == info.inputs, lift, lower)


def _implied_accumulator(op: Op) -> TypeAttr:
    """Without `acc_type`, sums have the result's type, or the narrowest that the spec allows."""
    result = describe(element := element_of(op, op.results))
    if result.kind == "float":
        return TypeAttr({"bf16": "f32"}.get(element, element) if result.bits > 8 else "f16")
    return TypeAttr(f"i{max(result.bits, 32)}")


def _lift_accumulator(op: Op, constants: Constants) -> Op:
    return edit(op, add={"acc_type": _implied_accumulator(op)})


def _lower_accumulator(op: Op, constants: Constants) -> Op:
    is_implied = op.attributes.get("acc_type") == _implied_accumulator(op)
    require(is_implied, op, "its acc_type is not the one that its result implies")
    return edit(op, drop=("acc_type",))


def _accumulator(name: str, release: int, probe: str, inputs: int) -> Change:
    def is_old(op: Op) -> bool:
        return len(op.operands) == inputs and "acc_type" not in op.attributes

    return Change(
        name, release, probe, is_old, _lift_accumulator, _lower_accumulator, ignorable=True
    )


def _result_sizes(op: Op) -> tuple[int, ...]:
    type = op.results[0].type if op.results else None
    shape = type.shape if isinstance(type, Tensor) and type.shape is not None else (None,) * 4
    return tuple(-1 if size is None else size for size in shape)


def _lift_out_shape(op: Op, constants: Constants) -> Op:
    stated, sizes = list_of(op, "out_shape", "i64"), _result_sizes(op)
    pairs = zip(stated, sizes, strict=False)
    agrees = len(stated) == len(sizes) and all(-1 in pair or pair[0] == pair[1] for pair in pairs)
    require(agrees, op, "out_shape is not the result's shape")
    return edit(op, drop=("out_shape",))


def _lower_out_shape(op: Op, constants: Constants) -> Op:
    out_shape: dict[str, Attribute] = {"out_shape": Array(_result_sizes(op))}
    return edit(op, add=out_shape)


def _fully_connected() -> Change:
    """It is modelled with zero points as operands, though no release has it so."""
    change = _zero_point_operands("no-fully_connected", EMPTY_PROBE, _CONVOLUTION)

    def lower(op: Op, constants: Constants) -> Op:
        op = _lower_accumulator(op, constants) if "acc_type" in op.attributes else op
        return change.lower(op, constants)

    return replace(change, lower=lower, ignorable=True, removes=tosa("fully_connected"))


_IMAGE = "1x1x1x1xf32"
_POINTS = " 1xf32 1xf32"
_SUM = ", acc_type = f32"
_ONES = "array<i64: 1, 1>"
_NO_PADDING = "array<i64: 0, 0, 0, 0>"
_OUT_SHAPE = ", out_shape = array<i64: 1, 1, 1, 1>"


def _pool(points: str, extra: str) -> str:
    attributes = f"kernel = {_ONES}, stride = {_ONES}, pad = {_NO_PADDING}{extra}"
    return probe("avg_pool2d", _IMAGE + points, _IMAGE, attributes)


def _convolution(name: str, points: str, extra: str) -> str:
    lists = f"dilation = {_ONES}, pad" if name == "conv2d" else "out_pad"
    attributes = f"stride = {_ONES}, {lists} = {_NO_PADDING}{extra}"
    return probe(name, f"{_IMAGE} {_IMAGE} 1xf32{points}", _IMAGE, attributes)


def _convolution_changes(name: str, extra: str = "") -> tuple[Change, Change]:
    with_points = _convolution(name, _POINTS, _SUM + extra)
    return (
        _accumulator(f"{name}-acc_type", 20, _convolution(name, "", _SUM + extra), 3),
        _zero_point_operands(f"{name}-zero-points", with_points, _CONVOLUTION),
    )


def _plain_history(name: str, inputs: str, result: str, info: _Info) -> History:
    change = _zero_point_operands(
        f"{name}-zero-points", probe(name, inputs + _POINTS, result), info
    )
    return History(tosa(name), probe(name, inputs, result), (change,))


HISTORIES = (
    _plain_history("negate", "1xf32", "1xf32", _UNARY),
    _plain_history("matmul", "1x1x1xf32 1x1x1xf32", "1x1x1xf32", _MATMUL),
    History(
        tosa("avg_pool2d"),
        _pool("", ""),
        (
            _accumulator("avg_pool2d-acc_type", 17, _pool("", _SUM), 1),
            _zero_point_operands("avg_pool2d-zero-points", _pool(_POINTS, _SUM), _UNARY),
        ),
    ),
    History(
        tosa("conv2d", "conv3d", "depthwise_conv2d"),
        _convolution("conv2d", "", ""),
        _convolution_changes("conv2d"),
    ),
    History(
        tosa("transpose_conv2d"),
        _convolution("transpose_conv2d", "", _OUT_SHAPE),
        (
            *_convolution_changes("transpose_conv2d", _OUT_SHAPE),
            Change(
                "no-out_shape",
                21,
                _convolution("transpose_conv2d", _POINTS, _SUM),
                lambda op: "out_shape" in op.attributes,
                _lift_out_shape,
                _lower_out_shape,
            ),
        ),
    ),
    History(
        tosa("fully_connected"),
        probe("fully_connected", "1x1xf32 1x1xf32 1xf32", "1x1xf32"),
        (_fully_connected(),),
    ),
)
