"""A picture study's feature table, split into each participant's trials in time order."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest

import numpy as np
import pandas as pd

from labapp.analysis.chance import PERMUTATIONS, LimitedOrder, with_permutations
from labapp.analysis.feature_columns import refuse_giveaways
from labapp.analysis.table_checks import checked_table, feature_values
from labapp.errors import LabappError
from labapp.features.picture_dictionary import (
    FEATURE_ROLES,
    FEATURES,
    HEADLINE_FEATURES,
    TOOLBOX_FEATURES,
    is_own_feature,
)
from labapp.features.session_measures import TARGETS
from labapp.roles import FEATURE_PREFIXES
from labapp.wording import natural_order

CLASSES = {
    "valence_norm": ("negative", "positive"),
    "arousal_norm": ("low", "high"),
    "valence_self": ("negative", "positive"),
    "arousal_self": ("low", "high"),
}
MIXED = "mixed"
CHANNELS = (MIXED, *(FEATURE_PREFIXES[role] for role in FEATURE_ROLES))

MAX_SESSIONS = 100
MAX_TRIALS = 10_000


@dataclass(frozen=True)
class Trials:
    """One participant's trials. Days and blocks are slices of the rows.

    A label is the class's place in `CLASSES`, or -1 where it is missing.
    """

    participant: str
    sessions: list[str]
    days: list[slice]
    blocks: list[slice]
    numbers: np.ndarray
    labels: dict[str, np.ndarray]
    features: pd.DataFrame
    limits: dict[int, LimitedOrder] = field(default_factory=dict)
    _drawn: dict[tuple[str, int], np.ndarray] = field(default_factory=dict, init=False)

    def feature_names(self, kind: Sequence[str], channel: str = MIXED) -> list[str]:
        """Return the channel's features that have values and are listed in `kind`.

        In a table that labapp did not make, `kind` is ignored.
        """
        names = [name for name in self.features if channel in (MIXED, channel_of(name))]
        wanted = set(kind if has_our_features(self.features) else names)
        measured = self.features.notna().any()
        return [name for name in names if name in wanted and measured[name]]

    def values(self, names: Sequence[str]) -> np.ndarray:
        return np.array(self.features[list(names)], dtype=float, order="C")

    def labellings(self, target: str, count: int = PERMUTATIONS) -> np.ndarray:
        """Return the true labels, then `count` permutations of them. The result is cached."""
        if (target, count) not in self._drawn:
            self._drawn[target, count] = with_permutations(
                self.labels[target], self.days, self.blocks, count, self.numbers, self.limits
            )
        return self._drawn[target, count]


def channel_of(feature: str) -> str | None:
    return next((name for name in CHANNELS[1:] if feature.upper().startswith(f"{name}-")), None)


def has_our_features(features: pd.DataFrame) -> bool:
    """Whether the table has labapp's standard measures and toolbox features, and no others."""
    names, standard, toolbox = set(features), set(HEADLINE_FEATURES), set(TOOLBOX_FEATURES)
    return bool(names & standard and names & toolbox and names <= standard | toolbox)


def runs_of(*keys: np.ndarray) -> list[slice]:
    """Return the stretches of rows over which no key changes."""
    changes = np.flatnonzero(np.any([key[1:] != key[:-1] for key in keys], axis=0)) + 1
    return [slice(*ends) for ends in pairwise([0, *changes.tolist(), len(keys[0])])]


def part_of_each_row(parts: Sequence[slice]) -> np.ndarray:
    return np.repeat(np.arange(len(parts)), [part.stop - part.start for part in parts])


def on_usable_trials(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the labels, with -1 for each trial that has no feature at all."""
    return np.where(np.isnan(values).all(axis=1), np.int8(-1), labels)


def label_code(target: str, label: object) -> int:
    text = "" if pd.isna(label) else str(label).strip().lower()
    if text in CLASSES[target]:
        return CLASSES[target].index(text)
    if not text:
        return -1
    raise LabappError(
        f"Column {target} holds {str(label)[:40]!r}. Write {' or '.join(CLASSES[target])}, "
        "or leave the cell empty."
    )


def split_participants(table: pd.DataFrame, declared: Collection[str] = ()) -> list[Trials]:
    """Check a feature table and return each participant's trials, in the order of their codes.

    `declared` names columns to accept as features even if they seem to give a target away.
    """
    table = checked_table(table)
    features = feature_values(table)
    known = features.loc[:, features.columns.isin(FEATURES)]
    if all(map(is_own_feature, features)) and has_our_features(known):
        features = known  # labapp's other measures are not used by any strategy.
    labels = {}
    for target in (target for target in TARGETS if target in table):
        places, written = pd.factorize(table[target], use_na_sentinel=False)
        labels[target] = np.array([label_code(target, x) for x in written], dtype=np.int8)[places]
    refuse_giveaways(table, features, labels, declared)
    people = table.groupby(table["participant"].map(_code)).indices
    return [
        _trials_of(name, table.iloc[people[name]], features, labels)
        for name in sorted(people, key=natural_order)
    ]


def _trials_of(
    name: str, table: pd.DataFrame, features: pd.DataFrame, labels: dict[str, np.ndarray]
) -> Trials:
    session_of = table["session"].map(_code)
    sessions = _in_time_order(session_of.unique().tolist())
    if len(sessions) > MAX_SESSIONS or len(table) > MAX_TRIALS:
        raise LabappError(
            f"{name} has {len(sessions):,} sessions and {len(table):,} trials. The limits for one "
            f"participant are {MAX_SESSIONS} and {MAX_TRIALS:,}: check the columns, or use fewer."
        )
    day = pd.Index(sessions).get_indexer(session_of)
    order = np.lexsort((table["trial"], day))
    day, table = day[order], table.iloc[order]
    numbers, rows = table["trial"].to_numpy(), table.index.to_numpy()
    if len(twice := np.flatnonzero((np.diff(day) == 0) & (np.diff(numbers) == 0))):
        raise LabappError(
            f"Trial {numbers[twice[0]]:g} of {name}'s session {sessions[day[twice[0]]]} is in the "
            "table twice. Keep one row per trial."
        )
    return Trials(
        participant=name,
        sessions=sessions,
        days=runs_of(day),
        blocks=runs_of(day, pd.factorize(table["block"])[0]),
        numbers=numbers,
        labels={target: codes[rows] for target, codes in labels.items()},
        features=features.iloc[rows].reset_index(drop=True),
    )


def _code(value: object) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def _in_time_order(sessions: list[str]) -> list[str]:
    """Sort sessions by ISO date, or by the one number or letter in which their names differ.

    Other names, such as Mon or 3/1/27, keep the table's order.
    """
    if all(re.match(r"\d{4}-\d\d-\d\d|[A-Za-z]$", name) for name in sessions):
        return sorted(sessions)
    parts = [re.split(r"(\d+(?:\.\d+$)?)", name) for name in sessions]
    differing = [at for at, column in enumerate(zip_longest(*parts)) if len(set(column)) > 1]
    if len(differing) != 1 or differing[0] % 2 == 0:
        return sessions
    numbers = [float(pieces[differing[0]]) for pieces in parts]
    return [sessions[at] for at in np.argsort(numbers, kind="stable")]
