"""Measured columns, and how they become a sheet without what was left out."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from labapp.features.registry import Feature, Values
from labapp.features.session_measures import Sheet

RowMeasurer = Callable[[str, int], Iterable[tuple[str, float | str]]]
"""Gives each feature's name with its value or the reason for none, for a role and a row."""


@dataclass(frozen=True)
class Columns:
    """`numbers` is rows × features. `missing` has a row, role, feature and reason for each NaN."""

    features: list[Feature]
    numbers: np.ndarray
    missing: list[tuple[int, str, str, str]]

    @classmethod
    def of(cls, columns: Iterable[tuple[Feature, Values]], row_count: int) -> "Columns":
        pairs = list(columns)
        missing = [
            (row, feature.role, feature.name, values.reasons[row])
            for feature, values in pairs
            for row in np.flatnonzero(np.isnan(values.numbers)).tolist()
        ]
        numbers = np.array([values.numbers for _, values in pairs], float)
        return cls([x for x, _ in pairs], numbers.reshape(len(pairs), row_count).T, missing)

    @classmethod
    def row_by_row(
        cls, features: Sequence[Feature], row_count: int, measure: RowMeasurer
    ) -> "Columns":
        places = {feature.name: at for at, feature in enumerate(features)}
        numbers, missing = np.full((row_count, len(features)), np.nan), []
        for role in dict.fromkeys(feature.role for feature in features):
            for row in range(row_count):
                for name, value in measure(role, row):
                    if isinstance(value, str):
                        missing.append((row, role, name, value))
                    else:
                        numbers[row, places[name]] = value
        return cls(list(features), numbers, missing)

    def __add__(self, other: "Columns") -> "Columns":
        numbers = np.hstack([self.numbers, other.numbers])
        return Columns(self.features + other.features, numbers, self.missing + other.missing)

    def only(self, names: Iterable[str]) -> "Columns":
        """Those of the names that it has, in their order."""
        places = {feature.name: at for at, feature in enumerate(self.features)}
        kept = {name: places[name] for name in names if name in places}
        features, missing = [self.features[at] for at in kept.values()], self.missing
        missing = [each for each in missing if each[2] in kept]
        return Columns(features, self.numbers[:, list(kept.values())], missing)

    def sheet(self, labels: pd.DataFrame, key: str, left_out: Mapping[str, np.ndarray]) -> Sheet:
        """`left_out` has, for a role, the reason why each row's channel is not used, or ""."""
        numbers, roles = self.numbers.copy(), np.array([each.role for each in self.features])
        missing = [x for x in self.missing if x[1] not in left_out or not left_out[x[1]][x[0]]]
        for role in filter(roles.tolist().__contains__, left_out):
            rows = np.flatnonzero(left_out[role] != "")
            numbers[np.ix_(rows, roles == role)] = np.nan
            missing += [(row, role, "all", left_out[role][row]) for row in rows.tolist()]
        keys = labels[key].tolist()
        reasons = [(keys[row], *rest) for row, *rest in sorted(missing, key=lambda x: x[0])]
        features = {each.name: each for each in self.features}
        return Sheet(
            pd.concat([labels, pd.DataFrame(numbers, columns=list(features))], axis=1),
            features,
            pd.DataFrame(reasons, columns=[key, "role", "feature", "reason"]),
        )
