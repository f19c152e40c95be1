"""Less text, for an input that cannot be read as a program, such as one that crashes the parser."""

import re
from collections.abc import Iterator
from dataclasses import replace

from fuzz.reduction.step import Phase, Step
from fuzz.reduction.steps.functions import without_runs
from oracles.case import Case

_FEW_WORDS = 200


def less_text(case: Case) -> Iterator[Case]:
    text = case.verbatim or ""
    words = re.findall(r"\S+\s*", text)
    for pieces in (text.splitlines(keepends=True), words if len(words) <= _FEW_WORDS else []):
        for kept in without_runs(pieces):
            yield replace(case, verbatim="".join(kept))


STEPS = [Step(Phase.TEXT, less_text)]
