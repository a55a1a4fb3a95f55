"""Predicting a new day live, one trial at a time, from a person's earlier days."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from labapp.analysis.pictures.adaptive import Days
from labapp.analysis.pictures.directions import KNOWN_DIRECTIONS, direction_of, untrained
from labapp.analysis.pictures.normalise import RunningRanks
from labapp.analysis.pictures.paper_strategies import DayModels, paper_labels, votes_of
from labapp.analysis.pictures.picture_trials import (
    CLASSES,
    Trials,
    label_code,
    on_usable_trials,
    rounded,
    split_participants,
)
from labapp.analysis.pictures.voting import vote, weight_shares
from labapp.errors import LabappError
from labapp.features.picture_dictionary import HEADLINE_FEATURES, TOOLBOX_FEATURES


@dataclass(frozen=True)
class Prediction:
    """`probability` is that of positive valence or high arousal, by the rule that gave `label`.

    That rule uses no label from today. `winnow_label` follows the labels given to `learn`.
    """

    label: str
    probability: float
    winnow_label: str | None


class ForwardPredictor:
    """Trained on a feature table of one person's earlier sessions; use a new one for each day.

    With no table, as in the first week, it follows the known directions alone.

    >>> live = ForwardPredictor(earlier_sessions)  # doctest: +SKIP
    >>> live.predict(trial)["valence_norm"].probability  # doctest: +SKIP
    >>> live.learn(trial)  # optional; moves only Winnow's weights  # doctest: +SKIP
    >>> live.winnow_weights["valence_norm"]  # doctest: +SKIP

    `trial` is a row of a feature table, or any mapping from names to values.
    """

    def __init__(self, earlier: pd.DataFrame | None = None) -> None:
        self._winnows: dict[str, _LiveWinnow] = {}
        if earlier is None or (isinstance(earlier, pd.DataFrame) and earlier.empty):
            self._names = [name for known in KNOWN_DIRECTIONS.values() for name in known]
            self._rules = {x: untrained(direction_of(x, self._names)) for x in CLASSES}
            self._running = RunningRanks(np.empty((0, len(self._names))), [])
            return
        trials, *others = split_participants(earlier)
        if others:
            raise LabappError("A forward predictor is for one participant; the table has several.")
        self._names = trials.feature_names(HEADLINE_FEATURES)
        if not self._names:
            raise LabappError("The earlier sessions have no usable features.")
        values = trials.values(self._names)
        days, self._rules = Days(values, trials.days, trials.blocks), {}
        for target, labels in trials.labels.items():
            labels = on_usable_trials(labels[None], values)
            rule = days.before(len(trials.days), labels, direction_of(target, self._names))
            if not np.isnan(rule.biases[0]):
                self._rules[target], self._winnows[target] = rule, _LiveWinnow(trials, target)
        if not self._rules:
            raise LabappError("No earlier session has usable trials of both classes to learn from.")
        self._running = RunningRanks(values, trials.days)

    @property
    def targets(self) -> tuple[str, ...]:
        """Those with a known direction, or of which the earlier sessions had both classes."""
        return tuple(self._rules)

    @property
    def winnow_weights(self) -> dict[str, dict[str, float]]:
        """By target, each earlier session's share of the vote (pooled features, every trial)."""
        return {target: winnow.shares() for target, winnow in self._winnows.items()}

    def predict(self, trial: Mapping[str, object] | pd.Series) -> dict[str, Prediction]:
        """By target, for the day's next trial. Empty if the trial has no usable feature."""
        values = _values(trial, self._names)
        scores, predictions = self._running.add(values)[None], {}
        winnow_labels = {target: winnow.predict(trial) for target, winnow in self._winnows.items()}
        for target, rule in self._rules.items():
            is_used = rule.weights[0] != 0
            if not np.isnan(values[is_used] if is_used.any() else values).all():
                log_odds = rule.log_odds(scores).item()
                label, probability = CLASSES[target][log_odds > 0], float(expit(log_odds))
                predictions[target] = Prediction(label, probability, winnow_labels.get(target))
        return predictions

    def learn(self, labels: Mapping[str, object] | pd.Series) -> None:
        """Tell Winnow the true labels of the trial just predicted, by target. Any may be absent."""
        for target, winnow in self._winnows.items():
            winnow.learn(label_code(target, labels.get(target)))


class _LiveWinnow:
    def __init__(self, trials: Trials, target: str) -> None:
        self._classes = CLASSES[target]
        self._names = trials.feature_names(TOOLBOX_FEATURES)
        values = trials.values(self._names)
        labels = paper_labels(target, trials.labels[target][None], values, trials.days)
        models = DayModels(values, trials.days, labels)
        self._members = models.ensemble()
        self._sessions = [trials.sessions[day] for day in models.trainable]
        self._powers = np.zeros(len(self._members), dtype=np.int64)
        self._votes: np.ndarray | None = None

    def shares(self) -> dict[str, float]:
        shares = weight_shares(self._powers).tolist() if self._members else []
        return dict(zip(self._sessions, shares, strict=True))

    def predict(self, trial: Mapping[str, object] | pd.Series) -> str | None:
        values = _values(trial, self._names)
        is_usable = self._members and not np.isnan(values).all()
        self._votes = votes_of(self._members, values[None])[0] if is_usable else None
        if self._votes is None:
            return None
        predicted, _ = vote(self._votes, np.array([-1], dtype=np.int8), self._powers)
        return self._classes[predicted[0]]

    def learn(self, label: int) -> None:
        if self._votes is not None:
            vote(self._votes, np.array([label], dtype=np.int8), self._powers)
            self._votes = None


def _values(trial: Mapping[str, object] | pd.Series, names: list[str]) -> np.ndarray:
    cells = pd.Series(dict(trial.items()), dtype=object).reindex(names)
    return rounded(cells.to_numpy(dtype=float, na_value=np.nan))
