"""Reads MLIR text, generic or custom, into a program exactly as it is written."""

import re

from ir.attributes import TypeAttr
from ir.chunks import split_chunks, split_modules
from ir.limits import MAX_TEXT_SIZE
from ir.program import Block, Op, Program
from ir.syntax.attributes import read_attribute
from ir.syntax.custom import read_custom
from ir.syntax.reader import Reader
from ir.syntax.scanner import STRING, ParseError, Scanner
from ir.syntax.types import read_type
from ir.verbatim import is_label

__all__ = ["ParseError", "parse", "split_chunks", "split_modules"]

_ALIAS = re.compile(r"[#!][A-Za-z_][\w$-]*+")
_TRAILER = re.compile(rf'\{{-#(?:[^"#]++|{STRING}|#(?!-\}}))*+#-\}}')


def parse(text: str, source: str = "<input>", first_line: int = 1) -> Program:
    """One outermost module is unwrapped, unless it has a name or attributes."""
    if len(text) > MAX_TEXT_SIZE:
        message = f"the text is larger than {MAX_TEXT_SIZE >> 20} MiB"
        raise ParseError(f"{source}:{first_line}:1: {message}", first_line)
    scanner = Scanner(text, source, first_line)
    reader = Reader(scanner, read_custom)
    reader.scope.enter_region()
    ops: list[Op] = []
    while not scanner.at_end():
        if not scanner.at(("#", "!", "{-#")):
            ops.append(reader.operation())
        elif scanner.at("{"):
            scanner.take(_TRAILER, "a trailer that ends with '#-}'")
        else:
            _define_alias(scanner)
    return Program(_unwrap(reader.scope.finish(Block((), tuple(ops))).ops))


def _define_alias(scanner: Scanner) -> None:
    match = scanner.take(_ALIAS, "an operation or an alias")
    name = match[0]
    if name in scanner.aliases:
        scanner.fail(f"redefinition of the alias {name[:40]}", match.start())
    scanner.expect("=")
    is_type = name.startswith("!")
    scanner.aliases[name] = TypeAttr(read_type(scanner)) if is_type else read_attribute(scanner)


def _unwrap(ops: tuple[Op, ...]) -> tuple[Op, ...]:
    match ops:
        case (Op("builtin.module", (), (), attributes, (Block((), body),)),) if not attributes:
            return () if len(body) == 1 and is_label(body[0]) else body
    return ops
