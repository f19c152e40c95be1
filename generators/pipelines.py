"""Which passes a batch of programs goes through, and the style of program that suits them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle, islice
from typing import TypeAlias

from generators.choices import Choices
from generators.later_passes import Step, can_lower, later_passes, levels_of
from generators.networks import NETWORKS
from generators.style import Style
from generators.targets import OLDER_TARGET, narrower_target
from ir.errors import InputError
from oracles.driver.passes import Invocation
from oracles.passes import (
    ATTACH_TARGET,
    CANONICALIZE,
    GENERIC_PASSES,
    TABLE,
    TOSA_LOWERINGS,
    Role,
    is_later,
    is_lowering,
    is_tosa_pass,
    row_of,
)

# For each pass that the binary lists, its on/off options.
Offer: TypeAlias = Mapping[str, Sequence[str]]

# Stands for whatever passes and options make a binary's strictest validation. Its own options
# narrow the target, as those of --tosa-attach-target would.
VALIDATION = "tosa-validate"


@dataclass(frozen=True)
class Recipe:
    passes: tuple[Step, ...]
    style: Style
    size: float = 1.0  # how many programs go through the passes, against the usual number
    surplus: float = 1.0  # how many are made and verified for each of those
    focus: str = ""  # the operators that get most of the attention
    executed: bool = False
    screens: tuple[Step, ...] = ()  # more passes, each tried for crashes and hangs only
    # Its pipelines lower TOSA and then optimize, with `passes` if there are any, or else with all.
    later: bool = False
    surrounded: bool = False  # its operators are put in loops and branches, and behind calls
    round_trip: bool = False  # the generic form and the bytecode are written and read back
    given: Invocation = field(default_factory=Invocation)  # the user's passes and flags
    as_given: bool = False  # they are the whole pipeline

    @property
    def is_sweep(self) -> bool:
        return self.style is _FAULTS

    @property
    def name(self) -> str:
        """What it tests, for sharing out time."""
        if self.later or self.is_sweep:
            return "later passes" if self.later else "verifier"
        if self.round_trip:
            return "round trip"
        return "running" if self.style is _RUNNING else self.passes[-1][0]


_ONE = (1,)
_FEW = (2, 2, 2, 3, 3, 4)
_FAULTS = Style(_ONE, constant=20, mixed=15, off_spec_types=15, dynamic=20, faulty=98, variants=10)
_PLAIN = Style(_ONE, off_spec_types=0, off_spec_forms=0, dynamic=10, faulty=0)
_CONFORMANCE = Style(
    _ONE,
    constant=5,
    mixed=20,
    off_spec_types=15,
    off_spec_forms=10,
    dynamic=3,
    faulty=85,
    variants=6,
)
# Mostly valid somewhere, so that it is the target that decides.
_LISTED = Style(_ONE, constant=5, off_spec_types=0, off_spec_forms=15, dynamic=0, faulty=25)
_FOLDS = Style(
    (1,) * 7 + (2,),
    constant=65,
    mixed=30,
    off_spec_types=45,
    off_spec_forms=30,
    dynamic=35,
    faulty=10,
    variants=2,
)
_CHAINS = Style(
    _FEW, long=1, constant=10, mixed=45, off_spec_types=25, off_spec_forms=20, dynamic=30, faulty=3
)
_PAIRS = Style(
    (2,),
    kin=90,
    constant=5,
    mixed=30,
    off_spec_types=30,
    off_spec_forms=25,
    dynamic=55,
    faulty=0,
    variants=2,
)
_DYNAMIC = Style(constant=15, off_spec_types=15, dynamic=100, faulty=5, variants=4)
_LOWERING = Style(
    (1,) * 15 + (2,),
    constant=10,
    mixed=20,
    off_spec_types=45,
    off_spec_forms=30,
    dynamic=55,
    faulty=30,
    variants=6,
)
_RUNNING = Style(
    (1,) * 15 + (2,),
    constant=8,
    mixed=10,
    off_spec_types=25,
    off_spec_forms=20,
    dynamic=30,
    faulty=0,
    variants=2,
)
_SURROUNDED = Style(
    (1, 2, 2, 3, 4), constant=15, mixed=40, off_spec_types=5, off_spec_forms=5, dynamic=20, faulty=0
)

_CONVOLUTIONS = "conv2d conv3d depthwise_conv2d transpose_conv2d fully_connected"
_REDUCTIONS = "reduce_sum reduce_product reduce_max reduce_min reduce_all reduce_any"
_ARITHMETIC = f"{_CONVOLUTIONS} matmul resize rescale negate mul table clamp"
# Their lists of sizes can be wrong in far more ways than other operators' attributes can.
_LAYOUT = "reshape tile slice pad transpose concat"
_AROUND_TOSA = "tensor.reshape tensor.cast tensor.collapse_shape tensor.expand_shape tensor.extract"
_FOLDING = f"add sub mul intdiv cast equal greater greater_equal select reshape slice {_REDUCTIONS}"

# The styles, sizes, surpluses and focus for the passes that do most. Any other pass gets _MINOR.
_Batches: TypeAlias = tuple[tuple[Style, float, float, str], ...]
_MAJOR: dict[str, _Batches] = {
    "canonicalize": (
        (_FOLDS, 1.4, 4, _FOLDING),
        (_PAIRS, 0.6, 2, ""),
        (_CHAINS, 0.5, 1, ""),
        (_DYNAMIC, 0.5, 6, ""),
        (_DYNAMIC, 0.3, 2, _AROUND_TOSA),
    ),
    "tosa-to-linalg": ((_LOWERING, 0.8, 7, ""),) * 2,
    "tosa-to-linalg-named": (
        (_LOWERING, 0.8, 7, f"{_CONVOLUTIONS} matmul avg_pool2d max_pool2d transpose"),
    ),
    "tosa-infer-shapes": ((_DYNAMIC, 0.8, 6, ""),),
    "tosa-to-tensor": ((_LOWERING, 0.4, 7, "reshape slice pad concat"),),
    "tosa-layerwise-constant-fold": ((_FOLDS, 0.5, 4, f"transpose reciprocal {_REDUCTIONS}"),),
    "tosa-optional-decompositions": ((_LOWERING, 0.4, 7, _CONVOLUTIONS),),
    "tosa-reduce-transposes": ((_CHAINS, 0.6, 1, "transpose"),),
    "tosa-to-scf": ((_LOWERING, 0.2, 7, "cond_if while_loop scatter"),),
}
_MINOR: _Batches = ((_LOWERING, 0.2, 7, ""),)
# The order in which a compiler would run them.
_CLEAN_UPS = (
    "tosa-infer-shapes",
    "tosa-make-broadcastable",
    "tosa-optional-decompositions",
    "canonicalize",
    "tosa-layerwise-constant-fold",
    "tosa-reduce-transposes",
    "cse",
)
_ACROSS_REGIONS = ("tosa-infer-shapes",)  # tried with the generic passes
_RUNNING_FOCI = (f"{_REDUCTIONS} argmax max_pool2d avg_pool2d cast", "", _ARITHMETIC)
# What a pass that we know nothing about gets.
_EVERYTHING: _Batches = (
    (_LOWERING, 0.8, 4, ""),
    (_FOLDS, 0.5, 2, ""),
    (_CHAINS, 0.4, 1, ""),
    (_DYNAMIC, 0.4, 3, ""),
)
_LATER = Recipe((), NETWORKS, 0.2, executed=True, later=True)
# The passes that rely most on what the verifier has checked.
SHAPE_READERS = tuple(name for name, row in TABLE.items() if row.trusts_verifier)


def fuzzed_passes(offer: Offer) -> list[str]:
    """Those that get TOSA programs of their own."""
    return [
        name
        for name in offer
        if (name == CANONICALIZE or is_tosa_pass(name))
        and row_of(name).role in (Role.REWRITE, Role.LOWERING)
    ]


def lowering(offer: Offer) -> tuple[Step, ...]:
    """The passes that leave no TOSA, or none if the binary lacks one."""
    if not all(name in offer for name in TOSA_LOWERINGS):
        return ()
    needs = {name: row_of(name).needs for name in TOSA_LOWERINGS}
    return tuple((name, option * (option in offer[name])) for name, option in needs.items())


def recipes(
    offer: Offer,
    choices: Choices,
    can_run: bool,
    sweeps: int,
    screens: int,
    only: Invocation | None = None,
) -> list[Recipe]:
    """One round of everything that is worth doing with this binary, or with `only` its passes.

    A sweep is a large batch of faulty programs. Most go no further than the verifier.
    """
    if only:
        steps = [(step.name, step.options) for step in only.pipeline]
        found = [recipe for step in steps for recipe in _for_named(step, offer, choices, can_run)]
        if later := [step for step in steps if _belongs_later(step[0]) and can_lower(offer)]:
            found.append(replace(_LATER, passes=tuple(later)))
        victims = [step for step in steps if not is_later(step[0])]
        count = min(sweeps, len(found) // 3 + 1) if victims else 0
        swept = _sweeps(victims, offer, choices, count)
        return [replace(recipe, given=only) for recipe in _spread(swept, found)]

    names = sorted(fuzzed_passes(offer), key=lambda name: name not in _MAJOR)
    found = [recipe for name in names for recipe in _for_pass((name, ""), offer, choices)]
    found += _sequences(offer, choices)
    if VALIDATION in offer:
        first, *rest = _validations((VALIDATION, ""), choices)
        found = [first, *_spread(rest, found)]
    found = _spread(_running(offer, choices) if can_run else [], found)
    # Without a runner, later passes can still crash or give invalid output.
    has_later = can_lower(offer) and later_passes(offer)
    found = _spread([_LATER] * (4 if can_run else 1) if has_later else [], found)

    # A faulty program that gets past the verifier can upset any pass.
    major = choices.shuffled([name for name in names if name in _MAJOR])
    major.sort(key=lambda name: name not in SHAPE_READERS)
    swept = _sweeps([(name, "") for name in major], offer, choices, sweeps)
    others = cycle(choices.shuffled(names + [VALIDATION] * (VALIDATION in offer)))

    def with_screens(recipe: Recipe) -> Recipe:
        count = 0 if recipe.executed else max(0, screens - recipe.is_sweep)
        steps = [_with_options((name, ""), offer, choices) for name in islice(others, count)]
        return replace(recipe, screens=tuple(steps))

    found, swept = list(map(with_screens, found)), list(map(with_screens, swept))
    # The broadest checks come first, so that even a short run has made them.
    return swept[:2] + _spread(swept[2:], found)


def recipes_for(given: Invocation, choices: Choices, can_run: bool, sweeps: int) -> list[Recipe]:
    """One round for a pipeline that is to run just as the user gave it."""
    steps = tuple((step.name, step.options) for step in given.pipeline)
    if not steps:
        raise InputError("the flags name no pass to fuzz")
    if all(row_of(name).role is Role.VALIDATION for name, _ in steps):
        found = [replace(recipe, passes=steps) for recipe in _validations(steps[0])]
    else:
        found = [Recipe(steps, *batch) for batch in _EVERYTHING]
        found.append(Recipe(steps, _SURROUNDED, 0.2, surrounded=True))
        valid = [Recipe(steps, _RUNNING, 0.3, 2, choices.pick(_RUNNING_FOCI), executed=True)]
        valid.append(Recipe(steps, NETWORKS, 0.3, executed=True))
        # A pass that works on loops has few bugs that anything but a run will show.
        found = _spread(valid * (4 if can_run and any(is_later(n) for n, _ in steps) else 1), found)
    swept = [replace(each, passes=steps) for each in _sweeps([], {}, choices, min(sweeps, 2))]
    return [replace(recipe, given=given, as_given=True) for recipe in _spread(found, swept)]


def _with_options(step: Step, offer: Offer, choices: Choices) -> Step:
    """Turns some of a TOSA pass's options on, unless it has been given any."""
    name, given = step
    options = offer.get(name, ()) if is_tosa_pass(name) else ()
    return name, given or " ".join(option for option in options if choices.percent(35))


