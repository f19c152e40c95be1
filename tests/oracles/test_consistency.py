"""Operators that disagree on a size behind a dynamic type."""

import pytest

from ir.parser import parse
from ir.spelling import lift
from oracles.consistency import holds_together

ENDLESS_LOOP = """func.func @f(%x: tensor<5xf32>, %y: tensor<SIZExf32>) -> tensor<SIZExf32> {
  %0 = "tosa.while_loop"(%x) ({
  ^bb0(%a: tensor<5xf32>):
    %true = "tosa.const"() {values = dense<true> : tensor<i1>} : () -> tensor<i1>
    "tosa.yield"(%true) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: tensor<5xf32>):
    "tosa.yield"(%a) : (tensor<5xf32>) -> ()
  }) : (tensor<5xf32>) -> tensor<?xf32>
  %1 = "tosa.add"(%y, %0) : (tensor<SIZExf32>, tensor<?xf32>) -> tensor<SIZExf32>
  return %1 : tensor<SIZExf32>
}"""


@pytest.mark.parametrize("size", [2, 5])
def test_a_size_is_followed_through_a_loop_that_cannot_be_run(size):
    assert holds_together(lift(parse(ENDLESS_LOOP.replace("SIZE", str(size))))) == (size == 5)
