"""Every strategy on every target and channel, each beside its own chance level."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from labapp.analysis.chance import (
    MORE_PERMUTATIONS,
    PERMUTATIONS,
    accuracy,
    balanced_accuracy,
    is_clear,
)
from labapp.analysis.parallel import run_jobs
from labapp.analysis.pictures import paper_strategies as paper
from labapp.analysis.pictures.adaptive import ScaledDays, classes_from
from labapp.analysis.pictures.directions import direction_of
from labapp.analysis.pictures.feedback import rationed_feedback
from labapp.analysis.pictures.picture_trials import (
    CHANNELS,
    MIXED,
    TARGETS,
    Trials,
    has_our_features,
    on_usable_trials,
    part_of_each_row,
)
from labapp.analysis.scores import (
    ADAPTIVE,
    BLOCK_STARTS,
    FORWARD,
    REPEAT_LAST,
    RULE,
    STATIC_STANDARD,
    STRATEGIES,
    TRIAL_NUMBER,
    Score,
    accuracy_interval,
    score_table,
    select,
)
from labapp.features.picture_dictionary import HEADLINE_FEATURES, TOOLBOX_FEATURES
from labapp.progress import Progress, silent

PERMUTATIONS_FOR_CHANCE = 20
BALANCED = (ADAPTIVE, FORWARD, TRIAL_NUMBER, RULE, STATIC_STANDARD)
"""The strategies that are scored by balanced accuracy. The paper's use plain accuracy."""
_ORDER = (*STRATEGIES, FORWARD, TRIAL_NUMBER, RULE, STATIC_STANDARD)

