"""Properties that hold between the generators, the printer, the parser and the verifier."""

import math
from collections import defaultdict
from dataclasses import replace
from itertools import islice

import pytest
from hypothesis import given, settings, strategies

from generators.choices import from_bytes, seeded
from generators.dynamic_types import hide_sizes
from generators.faults import inject
from generators.programs import MAX_LENGTH, generate, generate_many, scope_of
from generators.registry import GENERATORS
from generators.strategies import samples
from generators.style import VALID, Style
from ir.attributes import Array
from ir.bits import nearest
from ir.edit import constants_in, values_in, with_function
from ir.elements import describe
from ir.errors import InputError
from ir.parser import parse
from ir.printer import print_program
from ir.program import CONSTANTS, walk
from ir.spelling import NEWEST
from ir.types import Tensor
from oracles.spec.operators import OPERATORS
from oracles.spec.rules import RULES, Layer
from oracles.spec.target import Target, Version, widest
from oracles.spec.verifier import verify

SCOPE = scope_of(GENERATORS, NEWEST)
DRAFT = widest(Version.DRAFT)
SEEDS = strategies.integers(0, 2**32)


def broken(program, target=DRAFT):
    return {v.rule.id for v in verify(program, target).violations if not v.rule.runtime}


def structure_faults(program):
    return {rule for rule in broken(program) if RULES[rule].layer is Layer.STRUCTURE}


@settings(max_examples=300)
@given(samples(SCOPE, Style(faulty=40)))
def test_print_then_parse_is_the_identity(sample):
    text = print_program(sample.program)
    again = parse(text)
    assert print_program(again) == text
    # NaN is not equal to itself, and a resource holds a splat in full.
    if "0x" not in text:
        assert [(op.name, op.operands, op.results) for op in walk(again.ops)] == [
            (op.name, op.operands, op.results) for op in walk(sample.program.ops)
        ]


@settings(max_examples=300)
@given(samples(SCOPE, VALID))
def test_a_valid_program_verifies(sample):
    assert not broken(sample.program)
    assert not verify(sample.program).unknown


@settings(max_examples=300)
@given(samples(SCOPE, Style(dynamic=0, faulty=0)), SEEDS)
def test_vaguer_types_break_no_structure_rule(sample, seed):
    function = sample.program.ops[-1]
    made_dynamic = with_function(sample.program, function, hide_sizes(function, seeded(seed)))
    assert structure_faults(made_dynamic) <= structure_faults(sample.program)


@given(samples(SCOPE, VALID), SEEDS)
def test_a_fault_is_noticed(sample, seed):
    """Some changes leave a program valid, but not many in a row."""
    choices = seeded(seed)
    if any(
        op.name.startswith("tosa.") and op.name not in CONSTANTS and op.name != "tosa.custom"
        for op in walk(sample.program.ops)
    ):
        assert any(broken(inject(sample.program, choices)) for _ in range(40))


@given(strategies.binary(max_size=200))
def test_any_bytes_make_a_program(data):
    assert parse(print_program(generate(from_bytes(data), SCOPE, Style(faulty=50)).program)).ops


def test_every_operator_is_generated_and_graphs_grow_long():
    programs = [s.program for s in islice(generate_many(seeded(0), SCOPE, VALID), 3000)]
    seen = {op.name for program in programs for op in walk(program.ops)}
    assert {name for name in OPERATORS if name.startswith("tosa.")} <= seen
    assert max(len(program.ops[-1].regions[0].ops) for program in programs) >= MAX_LENGTH


def test_a_batch_leaves_out_no_operator():
    style = replace(VALID, lengths=(1,), long=0)
    count = sum(generator.weight for generator in GENERATORS.values())
    programs = [s.program for s in islice(generate_many(seeded(0), SCOPE, style), 2 * count)]
    seen = {op.name for program in programs for op in walk(program.ops)}
    assert GENERATORS.keys() <= seen


def test_an_unknown_operator_is_refused():
    with pytest.raises(InputError, match=r"no generator for tosa\.reshap$"):
        scope_of(GENERATORS, NEWEST, ["reshap"])


