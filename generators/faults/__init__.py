"""General changes that break a program. The verifier, not the fault, says what they broke.

Each module here has `FAULTS`, which maps functions to weights. A fault changes a site and returns
True, or returns False where it has nothing to work on.
"""

from collections.abc import Callable

from generators.choices import Choices
from generators.declarations import misdeclare
from generators.dynamic_types import made_dynamic
from generators.site import Site
from ir.discovery import modules_of
from ir.edit import with_function
from ir.program import CONSTANTS, Op, Program, walk
from ir.types import Tensor

_FAULTS: list[Callable[[Site], bool]] = [
    fault
    for module in modules_of(__name__)
    for fault, weight in module.FAULTS.items()
    for _ in range(weight)
]
_ATTEMPTS = 6


def inject(program: Program, choices: Choices) -> Program:
    """The program with a fault, or now and then two, in one operation."""
    if any(op.name == "tosa.variable" for op in program.ops) and choices.percent(30):
        return misdeclare(program, choices)
    functions = [op for op in program.ops if op.name == "func.func" and op.regions]
    function = choices.pick(functions) if functions else None
    if function is None or not (ops := _targets(function, choices)):
        return program
    # A changed result type is the only fault when nothing else uses the result.
    site = Site(function, ops[-1] if choices.percent(60) else choices.pick(ops), choices)
    results = site.op.results
    if not any(choices.pick(_FAULTS)(site) for _ in range(_ATTEMPTS)):
        return program
    if choices.percent(12):  # Some checks are skipped only when something else is odd too.
        choices.pick(_FAULTS)(site)
    if site.op.results == results:
        _cover_up(site)
    return with_function(program, function, site.finish())


def _targets(function: Op, choices: Choices) -> list[Op]:
    ops = [op for op in walk(function.regions[0].ops) if op.name.startswith("tosa.")]
    if choices.percent(4):
        return [op for op in ops if op.name in CONSTANTS]
    return [op for op in ops if op.name not in CONSTANTS]


def _cover_up(site: Site) -> None:
    """Often keeps the result type from giving the fault away, so that it breaks one rule alone."""
    choice = site.choices.below(4)
    if choice == 0 or (choice < 3 and site.infer_results()) or choice == 1:
        return
    manner = site.choices.pick((2, 2, 3, 5))
    for result in site.op.results:
        if isinstance(result.type, Tensor) and site.op.name not in CONSTANTS:
            site.retype(result, made_dynamic(result, site.choices, manner, 0, keep_rank=False))
