"""Batched matrix multiplication."""

from itertools import product

from ir.types import Shape
from oracles.spec.definition import evaluates, operator
from oracles.spec.dot import centred, dot
from oracles.spec.lazy import np
from oracles.spec.rules import structure
from oracles.spec.signatures import (
    DRAFT,
    DRAFT_24,
    FP8,
    NARROW_FLOATS,
    deduced,
    table,
    zero_point_type,
)
from oracles.spec.site import Site
from oracles.spec.values import Result, moved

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
    )
    + deduced(
        "A B A B -> C",
        DRAFT,
        [
            (a, b, result)
            for a, b, result in product(FP8.values(), FP8.values(), ("f16", "f32"))
            if a != b or result == "f32"
        ],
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


@operator(
    "matmul_t",
    "matmul",
    table("A A A A -> B", DRAFT_24, pro_int="i8,i32", int16="i16,i48", pro_fp="f16,f16")
    + deduced(
        "A B C D -> E",
        DRAFT_24,
        [
            (a, b, zero_point_type(a), zero_point_type(b), result)
            for result, inputs in (("bf16", NARROW_FLOATS), ("f32", (*NARROW_FLOATS, "f32")))
            for a, b in product(inputs, repeat=2)
            if (a, b, result) != ("f16", "f16", "bf16")
        ],
    ),
    constant=(2, 3),
)
def matmul_t(site: Site) -> Shape | None:
    site.zero_point(2)
    site.zero_point(3)
    return transposed_product(site, site.ranked(0, 3), site.ranked(1, 3))


def transposed_product(site: Site, left: Shape, right: Shape) -> Shape | None:
    """The second operand is [batch or 1, columns, inner size]."""
    batch = site.agree(BATCH, "the batch size", left[0], None if right[0] == 1 else right[0])
    site.agree(INNER_SIZE, "the inner size", left[2], right[2])
    return site.gives(RESULT_SHAPE, (batch, left[1], right[1]))


@evaluates("matmul_t")
def evaluate_matmul_t(site: Site, a: Result, b: Result, a_zp: Result, b_zp: Result) -> Result:
    return times_transposed(site, centred(a, a_zp), centred(b, b_zp))


def times_transposed(site: Site, a: Result, b: Result) -> Result:
    shape = (len(a.values), *b.values.shape[1:])
    return dot(site, "nhc,nwc->nhw", a, moved(lambda values: np.broadcast_to(values, shape), b))
