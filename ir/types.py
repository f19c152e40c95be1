"""Types. Element and scalar types are their MLIR text, such as "f32"."""

from typing import NamedTuple, TypeAlias

# None stands for a dynamic size.
Shape: TypeAlias = tuple[int | None, ...]


class Tensor(NamedTuple):
    shape: Shape | None  # None when unranked
    element: str

    @property
    def is_static(self) -> bool:
        return self.shape is not None and None not in self.shape


class ShapeType(NamedTuple):
    """`!tosa.shape<rank>`"""

    rank: int


# Scalars, and every type that is not modelled, are kept as text.
Type: TypeAlias = Tensor | ShapeType | str
