"""Convolutions. Their operands are the input, weight, bias and two zero points."""

from collections.abc import Sequence
from itertools import product
from math import gcd

from ir.types import Shape
from oracles.spec.accuracy import freed, magnitude
from oracles.spec.definition import evaluates, operator
from oracles.spec.dot import centred, dot
from oracles.spec.lazy import NDArray, np
from oracles.spec.rules import error_if, structure
from oracles.spec.shapes import least_count, show
from oracles.spec.signatures import (
    ALWAYS,
    DRAFT_23,
    DRAFT_24,
    FP8,
    NARROW_FLOATS,
    Era,
    Signature,
    deduced,
    table,
    zero_point_type,
)
from oracles.spec.site import Site
from oracles.spec.values import (
    Result,
    concrete,
    moved,
)
from oracles.spec.windows import (
    LEVEL_KERNEL,
    dilations,
    output_size,
    padding,
    size_rules,
    strides,
    window_outputs,
    window_positions,
    windows,
)

BATCH = structure("conv.batch", "The result has the input's batch size")
INPUT_CHANNELS = structure("conv.input-channels", "The input and weight have equal channels")
OUTPUT_CHANNELS = structure("conv.output-channels", "The result has the weight's output channels")
BIAS_SIZE = structure("conv.bias-size", "The bias has one value, or one for each output channel")
OUT_PAD = error_if("conv.out-pad", "out_pad takes away less than the kernel's size")
SIZES = size_rules("conv")

# Convolutions name their accumulator from this release on. Before, it was the result's type.
_HAS_ACCUMULATOR = 20


def _accumulating_in_result(era: Era) -> tuple[Signature, ...]:
    return table(
        "A B C A B -> C",
        era,
        pro_int="i8,i8,i32",
        int4="i8,i4,i32",
        int16="i16,i8,i48",
        pro_fp="f16,f16,f16 f16,f16,f32 f32,f32,f32",
        bf16="bf16,bf16,f32",
    )


_TYPES = table(
    "A B C A B -> C / D",
    Era(releases=range(_HAS_ACCUMULATOR, 1000)),
    pro_int="i8,i8,i32,i32",
    int4="i8,i4,i32,i32",
    int16="i16,i8,i48,i48",
    pro_fp="f16,f16,f16,f16 f16,f16,f16,f32 f32,f32,f32,f32",
    bf16="bf16,bf16,bf16,f32",
    fp8e4m3="f8E4M3FN,f8E4M3FN,f16,f16",
    fp8e5m2="f8E5M2,f8E5M2,f16,f16",
)
_TYPES += _accumulating_in_result(Era(releases=range(_HAS_ACCUMULATOR)))
_TYPES += deduced("A A f32 A A -> f32 / f32", DRAFT_23, [(element,) for element in FP8.values()])

_MIXED = deduced(
    "A B E C D -> E / F",
    DRAFT_24,
    [
        (a, b, zero_point_type(a), zero_point_type(b), result, accumulator)
        for result, accumulator in (("f16", "bf16"), ("f16", "f32"), ("f32", "f32"))
        for a, b in product((*NARROW_FLOATS, "f32") if result == "f32" else NARROW_FLOATS, repeat=2)
    ],
)
_ATTRIBUTES = "pad stride dilation acc_type local_bound"


def ends(
    site: Site,
    input: Shape,
    result: Shape,
    channels_in: int | None,
    factors: Shape,
    bias_at: int = 2,
) -> tuple[int | None, int | None]:
    """The result's batch size, and its channels, which are the product of the factors."""
    batch = site.agree(BATCH, "the batch size", input[0], result[0])
    site.agree(INPUT_CHANNELS, "the number of input channels", input[-1], channels_in)
    least = least_count(factors)
    exact = None if None in factors else least
    channels = site.agree(OUTPUT_CHANNELS, "the number of output channels", exact, result[-1])
    if channels is not None and channels % least:
        site.fail(OUTPUT_CHANNELS, f"{channels} output channels are not a multiple of {least}")
    (bias,) = site.ranked(bias_at, 1)
    if bias is not None and bias != 1:
        if bias % least or channels not in (None, bias):
            site.fail(BIAS_SIZE, f"the bias has {bias} values for {channels or show(factors)}")
        channels = bias
    return batch, channels


def _check_parameters(site: Site) -> None:
    site.attribute("local_bound", bool, False)
    site.zero_point(3)
    site.zero_point(4)


def spatial(site: Site, input: Shape, kernel: Shape, result: Shape) -> Shape:
    axes = len(kernel)
    stride, pad, dilation = strides(site, axes), padding(site, axes), dilations(site, axes)
    if stride is None or pad is None or dilation is None:
        return result[1:-1]
    sizes = []
    for axis, extent in enumerate(kernel):
        size, declared, spread = input[axis + 1], result[axis + 1], dilation[axis]
        site.within(LEVEL_KERNEL, "a dilated kernel", (extent or 1) * spread, site.limits.kernel)
        offset = pad[2 * axis] + pad[2 * axis + 1]
        if extent is not None:
            offset -= (extent - 1) * spread
            declared = output_size(site, SIZES, size, declared, offset=offset, divisor=stride[axis])
        elif size is not None:
            _check_unknown_kernel(site, size + offset, declared, stride[axis], spread)
        sizes.append(declared)
    return tuple(sizes)


def _check_unknown_kernel(
    site: Site, padded: int, declared: int | None, stride: int, dilation: int
) -> None:
    if declared is None:
        left_over = (padded - 1) % gcd(stride, dilation)
    else:
        reach = padded - 1 - (declared - 1) * stride
        left_over = reach % dilation
        if reach < 0 or left_over >= stride:
            site.fail(SIZES.output, f"no kernel takes a padded size of {padded} to {declared}")
    if left_over:
        site.report(SIZES.exact, f"no kernel divides a padded size of {padded} exactly")


