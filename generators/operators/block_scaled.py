"""Operators that take block-scaled values and their scales as two tensors."""

from generators.builder import Builder, element_of, sizes_of
from generators.operators.indexing import row_operands
from generators.operators.layout import new_shape
from generators.operators.windows import fitting_windows, pads_and_strides, transposed_sizes
from generators.registry import WITH_AXES, generates
from ir.attributes import Attribute, Enum
from ir.program import Value
from oracles.spec import mx
from oracles.spec.signatures import Signature

_SCALED: dict[str, Attribute] = {"block_size": Enum("block_size", "BLOCK_SIZE_32")}
_PLAIN: dict[str, Attribute] = {"block_size": Enum("block_size", "BLOCK_SIZE_1")}


def _with_scales(b: Builder, x: Value) -> tuple[Value, Value]:
    """Mostly the scales that were made with `x`, if there are any."""
    made = b.ops[-1].results if b.ops else ()
    if made[:-1] == (x,) and element_of(made[1]) == mx.SCALE and b.choices.percent(85):
        return x, made[1]
    *leading, last = sizes_of(x)
    return x, b.tensor((*leading, last // mx.BLOCK), mx.SCALE)


@generates("cast_to_block_scaled", WITH_AXES)
def cast_to(b: Builder, name: str, x: Value, types: Signature) -> Value:
    return b.emit(name, (x,), types.results, _SCALED)


@generates("cast_from_block_scaled", WITH_AXES)
def cast_from(b: Builder, name: str, x: Value, types: Signature) -> Value:
    return b.emit(name, _with_scales(b, x), types.results, _SCALED)


@generates("matmul_t_block_scaled", 3)
def matmul(b: Builder, name: str, x: Value, types: Signature) -> Value:
    left = _with_scales(b, x)
    right = _with_scales(b, b.tensor(transposed_sizes(b, x), types.operands[2]))
    return b.emit(name, left + right, types.results, _SCALED)


@generates("conv2d_block_scaled", 4)
def convolution(b: Builder, name: str, x: Value, types: Signature) -> Value:
    (_, *image, channels), outputs = sizes_of(x), b.choices.between(1, 2)
    input, windows = _with_scales(b, x), fitting_windows(b, tuple(image), pooling=False)
    weights = b.tensor((outputs, *(w.kernel for w in windows), channels), types.operands[2])
    lists = [*pads_and_strides(windows), [window.dilation for window in windows]]
    bias = b.tensor((b.choices.pick((outputs, 1)),), types.operands[4])
    operands = *input, *_with_scales(b, weights), bias, *map(b.shape, lists)
    return b.emit(name, operands, types.results, _SCALED)


@generates("reshape_block_scaled")
def reshape(b: Builder, name: str, x: Value, types: Signature) -> Value:
    if len(types.results) == 1:
        return b.emit(name, (x, new_shape(b, x, 1)), types.results, _PLAIN)
    return b.emit(name, (*_with_scales(b, x), new_shape(b, x, mx.BLOCK)), types.results, _SCALED)


@generates("row_gather_block_scaled", 3)
def row_gather(b: Builder, name: str, x: Value, types: Signature) -> Value:
    tables = _with_scales(b, x) if len(types.results) == 2 else (x,)
    operands = tables + row_operands(b, x, types.operands[-2])
    return b.emit(name, operands, types.results, _SCALED if len(tables) == 2 else _PLAIN)
