"""Pooling over windows of an image."""

from ir.types import Shape
from oracles.spec.definition import operator
from oracles.spec.rules import error_if, structure
from oracles.spec.shapes import show
from oracles.spec.signatures import FLOATS, FP8, table
from oracles.spec.site import Site
from oracles.spec.windows import LEVEL_KERNEL, output_size, padding, size_rules, strides

BATCH = structure("pool.batch", "The result has the input's batch size")
CHANNELS = structure("pool.channels", "The result has the input's channels")
KERNEL = structure("pool.kernel", "Each size of the kernel is at least 1")
PAD_SIZE = error_if("pool.pad-size", "The padding is smaller than the kernel")
SIZES = size_rules("pool")


def _pool(site: Site) -> Shape:
    input, result = site.ranked(0, 4), site.result(4)
    batch = site.agree(BATCH, "the batch size", input[0], result[0])
    channels = site.agree(CHANNELS, "the number of channels", input[3], result[3])
    kernel = site.integers("kernel", 2)
    if min(kernel) < 1:
        site.fail(KERNEL, f"kernel is {show(kernel)}")
    site.within(LEVEL_KERNEL, "a kernel", max(kernel), site.limits.kernel)
    stride, pad = strides(site, 2), padding(site, 2)
    sizes = list(result[1:3])
    for axis, extent in enumerate(kernel):
        if pad is None:
            break
        ends = pad[2 * axis : 2 * axis + 2]
        if max(ends) >= extent:
            site.report(PAD_SIZE, f"pad is {show(pad)} for a kernel of {show(kernel)}")
            continue
        offset = sum(ends) - extent + 1
        sizes[axis] = output_size(
            site, SIZES, input[axis + 1], sizes[axis], offset=offset, divisor=stride[axis]
        )
    return (batch, *sizes, channels)


@operator(
    "avg_pool2d",
    "pool",
    table(
        "T A A -> T / B",
        pro_int="i8,i32",
        int16="i16,i32",
        pro_fp="f16,f16 f16,f32 f32,f32",
        bf16="bf16,f32",
        fp8e4m3="f8E4M3FN,f16",
        fp8e5m2="f8E5M2,f16",
    ),
    constant=(1, 2),
)
def avg_pool(site: Site) -> Shape | None:
    site.zero_point(1)
    site.zero_point(2)
    return _pool(site)


@operator("max_pool2d", "pool", table("T -> T", pro_int="i8", int16="i16", **FLOATS, **FP8))
def max_pool(site: Site) -> Shape | None:
    site.ignores_nan()
    return _pool(site)
