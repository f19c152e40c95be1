"""Cuts a function into pieces of a few operators, each with the values that really reach it.

Over a whole model, the float error that the spec allows grows until any result passes. A piece
starts from exact values and holds at most one long sum, so its bounds stay tight.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from fuzz.reduction.body import Body
from fuzz.triage.weights import ordinary_input
from ir.attributes import Dense
from ir.edit import is_constant
from ir.elements import describe
from ir.program import Op, Program, Value, walk
from ir.types import ShapeType, Tensor
from oracles.case import Case
from oracles.spec.interpreter import EvaluationError, Result, Unsupported, evaluate
from oracles.spec.operators import OPERATORS
from oracles.spec.shapes import least_count
from oracles.spec.values import MOST_ELEMENTS, check_count

_LONGEST = 8  # operators that a piece adds
_OVERLAP = 4  # operators that it repeats, since a rewrite may match across the cut
_FEW_ELEMENTS = 1 << 14
_NAME_SYMBOLS = ("func.call", "tosa.variable_read", "tosa.variable_write")
_SUMMING = ("conv", "matmul", "fft")


class Piece(NamedTuple):
    repeated: tuple[int, ...]  # by their places in the body
    own: tuple[int, ...]

    @property
    def indices(self) -> tuple[int, ...]:
        return self.repeated + self.own

    def halves(self) -> list["Piece"]:
        """Of its own operators. If it has only one, that alone."""
        middle = len(self.own) // 2
        return [Piece((), own) for own in (self.own[:middle], self.own[middle:]) if own]


def pieces_of(body: Body) -> list[Piece]:
    """Between them they hold each operator that the function's results depend on."""
    runs: list[list[int]] = []
    for index in _in_chains(body):
        if not runs or _sums(body.ops[index]) or len(runs[-1]) == _LONGEST:
            runs.append([])
        runs[-1].append(index)
    return [
        Piece(tuple(at for at in before[-_OVERLAP:] if not _sums(body.ops[at])), tuple(run))
        for before, run in zip([[], *runs], runs, strict=False)
    ]


def _sums(op: Op) -> bool:
    return op.name in OPERATORS and OPERATORS[op.name].family in _SUMMING


def _in_chains(body: Body) -> list[int]:
    """An order in which each operator closely follows those that feed it, weights last."""
    constant = _constant_operators(body)
    effects = [index for index in body.main if not body.ops[index].results]
    returned = [body.producer[v.name] for v in body.end.operands if v.name in body.producer]
    order: dict[int, None] = {}
    waiting = [index for index in reversed(effects + returned) if not is_constant(body.ops[index])]
    while waiting:
        sources = sorted(body.sources_of(waiting[-1]), key=constant.__contains__)
        if (source := next((at for at in sources if at not in order), None)) is None:
            order[waiting.pop()] = None
        else:
            waiting.append(source)
    return list(order)


def _constant_operators(body: Body) -> set[int]:
    """Those that depend on no argument, so that a compiler may fold them."""
    found: set[int] = set()
    for index, op in enumerate(body.ops):
        sources = [body.producer.get(value.name) for value in body.uses[index]]
        if is_constant(op) or (sources and all(source in found for source in sources)):
            found.add(index)
    return found


class Trace:
    """A function's values on one set of inputs, worked out a piece at a time."""

    def __init__(self, program: Program, function: Op, inputs: Mapping[str, Dense]) -> None:
        self.body = Body(function)
        self.pieces = pieces_of(self.body)
        self.failed: dict[int, EvaluationError] = {}  # Their users get made-up values.
        self._others = tuple(op for op in program.ops if op is not function)
        self._constant = _constant_operators(self.body)
        self._inputs = inputs
        self._values: dict[str, Result] = {}

    def __iter__(self) -> Iterator[Piece]:
        """A piece's cases can be made only until the next piece is asked for."""
        last_use = {
            value.name: number
            for number, piece in enumerate(self.pieces)
            for index in piece.indices
            for value in self.body.uses[index]
        }
        for number, piece in enumerate(self.pieces):
            for index in piece.own:
                self._compute(index)
            yield piece
            self._values = {n: v for n, v in self._values.items() if last_use.get(n, -1) > number}

    def case(self, piece: Piece) -> Case:
        body = self.body
        inputs: dict[str, Dense] = {}
        folded: dict[str, Dense] = {}
        for value in body.inputs_of(piece.indices):
            if data := self._value_of(value):
                is_foldable = body.producer.get(value.name) in self._constant and _is_static(value)
                is_folded = is_foldable or isinstance(value.type, ShapeType)
                (folded if is_folded else inputs)[value.name] = data.dense()
        # The piece before saw these through the error of its sum, or not at all.
        shown = [value.name for value in body.inputs_of(piece.own) if _is_float(value)]
        shown += [v.name for at in piece.repeated for v in body.ops[at].results if _is_small(v)]
        function = body.part(piece.indices, folded, shown)
        return Case(self._with(function), inputs=inputs, attempts=1)

    def _with(self, function: Op) -> Program:
        needs_others = any(op.name in _NAME_SYMBOLS for op in walk((function,)))
        return Program((*self._others * needs_others, function))

    def _compute(self, index: int) -> None:
        op = self.body.ops[index]
        function = self.body.part([index], {}, [result.name for result in op.results])
        arguments = function.regions[0].arguments
        try:
            given = [data for value in arguments if (data := self._value_of(value))]
            if len(given) < len(arguments):
                for _, each in arguments:
                    check_count(least_count(each.shape) if isinstance(each, Tensor) else 1)
                raise Unsupported("an operand has a type with no values to give")
            results = evaluate(self._with(function), self.body.name, given)
        except EvaluationError as error:
            is_named = str(error).startswith(op.name)
            self.failed[index] = type(error)(str(error) if is_named else f"{op.name}: {error}")
            return
        for value, result in zip(op.results, results, strict=False):
            self._values[value.name] = Result(result.type, result.values)

    def _value_of(self, value: Value) -> Result | None:
        if value.name not in self._values:
            data = self._inputs.get(value.name) or made_up(value)
            with suppress(EvaluationError):
                if data:
                    self._values[value.name] = Result.of(data)
        return self._values.get(value.name)


def made_up(value: Value) -> Dense | None:
    """A dynamic size is most often a batch, so it is 1."""
    shape, element = value.type if isinstance(value.type, Tensor) else ((), str(value.type))
    if shape is None or describe(element).kind == "other" or least_count(shape) > MOST_ELEMENTS:
        return None
    return ordinary_input(value.name, Tensor(tuple(size or 1 for size in shape), element))


def _is_static(value: Value) -> bool:
    return not isinstance(value.type, Tensor) or value.type.is_static


def _is_small(value: Value) -> bool:
    return isinstance(value.type, Tensor) and least_count(value.type.shape) <= _FEW_ELEMENTS


def _is_float(value: Value) -> bool:
    return isinstance(value.type, Tensor) and describe(value.type.element).kind == "float"
