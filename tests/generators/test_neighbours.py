from itertools import islice

import pytest

from generators.choices import seeded
from generators.neighbours import neighbours
from generators.programs import generate, scope_of
from generators.style import VALID
from ir.parser import parse
from ir.printer import print_program
from ir.program import walk
from oracles.driver.batch import Batch
from oracles.driver.outcomes import Accepted
from oracles.driver.probe import open_compiler
from oracles.driver.process import Limits
from oracles.spec.verifier import verify

ADD = """func.func @main(%a: tensor<2x3xi32>) -> tensor<2x3xi32> {
  %c = "tosa.const"() {values = dense<9> : tensor<1x3xi32>} : () -> tensor<1x3xi32>
  %0 = tosa.add %a, %c : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
  return %0 : tensor<2x3xi32>
}"""


@pytest.fixture(scope="module")
def compiler(mlir_opt):
    return open_compiler(mlir_opt(22), Limits())


@pytest.fixture(scope="module")
def scope(compiler):
    return scope_of(compiler.operators, 22)


def test_neighbours_of_valid_programs_are_valid_and_accepted(compiler, scope):
    choices, texts = seeded(1), []
    for _ in range(150):
        original = generate(choices, scope, VALID)
        program = parse(print_program(original.program))
        if verify(program).violations:  # such as a divisor of 0
            continue
        for near in islice(neighbours(program, choices, scope, original.inputs), 4):
            assert not verify(near.program).violations
            arguments = {v.name: v.type for v in near.program.ops[-1].regions[0].arguments}
            for name, data in near.inputs.items():
                shape = getattr(arguments[name], "shape", None) or (None,)
                assert None in shape or shape == data.type.shape
            texts.append(f"module {{\n{print_program(near.program)}}}\n")
    outcomes = Batch(compiler).verify(texts)
    refused = [outcome for outcome in outcomes if not isinstance(outcome, Accepted)]
    assert len(texts) > 500 and len(refused) < len(texts) / 30, refused


def test_each_kind_of_step_is_taken(scope):
    near = [sample.program for sample in islice(neighbours(parse(ADD), seeded(0), scope), 200)]
    adds = [next(op for op in walk(program.ops) if op.name == "tosa.add") for program in near]
    assert {"f32", "f16"} <= {add.results[0].type.element for add in adds}
    assert len({add.results[0].type.shape for add in adds}) > 8
    assert {0, 1, 2} <= {len(program.ops[0].regions[0].arguments) for program in near}
    assert len({op.name for program in near for op in walk(program.ops)}) > 10
    assert len(set(map(print_program, near))) > 120


@pytest.mark.parametrize("text", ["", "func.func private @f()"])
def test_a_program_with_no_body_has_none(scope, text):
    assert list(neighbours(parse(text), seeded(0), scope)) == []
