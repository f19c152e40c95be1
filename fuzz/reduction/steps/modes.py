"""Default modes in place of special ones."""

import math
from collections.abc import Iterator
from dataclasses import replace

from fuzz.reduction.step import Phase, changed, on_function
from ir.attributes import Attribute, Dense, Enum
from ir.edit import constants_in, rewrite
from ir.program import Op, walk
from oracles.case import Case

_DEFAULTS: dict[str, Attribute] = {
    "nan_mode": Enum("nan_mode", "PROPAGATE"),
    "rounding_mode": Enum("rounding_mode", "SINGLE_ROUND"),
    "local_bound": False,
}


def default_modes(case: Case, function: Op) -> Iterator[Case]:
    """The NaNs go with the NaN mode, as under the other mode they could show another bug."""
    for op in walk((function,)):
        for name, default in _DEFAULTS.items():
            is_nan_mode = name == "nan_mode"
            if op.attributes.get(name, default) == default or (is_nan_mode and _has_nan(function)):
                continue
            plain = replace(op, attributes={**op.attributes, name: default})
            inputs = {n: _without_nan(data) for n, data in case.inputs.items() if is_nan_mode}
            yield changed(case, function, rewrite(function, {}, {id(op): [plain]}), inputs)


def _has_nan(function: Op) -> bool:
    return any(any(map(math.isnan, data.values)) for data in constants_in((function,)).values())


def _without_nan(data: Dense) -> Dense:
    return replace(data, values=tuple(0.0 if math.isnan(value) else value for value in data.values))


STEPS = [on_function(Phase.TRAITS, default_modes)]
