"""How `tosa.variable` states its type."""

from ir.attributes import Attribute, Dense, TypeAttr
from ir.types import Shape, Tensor

DYNAMIC = -1


def split_type(shape: Shape, element: str) -> dict[str, Attribute]:
    sizes = tuple(DYNAMIC if size is None else size for size in shape)
    return {"var_shape": Dense(Tensor((len(sizes),), "index"), sizes), "type": TypeAttr(element)}
