"""The benchmark's rule for which planted bugs a set of cases reports."""

from types import SimpleNamespace

from benchmarks.planted import Bug, library_of, reports
from oracles.driver.block_map import block_map


def case(operator):
    text = f"""func.func @f(%a: tensor<2xf32>) -> tensor<2xf32> {{
      %0 = "tosa.{operator}"(%a) : (tensor<2xf32>) -> tensor<2xf32>
      return %0 : tensor<2xf32>
    }}"""
    return SimpleNamespace(case=text, flags=())


def test_a_bug_is_reported_only_by_the_cases_that_it_changes(mlir_opt):
    library = library_of(mlir_opt(22))
    blocks, code = block_map([library]), library.read_bytes()

    def crash_in(symbol):
        function = next(f for f in blocks.functions if symbol in f.symbol and not f.relation)
        at = int(blocks.files[0].offsets[function.blocks[0]])
        return Bug(at, code[at : at + 2].hex(), "0f0b", 0, "crash", (), "")

    bugs = [crash_in(symbol) for symbol in ("4tosa5ErfOp5print", "5SinOp5parse", "6TileOp6verifyE")]
    found = reports(mlir_opt(22), bugs, {name: case(name) for name in ("erf", "sin", "exp")})
    assert list(found.values()) == [["erf"], ["sin"], []]
