"""The fast correlation-based filter (Yu and Liu, 2003), measured by absolute correlation."""

from collections.abc import Iterator

import numpy as np

THRESHOLD_Z = 3.0
"""A feature is relevant if its correlation with the class is at least this over √(rows)."""

_TINY = 1e-9


def select_features(values: np.ndarray, labels: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the columns to keep for each labelling, most relevant first. `values` has no NaN.

    Going from best to worst, a relevant feature is dropped if it correlates as strongly with a kept
    feature as with the class. If no feature is relevant, the best one is kept.
    """
    for labelling, relevance in zip(labels, _relevance(values, labels), strict=True):
        rows = labelling >= 0
        threshold = min(THRESHOLD_Z / np.sqrt(max(rows.sum(), 1)), relevance.max())
        relevant = np.flatnonzero((relevance >= threshold) & (relevance > 0))
        relevant = relevant[np.argsort(-relevance[relevant], kind="stable")]
        yield relevant[_not_redundant(values[:, relevant][rows], relevance[relevant])]


def _relevance(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return labellings × features of absolute correlations with the class, over labelled rows."""
    values = values - values.mean(axis=0)
    labelled = labels >= 0
    shares = labelled / labelled.sum(axis=1, keepdims=True).clip(1)
    prior = (shares * labels).sum(axis=1, keepdims=True)
    covariance = (shares * (labels - prior)) @ values
    variances = (shares @ values**2 - (shares @ values) ** 2) * prior * (1 - prior)
    return np.where(variances > _TINY, np.abs(covariance) / np.sqrt(variances.clip(_TINY)), 0)


def _not_redundant(values: np.ndarray, relevance: np.ndarray) -> list[int]:
    if len(relevance) < 2:
        return list(range(len(relevance)))
    unit = values - values.mean(axis=0)
    unit /= np.linalg.norm(unit, axis=0)
    kept, left = [], np.arange(len(relevance))
    while len(left):
        best, left = left[0], left[1:]
        kept.append(best)
        left = left[np.abs(unit[:, best] @ unit[:, left]) < relevance[left] - _TINY]
    return kept
