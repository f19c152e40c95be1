"""Whole programs: a valid graph, then dynamic types and a fault, as the style says."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from generators.builder import Builder
from generators.choices import Choices
from generators.dynamic_types import hide_sizes
from generators.faults import inject
from generators.graph import begin, extend, signatures
from generators.idioms import idioms_in
from generators.registry import GENERATORS, full_name
from generators.style import Scope, Style
from ir.attributes import Dense
from ir.discovery import modules_of
from ir.errors import InputError
from ir.program import CONSTANTS, Op, Program, function
from ir.types import Tensor

modules_of("generators.operators")

MAX_LENGTH = 50
_DEAD_PERCENT = 5  # of graphs: they have an operator whose result nothing uses


class Sample(NamedTuple):
    program: Program
    inputs: Mapping[str, Dense]  # for each argument, data with which the program is likely defined


def scope_of(available: Iterable[str], release: int, wanted: Iterable[str] = ()) -> Scope:
    """The wanted operators, named with or without "tosa.", or else all that are available."""
    names = set(map(full_name, wanted))
    if unknown := sorted(names - GENERATORS.keys() - CONSTANTS):
        raise InputError(f"--ops: there is no generator for {unknown[0]}")
    operators = frozenset(available) & (names or set(GENERATORS)) & GENERATORS.keys()
    operators = frozenset(name for name in operators if signatures(name, release))
    if not operators:
        raise InputError(f"--ops: release {release} has none of these operators")
    return Scope(operators, release)


def generate(choices: Choices, scope: Scope, style: Style) -> Sample:
    return next(generate_many(choices, scope, style))


def generate_many(
    choices: Choices, scope: Scope, style: Style, builder: type[Builder] = Builder
) -> Iterator[Sample]:
    """Endless. Building a graph is most of the work, so each one may serve several times."""
    while True:
        b, main = _graph(choices, scope, style, builder)
        for variant in range(style.variants):
            dynamic, faulty = choices.percent(style.dynamic), choices.percent(style.faulty)
            if not variant or dynamic or faulty:
                program = Program((*b.globals, hide_sizes(main, choices) if dynamic else main))
                yield Sample(inject(program, choices) if faulty else program, b.inputs)


def _graph(
    choices: Choices, scope: Scope, style: Style, builder: type[Builder]
) -> tuple[Builder, Op]:
    inputs = choices.below(100)
    constant_percent = 100 if inputs >= 100 - style.constant else 50 * (inputs < style.mixed)
    b = builder(
        choices, scope, constant_percent, off_spec_forms=choices.percent(style.off_spec_forms)
    )
    off_spec_types = choices.percent(style.off_spec_types)
    length = choices.pick(style.lengths)
    if style.long and choices.below(1000) >= 1000 - style.long:
        length = choices.between(5, MAX_LENGTH)

    idioms = idioms_in(scope) if length > 1 and choices.percent(style.kin // 4) else ()
    results = [choices.pick(idioms)(b, off_spec_types) if idioms else begin(b, off_spec_types)]
    for _ in range(length - (2 if idioms else 1)):
        source = choices.pick(results) if choices.percent(15) else results[-1]
        results.append(extend(b, source, off_spec_types, style.kin))

    used = {value.name for op in b.ops for value in op.operands}
    returned = [
        value
        for op in b.ops
        if op.name not in CONSTANTS
        for value in op.results
        if isinstance(value.type, Tensor) and (value.name not in used or choices.percent(10))
    ]
    if length > 1 and choices.percent(_DEAD_PERCENT):
        extend(b, results[-1], off_spec_types)
    return b, function("f", tuple(b.arguments), tuple(b.ops), tuple(returned))
