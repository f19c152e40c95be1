import subprocess
import sys
from dataclasses import replace
from itertools import islice, product

import pytest

from ir.attributes import Dense, Scalar
from ir.parser import parse
from ir.program import Program, Value, function
from ir.types import ShapeType, Tensor
from oracles.spec.rules import RULES, Layer
from oracles.spec.target import Version, widest
from oracles.spec.verifier import NoShape, infer, verify
from tests.oracles.spec import cases, draft_cases
from tests.oracles.spec.cases import SCALE, branch, loop
from tests.oracles.spec.sketch import ZERO, ZERO8, conv, pool, rescale, resize
from tests.oracles.spec.sketch import sketch as op

VALID, INVALID = cases.VALID + draft_cases.VALID, cases.INVALID + draft_cases.INVALID
OLD = {"version": Version.V0_80, "release": 19}


def broken(program, **target):
    return [
        each.rule.id
        for each in verify(program, replace(widest(Version.DRAFT), **target)).violations
    ]


@pytest.mark.parametrize("program", VALID)
def test_valid(program):
    verdict = verify(program, widest(Version.DRAFT))
    assert (verdict.violations, verdict.unknown) == ((), ())


@pytest.mark.parametrize(("rule", "program"), INVALID, ids=[rule for rule, _ in INVALID])
def test_one_fault_breaks_one_rule(rule, program):
    assert broken(program) == [rule]


def test_every_rule_has_a_case():
    tested_elsewhere = {
        "types.profile",
        "types.version",
        "constant.unpredictable",
        "rescale.rounding-extension",
        "tensor.negative-size",
        "cond_if.unused-inputs",
    }
    assert set(RULES) == {rule for rule, _ in INVALID} | tested_elsewhere


def test_a_branch_that_takes_no_inputs():
    program = branch("", "%k : tensor<3xf32>", result="?xf32")
    assert "cond_if.unused-inputs" in broken(program)


def test_negative_size():
    with pytest.raises(NoShape, match=r"\[-2\]"):
        infer("tosa.abs", [Value("%a", Tensor((-2,), "f32"))], {}, {})


@pytest.mark.parametrize(
    ("program", "target", "rules"),
    [
        (op("abs", "2xf32 -> 2xf32"), {"profiles": {"pro_int"}}, ["types.profile"]),
        (op("add", "2xi32 2xi32 -> 2xi32"), {"profiles": {"pro_fp"}}, []),
        (op("cast", "2xbf16 -> 2xf8E5M2"), {"extensions": {"bf16"}}, ["types.profile"]),
        (op("abs", "2xbf16 -> 2xbf16"), {"profiles": {"pro_int"}}, ["types.profile"]),
        (op("reduce_max", "2xi16 -> 1xi16", axis=0), {"profiles": {"pro_fp"}}, ["types.profile"]),
        (op("concat", "2xi16 -> 2xi16", axis=0), {"profiles": {"pro_fp"}}, ["types.profile"]),
        (op("reshape", "4294967296xi8 <4294967296> -> ?xi8"), {"level": "none"}, []),
        (loop(), {"extensions": set()}, ["types.profile"]),
        (op("mul", "i32 i32 1xi8 -> i32"), {"extensions": set()}, ["operand.constant"]),
        (
            rescale(f"i8 {SCALE} {ZERO8} {ZERO8} -> i8", rounding_mode="DOUBLE_ROUND"),
            {"extensions": set()},
            ["rescale.rounding-extension"],
        ),
        (op("abs", "1x1x1x1x1x1x1xf32 -> *xf32"), {"level": "none"}, []),
        (op("cast", "2xf32 -> 2xf8E5M2"), OLD, ["types.combination"]),
        (rescale(f"i8 {SCALE} {ZERO8} 1xi32=0 -> i32", input_unsigned=True), OLD, []),
        (conv("*xf16 *xf16 1xf32 -> *xf32", zero_points="1xf16 1xf16"), OLD, []),
        (
            conv("*xf16 *xf16 1xf32 -> *xf32", zero_points="1xf16 1xf16"),
            {"version": Version.V1_0},
            ["types.combination"],
        ),
    ],
)
def test_targets(program, target, rules):
    assert broken(program, **target) == rules


