"""A linear mixed model of each person's cell means, for designs with empty cells.

It is the model of the repeated-measures ANOVA: a random level for each person, and for each
person and level of every within-person term. The variances are estimated by REML, and the F-tests
have Satterthwaite's degrees of freedom, as in R's lmerTest. statsmodels' `MixedLM` has only
large-sample tests, takes about a second for each measure, and often does not converge on these.

The model assumes sphericity, as that ANOVA does. So its tests get the same correction, by
Greenhouse and Geisser's ε, and one empty cell does not make them more lenient.
"""

from collections.abc import Iterator, Mapping
from functools import reduce

import numpy as np
from scipy.optimize import nnls

from labapp.analysis.chance import mean_and_sd
from labapp.analysis.conditions.effects import FTest, Term, codings, side_by_side, sphericity, terms

_MAX_STEPS = 300
_UNDAMPED_STEPS = 20
_SETTLED = 1e-8
_LEAST_RESIDUAL = 1e-7


def mixed_model(
    means: np.ndarray, within: Mapping[str, int], between: Mapping[Term, np.ndarray]
) -> Iterator[FTest]:
    """Yield the F-test of each effect, or nothing if the variances cannot be estimated.

    `means` is people × cells, with NaN for an empty cell. `between` has the columns of each term
    between people, with a row for each person.
    """
    people, places = side_by_side(between)
    shapes = np.array([_shape(term, within) for term in terms(list(within))])
    scale = np.nanstd(means - np.nanmean(means, axis=1, keepdims=True))
    try:
        fit = _best_fit((means - np.nanmean(means)) / scale, people, shapes) if scale else None
        if fit is None:
            return
        uncertainty = fit.uncertainty()
    except np.linalg.LinAlgError:
        return
    spreads = _variances_of_differences(means, people)
    for inner, cells in codings(within).items():
        epsilon = _epsilon(spreads, cells)
        for outer, columns in places.items():
            if inner or outer:
                rows = np.kron(np.eye(people.shape[1])[columns], cells.T)
                yield FTest((*inner, *outer), *fit.f_test(rows, uncertainty), epsilon)


