"""Across sessions: the trend of an effect or a level, and how reliably it is measured."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import fdtri

from labapp.analysis.chance import UPPER_QUANTILE, mean_and_sd
from labapp.analysis.conditions.contrasts import Contrast, Tests, one_sample, t_tests
from labapp.analysis.conditions.observations import CONDITION, PERSON, SESSION, Observations

MIN_PEOPLE = 4
"""The fewest people for whom a reliability is given, since it is a correlation across people."""
_HALF = "half of the rows"
_ROUNDING = 1e-12


class SessionEffects:
    """Each person's value of a contrast in each session, and in each half of their rows."""

    def __init__(self, observed: Observations) -> None:
        self._conditions = observed.conditions
        self._numbers = np.array(observed.levels(SESSION), float)
        self._means = observed.cell_means([CONDITION, SESSION])
        # Blocks alternate, since trials of one block share its drift.
        keys = [PERSON, SESSION, CONDITION]
        table = observed.table
        blocks = table.groupby(keys)["block"].rank("dense")
        is_one_block = blocks.groupby([table[key] for key in keys]).transform("max") == 1
        places = blocks.where(~is_one_block, table.groupby(keys).cumcount() + 1)
        halves = pd.Categorical(places % 2, categories=[1, 0])
        halved = replace(observed, table=table.assign(**{_HALF: halves}))
        self._halves = halved.cell_means([CONDITION, SESSION, _HALF])

    def values(self, contrast: Contrast) -> np.ndarray:
        """Return the contrast as people × sessions × measures."""
        return contrast.of(self._means, self._conditions)

    def trend(self, contrast: Contrast) -> Tests:
        """Test the slope of a straight line through the sessions.

        In a group, each person's slope is one observation. For one person, each session is one.
        """
        values = self.values(contrast).swapaxes(0, 1)
        numbers = np.where(np.isnan(values), np.nan, self._numbers[:, None, None])
        (count, middle, spread), mean = mean_and_sd(numbers), mean_and_sd(values)[1]
        squares = spread**2 * (count - 1)
        slopes = np.nansum((numbers - middle) * (values - mean), axis=0) / squares
        if len(slopes) > 1:
            return one_sample(slopes)
        misses = np.nansum((values - mean - slopes * (numbers - middle)) ** 2, axis=0)
        error = np.sqrt(misses / (count - 2).clip(1) / squares)
        return t_tests(count[0], slopes[0], error[0], count[0] - 2, np.full_like(error[0], np.nan))

    def split_half(self, contrast: Contrast) -> dict[str, np.ndarray]:
        """Return the reliability of one session, from its odd and even trials or blocks.

        The halves are correlated across people in each session. The mean correlation is stepped up
        by Spearman and Brown's formula, unless it is below 0, where that formula has no meaning.
        """
        halves = contrast.of(self._halves, self._conditions)
        halves = np.where(np.isnan(halves).any(axis=2, keepdims=True), np.nan, halves)
        count, mean, sd = mean_and_sd(halves)
        scores = (halves - mean) / np.where(sd > _ROUNDING * np.abs(mean), sd, np.nan)
        count = count[:, 0]
        r = scores.prod(axis=2)
        r = np.where(np.isnan(r).all(axis=0), np.nan, np.nansum(r, axis=0) / (count - 1).clip(1))
        r = mean_and_sd(np.where(count >= MIN_PEOPLE, r, np.nan))[1]
        stepped_up = np.where(r > 0, 2 * r / (1 + r.clip(0)), r)
        return {"split_half": stepped_up, "split_half_n": count.max(axis=0)}

    def test_retest(self, contrast: Contrast) -> dict[str, np.ndarray]:
        """Return Shrout and Fleiss's ICC(3,1): how consistent people are between sessions."""
        rows = [_consistency(values) for values in self.values(contrast).transpose(2, 0, 1)]
        names = ("icc", "icc_low", "icc_high", "icc_n", "icc_sessions")
        return dict(zip(names, np.transpose(rows), strict=True))


def _consistency(values: np.ndarray) -> tuple[float, ...]:
    """Return the ICC of people × sessions, its interval, and the numbers of people and sessions.

    The ICC allows no gaps, so it takes as many of the best-attended sessions as give the most data.
    """
    order = np.argsort(np.isnan(values).sum(axis=0), kind="stable")
    is_complete = np.logical_and.accumulate(~np.isnan(values[:, order]), axis=1)
    people = is_complete.sum(axis=0)
    error_dfs = (people - 1) * np.arange(len(order)) * (people >= MIN_PEOPLE)
    k = int(error_dfs.argmax()) + 1
    values = values[is_complete[:, k - 1]][:, order[:k]]
    if not error_dfs.any() or not np.ptp(values, axis=0).any():
        return (np.nan,) * 5
    n, levels = len(values), values.mean(axis=1, keepdims=True)
    df = n - 1, (n - 1) * (k - 1)
    error = ((values - levels - values.mean(axis=0) + values.mean()) ** 2).sum() / df[1]
    factors = 1, 1 / fdtri(*df, UPPER_QUANTILE), fdtri(*df[::-1], UPPER_QUANTILE)
    between = k * levels.var(ddof=1) * np.array(factors)
    return (*((between - error) / (between + (k - 1) * error)), n, k)
