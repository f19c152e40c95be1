"""Runs programs as the TOSA specification says, and compares their results."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ir.attributes import Dense
from ir.elements import describe
from ir.program import TERMINATORS, Block, Op, Program, Value
from ir.types import ShapeType, Tensor, Type
from oracles.spec import mx
from oracles.spec.accuracy import flushable
from oracles.spec.comparing import first_difference
from oracles.spec.definition import EVALUATORS, PLAIN_KINDS
from oracles.spec.examination import apply_rules, unknown_attributes
from oracles.spec.operators import OPERATORS
from oracles.spec.operators.builtin import callee_name
from oracles.spec.operators.data import variable_name
from oracles.spec.printing import returning_prints
from oracles.spec.rules import Effect, Violation
from oracles.spec.shapes import compatible, least_count, show, show_type
from oracles.spec.signatures import alike
from oracles.spec.site import Broken, Site, Unmodelled
from oracles.spec.target import Version, widest
from oracles.spec.values import (
    EvaluationError,
    Malformed,
    Result,
    Unpredictable,
    Unsupported,
    check_count,
    tensor,
)

__all__ = [
    "EvaluationError",
    "Malformed",
    "Result",
    "Unpredictable",
    "Unsupported",
    "evaluate",
    "first_difference",
]

MOST_ITERATIONS = 1000  # of all loops and calls in a run together
MOST_DEPTH = 100  # of regions and calls

# These only move a quantized type's values; the second lot work on its storage by zero points.
_MOVING = frozenset({"constant", "identity", "layout", "gather", "select", "builtin", "shape"})
_ON_STORAGE = frozenset({"conv", "matmul", "pool", "table", "tosa.rescale", "tosa.clamp"})


def evaluate(
    program: Program,
    function: str | None = None,
    arguments: Sequence[Dense | Result] = (),
    version: Version = Version.DRAFT,
) -> tuple[Result, ...]:
    """What the named function prints and then returns: by default `@main`, or else the last one.

    The version of the spec settles how accurate floats must be.
    """
    run = _Run(version)
    functions, ops = run.site.functions, returning_prints(program).ops
    while len(ops) == 1 and ops[0].name == "builtin.module" and ops[0].regions:
        ops = ops[0].regions[0].ops
    for op in ops:
        if op.name == "func.func" and op.regions and op.regions[0].ops:
            functions[str(op.attributes.get("sym_name"))] = op
    if function is None:
        function = "main" if "main" in functions else next(reversed(functions), "main")
    if function not in functions:
        raise Unsupported(f"there is no function @{function} with a body")
    if (count := len(functions[function].regions[0].arguments)) != len(arguments):
        raise Malformed(f"@{function} takes {count} arguments, but has {len(arguments)}")
    with np.errstate(all="ignore"):
        for op in ops:
            if op.name == "tosa.variable":
                run.step(op)
        given = [
            flushable(Result.of(data) if isinstance(data, Dense) else data) for data in arguments
        ]
        results = run.call(functions[function], given)
    if any(result.unset for result in results):
        raise Unpredictable("a result comes from tensor.empty")
    return tuple(results)


def _kinds(elements: Sequence[str]) -> str:
    """A letter for each: f for a float, b for a boolean, s for a shape, i for an integer."""
    letters = {"float": "f", "bool": "b", "other": "s"}
    return "".join(letters.get(describe(element).kind, "i") for element in elements)


@lru_cache(maxsize=4096)
def _has_plain_meaning(name: str, elements: tuple[str, ...]) -> bool:
    """Whether these element types are the spec's, or differ from them only in width or sign."""
    operator = OPERATORS[name]
    if not mx.ELEMENTS.isdisjoint(elements) and operator.signatures:
        return (
            (elements[0], elements[-1]) if operator.variadic else elements
        ) in operator.by_elements
    if any(describe(element).high >= 2**63 for element in elements):
        return False
    if quantized := {each for each in elements if describe(each).kind == "quantized"}:
        if operator.family in _MOVING:
            one = min(quantized)
            plain = all(each == one for each in elements if each in quantized or alike(each, one))
        else:
            signed = all(describe(element).low < 0 for element in quantized)
            plain = signed and not _ON_STORAGE.isdisjoint((name, operator.family))
        if not plain:
            return False
    if not operator.signatures:
        return True
    kinds = _kinds((elements[0], elements[-1]) if operator.variadic else elements)
    return kinds in PLAIN_KINDS.get(name, ()) or kinds in map(_kinds, operator.by_elements)


def _as(type: Type, value: Result) -> Result:
    """The value as one of a declared type."""
    if type == value.type:
        return value
    if isinstance(type, Tensor):
        fits = compatible(type.shape, value.type.shape) and alike(type.element, value.type.element)
        element = type.element
    else:
        shape, element = ((type.rank,), "index") if isinstance(type, ShapeType) else ((), type)
        fits = value.type == (shape, element)
    if not fits:
        raise Malformed(f"{show_type(value.type)} stands where {show_type(type)} is declared")
    if element != value.type.element and describe(element).low != describe(value.type[1]).low:
        raise Unsupported(f"{value.type.element} taken for {element}")
    return value._replace(type=Tensor(value.type.shape, element), scalar=isinstance(type, str))


