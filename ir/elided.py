"""Constants whose data was left out of the text, as `--mlir-elide-elementsattrs-if-larger` does."""

from ir.attributes import Raw
from ir.elements import describe
from ir.literals import print_type
from ir.program import CONSTANTS, Op
from ir.types import Tensor


def elided_type(op: Op) -> Tensor | None:
    """The type of the missing data, if `op` is a constant that names a resource which is absent."""
    if op.name not in CONSTANTS or len(op.results) != 1:
        return None
    data, type = op.attributes.get("values") or op.attributes.get("value"), op.results[0].type
    if not (isinstance(data, Raw) and isinstance(type, Tensor) and type.is_static):
        return None
    resource, _, stated = data.text.partition(" : ")
    # A quantized constant states its data in the storage type.
    fits = stated == print_type(type) or describe(type.element).kind == "quantized"
    return type if resource.startswith("dense_resource<") and fits else None
