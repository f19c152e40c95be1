"""Wrong element types."""

from generators.graph import ELEMENTS
from generators.site import Site
from ir.types import Tensor


def change_element(site: Site) -> bool:
    """Of one tensor, or of all that share it."""
    if not (positions := site.tensors()):
        return False
    choices = site.choices
    chosen = choices.pick(positions)
    old, new = site.tensor(chosen).element, choices.pick(ELEMENTS)
    sharing = [position for position in positions if site.tensor(position).element == old]
    for position in sharing if choices.percent(25) else [chosen]:
        site.set_type(position, Tensor(site.tensor(position).shape, new))
    return old != new


FAULTS = {change_element: 5}
