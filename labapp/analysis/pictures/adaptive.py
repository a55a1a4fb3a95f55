"""`day-adaptive`: classifying a new day without any of its labels."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import numpy as np
from scipy.special import softmax

from labapp.analysis.lda import Discriminants, Labellings, fit_lda, fit_whitened_lda
from labapp.analysis.pictures.directions import Fit, fit_from, untrained
from labapp.analysis.pictures.normalise import (
    RunningRanks,
    drift_shares,
    within_days,
    without_drift,
    z_scores,
)
from labapp.analysis.pictures.picture_trials import part_of_each_row, runs_of

# Features are correlated, so the sum of their evidence overstates it, and is divided by this.
_EVIDENCE_DISCOUNT = 4


class ScaledDays:
    """One person's features, put on one scale within each day, for any labels."""

    def __init__(self, values: np.ndarray, days: Sequence[slice], blocks: Sequence[slice]) -> None:
        self._values, self._days, self._blocks = values, days, blocks
        self._ranked = within_days(values, days)
        self._day_of = part_of_each_row(days)

    def by_rule(self, labels: np.ndarray, direction: np.ndarray) -> np.ndarray:
        """Return labellings × trials of log odds for class 1, from the known direction alone.

        A trial that has none of the direction's features gets NaN.
        """
        log_odds = untrained(direction).log_odds(self._ranked)
        return np.broadcast_to(np.where(self._lacks(direction), np.nan, log_odds), labels.shape)

    def held_out(self, labels: np.ndarray, direction: np.ndarray) -> np.ndarray:
        """Return labellings × trials of log odds, with each day predicted from the other days.

        Ranks cope with skew and outliers, and whitened z-scores with shared noise. A rule is fitted
        to each, and a third to the ranks starting from the known direction; all three with and
        without slow drift. The rules are averaged, weighted by how well each explains the training
        days.
        """
        log_odds = np.full(labels.shape, np.nan)
        for day, rows in enumerate(self._days if len(self._days) > 1 else ()):
            training = self._day_of != day
            labellings = self._labellings(labels, training)
            versions = list(self._versions(rows, direction))
            rules = [fit(values[training], labellings) for fit, values in versions]
            trust = softmax([rule.evidence / _EVIDENCE_DISCOUNT for rule in rules], axis=0)
            shares = list(zip(trust, rules, strict=True))
            mixed = Discriminants(
                np.hstack([share[:, None] * rule.weights for share, rule in shares]),
                np.sum([share * rule.biases for share, rule in shares], axis=0),
                trust.max(axis=0),
            )
            log_odds[:, rows] = mixed.log_odds(np.hstack([values[rows] for _, values in versions]))
        return log_odds

    def forward(self, labels: np.ndarray, direction: np.ndarray) -> np.ndarray:
        """Return log odds as in a live session, from earlier days and earlier trials only."""
        log_odds = np.full(labels.shape, np.nan)
        for day, rows in enumerate(self._days):
            log_odds[:, rows] = self.before(day, labels, direction).log_odds(self._running[rows])
        log_odds[:, (self._day_of == 0) & self._lacks(direction)] = np.nan
        return log_odds

    def before(self, day: int, labels: np.ndarray, direction: np.ndarray) -> Discriminants:
        """Fit the rule on ranks to the days before `day`.

        The first day gets the known direction.
        """
        if not day:
            return untrained(direction, len(labels))
        earlier = self._day_of < day
        ranked, labellings = self._ranked[earlier], self._labellings(labels, earlier)
        if not direction.any():
            return fit_lda(ranked, labellings)
        rule = fit_from(fit_lda, np.column_stack([ranked @ direction, ranked]), labellings)
        return rule._replace(weights=rule.weights[:, :1] * direction + rule.weights[:, 1:])

    @cached_property
    def _running(self) -> np.ndarray:
        scores = []
        for day, rows in enumerate(self._days):
            running = RunningRanks(self._values[: rows.start], self._days[:day])
            scores += [running.add(row) for row in self._values[rows]]
        return np.array(scores)

    @cached_property
    def _standard(self) -> np.ndarray:
        return np.concatenate([z_scores(self._values[rows]) for rows in self._days])

    def _versions(self, held_out: slice, direction: np.ndarray) -> Iterator[tuple[Fit, np.ndarray]]:
        """Yield each way of fitting a rule, with the values that it is fitted to."""
        scaled = [(self._ranked, self._standard)]
        drift = drift_shares([self._ranked[rows] for rows in self._days if rows != held_out])
        if drift is not None:
            scaled.append((self._steady(self._ranked, drift), self._steady(self._standard, drift)))
        for ranked, standard in scaled:
            if direction.any():
                yield partial(fit_from, fit_lda), np.column_stack([ranked @ direction, ranked])
            yield from ((fit_lda, ranked), (fit_whitened_lda, standard))

    def _steady(self, scores: np.ndarray, drift: np.ndarray) -> np.ndarray:
        steady = np.concatenate([without_drift(scores[rows], drift) for rows in self._days])
        return np.where(np.isnan(self._values), 0, steady)

    def _lacks(self, direction: np.ndarray) -> np.ndarray:
        return np.isnan(self._values[:, direction != 0]).all(axis=1)

    def _labellings(self, labels: np.ndarray, is_kept: np.ndarray) -> Labellings:
        parts = _among(self._days, is_kept), _among(self._blocks, is_kept)
        return Labellings(labels[:, is_kept], *parts)


def _among(parts: Sequence[slice], is_kept: np.ndarray) -> list[slice]:
    """Return the days or blocks as slices of the kept rows."""
    return runs_of(part_of_each_row(parts)[is_kept])


def classes_from(log_odds: np.ndarray) -> np.ndarray:
    """Return the predicted classes, 0 or 1, with -1 where the log odds are NaN."""
    return np.where(np.isnan(log_odds), -1, log_odds > 0).astype(np.int8)
