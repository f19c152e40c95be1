"""One chunk of a report: its text, the program in it, and where each operation came from."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ir.parser import ParseError, parse
from ir.program import Op, Program, walk
from ir.spelling import lift
from ir.verbatim import SYNTAX
from oracles.driver.compiler import Compiler
from oracles.driver.outcomes import Accepted, Crashed, Exceeded, outcome_of
from oracles.observe import GENERIC

_ALIAS = re.compile(r"#[A-Za-z_][\w$]*")
_IN_INPUT = re.compile(r'loc\("<stdin>":(\d+):\d+\)')
_LONGEST_LOCATION = 300


@dataclass(frozen=True)
class Source:
    file: Path
    text: str
    first_line: int
    program: Program  # in the form of TOSA 1.0; empty for a text that only crashes a parser
    reprinted: str | None = None  # what `program` was read from, if a compiler had to print it

    def place_of(self, op: Op) -> str:
        """Such as `model.mlir:12: tosa.cast loc("net/block3")`."""
        text = self.reprinted or self.text
        index = op.line - (1 if self.reprinted else self.first_line)
        location, line = _location(text, index), None if self.reprinted else op.line
        if self.reprinted and (own := _IN_INPUT.fullmatch(location)):
            location, line = "", self.first_line + int(own[1]) - 1
        return f"{self.file}{f':{line}' if line else ''}: {op.name} {location}".rstrip()


def read_source(text: str, file: Path, first_line: int, compiler: Compiler) -> Source | None:
    """None for a chunk of comments. Raises ParseError, unless the text crashes the compiler."""
    try:
        program = parse(text, str(file), first_line)
        if not program.ops:
            return None
        if not any(SYNTAX in op.attributes for op in walk(program.ops)):
            return Source(file, text, first_line, lift(program))
        problem = None
    except ParseError as error:
        program, problem = Program(()), error
    # The compiler knows other dialects' syntax, and can put it in the generic form.
    flags = [*GENERIC, "--allow-unregistered-dialect", "--mlir-print-debuginfo"]
    flags += ["--mlir-print-local-scope"] * ("dialect_resources" not in text)  # It drops those.
    outcome = outcome_of(compiler.run(flags, text))
    if isinstance(outcome, Accepted):
        with suppress(ParseError):
            return Source(file, text, first_line, lift(parse(outcome.output)), outcome.output)
    if problem and not isinstance(outcome, Crashed | Exceeded):
        raise problem
    return Source(file, text, first_line, lift(program))


def _location(text: str, index: int) -> str:
    """The location at the end of a line, with its aliases written out."""
    line = "".join(text.split("\n", index + 1)[index : index + 1]) if index >= 0 else ""
    _, found, rest = line.rpartition(" loc(")
    location = f"loc({rest.rstrip()}" if found else ""
    aliases = dict(re.findall(r"^(#[\w$]+) = loc\((.*)\)$", text, re.M)) if "#" in location else {}
    for _ in aliases:
        expanded = _ALIAS.sub(lambda alias: aliases.get(alias[0], alias[0]), location)
        if expanded == location or len(expanded) > _LONGEST_LOCATION:
            return expanded[:_LONGEST_LOCATION]
        location = expanded
    return location[:_LONGEST_LOCATION]
