"""Takes many outputs the rest of the way to the LLVM dialect, as cheaply as it can."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from oracles.driver.alone import Backend
from oracles.driver.compiler import Compiler
from oracles.driver.outcomes import Accepted, Outcome, Rejected
from oracles.driver.passes import Pass, Pipeline
from oracles.driver.runner import not_in_llvm_dialect
from oracles.passes import BUFFERIZE, CANONICALIZE

# Fewer memref descriptors halve the code.
_SMALLER_CODE = "function-boundary-type-conversion=identity-layout-map buffer-alignment=0"
# The analysis of a long concatenation takes cubic time.
_MOST_ANALYZED_SLICES = 12
# A pass sets up its patterns anew for each module, but a failure spoils the whole of one.
_PROGRAMS_A_MODULE = 20
_SYMBOL = re.compile(r"@[\w.$-]+")
_KEEPS_ITS_NAMES = re.compile(r'llvm\.|func\.func.*[^{\n]$|@"|\{-#|^\s*module [^{]', re.M)


class Lowered(NamedTuple):
    outcome: Outcome | None  # its output may hold other programs too
    suffix: str = ""  # added to the name of each of its symbols


def lower_all(
    outputs: Sequence[str], passes: Pipeline, flags: Sequence[str], backend: Backend
) -> list[Lowered]:
    by_options = defaultdict(list)
    for index, output in enumerate(outputs):
        is_long = output.count("tensor.insert_slice") > _MOST_ANALYZED_SLICES
        by_options[_SMALLER_CODE + " copy-before-write" * is_long].append(index)
    lowered: dict[int, Lowered] = {}
    for options, indices in by_options.items():
        faster = _for_speed(passes, options, backend.compiler)
        shared = [index for index in indices if not _KEEPS_ITS_NAMES.search(outputs[index])]
        size = _PROGRAMS_A_MODULE
        groups = [shared[start : start + size] for start in range(0, len(shared), size)]
        modules = [_merged([outputs[index] for index in group]) for group in groups]
        for group, outcome in zip(groups, _compile(modules, faster, flags, backend), strict=True):
            if isinstance(outcome, Accepted) or len(group) == 1:
                lowered |= {index: Lowered(outcome, f"_{n}") for n, index in enumerate(group)}
        rest = [index for index in indices if index not in lowered]
        outcomes = _compile([outputs[index] for index in rest], faster, flags, backend)
        lowered.update(zip(rest, map(Lowered, outcomes), strict=True))
    return [lowered[index] for index in range(len(outputs))]


def _for_speed(passes: Pipeline, bufferizing: str, compiler: Compiler) -> Pipeline:
    """With options and a clean-up that change no result."""
    options = compiler.passes[BUFFERIZE].known(bufferizing)
    changed = [
        replace(step, options=f"{step.options} {options}") if step.name == BUFFERIZE else step
        for step in passes
    ]
    return (*changed, Pass(CANONICALIZE))


def _merged(modules: Sequence[str]) -> str:
    bodies = (module.strip().partition("\n")[2][:-1] for module in modules)
    renamed = (_SYMBOL.sub(rf"\g<0>_{number}", body) for number, body in enumerate(bodies))
    return f"module {{\n{''.join(renamed)}}}\n"


def _compile(
    modules: Sequence[str], passes: Pipeline, flags: Sequence[str], backend: Backend
) -> list[Outcome | None]:
    """A conversion leaves what it cannot lower, and says nothing."""
    return [
        Rejected(f"no pass lowers {left[0]}")
        if isinstance(outcome, Accepted) and (left := not_in_llvm_dialect(outcome.output))
        else outcome
        for outcome in backend.compile(modules, passes, (*flags, "--verify-each=0"))
    ]
