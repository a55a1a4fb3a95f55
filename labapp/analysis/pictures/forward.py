"""Predicting a new day live, one trial at a time, from a person's earlier days."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from labapp.analysis.pictures.adaptive import ScaledDays
from labapp.analysis.pictures.directions import KNOWN_DIRECTIONS, direction_of, untrained
from labapp.analysis.pictures.normalise import RunningRanks
from labapp.analysis.pictures.paper_strategies import DayModels, paper_labels, votes_of
from labapp.analysis.pictures.picture_trials import (
    CLASSES,
    Trials,
    label_code,
    on_usable_trials,
    split_participants,
)
from labapp.analysis.pictures.voting import ALPHA, vote, weight_shares
from labapp.analysis.table_checks import rounded
from labapp.errors import LabappError
from labapp.features.picture_dictionary import HEADLINE_FEATURES, TOOLBOX_FEATURES


@dataclass(frozen=True)
class Prediction:
    """The prediction of one target for one trial.

    `label` comes from a rule that uses none of today's labels. `probability` is that rule's
    probability of positive valence or high arousal. `winnow_label` is Winnow's vote, which follows
    the labels given to `learn`, or None if there are no earlier sessions to vote.
    """

    label: str
    probability: float
    winnow_label: str | None


class ForwardPredictor:
    """Predict valence and arousal trial by trial, from one person's earlier sessions.

    This is the report's `forward-only` strategy. A linear discriminant starts from the known
    directions of the responses, and learns from the earlier sessions. Each new trial is ranked
    among the day's trials so far, so use a new predictor for each day. The paper's Winnow ensemble
    votes alongside it.

    Parameters
    ----------
    earlier : pandas.DataFrame, optional
        The feature table of one participant's earlier sessions. Without it, as in the first week,
        the predictor follows the known directions alone.

    Attributes
    ----------
    targets : tuple of str
        The targets that can be predicted, such as "valence_norm".
    winnow_weights : dict
        For each target, each earlier session's share of Winnow's vote, from 0 to 1.

    Raises
    ------
    LabappError
        If `earlier` is not a valid feature table, has several participants, or has no usable
        features or classes to learn from.

    Examples
    --------
    >>> import labapp
    >>> live = labapp.ForwardPredictor(labapp.extract_features("sessions/S01/iaps-01"))
    >>> trial = labapp.extract_features("sessions/S01/iaps-02").iloc[0]
    >>> prediction = live.predict(trial)["valence_norm"]
    >>> prediction.label == ("positive" if prediction.probability > 0.5 else "negative")
    True
    >>> live.learn(trial)  # optional: changes only Winnow's weights
    >>> live.winnow_weights["valence_norm"]
    {'1': 1.0}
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
        days, self._rules = ScaledDays(values, trials.days, trials.blocks), {}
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
        """The targets that have a known direction, or both classes in the earlier sessions."""
        return tuple(self._rules)

    @property
    def winnow_weights(self) -> dict[str, dict[str, float]]:
        """For each target, each earlier session's share of Winnow's vote (the paper's W-PF)."""
        return {target: winnow.shares() for target, winnow in self._winnows.items()}

    def predict(self, trial: Mapping[str, object] | pd.Series) -> dict[str, Prediction]:
        """Predict the day's next trial. Call this once for each trial, in order.

        Parameters
        ----------
        trial : mapping or pandas.Series
            Feature values by name, in the units of the earlier sessions, such as a row of a feature
            table. Absent features count as missing.

        Returns
        -------
        dict
            For each target, a `Prediction` with `label`, `probability` (of positive valence or high
            arousal) and `winnow_label`. A target is absent if the trial has none of its features.
        """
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
        """Update Winnow's weights with the true labels of the trial that was just predicted.

        Parameters
        ----------
        labels : mapping or pandas.Series
            Classes by target, such as `{"valence_norm": "positive"}`. Any target may be absent.

        Raises
        ------
        LabappError
            If a label is not one of its target's two classes.
        """
        for target, winnow in self._winnows.items():
            winnow.learn(label_code(target, labels.get(target)))


class _LiveWinnow:
    """Winnow for one target, which remembers a trial's votes until its label arrives."""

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
        return None if self._votes is None else self._classes[self._vote(self._votes, -1)]

    def learn(self, label: int) -> None:
        if self._votes is not None:
            self._vote(self._votes, label)
            self._votes = None

    def _vote(self, votes: np.ndarray, label: int) -> int:
        return vote(votes, np.array([label], np.int8), self._powers, ALPHA, on_error=False)[0]


def _values(trial: Mapping[str, object] | pd.Series, names: list[str]) -> np.ndarray:
    cells = pd.Series(dict(trial.items()), dtype=object).reindex(names)
    return rounded(cells.to_numpy(dtype=float, na_value=np.nan))
