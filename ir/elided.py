"""Constants whose data was left out of the text, as `--mlir-elide-elementsattrs-if-larger` does."""

from ir.attributes import Attribute, Raw
from ir.elements import describe
from ir.literals import print_type
from ir.program import CONSTANTS, Op
from ir.types import Tensor


def elided_type(op: Op) -> Tensor | None:
    """The type of the missing data, if `op` is a constant that names a resource which is absent."""
    if op.name not in CONSTANTS or len(op.results) != 1:
        return None
    data, type = op.attributes.get("values") or op.attributes.get("value"), op.results[0].type
    return type if isinstance(type, Tensor) and is_elided(data, type) else None


def is_elided(data: Attribute | None, type: Tensor) -> bool:
    if not (isinstance(data, Raw) and type.is_static):
        return False
    resource, _, stated = data.text.partition(" : ")
    # A quantized constant states its data in the storage type.
    fits = stated == print_type(type) or describe(type.element).kind == "quantized"
    return resource.startswith("dense_resource<") and fits
