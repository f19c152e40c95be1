"""What a campaign has learned about one compiler. It saves time, and can be learned again."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import astuple, dataclass, replace
from typing import Any

from fuzz.dedup.features import Trigger, family_of
from fuzz.reduction.minimize import Variant
from oracles.kinds import Kind

# Operators in these families share their code in a compiler, and so their bugs.
_UNIFORM_FAMILIES = frozenset({"unary", "binary", "activation", "comparison", "reduction", "shape"})


@dataclass(frozen=True)
class Knowledge:
    triggers: tuple[Trigger, ...] = ()
    variants: frozenset[Variant] = frozenset()
    diagnostics: frozenset[str] = frozenset()  # the keys of those in the corpus

    def with_triggers(self, new: Iterable[Trigger]) -> "Knowledge":
        triggers = dict.fromkeys(self.triggers)
        for trigger in new:
            triggers |= dict.fromkeys([trigger, _for_family(trigger, triggers) or trigger])
        return replace(self, triggers=tuple(triggers))

    def to_json(self) -> dict[str, object]:
        return {
            "triggers": [
                [sorted(part) if isinstance(part, frozenset) else part for part in astuple(trigger)]
                for trigger in self.triggers
            ],
            "variants": sorted(self.variants),
        }

    @classmethod
    def from_json(cls, saved: Mapping[str, Any], signatures: Collection[str]) -> "Knowledge":
        """Leaves out what concerns findings other than those with the given signatures."""
        triggers = tuple(
            Trigger(Kind(kind), key, signature, frozenset(passes), parts, frozenset(rules))
            for kind, key, signature, passes, listed, rules in saved.get("triggers", ())
            if (not signature or signature in signatures) and (parts := tuple(map(tuple, listed)))
        )
        variants = [(signature, tuple(ops)) for signature, ops in saved.get("variants", ())]
        return cls(
            triggers=triggers,
            variants=frozenset(variant for variant in variants if variant[0] in signatures),
        )


def _for_family(trigger: Trigger, known: Iterable[Trigger]) -> Trigger | None:
    """The trigger for a whole family, once enough of its operators have crashed alike.

    Two are enough at one site. Code that is instantiated for each operator has a site for each.
    """
    if len(trigger.parts) != 1 or not trigger.is_costly:
        return None
    ((name, traits),) = trigger.parts
    family = family_of(name)
    if family not in _UNIFORM_FAMILIES:
        return None
    siblings = {
        other.parts[0][0]: other.signature
        for other in known
        if len(other.parts) == 1
        and (other.kind, other.passes, other.rules) == (trigger.kind, trigger.passes, trigger.rules)
        and other.parts[0][1] == traits
        and other.parts[0][0] != name
        and family_of(other.parts[0][0]) == family
    }
    if trigger.signature in siblings.values() or len(siblings) >= 2:
        return replace(trigger, parts=((family, traits),))
    return None
