"""Which columns of a feature table are features."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from labapp.errors import LabappError
from labapp.features.session_measures import KEYS, TARGETS
from labapp.formats.tables.event_columns import describes_a_trial
from labapp.roles import FEATURE_PREFIXES

# Cohen's kappa between trials with neighbouring values. One cut that is right in 9 trials of 10
# gives about 0.7, and no measure of the body is that good. The limit is lower for whole numbers,
# which are usually codes or answers.
_TELLING_KAPPA = 0.7
_TELLING_KAPPA_OF_WHOLE_NUMBERS = 0.45
_LEAST_STANDARD_ERRORS = 4
_NOT_FEATURES = (*KEYS, *TARGETS, "unnamed: 0", "column_1")  # The last two are row indices.


def is_named_as_feature(name: str) -> bool:
    """Whether the name starts with a channel, as SC-level does, which marks a measurement."""
    return name.upper().startswith(tuple(f"{prefix}-" for prefix in FEATURE_PREFIXES.values()))


def holds_numbers(column: pd.Series) -> bool:
    """Whether most of the column's filled cells are numbers."""
    if pd.api.types.is_numeric_dtype(column):
        return True
    filled = column.dropna().astype(str).str.replace(",", ".")
    return 2 * pd.to_numeric(filled, errors="coerce").count() > len(filled)


def is_feature(name: str, column: pd.Series) -> bool:
    """Whether a column holds numbers, and is not a key, label, code, answer, time or row index."""
    is_known = name.lower() in _NOT_FEATURES or describes_a_trial(name)
    return (is_named_as_feature(name) or not is_known) and holds_numbers(column)


def refuse_giveaways(
    table: pd.DataFrame,
    features: pd.DataFrame,
    labels: Mapping[str, np.ndarray],
    declared: Collection[str],
) -> None:
    """Raise a `LabappError` if a single column all but equals a target, as a rating would.

    Columns that are `declared` or named as features are trusted. `labels` numbers each target's
    classes from 0, with -1 for a missing label.
    """
    names = [name for name in features if name not in declared and not is_named_as_feature(name)]
    if not names:
        return
    people = table.groupby("participant").ngroup().to_numpy()
    blocks = table.groupby(["participant", "session", "block"]).ngroup().to_numpy()
    shuffled = np.random.default_rng(0).permutation(len(table))  # Equal values have no order.
    for name in names:
        values = features[name].to_numpy()
        rows = shuffled[np.isfinite(values[shuffled])]
        rows = rows[np.lexsort((values[rows], people[rows]))]
        least = _TELLING_KAPPA if (values[rows] % 1).any() else _TELLING_KAPPA_OF_WHOLE_NUMBERS
        for target, classes in labels.items():
            labelled = rows[classes[rows] >= 0]
            if _neighbours_agree(classes[labelled], people[labelled], blocks[labelled], least):
                raise LabappError(
                    f"Column {name} gives {target} away by itself, as a rating or a trigger code "
                    f'would. If it is one, remove it, or add --not-feature "{name}". If it was '
                    f'measured on the body, add --feature "{name}", or start its name with its '
                    "channel, as in SC-level."
                )


def _neighbours_agree(
    classes: np.ndarray, people: np.ndarray, blocks: np.ndarray, least_kappa: float
) -> bool:
    """Whether rows with neighbouring values share their class far more often than by chance.

    The rows are sorted by value. Pairs from one block do not count, because drift alone makes them
    alike.
    """
    pairs = (people[1:] == people[:-1]) & (blocks[1:] != blocks[:-1])
    if not pairs.any():
        return False
    counts = np.zeros((people.max() + 1, classes.max() + 1))
    np.add.at(counts, (people, classes), 1)
    sizes = counts.sum(axis=1)
    chance_of_person = (counts * (counts - 1)).sum(axis=1) / np.maximum(sizes * (sizes - 1), 1)
    chance = chance_of_person[people[1:][pairs]].mean()
    kappa = (np.mean((classes[1:] == classes[:-1])[pairs]) - chance) / max(1 - chance, 1e-9)
    return bool(kappa >= max(least_kappa, _LEAST_STANDARD_ERRORS / np.sqrt(pairs.sum())))
