"""Wrong sizes and ranks."""

from generators.site import Site
from ir.types import Shape, Tensor

# The last ones overflow a product of sizes, in 32 bits and in 64.
_EXTREME_SIZES = (0, 0, 0, 8192, 8193, 16383, 16384, 2**29, 2**31 - 1, 2**31, 2**32, 2**62)


def _ranked(site: Site, least: int) -> list[tuple[int, Shape]]:
    shapes = [(position, site.tensor(position).shape) for position in site.tensors()]
    return [(at, shape) for at, shape in shapes if shape is not None and len(shape) >= least]


def _set_shape(site: Site, position: int, shape: Shape) -> None:
    site.set_type(position, Tensor(shape, site.tensor(position).element))


def change_size(site: Site) -> bool:
    if not (candidates := _ranked(site, 1)):
        return False
    position, shape = site.choices.pick(candidates)
    axis = site.choices.below(len(shape))
    old = shape[axis] or 2
    size = site.choices.pick((old + 1, old + 1, max(old - 1, 1), 1, old * 2, old + 2))
    _set_shape(site, position, (*shape[:axis], size, *shape[axis + 1 :]))
    return size != shape[axis]


def extreme_size(site: Site) -> bool:
    """In one tensor, or in every one that has the old size there, which may keep them agreeing."""
    if not (candidates := _ranked(site, 1)):
        return False
    choices = site.choices
    chosen = choices.pick(candidates)
    axis = choices.below(len(chosen[1]))
    old, new = chosen[1][axis], choices.pick(_EXTREME_SIZES)
    every_axis = choices.percent(25)
    for position, shape in candidates if choices.percent(70) else [chosen]:
        sizes = [
            new if n == old and (every_axis or at == axis) else n for at, n in enumerate(shape)
        ]
        if tuple(sizes) != shape:
            _set_shape(site, position, tuple(sizes))
    return True


def change_rank(site: Site) -> bool:
    if not (candidates := _ranked(site, 0)):
        return False
    choices = site.choices
    chosen = choices.pick(candidates)
    manner = choices.below(6)
    alike = [each for each in candidates if len(each[1]) == len(chosen[1])]
    for position, shape in alike if choices.percent(35) else [chosen]:
        padded = (1,) * (7 - len(shape)) + shape
        options = ((1, *shape), shape[1:], shape[:-1], (*shape, 2), (), padded)
        _set_shape(site, position, options[manner])
    return True


FAULTS = {change_size: 9, extreme_size: 3, change_rank: 6}
