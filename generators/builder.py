"""Puts one function together. Shapes are static here, and results come from the spec."""

from collections.abc import Mapping, Sequence
from itertools import count, repeat

from generators.choices import Choices
from generators.style import Scope
from ir.attributes import Attribute, Dense, Enum, Number, Scalar
from ir.edit import constant, shape_data, storage
from ir.elements import describe
from ir.program import Block, Op, Value
from ir.types import ShapeType, Tensor, Type
from oracles.samples import POOL_SIZE, Flavour, pool, sample
from oracles.spec.mx import OPAQUE
from oracles.spec.signatures import zero_point_type
from oracles.spec.verifier import infer

Sizes = tuple[int, ...]

_SIZES = (2, 1, 3, 2, 1, 4, 3, 2, 1, 5, 3, 2, 4, 7)
_SMALL_SIZES = (2, 1, 3, 1, 2)
_FLAVOURS: tuple[Flavour, ...] = ("small", "edge", "small", "edge", "positive")
_NAN_MODES = (Enum("nan_mode", "PROPAGATE"), Enum("nan_mode", "IGNORE"))
_NO_ATTRIBUTES: Mapping[str, Attribute] = {}


def sizes_of(value: Value) -> Sizes:
    return value.type.shape  # type: ignore[union-attr, return-value]


def element_of(value: Value) -> str:
    return value.type.element  # type: ignore[union-attr]


def axis_attribute(axis: int) -> Scalar:
    return Scalar(axis, "i32")