class _Run:
    """The state of one run: the values in sight, the variables, and what is left of its limits."""

    def __init__(self, version: Version) -> None:
        self.values: dict[str, Result] = {}
        self.variables: dict[str, Result] = {}
        self.site = Site(widest(version), self.constant)
        self.iterations = 0
        self.depth = 0

    def constant(self, name: str) -> Dense:
        """At run time the rules can see every value."""
        return self.values[name].dense()

    def spend(self) -> None:
        self.iterations += 1
        if self.iterations > MOST_ITERATIONS:
            raise Unsupported(f"more than {MOST_ITERATIONS} iterations and calls")

    def call(self, function: Op, arguments: Sequence[Result]) -> list[Result]:
        outer, self.values = self.values, {}
        results = self.block(function.regions[0], arguments)
        self.values = outer
        return results

    def block(self, block: Block, arguments: Sequence[Result]) -> list[Result]:
        if self.depth == MOST_DEPTH:
            raise Unsupported(f"regions and calls nested more than {MOST_DEPTH} deep")
        self.depth += 1
        self.bind(block.arguments, arguments)
        for op in block.ops:
            if op.name in TERMINATORS:
                self.depth -= 1
                return self.operands(op)
            self.step(op)
        raise Malformed("a block has no terminator")

    def bind(self, names: Sequence[Value], results: Sequence[Result]) -> None:
        if len(names) != len(results):
            raise Malformed(f"{len(results)} values stand where {len(names)} are declared")
        for (name, type), result in zip(names, results, strict=True):
            self.values[name] = _as(type, result)

    def operands(self, op: Op) -> list[Result]:
        try:
            return [_as(type, self.values[name]) for name, type in op.operands]
        except KeyError as error:
            raise Malformed(f"{error.args[0]} is not defined") from None

    def step(self, op: Op) -> None:
        try:
            operands = self.operands(op)
            self.check(op, operands)
            self.bind(op.results, self.compute(op, operands))
        except EvaluationError as error:
            error.args = (f"{op.name}: {error}",)
            raise
        except (Broken, Unmodelled) as error:
            raise Unsupported(f"{op.name}: {error}") from None

    def check(self, op: Op, operands: Sequence[Result]) -> None:
        """Applies the verifier's rules at the sizes and values of this run."""
        operator, site = OPERATORS.get(op.name), self.site
        if operator is None:
            raise Unsupported("it is not modelled")
        types: list[Type] = []
        for (name, type), operand in zip(op.operands, operands, strict=True):
            types.append(operand.type if isinstance(type, Tensor) else type)
            if operand.unset and op.name != "tensor.dim":
                raise Unpredictable(f"{name} comes from tensor.empty")
            if operand.error is not None and not operand.is_float:
                raise Unpredictable(f"{name} is an integer that is not exact")
            if operand.type.element == "i4" and -8 in operand.values:
                raise Unpredictable(f"{name} holds -8, which is no value of i4")
        types += [value.type for value in op.results]
        site.violations.clear()
        site.unknown.clear()
        try:
            site.declared = apply_rules(site, operator, op, types)
        except Broken:
            _raise_for(site.violations)
            raise
        if site.violations:
            _raise_for(site.violations)
        if site.unknown and (unknown := unknown_attributes(operator, op)):
            raise Unsupported(f"the attribute {unknown[0]}")
        if not _has_plain_meaning(op.name, tuple(site.elements)):
            raise Unsupported(f"the element types {', '.join(site.elements)}")
        check_count(least_count(site.declared))

    def compute(self, op: Op, operands: list[Result]) -> Sequence[Result]:
        site = self.site
        if evaluator := EVALUATORS.get(op.name):
            results = evaluator(site, *operands)
            return (results,) if isinstance(results, Result) else results
        match op.name:
            case "tosa.cond_if":
                branch = op.regions[0 if _holds(operands[0]) else 1]
                return self.block(branch, operands[1:] if branch.arguments else ())
            case "tosa.while_loop":
                while _holds(self.block(op.regions[0], operands)[0]):
                    self.spend()
                    operands = self.block(op.regions[1], operands)
                return operands
            case "scf.if":
                return self.block(op.regions[0 if _holds(operands[0]) else 1], ())
            case "scf.for":
                (lower, upper, step), carried = (
                    (x.values.item() for x in operands[:3]),
                    operands[3:],
                )
                if step < 1:
                    raise Unpredictable("the step is not positive")
                for counter in range(lower, upper, step):
                    self.spend()
                    index = tensor("index", np.array(counter))
                    carried = self.block(op.regions[0], [index, *carried])
                return carried
            case "func.call":
                self.spend()
                return self.call(site.functions[callee_name(site)], operands)
            case "tosa.variable":
                if isinstance(initial := op.attributes.get("initial_value"), Dense):
                    self.variables[variable_name(site)] = flushable(Result.of(initial))
                elif initial is not None:
                    raise Unsupported("its initial value cannot be read")
                return ()
            case "tosa.variable_write":
                self.variables[variable_name(site)] = operands[0]
                return ()
            case "tosa.variable_read":
                if (name := variable_name(site)) not in self.variables:
                    raise Unpredictable(f"@{name} is read before it is written")
                return (self.variables[name],)
        raise Unsupported("the spec does not say what it computes")


def _raise_for(violations: Sequence[Violation]) -> None:
    for effect in Effect.MEANINGLESS, Effect.UNPREDICTABLE:
        for rule, _, message in violations:
            if rule.effect is effect:
                text = f"{message} [{rule.id}]"
                raise Malformed(text) if effect is Effect.MEANINGLESS else Unpredictable(text, True)


def _holds(condition: Result) -> bool:
    if condition.unset:
        raise Unpredictable("the condition comes from tensor.empty")
    if condition.values.size != 1:
        raise Malformed(f"the condition is {show(condition.type.shape)}")
    return bool(condition.values.item())
