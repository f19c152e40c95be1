"""Pooling over windows of an image."""

from ir.elements import describe
from ir.types import Shape
from oracles.spec.accuracy import freed, magnitude
from oracles.spec.definition import evaluates, operator
from oracles.spec.dot import accumulator, centred, summed, sums_exactly
from oracles.spec.elementwise import extreme
from oracles.spec.formats import float_format
from oracles.spec.lazy import np
from oracles.spec.operators.conversion import scale_32
from oracles.spec.rules import error_if, structure
from oracles.spec.shapes import show
from oracles.spec.signatures import DRAFT_23, FLOATS, FP8, table
from oracles.spec.site import Site
from oracles.spec.values import Result, Unpredictable, moved, saturated, tensor
from oracles.spec.windows import (
    kernel_sizes,
    output_size,
    padding,
    size_rules,
    strides,
    window_positions,
    window_values,
    windows,
)

BATCH = structure("pool.batch", "The result has the input's batch size")
CHANNELS = structure("pool.channels", "The result has the input's channels")
PAD_SIZE = error_if("pool.pad-size", "The padding is smaller than the kernel")
SIZES = size_rules("pool")

_KERNEL_AXES = (2, 4)


def _pool(site: Site) -> Shape:
    input, result = site.ranked(0, 4), site.result(4)
    batch = site.agree(BATCH, "the batch size", input[0], result[0])
    channels = site.agree(CHANNELS, "the number of channels", input[3], result[3])
    kernel, stride, pad = kernel_sizes(site), strides(site, 2), padding(site, 2)
    sizes = list(result[1:3])
    if kernel is None or pad is None:
        return (batch, *sizes, channels)
    for axis, extent in enumerate(kernel):
        ends = pad[2 * axis : 2 * axis + 2]
        if max(ends) >= extent:
            site.report(PAD_SIZE, f"pad is {show(pad)} for a kernel of {show(kernel)}")
        elif stride is not None:
            offset = sum(ends) - extent + 1
            sizes[axis] = output_size(
                site, SIZES, input[axis + 1], sizes[axis], offset=offset, divisor=stride[axis]
            )
    return (batch, *sizes, channels)


_AVERAGED = {
    "pro_int": "i8,i32",
    "int16": "i16,i32",
    "pro_fp": "f16,f16 f16,f32 f32,f32",
    "bf16": "bf16,f32",
    "fp8e4m3": "f8E4M3FN,f16",
    "fp8e5m2": "f8E5M2,f16",
}
_COMPARED = {"pro_int": "i8", "int16": "i16", **FLOATS, **FP8}


@operator(
    "avg_pool2d",
    "pool",
    table("T A A -> T / B", **_AVERAGED),
    attributes="kernel stride pad acc_type",
    constant=(1, 2),
)
@operator(
    "avg_pool2d_adaptive",
    "pool",
    table("T A A shape shape shape -> T / B", DRAFT_23, **_AVERAGED),
    attributes="acc_type",
    constant=(1, 2, 3, 4, 5),
)
def avg_pool(site: Site) -> Shape | None:
    site.zero_point(1)
    site.zero_point(2)
    return _pool(site)


@evaluates("avg_pool2d avg_pool2d_adaptive")
def evaluate_avg_pool(
    site: Site, x: Result, input_zp: Result, output_zp: Result, *window: Result
) -> Result:
    element, summed_in, kernel = x.type.element, accumulator(site), window_values(site, "kernel", 2)
    positions = window_positions(site, kernel)
    patches = moved(lambda image: windows(image, positions), centred(x, input_zp))
    counts = windows(np.ones((1, *x.values.shape[1:3], 1), np.int64), positions).sum(_KERNEL_AXES)
    sums = patches.values.sum(_KERNEL_AXES)
    most = magnitude(patches).sum(_KERNEL_AXES, np.float64)
    if x.is_float:
        # The sum may overflow before it is divided.
        overflows = (most * 2 > float_format(summed_in).largest) & ~np.isnan(sums)
        spread = freed(patches.slack.sum(_KERNEL_AXES) / counts, overflows)
        terms = kernel[0] * kernel[1]
        exact = sums_exactly(summed_in, most, terms, x)
        return summed(site, summed_in, sums / counts, spread, most / counts, terms, exact)
    if most.max() > min(describe(summed_in).high, 2**31 - 1):
        raise Unpredictable(f"a partial sum may overflow {summed_in}")
    _, bits = np.frexp(counts - 1)
    bits = bits.astype(np.int64)
    means = scale_32(sums, ((2**30 + 1) << bits) // counts, 30 + bits, double_round=False)
    return saturated(element, means + output_zp.values.item())


@operator(
    "max_pool2d", "pool", table("T -> T", **_COMPARED), attributes="kernel stride pad nan_mode"
)
@operator(
    "max_pool2d_adaptive",
    "pool",
    table("T shape shape shape -> T", DRAFT_23, **_COMPARED),
    attributes="nan_mode",
    constant=(1, 2, 3),
)
def max_pool(site: Site) -> Shape | None:
    site.ignores_nan()
    return _pool(site)


@evaluates("max_pool2d max_pool2d_adaptive")
def evaluate_max_pool(site: Site, x: Result, *window: Result) -> Result:
    # A window always meets the image, so its padding can repeat the nearest element.
    positions = [
        np.clip(each, 0, x.values.shape[axis] - 1)
        for axis, each in enumerate(window_positions(site, window_values(site, "kernel", 2)), 1)
    ]
    patches = moved(lambda image: windows(image, positions), x)
    error = None if patches.error is None else patches.error.max(_KERNEL_AXES)
    return tensor(x.type.element, extreme(site).reduce(patches.values, _KERNEL_AXES), error)
