"""Reads types."""

import re
from functools import lru_cache
from typing import TypeAlias

from ir.attributes import TypeAttr
from ir.limits import MAX_RANK
from ir.literals import print_function_type, print_type
from ir.syntax.scanner import Scanner, read_alone
from ir.types import Shape, ShapeType, Tensor, Type

Signature: TypeAlias = tuple[tuple[Type, ...], tuple[Type, ...]]

_SCALAR = r"(?:[su]?i[0-9]{1,8}|index|none|bf16|tf32|f(?:16|32|64|80|128)|f[468]E\dM\d[A-Z0-9]*+)"
TYPE_START = re.compile(rf"[!(]|(?:{_SCALAR}|tensor|vector|memref|complex|tuple)\b")
_SCALAR_TYPE = re.compile(rf"{_SCALAR}\b")
_NAMED_TYPE = re.compile(r"(?:vector|memref|complex|tuple)\b|![A-Za-z_][\w$.-]*+")
_PLAIN_TYPE = re.compile(r"tensor<[\w?*]{1,200}+>")
_SIZE = re.compile(r"([0-9]++|\?)\s*+x")
_UNRANKED = re.compile(r"\*\s*+x")
_SHAPE_TYPE = re.compile(r"!tosa\.shape< ?([0-9]{1,10}) ?>")
_DECIMAL = re.compile(r"(?<![\w.])\d++\.\d*+(?:[eE][-+]?\d++)?")
_IMPLIED = re.compile(r"\s|:\s?0(?=\s?[>,}])|<-128:127>|<0:255>|<-32768:32767>")


def read_type(scanner: Scanner) -> Type:
    plain = _PLAIN_TYPE.match(scanner.text, scanner.position)
    if plain and (tensor := _plain_tensor(plain[0])):
        scanner.move(plain.end())
        return tensor
    if scanner.at("tensor"):
        return _read_tensor(scanner)
    if scanner.at("("):
        inputs, results = read_signature(scanner)
        return print_function_type(inputs, results)
    return _read_element(scanner)


def read_types(scanner: Scanner) -> tuple[Type, ...]:
    """One or more, with commas and no brackets."""
    types = [read_type(scanner)]
    while scanner.accept(","):
        types.append(read_type(scanner))
    return tuple(types)


def read_type_list(scanner: Scanner) -> tuple[Type, ...]:
    scanner.expect("(")
    return tuple([_read_member(scanner) for _ in scanner.items(")")])


def read_result_types(scanner: Scanner) -> tuple[Type, ...]:
    return read_type_list(scanner) if scanner.at("(") else (read_type(scanner),)


def read_signature(scanner: Scanner) -> Signature:
    inputs = read_type_list(scanner)
    scanner.expect("->")
    return inputs, read_result_types(scanner)


def same_type(first: Type, second: Type) -> bool:
    """Types that are kept as text can be spelled in several ways."""
    return first == second or _plainest(first) == _plainest(second)


@lru_cache(maxsize=64)
def _plainest(type: Type) -> str:
    return _IMPLIED.sub("", _DECIMAL.sub(lambda match: repr(float(match[0])), print_type(type)))


def _read_member(scanner: Scanner) -> Type:
    """A function type within another is taken as text, so that reading needs no recursion."""
    if not scanner.at("("):
        return read_type(scanner)
    inputs = scanner.bracketed()
    scanner.expect("->")
    results = scanner.bracketed() if scanner.at("(") else print_type(read_type(scanner))
    return f"{inputs} -> {results}"


@lru_cache(maxsize=16384)
def _plain_tensor(text: str) -> Type | None:
    return read_alone(_read_tensor, text)


def _read_tensor(scanner: Scanner) -> Type:
    scanner.expect("tensor")
    opener = scanner.position
    scanner.expect("<")
    shape = None if scanner.match(_UNRANKED) else _read_shape(scanner)
    element = print_type(_read_element(scanner))
    if scanner.at(","):  # an encoding
        scanner.move(opener)
        return "tensor" + scanner.bracketed()
    scanner.expect(">")
    return Tensor(shape, element)


def _read_shape(scanner: Scanner) -> Shape:
    sizes: list[int | None] = []
    while match := scanner.match(_SIZE):
        size = match[1]
        if size != "?" and (len(size) > 19 or int(size) >= 2**63):
            scanner.fail("a size does not fit in 64 bits", match.start())
        if len(sizes) == MAX_RANK:
            scanner.fail(f"a rank is above {MAX_RANK}", match.start())
        sizes.append(None if size == "?" else int(size))
    return tuple(sizes)


def _read_element(scanner: Scanner) -> Type:
    if match := scanner.match(_SCALAR_TYPE):
        return match[0]
    match = scanner.take(_NAMED_TYPE, "a type")
    text = match[0]
    if scanner.at("<") or not text.startswith("!"):
        text += scanner.bracketed() if scanner.at("<") else scanner.expected("'<'")
    elif "." not in text:
        alias = scanner.alias(text, match.start())
        assert isinstance(alias, TypeAttr)
        scanner.grow(len(print_type(alias.type)))
        return alias.type
    shape = _SHAPE_TYPE.fullmatch(text)
    return ShapeType(int(shape[1])) if shape else text