def _for_pass(step: Step, offer: Offer, choices: Choices) -> list[Recipe]:
    name = step[0]
    is_wide = name not in TABLE or TABLE[name].packaged
    batches = _MAJOR.get(name, _EVERYTHING[::2] if is_wide else _MINOR)
    return [Recipe((_with_options(step, offer, choices),), *batch) for batch in batches]


def _for_named(step: Step, offer: Offer, choices: Choices, can_run: bool) -> list[Recipe]:
    """All that tests the pass on TOSA."""
    name = step[0]
    if name in (VALIDATION, ATTACH_TARGET):
        return _validations(step, choices)
    if is_later(name):
        return []
    found = _for_pass(step, offer, choices)
    if name in GENERIC_PASSES or name not in TABLE:
        found += [Recipe((step,), *batch) for batch in _EVERYTHING if name not in _MAJOR]
    found.append(Recipe(found[0].passes, _SURROUNDED, 0.3, surrounded=True))
    if can_run and (is_lowering(name) or name not in TABLE):
        focus = found[0].focus or choices.pick(_RUNNING_FOCI)
        found.append(Recipe(found[0].passes, _RUNNING, 0.3, 3, focus, executed=True))
    return found


def _belongs_later(name: str) -> bool:
    return bool(levels_of(name)) and not is_tosa_pass(name)


