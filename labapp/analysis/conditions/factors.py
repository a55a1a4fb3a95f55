"""Which columns can be factors, and which a report uses."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from labapp.analysis.conditions.named_columns import MAX_LEVELS, as_factor, as_text, column_named
from labapp.analysis.conditions.observations import CONDITION, PERSON, SESSION
from labapp.errors import OptionError
from labapp.study.analysis_plan import NONE, AnalysisPlan
from labapp.wording import listed

_LEAST_IN_A_GROUP = 2
_USUAL_FIELD = "group"


@dataclass(frozen=True)
class Factors:
    """The factors within and between people, and remarks on any that could not be used."""

    within: list[str]
    between: list[str]
    remarks: list[str]


def makes_groups(table: pd.DataFrame, name: str) -> bool:
    """Whether a column divides people into several groups, each of at least two people."""
    pairs = pd.DataFrame({PERSON: table[PERSON], "level": as_text(table[name])}).dropna()
    pairs = pairs.drop_duplicates()
    sizes = pairs["level"].value_counts()
    is_shared = 1 < len(sizes) <= MAX_LEVELS and sizes.min() >= _LEAST_IN_A_GROUP
    return bool(is_shared and pairs[PERSON].is_unique)


def varies_within(table: pd.DataFrame, name: str, keys: Sequence[str] = (PERSON,)) -> bool:
    return bool(as_text(table[name]).groupby([table[key] for key in keys]).nunique().gt(1).any())


def chosen_factors(table: pd.DataFrame, fields: Sequence[str], plan: AnalysisPlan) -> Factors:
    """Choose the factors that the plan names, or else the default ones.

    A factor that does not vary in these data is left out, with a remark. An unknown name raises a
    `LabappError`.
    """
    within, remarks = [], []
    for name in _named(plan.within, table, "within"):
        if varies_within(table, name):
            within.append(name)
        elif table[name].nunique() > 1:
            remarks.append(f"{name} never changes within a person here, so it is not a factor.")
    if not plan.within and varies_within(table, SESSION):
        within.append(SESSION)
    between, on_groups = _between(table, fields, plan)
    return Factors(within, between, [*remarks, *on_groups])


def _between(
    table: pd.DataFrame, fields: Sequence[str], plan: AnalysisPlan
) -> tuple[list[str], list[str]]:
    """Return the factors that divide people into groups, and remarks on them."""
    between, remarks = [], []
    for name in _named(plan.between, table, "between"):
        if varies_within(table, name):
            raise OptionError(
                f"{name} changes within a person, so it cannot divide people into groups.",
                "between",
                "Give it with --within.",
            )
        if as_text(table[name]).nunique() > 1:
            between.append(name)
        elif table[PERSON].nunique() > 1:
            remarks.append(f"These participants do not differ in {name}, so it is not a factor.")
    if not plan.between:
        possible = [name for name in fields if makes_groups(table, name)]
        between = default_between(possible)
        if others := [name for name in possible if name not in between]:
            remarks.append(
                f"The groups by {listed(others)} are not compared. To compare them, choose a "
                "factor between people."
            )
        for name in default_between([x for x in fields if _may_name_groups(table, x)]):
            if name not in possible:
                remarks.append(
                    f"The groups by {name} are not compared, because each needs at least "
                    f"{_LEAST_IN_A_GROUP} people."
                )
    for name in between:
        if unknown := list(table[PERSON][as_text(table[name]).isna()].unique()):
            remarks.append(
                f"The {name} of {listed(unknown)} is not known. Their data count in the "
                "differences between conditions, but not in tests of the groups or in the analysis "
                "of variance."
            )
    return between, remarks


def _may_name_groups(table: pd.DataFrame, name: str) -> bool:
    """Whether a field has a few different labels. Numbers count only in the field "group"."""
    values = table[name].dropna().unique()
    are_labels = name.casefold() == _USUAL_FIELD or all(isinstance(x, str) for x in values)
    return are_labels and 1 < len(values) <= MAX_LEVELS


def default_between(possible: Sequence[str]) -> list[str]:
    """Choose the default grouping: the only possible field, or else the one named "group"."""
    return [name for name in possible if len(possible) == 1 or name.casefold() == _USUAL_FIELD]


def _named(typed: Sequence[str], table: pd.DataFrame, setting: str) -> list[str]:
    known = table.columns.drop([PERSON, CONDITION])
    names = [column_named(x, known) for x in typed if x.casefold() not in (NONE, CONDITION)]
    for name in names:
        if name != SESSION and (count := as_text(table[name]).nunique()) > MAX_LEVELS:
            problem = (
                f"{name} has {count} different values, and a factor can have {MAX_LEVELS} at most."
            )
            raise OptionError(problem, setting, "Choose another column.")
    return list(dict.fromkeys(names))


def in_order(table: pd.DataFrame, name: str) -> pd.Categorical:
    """Return a column as a factor, with its levels in time order if that was the same for all."""
    texts = as_text(table[name])
    firsts = pd.DataFrame({PERSON: table[PERSON], "level": texts}).dropna().drop_duplicates()
    orders = [list(order) for _, order in firsts.groupby(PERSON, observed=True)["level"]]
    longest: list[str] = max(orders, key=len, default=[])
    runs = (texts != texts.shift()) | (table[PERSON] != table[PERSON].shift())
    is_shared = all(order == [level for level in longest if level in order] for order in orders)
    is_of_time = is_shared and len(longest) > 1 and runs[texts.notna()].sum() == len(firsts)
    return as_factor(table[name], longest if is_of_time else ())
