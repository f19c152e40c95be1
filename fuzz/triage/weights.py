"""Gives a model what it needs to run: weights where they were elided, and inputs."""

import math
from collections.abc import Mapping
from dataclasses import replace
from zlib import crc32

import numpy as np

from ir.attributes import Attribute, Dense, Raw
from ir.edit import constant, map_ops, storage
from ir.elements import describe
from ir.elided import elided_type
from ir.program import Op, Program, walk
from ir.types import Tensor
from oracles.spec.formats import float_format

# Operands that are only meaningful within a range: by operator and position.
_RANGES = {
    ("tosa.rescale", 2): (36, 40),
    ("tosa.gather", 1): (0, 0),
    ("tosa.intdiv", 1): (1, 7),
    ("tosa.arithmetic_right_shift", 1): (0, 7),
    ("tosa.logical_left_shift", 1): (0, 7),
    ("tosa.logical_right_shift", 1): (0, 7),
}
_MULTIPLIER = ("tosa.rescale", 1)
_GLOBAL_LOADS = ("ml_program.global_load", "ml_program.global_load_const", "util.global.load")
_GLOBALS = ("ml_program.global", "util.global")


def unwrapped(program: Program) -> Program:
    """Without the modules around it, which a front end names or gives attributes."""
    ops = program.ops
    while len(ops) == 1 and ops[0].name == "builtin.module" and ops[0].regions:
        ops = ops[0].regions[0].ops
    return Program(ops)


def runnable(program: Program) -> Program:
    """With a constant for each load of a constant global, and data in each elided constant."""
    data = _constant_globals(program)
    ops = [op for op in program.ops if not (op.name in _GLOBALS and _symbol(op) in data)]

    def inline(op: Op) -> Op:
        loaded = data.get(op.attributes.get("global", "")) if op.name in _GLOBAL_LOADS else None
        return Op("tosa.const", (), op.results, {"values": loaded}, (), op.line) if loaded else op

    return Program(tuple(_filled(map_ops(op, inline) if data else op) for op in ops))


def _symbol(op: Op) -> Raw:
    return Raw(f"@{op.attributes.get('sym_name')}")


def _constant_globals(program: Program) -> dict[Attribute, Attribute]:
    return {
        _symbol(op): data
        for op in program.ops
        if op.name in _GLOBALS and "is_mutable" not in op.attributes
        if (data := op.attributes.get("value") or op.attributes.get("initial_value"))
    }


def _filled(function: Op) -> Op:
    ops = list(walk((function,)))
    if not any(map(elided_type, ops)):
        return function
    roles = {value.name: (op.name, at) for op in ops for at, value in enumerate(op.operands)}

    def fill(op: Op) -> Op:
        if (type := elided_type(op)) is None or describe(type.element).kind == "other":
            return op
        stored = Tensor(type.shape, storage(type.element))
        return replace(constant(op.results[0], _weights(stored, op, roles)), line=op.line)

    return map_ops(function, fill)


def _weights(type: Tensor, op: Op, roles: Mapping[str, tuple[str, int]]) -> Dense:
    """Scaled as trained ones are, so that values neither die out nor overflow with depth."""
    name, element = op.results[0].name, describe(type.element)
    sizes = [size or 1 for size in type.shape or ()]
    role = roles.get(name, ("", 0))
    if element.kind != "float":
        is_multiplier = role == _MULTIPLIER
        bounds = (element.high // 2, element.high) if is_multiplier else _RANGES.get(role)
        if role == ("tosa.scatter", 1):  # No index may come twice.
            return Dense(type, tuple(range(sizes[-1])) * math.prod(sizes[:-1]))
        return _integers(type, name, bounds or (max(element.low + 1, -127), min(element.high, 127)))
    if math.prod(sizes) == max(sizes, default=1):  # It may be a variance or a divisor.
        return _floats(type, name, (0.25, 1.0))
    terms = math.prod(sizes[:2] if role[0] == "tosa.depthwise_conv2d" else sizes[1:])
    return _floats(type, name, (-2 / math.sqrt(terms), 2 / math.sqrt(terms)))


def ordinary_input(name: str, type: Tensor) -> Dense:
    """Values such as an image or a list of tokens has, for a static type."""
    element = describe(type.element)
    if element.kind == "float":
        return _floats(type, name, (-2.0, 2.0))
    return _integers(type, name, (element.low, element.high) if element.bits <= 8 else (0, 7))


def _generator(name: str) -> np.random.Generator:
    return np.random.default_rng(crc32(name.encode()))


def _count(type: Tensor) -> int:
    return math.prod(size or 1 for size in type.shape or ())


def _integers(type: Tensor, name: str, bounds: tuple[int, int]) -> Dense:
    values = _generator(name).integers(*bounds, _count(type), endpoint=True)
    return Dense(type, tuple(values.tolist()))


def _floats(type: Tensor, name: str, bounds: tuple[float, float]) -> Dense:
    # A few objects, each used many times, take a quarter of the memory of one for each element.
    with np.errstate(all="ignore"):
        levels = float_format(type.element).round(np.linspace(*bounds, 257)).astype(object)
    return Dense(type, tuple(_generator(name).choice(levels, _count(type)).tolist()))