def _validations(step: Step, choices: Choices | None = None) -> list[Recipe]:
    """Given choices, and a step that states no target, under other targets too."""
    found = [Recipe((step,), _CONFORMANCE, 0.7, 5), Recipe((step,), _DYNAMIC, 0.25, 4)]
    if choices and not step[1]:
        found.insert(1, Recipe(((VALIDATION, OLDER_TARGET),), _CONFORMANCE, 0.7, 5))
        found += [Recipe(((VALIDATION, narrower_target(choices)),), _LISTED, 0.3) for _ in range(2)]
    return found


def _sequences(offer: Offer, choices: Choices) -> list[Recipe]:
    """Passes that are run together."""
    found = []
    names = [name for name in _CLEAN_UPS if name in offer and choices.percent(50)]
    if len(names) > 1:
        names += [name for name in TOSA_LOWERINGS[1:] if name in offer and choices.percent(10)]
        steps = tuple(_with_options((name, ""), offer, choices) for name in names)
        found.append(Recipe(steps, _CHAINS, 0.3))
    if VALIDATION in offer and CANONICALIZE in offer:
        conforming = replace(_PAIRS, off_spec_types=0, off_spec_forms=0, dynamic=0)
        found.append(Recipe(((CANONICALIZE, ""), (VALIDATION, "")), conforming, 0.4, 5))
    if "cse" in offer:  # Any cheap pass makes the compiler do the round trip before it.
        found.append(Recipe((("cse", ""),), _PLAIN, 0.5, round_trip=True))
    generic = [name for name in (*GENERIC_PASSES, *_ACROSS_REGIONS) if name in offer]
    generic = [name for name in generic if row_of(name).weight]
    for count in (1, 1, 3) if generic else ():
        steps = tuple((name, "") for name in choices.shuffled(generic)[:count])
        found.append(Recipe(steps, _SURROUNDED, 0.12, surrounded=True))
    return found


def _running(offer: Offer, choices: Choices) -> list[Recipe]:
    def steps() -> Iterable[Step]:
        for name, needed in lowering(offer):
            _, drawn = _with_options((name, ""), offer, choices)
            yield name, " ".join(dict.fromkeys(f"{needed} {drawn}".split()))

    foci = _RUNNING_FOCI if lowering(offer) else ()
    return [Recipe(tuple(steps()), _RUNNING, 0.15, 4, focus, executed=True) for focus in foci]


def _sweeps(victims: Sequence[Step], offer: Offer, choices: Choices, count: int) -> list[Recipe]:
    pipelines = cycle([(_with_options(step, offer, choices),) for step in victims] or [()])
    foci = islice(cycle((_LAYOUT, "", "")), count)
    return [Recipe(next(pipelines), _FAULTS, 0.14, 28, focus) for focus in foci]


def _spread(some: list[Recipe], others: list[Recipe]) -> list[Recipe]:
    """Both lists in one, evenly mixed, so that a run cut short has had its share of each."""
    placed = [
        (index / len(group), recipe)
        for group in (some, others)
        for index, recipe in enumerate(group)
    ]
    return [recipe for _, recipe in sorted(placed, key=lambda pair: pair[0])]
