"""Standardising features to z-scores, by the mean and spread of the training rows alone."""

from typing import NamedTuple

import numpy as np

_ROUNDING = 1e-9  # A spread below this share of the mean is only rounding error.


class Scaling(NamedTuple):
    """Each feature's mean and standard deviation. A constant feature has an infinite spread."""

    centres: np.ndarray
    spreads: np.ndarray

    def z_scores(self, values: np.ndarray) -> np.ndarray:
        """Standardise rows × features. Missing values and constant features become 0."""
        return _filled(values - self.centres, np.isfinite(values)) / self.spreads


def fit_scaling(train: np.ndarray, least_spread: float = 0) -> Scaling:
    """Measure each column of `train`, with its missing values replaced by its mean.

    A column whose standard deviation is `least_spread` or less counts as constant.
    """
    is_known = np.isfinite(train)
    centres = _filled(train, is_known).sum(axis=0) / is_known.sum(axis=0).clip(min=1)
    spreads = _filled(train - centres, is_known).std(axis=0)
    spreads[spreads <= np.maximum(_ROUNDING * np.abs(centres), least_spread)] = np.inf
    return Scaling(centres, spreads)


def _filled(values: np.ndarray, is_known: np.ndarray) -> np.ndarray:
    return values if is_known.all() else np.where(is_known, values, 0)