def _with_zero_points(
    site: Site, subscripts: str, positions: Sequence[NDArray], operands: Sequence[Result]
) -> Result:
    input, weight, bias, input_zp, weight_zp = operands
    input, weight = centred(input, input_zp), centred(weight, weight_zp)
    return convolve(site, subscripts, positions, input, weight, bias)


def convolve(
    site: Site,
    subscripts: str,
    positions: Sequence[NDArray],
    input: Result,
    weight: Result,
    bias: Result,
) -> Result:
    patches = moved(lambda image: windows(image, positions), input)
    is_local = not input.is_float or site.attribute("local_bound", bool, False)
    peak = None if is_local else magnitude(input).max()
    result = dot(site, subscripts, patches, weight, bias, peak=peak)
    if np.isfinite(weight.values).all():
        return result
    # An implementation may multiply such a weight by the padding, or skip it.
    return result._replace(error=freed(result.error, np.isnan(result.values)))


@operator("conv2d conv3d", "conv", _TYPES + _MIXED, attributes=_ATTRIBUTES, constant=(3, 4))
def conv(site: Site) -> Shape | None:
    rank = 4 if site.op.name == "tosa.conv2d" else 5
    input, weight, result = site.ranked(0, rank), site.ranked(1, rank), site.result(rank)
    batch, channels = ends(site, input, result, weight[-1], weight[:1])
    _check_parameters(site)
    return (batch, *spatial(site, input, weight[1:-1], result), channels)


@evaluates("conv2d conv3d")
def evaluate_conv(site: Site, *operands: Result) -> Result:
    kernel = operands[1].values.shape[1:-1]
    positions = window_positions(site, kernel, site.integers("dilation", len(kernel)))
    subscripts = "nyjxkc,ojkc->nyxo" if len(kernel) == 2 else "nziyjxkc,oijkc->nzyxo"
    return _with_zero_points(site, subscripts, positions, operands)


@operator("depthwise_conv2d", "conv", _TYPES, attributes=_ATTRIBUTES, constant=(3, 4))
def depthwise(site: Site) -> Shape | None:
    input, weight, result = site.ranked(0, 4), site.ranked(1, 4), site.result(4)
    batch, channels = ends(site, input, result, weight[2], (input[3] or weight[2], weight[3]))
    _check_parameters(site)
    return (batch, *spatial(site, input, weight[:2], result), channels)


@evaluates("depthwise_conv2d")
def evaluate_depthwise(
    site: Site, input: Result, weight: Result, bias: Result, *zero_points: Result
) -> Result:
    positions = window_positions(site, weight.values.shape[:2], site.integers("dilation", 2))
    if bias.values.size > 1:
        bias = moved(lambda values: values.reshape(weight.values.shape[2:]), bias)
    result = _with_zero_points(
        site, "nyjxkc,jkcm->nyxcm", positions, (input, weight, bias, *zero_points)
    )
    return moved(lambda values: values.reshape(concrete(site.declared)), result)


@operator(
    "transpose_conv2d",
    "conv",
    _TYPES + _MIXED,
    attributes="out_pad stride acc_type local_bound",
    constant=(3, 4),
)
def transposed(site: Site) -> Shape | None:
    input, weight, result = site.ranked(0, 4), site.ranked(1, 4), site.result(4)
    batch, channels = ends(site, input, result, weight[3], weight[:1])
    _check_parameters(site)
    stride, pad = strides(site, 2), site.integers("out_pad", 4)
    site.within(LEVEL_KERNEL, "padding", max(pad), site.limits.kernel)
    sizes = []
    for axis, step in enumerate(stride or ()):
        size, extent, declared = input[axis + 1], weight[axis + 1], result[axis + 1]
        edges = pad[2 * axis : 2 * axis + 2]
        if extent is None:
            # The kernel is then the unknown: what the declared size leaves is its greatest.
            offset = sum(edges) + ((size or 1) - 1) * step
            output_size(site, SIZES, None, declared, offset=offset)
            greatest = declared and declared - offset
        else:
            site.within(LEVEL_KERNEL, "a kernel", extent, site.limits.kernel)
            greatest = extent
        if greatest is not None and min(edges) <= -greatest:
            site.report(OUT_PAD, f"out_pad is {show(pad)} for a kernel size of {greatest}")
        elif extent is not None:
            offset = sum(edges) + extent - 1
            declared = output_size(site, SIZES, size, declared, offset=offset, step=step)
        sizes.append(declared)
    return (batch, *sizes, channels)


@evaluates("transpose_conv2d")
def evaluate_transposed(site: Site, *operands: Result) -> Result:
    kernel = operands[1].values.shape[1:3]
    stride, pad = site.integers("stride", 2), site.integers("out_pad", 4)
    positions = []
    for axis, size in enumerate(window_outputs(site, kernel, stride + pad)):
        spaced = np.arange(size)[:, None] - np.arange(kernel[axis]) - pad[2 * axis]
        positions.append(np.where(spaced % stride[axis], -1, spaced // stride[axis]))
    return _with_zero_points(site, "nyjxkc,ojkc->nyxo", positions, operands)


@operator("fully_connected", "matmul", _accumulating_in_result(ALWAYS), constant=(3, 4))
def fully_connected(site: Site) -> Shape | None:
    input, weight = site.ranked(0, 2), site.ranked(1, 2)
    shape = ends(site, input, site.result(2), weight[1], weight[:1])
    _check_parameters(site)
    return shape


@evaluates("fully_connected")
def evaluate_fully_connected(site: Site, *operands: Result) -> Result:
    return _with_zero_points(site, "nc,oc->no", (), operands)