Method = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Takes labellings and the known direction, and returns log odds."""


def accuracy_table(scores: Sequence[Score]) -> pd.DataFrame:
    return score_table(score for score in select(scores) if score.strategy in STRATEGIES)


def score_participants(
    people: Sequence[Trials],
    progress: Progress = silent,
    further: bool = True,
    channels: Sequence[str] = CHANNELS,
    threads: int = -1,
) -> list[Score]:
    """Score every strategy for each participant, target and channel.

    `further` adds the forward-only result, the controls and rationed feedback.
    """
    # The trials are copied, so that the permutations cached in them are freed afterwards.
    jobs = [job for trials in people for job in _jobs(replace(trials), further, channels)]
    results = run_jobs(jobs, "Classifying, with permutations", progress, threads)
    place_of = {trials.participant: place for place, trials in enumerate(people)}
    return sorted(
        (score for scores in results for score in scores if not np.isnan(score.accuracy)),
        key=lambda score: (
            place_of[score.participant],
            TARGETS.index(score.target),
            CHANNELS.index(score.channel),
            _ORDER.index(score.strategy),
        ),
    )


def _jobs(
    trials: Trials, further: bool, channels: Sequence[str]
) -> Iterator[Callable[[], list[Score]]]:
    for channel in channels:
        scorer = _Scorer(trials, channel, further and channel == MIXED)
        if names := trials.feature_names(TOOLBOX_FEATURES, channel):
            yield partial(scorer.as_published, names)
        if names := trials.feature_names(HEADLINE_FEATURES, channel):
            yield partial(scorer.label_free, names)


@dataclass(frozen=True)
class _Scorer:
    """Scores one participant's channel. The targets' labellings are stacked to share each fit."""

    trials: Trials
    channel: str
    further: bool

    def label_free(self, names: list[str]) -> list[Score]:
        """Score labapp's strategies, which use no label from the test day."""
        trials, values = self.trials, self.trials.values(names)
        days = ScaledDays(values, trials.days, trials.blocks)
        scores = self._by_method(ADAPTIVE, days.held_out, names, values)
        if not self.further:
            return scores
        clock = ScaledDays(trials.numbers[:, None].astype(float), trials.days, trials.blocks)
        scores += self._by_method(RULE, days.by_rule, names, values)
        scores += self._by_method(FORWARD, days.forward, names, values)
        scores += self._by_method(TRIAL_NUMBER, clock.held_out, ["trial"], values)
        if has_our_features(trials.features):
            labels = self._paper_labels(values)
            static = paper.static_predictions(values, np.concatenate(labels), trials.days)
            scores += self._of_targets(STATIC_STANDARD, static, labels)
        return scores

    def _by_method(
        self, strategy: str, method: Method, names: list[str], values: np.ndarray
    ) -> list[Score]:
        directions = {target: direction_of(target, names) for target in self.trials.labels}

        def run(targets: Iterable[str], count: int) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
            """Yield each target's predictions and labels. Those of one direction share a fit."""
            alike: dict[bytes, list[str]] = {}
            for target in targets:
                alike.setdefault(directions[target].tobytes(), []).append(target)
            for group in alike.values():
                labels = np.array([self._labellings(target, count) for target in group])
                labels = on_usable_trials(labels, values)
                predicted = classes_from(method(np.concatenate(labels), directions[group[0]]))
                yield from zip(group, predicted.reshape(labels.shape), labels, strict=True)

        scores = {
            target: list(self._scores(strategy, target, predicted, labels))
            for target, predicted, labels in run(directions, PERMUTATIONS)
        }
        is_headline = strategy in (ADAPTIVE, RULE)
        clear = [x for x in scores if is_headline and is_clear(scores[x][0].accuracies)]
        for target, predicted, labels in run(clear, MORE_PERMUTATIONS):
            first, more = scores[target][0], balanced_accuracy(predicted[1:], labels[1:])
            scores[target][0] = replace(first, accuracies=np.append(first.accuracies, more))
        return [score for of_target in scores.values() for score in of_target]

    def as_published(self, names: list[str]) -> list[Score]:
        """Score the paper's strategies, and Winnow with rationed feedback."""
        days, values = self.trials.days, self.trials.values(names)
        labels, few = self._paper_labels(values), PERMUTATIONS_FOR_CHANCE + 1
        stacked = np.concatenate(labels)
        rows_by_target = np.arange(len(stacked)).reshape(len(labels), -1)
        kept = rows_by_target[:, : few if self.further else 0].ravel()
        predicted, votes = paper.held_out_predictions(values, stacked, days, kept)
        predicted[REPEAT_LAST] = paper.repeat_last(stacked, days)
        scores = []
        for strategy, classes in predicted.items():
            scores += self._of_targets(strategy, classes, labels)
        for run in rationed_feedback(votes, stacked[kept], days) if len(kept) and votes else ():
            for at, target in enumerate(self.trials.labels):
                rows = slice(at * few, (at + 1) * few)
                if (predicted["W-PF"][kept[rows.start]] >= 0).any():
                    score = self._score(run.strategy, target, run.predicted[rows], labels[at, :few])
                    share = run.asked[rows.start].sum() / max(score.trials, 1)
                    scores.append(replace(score, scope=run.scope, feedback_share=share))
        return scores

    def _labellings(self, target: str, count: int = PERMUTATIONS) -> np.ndarray:
        labellings = self.trials.labellings(target, count)
        return labellings if self.channel == MIXED else labellings[: PERMUTATIONS_FOR_CHANCE + 1]

    def _paper_labels(self, values: np.ndarray) -> np.ndarray:
        """Return the paper's labels as targets × labellings × trials."""
        targets, days = self.trials.labels, self.trials.days
        return np.array([paper.paper_labels(x, self._labellings(x), values, days) for x in targets])

    def _of_targets(self, strategy: str, predicted: np.ndarray, labels: np.ndarray) -> list[Score]:
        cases = zip(self.trials.labels, predicted.reshape(labels.shape), labels, strict=True)
        return [score for case in cases for score in self._scores(strategy, *case)]

    def _scores(
        self, strategy: str, target: str, predicted: np.ndarray, labels: np.ndarray
    ) -> Iterator[Score]:
        score_on = partial(self._score, strategy, target, predicted, labels)
        yield score_on()
        if self.further and strategy in STRATEGIES:
            starts = [block.start for block in self.trials.blocks]
            yield replace(score_on(starts), scope=BLOCK_STARTS)
        if self.further and strategy in (ADAPTIVE, FORWARD):
            for session, rows in zip(self.trials.sessions, self.trials.days, strict=True):
                yield replace(score_on(rows), session=session)

    def _score(
        self,
        strategy: str,
        target: str,
        predicted: np.ndarray,
        labels: np.ndarray,
        rows: slice | list[int] = slice(None),
    ) -> Score:
        predicted, labels, is_balanced = predicted[:, rows], labels[:, rows], strategy in BALANCED
        accuracies = (balanced_accuracy if is_balanced else accuracy)(predicted, labels)
        is_scored = (predicted[0] >= 0) & (labels[0] >= 0)
        true, blocks = labels[0, is_scored], self._block_of[rows][is_scored]
        is_right = predicted[0, is_scored] == true
        classes = true if is_balanced else np.zeros_like(true)
        ends = accuracy_interval(is_right, classes, blocks, accuracies[1:])
        keys = self.trials.participant, target, self.channel, strategy
        return Score(*keys, accuracies, len(true), *ends)

    @cached_property
    def _block_of(self) -> np.ndarray:
        return part_of_each_row(self.trials.blocks)
