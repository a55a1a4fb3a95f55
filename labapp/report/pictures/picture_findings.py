"""The scores of an analysis, as the report's sections look them up and print them."""

from collections.abc import Sequence

import pandas as pd

from labapp.analysis.chance import SIGNIFICANCE, holm
from labapp.analysis.pictures.picture_trials import MIXED, Trials
from labapp.analysis.scores import (
    ACCURACY_COLUMNS,
    ADAPTIVE,
    ALL_TRIALS,
    GROUP,
    RULE,
    Score,
    group_means,
    select,
)
from labapp.features.session_measures import TARGETS
from labapp.report.number_text import NOTHING, star

TARGET_TITLES = {
    "valence_norm": "Valence (norms)",
    "arousal_norm": "Arousal (norms)",
    "valence_self": "Valence (rated)",
    "arousal_self": "Arousal (rated)",
}
CELL_NOTE = "Accuracy in %, with that procedure's own chance level in brackets."
STAR_NOTE = f"* p < {SIGNIFICANCE} against permuted blocks, not corrected for the number of tests."
NO_LABELS, TOLD_LABELS = "No test labels", "Told each test label after predicting it"
_MOST_SHOWN = 4  # participants, as in the paper
TESTED_COLUMNS = (*ACCURACY_COLUMNS, "trials")


class PictureFindings:
    """`overall` stands for everyone: the group's mean, or else the only participant."""

    def __init__(self, people: Sequence[Trials], scores: Sequence[Score]) -> None:
        self.people, self.scores = people, scores
        self.is_group = len(people) > 1
        self.overall = group_means(scores, (ADAPTIVE, RULE)) if self.is_group else list(scores)
        self.everyone = [*scores, *self.overall] if self.is_group else list(scores)
        self.who = [trials.participant for trials in people] + [GROUP] * self.is_group
        # For the longer tables on the page. Their files have everyone.
        self.shown = self.who if len(people) <= _MOST_SHOWN else [GROUP]
        self.targets = [x for x in TARGETS if any(x in trials.labels for trials in people)]
        self._by_key = {
            (s.participant, s.target, s.strategy, s.channel, s.scope): s
            for s in self.everyone
            if not s.session
        }
        # Each target that has a score from a day held out.
        self.tested = [x for x in self.targets if self.of(x, ADAPTIVE) or self.of(x, "D-CV")]

    def of(
        self,
        target: str,
        strategy: str,
        channel: str = MIXED,
        scope: str = ALL_TRIALS,
        who: str | None = None,
    ) -> Score | None:
        return self._by_key.get((who or self.who[-1], target, strategy, channel, scope))

    @property
    def others_note(self) -> str:
        return " The file has each participant." * (self.shown != self.who)

    def by_session(self, target: str, strategy: str) -> list[Score]:
        return [
            s for s in self.overall if s.session and (s.target, s.strategy) == (target, strategy)
        ]

    def corrected_p(self, who: str | None = None) -> dict[str, float]:
        """Day-adaptive's p-value by target, after Holm's correction for those targets."""
        scores = [s for target in self.targets if (s := self.of(target, ADAPTIVE, who=who))]
        return dict(zip([s.target for s in scores], holm([s.p_value for s in scores]), strict=True))

    def mixed(self, strategies: Sequence[str], scope: str = ALL_TRIALS) -> list[Score]:
        return [s for s in select(self.everyone, scope, channel=MIXED) if s.strategy in strategies]


def cell(score: Score | None) -> str:
    if score is None:
        return NOTHING
    chance = NOTHING if pd.isna(score.chance) else f"{100 * score.chance:.1f}"
    return f"{100 * score.accuracy:.1f}{star(score.p_value < SIGNIFICANCE)} ({chance})"
