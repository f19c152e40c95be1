"""Batched matrix multiplication."""

from ir.types import Shape
from oracles.spec.definition import evaluates, operator
from oracles.spec.dot import centred, dot
from oracles.spec.rules import structure
from oracles.spec.signatures import table
from oracles.spec.site import Site
from oracles.spec.values import Result

BATCH = structure("matmul.batch", "The operands have one batch size")
INNER_SIZE = structure("matmul.inner-size", "The first has as many columns as the second has rows")
RESULT_SHAPE = structure("matmul.result-shape", "The result is [batch, rows, columns]")


@operator(
    "matmul",
    "matmul",
    table(
        "A A A A -> B",
        pro_int="i8,i32",
        int16="i16,i48",
        pro_fp="f16,f16 f16,f32 f32,f32",
        bf16="bf16,f32",
        fp8e4m3="f8E4M3FN,f16",
        fp8e5m2="f8E5M2,f16",
    ),
    constant=(2, 3),
)
def matmul(site: Site) -> Shape | None:
    left, right = site.ranked(0, 3), site.ranked(1, 3)
    batch = site.agree(BATCH, "the batch size", left[0], right[0])
    site.agree(INNER_SIZE, "the inner size", left[2], right[1])
    # The pseudocode of 1.0.2 has this test inverted; its comment and its argument table do not.
    site.zero_point(2)
    site.zero_point(3)
    return site.gives(RESULT_SHAPE, (batch, left[1], right[2]))


@evaluates("matmul")
def evaluate_matmul(site: Site, a: Result, b: Result, a_zp: Result, b_zp: Result) -> Result:
    return dot(site, "nhc,ncw->nhw", centred(a, a_zp), centred(b, b_zp))
