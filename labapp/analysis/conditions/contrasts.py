"""The difference between two conditions, with its interval, effect size and t-test."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr

from labapp.analysis.chance import critical_t, mean_and_sd
from labapp.analysis.conditions.observations import CONDITION, SESSION, Observations

TEST_COLUMNS = ("n", "difference", "ci_low", "ci_high", "effect_size", "p_value", "t", "df")
LEVEL = "all conditions"
_ROUNDING = 1e-9

Tests = dict[str, np.ndarray]
"""For each of `TEST_COLUMNS`, a value for each measure."""


class Contrast(NamedTuple):
    """The mean of the conditions `a` minus that of `b`. With no `b`, it is the mean of `a`."""

    a: tuple[str, ...]
    b: tuple[str, ...] = ()

    def weights(self, conditions: Sequence[str]) -> np.ndarray:
        a, b = np.isin(conditions, self.a), np.isin(conditions, self.b)
        return a / len(self.a) - b / len(self.b)

    def of(self, means: np.ndarray, conditions: Sequence[str]) -> np.ndarray:
        """Apply the contrast to people × conditions × anything.

        A difference is NaN for a person who lacks any of its conditions.
        """
        if not self.b:
            return mean_and_sd(means[:, np.isin(conditions, self.a)].swapaxes(0, 1))[1]
        weights = self.weights(conditions)
        return np.tensordot(weights[weights != 0], means[:, weights != 0], (0, 1))

    @property
    def labels(self) -> dict[str, str]:
        a = " & ".join(self.a) if self.b else LEVEL
        return {"condition_a": a, "condition_b": " & ".join(self.b)}


def every_pair(conditions: Sequence[str]) -> list[Contrast]:
    return [Contrast((a,), (b,)) for a, b in combinations(conditions, 2)]


def difference_of(observed: Observations, contrast: Contrast) -> Tests:
    """Test a contrast: in a group by a paired t-test with dz, and for one person with Cohen's d."""
    if observed.is_group:
        return one_sample(contrast.of(observed.condition_means, observed.conditions))
    return _in_one_person(observed, contrast)


def one_sample(values: np.ndarray) -> Tests:
    """Test each measure's mean against 0. `values` is people × measures."""
    count, mean, sd = mean_and_sd(values)
    return t_tests(count, mean, sd / np.sqrt(count.clip(1)), count - 1, sd)


def between_groups(
    observed: Observations, contrast: Contrast, factor: str, first: object, second: object
) -> Tests:
    """Test whether a contrast differs between two groups, by Welch's test with Cohen's d."""
    values = contrast.of(observed.condition_means, observed.conditions)
    groups, levels = observed.groups(factor), observed.levels(factor)
    counts, means, sds = np.stack(
        [mean_and_sd(values[groups == levels.index(level)]) for level in (first, second)], axis=1
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        shares = sds**2 / counts
        df = shares.sum(axis=0) ** 2 / (shares**2 / (counts - 1)).sum(axis=0)
        pooled_sd = np.sqrt((sds**2 * (counts - 1)).sum(axis=0) / (counts.sum(axis=0) - 2))
    count = counts.sum(axis=0).astype(int)
    return t_tests(count, means[0] - means[1], np.sqrt(shares.sum(axis=0)), df, pooled_sd)


def t_tests(
    count: np.ndarray, estimate: np.ndarray, error: np.ndarray, df: np.ndarray, sd: np.ndarray
) -> Tests:
    """Return t-tests of estimates with their standard errors. The effect size is estimate / `sd`.

    Values that do not vary at all give NaN.
    """
    can_test = (error > _ROUNDING * np.abs(estimate)) & (df > 0)
    error, df = np.where(can_test, error, np.nan), np.where(can_test, df, np.nan)
    t, margin = estimate / error, critical_t(df) * error
    size = estimate / np.where(sd > _ROUNDING * np.abs(estimate), sd, np.nan)
    columns = count, estimate, estimate - margin, estimate + margin, size, 2 * stdtr(df, -abs(t))
    return dict(zip(TEST_COLUMNS, (*columns, t, df), strict=True))


def _in_one_person(observed: Observations, contrast: Contrast) -> Tests:
    """Test a contrast by least squares on one person's units, with a mean for each stratum."""
    weights, units = contrast.weights(observed.conditions), observed.units
    codes = units.labels[CONDITION].cat.codes.to_numpy()
    rows = weights[codes] != 0
    members = (codes[rows, None] == np.flatnonzero(weights)).astype(float)
    weights, values = weights[weights != 0], units.values[rows].T
    strata = pd.get_dummies(units.labels["stratum"][rows]).to_numpy(float)
    is_known = ~np.isnan(values)
    sizes = is_known @ strata

    def centred(columns: np.ndarray) -> np.ndarray:
        known = np.where(is_known[..., None], columns, 0)
        stratum_means = strata @ (strata.T @ known / sizes.clip(1)[..., None])
        return (known - stratum_means) * is_known[..., None]

    design, response = centred(members), centred(values[..., None])
    products = design.mT @ design
    inverse = np.linalg.pinv(products, rtol=_ROUNDING, hermitian=True)
    effects = inverse @ design.mT @ response
    rank = np.trace(inverse @ products, axis1=1, axis2=2).round()
    df = is_known.sum(axis=1) - (sizes > 0).sum(axis=1) - rank
    variance = ((response - design @ effects) ** 2).sum(axis=(1, 2)) / df.clip(1)
    # Conditions that never share a stratum differ by their plain means, and have no test.
    is_comparable = np.isclose(products @ inverse @ weights, weights).all(axis=1)
    plain = contrast.of(observed.condition_means, observed.conditions)[0]
    estimate = np.where(is_comparable, effects[..., 0] @ weights, plain)
    # Equal values leave only rounding error after centring, which must not be tested.
    lowest = np.fmin.reduce(values, axis=1, initial=np.inf)
    varies = (values > lowest[:, None]).any(axis=1)
    error = np.sqrt(variance * (inverse @ weights @ weights).clip(0)) * is_comparable * varies
    return t_tests(is_known.sum(axis=1), estimate, error, df, _sd_of_rows(observed, contrast))


def _sd_of_rows(observed: Observations, contrast: Contrast) -> np.ndarray:
    """Return the pooled SD of single trials about the mean of their session and condition."""
    table = observed.table[observed.table[CONDITION].isin([*contrast.a, *contrast.b])]
    cells = table.groupby([SESSION, CONDITION])[list(observed.measures)]
    df = (cells.count().to_numpy() - 1).clip(0)
    return np.sqrt(np.nansum(cells.var().to_numpy(float) * df, axis=0) / df.sum(axis=0).clip(1))


def table_of_tests(measures: Sequence[str], tests: Sequence[tuple[dict, Tests]]) -> pd.DataFrame:
    """Return a row for each measure and test, sorted by measure. A test comes with its labels."""
    if not tests:
        return pd.DataFrame(columns=["measure", "condition_a", "condition_b", *TEST_COLUMNS])
    labels = pd.DataFrame([labels for labels, _ in tests])
    table = labels.iloc[np.tile(np.arange(len(tests)), len(measures))].reset_index(drop=True)
    table.insert(0, "measure", np.repeat(np.array(measures, object), len(tests)))
    for name in tests[0][1]:
        table[name] = np.transpose([test[name] for _, test in tests]).ravel()
    return table
