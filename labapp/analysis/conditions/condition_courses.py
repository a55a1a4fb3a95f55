"""Time courses by condition, and the error bars of a design in which everybody has every one."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from labapp.analysis.chance import SIGNIFICANCE
from labapp.analysis.conditions.observations import (
    CONDITION,
    PERSON,
    SESSION,
    Observations,
    mean_and_sd,
)
from labapp.analysis.conditions.trial_table import Measured

_LEAST_SHARE_OF_TRIALS = 0.75
"""Later bins, which only the long trials reach, would show a step that is none."""
COLUMNS = ("role", "unit", CONDITION, "time_s", "n", "mean", "margin")


def margins(values: np.ndarray, is_within: bool) -> np.ndarray:
    """Half the 95% interval of each mean, for people × conditions × anything.

    Within a person, each one's own level is taken away first, as by Cousineau and Morey. Only
    those who have every condition then count.
    """
    size = values.shape[1]
    if is_within and size > 1:
        values = (values - values.mean(axis=1, keepdims=True)) * np.sqrt(size / (size - 1))
    count, _, sd = mean_and_sd(values)
    return stdtrit((count - 1).clip(1), 1 - SIGNIFICANCE / 2) * sd / np.sqrt(count.clip(1))


def mean_courses(sessions: Measured, observed: Observations) -> pd.DataFrame:
    """The change from the baseline: over each person's mean, or over one person's blocks.

    A signal is taken from the sessions that have it in its most usual unit.
    """
    units = Counter((x, unit) for _, own in sessions for x, (_, unit) in own.course_units.items())
    usual = {role: unit for (role, unit), _ in units.most_common()[::-1]}
    table, size = observed.table, len(observed.conditions)
    keys = [PERSON] if observed.is_group else [SESSION, "block"]
    owners = table.groupby(keys, observed=True, dropna=False).ngroup().to_numpy()
    cells = pd.Series(owners * size + table[CONDITION].cat.codes.to_numpy(), table["trial"])
    rows_of, parts = table.groupby([PERSON, SESSION], observed=True).indices, []
    for record, own in sessions:
        if (rows := rows_of.get((record.participant, str(record.session)))) is not None:
            roles = [x for x, (_, unit) in own.course_units.items() if unit == usual[x]]
            bins = own.courses
            by = [bins["role"], bins["trial"].map(cells.iloc[rows]), bins["time_s"]]
            sums = bins["change"].groupby(by, sort=False).agg(["sum", "count"])
            parts.append(sums[sums.index.get_level_values(0).isin(roles)].reset_index())
    totals = pd.concat(parts).groupby(["role", "trial", "time_s"]).sum()
    tables = [
        each.assign(role=role, unit=usual[role])
        for role in dict.fromkeys(role for role, _ in units)
        if role in totals.index.unique(0)
        for each in _curves(totals.loc[role], owners.max() + 1, observed)
    ]
    return pd.concat(tables or [pd.DataFrame()], ignore_index=True).reindex(columns=list(COLUMNS))


def _curves(totals: pd.DataFrame, owners: int, observed: Observations) -> Iterator[pd.DataFrame]:
    """`totals` has the sum and count of each time bin, for each owner's conditions in turn."""
    size = len(observed.conditions)
    sums, counts = (totals[x].unstack().reindex(range(owners * size)) for x in ("sum", "count"))
    is_reached = counts.sum() >= max(_LEAST_SHARE_OF_TRIALS * counts.sum().max(), 1)
    means = (sums / counts.where(counts > 0)).loc[:, is_reached]
    values = means.to_numpy(float).reshape(owners, size, means.shape[1])
    count, mean, _ = mean_and_sd(values)
    margin = margins(values, observed.is_group)
    for at, condition in enumerate(observed.conditions):
        found = {"n": count[at], "mean": mean[at], "margin": margin[at]}
        yield pd.DataFrame({CONDITION: condition, "time_s": means.columns} | found)
