"""Shrinkage linear discriminant analysis, fitted to many labellings of the same rows at once.

Both ingredients are shrunk, by amounts that the training rows decide. The correlations between
features are pulled towards zero (after Ledoit and Wolf), and each feature's class difference is
pulled towards zero by how much it looks like noise, so useless features cost little.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit

from labapp.analysis.scaling import fit_scaling

_Z_STEP, _Z_BINS = 0.05, 400
# The priors that are averaged: what share of the features matter, and by how much.
_USEFUL_SHARES = (0.003, 0.01, 0.03, 0.1, 0.3, 0.9)
_SIGNAL_TO_NOISE = (0.5, 1.5, 4, 12, 36, 100)
_LEAST_NOISE_SHARE = 0.0025
_LEAST_RESIDUAL = 0.05  # as a share of the variance, so that a perfect separation stays finite
_TINY = 1e-12


class Discriminants(NamedTuple):
    """One linear rule for each labelling. `evidence` is the log Bayes factor for any effect."""

    weights: np.ndarray
    biases: np.ndarray
    evidence: np.ndarray

    def log_odds(self, values: np.ndarray) -> np.ndarray:
        """Return labellings × rows of log odds for class 1, given equally likely classes."""
        return self.weights @ values.T + self.biases[:, None]


class Labellings:
    """Many labellings of the same rows, with the row weights that every fit to them needs.

    Labels are 0, 1, or -1 for none. Days and blocks are slices that cover the rows in order.
    Classes are compared within each day, and weigh the same whatever their size.
    """

    def __init__(self, labels: np.ndarray, days: Sequence[slice], blocks: Sequence[slice]) -> None:
        self.edges = np.array([0, *(block.stop for block in blocks)])
        day_edges = np.array([0, *(day.stop for day in days)])
        weights = _weigh_rows(np.ascontiguousarray(labels), day_edges, self.edges)
        self._contrast, self._middle, self.size, self.size_between = weights

    def middles(self, values: np.ndarray) -> np.ndarray:
        """Return labellings × features of the points halfway between the classes' means."""
        return self._middle @ values

    def differences(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean of class 1 minus that of class 0, and its standard error.

        `values` must be centred. The error comes from the noise between blocks as far as the labels
        change between blocks, and otherwise from the noise within blocks.
        """
        size, size_between, lengths = self.size, self.size_between, np.diff(self.edges)
        difference = self._contrast @ values / size.clip(_TINY)
        between = (np.add.reduceat(values, self.edges[:-1]) ** 2 / lengths[:, None]).sum(axis=0)
        within = ((values**2).sum(axis=0) - between) / max(len(values) - len(lengths), 1)
        unexplained = np.maximum(between - difference**2 * size_between, _LEAST_RESIDUAL * between)
        variance = size_between * unexplained / len(lengths) + (size - size_between) * within
        # Few blocks give a rough estimate, so it is averaged with that of all features.
        varies = values.any(axis=0)
        typical = variance @ np.reshape(varies, (-1, 1)) / max(varies.sum(), 1)
        return difference, np.sqrt(((variance + typical) / 2).clip(_TINY)) / size.clip(_TINY)


@njit(cache=True, nogil=True, error_model="numpy")
def _weigh_rows(labels: np.ndarray, days: np.ndarray, blocks: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the rows' contrasts and weights in the middle, then two sums of squared contrasts.

    A row's contrast is its label minus its day's mean label. `size` is each labelling's sum of
    their squares, and `size_between` the part of it that lies between blocks. `days` and `blocks`
    hold the rows at which each starts, and the end of the last.
    """
    contrast, middle = np.zeros(labels.shape), np.zeros(labels.shape)
    size, size_between = np.zeros((len(labels), 1)), np.zeros((len(labels), 1))
    for at, labelling in enumerate(labels):
        all_ones = all_known = 0
        for day in range(len(days) - 1):
            ones = known = 0
            for row in range(days[day], days[day + 1]):
                ones, known = ones + (labelling[row] == 1), known + (labelling[row] >= 0)
            mean = ones / max(known, 1)
            for row in range(days[day], days[day + 1]):
                contrast[at, row] = (labelling[row] - mean) * (labelling[row] >= 0)
            size[at, 0] += ones * (1 - mean)
            all_ones, all_known = all_ones + ones, all_known + known
        for_one, for_zero = 0.5 / max(all_ones, 1), 0.5 / max(all_known - all_ones, 1)
        for row in range(len(labelling)):
            middle[at, row] = (labelling[row] == 1) * for_one + (labelling[row] == 0) * for_zero
        for block in range(len(blocks) - 1):
            total = 0.0
            for row in range(blocks[block], blocks[block + 1]):
                total += contrast[at, row]
            size_between[at, 0] += total**2 / (blocks[block + 1] - blocks[block])
    return contrast, middle, size, size_between


def fit_lda(values: np.ndarray, labellings: Labellings) -> Discriminants:
    """Fit each labelling to `values`, which hold no NaN.

    Trials of one block do not count as independent. A labelling with no day of both classes gets
    NaN. For more classes, fit each against the rest.
    """
    centre, spread = scaling = fit_scaling(values, least_spread=_TINY)
    standard = scaling.z_scores(values)
    difference, error = labellings.differences(standard)
    share, evidence = _believed_share(difference / error, np.isfinite(spread), *_prior_tables())
    believed, products = difference * share, _products(standard)
    weights = _decorrelated(believed, standard, products, labellings)
    is_tall = len(products) == standard.shape[1]
    squares = weights @ products * weights if is_tall else (weights @ standard.T) ** 2
    distance, variance = (weights * believed).sum(axis=1), squares.sum(axis=1) / len(values)
    weights *= log_odds_slope(distance, variance)[:, None]
    biases = -(weights * labellings.middles(standard)).sum(axis=1) - weights @ (centre / spread)
    biases[labellings.size[:, 0] == 0] = np.nan
    return Discriminants(weights / spread, biases, evidence)


def fit_whitened_lda(values: np.ndarray, labellings: Labellings) -> Discriminants:
    """Apply `fit_lda` to whitened features, from which their shared noise has been removed.

    This finds an effect that shared noise hides in every single feature, which `fit_lda` alone
    would shrink away.
    """
    centre, spread = scaling = fit_scaling(values, least_spread=_TINY)
    standard = scaling.z_scores(values)
    products = _products(standard)
    shrinkage = _noise_share(standard, products, labellings.edges)
    powers, axes = np.linalg.eigh(products)
    powers, axes = powers[is_kept := powers > 1e-9 * len(values)], axes[:, is_kept]
    if len(axes) < values.shape[1]:
        axes = standard.T @ axes / np.sqrt(powers)
    gains = (1 + powers / len(values) * (1 - shrinkage) / shrinkage) ** -0.5

    def whiten(rows: np.ndarray) -> np.ndarray:
        return rows + (rows @ axes * (gains - 1)) @ axes.T

    rule = fit_lda(whiten(standard), labellings)
    weights = whiten(rule.weights) / spread
    return Discriminants(weights, rule.biases - weights @ centre, rule.evidence)


def log_odds_slope(distance: np.ndarray, variance: np.ndarray | float) -> np.ndarray:
    """Return the log odds per unit of a score: the classes' distance over their own variance.

    `variance` is the score's total variance, which includes the distance between the classes.
    """
    within = np.maximum(variance - distance**2 / 4, _LEAST_RESIDUAL * variance)
    return distance / within.clip(_TINY)


def _products(values: np.ndarray) -> np.ndarray:
    """Return the inner products of the columns or of the rows, whichever are fewer."""
    return values.T @ values if values.shape[1] <= len(values) else values @ values.T


@cache
def _prior_tables() -> tuple[np.ndarray, np.ndarray]:
    """Return two tables of |z| bins × priors: the log Bayes factor, and the real share of z."""
    z = (np.arange(_Z_BINS)[:, None] + 0.5) * _Z_STEP
    useful, ratio = (x.ravel() for x in np.meshgrid(_USEFUL_SHARES, _SIGNAL_TO_NOISE))
    if_useful = np.log(useful) - np.log1p(ratio) / 2 + z**2 / 2 * ratio / (1 + ratio)
    either = np.logaddexp(if_useful, np.log1p(-useful))
    return either, np.exp(if_useful - either) * ratio / (1 + ratio)


@njit(cache=True, nogil=True, fastmath=True)
def _believed_share(
    z: np.ndarray, varies: np.ndarray, log_factors: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the share of each z that is expected to be real, and each labelling's evidence.

    Each prior counts by how well it explains the z of all features.
    """
    believed, evidence = np.zeros(z.shape), np.empty(len(z))
    bins, belief = np.empty(z.shape[1], np.intp), np.empty(shares.shape[1])
    for at in range(len(z)):
        belief[:] = 0
        for feature in range(len(bins)):
            z_bin = bins[feature] = int(min(abs(z[at, feature]) / _Z_STEP, _Z_BINS - 1))
            if varies[feature]:
                for prior in range(len(belief)):
                    belief[prior] += log_factors[z_bin, prior]
        best, total = belief.max(), 0.0
        for prior in range(len(belief)):
            belief[prior] = np.exp(belief[prior] - best)
            total += belief[prior]
        evidence[at] = best + np.log(total / len(belief))
        for feature in range(len(bins)):
            z_bin, share = bins[feature], 0.0
            for prior in range(len(belief)):
                share += belief[prior] * shares[z_bin, prior]
            believed[at, feature] = share / total
    return believed, evidence


def _decorrelated(
    directions: np.ndarray, values: np.ndarray, products: np.ndarray, labellings: Labellings
) -> np.ndarray:
    """Multiply `directions` by the inverse of the shrunk correlations, up to a constant factor.

    The total correlations give the same direction as those within classes, and need no labels.
    """
    rows, features = values.shape
    # The share of noise is the best shrinkage for the matrix itself; its inverse needs more.
    shrinkage = np.sqrt(_noise_share(values, products, labellings.edges))
    if shrinkage > 1 - 1e-6:
        return directions.copy()
    products = products + np.eye(len(products)) * rows * shrinkage / (1 - shrinkage)
    if features <= rows:
        return directions @ np.linalg.inv(products)
    return directions - np.linalg.solve(products, values @ directions.T).T @ values


def _noise_share(values: np.ndarray, products: np.ndarray, edges: np.ndarray) -> float:
    """Estimate the share of the squared correlations that is noise, with blocks as the units."""
    squares, blocks = values**2, len(edges) - 1
    observed = (products**2).sum() - (squares.sum(axis=0) ** 2).sum()
    if blocks < 2 or observed < _TINY * values.size**2:
        return 1.0
    in_blocks = _squared_products_in_blocks(np.ascontiguousarray(values), edges)
    in_blocks -= (np.add.reduceat(squares, edges[:-1]) ** 2).sum()
    noise_share = (blocks * in_blocks / observed - 1) / (blocks - 1)
    return float(np.clip(noise_share, _LEAST_NOISE_SHARE, 1))


@njit(cache=True, nogil=True, fastmath=True)
def _squared_products_in_blocks(values: np.ndarray, edges: np.ndarray) -> float:
    total = 0.0
    for block in range(len(edges) - 1):
        for row in range(edges[block], edges[block + 1]):
            for earlier_row in range(edges[block], row + 1):
                product = 0.0
                for feature in range(values.shape[1]):
                    product += values[row, feature] * values[earlier_row, feature]
                total += product**2 * (2 - (row == earlier_row))
    return total
