"""An operation under examination, and the questions that rules ask of it."""

from collections.abc import Callable, Sequence
from typing import NoReturn, TypeVar

from ir.attributes import Array, Dense, Enum, Number, Raw, Scalar
from ir.elements import describe
from ir.program import Op
from ir.types import Shape, Tensor
from oracles.spec.rules import Rule, Violation, error_if, restriction, structure
from oracles.spec.shapes import compatible, least_count, merge, show
from oracles.spec.signatures import Signature
from oracles.spec.target import LEVELS, Target, Version

ATTRIBUTE = structure("op.attribute", "Each attribute is present and of the right kind")
ATTRIBUTE_LENGTH = structure("op.attribute-length", "A list attribute has its fixed length")
OPERAND_RANK = structure("operand.rank", "An operand has the rank that the operator takes")
RESULT_RANK = structure("result.rank", "A result has the rank that the operator gives")
RANK_ZERO = restriction("operand.rank-zero", "An operator along axes has a rank of at least 1")
AXIS = structure("axis.range", "An axis is at least 0 and below the rank")
ONE_ELEMENT = structure(
    "parameter.one-element", "A zero point, a shift or a padding value has one element"
)
PARAMETER_RANK = restriction(
    "parameter.rank", "A zero point, a shift or a padding value has rank 1", Version.V1_0
)
ZERO_POINT = error_if("zero-point.value", "A zero point is 0 unless its type is an 8-bit integer")
VERSION = restriction("types.version", "The target's version has the operator and its attributes")
LEVEL_RANK = restriction("level.rank", "The rank of each tensor is within the level")
LIST_SIZE = restriction("level.list-size", "A list of tensors is within the level", Version.V1_0)

_Kind = TypeVar("_Kind")
_NO_OP = Op("", (), (), {})


class Broken(Exception):
    """Ends the examination of an operation, whose other faults could be mere consequences."""


class Unmodelled(Exception):
    """Ends the examination of an operation with no answer."""


