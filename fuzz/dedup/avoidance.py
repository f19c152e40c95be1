"""Predicts which cases will crash or hang, since each costs as much as a hundred that do not.

A prediction only saves time. A share of such cases is run all the same, and a pattern that turns
out to be wrong more than three times in four is no longer avoided.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from fuzz.dedup.features import ANY_FLOAT, Features, features_of, most_unusual_trait
from oracles.case import Observation
from oracles.driver.outcomes import Exceeded

_HIT, _MISS, _MOST = 3, -1, 12


class Prediction(NamedTuple):
    pattern: Features
    hangs: bool


def prediction_from(fatal: Observation) -> Prediction:
    """With all the features of a case that has ended its process."""
    features = features_of(fatal)
    if fatal.compiled is None:
        features = features._replace(passes=frozenset())
    return Prediction(features, isinstance(fatal.compiled or fatal.verified, Exceeded))


class ByRisk(NamedTuple):
    safe: list[Observation]
    untested: list[Observation]  # match only patterns that have yet to prove themselves
    crashing: list[Observation]
    hanging: list[Observation]


@dataclass(frozen=True)
class Avoidance:
    scores: Mapping[Prediction, int] = field(default_factory=dict)  # avoided while above zero

    def sort(self, observations: Iterable[Observation], passes: Collection[str]) -> ByRisk:
        """By what these passes are expected to do. With none, by what the verifier is."""
        index, groups = self._index(passes), ByRisk([], [], [], [])
        for seen in observations:
            if not (met := self._matching(index, seen, passes)):
                groups.safe.append(seen)
            elif any(prediction.hangs for prediction in met):
                groups.hanging.append(seen)
            elif all(self.scores[prediction] <= _HIT for prediction in met):
                groups.untested.append(seen)
            else:
                groups.crashing.append(seen)
        return groups

    def refuted_by(
        self, survivors: Iterable[Observation], passes: Collection[str]
    ) -> list[Prediction]:
        index = self._index(passes)
        return [wrong for seen in survivors for wrong in self._matching(index, seen, passes)]

    def after(self, fatal: Iterable[Prediction], refuted: Iterable[Prediction] = ()) -> "Avoidance":
        """`fatal` has the features of each case that ended its process."""
        scores = dict(self.scores)
        for prediction in refuted:
            scores[prediction] = max(scores.get(prediction, 0) + _MISS, 0)
        for prediction in fatal:
            for guess in _guesses(prediction):
                was_refuted = scores.get(guess) == 0
                scores[guess] = min(scores.get(guess, 0) + _HIT, _MOST)
                if not was_refuted:
                    break
        return Avoidance(scores)

    def with_pattern(self, reduced: Prediction) -> "Avoidance":
        """From a reduced case, which has only what its bug needs."""
        is_news = reduced.pattern.parts and reduced not in self.scores
        return Avoidance({**self.scores, reduced: _HIT}) if is_news else self

    def for_a_new_build(self) -> "Avoidance":
        return Avoidance({each: min(score, _HIT) for each, score in self.scores.items() if score})

    def _index(self, passes: Collection[str]) -> dict[str, list[Prediction]]:
        index = defaultdict(list)
        for prediction, score in self.scores.items():
            needed = prediction.pattern.passes
            if score and needed.issubset(passes) and bool(needed) == bool(passes):
                index[prediction.pattern.parts[0][0]].append(prediction)
        return index

    @staticmethod
    def _matching(
        index: Mapping[str, list[Prediction]], seen: Observation, passes: Collection[str]
    ) -> list[Prediction]:
        candidates = [each for op in seen.ops if op.name in index for each in index[op.name]]
        if not candidates:
            return []
        features = features_of(seen)._replace(passes=frozenset(passes))
        return [each for each in dict.fromkeys(candidates) if features.include(each.pattern)]


def _guesses(fatal: Prediction) -> list[Prediction]:
    """What the bug may need, from the broadest guess to the case's own features."""
    passes, parts, rules = fatal.pattern
    if len(parts) not in (1, 2):  # A longer program is unlikely to come again.
        return []
    own = Features(passes, tuple((name, traits & ~ANY_FLOAT) for name, traits in parts), rules)
    if len(parts) > 1:
        return [Prediction(own, fatal.hangs)]
    unusual = ((parts[0][0], most_unusual_trait(*parts[0])[1]),)
    patterns = [Features(passes, unusual, frozenset())] * bool(unusual[0][1])
    patterns += [Features(passes, unusual, rules), own]
    return [Prediction(pattern, fatal.hangs) for pattern in dict.fromkeys(patterns)]
