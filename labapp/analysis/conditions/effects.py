"""Main effects and interactions: how factors are coded, and the F-test of one."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.linalg import helmert
from scipy.special import fdtrc

Term = tuple[str, ...]
"""The factors of a main effect or an interaction. The empty term is the overall mean."""


class FTest(NamedTuple):
    """An F-test. Its degrees of freedom are multiplied by `epsilon`, if any, for the p-value."""

    factors: Term
    F: float
    df_effect: float
    df_error: float
    epsilon: float = np.nan

    @property
    def p_value(self) -> float:
        share = 1 if np.isnan(self.epsilon) else self.epsilon
        return float(fdtrc(share * self.df_effect, share * self.df_error, self.F))

    @property
    def partial_eta_squared(self) -> float:
        return self.F * self.df_effect / (self.F * self.df_effect + self.df_error)


def terms(factors: Sequence[str]) -> Iterator[Term]:
    for size in range(len(factors) + 1):
        yield from combinations(factors, size)


def codings(sizes: Mapping[str, int]) -> dict[Term, np.ndarray]:
    """Return each term's coding, as cells × degrees of freedom. The last factor changes fastest.

    The columns are orthonormal and sum to zero over each factor, which makes the tests type III.
    """
    coded: dict[Term, np.ndarray] = {}
    for term in terms(list(sizes)):
        parts = (helmert(n).T if x in term else np.full((n, 1), n**-0.5) for x, n in sizes.items())
        coded[term] = reduce(np.kron, parts, np.ones((1, 1)))
    return coded


def sphericity(covariance: np.ndarray) -> float:
    """Return Greenhouse and Geisser's ε for the covariance of a term's orthonormal contrasts.

    It runs from 1 / contrasts to 1, where 1 needs no correction. A single contrast gives NaN.
    """
    size = len(covariance)
    return np.trace(covariance) ** 2 / (size * (covariance**2).sum()) if size > 1 else np.nan


def side_by_side(parts: Mapping[Term, np.ndarray]) -> tuple[np.ndarray, dict[Term, np.ndarray]]:
    """Join the terms' columns in one matrix, and return it with each term's column indices."""
    ends = np.cumsum([part.shape[1] for part in parts.values()])
    places = np.split(np.arange(ends[-1]), ends[:-1])
    return np.hstack(list(parts.values())), dict(zip(parts, places, strict=True))