class Site:
    """One is reused for each operation of a program in turn, and collects what is found.

    A scalar has the shape `()`. A `!tosa.shape<n>` has the shape `(n,)` and the element "shape".
    """

    def __init__(self, target: Target, constant: Callable[[str], Dense | None]) -> None:
        self.target = target
        self.limits = LEVELS[target.level]
        self.constant = constant  # by the name of a value
        self.violations: list[Violation] = []
        self.unknown: list[str] = []
        self.variables: dict[str, Tensor] = {}
        self.functions: dict[str, Op] = {}
        self.op = _NO_OP
        # Of the operands, and then of the results.
        self.shapes: list[Shape | None] = []
        self.elements: list[str] = []
        self.operand_count = 0
        self.has_results = True  # not while their shapes are being inferred
        self.declared: Shape | None = None  # the shape of the first result
        self.second_result: Shape | None = None  # its shape, where it differs from the first's
        self.value: Dense | None = None  # of the result, where a rule knows it
        self.types_refused = False  # a rule has already faulted the element types
        self.listed: list[Signature] | None = None  # the signatures with these element types
        self.ordinary = True  # no single type is at fault, at any level

    def report(self, rule: Rule, message: str) -> None:
        """Notes a broken rule, once for each operation, and goes on."""
        if rule.since > self.target.version:
            return
        for earlier in reversed(self.violations):
            if earlier.op is not self.op:
                break
            if earlier.rule is rule:
                return
        self.violations.append(Violation(rule, self.op, message))

    def fail(self, rule: Rule, message: str) -> NoReturn:
        self.report(rule, message)
        raise Broken(message)

    def doubt(self, what: str) -> None:
        """Notes something with a plain meaning that a consumer is not bound to accept."""
        self.unknown.append(f"{self.op.name} with {what}")

    def attribute(self, name: str, kind: type[_Kind], default: _Kind | None = None) -> _Kind:
        found = self.op.attributes.get(name, default)
        # `true` and `1 : i1` are one attribute.
        if kind is bool and isinstance(found, Scalar) and found.element == "i1":
            found = bool(found.value)
        elif kind is Scalar and isinstance(found, bool):
            found = Scalar(int(found), "i1")
        if not isinstance(found, kind):
            if isinstance(found, Raw):
                raise Unmodelled(f"{self.op.name} with this form of {name}")
            self.fail(ATTRIBUTE, f"{name} is {'missing' if found is None else 'of the wrong kind'}")
        return found

    def integer(self, name: str) -> int:
        value = self.attribute(name, Scalar).value
        if not isinstance(value, int):
            self.fail(ATTRIBUTE, f"{name} is {value}, not an integer")
        return value

    def integers(self, name: str, length: int) -> tuple[int, ...]:
        values = self.attribute(name, Array).values
        if len(values) != length:
            self.fail(ATTRIBUTE_LENGTH, f"{name} {show(values)} should have {length} values")
        return values

    def choice(self, name: str, cases: Sequence[str]) -> str:
        case = self.attribute(name, Enum).case
        if case not in cases:
            self.fail(ATTRIBUTE, f"{name} is {case}, not one of {', '.join(cases)}")
        return case

    def ignores_nan(self) -> bool:
        given = "nan_mode" in self.op.attributes
        return given and self.choice("nan_mode", ("PROPAGATE", "IGNORE")) == "IGNORE"

    def data(self, index: int) -> tuple[Number, ...]:
        """The values of a constant operand, a splat's only once. Empty if it is not constant."""
        dense = self.constant(self.op.operands[index].name)
        return () if dense is None else dense.values

    def sizes(self, index: int) -> Shape:
        """The values of a short list of integers, each None if the operand is not constant."""
        length = least_count(self.shapes[index])
        values = tuple(map(int, self.data(index)))
        return values if len(values) == length else (values[:1] or (None,)) * length

    def ranked(self, index: int, rank: int) -> Shape:
        shape = self.shapes[index]
        if shape is None:
            return (None,) * rank
        if len(shape) != rank:
            self.fail(OPERAND_RANK, f"operand {index} is {show(shape)}, not of rank {rank}")
        return shape

    def result(self, rank: int) -> Shape:
        if self.declared is None:
            return (None,) * rank
        if len(self.declared) != rank:
            self.fail(RESULT_RANK, f"the result is {show(self.declared)}, not of rank {rank}")
        return self.declared

    def axis(self, shape: Shape | None) -> int:
        axis = self.integer("axis")
        if axis < 0 or (shape is not None and axis >= max(len(shape), 1)):
            self.fail(AXIS, f"axis {axis} is outside {show(shape)}")
        if axis >= self.limits.rank and shape is None:
            self.report(LEVEL_RANK, f"axis {axis} needs a rank above {self.limits.rank}")
        self.has_axes(shape)
        return axis

    def has_axes(self, shape: Shape | None) -> None:
        if shape == ():
            self.report(RANK_ZERO, "the input has rank 0")

    def agree(self, rule: Rule, what: str, first: int | None, second: int | None) -> int | None:
        """The one size that both stand for."""
        if first is None:
            return second
        if first != second and second is not None:
            self.fail(rule, f"{what} is both {first} and {second}")
        return first

    def gives(self, rule: Rule, shape: Shape | None) -> Shape | None:
        """Holds the first result to a shape, and returns all that the two say."""
        if shape == self.declared:
            return shape
        if not compatible(shape, self.declared):
            self.fail(rule, f"the result is {show(self.declared)}, but should be {show(shape)}")
        return merge(shape, self.declared)

    def parameter(self, index: int) -> Number | None:
        """The value of an operand of shape [1], if it is constant."""
        shape = self.shapes[index]
        if shape != (1,) and shape is not None:
            if least_count(shape) != 1:
                self.fail(ONE_ELEMENT, f"operand {index} is {show(shape)}, not [1]")
            if len(shape) != 1:
                self.report(PARAMETER_RANK, f"operand {index} is {show(shape)}, not [1]")
        values = self.data(index)
        return values[0] if values else None

    def zero_point(self, index: int) -> None:
        if value := self.parameter(index):
            element = describe(self.elements[index])
            if element.bits != 8 or element.kind == "float":
                self.report(ZERO_POINT, f"a zero point of {self.elements[index]} is {value}")

    def needs_draft(self, what: str) -> None:
        if self.target.version < Version.DRAFT:
            self.report(VERSION, f"{what} is not in TOSA {self.target.version}")

    def within(self, rule: Rule, what: str, value: int, limit: int) -> None:
        if value > limit:
            self.report(rule, f"{what} is {value}, above the limit of {limit}")

    def list_size(self, length: int) -> None:
        self.within(LIST_SIZE, "the number of tensors", length, self.limits.list_size)
