"""A table of trials or periods, as the statistics of conditions read it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from labapp.analysis.chance import comes_in_runs

CONDITION, SESSION, PERSON = "condition", "session", "participant"
_LEAST_RUNS = 2


@dataclass(frozen=True)
class Observations:
    """Rows of trials or periods, with the names of their measures and factors.

    `table` has `participant`, `session`, `block`, `condition`, any factors and the `measures`. Each
    person's rows are in time order. The participant, the condition and every factor are
    categorical, and their categories give the order in tables. Factors `within` vary within a
    person, and those `between` are the same in all of a person's rows.
    """

    table: pd.DataFrame
    measures: Sequence[str]
    within: Sequence[str] = ()
    between: Sequence[str] = ()
    row: str = "trial"
    """The word for one row: "trial", "block", "film" or "period"."""

    @property
    def is_group(self) -> bool:
        """Whether several people are analysed. A subset made by `where` stays a group."""
        return len(self.levels(PERSON)) > 1

    @property
    def conditions(self) -> list[str]:
        return self.levels(CONDITION)

    def levels(self, factor: str) -> list:
        return self.table[factor].cat.categories.tolist()

    def where(self, is_kept: pd.Series) -> "Observations":
        return replace(self, table=self.table[is_kept])

    def cell_means(self, factors: Sequence[str]) -> np.ndarray:
        """Return people × the levels of each factor × measures, with NaN in an empty cell."""
        keys = [PERSON, *factors]
        means = self.table.groupby(keys, observed=False)[list(self.measures)].mean()
        return means.to_numpy(float).reshape(*(len(self.levels(key)) for key in keys), -1)

    @cached_property
    def condition_means(self) -> np.ndarray:
        """People × conditions × measures: the means over all of a person's sessions."""
        return self.cell_means([CONDITION])

    def groups(self, factor: str) -> np.ndarray:
        """Return each person's level of a factor as an index, or -1 where it is not known."""
        codes = self.table[factor].cat.codes.groupby(self.table[PERSON], observed=False).max()
        return codes.fillna(-1).to_numpy(int)

    @cached_property
    def units(self) -> "Units":
        """One person's rows, averaged into units that can be taken as independent."""
        table = self.table
        conditions = table[CONDITION].cat.codes.to_numpy()
        sessions = table[SESSION].cat.codes.to_numpy()
        blocks = _runs(sessions, pd.factorize(table["block"])[0])
        runs = _runs(sessions, conditions)
        kind, units, strata = self.row, np.arange(len(table)), sessions
        stratum: Literal["session", "block"] = "session"
        if _runs(blocks, conditions).max(initial=0) > blocks.max(initial=0):
            stratum, strata = "block", blocks
        elif comes_in_runs(conditions[np.diff(blocks, prepend=-1) > 0]) and (
            pd.Series(runs).groupby(conditions).nunique().min() >= _LEAST_RUNS
        ):
            kind, units = "run", runs
        elif len(table) > blocks.max(initial=-1) + 1:
            kind, units = "block", blocks
        # A factor that changes inside a unit would split it into parts that are not independent.
        constant = [x for x in self.within if not table[x].groupby(units).nunique().gt(1).any()]
        keys = [table[name] for name in dict.fromkeys((CONDITION, SESSION, *constant))]
        keys += [pd.Series(strata, table.index, name="stratum"), units]
        means = table.groupby(keys, dropna=False)[list(self.measures)].mean()
        labels = means.index.to_frame(index=False).iloc[:, :-1]
        return Units(kind, stratum, labels, means.to_numpy(float))


@dataclass(frozen=True)
class Units:
    """One person's independent observations.

    A block of one condition is one unit, and so is a run of one condition that chance cannot
    explain. Units are compared within their stratum: the session, or a block that mixes conditions.
    """

    kind: str
    """What one unit is: "block", "run", or a single row such as "trial"."""
    stratum: Literal["session", "block"]
    labels: pd.DataFrame
    """Each unit's condition, session and `stratum`, and the factors that are constant in units."""
    values: np.ndarray
    """Units × measures."""


def _runs(*keys: np.ndarray) -> np.ndarray:
    """Number the stretches of rows over which no key changes, and return each row's number."""
    return np.any([np.diff(key, prepend=key[:1]) != 0 for key in keys], axis=0).cumsum()
