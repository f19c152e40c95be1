"""Networks in the shape of MobileNetV2, with 3.4 million weights at the full size."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

Shape = tuple[int, ...]
Value = tuple[str, Shape, str]  # its name, its shape and its element type
Array = np.ndarray[Any, np.dtype[Any]]

# Each stage's expansion, channels, blocks and first stride.
STAGES = [
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
]
DTYPES = {"f32": "<f4", "i8": "i1", "i32": "<i4"}


def tensor(shape: Shape, element: str) -> str:
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"


class Network:
    """`weights` is "inline", "resource" or "elided"."""

    def __init__(self, element: str, weights: str, side: int) -> None:
        self.element, self.weights = element, weights
        self.lines, self.blobs, self.locations = list[str](), list[str](), list[str]()
        self.random = np.random.default_rng(0)
        self.input: Value = "%image", (1, side, side, 3), element

    def op(
        self,
        name: str,
        operands: Sequence[Value],
        shape: Shape,
        element: str = "",
        attributes: str = "",
        label: str = "",
    ) -> Value:
        number, element = len(self.lines), element or self.element
        names = ", ".join(value[0] for value in operands)
        types = ", ".join(self.type_of(value) for value in operands)
        result = f"%{number}", shape, element
        self.locations.append(f'#loc{number} = loc("net/{label or f"{name}_{number}"}")\n')
        self.lines.append(
            f'    %{number} = "tosa.{name}"({names}) {{{attributes}}} : ({types})'
            f" -> {self.type_of(result)} loc(#loc{number})\n"
        )
        return result

    @staticmethod
    def type_of(value: Value) -> str:
        _, shape, element = value
        return f"!tosa.shape<{shape[0]}>" if element == "index" else tensor(shape, element)

    def literal(self, text: str, shape: Shape, element: str) -> Value:
        name = "const_shape" if element == "index" else "const"
        data = f"values = {text} : {tensor(shape, element)}"
        return self.op(name, [], shape, element, data)

    def scalar(self, value: object, element: str) -> Value:
        return self.literal(f"dense<{value}>", (1,), element)

    def sizes(self, *values: int) -> Value:
        return self.literal(f"dense<{list(values)}>", (len(values),), "index")

    def data(self, values: Array, element: str) -> Value:
        data = values.astype(DTYPES[element]).tobytes().hex()
        text = f'dense<"0x{data}">'
        if self.weights == "elided":
            text = "dense_resource<__elided__>"
        elif self.weights == "resource":
            text = f"dense_resource<w{len(self.blobs)}>"
            self.blobs.append(f'      w{len(self.blobs)}: "0x04000000{data}"')
        return self.literal(text, values.shape, element)

    def layer(
        self,
        x: Value,
        channels: int,
        kernel: int = 1,
        stride: int = 1,
        depthwise: bool = False,
        clamped: bool = True,
    ) -> Value:
        _, (_, side, _, inputs), _ = x
        shape = (kernel, kernel, inputs, 1) if depthwise else (channels, kernel, kernel, inputs)
        terms = kernel * kernel * (1 if depthwise else inputs)
        is_float = self.element == "f32"
        sums = "f32" if is_float else "i32"
        scale = 2 / terms**0.5 if is_float else 127
        weight = self.data(self.random.uniform(-scale, scale, shape), self.element)
        bias = self.data(self.random.uniform(-scale, scale, channels), sums)
        zero = self.scalar("0.0" if is_float else 0, self.element)
        out = -(-side // stride)
        padding = (out - 1) * stride + kernel - side
        pad = f"{padding // 2}, {padding - padding // 2}"
        attributes = (
            f"acc_type = {sums}, dilation = array<i64: 1, 1>, pad = array<i64: {pad}, {pad}>,"
            f" stride = array<i64: {stride}, {stride}>"
        )
        name, shape = "depthwise_conv2d" if depthwise else "conv2d", (1, out, out, channels)
        y = self.op(name, [x, weight, bias, zero, zero], shape, sums, attributes)
        if not is_float:
            y = self.rescale(y, shift=37 + int(np.log2(terms)) // 2)
        low, high = ("0.0", "6.0") if is_float else (-100, 127)
        bounds = f"min_val = {low} : {self.element}, max_val = {high} : {self.element}"
        return self.op("clamp", [y], shape, attributes=bounds) if clamped else y

    def rescale(self, x: Value, shift: int) -> Value:
        channels = x[1][-1]
        multiplier = self.data(self.random.integers(2**30, 2**31, channels), "i32")
        shifts = self.data(self.random.integers(shift, shift + 2, channels), "i8")
        attributes = (
            "input_unsigned = false, output_unsigned = false, per_channel = true, scale32 = true,"
            " rounding_mode = #tosa.rounding_mode<SINGLE_ROUND>"
        )
        operands = [x, multiplier, shifts, self.scalar(0, "i32"), self.scalar(0, "i8")]
        return self.op("rescale", operands, x[1], "i8", attributes)

    def residual(self, x: Value, y: Value) -> Value:
        if self.element == "f32":
            return self.op("add", [x, y], x[1])
        wide = [self.op("cast", [each], x[1], "i32") for each in (x, y)]
        total = self.op("add", wide, x[1], "i32")
        return self.op("cast", [total], x[1])

    def text(self, result: Value) -> str:
        name, type = result[0], self.type_of(result)
        blobs = ",\n".join(self.blobs)
        trailer = f"{{-#\n  dialect_resources: {{\n    builtin: {{\n{blobs}\n    }}\n  }}\n#-}}\n"
        return (
            'module attributes {torch.debug_module_name = "Net"} {\n'
            f"  func.func @forward(%image: {self.type_of(self.input)}) -> {type} {{\n"
            f"{''.join(self.lines)}    return {name} : {type}\n  }}\n}}\n"
            f"{''.join(self.locations)}{trailer * bool(blobs)}"
        )


def mobilenet(
    element: str = "f32",
    weights: str = "inline",
    middle: Callable[[Network, Value], Value] | None = None,
    side: int = 224,
    stages: Sequence[Shape] = STAGES,
    repeats: int = 1,
) -> str:
    """`middle` puts operators halfway through. `repeats` multiplies the number of blocks."""
    net = Network(element, weights, side)
    x = net.layer(net.input, 32, kernel=3, stride=2)
    for stage, (expansion, channels, blocks, stride) in enumerate(stages):
        if middle and stage == len(stages) // 2:
            x = middle(net, x)
        for block in range(blocks * repeats):
            wide = x[1][-1] * expansion
            y = net.layer(x, wide) if expansion > 1 else x
            y = net.layer(y, wide, kernel=3, stride=1 if block else stride, depthwise=True)
            y = net.layer(y, channels, clamped=False)
            x = net.residual(x, y) if x[1] == y[1] else y
    if stages is STAGES:
        x = net.layer(net.layer(x, 1280), 1000, clamped=False)
    return net.text(x)


def fold_bug(net: Network, x: Value) -> Value:
    """Release 22 folds a cast of true to -1.0, and two negations of an i8 to nothing."""
    if net.element == "f32":
        true = net.literal("dense<true>", (1, 1, 1, 1), "i1")
        return net.op("add", [x, net.op("cast", [true], (1, 1, 1, 1), label="culprit")], x[1])
    zero = net.scalar(0, "i8")
    once = net.op("negate", [x, zero, zero], x[1])
    return net.op("negate", [once, zero, zero], x[1], label="culprit")


def lowering_bug(net: Network, x: Value) -> Value:
    """Release 22 starts a maximum from the least finite float, and misplaces a resize's edge."""
    if net.element == "f32":
        least, shape = net.literal("dense<0xFF800000>", (1,) * 4, "f32"), (*x[1][:3], 1)
        masked = net.op("add", [x, least], x[1])
        peak = net.op("reduce_max", [masked], shape, attributes="axis = 3 : i32", label="culprit")
        return net.op("select", [net.op("greater", [peak, least], shape, "i1"), peak, x], x[1])
    parameters = [net.sizes(2, 2, 2, 2), net.sizes(0, -1), net.sizes(0, -1)]
    mode = "mode = #tosa.resize_mode<BILINEAR>"
    wide = net.op("resize", [x, *parameters], x[1], "i32", mode, label="culprit")
    return net.rescale(wide, shift=33)


def illegal_operator(net: Network, x: Value) -> Value:
    """No lowering takes it."""
    attributes = 'operator_name = "op", domain_name = "board", implementation_attrs = ""'
    return net.op("custom", [x], x[1], attributes=attributes, label="culprit")
