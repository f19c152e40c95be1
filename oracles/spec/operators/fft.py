"""Two-dimensional Fourier transforms. Their results are the real and imaginary parts."""

from ir.types import Shape
from oracles.spec.accuracy import freed, magnitude
from oracles.spec.definition import evaluates, operator
from oracles.spec.dot import summed
from oracles.spec.lazy import np
from oracles.spec.rules import restriction, structure
from oracles.spec.shapes import compatible, merge, show
from oracles.spec.signatures import table
from oracles.spec.site import Site
from oracles.spec.values import Result
from oracles.spec.windows import LEVEL_KERNEL

INPUT_SHAPES = structure("fft.input-shapes", "The real and imaginary inputs have one shape")
RESULT_SHAPE = structure("fft.result-shape", "Both results have the shape of the spectrum")
POWER_OF_TWO = restriction("fft.power-of-two", "The height and width are powers of two")


def _spectrum(site: Site, shape: Shape | None) -> Shape:
    site.attribute("local_bound", bool, False)
    for declared in site.shapes[site.operand_count :]:
        if not compatible(shape, declared):
            site.fail(RESULT_SHAPE, f"a result is {show(declared)}, but should be {show(shape)}")
        shape = merge(shape, declared)
    return shape or ()


def _check_image(site: Site, *sizes: int | None) -> None:
    for size in sizes:
        if size is not None:
            site.within(LEVEL_KERNEL, "a transformed size", size, site.limits.kernel)
            if size.bit_count() != 1:
                site.report(POWER_OF_TWO, f"a transformed size is {size}")


@operator("fft2d", "fft", table("T T -> T T", fft="f32"), attributes="inverse local_bound")
def fft(site: Site) -> Shape | None:
    site.attribute("inverse", bool)
    real, imaginary = site.ranked(0, 3), site.ranked(1, 3)
    if not compatible(real, imaginary):
        site.fail(INPUT_SHAPES, f"the inputs are {show(real)} and {show(imaginary)}")
    shape = _spectrum(site, merge(real, imaginary))
    _check_image(site, *shape[1:])
    return shape


@operator("rfft2d", "fft", table("T -> T T", fft="f32"), attributes="local_bound")
def real_fft(site: Site) -> Shape | None:
    batch, height, width = site.ranked(0, 3)
    shape = _spectrum(site, (batch, height, width and width // 2 + 1))
    _check_image(site, shape[1], width or (shape[2] and max(2 * (shape[2] - 1), 1)))
    return shape


@evaluates("fft2d rfft2d")
def evaluate_fft(site: Site, *parts: Result) -> list[Result]:
    element, (_, height, width) = parts[0].type.element, parts[0].values.shape
    if len(parts) == 1:
        spectrum = np.fft.rfft2(parts[0].values)
    elif site.attribute("inverse", bool):
        spectrum = np.fft.ifft2(parts[0].values + 1j * parts[1].values, norm="forward")
    else:
        spectrum = np.fft.fft2(parts[0].values + 1j * parts[1].values)
    # Each coefficient counts as 1, since its own rounding error does not shrink with it.
    terms, sizes = len(parts) * height * width, np.array([magnitude(part) for part in parts])
    is_local = site.attribute("local_bound", bool, False)
    most = sizes.sum((0, 2, 3))[:, None, None] if is_local else sizes.max() * terms
    spread = np.sum([part.slack for part in parts], (0, 2, 3))[:, None, None]
    spread = freed(spread, ~np.isfinite(spectrum))
    return [
        summed(site, element, values, spread, most, terms)
        for values in (spectrum.real, spectrum.imag)
    ]
