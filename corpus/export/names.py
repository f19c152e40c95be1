"""Short names for tests, in upstream's manner: the operator, then what is wrong with it."""

import re
from itertools import count

from corpus.records import DiagnosticCase
from oracles.diagnostics import split_operator

# Other rules give "invalid_" and the part of their id after the dot.
_FAULTS = {
    "axis.range": "invalid_axis",
    "broadcast.rank": "rank_mismatch",
    "broadcast.sizes": "not_broadcastable",
    "concat.ranks": "rank_mismatch",
    "concat.sizes": "shape_mismatch",
    "condition.size": "invalid_condition_size",
    "condition.type": "invalid_condition_type",
    "fft.power-of-two": "not_power_of_two",
    "operand.constant": "non_const_operand",
    "operand.rank": "invalid_operand_rank",
    "operand.rank-zero": "rank_zero",
    "pad.negative": "negative_padding",
    "parameter.one-element": "non_scalar_parameter",
    "region.isolated": "not_isolated",
    "rescale.both-unsigned": "both_unsigned",
    "reshape.indivisible": "indivisible_shape",
    "reshape.one-inferred-size": "two_inferred_dims",
    "resize.scale-positive": "invalid_scale",
    "result.rank": "invalid_result_rank",
    "scatter.duplicate-index": "duplicate_index",
    "tensor.zero-size": "zero_dim",
    "types.accumulator": "invalid_acc_type",
    "types.combination": "invalid_type",
    "types.profile": "missing_extension",
    "types.same-element": "type_mismatch",
    "variable.redeclared": "redeclared",
    "variable.undeclared": "undeclared",
    "window.negative-pad": "negative_padding",
    "zero-point.value": "nonzero_zp",
}
_FILLER = re.compile(
    "all|and|are|both|but|calculated|does|expect(ed)?|for|got|has|have|its|match|must|not"
    "|requires?|same|than|that|the|tosa|types?|values?|with"
)


def name_for(case: DiagnosticCase, taken: set[str]) -> str:
    """Takes the name. A word of the message tells apart two tests of one fault."""
    stem = "_".join(re.findall(r"\w+", f"test {case.op.removeprefix('tosa.')} {_fault(case.rule)}"))
    words = re.findall(r"\b[a-z_]{3,16}\b", re.sub("<.*>", "", split_operator(case.message)[1]))
    named = [stem, *(f"{stem}_{w}" for w in words if not _FILLER.fullmatch(w) and w not in stem)]
    name = next((name for name in named if name not in taken), None) or next(
        f"{stem}_{number}" for number in count(2) if f"{stem}_{number}" not in taken
    )
    taken.add(name)
    return name


def _fault(rule: str | None) -> str:
    subject, _, topic = (rule or "").partition(".")
    if subject == "level":
        return f"{topic} above level"
    if topic == "exact-division":
        return "inexact division"
    return _FAULTS.get(rule or "", f"invalid {topic}")
