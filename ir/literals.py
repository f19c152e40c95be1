"""The text of types and attributes."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b
from typing import TypeAlias

from ir.attributes import Array, Attribute, Dense, Enum, Number, Raw, Scalar
from ir.bits import float_from_bits, float_to_bits, pack, wrap
from ir.elements import ALL_FINITE, FLOAT_FORMATS, POWERS_OF_TWO, describe
from ir.types import Shape, ShapeType, Tensor, Type

# The bytes of each resource that has been printed, by name.
Blobs: TypeAlias = dict[str, bytes]

_BARE_NAME = re.compile(r"[A-Za-z_][\w$.]*", re.ASCII)
_NEEDS_ESCAPE = re.compile(r"[^ !#-\[\]-~]+")
# A blob has no splat form, so a larger splat is written inline.
_LARGEST_SPLAT_BLOB = 1 << 16
_LONGEST_DECIMAL_LIST = 1024  # A model's weights are many times faster to write and read as bytes.


@lru_cache(maxsize=16384)
def print_type(type: Type) -> str:
    if isinstance(type, Tensor):
        if type.shape is None:
            return f"tensor<*x{type.element}>"
        sizes = "".join(["?x" if size is None else f"{size}x" for size in type.shape])
        return f"tensor<{sizes}{type.element}>"
    if isinstance(type, ShapeType):
        return f"!tosa.shape<{type.rank}>"
    return type


def print_function_type(inputs: Iterable[Type], results: Iterable[Type]) -> str:
    return f"({', '.join(map(print_type, inputs))}) -> {print_result_types(results)}"


def print_result_types(types: Iterable[Type]) -> str:
    texts = list(map(print_type, types))
    if len(texts) == 1 and not texts[0].startswith("("):
        return texts[0]
    return f"({', '.join(texts)})"


def quote(text: str) -> str:
    def escape(match: re.Match[str]) -> str:
        return "".join(f"\\{byte:02X}" for byte in match[0].encode(errors="surrogateescape"))

    return f'"{_NEEDS_ESCAPE.sub(escape, text)}"'


@lru_cache(maxsize=4096)
def print_name(name: str) -> str:
    """An attribute's key or a symbol."""
    return name if _BARE_NAME.fullmatch(name) else quote(name)


def _print_float(value: Number, element: str) -> str:
    if element in ALL_FINITE or element == POWERS_OF_TWO:  # MLIR asserts on what these cannot hold.
        value = float_from_bits(float_to_bits(value, element), element)
    if not math.isfinite(value):
        return f"0x{float_to_bits(value, element):X}"
    text = repr(float(value))
    return text if "." in text else text.replace("e", ".0e")


def _print_numbers(values: tuple[Number, ...], element: str) -> list[str]:
    if element in FLOAT_FORMATS:
        return [_print_float(value, element) for value in values]
    kind, _, low, high = describe(element)
    if kind == "other":
        return [_print_float(v, "f64") if isinstance(v, float) else str(v) for v in values]
    return [str(int(v) if low <= v <= high else wrap(int(v), element)) for v in values]


def _nest(items: list[str], shape: Shape) -> str:
    """A list that does not fill the shape stays flat, for the compiler to refuse."""
    sizes = [size or 0 for size in shape]
    if math.prod(sizes) == len(items):
        for size in sizes[:0:-1]:
            items = [f"[{', '.join(items[at : at + size])}]" for at in range(0, len(items), size)]
    return f"[{', '.join(items)}]"


def _print_dense(dense: Dense, blobs: Blobs) -> str:
    values, type = dense.values, dense.type
    shape, element = type
    if dense.resource:
        copies = math.prod(size or 0 for size in shape or ()) if len(values) == 1 else 1
        if 0 <= copies <= _LARGEST_SPLAT_BLOB:
            data = pack(values, element) * copies
            name = f"blob_{blake2b(data, digest_size=8).hexdigest()}"
            blobs[name] = data
            return f"dense_resource<{name}> : {print_type(type)}"
    if len(values) > _LONGEST_DECIMAL_LIST and describe(element).bits in (8, 16, 32, 64):
        return f'dense<"0x{pack(values, element).hex()}"> : {print_type(type)}'
    items = _print_numbers(values, element)
    if element == "i1":
        items = ["false" if item == "0" else "true" for item in items]
    text = _nest(items, shape or ()) if len(items) > 1 else "".join(items)
    return f"dense<{text}> : {print_type(type)}"


def _print_array(array: Array) -> str:
    if not array.values:
        return f"array<{array.element}>"
    return f"array<{array.element}: {', '.join(map(str, array.values))}>"


def print_attribute(attribute: Attribute, blobs: Blobs | None = None) -> str:
    """The contents of a resource go into `blobs`."""
    if isinstance(attribute, Dense):
        return _print_dense(attribute, {} if blobs is None else blobs)
    if isinstance(attribute, Scalar):
        return f"{_print_numbers((attribute.value,), attribute.element)[0]} : {attribute.element}"
    if isinstance(attribute, Array):
        return _print_array(attribute)
    if isinstance(attribute, bool):
        return "true" if attribute else "false"
    if isinstance(attribute, Enum):
        return f"#tosa.{attribute.kind}<{attribute.case}>"
    if isinstance(attribute, str):
        return quote(attribute)
    if isinstance(attribute, Raw):
        return attribute.text or "unit"
    return print_type(attribute.type)


def print_dictionary(entries: Iterable[tuple[str, Attribute]], blobs: Blobs | None = None) -> str:
    items = [f"{print_name(key)} = {print_attribute(value, blobs)}" for key, value in entries]
    return f"{{{', '.join(items)}}}"
