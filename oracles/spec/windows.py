"""What the operators that slide over an image share: convolutions, pools and resize."""

from collections.abc import Sequence
from math import gcd, prod
from typing import NamedTuple, cast

from oracles.spec.lazy import NDArray, np
from oracles.spec.rules import Rule, error_if, restriction, structure
from oracles.spec.shapes import show
from oracles.spec.site import Site
from oracles.spec.values import MOST_ELEMENTS, Unsupported, check_count, concrete

LENGTH = structure(
    "window.parameter-length", "A shape that describes a window has its fixed length"
)
KERNEL = structure("pool.kernel", "Each size of the kernel is at least 1")
DILATION = error_if("conv.dilation", "Each dilation is at least 1")
STRIDE = structure("window.stride", "Each stride is at least 1")
NEGATIVE_PAD = error_if("window.negative-pad", "No padding is negative")
LEVEL_KERNEL = restriction("level.kernel", "Kernels and padding are within the level")
LEVEL_STRIDE = restriction("level.stride", "Strides are within the level")

# These take as their last operands the lists that the others have as attributes.
_AS_OPERANDS = {
    "tosa.avg_pool2d_adaptive": ("kernel", "stride", "pad"),
    "tosa.max_pool2d_adaptive": ("kernel", "stride", "pad"),
    "tosa.conv2d_block_scaled": ("pad", "stride", "dilation"),
}


class SizeRules(NamedTuple):
    output: Rule
    exact: Rule


def size_rules(family: str) -> SizeRules:
    return SizeRules(
        structure(
            f"{family}.output-size", "Each spatial size of the result follows from the input"
        ),
        restriction(f"{family}.exact-division", "The division that gives a spatial size is exact"),
    )


def _written(site: Site, name: str, length: int) -> tuple[int, ...] | None:
    """A list that describes the window. None for an operand that is not constant."""
    operands = _AS_OPERANDS.get(site.op.name)
    if operands is None:
        return site.integers(name, length)
    values = site.sizes(site.operand_count - len(operands) + operands.index(name))
    if len(values) != length:
        site.fail(LENGTH, f"{name} {show(values)} should have {length} values")
    return None if None in values else cast("tuple[int, ...]", values)


def window_values(site: Site, name: str, length: int) -> tuple[int, ...]:
    """For a run, in which every list is known."""
    return _written(site, name, length) or ()


def kernel_sizes(site: Site) -> tuple[int, ...] | None:
    if values := _written(site, "kernel", 2):
        if min(values) < 1:
            site.fail(KERNEL, f"kernel is {show(values)}")
        site.within(LEVEL_KERNEL, "a kernel", max(values), site.limits.kernel)
    return values


def strides(site: Site, axes: int) -> tuple[int, ...] | None:
    if values := _written(site, "stride", axes):
        if min(values) < 1:
            site.fail(STRIDE, f"stride is {show(values)}")
        site.within(LEVEL_STRIDE, "a stride", max(values), site.limits.stride)
    return values


def dilations(site: Site, axes: int) -> tuple[int, ...] | None:
    """None too where one is below 1, and so says nothing of the result."""
    values = _written(site, "dilation", axes)
    if values and min(values) < 1:
        site.report(DILATION, f"dilation is {show(values)}")
        return None
    return values


def padding(site: Site, axes: int) -> tuple[int, ...] | None:
    """None too where it is negative, and so says nothing of the result."""
    if values := _written(site, "pad", 2 * axes):
        site.within(LEVEL_KERNEL, "padding", max(values), site.limits.kernel)
        if min(values) < 0:
            site.report(NEGATIVE_PAD, f"pad is {show(values)}")
            return None
    return values


def output_size(
    site: Site,
    rules: SizeRules,
    size: int | None,
    declared: int | None,
    *,
    offset: int,
    step: int = 1,
    divisor: int = 1,
) -> int | None:
    """The size `((size - 1) * step + offset) / divisor + 1`, held to the declared one."""
    if size is not None:
        span = (size - 1) * step + offset
    elif declared is not None:
        # The least input that gives no less than the declared size is the only one to try.
        span = max(0, -((offset - (declared - 1) * divisor) // step)) * step + offset
    else:
        if offset % gcd(step, divisor):
            site.report(rules.exact, f"no size gives a multiple of {divisor}")
        return None
    output = span // divisor + 1
    if output < 1 if declared is None else declared != output:
        source = "no size gives" if size is None else f"a size of {size} gives {output}, not"
        site.fail(rules.output, f"{source} {declared or 'a positive size'}")
    if span % divisor:
        site.report(rules.exact, f"{span} is not a multiple of {divisor}")
    return output


def window_positions(
    site: Site, kernel: Sequence[int], dilation: Sequence[int] = (1, 1)
) -> list[NDArray]:
    """For each spatial axis, the input position that each [output, kernel] position reads."""
    axes = len(kernel)
    stride, pad = window_values(site, "stride", axes), window_values(site, "pad", 2 * axes)
    outputs = window_outputs(site, kernel, (*stride, *pad, *dilation))
    return [
        np.arange(outputs[axis])[:, None] * stride[axis]
        + (np.arange(kernel[axis]) * dilation[axis] - pad[2 * axis])
        for axis in range(axes)
    ]


def window_outputs(site: Site, kernel: Sequence[int], steps: Sequence[int]) -> tuple[int, ...]:
    """The result's spatial sizes, if the windows are small enough to lay out."""
    input, outputs = concrete(site.shapes[0]), concrete(site.declared)[1:-1]
    check_count(input[0] * prod(outputs) * prod(kernel) * input[-1], 4 * MOST_ELEMENTS)
    if max(map(abs, steps)) >= 2**31:
        raise Unsupported("a stride, dilation or padding beyond 32 bits")
    return outputs


def windows(image: NDArray, positions: Sequence[NDArray]) -> NDArray:
    """The image as [batch, output, kernel, output, kernel, ..., channel], with 0 outside it."""
    grid = np.ix_(*[each.ravel() for each in positions])
    inside = np.ones((), bool)
    for axis, each in enumerate(grid, 1):
        inside = inside & (each >= 0) & (each < image.shape[axis])
    picked = image[(slice(None), *[each % image.shape[at] for at, each in enumerate(grid, 1)])]
    sizes = [size for each in positions for size in each.shape]
    return np.where(inside[..., None], picked, 0).reshape(len(image), *sizes, -1)
