"""Mean time courses by condition, and error bars for comparisons within people."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from labapp.analysis.chance import critical_t, mean_and_sd
from labapp.analysis.conditions.observations import CONDITION, PERSON, SESSION, Observations
from labapp.analysis.conditions.trial_table import Measured

_LEAST_SHARE_OF_TRIALS = 0.75
"""A bin that fewer trials reach is dropped, because its mean would show a false step."""
_COLUMNS = ("role", "unit", CONDITION, "time_s", "n", "mean", "margin")


def margins(values: np.ndarray, is_within: bool) -> np.ndarray:
    """Return half the 95% interval of each mean, for `values` of people × conditions × anything.

    With `is_within`, each person's own mean is subtracted first, as by Cousineau and Morey. Only
    people who have every condition then count.
    """
    size = values.shape[1]
    if is_within and size > 1:
        values = (values - values.mean(axis=1, keepdims=True)) * np.sqrt(size / (size - 1))
    count, _, sd = mean_and_sd(values)
    return critical_t((count - 1).clip(1)) * sd / np.sqrt(count.clip(1))


def usual_units(sessions: Measured) -> dict[str, str]:
    """Return the unit that most sessions have for each role's time course."""
    counts = Counter(
        (role, units.change) for _, x in sessions for role, units in x.course_units.items()
    )
    usual = {role: unit for (role, unit), _ in counts.most_common()[::-1]}
    return {role: usual[role] for role, _ in counts}


def bin_totals(sessions: Measured, trials: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    """Return the `sum` and `count` of the changes from baseline, by role, labels and `time_s`.

    `trials` has the participant, session and number of the trials to use, and `labels` a row for
    each of them. A signal is left out of the sessions that do not have it in its usual unit.
    """
    usual, parts = usual_units(sessions), []
    rows_of = trials.groupby([trials[PERSON], trials[SESSION].astype(str)], observed=True).indices
    labels = labels.set_axis(trials["trial"])
    # Summed session by session, because all sessions' bins together would take much memory.
    for record, measures in sessions:
        if (rows := rows_of.get((record.participant, str(record.session)))) is not None:
            roles = [x for x, (_, unit) in measures.course_units.items() if unit == usual[x]]
            bins = measures.courses
            of_bins = [bins["trial"].map(labels[name].iloc[rows]).rename(name) for name in labels]
            by_bin = bins["change"].groupby([bins["role"], *of_bins, bins["time_s"]], sort=False)
            sums = by_bin.agg(["sum", "count"]).reset_index()
            parts.append(sums[sums["role"].isin(roles)])
    return pd.concat(parts).groupby(["role", *labels, "time_s"]).sum()


def mean_courses(sessions: Measured, observed: Observations) -> pd.DataFrame:
    """Return each signal's mean change from baseline by condition and time, with its margin.

    The mean is over the participants' means, or over one person's blocks.
    """
    table = observed.table
    keys = [PERSON] if observed.is_group else [SESSION, "block"]
    owners = table.groupby(keys, observed=True, dropna=False).ngroup().to_numpy()
    cells = owners * len(observed.conditions) + table[CONDITION].cat.codes.to_numpy()
    totals = bin_totals(sessions, table, pd.DataFrame({"cell": cells}))
    tables = [
        curve.assign(role=role, unit=unit)
        for role, unit in usual_units(sessions).items()
        if role in totals.index.unique(0)
        for curve in _curves(totals.loc[role], owners.max() + 1, observed)
    ]
    return pd.concat(tables or [pd.DataFrame()], ignore_index=True).reindex(columns=list(_COLUMNS))


def _curves(totals: pd.DataFrame, owners: int, observed: Observations) -> Iterator[pd.DataFrame]:
    """Yield each condition's curve. `totals` has a cell for each owner and condition.

    An owner is a participant or, for one person, a block.
    """
    size = len(observed.conditions)
    sums, counts = (totals[x].unstack().reindex(range(owners * size)) for x in ("sum", "count"))
    is_reached = counts.sum() >= max(_LEAST_SHARE_OF_TRIALS * counts.sum().max(), 1)
    means = (sums / counts.where(counts > 0)).loc[:, is_reached]
    values = means.to_numpy(float).reshape(owners, size, means.shape[1])
    count, mean, _ = mean_and_sd(values)
    margin = margins(values, observed.is_group)
    for at, condition in enumerate(observed.conditions):
        columns = {"n": count[at], "mean": mean[at], "margin": margin[at]}
        yield pd.DataFrame({CONDITION: condition, "time_s": means.columns} | columns)
