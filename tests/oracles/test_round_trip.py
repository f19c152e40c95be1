from fuzz.cases import cases_of
from fuzz.compilers import offer_of, scope_for
from generators.choices import seeded
from generators.pipelines import recipes
from oracles.checks import diagnose
from oracles.driver.alone import Alone
from oracles.driver.batch import Batch
from oracles.driver.probe import open_compiler
from oracles.driver.process import Limits
from oracles.kinds import Kind
from oracles.observe import observe


def failing(binary):
    compiler = open_compiler(binary, Limits())
    [recipe] = [r for r in recipes(offer_of(compiler), seeded(0), False, 0, 0) if r.round_trip]
    cases = list(cases_of(recipe, compiler, scope_for([compiler], ["clamp", "abs"]), 1, 30))
    assert cases
    suspects = [seen.case for seen in observe(cases, Batch(compiler)) if diagnose(seen)]
    return observe(suspects[:3], Alone(compiler))


def test_properties_that_cannot_be_read_back_are_invalid_output(mlir_opt, patched):
    assert failing(mlir_opt(22)) == []
    found = failing(patched(fails=["mlir::tosa::ClampOp::setPropertiesFromAttr"]))
    assert {diagnose(seen).kind for seen in found} == {Kind.INVALID_OUTPUT}
    assert all("tosa.clamp" in seen.text for seen in found)
