"""Reads attributes and dictionaries of them."""

import re
from functools import lru_cache

from ir.attributes import Array, Attribute, Dense, Enum, Raw, Scalar, TypeAttr
from ir.elements import describe
from ir.literals import print_name, print_type, quote
from ir.syntax.numbers import (
    NUMBER,
    is_modelled,
    read_dense_body,
    read_resource,
    to_dense,
    to_numbers,
)
from ir.syntax.scanner import WORD, Scanner, read_alone
from ir.syntax.types import TYPE_START, read_type
from ir.types import Type

# The kind of enumeration that each key holds. Custom syntax leaves it out.
ENUM_KINDS = {
    "block_size": "block_size",
    "mode": "resize_mode",
    "nan_mode": "nan_mode",
    "rounding_mode": "rounding_mode",
}
ENUM_CASE = re.compile(r"[A-Z][A-Z0-9_]*+")

# Defaults that the generic form shows and the custom form does not.
_DEFAULTS = {
    "fastmath": Raw("#arith.fastmath<none>"),
    "overflowFlags": Raw("#arith.overflow<none>"),
}
_BRACKETED_WORDS = frozenset({"affine_map", "affine_set", "sparse", "strided", "distinct"})
_FLAT_DICTIONARY = re.compile(r"\{[^{}\n]{0,1000}+\}")
_DIALECT_NAME = re.compile(r"#[A-Za-z_][\w$.-]*+")
_ENUM = re.compile(r"#tosa\.(\w++)<\s*+(\w++)\s*+>")
_INTEGER_LISTS = re.compile(r"[][, 0-9-]*+")


def read_dictionary(scanner: Scanner) -> dict[str, Attribute]:
    flat = _FLAT_DICTIONARY.match(scanner.text, scanner.position)
    if flat and (entries := flat_dictionary(flat[0])) is not None:
        scanner.move(flat.end())
        return entries.copy()
    return _read_entries(scanner)


def read_optional_dictionary(scanner: Scanner) -> dict[str, Attribute]:
    return read_dictionary(scanner) if scanner.at("{") and not scanner.at("{-#") else {}


@lru_cache(maxsize=4096)
def flat_dictionary(text: str) -> dict[str, Attribute] | None:
    return read_alone(_read_entries, text)


def _read_entries(scanner: Scanner) -> dict[str, Attribute]:
    entries: dict[str, Attribute] = {}
    scanner.expect("{")
    for _ in scanner.items("}"):
        at = scanner.position
        key = scanner.name()
        if key in entries:
            scanner.fail(f"the attribute {key[:40]!a} is given twice", at)
        if not key or key.startswith("<"):
            scanner.fail(f"{key[:40]!a} cannot name an attribute", at)
        if not scanner.accept("="):
            entries[key] = Raw("")
        elif key in ENUM_KINDS and (case := scanner.match(ENUM_CASE)):
            entries[key] = Enum(ENUM_KINDS[key], case[0])
            _read_type_suffix(scanner)
        else:
            entries[key] = read_attribute(scanner)
        if key in _DEFAULTS and entries[key] == _DEFAULTS[key]:
            del entries[key]
    return entries


def read_symbol(scanner: Scanner) -> str:
    scanner.expect("@")
    return scanner.name()


def read_attribute(scanner: Scanner) -> Attribute:
    at = scanner.position
    if scanner.accept_word("dense"):
        body = read_dense_body(scanner)
        scanner.expect(":")
        return to_dense(scanner, body, read_type(scanner), at)
    if scanner.accept_word("array"):
        return _read_array(scanner)
    if number := scanner.match(NUMBER):
        return _read_scalar(scanner, number[0], at)
    if scanner.at('"'):
        text = scanner.string()
        return Raw(quote(text) + suffix) if (suffix := _read_type_suffix(scanner)) else text
    if scanner.at("#"):
        return _read_dialect_attribute(scanner)
    if scanner.at(("[", "{")):
        text = scanner.bracketed()
        is_lists = _INTEGER_LISTS.fullmatch(text)
        return Raw(text.replace(" ", "").replace(",", ", ") if is_lists else text)
    if scanner.at("@"):
        path = [read_symbol(scanner)]
        while scanner.accept("::"):
            path.append(read_symbol(scanner))
        return Raw("::".join(f"@{print_name(name)}" for name in path))
    if scanner.peek(TYPE_START):
        return TypeAttr(read_type(scanner))
    return _read_keyword_attribute(scanner)


def read_typed_value(scanner: Scanner) -> tuple[Attribute, Type]:
    at = scanner.position
    value = read_attribute(scanner)
    if isinstance(value, Dense):
        return value, value.type
    if isinstance(value, Scalar):
        return value, value.element
    if isinstance(value, bool):
        return value, "i1"
    type = read_alone(read_type, value.text.rpartition(" : ")[2] if isinstance(value, Raw) else "")
    return value, type or scanner.fail("expected a value with a type", at)


def _read_keyword_attribute(scanner: Scanner) -> Attribute:
    word = scanner.peek(WORD)
    if word in ("true", "false", "unit"):
        scanner.expect(word)
        return Raw("") if word == "unit" else word == "true"
    if word == "loc":
        scanner.skip_location()
        return Raw("loc(unknown)")
    if scanner.accept_word("dense_resource"):
        return read_resource(scanner)
    if word not in _BRACKETED_WORDS:
        scanner.expected("an attribute")
    scanner.expect(word)
    text = word + scanner.bracketed() + (scanner.bracketed() if word == "distinct" else "")
    return Raw(text + _read_type_suffix(scanner))


def _read_type_suffix(scanner: Scanner) -> str:
    return f" : {print_type(read_type(scanner))}" if scanner.accept(":") else ""


def _read_scalar(scanner: Scanner, literal: str, at: int) -> Attribute:
    default = "f64" if "." in literal else "i64"
    element = print_type(read_type(scanner)) if scanner.accept(":") else default
    if not is_modelled(element):
        return Raw(f"{literal} : {element}")
    return Scalar(to_numbers(scanner, [literal], element, at)[0], element)


def _read_array(scanner: Scanner) -> Attribute:
    at = scanner.position
    body = read_dense_body(scanner)
    element, colon, items = body.partition(":")
    if describe(element.strip()).kind not in ("int", "unsigned"):
        return Raw(f"array<{body}>")
    return to_array(scanner, items if colon else "", element.strip(), at)


def to_array(scanner: Scanner, items: str, element: str, at: int) -> Array:
    literals = [item.strip() for item in items.split(",")] if items.strip() else []
    return Array(tuple(map(int, to_numbers(scanner, literals, element, at))), element)


def _read_dialect_attribute(scanner: Scanner) -> Attribute:
    if enum := scanner.match(_ENUM):
        _read_type_suffix(scanner)
        return Enum(enum[1], enum[2])
    at = scanner.position
    name = scanner.take(_DIALECT_NAME, "an attribute")[0]
    if scanner.at("<"):
        return Raw(name + scanner.bracketed() + _read_type_suffix(scanner))
    return Raw(name) if "." in name else scanner.alias(name, at)
