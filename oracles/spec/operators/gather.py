"""Reading and writing rows by index."""

from itertools import product

from ir.types import Shape
from oracles.spec.definition import evaluates, operator
from oracles.spec.lazy import NDArray, np
from oracles.spec.rules import error_if, require, structure
from oracles.spec.shapes import least_count, show
from oracles.spec.signatures import (
    DRAFT_23,
    DRAFT_24,
    FLOATS,
    FP8,
    INTEGERS,
    NARROW_FLOATS,
    Signature,
    deduced,
    table,
)
from oracles.spec.site import Site
from oracles.spec.values import Result, moved

GATHER_BATCH = structure("gather.batch", "The values and indices have one batch size")
GATHER_RESULT = structure("gather.result-shape", "The result has a row for each index")
GATHER_INDEX = require("gather.index-range", "Each index names a row", runtime=True)
ROW_COUNT = error_if("row_gather.row-count", "At least one row is taken from each index")
SCATTER_SIZES = structure("scatter.sizes", "The operands agree on the batch, rows and channels")
SCATTER_RESULT = structure("scatter.result-shape", "The result has the shape of values_in")
SCATTER_INDEX = require("scatter.index-range", "Each index names a row", runtime=True)
INDEX_COUNT = require("scatter.index-count", "There are no more indices in a batch than rows")
DUPLICATE = require("scatter.duplicate-index", "No row is written twice")


def _indexed(pattern: str) -> tuple[Signature, ...]:
    """Column B is the type of the indices."""
    narrow, wide = pattern.replace("B", "i32"), pattern.replace("B", "i64")
    rows = {"pro_int": INTEGERS, **FLOATS, **FP8}
    later = {"any_profile": "i1", "pro_fp": INTEGERS}

    def with_int64(rows: dict[str, str]) -> dict[str, str]:
        return {f"{needs}_and_int64": elements for needs, elements in rows.items()}

    return (
        table(narrow, **rows)
        + table(wide, **with_int64(rows), int64="i64")
        + table(narrow, DRAFT_23, **later)
        + table(wide, DRAFT_23, **with_int64(later))
    )


GATHER_TYPES = _indexed("T B -> T")


def _stray_index(site: Site, rows: int | None, at: int = 1, count: int = 1) -> str | None:
    if indices := site.data(at):
        if min(indices) < 0:
            return f"an index is {min(indices)}"
        if rows is not None and max(indices) + count > rows:
            return f"an index reaches row {max(indices) + count - 1}, with {rows} rows"
    return None


@operator("gather", "gather", GATHER_TYPES)
def gather(site: Site) -> Shape | None:
    return _gathered(site, site.ranked(0, 3), 1, 1)


def _gathered(site: Site, values: Shape, at: int, count: int | None) -> Shape | None:
    """For so many rows from each of the indices, which are the operand `at`."""
    indices = site.ranked(at, 2)
    batch = site.agree(GATHER_BATCH, "the batch size", values[0], indices[0])
    shape = site.gives(
        GATHER_RESULT, (batch, indices[1] and count and indices[1] * count, values[2])
    )
    if shape and shape[1] and shape[1] % least_count((indices[1], count)):
        site.fail(GATHER_RESULT, f"{shape[1]} rows are not {show((indices[1], count))} multiplied")
    if message := _stray_index(site, values[1], at, count or 1):
        site.report(GATHER_INDEX, message)
    return shape


def _rows(indices: Result) -> tuple[NDArray, NDArray]:
    return np.arange(len(indices.values))[:, None], indices.values


@operator(
    "row_gather",
    "gather",
    deduced(
        "T B i32 -> T",
        DRAFT_24,
        product(f"i1 {INTEGERS} i64 f32".split() + list(NARROW_FLOATS), ("i32", "i64")),
    ),
    always_constant=(2,),
)
def row_gather(site: Site) -> Shape | None:
    return gathered_rows(site, site.ranked(0, 3))


def gathered_rows(site: Site, values: Shape) -> Shape | None:
    """The last operands are the indices, and the number of rows to take from each."""
    count = site.parameter(site.operand_count - 1)
    if count is not None and not count >= 1:
        site.report(ROW_COUNT, f"row_count is {count}")
        return site.declared
    return _gathered(
        site, values, site.operand_count - 2, count if isinstance(count, int) else None
    )


@evaluates("row_gather")
def pick_rows(site: Site, values: Result, indices: Result, count: Result) -> Result:
    batches, starts = _rows(indices)
    picked = (starts[..., None] + np.arange(count.values.item())).reshape(len(starts), -1)
    return moved(lambda rows: rows[batches, picked], values)


@evaluates("gather")
def evaluate_gather(site: Site, values: Result, indices: Result) -> Result:
    return moved(lambda rows: rows[_rows(indices)], values)


@operator("scatter", "gather", _indexed("T B T -> T"))
def scatter(site: Site) -> Shape | None:
    values, indices, input = site.ranked(0, 3), site.ranked(1, 2), site.ranked(2, 3)
    batch = site.agree(SCATTER_SIZES, "the batch size", values[0], indices[0])
    batch = site.agree(SCATTER_SIZES, "the batch size", batch, input[0])
    count = site.agree(SCATTER_SIZES, "the number of indices", indices[1], input[1])
    channels = site.agree(SCATTER_SIZES, "the number of channels", values[2], input[2])
    shape = site.gives(SCATTER_RESULT, (batch, values[1], channels))
    rows = shape[1] if shape else None
    if count is not None and rows is not None and count > rows:
        site.report(INDEX_COUNT, f"{count} indices must differ, with {rows} rows")
    elif count is not None:
        # A splat is one batch too short to hold distinct indices.
        written = site.data(1)
        for start in range(0, len(written), count):
            if len(set(written[start : start + count])) < count:
                site.report(DUPLICATE, f"batch {start // count} has an index twice")
    if message := _stray_index(site, rows):
        site.report(SCATTER_INDEX, message)
    return shape


@evaluates("scatter")
def evaluate_scatter(site: Site, values: Result, indices: Result, input: Result) -> Result:
    def write(old: NDArray, new: NDArray) -> NDArray:
        rows = old.copy()
        rows[_rows(indices)] = new
        return rows

    return moved(write, values, input)
