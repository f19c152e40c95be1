"""Judges programs by the TOSA specification, and infers shapes by the same rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ir.attributes import Attribute, Dense, TypeAttr
from ir.literals import print_type
from ir.program import CONSTANTS, TERMINATORS, Block, Op, Program, Value, walk
from ir.syntax.scanner import read_alone
from ir.syntax.types import read_signature
from ir.types import Shape, Tensor, Type
from oracles.spec.examination import apply_rules, examine
from oracles.spec.operators import OPERATORS
from oracles.spec.rules import Rule, Violation, require, restriction
from oracles.spec.signatures import DRAFT_ELEMENTS
from oracles.spec.site import Broken, Site, Unmodelled
from oracles.spec.target import DEFAULT_TARGET, Target, Version, widest

__all__ = ["CONSTANT", "NoShape", "Verdict", "Violation", "infer", "verify", "version_for"]

CONSTANT = restriction(
    "operand.constant", "A parameter is constant, unless the dynamic extension is on", Version.V1_0
)
SHAPE_RESULT = restriction("function.shape-result", "No function returns a shape", Version.V1_0)
SHAPE_ARGUMENT = restriction("function.shape-argument", "No argument is a shape", Version.V1_0)
UNDEFINED = require(
    "constant.unpredictable", "An operator on constants has a defined result", runtime=True
)
NESTING = restriction("level.nesting", "The nesting of control flow is within the level")

_DRAFT = widest(Version.DRAFT)


class NoShape(Exception):
    """The operands and attributes break a structure rule, or are not modelled."""


@dataclass(frozen=True, slots=True)
class Verdict:
    violations: tuple[Violation, ...]
    unknown: tuple[str, ...]  # operators and types that are not modelled

    @property
    def answer(self) -> Literal["valid", "invalid", "unknown"]:
        if self.violations:
            return "invalid"
        return "unknown" if self.unknown else "valid"


def verify(program: Program, target: Target | None = None) -> Verdict:
    """By default against TOSA 1.0, or against the draft if the program uses what is new in it."""
    walker = _Walker(target or (_DRAFT if _uses_draft(program) else DEFAULT_TARGET))
    walker.module(program.ops)
    site = walker.site
    return Verdict(tuple(site.violations), tuple(dict.fromkeys(site.unknown)))


def version_for(program: Program, release: int) -> Version:
    """What to judge a program in this release's syntax by, if nobody says."""
    newest = Version.of(release)
    return newest if newest < Version.DRAFT or _uses_draft(program) else Version.V1_0


def _uses_draft(program: Program) -> bool:
    """Whether it has an operator, an element type or an attribute that TOSA 1.0 has not."""
    for op in walk(program.ops):
        operator = OPERATORS.get(op.name)
        if operator is None or operator.family == "builtin":
            continue
        if operator.is_draft or (op.name == "tosa.cast" and "input_unsigned" in op.attributes):
            return True
        for _, type in op.operands + op.results:
            if isinstance(type, Tensor) and type.element in DRAFT_ELEMENTS:
                return True
    return False


def infer(
    name: str,
    operands: Sequence[Value],
    attributes: Mapping[str, Attribute],
    constants: Mapping[str, Dense],
) -> tuple[Shape | None, ...]:
    """The most exact shape of each result. That of a `!tosa.shape<n>` is `(n,)`."""
    operator = OPERATORS.get(name)
    if operator is None:
        raise NoShape(f"{name} is not modelled")
    site = Site(_DRAFT, constants.get)
    op = Op(name, tuple(operands), (), attributes)
    try:
        types = [value.type for value in operands]
        shape = apply_rules(site, operator, op, types, has_results=False)
    except (Broken, Unmodelled) as error:
        raise NoShape(f"{name}: {error}") from None
    if site.second_result:
        return shape, site.second_result
    return (shape,) * (len(operator.form(len(operands)).results) if operator.signatures else 1)


def _check_interface(site: Site, function: Op) -> None:
    site.op = function
    if isinstance(declared := function.attributes.get("function_type"), TypeAttr):
        taken, returned = read_alone(read_signature, print_type(declared.type)) or ((), ())
        for type in taken:
            _check_no_shape(site, SHAPE_ARGUMENT, type)
        for type in returned:
            _check_no_shape(site, SHAPE_RESULT, type)
    elif function.regions and (body := function.regions[0]).ops:
        for rule, values in (SHAPE_ARGUMENT, body.arguments), (SHAPE_RESULT, body.ops[-1].operands):
            for _, type in values:
                if not isinstance(type, Tensor):
                    _check_no_shape(site, rule, type)


def _check_no_shape(site: Site, rule: Rule, type: Type) -> None:
    if print_type(type).startswith("!tosa.shape"):
        site.report(rule, f"its type has {print_type(type)}")


class _Walker:
    """Visits each operation once, and remembers which values are constant."""

    def __init__(self, target: Target) -> None:
        self.constants: dict[str, Dense | None] = {}  # None where the values cannot be read
        self.site = Site(target, self.constants.get)
        self.dynamic = "dynamic" in target.features

    def module(self, ops: tuple[Op, ...]) -> None:
        site = self.site
        outer = site.functions, site.variables
        site.functions, site.variables = {}, {}
        others = []
        functions = []
        for op in ops:
            if op.name == "func.func":
                functions.append(op)
                site.functions[str(op.attributes.get("sym_name"))] = op
            else:
                others.append(op)
        # Variables are in sight of every function, wherever they are declared.
        self.ops(others, 0)
        for function in functions:
            self.function(function)
        site.functions, site.variables = outer

    def function(self, function: Op) -> None:
        self.constants.clear()
        _check_interface(self.site, function)
        for body in function.regions:
            self.block(body, 0)

    def block(self, block: Block, depth: int) -> None:
        for argument in block.arguments:
            self.constants.pop(argument.name, None)
        self.ops(block.ops, depth)

    def ops(self, ops: Sequence[Op], depth: int) -> None:
        site = self.site
        for op in ops:
            operator = OPERATORS.get(op.name)
            if operator is None:
                if op.name not in TERMINATORS:
                    self.other(op, depth)
                continue
            try:
                examine(site, operator, op)
                fixed = operator.always_constant if self.dynamic else operator.constant_operands
                if fixed:
                    self.check_constants(op, fixed)
            except Broken:
                site.value = None
            except Unmodelled as error:
                site.unknown.append(str(error))
            if op.results and (site.value is not None or op.name in CONSTANTS):
                self.constants[op.results[0].name] = site.value
            if op.regions:
                if depth == site.limits.nesting:
                    site.report(NESTING, f"control flow is nested more than {depth} deep")
                for region in op.regions:
                    self.block(region, depth + 1)

    def other(self, op: Op, depth: int) -> None:
        if op.name == "builtin.module":
            for region in op.regions:
                self.module(region.ops)
        elif op.name == "func.func":
            self.function(op)
        else:
            self.site.unknown.append(op.name)
            for region in op.regions:
                self.block(region, depth)

    def check_constants(self, op: Op, positions: tuple[int, ...]) -> None:
        for index in positions:
            if op.operands[index].name not in self.constants:
                self.site.report(CONSTANT, f"operand {index % len(op.operands)} is not a constant")
