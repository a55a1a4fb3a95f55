"""`day-adaptive`: classifying a new day without any of its labels."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import numpy as np
from scipy.special import softmax

from labapp.analysis.lda import Discriminants, Labelled, fit_lda, fit_whitened_lda
from labapp.analysis.pictures.directions import Fit, fit_from, untrained
from labapp.analysis.pictures.normalise import (
    RunningRanks,
    drift_shares,
    within_days,
    without_drift,
    z_scores,
)
from labapp.analysis.pictures.picture_trials import part_of_each_row, runs_of

# Features are not independent witnesses, so their joint evidence is discounted.
_EVIDENCE_DISCOUNT = 4


class Days:
    """One person's features, put on one scale within each day, for any labels."""

    def __init__(self, values: np.ndarray, days: Sequence[slice], blocks: Sequence[slice]) -> None:
        self._values, self._days, self._blocks = values, days, blocks
        self._ranked = within_days(values, days)
        self._day_of = part_of_each_row(days)

    def by_rule(self, labels: np.ndarray, direction: np.ndarray) -> np.ndarray:
        """Labellings × trials: the log odds of class 1, from the known direction alone.

        A trial that has none of its features gets NaN.
        """
        log_odds = untrained(direction).log_odds(self._ranked)
        return np.broadcast_to(np.where(self._lacks(direction), np.nan, log_odds), labels.shape)

    def held_out(self, labels: np.ndarray, direction: np.ndarray) -> np.ndarray:
        """The log odds with each day predicted from the other days.

        Ranks suit skew and outliers, and whitened z-scores suit shared noise. A rule is fitted to
        each, and one more on the ranks from the known direction, all with and without slow drift.
        They are mixed by how well each explains the training days' labels.
        """
        log_odds = np.full(labels.shape, np.nan)
        for day, rows in enumerate(self._days if len(self._days) > 1 else ()):
            training = self._day_of != day
            labelled = self._labelled(labels, training)
            versions = list(self._versions(rows, direction))
            rules = [fit(own[training], labelled) for fit, own in versions]
            trust = softmax([rule.evidence / _EVIDENCE_DISCOUNT for rule in rules], axis=0)
            shares = list(zip(trust, rules, strict=True))
            mixed = Discriminants(
                np.hstack([share[:, None] * rule.weights for share, rule in shares]),
                np.sum([share * rule.biases for share, rule in shares], axis=0),
                trust.max(axis=0),
            )
            log_odds[:, rows] = mixed.log_odds(np.hstack([own[rows] for _, own in versions]))
        return log_odds

    def forward(self, labels: np.ndarray, direction: np.ndarray) -> np.ndarray:
        """The rule on ranks, from earlier days only, each trial ranked among what came before."""
        log_odds = np.full(labels.shape, np.nan)
        for day, rows in enumerate(self._days):
            log_odds[:, rows] = self.before(day, labels, direction).log_odds(self._running[rows])
        log_odds[:, (self._day_of == 0) & self._lacks(direction)] = np.nan
        return log_odds

    def before(self, day: int, labels: np.ndarray, direction: np.ndarray) -> Discriminants:
        """What the days before this one teach. The first has only the known direction."""
        if not day:
            return untrained(direction, len(labels))
        earlier = self._day_of < day
        ranked, labelled = self._ranked[earlier], self._labelled(labels, earlier)
        if not direction.any():
            return fit_lda(ranked, labelled)
        rule = fit_from(fit_lda, np.column_stack([ranked @ direction, ranked]), labelled)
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

    def _labelled(self, labels: np.ndarray, is_kept: np.ndarray) -> Labelled:
        parts = _among(self._days, is_kept), _among(self._blocks, is_kept)
        return Labelled(labels[:, is_kept], *parts)


def _among(parts: Sequence[slice], is_kept: np.ndarray) -> list[slice]:
    """The days or blocks as slices of the kept rows."""
    return runs_of(part_of_each_row(parts)[is_kept])


def classes_from(log_odds: np.ndarray) -> np.ndarray:
    """0 or 1, and -1 where there was no rule."""
    return np.where(np.isnan(log_odds), -1, log_odds > 0).astype(np.int8)
