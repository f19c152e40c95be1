"""The custom syntax of `scf.for`, `scf.if` and `arith.select`."""

from ir.attributes import Attribute, Raw
from ir.program import Block, Op
from ir.syntax.attributes import read_optional_dictionary
from ir.syntax.custom_tosa import read_bindings
from ir.syntax.reader import NAME, Parts, Reader
from ir.syntax.types import read_result_types, read_type, read_types


def read_for(reader: Reader, name: str) -> Parts:
    """`scf.for %i = %lower to %upper step %step iter_args(%inner = %outer) -> (type) {...}`"""
    scanner = reader.scanner
    attributes: dict[str, Attribute] = {}
    if scanner.accept_word("unsigned"):
        attributes["unsignedCmp"] = Raw("unit")
    counter, uses = scanner.take(NAME, "the loop's counter"), []
    for word in ("=", "to", "step"):
        scanner.expect(word)
        uses.append(reader.use())
    bindings = read_bindings(reader) if scanner.accept_word("iter_args") else []
    results = read_result_types(scanner) if scanner.accept("->") else ()
    counted = read_type(scanner) if scanner.accept(":") else "index"
    operands = reader.resolve(uses + [outer for _, outer in bindings], [counted] * 3 + [*results])
    carried = [(inner, type, at) for ((inner, at), _), type in zip(bindings, results, strict=True)]
    body = _with_yield(reader.region([(counter[0], counted, counter.start()), *carried]))
    return Parts(name, operands, results, attributes | read_optional_dictionary(scanner), (body,))


def read_if(reader: Reader, name: str) -> Parts:
    scanner = reader.scanner
    operands = reader.resolve([reader.use()], ["i1"])
    results = read_result_types(scanner) if scanner.accept("->") else ()
    then = _with_yield(reader.region())
    otherwise = _with_yield(reader.region() if scanner.accept_word("else") else Block((), ()))
    return Parts(name, operands, results, read_optional_dictionary(scanner), (then, otherwise))


def _with_yield(block: Block) -> Block:
    """A yield of nothing may be left out."""
    if block.ops and block.ops[-1].name == "scf.yield":
        return block
    return Block(block.arguments, (*block.ops, Op("scf.yield", (), (), {})))


def read_select(reader: Reader, name: str) -> Parts:
    """`arith.select %c, %a, %b : type`, with the condition's type first unless it is i1."""
    uses = reader.uses()
    attributes = read_optional_dictionary(reader.scanner)
    reader.scanner.expect(":")
    *condition, type = read_types(reader.scanner)
    return Parts(
        name, reader.resolve(uses, [*(condition or ["i1"]), type, type]), (type,), attributes
    )
