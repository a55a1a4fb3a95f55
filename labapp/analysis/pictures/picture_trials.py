"""A feature table, checked and split into each participant's trials in time order."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise, zip_longest

import numpy as np
import pandas as pd

from labapp.analysis.chance import PERMUTATIONS, LimitedOrder, with_permutations
from labapp.analysis.feature_columns import is_feature, refuse_giveaways
from labapp.errors import LabappError
from labapp.features.picture_dictionary import (
    FEATURE_ROLES,
    FEATURES,
    HEADLINE_FEATURES,
    TOOLBOX_FEATURES,
    is_own_feature,
)
from labapp.features.session_measures import KEYS, RATINGS, TARGETS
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
MAX_FEATURES = 5_000
_KEPT_BITS = 36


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

    def feature_names(self, kind: Sequence[str], channel: str = MIXED) -> list[str]:
        """A channel's features of one kind; in a table from elsewhere, those of any kind."""
        names = [name for name in self.features if channel in (MIXED, channel_of(name))]
        wanted = set(kind if has_our_features(self.features) else names)
        measured = self.features.notna().any()
        return [name for name in names if name in wanted and measured[name]]

    def values(self, names: Sequence[str]) -> np.ndarray:
        return np.array(self.features[list(names)], dtype=float, order="C")

    def labellings(self, target: str, count: int = PERMUTATIONS) -> np.ndarray:
        """The true labels, then their permutations."""
        if (target, count) not in self._drawn:
            self._drawn[target, count] = with_permutations(
                self.labels[target], self.days, self.blocks, count, self.numbers, self.limits
            )
        return self._drawn[target, count]

    @cached_property
    def _drawn(self) -> dict[tuple[str, int], np.ndarray]:
        return {}


def channel_of(feature: str) -> str | None:
    return next((name for name in CHANNELS[1:] if feature.upper().startswith(f"{name}-")), None)


def has_our_features(features: pd.DataFrame) -> bool:
    """Whether these are labapp's two kinds of feature, and nothing else."""
    names, standard, toolbox = set(features), set(HEADLINE_FEATURES), set(TOOLBOX_FEATURES)
    return bool(names & standard and names & toolbox and names <= standard | toolbox)


def runs_of(*keys: np.ndarray) -> list[slice]:
    """The stretches of rows over which no key changes."""
    changes = np.flatnonzero(np.any([key[1:] != key[:-1] for key in keys], axis=0)) + 1
    return [slice(*ends) for ends in pairwise([0, *changes.tolist(), len(keys[0])])]


def part_of_each_row(parts: Sequence[slice]) -> np.ndarray:
    return np.repeat(np.arange(len(parts)), [part.stop - part.start for part in parts])


def on_usable_trials(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The labels, with -1 for each trial that has no feature at all."""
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
    """Check a feature table and give each participant's trials, in the order of their codes.

    `declared` names columns that are features, however well they tell a target.
    """
    table = _checked(table)
    features = _features(table)
    if all(map(is_own_feature, features)) and has_our_features(
        known := features.loc[:, features.columns.isin(FEATURES)]
    ):
        features = known  # labapp's other measures are no part of any strategy.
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


def keys_and_features(table: pd.DataFrame, label: str) -> pd.DataFrame:
    """A checked table with only its keys, the `label` column and its features."""
    table = _checked(table, [label])
    features = _features(table)
    refuse_giveaways(table, features, {label: pd.factorize(table[label])[0]}, ())
    return pd.concat([table[[*KEYS, label]], features], axis=1)


def _why_no_labels(table: pd.DataFrame) -> str:
    advice = f"The table has no labels. Add one of {', '.join(TARGETS)}."
    if table.columns.isin(RATINGS).any():
        advice += (
            " A film study needs its clips too, so it is analysed from its sessions: "
            "`labapp analyze --protocol scenes`."
        )
    elif "condition" in table:
        advice += (
            " For a recall study, `labapp analyze --protocol recall` writes the report, and "
            "`labapp.evaluate(table)` in Python gives this table's accuracies."
        )
    return advice


def _checked(table: pd.DataFrame, labels: Sequence[str] = TARGETS) -> pd.DataFrame:
    if not isinstance(table, pd.DataFrame):
        raise LabappError(f"A feature table is a pandas DataFrame, not {type(table).__name__}.")
    names = [str(name).strip() for name in table]
    names = [name.lower() if name.lower() in (*KEYS, *TARGETS) else name for name in names]
    table = table.set_axis(names, axis=1).dropna(how="all").reset_index(drop=True)
    if len(twice := table.columns[table.columns.duplicated()]):
        raise LabappError(f"The table has two columns named {twice[0]}. Rename or remove one.")
    if absent := [key for key in KEYS if key not in table and key != "block"]:
        raise LabappError(
            f"The table has no column {' or '.join(absent)}. It needs participant, session and "
            "trial."
        )
    if "block" not in table:
        table = table.assign(block=table["trial"])
    if not any(label in table for label in labels):
        raise LabappError(_why_no_labels(table))
    if table.empty:
        raise LabappError("The table has no trials.")
    table = table.assign(trial=pd.to_numeric(table["trial"], errors="coerce"))
    for key in KEYS:
        if (empty := table[key].isna()).any():
            needed = "a number" if key == "trial" else "a value"
            raise LabappError(f"Column {key} needs {needed} in data row {empty.argmax() + 1}.")
    return table


def _features(table: pd.DataFrame) -> pd.DataFrame:
    names = [name for name, column in table.items() if is_feature(name, column)]
    if not names:
        raise LabappError("The table has no features: no column of numbers beside its keys.")
    if len(names) > MAX_FEATURES:
        raise LabappError(f"The table has {len(names):,} features; the limit is {MAX_FEATURES:,}.")
    values = np.column_stack([_numbers(table[name]) for name in names])
    return pd.DataFrame(rounded(values), columns=names)


def rounded(values: np.ndarray) -> np.ndarray:
    """To about eleven digits, with NaN for what is infinite or too large to square.

    The ranking compares values exactly. Their last bits must not matter, or a table would
    score differently after a trip through a text file.
    """
    fraction, exponent = np.frexp(np.where(np.abs(values) < 1e150, values, np.nan))
    return np.ldexp(np.rint(np.ldexp(fraction, _KEPT_BITS)), exponent - _KEPT_BITS)


def _numbers(column: pd.Series) -> np.ndarray:
    try:
        return pd.to_numeric(column).to_numpy(dtype=float, na_value=np.nan)
    except (ValueError, TypeError) as error:
        raise LabappError(
            f"Feature {column.name} holds something that is not a number ({error}). "
            "Write numbers like 1234.5, or leave the cell empty."
        ) from error


def _code(value: object) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def _in_time_order(sessions: list[str]) -> list[str]:
    """By ISO date, or by the one number or letter in which the names differ.

    Other names, such as Mon or 3/1/27, keep the table's order.
    """
    if all(re.match(r"\d{4}-\d\d-\d\d|[A-Za-z]$", name) for name in sessions):
        return sorted(sessions)
    parts = [re.split(r"(\d+(?:\.\d+$)?)", name) for name in sessions]
    differing = [at for at, own in enumerate(zip_longest(*parts)) if len(set(own)) > 1]
    if len(differing) != 1 or differing[0] % 2 == 0:
        return sessions
    numbers = {name: float(own[differing[0]]) for name, own in zip(sessions, parts, strict=True)}
    return sorted(sessions, key=numbers.__getitem__)
