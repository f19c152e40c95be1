"""Reads regions, blocks and operations in the generic form."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from ir.attributes import Attribute, Raw, TypeAttr
from ir.limits import MAX_NESTING
from ir.printer import implied_type
from ir.program import Block, Op, Value
from ir.syntax.attributes import flat_dictionary, read_dictionary, read_optional_dictionary
from ir.syntax.scanner import SPACE, SUFFIX, WORD, Scanner, read_alone
from ir.syntax.scopes import ISOLATED, Scope
from ir.syntax.types import Signature, read_signature, read_type, same_type
from ir.types import Type
from ir.verbatim import SUCCESSORS, UNKNOWN_TYPE

NAME = re.compile(f"%{SUFFIX}")
USE = re.compile(f"%{SUFFIX}(?:#[0-9]++)?")
_RESULT = re.compile(rf"(%{SUFFIX})(?:\s*+:\s*+([1-9][0-9]{{0,5}})\b)?")
_LABEL = re.compile(rf"\^{SUFFIX}")
_GENERIC_NAME = re.compile(r'"([A-Za-z_][\w$.-]*+)"', re.ASCII)
_USES = rf"(?:{USE.pattern}(?:, {USE.pattern})*+)?+"
# An operation with at most one result and no region, on one line and spaced as MLIR prints it.
_ONE_LINE = re.compile(
    rf'(?:(%{SUFFIX}) = )?(?:"([a-z]++\.[a-z_0-9.]++)"\(({_USES})\)'
    rf"|(tosa\.(?!cond_if|while_loop|yield|variable)[a-z_0-9]++) ({_USES}))"
    rf"([^\n]{{0,1500}}+)(?<!\{{)\n{SPACE}"
)
# The lines around the region of a module or a function, as MLIR prints them.
_OPENING = re.compile(r'"(builtin\.module|func\.func)"\(\) (?:<(\{[^{}\n]{0,1000}+\})> )?\((?=\{)')
_CLOSING = re.compile(r"\) : \(\) -> \(\)")
_ONE_LINE_ARGUMENTS = re.compile(r"\([^()\n]{0,1000}+\)")
_VALUE_SIZE = 256  # roughly, in bytes

# A value's name in the text, and its position.
Use: TypeAlias = tuple[str, int]
Argument: TypeAlias = tuple[str, Type, int]


class Parts(NamedTuple):
    """An operation whose results have no names yet. Their types are None if it does not say."""

    name: str
    operands: tuple[Value, ...]
    result_types: tuple[Type, ...] | None
    attributes: dict[str, Attribute]
    regions: tuple[Block, ...] = ()


def _read_tail(scanner: Scanner) -> tuple[dict[str, Attribute], Signature]:
    attributes = _read_properties(scanner) | read_optional_dictionary(scanner)
    scanner.expect(":")
    signature = read_signature(scanner)
    scanner.skip_location()
    return attributes, signature


@lru_cache(maxsize=8192)
def _tail(text: str) -> tuple[dict[str, Attribute], Signature] | None:
    return read_alone(_read_tail, text)


def read_argument(scanner: Scanner) -> Argument:
    name = scanner.take(NAME, "an argument's name")
    scanner.expect(":")
    return name[0], read_type(scanner), name.start()


def _read_block_arguments(scanner: Scanner) -> list[Argument]:
    arguments = []
    scanner.expect("(")
    for _ in scanner.items(")"):
        arguments.append(read_argument(scanner))
        scanner.skip_location()
    return arguments


@lru_cache(maxsize=4096)
def _block_arguments(text: str) -> list[Argument] | None:
    return read_alone(_read_block_arguments, text)


def _read_properties(scanner: Scanner) -> dict[str, Attribute]:
    if not scanner.accept("<"):
        return {}
    properties = read_dictionary(scanner)
    scanner.expect(">")
    return properties


def drop_implied_type(attributes: dict[str, Attribute], regions: Sequence[Block]) -> None:
    stated = attributes.get("function_type")
    has_body = regions and regions[0].ops
    if has_body and isinstance(stated, TypeAttr):
        implied = implied_type(regions[0])
        if same_type(stated.type, implied.type):
            del attributes["function_type"]


class Reader:
    def __init__(self, scanner: Scanner, read_custom: Callable[["Reader", str], Parts]) -> None:
        self.scanner = scanner
        self.scope = Scope(scanner)
        self.depth = 0
        self._read_custom = read_custom

    def operation(self) -> Op:
        scanner = self.scanner
        at, line = scanner.position, scanner.line()
        if (match := _OPENING.match(scanner.text, at)) and (op := self._container(match, line)):
            return op
        if (match := _ONE_LINE.match(scanner.text, at)) and (op := self._one_line(match, line)):
            scanner.skip_location()
            return op
        groups = self._result_groups()
        parts = self._generic() if scanner.at('"') else self._read_custom(self, scanner.peek(WORD))
        scanner.skip_location()
        name, operands, types, attributes, regions = parts
        named = sum([size for _, size in groups])
        if types is None:
            scanner.grow(_VALUE_SIZE * named)
            types = (UNKNOWN_TYPE,) * named
        if groups and named != len(types):
            scanner.fail(f"{name} has {len(types)} results, but {named} are named", at)
        if groups:
            names = [f"{stem}#{n}" if n else stem for stem, size in groups for n in range(size)]
            results = [self.scope.define(n, t, at) for n, t in zip(names, types, strict=True)]
        else:
            results = [Value(self.scope.claim("%unused"), type) for type in types]
        return Op(name, operands, tuple(results), attributes, regions, line)

    def _one_line(self, match: re.Match[str], line: int) -> Op | None:
        result, name, uses, custom_name, custom_uses, text = match.groups()
        tail = _tail(text)
        if tail is None:
            return None
        if name is None:
            name, uses = custom_name, custom_uses
        attributes, (inputs, outputs) = tail
        names = uses.split(", ") if uses else ()
        if len(names) != len(inputs) or len(outputs) != (result is not None):
            return None
        at, scope = match.start(), self.scope
        operands = tuple(map(scope.use, names, inputs, [at] * len(inputs))) if uses else ()
        results = (scope.define(result, outputs[0], at),) if result else ()
        self.scanner.position = match.end()
        return Op(name, operands, results, attributes.copy(), (), line)

    def _container(self, match: re.Match[str], line: int) -> Op | None:
        scanner, name = self.scanner, match[1]
        properties = flat_dictionary(match[2]) if match[2] else {}
        if properties is None:
            return None
        scanner.position = match.end()
        regions = (self.region(isolated=True),)
        attributes = properties.copy()
        if not scanner.match(_CLOSING):
            scanner.expect(")")
            attributes |= read_optional_dictionary(scanner)
            scanner.expect(":")
            if read_signature(scanner) != ((), ()):
                scanner.fail(f"{name} has no operands or results", match.start())
        scanner.skip_location()
        drop_implied_type(attributes, regions)
        return Op(name, (), (), attributes, regions, line)

    def _result_groups(self) -> list[tuple[str, int]]:
        scanner = self.scanner
        if not scanner.at("%"):
            return []
        matches = [scanner.take(_RESULT, "a value's name") for _ in scanner.items("=")]
        return [(match[1], int(match[2] or 1)) for match in matches]

    def _generic(self) -> Parts:
        scanner = self.scanner
        name = scanner.take(_GENERIC_NAME, "an operation's name")[1]
        uses = self.bracketed_uses("(", ")")
        attributes: dict[str, Attribute] = {}
        if scanner.accept("["):
            labels = [scanner.take(_LABEL, "a block's name")[0] for _ in scanner.items("]")]
            attributes[SUCCESSORS] = Raw(f"[{', '.join(labels)}]")
        attributes |= _read_properties(scanner)
        regions = []
        if scanner.accept("("):
            for _ in scanner.items(")"):
                regions.append(self.region(isolated=name in ISOLATED))
        attributes |= read_optional_dictionary(scanner)
        if name == "func.func":
            drop_implied_type(attributes, regions)
        scanner.expect(":")
        inputs, results = read_signature(scanner)
        return Parts(name, self.resolve(uses, inputs), results, attributes, tuple(regions))

    def use(self) -> Use:
        match = self.scanner.take(USE, "a value")
        return match[0], match.start()

    def uses(self) -> list[Use]:
        """None or more, with commas and no brackets."""
        uses = [self.use()] if self.scanner.at("%") else []
        while uses and self.scanner.accept(","):
            uses.append(self.use())
        return uses

    def bracketed_uses(self, opener: str, closer: str) -> list[Use]:
        self.scanner.expect(opener)
        return [self.use() for _ in self.scanner.items(closer)]

    def resolve(self, uses: Sequence[Use], types: Sequence[Type]) -> tuple[Value, ...]:
        if len(uses) != len(types):
            at = uses[0][1] if uses else None
            self.scanner.fail(f"{len(uses)} operands are given {len(types)} types", at)
        pairs = zip(uses, types, strict=True)
        return tuple([self.scope.use(name, type, at) for (name, at), type in pairs])

    def region(self, arguments: Sequence[Argument] = (), isolated: bool = False) -> Block:
        scanner, outer = self.scanner, self.scope
        self.depth += 1
        if self.depth > MAX_NESTING:
            scanner.fail(f"regions nest deeper than {MAX_NESTING}")
        scanner.expect("{")
        scope = self.scope = Scope(scanner) if isolated else outer
        scope.enter_region()
        values = tuple([scope.define(*argument) for argument in arguments])
        ops: list[Op] = []
        if not arguments and scanner.at("^"):
            entry = self._label()
            values = entry.results
            if not values and scanner.at(("}", "^")):
                ops.append(entry)  # or nothing would show that there is a block
        text = scanner.text
        while (first := text[scanner.position : scanner.position + 1]) != "}":
            if not first:
                scanner.expected("'}'")
            ops.append(self._label() if first == "^" else self.operation())
        scanner.move(scanner.position + 1)
        scope.leave_region()
        self.scope = outer
        self.depth -= 1
        block = Block(values, tuple(ops))
        return scope.finish(block) if isolated else block

    def _label(self) -> Op:
        scanner = self.scanner
        line = scanner.line()
        self.scope.start_block()
        name = scanner.take(_LABEL, "a block's name")[0]
        at = scanner.position
        text = scanner.peek(_ONE_LINE_ARGUMENTS)
        if arguments := _block_arguments(text):
            scanner.move(at + len(text))
        else:
            arguments = _read_block_arguments(scanner) if scanner.at("(") else []
        values = [self.scope.define(value, type, at) for value, type, _ in arguments]
        scanner.expect(":")
        return Op(name, (), tuple(values), {}, (), line)
