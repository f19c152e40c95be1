"""Operators that slide a window over an image, and matrix products."""

from collections.abc import Sequence
from typing import NamedTuple

from generators.builder import Builder, Sizes, element_of, sizes_of
from generators.registry import generates
from ir.attributes import Array, Attribute, Enum, TypeAttr
from ir.program import Value
from oracles.spec.signatures import Signature

_LARGEST_NUMERATOR = 2048


class _Window(NamedTuple):
    kernel: int
    before: int
    after: int
    stride: int
    dilation: int


def fitting_windows(b: Builder, sizes: Sizes, *, pooling: bool) -> list[_Window]:
    """For each size, a window that fits it and whose last step ends at the edge."""
    choices, windows = b.choices, []
    # Rewrites look for the trivial window above all.
    unit_kernel, unit_stride, padded = choices.percent(30), choices.percent(40), choices.percent(50)
    for size in sizes:
        kernel = 1 if unit_kernel else choices.between(1, 3)
        dilation = 1 if pooling else choices.pick((1, 1, 2))
        widest = (kernel - 1 if pooling else 2) if padded else 0
        before, after = choices.between(0, widest), choices.between(0, widest)
        room = size + before + after - 1
        if (kernel - 1) * dilation > room:
            kernel, dilation = room + 1, 1
        room -= (kernel - 1) * dilation
        strides = [stride for stride in (1, 2, 3) if room % stride == 0]
        stride = 1 if unit_stride else choices.pick(strides)
        windows.append(_Window(kernel, before, after, stride, dilation))
    return windows


def pads_and_strides(windows: Sequence[_Window]) -> tuple[Sizes, Sizes]:
    pads = tuple([amount for w in windows for amount in (w.before, w.after)])
    return pads, tuple([w.stride for w in windows])


def _as_attributes(windows: Sequence[_Window], pad: str = "pad") -> dict[str, Attribute]:
    pads, strides = pads_and_strides(windows)
    return {pad: Array(pads), "stride": Array(strides)}


def _weighted(
    b: Builder, x: Value, weights: Sizes, channels: int, types: Signature
) -> tuple[Value, ...]:
    bias = 1 if b.scope.release >= 19 and b.choices.percent(30) else channels
    return (
        x,
        b.tensor(weights, types.operands[1]),
        b.tensor((bias,), types.operands[2]),
        b.zero_point(element_of(x)),
        b.zero_point(types.operands[1]),
    )


def _accumulator(types: Signature) -> TypeAttr:
    return TypeAttr(types.accumulator or types.results[0])


@generates("conv2d depthwise_conv2d", 4, weight=4)
@generates("conv3d", 5)
def convolution(b: Builder, name: str, x: Value, types: Signature) -> Value:
    _, *image, channels = sizes_of(x)
    windows, outputs = fitting_windows(b, tuple(image), pooling=False), b.choices.between(1, 3)
    kernel = [window.kernel for window in windows]
    if "depthwise" in name:
        operands = _weighted(b, x, (*kernel, channels, outputs), channels * outputs, types)
    else:
        operands = _weighted(b, x, (outputs, *kernel, channels), outputs, types)
    attributes = _as_attributes(windows)
    attributes["dilation"] = Array(tuple([window.dilation for window in windows]))
    attributes["acc_type"] = _accumulator(types)
    return b.emit(name, operands, types.results[0], attributes | b.local_bound())


@generates("transpose_conv2d", 4, weight=4)
def transpose_convolution(b: Builder, name: str, x: Value, types: Signature) -> Value:
    _, *image, channels = sizes_of(x)
    choices, windows = b.choices, []
    strided = choices.percent(50)
    for size in image:
        kernel, stride = choices.between(1, 3), choices.between(1, 3) if strided else 1
        before = choices.pick((0, 0, 1, 2, 1 - kernel))
        after = choices.pick((0, 0, 1, 2, 1 - kernel))
        if (size - 1) * stride + kernel + before + after < 1:
            after = 0
        windows.append(_Window(kernel, before, after, stride, 1))
    outputs = choices.between(1, 3)
    operands = _weighted(b, x, (outputs, *(w.kernel for w in windows), channels), outputs, types)
    attributes = _as_attributes(windows, "out_pad") | {"acc_type": _accumulator(types)}
    return b.emit(name, operands, types.results[0], attributes | b.local_bound())


