"""Which passes a batch of programs goes through, and the style of program that suits them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from generators.choices import Choices
from generators.style import Style

# For each pass that the binary lists, its on/off options.
Offer: TypeAlias = Mapping[str, Sequence[str]]

# Stands for whatever passes and options make a binary's strictest validation.
VALIDATION = "tosa-validate"


@dataclass(frozen=True)
class Recipe:
    passes: tuple[tuple[str, str], ...]  # names and options
    style: Style
    executed: bool = False
    size: float = 1.0  # of a batch, against the usual; less where each case costs more


_ONE = (1,)
_FEW = (2, 2, 2, 3, 3, 4)
_FAULTS = Style(lengths=_ONE, constant=10, mixed=15, unusual=10, vague=20, faulty=97, variants=5)
_CONFORMANCE = Style(
    lengths=_ONE, constant=5, mixed=20, unusual=15, loose=10, vague=3, faulty=80, variants=3
)
_FOLDS = Style(lengths=(1, 1, 1, 2), constant=60, mixed=35, unusual=40, faulty=10)
_CHAINS = Style(lengths=_FEW, long=2, constant=5, mixed=45, unusual=25, faulty=5)
_VAGUE = Style(constant=15, vague=90, faulty=15)
_LOWERING = Style(
    lengths=(1, 1, 1, 1, 1, 2), constant=10, mixed=20, unusual=35, vague=40, faulty=20
)
_RUNNING = Style(lengths=(1,) * 9 + (2,), constant=10, mixed=10, unusual=25, vague=25, faulty=0)

_STYLES = {
    "canonicalize": (_FOLDS, _CHAINS, _VAGUE, _FOLDS),
    "tosa-infer-shapes": (_VAGUE,),
    "tosa-layerwise-constant-fold": (_FOLDS,),
    "tosa-reduce-transposes": (_CHAINS,),
    "tosa-to-linalg": (_LOWERING, _LOWERING),
}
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
LOWERINGS = (
    "tosa-to-scf",
    "tosa-to-linalg-named",
    "tosa-to-linalg",
    "tosa-to-tensor",
    "tosa-to-arith",
)
_APPLY_SCALE = "include-apply-rescale"
# These test or configure the compiler, or write files.
_LEFT_OUT = ("test", "serialize", "attach-target", "validate", "verify", "pipeline")


def fuzzed_passes(offer: Offer) -> list[str]:
    return [
        name
        for name in offer
        if (name == "canonicalize" or name.startswith(("tosa-", "iree-tosa-")))
        and not any(word in name for word in _LEFT_OUT)
    ]


def lowering(offer: Offer) -> tuple[tuple[str, str], ...]:
    """The passes that leave no TOSA, or none if the binary lacks one."""
    if not all(name in offer for name in LOWERINGS):
        return ()
    return tuple((name, _APPLY_SCALE * (_APPLY_SCALE in offer[name])) for name in LOWERINGS)


def recipes(offer: Offer, choices: Choices, can_run: bool) -> list[Recipe]:
    """One round of everything that is worth doing with this binary."""

    def with_options(name: str, given: str = "") -> tuple[str, str]:
        options = offer[name] if name.startswith("tosa-") else ()
        return name, " ".join(o for o in options if o == given or choices.percent(35))

    found = [Recipe((), _FAULTS, size=2)]
    if VALIDATION in offer:
        found.append(Recipe(((VALIDATION, ""),), _CONFORMANCE, size=1.5))
    for name in sorted(fuzzed_passes(offer), key=lambda name: name not in _STYLES):
        found += [Recipe((with_options(name),), style) for style in _STYLES.get(name, (_LOWERING,))]
    sequence = [name for name in _CLEAN_UPS if name in offer and choices.percent(50)]
    if len(sequence) > 1:
        sequence += [name for name in LOWERINGS[1:] if name in offer and choices.percent(10)]
        found.append(Recipe(tuple(map(with_options, sequence)), Style(lengths=_FEW), size=0.5))
    if VALIDATION in offer and "canonicalize" in offer:
        conforming = replace(_CHAINS, unusual=0, loose=0, vague=0, faulty=0)
        found.append(Recipe((("canonicalize", ""), (VALIDATION, "")), conforming, size=0.5))
    if can_run and lowering(offer):
        for place in (3, len(found)):
            passes = tuple(with_options(name, given) for name, given in lowering(offer))
            found.insert(place, Recipe(passes, _RUNNING, executed=True, size=0.08))
    return found
