"""The custom syntax of TOSA, in every release that has one."""

from ir.attributes import Attribute, Enum, Scalar, TypeAttr
from ir.program import Block, Op
from ir.syntax.attributes import (
    ENUM_CASE,
    ENUM_KINDS,
    read_attribute,
    read_dictionary,
    read_optional_dictionary,
    read_symbol,
    read_typed_value,
    to_array,
)
from ir.syntax.numbers import NUMBER, to_numbers
from ir.syntax.reader import NAME, Parts, Reader, Use
from ir.syntax.scanner import WORD, Scanner
from ir.syntax.types import read_result_types, read_signature, read_type, read_type_list
from ir.types import Tensor, Type
from ir.variables import split_type
from ir.verbatim import UNKNOWN_TYPE


def read_plain(reader: Reader, name: str) -> Parts:
    """`tosa.concat %a, %b {axis = 0 : i32} : ...`, which after release 22 has `axis(0)`."""
    scanner = reader.scanner
    uses = reader.uses()
    attributes: dict[str, Attribute] = {}
    while key := scanner.match(WORD):
        attributes[key[0]] = _read_clause(scanner, key[0])
    attributes |= read_optional_dictionary(scanner)
    scanner.expect(":")
    inputs, results = read_signature(scanner)
    return Parts(name, reader.resolve(uses, inputs), results, attributes)


def _read_clause(scanner: Scanner, key: str) -> Attribute:
    if scanner.accept("<"):
        case = scanner.take(ENUM_CASE, "the name of a case")[0]
        scanner.expect(">")
        return Enum(ENUM_KINDS.get(key, key), case)
    scanner.expect("(")
    at = scanner.position
    value: Attribute
    if scanner.at("["):
        value = to_array(scanner, scanner.bracketed()[1:-1], "i32" if key == "perms" else "i64", at)
    elif key == "axis":
        literal = scanner.take(NUMBER, "an axis")[0]
        value = Scalar(to_numbers(scanner, [literal], "i32", at)[0], "i32")
    else:
        value = read_attribute(scanner)
    scanner.expect(")")
    return value


def read_bindings(reader: Reader) -> list[tuple[Use, Use]]:
    """`(%inner = %outer, ...)`, if it is there."""
    scanner = reader.scanner
    bindings = []
    if scanner.accept("("):
        for _ in scanner.items(")"):
            inner = scanner.take(NAME, "an argument's name")
            scanner.expect("=")
            bindings.append(((inner[0], inner.start()), reader.use()))
    return bindings


def read_cond_if(reader: Reader, name: str) -> Parts:
    scanner = reader.scanner
    uses = [reader.use(), *(outer for _, outer in read_bindings(reader))]
    types: tuple[Type, ...] = (UNKNOWN_TYPE,)
    if scanner.accept(":"):  # from release 22
        types = (read_type(scanner), *(read_type_list(scanner) if scanner.at("(") else ()))
    operands = reader.resolve(uses, types)
    results = read_result_types(scanner) if scanner.accept("->") else ()
    regions = [reader.region()]
    regions.append(reader.region() if scanner.accept_word("else") else Block((), ()))
    if not results:
        regions = [_with_yield(region) for region in regions]
    return Parts(name, operands, results, read_optional_dictionary(scanner), tuple(regions))


def _with_yield(block: Block) -> Block:
    if block.ops and block.ops[-1].name == "tosa.yield":
        return block
    return Block(block.arguments, (*block.ops, Op("tosa.yield", (), (), {})))


def read_while_loop(reader: Reader, name: str) -> Parts:
    scanner = reader.scanner
    bindings = read_bindings(reader)
    scanner.expect(":")
    inputs, results = read_signature(scanner)
    operands = reader.resolve([outer for _, outer in bindings], inputs)
    pairs = zip(bindings, inputs, strict=True)
    condition = reader.region([(inner, type, at) for ((inner, at), _), type in pairs])
    scanner.expect("do")
    body = reader.region()
    attributes = read_dictionary(scanner) if scanner.accept_word("attributes") else {}
    return Parts(name, operands, results, attributes, (condition, body))


def read_variable(reader: Reader, name: str) -> Parts:
    """The text is the same in every release, and is read into the attributes of the newest."""
    scanner = reader.scanner
    attributes: dict[str, Attribute] = {"sym_name": read_symbol(scanner)}
    attributes |= read_optional_dictionary(scanner)
    at = scanner.position
    if scanner.accept("="):
        attributes["initial_value"], type = read_typed_value(scanner)
    else:
        scanner.expect(":")
        type = read_type(scanner)
    if not isinstance(type, Tensor):
        scanner.fail("a variable must be a tensor", at)
    if type.shape is None:  # It is for the verifier to miss the shape.
        return Parts(name, (), (), attributes | {"type": TypeAttr(type.element)})
    return Parts(name, (), (), attributes | split_type(type.shape, type.element))


def read_variable_access(reader: Reader, name: str) -> Parts:
    scanner = reader.scanner
    attributes: dict[str, Attribute] = {"name": read_symbol(scanner)}
    attributes |= read_optional_dictionary(scanner)
    uses = []
    if name.endswith("write"):
        scanner.expect(",")
        uses.append(reader.use())
    scanner.expect(":")
    types = (read_type(scanner),)
    if uses:
        return Parts(name, reader.resolve(uses, types), (), attributes)
    return Parts(name, (), types, attributes)
