import random
import re
from dataclasses import replace

import pytest

from ir.attributes import Array, Dense, Enum, Raw, Scalar
from ir.limits import MAX_LITERAL_LENGTH, MAX_NESTING, MAX_TEXT_SIZE
from ir.parser import ParseError, parse, split_chunks
from ir.printer import print_program
from ir.program import Program, walk
from ir.types import Tensor


def attribute(text):
    return parse(f'"a.b"() {{key = {text}}} : () -> ()').ops[0].attributes["key"]


@pytest.mark.parametrize("name", ["syntax", "operators"])
@pytest.mark.parametrize(
    "flags", [None, (), ("--mlir-print-op-generic",), ("--mlir-print-debuginfo",)]
)
def test_what_is_printed_back_means_the_same(outputs, samples, name, flags):
    expected = outputs(22, samples(name))
    assert all(expected)
    texts = samples(name) if flags is None else outputs(22, samples(name), *flags)
    assert outputs(22, [print_program(parse(text)) for text in texts]) == expected


@pytest.mark.parametrize("release", [19, 21])
def test_the_older_custom_form_of_cond_if(outputs, release):
    text = """func.func @f(%c: tensor<i1>) -> tensor<i1> {
      %0 = tosa.cond_if %c -> (tensor<i1>) { tosa.yield %c : tensor<i1> }
      else { tosa.yield %c : tensor<i1> }
      return %0 : tensor<i1>
    }"""
    before, after = outputs(release, [text, print_program(parse(text))])
    assert before == after != ""


def test_custom_and_generic_forms_give_the_same_operations(outputs, samples):
    texts = samples("syntax")[1:2]
    (custom,), (generic,) = outputs(22, texts), outputs(22, texts, "--mlir-print-op-generic")

    def unnamed(text):
        return [(op.name, op.attributes, len(op.operands)) for op in walk(parse(text).ops)]

    assert unnamed(custom) == unnamed(generic)


def test_the_clauses_of_development_builds():
    (op,) = parse(
        "%0 = tosa.any axis(1) perms([1, 0]) pad([2]) nan_mode<IGNORE> round(true) : () -> i1"
    ).ops
    assert op.attributes == {
        "axis": Scalar(1, "i32"),
        "perms": Array((1, 0), "i32"),
        "pad": Array((2,)),
        "nan_mode": Enum("nan_mode", "IGNORE"),
        "round": True,
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("255 : i8", Scalar(-1, "i8")),
        ("0xFF800000 : f32", Scalar(float("-inf"), "f32")),
        ("array<i32>", Array((), "i32")),
        ('dense<"0x0100"> : tensor<2xi1>', Dense(Tensor((2,), "i1"), (1, 0))),
        ('dense<"0xFEFF"> : tensor<3xi16>', Dense(Tensor((3,), "i16"), (-2,))),
        ("[[0,1] , [2]]", Raw("[[0, 1], [2]]")),
        ("#tosa.block_size<BLOCK_SIZE_32> : i32", Enum("block_size", "BLOCK_SIZE_32")),
    ],
)
def test_attributes(text, expected):
    assert attribute(text) == expected


def test_names_are_unique_within_a_function(samples):
    function = parse(samples("syntax")[0]).ops[-1]
    values = [value for op in walk((function,)) for value in op.results]
    values += [value for op in walk((function,)) for r in op.regions for value in r.arguments]
    assert len({value.name for value in values}) == len(values) == 13


def test_an_opaque_operation_can_be_rewired(samples):
    (function,) = parse(samples("syntax")[2]).ops
    body = function.regions[0]
    generic, loop, *_ = body.ops
    assert loop.operands[-1] == generic.results[0]
    assert loop.results[0].type == Tensor((4,), "f32")
    rewired = replace(loop, operands=(*loop.operands[:-1], body.arguments[0]))
    assert "= %t)" in print_program(Program((rewired,)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('\n"a.b"(%x) : (i1) -> ()', "f.mlir:11:7: use of the undefined value %x"),
        ("%x = arith.constant 1\n%x = arith.constant 2", "f.mlir:11:1: redefinition of %x"),
        ('%x = arith.constant 1\n"a.b"(%x) : (i1) -> ()', "used as i1, but it is i64"),
        ('%x = "a.b"(%x) : (i1) -> i1', "used before its definition"),
        ("%x = math.absf %y : f32", "undefined value %y"),
        ("%x:2 = arith.constant 1", "1 results, but 2 are named"),
        ("arith.constant 256 : i8", "out of range"),
        ("arith.constant 1 : f32", "not a value of type f32"),
        ("arith.constant dense<[[1], [2, 3]]> : tensor<3x1xi8>", "do not have the shape"),
        ("arith.constant #missing", "undefined alias"),
        ("func.func @f() {", "expected '}'"),
        ("This crashes the compiler.", "expected an operation"),
        ("e.g. run it", "expected an operation"),
        ("crash.mlir is sent to @someone with the log", "expected an operation"),
        ('os.system("ls")', "expected an operation"),
        ("module {" * (MAX_NESTING + 1), "nest deeper"),
        ("#a = " + "[" * (MAX_NESTING + 1), "nest deeper"),
        ("#a = " + "1" * (MAX_LITERAL_LENGTH + 1), "longer than"),
        ("#a0 = 1\n" + "".join(f"#a{n + 1} = [#a{n}, #a{n}]\n" for n in range(60)), "expand"),
    ],
    ids=lambda text: text[:30],
)
def test_refusals(text, message):
    with pytest.raises(ParseError, match=re.escape(message)) as caught:
        parse(text, "f.mlir", first_line=10)
    assert str(caught.value).startswith(f"f.mlir:{caught.value.line}:")


def test_a_huge_text_is_refused():
    with pytest.raises(ParseError, match="64 MiB"):
        parse(" " * (MAX_TEXT_SIZE + 1))


def test_the_deepest_nesting_is_read_and_printed():
    text = "func.func @f() {" * MAX_NESTING + "return }" * MAX_NESTING
    assert print_program(parse(text)).count("func.func") == MAX_NESTING


def test_chunks_know_their_first_line():
    assert split_chunks("a\n// -----\r\n\nb\n// -----") == [(1, "a\n"), (3, "\nb\n"), (5, "")]


def test_damaged_text_is_refused_or_survives_a_round_trip(samples):
    rng = random.Random(0)
    texts = [re.findall(r"[%#!^@]?\w+|\s+|.", text) for text in samples("syntax")]
    parsed = 0
    for _ in range(2000):
        tokens = rng.choice(texts).copy()
        tokens[rng.randrange(len(tokens))] = rng.choice([*rng.choice(texts), "", "\0"])
        try:
            printed = print_program(parse("".join(tokens)))
        except ParseError:
            continue
        parsed += 1
        assert print_program(parse(printed)) == printed
    assert parsed > 100
