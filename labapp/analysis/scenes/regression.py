"""Selection by correlation, then sparse Bayesian linear regression.

The regression is automatic relevance determination, with the updates and defaults of
scikit-learn's `ARDRegression`. It is compiled here because a permutation test of one participant
takes some 75,000 fits.
"""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit

from labapp.analysis.chance import critical_t
from labapp.analysis.scaling import Scaling, fit_scaling

MIN_CORRELATION = 0.25
_PRIOR = 1e-6  # the shape and the rate of each precision's gamma prior
_PRUNING_PRECISION = 1e4
_TOLERANCE = 1e-3
_MAX_ITERATIONS = 300


def correlation_threshold(scene_count: int) -> float:
    """Return the correlation that a feature must exceed: the 5% level, but at least 0.25.

    0.25 is the 5% level for the paper's 64 scenes.
    """
    t = float(critical_t(scene_count - 2))
    return max(MIN_CORRELATION, t / math.sqrt(t**2 + scene_count - 2))


@dataclass(frozen=True)
class Regressions:
    """A model for each row of ratings. A weight is per standard deviation of its feature."""

    scaling: Scaling
    weights: np.ndarray
    mean_ratings: np.ndarray

    def estimate(self, features: np.ndarray) -> np.ndarray:
        """Return models × scenes of ratings from 0 to 1. A missing feature counts as its mean."""
        scaled = self.scaling.z_scores(features)
        return (self.mean_ratings[:, None] + self.weights @ scaled.T).clip(0, 1)


def fit(features: np.ndarray, ratings: np.ndarray) -> Regressions:
    """Fit a model to each row of `ratings` (models × scenes). `features` may have NaN."""
    count, scaling = len(features), fit_scaling(features)
    scaled = scaling.z_scores(features)
    means = ratings.mean(axis=1)
    targets = ratings - means[:, None]
    products, squares = targets @ scaled, np.square(targets).sum(axis=1)
    limits = correlation_threshold(count) * np.sqrt(count * squares)
    selected = np.abs(products) > np.maximum(limits, 1e-9)[:, None]
    weights = _fit_each(scaled.T @ scaled, products, squares, selected, count)
    return Regressions(scaling, weights, means)


def leave_one_out(features: np.ndarray, ratings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Estimate each scene from the other scenes alone.

    Returns the estimates, shaped like `ratings`, and the weights of the first two models as folds ×
    models × features.
    """
    estimates, weights = np.empty(ratings.shape), []
    for scene in range(len(features)):
        models = fit(np.delete(features, scene, axis=0), np.delete(ratings, scene, axis=1))
        estimates[:, scene] = models.estimate(features[scene : scene + 1])[:, 0]
        weights.append(models.weights[:2].copy())
    return estimates, np.array(weights)


@njit(cache=True, nogil=True, error_model="numpy")
def _fit_each(
    gram: np.ndarray, products: np.ndarray, squares: np.ndarray, selected: np.ndarray, count: int
) -> np.ndarray:
    weights = np.zeros(products.shape)
    covariance = np.empty(gram.shape)
    for model in range(len(products)):
        kept = np.flatnonzero(selected[model])
        if len(kept):
            _fit_one(gram, products[model], squares[model], count, kept, covariance, weights[model])
    return weights


@njit(cache=True, nogil=True, error_model="numpy")
def _fit_one(
    gram: np.ndarray,
    products: np.ndarray,
    squares: float,
    count: int,
    kept: np.ndarray,
    covariance: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Fill `weights`, by updating in turn their posterior and the precisions that it implies."""
    noise_precision, precisions = count / squares, np.ones(len(gram))
    before = np.zeros(len(gram))
    for iteration in range(_MAX_ITERATIONS):
        _posterior(gram, products, noise_precision, precisions, kept, covariance, weights)
        error, determined = squares, 0.0
        for place, feature in enumerate(kept):
            error -= 2 * weights[feature] * products[feature]
            for other in kept:
                error += weights[feature] * gram[feature, other] * weights[other]
            share = 1 - precisions[feature] * covariance[place, place]
            precisions[feature] = (share + 2 * _PRIOR) / (weights[feature] ** 2 + 2 * _PRIOR)
            determined += share
        noise_precision = (count - determined + 2 * _PRIOR) / (max(error, 0) + 2 * _PRIOR)
        change, remaining = 0.0, 0
        for feature in kept:
            if precisions[feature] < _PRUNING_PRECISION:
                kept[remaining] = feature
                remaining += 1
            else:
                weights[feature] = 0
            change += abs(weights[feature] - before[feature])
            before[feature] = weights[feature]
        kept = kept[:remaining]
        if not remaining or (iteration and change < _TOLERANCE):
            break
    _posterior(gram, products, noise_precision, precisions, kept, covariance, weights)


@njit(cache=True, nogil=True, error_model="numpy")
def _posterior(
    gram: np.ndarray,
    products: np.ndarray,
    noise_precision: float,
    precisions: np.ndarray,
    kept: np.ndarray,
    covariance: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Set the kept features' `weights`, and the top left of `covariance`."""
    size = len(kept)
    for row in range(size):
        for column in range(size):
            covariance[row, column] = noise_precision * gram[kept[row], kept[column]]
        covariance[row, row] += precisions[kept[row]]
    _invert(covariance, size)
    for row in range(size):
        total = 0.0
        for column in range(size):
            total += covariance[row, column] * products[kept[column]]
        weights[kept[row]] = noise_precision * total


@njit(cache=True, nogil=True, error_model="numpy")
def _invert(matrix: np.ndarray, size: int) -> None:
    """Invert the top left in place, by Gauss-Jordan. At these sizes, a call to LAPACK is slower."""
    for pivot in range(size):
        inverse = 1 / matrix[pivot, pivot]
        matrix[pivot, pivot] = 1
        for column in range(size):
            matrix[pivot, column] *= inverse
        for row in range(size):
            if row != pivot:
                factor = matrix[row, pivot]
                matrix[row, pivot] = 0
                for column in range(size):
                    matrix[row, column] -= factor * matrix[pivot, column]
