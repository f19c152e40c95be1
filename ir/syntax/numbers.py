"""Reads numbers, and tensors of them."""

import math
import re

from ir.attributes import Attribute, Dense, Number, Raw
from ir.bits import byte_width, float_from_bits, unpack, wrap
from ir.elements import describe
from ir.limits import MAX_LITERAL_LENGTH
from ir.literals import print_name, print_type
from ir.syntax.scanner import Scanner
from ir.syntax.types import read_type
from ir.types import Tensor, Type

_INTEGER = re.compile(r"-?(?:0x[0-9A-Fa-f]++|[0-9]++)")
_FLOAT = re.compile(r"-?[0-9]++\.[0-9]*+(?:[eE][-+]?[0-9]++)?")
NUMBER = re.compile(f"{_FLOAT.pattern}|{_INTEGER.pattern}")

_PLAIN_BODY = re.compile(r"<[^<>/\"#!\n]*+>")
_ITEM = re.compile(r"[^][,\s]++")
_BLOB = re.compile(r'(?<![\w$.])"?([\w$.]++)"?\s*+:\s*+"(0x\w*+)"')
_HEXADECIMAL = re.compile(r"0x[0-9A-Fa-f]*+")
_ALIGNMENT_BYTES = 4


def is_modelled(element: str) -> bool:
    return describe(element).kind not in ("other", "quantized")


def to_numbers(scanner: Scanner, literals: list[str], element: str, at: int) -> tuple[Number, ...]:
    convert = _to_float if describe(element).kind == "float" else _to_integer
    try:
        return tuple([convert(literal, element) for literal in literals])
    except ValueError as error:
        scanner.fail(str(error), at)


def _whole_number(literal: str, element: str) -> int:
    if not _INTEGER.fullmatch(literal):
        raise ValueError(f"{literal[:40]!a} is not a value of type {element}")
    if len(literal) > MAX_LITERAL_LENGTH:
        raise ValueError(f"an integer is longer than {MAX_LITERAL_LENGTH} characters")
    return int(literal, 16 if "x" in literal else 10)


def _to_integer(literal: str, element: str) -> int:
    kind, bits, low, high = describe(element)
    if kind == "bool" and literal in ("true", "false"):
        return int(literal == "true")
    value = _whole_number(literal, element)
    if low <= value <= high:
        return value
    signless = element[0] == "i" and kind != "index"
    if signless and -(2 ** (bits - 1)) <= value < 2**bits:
        return wrap(value, element)
    raise ValueError(f"{literal[:40]} is out of range for {element}")


def _to_float(literal: str, element: str) -> float:
    if _FLOAT.fullmatch(literal):
        return float(literal)
    bits = _whole_number(literal, element)
    if not literal.startswith("0x") or bits >> describe(element).bits:
        raise ValueError(f"{literal[:40]} is not a value of type {element}")
    return float_from_bits(bits, element)


def _count(scanner: Scanner, type: Tensor, at: int) -> int:
    if type.shape is None or not type.is_static:
        scanner.fail("the type of a constant must have a static shape", at)
    return math.prod([size or 0 for size in type.shape])


def read_dense_body(scanner: Scanner) -> str:
    """What stands between the brackets of `dense<...>`."""
    plain = scanner.match(_PLAIN_BODY)
    return (plain[0] if plain else scanner.bracketed())[1:-1].strip()


def to_dense(scanner: Scanner, body: str, type: Type, at: int) -> Attribute:
    if not isinstance(type, Tensor) or type.shape is None or not is_modelled(type.element):
        return Raw(f"dense<{body}> : {print_type(type)}")
    count = _count(scanner, type, at)
    if body.startswith('"'):
        values = _unpack_inline(_to_bytes(scanner, body[1:-1], at), type.element, count)
    else:
        literals = _ITEM.findall(body)
        fits = literals == [body] or _fills(body, len(literals), type, count)
        values = to_numbers(scanner, literals, type.element, at) if fits else None
    if values is None:
        scanner.fail(f"the elements do not have the shape of {print_type(type)[:80]}", at)
    return Dense(type, values)


def _fills(body: str, found: int, type: Tensor, count: int) -> bool:
    if found != count or not count:
        return found == count
    layout = "x"
    for size in reversed(type.shape or ()):
        if len(layout) > len(body):
            return False
        layout = f"[{','.join([layout] * (size or 0))}]"
    return "".join(_ITEM.sub("x", body).split()) == layout


def _to_bytes(scanner: Scanner, text: str, at: int) -> bytes:
    if len(text) % 2 or not _HEXADECIMAL.fullmatch(text):
        scanner.fail("expected a string of hexadecimal bytes", at)
    return bytes.fromhex(text[2:])


def _unpack_inline(data: bytes, element: str, count: int) -> tuple[Number, ...] | None:
    # Up to release 22 an inline i1 takes a bit; later it takes a byte.
    if element == "i1" and len(data) == (count + 7) // 8:
        return tuple([data[index // 8] >> index % 8 & 1 for index in range(count)])
    width = byte_width(element)
    return unpack(data, element) if len(data) in (width, width * count) else None


def read_resource(scanner: Scanner) -> Attribute:
    """Reads what follows `dense_resource`."""
    at = scanner.position
    scanner.expect("<")
    name = scanner.name()
    scanner.expect(">")
    scanner.expect(":")
    type = read_type(scanner)
    if (name, type) not in scanner.resources:
        without_blob = Raw(f"dense_resource<{print_name(name)}> : {print_type(type)}")
        scanner.resources[name, type] = _load(scanner, name, type, at) or without_blob
    return scanner.resources[name, type]


def _load(scanner: Scanner, name: str, type: Type, at: int) -> Dense | None:
    if scanner.blobs is None:
        scanner.blobs = dict(_BLOB.findall(scanner.text.partition("{-#")[2]))
    blob = scanner.blobs.get(name)
    if not (blob and isinstance(type, Tensor) and type.is_static and is_modelled(type.element)):
        return None
    scanner.grow(len(blob))
    data = _to_bytes(scanner, blob, at)[_ALIGNMENT_BYTES:]
    count, width = _count(scanner, type, at), byte_width(type.element)
    if len(data) != count * width:
        return None
    is_splat = data == data[:width] * count
    return Dense(type, unpack(data[:width] if is_splat else data, type.element), resource=True)
