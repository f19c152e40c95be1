from functools import cache
from itertools import islice

import pytest

from fuzz.compilers import scope_for
from generators.choices import seeded
from generators.programs import generate_many
from generators.style import Style
from oracles.case import Case
from oracles.driver.batch import Batch
from oracles.driver.coverage import UNATTRIBUTED, coverage_of, why_no_coverage
from oracles.driver.limits import Limits
from oracles.driver.outcomes import Crashed
from oracles.driver.passes import Pass
from oracles.driver.probe import open_compiler
from oracles.driver.ptrace import SUPPORTED
from oracles.observe import prepare

pytestmark = pytest.mark.skipif(not SUPPORTED, reason="coverage needs Linux on x86-64")

TO_TENSOR = (Pass("tosa-to-tensor"),)


def program(op, result="tensor<1xf32>", attributes=""):
    return f"""module {{ func.func @f(%a: tensor<1xf32>) -> {result} {{
  %0 = "tosa.{op}"(%a) {attributes} : (tensor<1xf32>) -> {result}
  return %0 : {result} }} }}
"""


ABS = program("abs")
REVERSE = program("reverse", attributes="{axis = 0 : i32}")
CONCAT = program("concat", attributes="{axis = 0 : i32}")
CRASHING_CONCAT = program("concat", "tensor<*xf32>", "{axis = 0 : i32}")


@pytest.fixture(scope="module")
def compiler(mlir_opt):
    return cache(lambda release: open_compiler(mlir_opt(release), Limits()))


@pytest.fixture
def covered(compiler):
    started = []

    def start(release):
        started.append(coverage_of(compiler(release)))
        started[-1].reset()
        return Batch(compiler(release)), started[-1]

    yield start
    for coverage in started:
        coverage.stop()


def among_others(*texts):
    return [each for text in texts for each in [ABS] * 37 + [text]] + [ABS] * 30


@pytest.mark.parametrize("release", (19, 22))  # a static build, and a shared one
def test_new_blocks_go_to_the_input_that_reached_them(covered, release):
    batch, coverage = covered(release)
    batch.verify([ABS])
    batch.compile([ABS] * 64, TO_TENSOR)
    known = coverage.take_blocks()

    batch.verify(among_others(REVERSE, CONCAT))
    found = coverage.take()
    assert found.keys() - {UNATTRIBUTED} == {(REVERSE, ()), (CONCAT, ())}
    batch.compile(among_others(CONCAT), TO_TENSOR)
    found |= coverage.take()
    assert found.keys() - {UNATTRIBUTED} == {(REVERSE, ()), (CONCAT, ()), (CONCAT, TO_TENSOR)}

    coverage.reset(known)
    batch.verify([REVERSE])
    assert coverage.take_blocks() >= found[REVERSE, ()]


def test_an_input_that_crashes_has_its_blocks(covered):
    batch, coverage = covered(22)
    batch.verify([ABS, CRASHING_CONCAT])
    batch.compile([ABS] * 64, TO_TENSOR)
    coverage.take_blocks()
    assert isinstance(batch.compile(among_others(CRASHING_CONCAT), TO_TENSOR)[37], Crashed)
    assert coverage.take().keys() - {UNATTRIBUTED} == {(CRASHING_CONCAT, TO_TENSOR)}


def test_a_block_is_new_only_once(covered):
    batch, coverage = covered(22)
    batch.verify([REVERSE])
    blocks = coverage.take_blocks()
    assert any("ReverseOp::verify" in coverage.map.function_of(block).name for block in blocks)
    batch.verify([REVERSE])
    assert coverage.take() == {}

    coverage.reset()
    coverage.add(sorted(blocks)[1:])
    batch.verify([REVERSE])
    assert coverage.take() == {(REVERSE, ()): {min(blocks)}}


def test_nothing_is_collected_while_it_is_off(covered):
    batch, coverage = covered(22)
    coverage.stop()
    batch.verify([REVERSE])
    assert coverage.take() == {}


def test_it_changes_no_outcome_and_no_file(compiler, covered):
    samples = islice(generate_many(seeded(5), scope_for([compiler(22)], ()), Style(dynamic=0)), 200)
    texts = [seen.text for p, _ in samples if (seen := prepare(Case(p), compiler(22)))]
    texts.insert(100, CRASHING_CONCAT)

    def gists(batch):
        outcomes = batch.compile(texts, (Pass("canonicalize"), Pass("cse"), *TO_TENSOR))
        return [getattr(o, "crash", None) or getattr(o, "message", o) for o in outcomes]

    without = gists(Batch(compiler(22)))
    batch, coverage = covered(22)
    assert gists(batch) == without
    assert len(coverage.take_blocks()) > 5000
    for file in coverage.map.files:
        code = file.path.read_bytes()
        assert all(code[offset] != 0xCC for offset in file.offsets.tolist())


def test_there_is_none_without_a_fork_server(compiler):
    assert why_no_coverage(compiler(22)) is None
    assert coverage_of(compiler(22).plain) is None
    assert "fork server" in why_no_coverage(compiler(22).plain)
