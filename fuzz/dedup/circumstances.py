"""What is unusual about a reduced case. It keeps only what its bug needs, so that is the trigger.

This reads the stored reproducer alone, so it holds for the findings of older corpora too.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum, auto
from functools import cache

from corpus.records import Reproducer
from fuzz.dedup.features import is_resource
from fuzz.reduction.step import main_ops, parameters_of
from ir.attributes import Dense
from ir.edit import constants_in, is_constant, values_in
from ir.parser import ParseError, parse
from ir.program import Op, Program, Value, walk
from ir.spelling import lift
from ir.types import Tensor
from oracles.front_ends import has_front_end_types
from oracles.harness import HEADING
from oracles.meaning import functions_of, is_tolerated
from oracles.passes import comes_after_lowering
from oracles.spec.rules import RULES


class Circumstance(IntEnum):
    """From what real models have to what only a fuzzer writes. A case has the last that fits."""

    ORDINARY = auto()
    RANK_ZERO = auto()
    RESOURCE = auto()
    VARIABLE_PARAMETER = auto()
    RESOURCE_PARAMETER = auto()
    DYNAMIC_BATCH = auto()
    FRONT_END_TYPES = auto()
    PLACEHOLDER = auto()  # a -1 that stands for a size
    DYNAMIC = auto()
    UNREAD = auto()  # a text that tosafuzz cannot parse
    STRANGE_TYPES = auto()
    OVER_LIMIT = auto()
    INVALID = auto()
    UNRANKED = auto()  # A guard against these also keeps out the faults that they hide.

    @property
    def is_about_shapes(self) -> bool:
        return self in (Circumstance.RANK_ZERO, Circumstance.DYNAMIC_BATCH, Circumstance.DYNAMIC)


@dataclass(frozen=True)
class Reading:
    circumstance: Circumstance
    ops: tuple[Op, ...] = ()  # those that do something, or else the constants
    data: tuple[Value, ...] = ()  # the tensors that they take, less their parameters
    on_constants: bool = False  # all of the data comes from constants
    constants: Mapping[str, Dense] = field(default_factory=dict)  # by name
    arguments: tuple[str, ...] = ()  # the names of the function's
    has_variable_parameter: bool = False


def program_text(reproducer: Reproducer) -> str:
    """The case without its opening comments, and without the harness that prints its results."""
    text, _, harness = reproducer.case.partition(HEADING)
    _, start, resources = harness.partition("{-#")
    return re.sub(r"\A(?:\s*//.*)*\s*", "", text).rstrip() + f"\n{start}{resources}"


def failure_summary(reproducer: Reproducer) -> str:
    """What the oracle said, which the case file notes below its RUN line."""
    note = re.search(rf"^// {reproducer.kind}: (.*)", reproducer.case, re.M)
    return note[1] if note else ""


def is_past_tosa(reproducer: Reproducer) -> bool:
    names = re.findall(r"\w[\w-]*", " ".join(reproducer.flags))
    return comes_after_lowering(reproducer.pass_name, names)


def read(reproducer: Reproducer) -> Reading:
    return _read(program_text(reproducer), reproducer.rule)


@cache
def _read(text: str, rule: str | None) -> Reading:
    try:
        program = lift(parse(text))
    except ParseError:
        return Reading(max([Circumstance.UNREAD, *_of_rule(rule, ())]))
    every = tuple(walk(program.ops))
    constants = {op.results[0].name: op for op in every if is_constant(op) and op.results}
    ops = tuple(main_ops(program) or constants.values())
    data, parameters = list[Value](), list[Value]()
    for op in ops:
        for position, value in enumerate(op.operands):
            (parameters if position in parameters_of(op.name) else data).append(value)
    made = {result.name for op in ops for result in op.results}
    data = [value for value in data if isinstance(value.type, Tensor) and value.name not in made]
    resources = {name for name, op in constants.items() if is_resource(op)}
    holds = {
        Circumstance.ORDINARY: True,
        Circumstance.RANK_ZERO: not any(op.regions for op in ops)  # A condition may have rank 0.
        and any(isinstance(value.type, Tensor) and value.type.shape == () for value in data),
        Circumstance.RESOURCE: bool(resources),
        Circumstance.VARIABLE_PARAMETER: any(
            v.name not in constants.keys() | made for v in parameters
        ),
        Circumstance.RESOURCE_PARAMETER: any(value.name in resources for value in parameters),
    }
    found = [circumstance for circumstance in holds if holds[circumstance]]
    circumstance = max([*found, *_of_shapes(program), *_of_rule(rule, ops)])
    on_constants = bool(data) and all(value.name in constants for value in data)
    arguments = tuple(v.name for f in functions_of(program)[:1] for v in f.regions[0].arguments)
    return Reading(
        circumstance,
        ops,
        tuple(data),
        on_constants,
        constants_in(program.ops),
        arguments,
        holds[Circumstance.VARIABLE_PARAMETER],
    )


def _of_shapes(program: Program) -> list[Circumstance]:
    shapes = [type.shape for _, type in values_in(program.ops) if isinstance(type, Tensor)]
    if None in shapes:
        return [Circumstance.UNRANKED]
    dynamic_axes = {axis for shape in shapes for axis, n in enumerate(shape or ()) if n is None}
    if not dynamic_axes:
        return []
    # A batch size comes in with an argument, and is the first of several axes.
    has_batch = any(
        isinstance(type, Tensor) and len(type.shape or ()) > 1 and not type.is_static
        for function in functions_of(program)
        for _, type in function.regions[0].arguments
    )
    return [
        Circumstance.DYNAMIC_BATCH if has_batch and dynamic_axes == {0} else Circumstance.DYNAMIC
    ]


def _of_rule(name: str | None, ops: tuple[Op, ...]) -> list[Circumstance]:
    if name is None:
        return []
    if name not in RULES or not is_tolerated(RULES[name]):
        return [Circumstance.INVALID]
    if name.startswith("types."):
        is_emitted = all(map(has_front_end_types, ops))
        return [Circumstance.FRONT_END_TYPES if is_emitted else Circumstance.STRANGE_TYPES]
    if name.startswith("level."):
        return [Circumstance.OVER_LIMIT]
    return [Circumstance.PLACEHOLDER if ".inferred-" in name else Circumstance.INVALID]
