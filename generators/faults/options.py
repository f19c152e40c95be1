"""Wrong flags, modes and accumulators, and missing attributes."""

from dataclasses import replace

from generators.site import Site
from ir.attributes import Enum, TypeAttr

_CASES = {
    "rounding_mode": ("SINGLE_ROUND", "DOUBLE_ROUND", "INEXACT_ROUND"),
    "resize_mode": ("BILINEAR", "NEAREST_NEIGHBOR"),
    "block_size": ("BLOCK_SIZE_32", "BLOCK_SIZE_1"),
}
_ACCUMULATORS = ("i32", "f32", "f16", "i48")


def change_option(site: Site) -> bool:
    options = [
        (name, value)
        for name, value in site.op.attributes.items()
        if isinstance(value, bool | TypeAttr) or (isinstance(value, Enum) and value.kind in _CASES)
    ]
    if not options:
        return False
    name, value = site.choices.pick(options)
    if isinstance(value, Enum):
        site.set_attribute(name, Enum(value.kind, site.choices.pick(_CASES[value.kind])))
    elif isinstance(value, TypeAttr):
        site.set_attribute(name, TypeAttr(site.choices.pick(_ACCUMULATORS)))
    else:
        site.set_attribute(name, not value)
    return True


def drop_attribute(site: Site) -> bool:
    if not site.op.attributes or site.choices.percent(70):
        return False
    dropped = site.choices.pick(list(site.op.attributes))
    kept = {name: value for name, value in site.op.attributes.items() if name != dropped}
    site.op = replace(site.op, attributes=kept)
    return True


FAULTS = {change_option: 6, drop_attribute: 1}
