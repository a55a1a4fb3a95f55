"""How each feature differs between the recall classes. Descriptive: no classifier sees this."""

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr

from labapp.analysis.recall.recall_accuracies import CALM, MIN_TRIALS_PER_CLASS, NEGATIVE, POSITIVE

CONTRASTS = {
    "positive_minus_negative": ((POSITIVE,), (NEGATIVE,)),
    "excited_minus_calm": ((POSITIVE, NEGATIVE), (CALM,)),
}


def contrasts(table: pd.DataFrame, values: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each column of `values`, with a score for each of `CONTRASTS`.

    Chance keeps most scores within ±2. For one person, the score is the sum of the sessions'
    Welch's t, over the root of their number. In a group, each participant's mean standardised
    difference enters a t-test. That is returned as the z with the same p, because features differ
    in how many people have them.
    """
    by_session = table.groupby(["participant", "session"])["condition"]
    result = {}
    for name, sides in CONTRASTS.items():
        t_values, sizes = {}, {}
        for key, rows in by_session:
            first, second = (values.loc[rows.index[rows.isin(side)]] for side in sides)
            t_values[key] = _welch(first, second)
            sizes[key] = t_values[key] * np.sqrt(1 / first.count() + 1 / second.count())
        if people_with(table, values) > 1:
            result[name] = _across_people(pd.concat(sizes, axis=1).T.groupby(level=0).mean())
        else:
            by_feature = pd.DataFrame(t_values.values())
            result[name] = by_feature.sum(min_count=1) / np.sqrt(by_feature.count())
    return pd.DataFrame(result)


def people_with(table: pd.DataFrame, values: pd.DataFrame) -> int:
    return table["participant"][values.notna().any(axis=1)].nunique()


def _across_people(sizes: pd.DataFrame) -> pd.Series:
    error = sizes.sem()
    t_values = sizes.mean() / error.where(error > 0)
    return -np.sign(t_values) * ndtri(stdtr(sizes.count() - 1, -t_values.abs()))


def _welch(first: pd.DataFrame, second: pd.DataFrame) -> pd.Series:
    error = np.sqrt(first.var() / first.count() + second.var() / second.count())
    is_enough = np.minimum(first.count(), second.count()) >= MIN_TRIALS_PER_CLASS
    return ((first.mean() - second.mean()) / error).where(is_enough & (error > 0))
