"""Choosing trials and factors by the columns that a user names."""

import operator
from collections.abc import Iterable

import numpy as np
import pandas as pd

from labapp.errors import LabappError
from labapp.study.analysis_plan import Rule
from labapp.wording import natural_order, some_of

MAX_LEVELS = 12
"""The most levels of a factor other than the session."""
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def spelt(typed: str, names: Iterable[str]) -> str | None:
    """Return the name that matches `typed`, ignoring case, or None. An exact match comes first."""
    alike = [name for name in names if name.casefold() == typed.strip().casefold()]
    return typed if typed in alike else next(iter(alike), None)


def column_named(typed: str, names: Iterable[str], what: str = "column of the trials") -> str:
    names = list(names)
    if (name := spelt(typed, names)) is None:
        known = f"Choose from: {some_of(names, 60)}." if names else "These data have none."
        raise LabappError(f"There is no {what} named “{typed:.50}”. {known}")
    return name


def as_text(column: pd.Series) -> pd.Series:
    """Return each value as a person would type it, so 1.0 becomes "1". Empty cells stay missing."""

    def text(value: object) -> str | None:
        is_whole = isinstance(value, float) and value.is_integer()
        return str(int(value) if is_whole else value).strip() or None  # type: ignore[call-overload]

    texts = {value: text(value) for value in column.dropna().unique().tolist()}
    return column.astype(object).map(texts).astype("str")


def as_factor(column: pd.Series, first: Iterable[str] = ()) -> pd.Categorical:
    """Return a column as a factor, with the levels in `first` before the rest in natural order."""
    texts = as_text(column)
    present = sorted(texts.dropna().unique(), key=natural_order)
    return pd.Categorical(texts, [*dict.fromkeys([*filter(present.__contains__, first), *present])])


def picked_by(rule: Rule, table: pd.DataFrame) -> pd.Series:
    """Return which rows a rule picks. An empty cell is picked only by a rule about empty cells."""
    texts = as_text(table[column_named(rule.column, table)]).str.casefold()
    numbers = pd.to_numeric(texts.replace({"true": "1", "false": "0"}), errors="coerce")
    if rule.sign in _ORDERS:
        return _ORDERS[rule.sign](numbers.astype(float), rule.number)
    if not rule.value:
        return texts.isna() == (rule.sign == "=")
    is_equal = texts.eq(rule.value.casefold()) | np.equal(numbers.astype(float), rule.number)
    return texts.notna() & (is_equal == (rule.sign == "="))
