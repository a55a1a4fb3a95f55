"""The scores of an analysis, as the report's sections look them up and print them."""

from collections.abc import Sequence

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
from labapp.report.number_text import NOTHING, decimal, star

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
    """The picture study's scores. `overall` has the group's means, or the only participant's.

    `on_separate_days` says that each person's sessions are known to have different dates.
    """

    def __init__(
        self, people: Sequence[Trials], scores: Sequence[Score], on_separate_days: bool = False
    ) -> None:
        self.people, self.scores, self.on_separate_days = people, scores, on_separate_days
        self.is_group = len(people) > 1
        self.overall = group_means(scores, (ADAPTIVE, RULE)) if self.is_group else list(scores)
        self.everyone = [*scores, *self.overall] if self.is_group else list(scores)
        self.who = [trials.participant for trials in people] + ([GROUP] if self.is_group else [])
        # The page's longer tables show only these. Their files have everyone.
        self.shown = self.who if len(people) <= _MOST_SHOWN else [GROUP]
        self.targets = [x for x in TARGETS if any(x in trials.labels for trials in people)]
        self._by_key = {
            (score.participant, score.target, score.strategy, score.channel, score.scope): score
            for score in self.everyone
            if not score.session
        }
        # Each target that has a score from a day held out.
        self.tested = [x for x in self.targets if self.of(x, ADAPTIVE) or self.of(x, "D-CV")]

    def of(
        self,
        target: str,
        strategy: str,
        channel: str = MIXED,
        scope: str = ALL_TRIALS,
        who: str = "",
    ) -> Score | None:
        """Return one score, or None. By default it is the group's, or the only participant's."""
        return self._by_key.get((who or self.who[-1], target, strategy, channel, scope))

    def of_targets(self, strategy: str, who: str = "") -> list[Score]:
        """Return a strategy's score for each target that has one."""
        return [score for target in self.targets if (score := self.of(target, strategy, who=who))]

    @property
    def others_note(self) -> str:
        return "" if self.shown == self.who else " The file has each participant."

    @property
    def when_tested(self) -> str:
        """The words for a held-out session, which is "a new day" only if the dates show that."""
        return "on a new day" if self.on_separate_days else "in a new session"

    def caption(self, title: str) -> str:
        return f"{title}, means of the group" if self.is_group else title

    def by_session(self, target: str, strategy: str) -> list[Score]:
        scores = (x for x in self.overall if (x.target, x.strategy) == (target, strategy))
        return [score for score in scores if score.session]

    def corrected_p(self, who: str = "") -> dict[str, float]:
        """Return day-adaptive's p-value by target, after Holm's correction for those targets."""
        scores = self.of_targets(ADAPTIVE, who)
        corrected = holm([score.p_value for score in scores])
        return dict(zip([score.target for score in scores], corrected, strict=True))

    def mixed(self, strategies: Sequence[str], scope: str = ALL_TRIALS) -> list[Score]:
        """Return everyone's scores by these strategies, with features from all channels."""
        return [x for x in select(self.everyone, scope, channel=MIXED) if x.strategy in strategies]


def cell(score: Score | None, is_starred: bool = True) -> str:
    """Return an accuracy in percent, a star if it is significant, and its chance in brackets."""
    if score is None:
        return NOTHING
    mark = star(is_starred and score.p_value < SIGNIFICANCE)
    return f"{100 * score.accuracy:.1f}{mark} ({decimal(100 * score.chance, 1)})"