def _variances_of_differences(means: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Return cells × cells of the variance of two cells' difference, within the groups.

    Each comes from all the people who have both cells, and is NaN if fewer than two do.
    """
    groups, residuals = np.unique(people, axis=0, return_inverse=True)[1], means.copy()
    for group in np.unique(groups):
        residuals[groups == group] -= mean_and_sd(means[groups == group])[1]
    return mean_and_sd(residuals[:, :, None] - residuals[:, None, :])[2] ** 2


def _epsilon(spreads: np.ndarray, contrasts: np.ndarray) -> float:
    """Return a term's ε, or its lower bound if the data cannot estimate it."""
    size = contrasts.shape[1]
    if size == 1:
        return np.nan
    # Contrasts sum to zero, so the variances of differences determine their covariance.
    with np.errstate(invalid="ignore"):
        return float(np.fmax(sphericity(-contrasts.T @ spreads @ contrasts / 2), 1 / size))


def _shape(term: Term, within: Mapping[str, int]) -> np.ndarray:
    """Return cells × cells, with 1 where two cells share their levels of the term's factors."""
    parts: list = [np.eye(n) if name in term else np.ones((n, n)) for name, n in within.items()]
    return reduce(np.kron, parts)


class _Fit:
    """Generalised least squares for one set of variances, each of which scales one of `shapes`."""

    def __init__(
        self, means: np.ndarray, people: np.ndarray, shapes: np.ndarray, variances: np.ndarray
    ) -> None:
        self.variances, self._people, self._shapes = variances, people, shapes
        is_known, means = ~np.isnan(means), np.nan_to_num(means)
        both = is_known[:, :, None] & is_known[:, None, :]
        covariances = np.where(both, np.tensordot(variances, shapes, 1), np.eye(means.shape[1]))
        self._weights = weights = np.linalg.inv(covariances) * both
        self._covariance = np.linalg.inv(self._summed(weights))
        self._effects = self._covariance @ (people.T @ (weights @ means[..., None])[..., 0]).ravel()
        residuals = means - people @ self._effects.reshape(people.shape[1], -1)
        scaled = (weights @ residuals[..., None])[..., 0]
        self._pulls = scaled @ shapes
        self.squares = (self._pulls * scaled).sum(axis=(1, 2)) / 2
        steps = weights @ shapes[:, None]
        self._slopes = np.array([self._covariance @ self._summed(x @ weights) for x in steps])
        by_cell = self._covariance.reshape(people.shape[1], means.shape[1], people.shape[1], -1)
        explained = np.einsum("ia,acbd,ib->icd", people, by_cell, people, optimize=True)
        left = steps - 2 * weights @ explained @ steps
        self.information = (_traces(left, steps) + _traces(self._slopes, self._slopes)) / 2

    def _summed(self, blocks: np.ndarray) -> np.ndarray:
        """Return X'BX, where B has a block for each person and X is the fixed effects' design."""
        pairs = self._people[:, :, None] * self._people[:, None, :]
        total = np.tensordot(pairs, blocks, (0, 0)).transpose(0, 2, 1, 3)
        return total.reshape(total.shape[0] * total.shape[1], -1)

    def uncertainty(self) -> np.ndarray:
        """Return the covariance of the estimated variances, from the likelihood's curvature.

        A variance that was estimated as 0 counts as fixed.
        """
        weighted = (self._weights @ self._pulls[..., None])[..., 0]
        fixed = (self._people.T @ weighted).reshape(len(weighted), -1)
        curvature = np.tensordot(self._pulls, weighted, ((1, 2), (1, 2)))
        curvature -= fixed @ self._covariance @ fixed.T + self.information
        free = np.ix_(self.variances > 0, self.variances > 0)
        np.linalg.cholesky(curvature[free])  # Raises unless this is a maximum.
        covariance = np.zeros_like(curvature)
        covariance[free] = np.linalg.inv(curvature[free])
        return covariance

    def f_test(self, rows: np.ndarray, uncertainty: np.ndarray) -> tuple[float, int, float]:
        """Return F and its two degrees of freedom, for the hypothesis that `rows` @ effects = 0."""
        variances, axes = np.linalg.eigh(rows @ self._covariance @ rows.T)
        rows = axes.T @ rows
        slopes = ((rows @ self._slopes) * (rows @ self._covariance)).sum(axis=2)
        dfs = 2 * variances**2 / (slopes * (uncertainty @ slopes)).sum(axis=0)
        df = dfs.min()
        if df > 2:  # Choose the F distribution with the same mean as the squared t's.
            mean = np.mean(dfs / (dfs - 2))
            df = 2 * mean / (mean - 1)
        return np.mean((rows @ self._effects) ** 2 / variances), len(rows), df


def _traces(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the trace of the product of each matrix in `first` with each matrix in `second`."""
    return first.reshape(len(first), -1) @ second.mT.reshape(len(second), -1).T


def _best_fit(means: np.ndarray, people: np.ndarray, shapes: np.ndarray) -> _Fit | None:
    """Estimate the variances by Fisher scoring, with none below 0. The last is the residual.

    Returns None if they do not settle, or if no residual variance is left.
    """
    variances = np.ones(len(shapes))
    for step in range(_MAX_STEPS):
        fit = _Fit(means, people, shapes, variances)
        root = np.linalg.cholesky(fit.information)
        better = nnls(root.T, np.linalg.solve(root, fit.squares))[0]
        if np.allclose(better, variances, rtol=_SETTLED, atol=_SETTLED):
            return _Fit(means, people, shapes, better) if better[-1] > _LEAST_RESIDUAL else None
        if step >= _UNDAMPED_STEPS or better[-1] == 0:
            better = (better + variances) / 2
        variances = better
    return None
