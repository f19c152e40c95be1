"""The custom syntax of modules, functions, and the arith and tensor operations around TOSA."""

from ir.attributes import Array, Attribute, Raw, TypeAttr
from ir.literals import print_function_type
from ir.program import Block, Op
from ir.syntax.attributes import (
    read_attribute,
    read_dictionary,
    read_optional_dictionary,
    read_symbol,
    read_typed_value,
)
from ir.syntax.numbers import NUMBER, to_numbers
from ir.syntax.reader import Argument, Parts, Reader, Use, drop_implied_type, read_argument
from ir.syntax.scanner import WORD, Scanner
from ir.syntax.types import read_signature, read_type, read_types
from ir.types import Tensor, Type

_DYNAMIC = -(2**63)
_FLAGS = {"overflow": "overflowFlags", "fastmath": "fastmath"}


def _read_extra_attributes(scanner: Scanner) -> dict[str, Attribute]:
    return read_dictionary(scanner) if scanner.accept_word("attributes") else {}


def read_module(reader: Reader, name: str) -> Parts:
    scanner = reader.scanner
    attributes: dict[str, Attribute] = {"sym_name": read_symbol(scanner)} if scanner.at("@") else {}
    attributes |= _read_extra_attributes(scanner)
    body = reader.region(isolated=True)
    if not body.ops:
        body = Block((), (Op("^bb0", (), (), {}),))
    return Parts("builtin.module", (), (), attributes, (body,))


def read_function(reader: Reader, name: str) -> Parts:
    scanner = reader.scanner
    attributes: dict[str, Attribute] = {}
    if scanner.peek(WORD) in ("public", "private", "nested"):
        attributes["sym_visibility"] = scanner.name()
    attributes["sym_name"] = read_symbol(scanner)
    arguments: list[Argument] = []
    inputs = _read_signature_list(reader, "arg_attrs", attributes, arguments)
    results: list[Type] = []
    if scanner.accept("->"):
        if scanner.at("("):
            results = _read_signature_list(reader, "res_attrs", attributes, [])
        else:
            results = [read_type(scanner)]
    attributes["function_type"] = TypeAttr(print_function_type(inputs, results))
    attributes |= _read_extra_attributes(scanner)
    has_body = scanner.at("{") and not scanner.at("{-#")
    regions = (reader.region(arguments, isolated=True) if has_body else Block((), ()),)
    drop_implied_type(attributes, regions)
    return Parts(name, (), (), attributes, regions)


def _read_signature_list(
    reader: Reader, key: str, attributes: dict[str, Attribute], named: list[Argument]
) -> list[Type]:
    scanner = reader.scanner
    types, dictionaries = [], []
    scanner.expect("(")
    for _ in scanner.items(")"):
        if scanner.at("%"):
            named.append(read_argument(scanner))
            types.append(named[-1][1])
        else:
            types.append(read_type(scanner))
        dictionaries.append(scanner.bracketed() if scanner.at("{") else "{}")
        scanner.skip_location()
    if any(text != "{}" for text in dictionaries):
        attributes[key] = Raw(f"[{', '.join(dictionaries)}]")
    return types


def read_terminator(reader: Reader, name: str) -> Parts:
    scanner = reader.scanner
    attributes = read_optional_dictionary(scanner)
    uses = reader.uses()
    attributes |= read_optional_dictionary(scanner)
    if uses:
        scanner.expect(":")
    operands = reader.resolve(uses, read_types(scanner) if uses else ())
    return Parts("func.return" if name == "return" else name, operands, (), attributes)


def _read_to_colon(scanner: Scanner) -> dict[str, Attribute]:
    attributes = read_optional_dictionary(scanner)
    scanner.expect(":")
    return attributes


def read_call(reader: Reader, name: str) -> Parts:
    scanner = reader.scanner
    callee = read_attribute(scanner) if scanner.at("@") else scanner.expected("a function's name")
    uses = reader.bracketed_uses("(", ")")
    attributes = {"callee": callee} | _read_to_colon(scanner)
    inputs, results = read_signature(scanner)
    return Parts("func.call", reader.resolve(uses, inputs), results, attributes)