@generates("avg_pool2d max_pool2d", 4, weight=4)
@generates("avg_pool2d_adaptive max_pool2d_adaptive", 4, weight=3)
def pool(b: Builder, name: str, x: Value, types: Signature) -> Value:
    element, windows = element_of(x), fitting_windows(b, sizes_of(x)[1:3], pooling=True)
    kernel = tuple([window.kernel for window in windows])
    attributes: dict[str, Attribute] = {}
    operands = [x]
    if types.accumulator:
        attributes["acc_type"] = _accumulator(types)
        operands += b.zero_point(element), b.zero_point(element)
    else:
        attributes["nan_mode"] = b.nan_mode()
    if "shape" in types.operands:
        pads, strides = pads_and_strides(windows)
        operands += map(b.shape, (kernel, strides, pads))
    else:
        attributes |= _as_attributes(windows) | {"kernel": Array(kernel)}
    return b.emit(name, tuple(operands), element, attributes)


@generates("fully_connected", 2)
def fully_connected(b: Builder, name: str, x: Value, types: Signature) -> Value:
    outputs = b.choices.between(1, 3)
    operands = _weighted(b, x, (outputs, sizes_of(x)[1]), outputs, types)
    return b.emit(name, operands, types.results[0])


@generates("matmul", 3, weight=4)
def matmul(b: Builder, name: str, x: Value, types: Signature) -> Value:
    batch, _, inner = sizes_of(x)
    return _product(b, name, x, (batch, inner, b.choices.between(1, 3)), types)


@generates("matmul_t", 3, weight=3)
def matmul_t(b: Builder, name: str, x: Value, types: Signature) -> Value:
    return _product(b, name, x, transposed_sizes(b, x), types)


def transposed_sizes(b: Builder, x: Value) -> Sizes:
    """Of a second matrix that is given transposed, and may be shared by the whole batch."""
    batch, _, inner = sizes_of(x)
    return b.choices.pick((batch, 1)), b.choices.between(1, 3), inner


def _product(b: Builder, name: str, x: Value, sizes: Sizes, types: Signature) -> Value:
    other = b.tensor(sizes, types.operands[1])
    operands = x, other, b.zero_point(element_of(x)), b.zero_point(element_of(other))
    return b.emit(name, operands, types.results[0])


@generates("resize", 4, weight=5)
def resize(b: Builder, name: str, x: Value, types: Signature) -> Value:
    choices = b.choices
    scale, offsets, borders = [], [], []
    for size in sizes_of(x)[1:3]:
        up, down = choices.pick((1, 2, 4, 3)), choices.pick((1, 2, 1, 3))
        offset = choices.pick((0, 0, -1, 1, -up)) if size > 1 else choices.pick((0, -1))
        span = (size - 1) * up - offset
        # The border is what makes the last sample fall on a step.
        fitting = [n for n in (0, *range(-down, up)) if span + n >= 0 and (span + n) % down == 0]
        # The fraction need not be in its lowest terms.
        common = _LARGEST_NUMERATOR // up if choices.percent(4) else 1
        scale += [up * common, down * common]
        offsets.append(offset * common)
        borders.append(choices.pick(fitting) * common)
    widens = types.results[0] != element_of(x)
    bilinear = widens or (element_of(x)[0] in "fb" and choices.percent(50))
    mode = Enum("resize_mode", "BILINEAR" if bilinear else "NEAREST_NEIGHBOR")
    operands = x, b.shape(scale), b.shape(offsets), b.shape(borders)
    return b.emit(name, operands, types.results[0], {"mode": mode})


@generates("fft2d rfft2d", 3)
def fft(b: Builder, name: str, x: Value, types: Signature) -> Value:
    (batch, *image), element = sizes_of(x), element_of(x)
    if any(size & size - 1 for size in image):
        x = b.tensor((batch, b.choices.pick((2, 1, 4)), b.choices.pick((2, 1, 4))), element)
    if name == "tosa.rfft2d":
        return b.emit(name, (x,), element, b.local_bound())
    operands = x, b.tensor(sizes_of(x), element)
    return b.emit(name, operands, element, {"inverse": b.choices.percent(50)} | b.local_bound())