@pytest.mark.parametrize(
    "program",
    [
        op("linalg.mystery", "2xf32 -> 2xf32"),
        op("abs", "2xf8E4M3FNUZ -> 2xf8E4M3FNUZ"),
        op("pad", "2xf32 1x2xi32 -> ?xf32"),
        op("transpose", "2xf32 1xi32 -> 2xf32"),
    ],
)
def test_unknown(program):
    assert verify(program).answer == "unknown"


def test_shape_operators_are_evaluated():
    program = parse("""
    func.func @main(%a: tensor<2x3xf32>) {
      %rows = tosa.dim %a {axis = 0 : i32} : (tensor<2x3xf32>) -> !tosa.shape<1>
      %n = tosa.mul_shape %rows, %rows : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
      %r = tosa.reshape %a, %n : (tensor<2x3xf32>, !tosa.shape<1>) -> tensor<?xf32>
      return
    }""")
    assert broken(program) == ["reshape.element-count"]


def _vaguer(type):
    if not isinstance(type, Tensor) or type.shape is None:
        return [type]
    return [type, Tensor((None,) * len(type.shape), type.element), Tensor(None, type.element)]


@pytest.mark.parametrize("program", VALID)
def test_vaguer_types_break_no_structure_rule(program):
    body = program.ops[-1].regions[0]
    *before, last, _ = body.ops
    values, count = last.operands + last.results, len(last.operands)
    for types in islice(product(*(_vaguer(value.type) for value in values)), 729):
        dynamic = tuple(Value(value.name, type) for value, type in zip(values, types, strict=True))
        changed = replace(last, operands=dynamic[:count], results=dynamic[count:])
        main = function("main", body.arguments, (*before, changed), ())
        rules = broken(Program((*program.ops[:-1], main)))
        assert not [rule for rule in rules if RULES[rule].layer is Layer.STRUCTURE], types


@pytest.mark.parametrize(
    "build",
    [
        lambda n, m: op("tile", f"{n}xf32 <3> -> {m}xf32"),
        lambda n, m: op("pad", f"{n}xf32 <2,1> {ZERO} -> {m}xf32"),
        lambda n, m: op("reshape", f"{n}x4xf32 <3,{m}> -> *xf32"),
        lambda n, m: op("rfft2d", f"1x1x{n}xf32 -> 1x1x{m}xf32 *xf32"),
        lambda n, m: resize(f"1x{n}x1x1xf32", f"1x{m}x1x1xf32", "<3,2,1,1>", "<1,0>"),
        lambda n, m: pool(f"1x{n}x2x1xf32 -> 1x{m}x?x1xf32", kernel=[4, 1], pad=[3, 3, 0, 0]),
        lambda n, m: conv(f"1x9x1x1xf32 1x{n}x1x1xf32 1xf32 -> 1x{m}x1x1xf32", dilation=[3, 1]),
        lambda n, m: conv(f"1x{n}x4x2xf32 3x2x2x2xf32 1xf32 -> 1x{m}x?x3xf32", stride=[2, 1]),
        lambda n, m: conv(
            f"1x{n}x1x1xf32 1x3x1x1xf32 1xf32 -> 1x{m}x1x1xf32", "transpose_conv2d", stride=[2, 1]
        ),
        lambda n, m: conv(
            f"1x2x1x1xf32 1x{n}x1x1xf32 1xf32 -> 1x{m}x1x1xf32",
            "transpose_conv2d",
            out_pad=[-1, 0, 0, 0],
        ),
    ],
)
def test_a_dynamic_size_is_valid_exactly_when_some_size_is(build):
    for result in range(1, 8):
        some = any(not broken(build(size, result)) for size in range(1, 18))
        assert (not broken(build("?", result))) == some, result


def test_infer():
    input, shape = Value("%a", Tensor((2, 6), "f32")), Value("%s", ShapeType(2))

    def sizes(*values):
        return {"%s": Dense(Tensor((2,), "index"), values)}

    assert infer("tosa.reshape", [input, shape], {}, sizes(-1, 4)) == ((3, 4),)
    assert infer("tosa.tile", [input, shape], {}, {}) == ((None, None),)
    assert infer("tosa.argmax", [input], {"axis": Scalar(0, "i32")}, {}) == ((6,),)
    image = Value("%i", Tensor((1, None, 8), "f32"))
    assert infer("tosa.rfft2d", [image], {}, {}) == ((1, None, 5),) * 2
    with pytest.raises(NoShape):
        infer("tosa.reshape", [input, shape], {}, sizes(5, -1))


def test_the_verifier_starts_without_numpy():
    code = "import sys, oracles.spec.verifier; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