@pytest.fixture(scope="module")
def one_fault_away():
    """Valid programs and their changed forms, with as much attention for each family."""
    families = defaultdict(list)
    for name in GENERATORS:
        families[OPERATORS[name].family].append(name)
    choices, style = (
        seeded(0),
        Style(lengths=(1,), constant=40, off_spec_types=0, off_spec_forms=0, dynamic=20, faulty=0),
    )
    pairs, intricate = (
        [],
        ["rescale", "resize", "resize", "cond_if", "conv2d"] * 3
        + ["table", "mul", "clamp", "slice_shape"] * 3
        + ["concat", "concat_shape", "cast"]
        + ["slice", "transpose", "scatter"] * 3,
    )
    for names in [*families.values(), *([name] for name in intricate)]:
        for sample in islice(
            generate_many(choices, scope_of(GENERATORS, NEWEST, names), style), 250
        ):
            pairs += [(sample.program, inject(sample.program, choices)) for _ in range(6)]
    return pairs


def test_each_rule_is_broken_alone_by_one_fault(one_fault_away):
    bare = Target(frozenset({"pro_int"}), frozenset(), "8k")
    alone = set()
    programs = {id(program): program for pair in one_fault_away for program in pair}
    for number, program in enumerate(programs.values()):
        for target in (DRAFT, bare) if number % 8 == 0 else (DRAFT,):
            rules = {violation.rule.id for violation in verify(program, target).violations}
            alone |= rules if len(rules) == 1 else set()
    # No text has a negative size, and the rules for other dialects only serve the interpreter.
    # Constants are run by `check` alone.
    unbroken = ("builtin.", "tensor.negative", "constant.unpredictable")
    expected = {rule for rule in RULES if not rule.startswith(unbroken)}
    assert expected - alone == set()


def _facts(program):
    constants = constants_in(program.ops)
    for value in values_in(program.ops):
        if isinstance(value.type, Tensor) and value.type.shape is not None:
            yield "rank", len(value.type.shape)
    for op in walk(program.ops):
        name = op.name.removeprefix("tosa.")
        yield f"{name} operands", len(op.operands)
        yield f"{name} nesting", _nesting(op)
        for attribute, value in op.attributes.items():
            if isinstance(value, Array):
                yield from ((attribute, number) for number in value.values)
        for position, operand in enumerate(op.operands):
            if operand.name in constants:
                yield from ((f"{name} {position}", n) for n in constants[operand.name].values)
        if name == "resize":
            yield from (("image size", size) for size in op.operands[0].type.shape or ())


def _nesting(op):
    return max((1 + _nesting(inner) for region in op.regions for inner in region.ops), default=0)


def test_valid_programs_reach_the_limits(one_fault_away):
    reached = {f for pair in one_fault_away for p in pair if not broken(p) for f in _facts(p)}
    limits = {
        ("rank", 0),
        ("rank", 6),
        ("concat operands", 1),
        ("concat operands", 64),
        ("cond_if nesting", 6),
        ("stride", 1),
        ("stride", 8192),
        ("pad", 0),
        ("pad", 8192),
        ("dilation", 8192),
        ("mul 2", 63),
        ("rescale 1", 0),
        ("rescale 2", 2),
        ("rescale 2", 62),
        ("resize 1", 2048),
        ("image size", 16383),
    }
    assert limits - reached == set()


def test_the_same_choices_give_the_same_programs():
    style = replace(Style(), variants=3)
    first, second = (
        [print_program(s.program) for s in islice(generate_many(seeded(7), SCOPE, style), 200)]
        for _ in range(2)
    )
    assert first == second


def test_a_constant_holds_only_numbers_that_its_type_has():
    """Else the interpreter and the compiler would be given different programs."""
    style = Style(faulty=90, constant=60, variants=4)
    for program, _ in islice(generate_many(seeded(1), SCOPE, style), 4000):
        for data in constants_in(program.ops).values():
            if describe(element := data.type.element).kind != "other":
                numbers = [value for value in data.values if not math.isnan(value)]
                assert numbers == [nearest(value, element) for value in numbers], element
