"""Which passes a batch of programs goes through, and the style of program that suits them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from typing import TypeAlias

from generators.choices import Choices
from generators.style import Style
from oracles.passes import CANONICALIZE, TABLE, TOSA_LOWERINGS, Role, is_tosa_pass, row_of

# For each pass that the binary lists, its on/off options.
Offer: TypeAlias = Mapping[str, Sequence[str]]

# Stands for whatever passes and options make a binary's strictest validation.
VALIDATION = "tosa-validate"


@dataclass(frozen=True)
class Recipe:
    passes: tuple[tuple[str, str], ...]  # names and options
    style: Style
    size: float = 1.0  # how many programs go through the passes, against the usual number
    surplus: float = 1.0  # how many are made and verified for each of those
    focus: str = ""  # the operators that get most of the attention
    executed: bool = False
    screens: tuple[tuple[str, str], ...] = ()  # more passes, each tried for crashes and hangs only

    @property
    def is_sweep(self) -> bool:
        return self.style is _FAULTS


_ONE = (1,)
_FEW = (2, 2, 2, 3, 3, 4)
_FAULTS = Style(_ONE, constant=20, mixed=15, off_spec_types=15, dynamic=20, faulty=98, variants=10)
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
APPLY_SCALE = "include-apply-rescale"
# The passes that rely most on what the verifier has checked.
SHAPE_READERS = tuple(name for name, row in TABLE.items() if row.trusts_verifier)


def fuzzed_passes(offer: Offer) -> list[str]:
    return [
        name
        for name in offer
        if (name == CANONICALIZE or is_tosa_pass(name))
        and row_of(name).role in (Role.REWRITE, Role.LOWERING)
    ]


def lowering(offer: Offer) -> tuple[tuple[str, str], ...]:
    """The passes that leave no TOSA, or none if the binary lacks one."""
    if not all(name in offer for name in TOSA_LOWERINGS):
        return ()
    return tuple((name, APPLY_SCALE * (APPLY_SCALE in offer[name])) for name in TOSA_LOWERINGS)


def recipes(
    offer: Offer, choices: Choices, can_run: bool, sweeps: int, screens: int
) -> list[Recipe]:
    """One round of everything that is worth doing with this binary.

    A sweep is a large batch of faulty programs. Most go no further than the verifier.
    """

    def with_options(name: str, given: str = "") -> tuple[str, str]:
        options = offer[name] if is_tosa_pass(name) else ()
        return name, " ".join(o for o in options if o == given or choices.percent(35))

    names = sorted(fuzzed_passes(offer), key=lambda name: name not in _MAJOR)
    found = [
        Recipe((with_options(name),), *shape)
        for name in names
        for shape in _MAJOR.get(name, _MINOR)
    ]
    sequence = [name for name in _CLEAN_UPS if name in offer and choices.percent(50)]
    if len(sequence) > 1:
        sequence += [name for name in TOSA_LOWERINGS[1:] if name in offer and choices.percent(10)]
        found.append(Recipe(tuple(map(with_options, sequence)), _CHAINS, 0.3))
    if VALIDATION in offer:
        found.insert(0, Recipe(((VALIDATION, ""),), _CONFORMANCE, 1.2, 5))
        found.append(Recipe(((VALIDATION, ""),), _DYNAMIC, 0.25, 4))
    if VALIDATION in offer and "canonicalize" in offer:
        conforming = replace(_PAIRS, off_spec_types=0, off_spec_forms=0, dynamic=0)
        found.append(Recipe((("canonicalize", ""), (VALIDATION, "")), conforming, 0.4, 5))
    if can_run and lowering(offer):
        running = [
            Recipe(
                tuple(with_options(*step) for step in lowering(offer)),
                _RUNNING,
                0.1,
                5,
                focus,
                True,
            )
            for focus in (f"{_REDUCTIONS} argmax max_pool2d avg_pool2d cast", "", _ARITHMETIC)
        ]
        found = _spread(running, found)

    # A faulty program that gets past the verifier can upset any pass.
    victims = choices.shuffled([name for name in names if name in _MAJOR]) or [""]
    victims.sort(key=lambda name: name not in SHAPE_READERS)
    swept = [
        Recipe((with_options(name),) if name else (), _FAULTS, 0.14, 28, focus)
        for name, focus, _ in zip(cycle(victims), cycle((_LAYOUT, "", "")), range(sweeps))
    ]
    others = cycle(choices.shuffled(names + [VALIDATION] * (VALIDATION in offer)))

    def with_screens(recipe: Recipe) -> Recipe:
        count = 0 if recipe.executed else max(0, screens - recipe.is_sweep)
        return replace(recipe, screens=tuple(map(with_options, islice(others, count))))

    found, swept = list(map(with_screens, found)), list(map(with_screens, swept))
    # The broadest checks come first, so that even a short run has made them.
    return swept[:2] + _spread(swept[2:], found)


def _spread(some: list[Recipe], others: list[Recipe]) -> list[Recipe]:
    """Both lists in one, evenly mixed, so that a run cut short has had its share of each."""
    placed = [
        (index / len(group), recipe)
        for group in (some, others)
        for index, recipe in enumerate(group)
    ]
    return [recipe for _, recipe in sorted(placed, key=lambda pair: pair[0])]
