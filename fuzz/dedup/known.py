"""The one place that decides whether a failure is known."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

from fuzz.dedup.features import ANY_FLOAT, Features, features_of
from fuzz.dedup.signature import follows_lowering, signature_of, symptom_of, telling_parts
from fuzz.reduction.blame import pass_of
from oracles.case import Failure, Observation
from oracles.dismissals import dismissal
from oracles.kinds import Kind
from oracles.passes import CANONICALIZE, is_later, is_lowering

LOOK_ALIKE = "resembles a known finding, so not reduced"
UNCONFIRMED = "not confirmed in a process of its own"


class Fingerprint(NamedTuple):
    """All that the decision needs to know of a failure."""

    kind: Kind
    signature: str  # as if the case were reduced
    symptom: str
    features: Features
    dismissal: str | None = None  # why a maintainer would close it


class Suppression(NamedTuple):
    """Stands for the failures that reduction would probably turn into one that it has had."""

    kind: Kind
    symptom: str
    pattern: Features
    finding: str  # an id, or empty if that one was not reported
    reason: str = LOOK_ALIKE


@dataclass(frozen=True)
class New:
    pass


@dataclass(frozen=True)
class Duplicate:
    finding: str


@dataclass(frozen=True)
class Skipped:
    reason: str


Decision: TypeAlias = New | Duplicate | Skipped


def fingerprint_of(seen: Observation, failure: Failure) -> Fingerprint:
    features = features_of(seen)
    if failure.violation:
        features = Features(features.passes, ((failure.violation.op.name, 0),), frozenset())
    if not failure.in_pipeline:
        features = features._replace(passes=frozenset())
    signature, symptom = signature_of(seen, failure), symptom_of(failure)
    return Fingerprint(failure.kind, signature, symptom, features, dismissal(seen, failure))


def reduced_fingerprint(seen: Observation, failure: Failure) -> Fingerprint:
    """With only the features that the bug is known to need."""
    whole, culprit = fingerprint_of(seen, failure), pass_of(seen)
    passes, parts, rules = whole.features
    parts = parts if failure.violation else telling_parts(seen, failure)
    if follows_lowering(seen):
        passes, parts, rules = _later_passes(passes, culprit), (), frozenset()
    elif seen.case.executed and culprit:
        passes = frozenset([culprit])
    if failure.kind is not Kind.WRONG_RESULT:  # Reduction ends at f32 whenever it can.
        parts = tuple((name, traits & ~ANY_FLOAT) for name, traits in parts)
    return whole._replace(features=Features(passes, parts, rules))


def _later_passes(passes: frozenset[str], culprit: str | None) -> frozenset[str]:
    """A generic pass needs the lowerings too, or it would stand for its bugs on TOSA."""
    needed = frozenset(name for name in passes if name == culprit or not is_lowering(name))
    return needed if any(map(is_later, needed)) else passes


@dataclass(frozen=True)
class Known:
    """The findings that fail on one build."""

    owners: Mapping[str, str] = field(default_factory=dict)  # ids, by signature on this build
    suppressions: tuple[Suppression, ...] = ()

    def decide(self, failure: Fingerprint, *, passed_before: bool = False) -> Decision:
        """A case that passed on an earlier build is never dismissed."""
        if failure.signature in self.owners:
            return Duplicate(self.owners[failure.signature])
        if failure.dismissal and not passed_before:
            return Skipped(failure.dismissal)
        # What folding gets wrong shows in most passes.
        features = failure.features._replace(passes=failure.features.passes | {CANONICALIZE})
        # Among several operators, how bad output shows depends on those around the culprit.
        any_symptom = len(features.parts) > 1 and failure.kind in _SHOWN_BY_LATER_OPERATORS
        for name in ("", *(name for name, _ in features.parts)):
            for each in self._index.get((failure.kind, name), ()):
                if (any_symptom or each.symptom == failure.symptom) and features.include(
                    each.pattern
                ):
                    return Skipped(each.reason)
        return New()

    def with_finding(self, id: str, reduced: Fingerprint) -> "Known":
        known = replace(self, owners={reduced.signature: id, **self.owners})
        suppression = Suppression(reduced.kind, reduced.symptom, reduced.features, id)
        return known.with_suppressions([suppression])

    def with_suppressions(self, more: Iterable[Suppression]) -> "Known":
        return replace(self, suppressions=tuple(dict.fromkeys([*self.suppressions, *more])))

    def without(self, others: "Known") -> "Known":
        ids = set(others.owners.values())
        return Known(
            {signature: id for signature, id in self.owners.items() if id not in ids},
            tuple(each for each in self.suppressions if each.finding not in ids),
        )

    @cached_property
    def _index(self) -> dict[tuple[Kind, str], list[Suppression]]:
        index = defaultdict(list)
        for each in self.suppressions:
            index[each.kind, each.pattern.parts[0][0] if each.pattern.parts else ""].append(each)
        return index


_SHOWN_BY_LATER_OPERATORS = (Kind.INVALID_OUTPUT, Kind.WRONG_RESULT)
