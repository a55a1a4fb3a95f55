"""The recall study's scores, as the report's sections look them up and name them."""

from itertools import product

import numpy as np

from labapp.analysis.chance import SIGNIFICANCE
from labapp.analysis.recall.classifiers import CLASSIFIERS, SVM
from labapp.analysis.recall.recall_accuracies import (
    CALM,
    FEATURE_SETS,
    NEGATIVE,
    POSITIVE,
    TARGETS,
    RecallResults,
    corrected_p_values,
    headlines,
    key_of,
)
from labapp.analysis.scores import GROUP, Score, group_means

THREE_CLASSES, *PAIRS = TARGETS
CLASS_TITLES = {NEGATIVE: "Negative", POSITIVE: "Positive", CALM: "Calm"}
TARGET_TITLES = {
    THREE_CLASSES: "Three classes",
    "negative-positive": "Negative or positive",
    "negative-calm": "Negative or calm",
    "positive-calm": "Positive or calm",
}


class RecallFindings:
    """The recall study's scores. `overall` has the group's means, or the only participant's.

    `mains` has each target's overall score by the method that was fixed beforehand.
    """

    def __init__(self, results: RecallResults) -> None:
        self.results = results
        self.participants = list(dict.fromkeys(score.participant for score in results.scores))
        self.is_group = len(self.participants) > 1
        self.who = self.participants + ([GROUP] if self.is_group else [])
        self.overall = group_means(results.scores, [SVM]) if self.is_group else results.scores
        everyone = [*results.scores, *self.overall] if self.is_group else results.scores
        self._scores = {key_of(score): score for score in everyone}
        self._corrected: dict[tuple[str, ...], float] = {}
        for who in self.who:
            scores = [score for score in everyone if score.participant == who]
            self._corrected |= zip(map(key_of, scores), corrected_p_values(scores), strict=True)
        self.targets = [x for x in TARGETS if any(s.target == x for s in self.overall)]
        scored = {(score.channel, score.strategy) for score in self.overall}
        self.methods = [x for x in product(FEATURE_SETS, CLASSIFIERS) if x in scored]
        self.mains = [score for target in self.targets if (score := self.main(target))]

    def of(self, target: str, feature_set: str, classifier: str, who: str = "") -> Score | None:
        return self._scores.get((who or self.who[-1], target, feature_set, classifier))

    def all_of(self, target: str, who: str = "") -> list[Score]:
        return [s for method in self.methods if (s := self.of(target, *method, who))]

    def main(self, target: str, who: str = "") -> Score | None:
        return next(iter(headlines(self.all_of(target, who))), None)

    def corrected_p(self, score: Score) -> float:
        return self._corrected[key_of(score)]

    def beats_chance(self, score: Score) -> bool:
        return self.corrected_p(score) < SIGNIFICANCE

    def confusion(self, score: Score) -> np.ndarray:
        """Return counts of true × predicted classes, summed over the participants for a group."""
        people = self.participants if score.participant == GROUP else [score.participant]
        keys = [(who, score.target, score.channel, score.strategy) for who in people]
        return np.sum([self.results.confusions[x] for x in keys if x in self._scores], axis=0)


def method_title(feature_set: str, classifier: str) -> str:
    return f"{feature_set[0].upper()}{feature_set[1:]}, {classifier}"
