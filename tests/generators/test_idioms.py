"""Each idiom is valid, and sets off the rewrite that real compilers have for it."""

import pytest

from generators.builder import Builder
from generators.choices import seeded
from generators.idioms import idioms_in
from generators.programs import scope_of
from generators.registry import GENERATORS
from ir.printer import print_module
from ir.program import Program, function
from oracles.driver.batch import Batch
from oracles.driver.probe import open_compiler
from oracles.driver.process import Limits
from oracles.spec.verifier import verify


@pytest.mark.parametrize(
    ("operators", "rewrite", "removed"),
    [
        (["pad", "conv2d"], "canonicalize", "tosa.pad"),
        (["pad", "max_pool2d"], "canonicalize", "tosa.pad"),
        (["concat", "slice"], "canonicalize", "tosa.concat"),
        (["transpose", "add", "abs", "reshape"], "tosa-reduce-transposes", "tosa.transpose"),
    ],
)
def test_an_idiom_is_often_rewritten(mlir_opt, operators, rewrite, removed):
    scope, choices, texts = scope_of(GENERATORS, 22, operators), seeded(0), []
    [idiom] = idioms_in(scope)
    for _ in range(100):
        b = Builder(choices, scope, 0, off_spec_forms=False)
        result = idiom(b, False)
        program = Program((function("f", tuple(b.arguments), tuple(b.ops), (result,)),))
        assert not verify(program).violations
        texts.append(print_module(program))
    compiler = open_compiler(mlir_opt(22), Limits())
    outcomes = Batch(compiler).compile(texts, (compiler.named_pass(rewrite),))
    assert all(removed in text for text in texts)
    assert sum(removed not in getattr(outcome, "output", removed) for outcome in outcomes) >= 5