class Builder:
    def __init__(
        self, choices: Choices, scope: Scope, constant_percent: int, off_spec_forms: bool
    ) -> None:
        self.choices = choices
        self.scope = scope
        self.off_spec_forms = off_spec_forms
        self.ops: list[Op] = []
        self.globals: list[Op] = []
        self.arguments: list[Value] = []
        self.inputs: dict[str, Dense] = {}  # data to run each argument with
        self.constants: dict[str, Dense] = {}
        self.depth = 0
        self._constant_percent = constant_percent
        # Most folders need all their operands to be splats, so a program has many or few.
        self._splat_percent = choices.pick((100, 100, 50, 0))
        self._has_zero_points = choices.percent(55)
        self._stores_zero_points = choices.percent(50)  # as plain integers, beside quantized data
        # A lowering may have one path for all parameters constant, and one for none.
        self._variable_percent = choices.pick((25, 25, 100)) if off_spec_forms else 0
        self._visible: list[Value] = []
        self._numbers = count()

    def value(self, type: Type) -> Value:
        return Value(f"%{next(self._numbers)}", type)

    def sizes(self, rank: int) -> Sizes:
        options, below = _SIZES if rank < 3 else _SMALL_SIZES, self.choices.below
        return tuple([options[below(len(options))] for _ in range(rank)])

    def tensor(self, sizes: Sizes, element: str, flavour: Flavour | None = None) -> Value:
        """A value of this type: an earlier one, a constant or an argument."""
        choices = self.choices
        if element in OPAQUE:  # There is no data to give it, so it cannot be run.
            self.arguments.append(Value(f"%arg{len(self.arguments)}", Tensor(sizes, element)))
            return self.arguments[-1]
        if flavour is None:
            type = Tensor(sizes, element)
            alike = [value for value in self._visible if value.type == type]
            if alike and choices.percent(25):
                return choices.pick(alike)
            flavour = choices.pick(_FLAVOURS)
        return self.holding(
            sample(sizes, storage(element), flavour, choices.below(POOL_SIZE)), element
        )

    def holding(self, data: Dense, element: str, *, exactly: bool = False) -> Value:
        """A constant or an argument. Unless `exactly`, a constant may become a splat instead."""
        choices, type = self.choices, Tensor(data.type.shape, element)
        if not self.depth and not choices.percent(self._constant_percent):
            result = self.argument(type, data)
        else:
            form = choices.below(20)
            if self.off_spec_forms and form % 4 == 3 and describe(element).bits % 8 == 0:
                data = Dense(data.type, data.values, resource=True)
            elif not exactly and choices.percent(self._splat_percent):
                # Folders look for 0 and 1 above all.
                one = pool(data.type.element, "small")[form % 2] if form < 7 else data.values[0]
                data = Dense(data.type, (one,))
            result = self.constant(type, data)
        self._visible.append(result)
        return result

    def argument(self, type: Type, data: Dense) -> Value:
        result = Value(f"%arg{len(self.arguments)}", type)
        self.arguments.append(result)
        self.inputs[result.name] = data
        return result

    def constant(self, type: Type, data: Dense) -> Value:
        result = self.value(type)
        self.constants[result.name] = data
        signless = type == data.type and data.type.element[0] != "u"
        if self.off_spec_forms and signless and self.choices.percent(15):
            self.ops.append(Op("arith.constant", (), (result,), {"value": data}))
        else:
            self.ops.append(constant(result, data))
        return result

    def parameter(self, element: str, *values: Number) -> Value:
        """An operand that the spec wants constant, unless the dynamic extension is on."""
        sizes = (len(values),)
        type, data = Tensor(sizes, element), Dense(Tensor(sizes, storage(element)), values)
        if (
            self.off_spec_forms
            and not self.depth
            and self.scope.release > 20
            and self.choices.percent(self._variable_percent)
        ):
            return self.argument(type, data)
        return self.constant(type, data)

    def zero_point(self, element: str) -> Value:
        element = zero_point_type(element)
        kind, bits, low, high = describe(element)
        if kind == "quantized" and self._stores_zero_points:
            element = storage(element)
        if bits == 8 and kind != "float" and self._has_zero_points and self.choices.percent(70):
            return self.parameter(element, self.choices.pick((1, low, high, 5, low + 100)))
        return self.parameter(element, 0.0 if kind == "float" else 0)

    def shape(self, values: Sequence[int]) -> Value:
        return self.constant(ShapeType(len(values)), shape_data(values))

    def nan_mode(self) -> Enum:
        return self.choices.pick(_NAN_MODES) if self.scope.release >= 20 else _NAN_MODES[0]

    def local_bound(self) -> dict[str, Attribute]:
        """The attribute, which is optional, or nothing."""
        is_written = self.scope.release >= 18 and self.choices.percent(30)
        return {"local_bound": self.choices.percent(60)} if is_written else {}

    def emit(
        self,
        name: str,
        operands: tuple[Value, ...],
        element: str | tuple[str, ...],
        attributes: Mapping[str, Attribute] = _NO_ATTRIBUTES,
    ) -> Value:
        """Adds an operation, with the shapes that the spec gives its results. Returns the first."""
        shapes = infer(name, operands, attributes, self.constants)
        elements = repeat(element) if isinstance(element, str) else element
        return self.add(name, operands, list(map(Tensor, shapes, elements)), attributes)[0]

    def add(
        self,
        name: str,
        operands: tuple[Value, ...],
        types: Sequence[Type],
        attributes: Mapping[str, Attribute] = _NO_ATTRIBUTES,
        regions: tuple[Block, ...] = (),
    ) -> tuple[Value, ...]:
        results = tuple([self.value(type) for type in types])
        self.ops.append(Op(name, operands, results, attributes, regions))
        self._visible += results
        return results

    def open_region(self, types: Sequence[Type]) -> "Region":
        return Region(self, tuple([self.value(type) for type in types]))


class Region:
    """Collects the builder's operations until it is closed. They see nothing from outside."""

    def __init__(self, builder: Builder, arguments: tuple[Value, ...]) -> None:
        self.arguments = arguments
        self._builder = builder
        self._outer = builder.ops, builder._visible
        builder.ops, builder._visible = [], list(arguments)
        builder.depth += 1

    def close(self, *yielded: Value) -> Block:
        builder = self._builder
        block = Block(self.arguments, (*builder.ops, Op("tosa.yield", yielded, (), {})))
        builder.ops, builder._visible = self._outer
        builder.depth -= 1
        return block
