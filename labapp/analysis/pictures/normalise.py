"""Putting days on one scale without their labels. A missing value becomes 0, the day's middle."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.special import ndtri

from labapp.analysis.scaling import fit_scaling

_TAIL = 0.05
_SD_WITHOUT_TAILS = 0.79  # of a standard normal distribution with `_TAIL` cut off each end
_LARGEST_Z = 3
_SLOW_SHAPES = 7
_COMPARISON_SHAPES = 8
_SHORTEST_DRIFTING_DAY = 30
_EXCESS_BY_CHANCE = 1.3
_REMEMBERED_TRIALS = 400
# How many of today's trials the earlier days are worth: usually, and at the least and the most.
_USUAL_STAND_INS, _STAND_IN_RANGE = 2.0, (0.1, 40)


def normal_score(share_below: np.ndarray) -> np.ndarray:
    """Turn ranks from 0 to 1 into standard scores, with short tails to limit outliers."""
    return np.nan_to_num(ndtri(_TAIL + (1 - 2 * _TAIL) * share_below) / _SD_WITHOUT_TAILS)


def ranks(values: np.ndarray) -> np.ndarray:
    """Return the share of its column that lies below each value. Equal values count half."""
    shares = np.full(values.shape[::-1], np.nan)
    for share, column, ordered in zip(shares, values.T, np.sort(values.T), strict=True):
        if count := np.searchsorted(ordered, np.nan):
            below = ordered.searchsorted(column, "left") + ordered.searchsorted(column, "right")
            share[:] = below / (2 * count)
    return np.where(np.isnan(values), np.nan, shares.T)


def within_days(values: np.ndarray, days: Sequence[slice]) -> np.ndarray:
    """Return the normal scores of ranks within each day, which ignore offset, gain and skew."""
    return normal_score(np.concatenate([ranks(values[rows]) for rows in days]))


def z_scores(day: np.ndarray) -> np.ndarray:
    """Standardise one day. Unlike ranks, z-scores stay linear, so shared noise can cancel."""
    raised = day - np.fmin.reduce(day)  # A constant becomes exactly 0.
    # The scaling counts missing values as the mean, which shrinks the spread by this factor.
    shrinkage = np.sqrt(np.isfinite(day).mean(axis=0))
    return (fit_scaling(raised).z_scores(raised) * shrinkage).clip(-_LARGEST_Z, _LARGEST_Z)


class RunningRanks:
    """Ranks each trial of a new day among that day's trials so far.

    While those are few, the earlier days stand in for them. They count as many trials if the
    feature kept its level from day to day, and as hardly any if it did not. With no earlier day,
    the value 0 stands in, which means no response in the measures with a known direction.
    """

    def __init__(self, earlier: np.ndarray, days: Sequence[slice]) -> None:
        self._earlier = earlier[-_REMEMBERED_TRIALS:] if days else np.zeros((1, earlier.shape[1]))
        self._today = earlier[:0]
        self._stand_in_trials = np.full(earlier.shape[1], _USUAL_STAND_INS)
        if len(days) > 1:
            scores = normal_score(ranks(earlier))
            between = np.var([scores[rows].mean(axis=0) for rows in days], axis=0, ddof=1)
            within = np.mean([scores[rows].var(axis=0) for rows in days], axis=0)
            self._stand_in_trials = (within / between.clip(1e-9) / 2).clip(*_STAND_IN_RANGE)

    def add(self, values: np.ndarray) -> np.ndarray:
        """Add one trial to the day, and return its standard scores."""
        self._today = np.vstack([self._today[1 - _REMEMBERED_TRIALS :], values])
        below, count = _count_below(self._today, values)
        below_earlier, count_earlier = _count_below(self._earlier, values)
        weight = self._stand_in_trials / count_earlier.clip(1)
        share = (below + weight * below_earlier) / (count + weight * count_earlier).clip(1)
        return normal_score(np.where(np.isnan(values), np.nan, share))


def _count_below(seen: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    below = ((seen < values).sum(axis=0) + (seen <= values).sum(axis=0)) / 2
    return below, (~np.isnan(seen)).sum(axis=0)


def drift_shares(days: Sequence[np.ndarray]) -> np.ndarray | None:
    """Return slow shapes × features of the share that is drift, or None for short days.

    Blocks come in random order, so an effect puts as much power into slow shapes as into quicker
    ones. Any further power in the slow shapes is drift.
    """
    long_days = [day for day in days if len(day) >= _SHORTEST_DRIFTING_DAY]
    if not long_days:
        return None
    power = np.mean([(_shapes(len(day)).T @ day) ** 2 for day in long_days], axis=0)
    excess = power[:_SLOW_SHAPES] / power[_SLOW_SHAPES:].mean(axis=0).clip(1e-9)
    # A few days give a rough estimate, so it is averaged with the median of all features.
    excess = (excess + np.median(excess, axis=1, keepdims=True)) / 2
    return 1 - 1 / (excess / _EXCESS_BY_CHANCE).clip(1)


def without_drift(day: np.ndarray, shares: np.ndarray) -> np.ndarray:
    if len(day) < _SHORTEST_DRIFTING_DAY:
        return day
    slow = _shapes(len(day))[:, :_SLOW_SHAPES]
    steady = day - slow @ (shares * (slow.T @ day))
    return steady / steady.std(axis=0).clip(1e-9)


@cache
def _shapes(trials: int) -> np.ndarray:
    """Return trials × shapes, orthonormal: a slope, then waves of rising frequency."""
    time = (np.arange(trials) + 0.5) / trials
    waves = np.cos(np.pi * np.outer(time, np.arange(_SLOW_SHAPES + _COMPARISON_SHAPES + 1)))
    waves[:, 1] = time
    return np.linalg.qr(waves)[0][:, 1:]
