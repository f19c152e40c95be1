"""Reading and writing rows by index."""

from ir.types import Shape
from oracles.spec.definition import evaluates, operator
from oracles.spec.lazy import NDArray, np
from oracles.spec.rules import require, structure
from oracles.spec.signatures import FLOATS, FP8, INTEGERS, table
from oracles.spec.site import Site
from oracles.spec.values import Result, moved

GATHER_BATCH = structure("gather.batch", "The values and indices have one batch size")
GATHER_RESULT = structure("gather.result-shape", "The result has a row for each index")
GATHER_INDEX = require("gather.index-range", "Each index names a row", runtime=True)
SCATTER_SIZES = structure("scatter.sizes", "The operands agree on the batch, rows and channels")
SCATTER_RESULT = structure("scatter.result-shape", "The result has the shape of values_in")
SCATTER_INDEX = require("scatter.index-range", "Each index names a row", runtime=True)
INDEX_COUNT = require("scatter.index-count", "There are no more indices in a batch than rows")
DUPLICATE = require("scatter.duplicate-index", "No row is written twice")


def _stray_index(site: Site, rows: int | None) -> str | None:
    if indices := site.data(1):
        if min(indices) < 0:
            return f"an index is {min(indices)}"
        if rows is not None and max(indices) >= rows:
            return f"an index is {max(indices)}, with {rows} rows"
    return None


@operator("gather", "gather", table("T i32 -> T", pro_int=INTEGERS, **FLOATS, **FP8))
def gather(site: Site) -> Shape | None:
    values, indices = site.ranked(0, 3), site.ranked(1, 2)
    batch = site.agree(GATHER_BATCH, "the batch size", values[0], indices[0])
    shape = site.gives(GATHER_RESULT, (batch, indices[1], values[2]))
    if message := _stray_index(site, values[1]):
        site.report(GATHER_INDEX, message)
    return shape


def _rows(indices: Result) -> tuple[NDArray, NDArray]:
    return np.arange(len(indices.values))[:, None], indices.values


@evaluates("gather", also="bib")
def evaluate_gather(site: Site, values: Result, indices: Result) -> Result:
    return moved(lambda rows: rows[_rows(indices)], values)


@operator("scatter", "gather", table("T i32 T -> T", pro_int=INTEGERS, **FLOATS, **FP8))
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


@evaluates("scatter", also="bibb")
def evaluate_scatter(site: Site, values: Result, indices: Result, input: Result) -> Result:
    def write(old: NDArray, new: NDArray) -> NDArray:
        rows = old.copy()
        rows[_rows(indices)] = new
        return rows

    return moved(write, values, input)
