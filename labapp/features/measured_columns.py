"""`Columns` holds measured values, and turns them into a `Sheet` without the unusable ones."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from labapp.features.registry import Feature, Values
from labapp.features.session_measures import EVERY_FEATURE, Sheet


class MissingValue(NamedTuple):
    """Why a row lacks a feature. `feature` may stand for several, as `EVERY_FEATURE` does."""

    row: int
    role: str
    feature: str
    reason: str


@dataclass(frozen=True)
class Columns:
    """Measured values as rows × features, with the reasons for those that are missing."""

    features: list[Feature]
    numbers: np.ndarray
    missing: list[MissingValue]

    @classmethod
    def of(cls, columns: Iterable[tuple[Feature, Values]], row_count: int) -> "Columns":
        pairs = list(columns)
        missing = [
            MissingValue(row, feature.role, feature.name, values.reasons[row])
            for feature, values in pairs
            for row in np.flatnonzero(np.isnan(values.numbers)).tolist()
        ]
        numbers = np.array([values.numbers for _, values in pairs], float)
        features = [feature for feature, _ in pairs]
        return cls(features, numbers.reshape(len(pairs), row_count).T, missing)

    def __add__(self, other: "Columns") -> "Columns":
        numbers = np.hstack([self.numbers, other.numbers])
        return Columns(self.features + other.features, numbers, self.missing + other.missing)

    def only(self, names: Iterable[str]) -> "Columns":
        """Return the named columns in the order given. Names that are not here are skipped."""
        places = {feature.name: at for at, feature in enumerate(self.features)}
        kept = {name: places[name] for name in names if name in places}
        features = [self.features[at] for at in kept.values()]
        missing = [value for value in self.missing if value.feature in kept]
        return Columns(features, self.numbers[:, list(kept.values())], missing)

    def sheet(self, labels: pd.DataFrame, key: str, left_out: Mapping[str, np.ndarray]) -> Sheet:
        """Join the columns to the rows' `labels`, and blank the channels that are left out.

        `left_out` has, for each role, the reason why each row is not used, or "". `key` is the
        label that names a row in the table of reasons.
        """
        numbers, missing = self.numbers.copy(), self.missing
        roles = [feature.role for feature in self.features]
        for role in (role for role in left_out if role in roles):
            why = left_out[role]
            rows = np.flatnonzero(why != "")
            numbers[np.ix_(rows, np.array(roles) == role)] = np.nan
            missing = [value for value in missing if value.role != role or not why[value.row]]
            missing += [MissingValue(row, role, EVERY_FEATURE, why[row]) for row in rows.tolist()]
        keys, missing = labels[key].tolist(), sorted(missing, key=lambda value: value.row)
        reasons = [(keys[row], *rest) for row, *rest in missing]
        features = {feature.name: feature for feature in self.features}
        return Sheet(
            pd.concat([labels, pd.DataFrame(numbers, columns=list(features))], axis=1),
            features,
            pd.DataFrame(reasons, columns=[key, "role", "feature", "reason"]),
        )
