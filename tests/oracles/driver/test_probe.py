import pytest

from ir.errors import InputError
from ir.spelling import probes
from oracles.driver.probe import open_compiler
from oracles.driver.process import Limits


def facts(compiler):
    return compiler.spelling, compiler.operators, compiler.nested_passes, compiler.warnings


@pytest.fixture
def wrapped(mlir_opt, tmp_path):
    def make(body):
        path = tmp_path / "mlir-opt"
        path.write_text(f"#!/bin/sh\nreal={mlir_opt(22)}\n{body}\n")
        path.chmod(0o755)
        return open_compiler(path, Limits())

    return make


@pytest.mark.parametrize("release", [16, 22])
def test_function_passes_are_told_from_module_passes(mlir_opt, release):
    nested = open_compiler(mlir_opt(release), Limits()).nested_passes
    assert {"tosa-infer-shapes", "tosa-to-linalg"} <= nested
    assert "tosa-to-arith" not in nested
    assert ("tosa-validate" in nested) == (release == 16)


@pytest.mark.parametrize(
    "fault",
    [
        {"crashes": ["mlir::tosa::TileOp::verify", "mlir::tosa::ErfOp::print"]},
        {"crashes": ["mlir::tosa::ConstShapeOp::verify"]},
        {"fails": ["mlir::tosa::TileOp::verify", "mlir::tosa::ClampOp::verify"]},
    ],
)
def test_a_broken_operator_stays_in(mlir_opt, patched, fault):
    broken = open_compiler(patched(**fault), Limits())
    assert facts(broken) == facts(open_compiler(mlir_opt(22), Limits()))
    assert broken.run([], probes()["tile-shapes"]).returncode != 0


def test_an_operator_in_a_new_form_is_left_out_with_a_warning(mlir_opt, wrapped):
    more_operands = r's/\("tosa.tile"(%v0\)\(.* : (\)/\1, %v0, %v0\2tensor<1xf32>, tensor<1xf32>, /'
    newer = wrapped(f"""sed '{more_operands}' | $real "$@" """)
    assert open_compiler(mlir_opt(22), Limits()).operators - newer.operators == {"tosa.tile"}
    [warning] = newer.warnings
    assert "no known form of tosa.tile" in warning and "expected 2 operands" in warning


@pytest.mark.parametrize("status", [0, 1])
def test_a_build_that_runs_no_pass_is_refused(wrapped, status):
    with pytest.raises(InputError, match=f"runs no pass.*exit status {status}"):
        wrapped(f'case "$*" in --pass-pipeline*) exit {status} ;; esac\nexec $real "$@"')
