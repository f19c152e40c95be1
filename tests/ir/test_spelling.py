import pickle

import pytest

from ir.attributes import Dense, Scalar
from ir.parser import parse
from ir.printer import print_program
from ir.program import CONSTANTS, walk
from ir.spelling import (
    Spelling,
    Unspellable,
    from_probes,
    lift,
    probes,
    spell,
    spelled_name,
    written_for,
)

RELEASES = [16, 17, 19, 20, 21, 22]


@pytest.fixture(scope="module")
def operators(samples):
    return {parse(text).ops[0].attributes["sym_name"]: text for text in samples("operators")}


def meaning(program):
    """The operations, with each constant in the place where it is used."""
    constants = {}
    for op in walk(program.ops):
        if op.name in CONSTANTS:
            dense: Dense = op.attributes["values"]
            constants[op.results[0]] = dense.type, dense.values
        else:
            yield op.name, [constants.get(v, v) for v in op.operands], op.results, op.attributes


def accepted_probes(outputs, release):
    printed = outputs(release, list(probes().values()))
    return {name for name, text in zip(probes(), printed, strict=True) if text}


@pytest.mark.parametrize("release", RELEASES)
def test_probes_tell_the_release(outputs, release):
    assert from_probes(accepted_probes(outputs, release)) == Spelling.of(release)


def test_a_build_between_releases_gets_its_own_changes(outputs):
    accepted = accepted_probes(outputs, 20) - {"before-slice-shapes"} | {"slice-shapes"}
    spelling = from_probes(accepted)
    assert spelling == Spelling(20, Spelling.of(20).changes | {"slice-shapes"})
    assert pickle.loads(pickle.dumps(spelling)) in {spelling}


@pytest.mark.parametrize("release", [19, 22])
def test_one_refused_or_crashing_probe_leaves_the_release_known(outputs, release):
    accepted = accepted_probes(outputs, release)
    for name in accepted:
        assert from_probes(accepted - {name}).release == release
        assert from_probes(accepted - {name}, {name}) == Spelling.of(release)
    assert from_probes(accepted - {"erf"}) == Spelling.of(release)


@pytest.mark.parametrize("release", RELEASES)
def test_each_release_accepts_its_spelling_and_it_lifts_back(outputs, operators, release):
    programs = list(map(parse, operators.values()))
    spelled = [spell(program, Spelling.of(release)) for program in programs]
    printed = outputs(release, list(map(print_program, spelled)))
    assert [name for name, text in zip(operators, printed, strict=True) if not text] == []
    for program, old in zip(programs, spelled, strict=True):
        assert list(meaning(lift(old))) == list(meaning(program))
        assert (written_for(old) or 22) >= release


@pytest.mark.parametrize("release", [19, 20, 21])
def test_variables(outputs, release):
    program = parse(
        """tosa.variable @v = dense<1> : tensor<2xi32>
        func.func @f() {
          %0 = tosa.variable_read @v : tensor<2xi32>
          tosa.variable_write @v, %0 : tensor<2xi32>
          return
        }"""
    )
    text = print_program(spell(program, Spelling.of(release)))
    assert lift(parse(outputs(release, [text], "--mlir-print-op-generic")[0])) == program


def test_absorbed_constants_go_and_lines_stay(operators):
    old = spell(parse(operators["reshape"]), Spelling.of(19))
    assert [op.name for op in walk(old.ops)] == ["func.func", "tosa.reshape", "func.return"]
    assert [op.line for op in walk(lift(old).ops)] == [1, 3, 3, 4]


def test_a_wrong_length_is_spelled_as_it_is(operators):
    text = operators["tile"].replace("[2, 1]", "2").replace("2xindex", "1xindex")
    old = spell(parse(text.replace("shape<2>", "shape<1>")), Spelling.of(17))
    assert "multiples = array<i64: 2>" in print_program(old)


@pytest.mark.parametrize(
    ("name", "before", "after", "release", "reason"),
    [
        ("argmax", "axis", "nan_mode = IGNORE, axis", 19, "nan_mode"),
        ("conv2d", "acc_type = i32", "acc_type = i48", 19, "acc_type"),
        ("conv2d", "acc_type = i32,", "", 19, "acc_type"),
        ("intdiv", "tosa.intdiv", "tosa.fully_connected", 22, "no longer"),
        ("intdiv", "tosa.intdiv", "tosa.cos", 17, "release 19"),
        ("intdiv", "tosa.intdiv", "tosa.matmul", 20, "faulty operands"),
        ("matmul", "<1xi8>", "<1xi16>", 20, "wrong type"),
        ("matmul", "<1xi8>", "<2xi8>", 20, "one element"),
        ("mul", '"tosa.const"', '"other.source"', 19, "not a constant"),
        ("negate", "0.0", "1.0", 20, "float has a zero point"),
        ("pad", "<1xf32>", "<f32>", 20, "faulty operands"),
        ("rescale", "DOUBLE_ROUND", "INEXACT_ROUND", 20, "rounding"),
        ("rescale", "input_unsigned = false", "input_unsigned = true", 19, "unsigned"),
        ("clamp_integer", "-3 : i8", "-3 : i16", 20, "type"),
    ],
)
def test_unspellable(operators, name, before, after, release, reason):
    program = parse(operators[name].replace(before, after))
    with pytest.raises(Unspellable, match=reason):
        spell(program, Spelling.of(release))


def test_what_cannot_be_lifted_passes_both_ways():
    program = parse(
        """func.func @f(%t: tensor<2xf32>, %perms: tensor<1xi32>) {
          %0 = "tosa.transpose"(%t, %perms) : (tensor<2xf32>, tensor<1xi32>) -> tensor<2xf32>
          return
        }"""
    )
    assert lift(program) == spell(program, Spelling.of(17)) == program
    assert written_for(program) == 20


def test_lost_operands_are_not_repaired_in_a_new_program(operators):
    text = operators["negate"].replace(", %c1, %c2", "").replace(", tensor<1xf32>", "")
    program = parse(text)
    assert lift(program) == program
    assert written_for(program) is None


def test_old_bounds_saturate(operators):
    bounds = "min_int = -1000, max_int = 5, min_fp = 0.0 : f32, max_fp = 0.0 : f32"
    text = operators["clamp_integer"].replace("min_val = -3 : i8, max_val = 100 : i8", bounds)
    clamp = lift(parse(text)).ops[0].regions[0].ops[0]
    assert clamp.attributes == {"min_val": Scalar(-128, "i8"), "max_val": Scalar(5, "i8")}


def test_names():
    names = [spelled_name("tosa.intdiv", Spelling.of(release)) for release in (17, 19, 23)]
    assert names == ["tosa.div", "tosa.int_div", "tosa.intdiv"]