def read_constant(reader: Reader, name: str) -> Parts:
    attributes = read_optional_dictionary(reader.scanner)
    attributes["value"], type = read_typed_value(reader.scanner)
    return Parts(name, (), (type,), attributes)


def _read_flags(scanner: Scanner) -> dict[str, Attribute]:
    word = scanner.peek(WORD)
    if word not in _FLAGS:
        return {}
    scanner.expect(word)
    return {_FLAGS[word]: Raw(f"#arith.{word}{scanner.bracketed()}")}


def read_arithmetic(reader: Reader, name: str) -> Parts:
    """`arith.addi %a, %b : i32`"""
    uses = reader.uses()
    attributes = _read_flags(reader.scanner) | _read_to_colon(reader.scanner)
    type = read_type(reader.scanner)
    return Parts(name, reader.resolve(uses, [type] * len(uses)), (type,), attributes)


def _read_conversion(scanner: Scanner, word: str) -> tuple[Type, Type]:
    source = read_type(scanner)
    scanner.expect(word)
    return source, read_type(scanner)


def read_cast(reader: Reader, name: str) -> Parts:
    """`arith.extsi %a : i8 to i32`"""
    uses = [reader.use()]
    attributes = _read_flags(reader.scanner) | _read_to_colon(reader.scanner)
    source, result = _read_conversion(reader.scanner, "to")
    return Parts(name, reader.resolve(uses, [source]), (result,), attributes)


def _indexed(first: Type, uses: list[Use]) -> list[Type]:
    return [first, *["index"] * (len(uses) - 1)]


def read_reassociation(reader: Reader, name: str) -> Parts:
    scanner = reader.scanner
    uses = [reader.use()]
    attributes = {"reassociation": read_attribute(scanner)}
    if scanner.accept_word("output_shape"):
        sizes = []
        scanner.expect("[")
        for _ in scanner.items("]"):
            if size := scanner.match(NUMBER):
                sizes.append(int(to_numbers(scanner, [size[0]], "i64", size.start())[0]))
            else:
                sizes.append(_DYNAMIC)
                uses.append(reader.use())
        attributes["static_output_shape"] = Array(tuple(sizes))
    attributes |= _read_to_colon(scanner)
    source, result = _read_conversion(scanner, "into")
    return Parts(name, reader.resolve(uses, _indexed(source, uses)), (result,), attributes)


def read_reshape(reader: Reader, name: str) -> Parts:
    uses = [reader.use(), *reader.bracketed_uses("(", ")")]
    attributes = _read_to_colon(reader.scanner)
    inputs, results = read_signature(reader.scanner)
    return Parts(name, reader.resolve(uses, inputs), results, attributes)


def _read_tensor(scanner: Scanner) -> Tensor:
    at = scanner.position
    type = read_type(scanner)
    return type if isinstance(type, Tensor) else scanner.fail("expected a plain tensor type", at)


def read_from_elements(reader: Reader, name: str) -> Parts:
    uses = reader.uses()
    attributes = _read_to_colon(reader.scanner)
    type = _read_tensor(reader.scanner)
    return Parts(name, reader.resolve(uses, [type.element] * len(uses)), (type,), attributes)


def read_dim(reader: Reader, name: str) -> Parts:
    attributes = read_optional_dictionary(reader.scanner)
    uses = reader.uses()
    attributes |= _read_to_colon(reader.scanner)
    operands = reader.resolve(uses, [read_type(reader.scanner), "index"])
    return Parts(name, operands, ("index",), attributes)


def read_extract(reader: Reader, name: str) -> Parts:
    uses = [reader.use(), *reader.bracketed_uses("[", "]")]
    attributes = _read_to_colon(reader.scanner)
    type = _read_tensor(reader.scanner)
    return Parts(name, reader.resolve(uses, _indexed(type, uses)), (type.element,), attributes)


def read_empty(reader: Reader, name: str) -> Parts:
    uses = reader.bracketed_uses("(", ")")
    attributes = _read_to_colon(reader.scanner)
    operands = reader.resolve(uses, ["index"] * len(uses))
    return Parts(name, operands, (read_type(reader.scanner),), attributes)
