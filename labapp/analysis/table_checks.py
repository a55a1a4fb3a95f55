"""Checking a feature table of any study, and reading its features as numbers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from labapp.analysis.feature_columns import is_feature, refuse_giveaways
from labapp.controls import command
from labapp.errors import LabappError
from labapp.features.session_measures import KEYS, RATINGS, TARGETS

MAX_FEATURES = 5_000
_KEPT_BITS = 36
_LARGEST_TO_SQUARE = 1e150


def keys_and_features(table: pd.DataFrame, label: str) -> pd.DataFrame:
    """Check a table, and return only its keys, the `label` column and its features."""
    table = checked_table(table, [label])
    features = feature_values(table)
    refuse_giveaways(table, features, {label: pd.factorize(table[label])[0]}, ())
    return pd.concat([table[[*KEYS, label]], features], axis=1)


def _why_no_labels(table: pd.DataFrame) -> str:
    advice = f"The table has no labels. Add one of {', '.join(TARGETS)}."
    if table.columns.isin(RATINGS).any():
        advice += (
            " A film study needs its clips too, so it is analysed from its sessions: "
            f"{command('analyze', '--protocol scenes')}."
        )
    elif "condition" in table:
        advice += (
            f" For a recall study, {command('analyze', '--protocol recall')} writes the report, "
            "and `labapp.evaluate(table)` in Python gives this table's accuracies."
        )
    return advice


def checked_table(table: pd.DataFrame, labels: Sequence[str] = TARGETS) -> pd.DataFrame:
    """Return a tidy copy of the table, or raise a `LabappError` that says what it lacks.

    It needs the keys and one of the `labels` columns. Without `block`, each trial is its own block.
    """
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


def feature_values(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table's feature columns as rounded floats."""
    names = [name for name, column in table.items() if is_feature(name, column)]
    if not names:
        raise LabappError("The table has no features: no column of numbers beside its keys.")
    if len(names) > MAX_FEATURES:
        raise LabappError(f"The table has {len(names):,} features; the limit is {MAX_FEATURES:,}.")
    values = np.column_stack([_numbers(table[name]) for name in names])
    return pd.DataFrame(rounded(values), columns=names)


def rounded(values: np.ndarray) -> np.ndarray:
    """Round to about eleven digits. Values that are infinite or too large to square become NaN.

    Ranking compares values exactly. Without rounding, a table could score differently after being
    saved as text and read back.
    """
    fraction, exponent = np.frexp(np.where(np.abs(values) < _LARGEST_TO_SQUARE, values, np.nan))
    return np.ldexp(np.rint(np.ldexp(fraction, _KEPT_BITS)), exponent - _KEPT_BITS)


def _numbers(column: pd.Series) -> np.ndarray:
    try:
        return pd.to_numeric(column).to_numpy(dtype=float, na_value=np.nan)
    except (ValueError, TypeError) as error:
        raise LabappError(
            f"Feature {column.name} holds something that is not a number ({error}). "
            "Write numbers like 1234.5, or leave the cell empty."
        ) from error
