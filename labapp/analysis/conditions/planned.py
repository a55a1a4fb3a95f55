"""The tests that a protocol planned, corrected as one family."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from labapp.analysis.chance import holm
from labapp.analysis.conditions.contrasts import (
    TEST_COLUMNS,
    Contrast,
    Tests,
    between_groups,
    difference_of,
    every_pair,
)
from labapp.analysis.conditions.factors import varies_within
from labapp.analysis.conditions.named_columns import as_factor, picked_by, spelt
from labapp.analysis.conditions.observations import Observations
from labapp.study.analysis_plan import AnalysisPlan, PlannedContrast, Rule
from labapp.wording import listed, nearest_name, some_of

_LABELS = ("measure", "condition_a", "condition_b", "only", "field", "group_a", "group_b")
_LIKE_A_TYPO = 0.75
_NOT_MADE = dict.fromkeys(TEST_COLUMNS, np.nan) | {"n": 0}


@dataclass(frozen=True)
class PlannedTests:
    tests: pd.DataFrame
    """A row for each test, with `p_corrected`. `field` is set where two groups are compared.

    A test that could not be made has no p-value, and its `measure` may be unknown to the data.
    """
    contrasts: list[Contrast]
    lacking: list[str]
    """Sentences on what the plan names and the data do not have."""

    @property
    def made(self) -> pd.DataFrame:
        return self.tests.dropna(subset="p_value")


def planned_tests(
    sources: Sequence[Observations], plan: AnalysisPlan, main_measures: Sequence[str]
) -> PlannedTests:
    """Run the plan's contrasts, each on the one of `sources` that has its measure.

    Without contrasts, every pair of conditions is tested on the primary measures. Without primary
    measures, the contrasts are tested on `main_measures`. A test that cannot be made still counts
    in the family, because the other tests would otherwise get too small a correction.
    """
    source_of = {name: source for source in sources for name in source.measures}
    rows: list[dict] = []
    contrasts: list[Contrast] = []
    lacking: list[str] = []
    wanted: Sequence[PlannedContrast | None] = plan.contrasts or ([None] if plan.primary else [])
    for planned in wanted:
        for typed in (planned and planned.measures) or plan.primary or main_measures:
            measure = spelt(typed, source_of)
            # The nearest measure shows which tests an unknown one would have had.
            nearest = measure or nearest_name(typed, source_of, 0)
            if measure is None:
                lacking.append(f"These data have no measure “{typed}”.{_hint(typed, source_of)}")
            blank = dict.fromkeys(_LABELS, "") | {"measure": measure or typed} | _NOT_MADE
            try:
                if nearest is None:
                    raise _Lacking("These data have no measure at all.")
                observed = replace(source_of[nearest], measures=[nearest])
                for contrast, labels, tests in list(_tests(observed, planned)):
                    values = {name: column[0] for name, column in tests.items()} if measure else {}
                    rows.append(blank | contrast.labels | labels | values)
                    contrasts.append(contrast)
            except _Lacking as error:
                lacking.append(str(error))
                rows += [blank | _as_typed(planned)] if planned else []
    table = pd.DataFrame(rows, columns=[*_LABELS, *TEST_COLUMNS]).drop_duplicates(list(_LABELS))
    p_values = table["p_value"].astype(float)
    p_corrected = np.where(p_values.isna(), np.nan, holm(p_values.fillna(1)))
    table.insert(table.columns.get_loc("t"), "p_corrected", p_corrected)
    return PlannedTests(table, [*dict.fromkeys(contrasts)], [*dict.fromkeys(lacking)])


def _as_typed(planned: PlannedContrast) -> dict[str, str]:
    more = {"only": listed(planned.only), "field": planned.groups or ""}
    return Contrast(planned.a, planned.b).labels | more


def _hint(typed: str, names: Iterable[str]) -> str:
    name = nearest_name(typed, names, _LIKE_A_TYPO)
    return f" Did you mean “{name}”?" if name else ""


class _Lacking(Exception):
    """The plan names something that the data do not have."""


def _tests(
    observed: Observations, planned: PlannedContrast | None
) -> Iterator[tuple[Contrast, dict, Tests]]:
    if planned is None:
        for pair in every_pair(observed.conditions):
            yield pair, {}, difference_of(observed, pair)
        return
    contrast = Contrast(*(_conditions(side, observed) for side in (planned.a, planned.b)))
    for rule in map(Rule.parse, planned.only):
        _column(rule.column, observed)
        observed = observed.where(picked_by(rule, observed.table))
    labels = {"only": listed(planned.only)}
    if not planned.groups:
        yield contrast, labels, difference_of(observed, contrast)
        return
    field = _column(planned.groups, observed)
    groups = as_factor(observed.table[field])
    observed = replace(observed, table=observed.table.assign(**{field: groups}))
    if len(groups.categories) < 2 or varies_within(observed.table, field):
        raise _Lacking(f"“{field}” does not divide these participants into groups.")
    for first, second in combinations(groups.categories, 2):
        with_groups = labels | {"field": field, "group_a": first, "group_b": second}
        yield contrast, with_groups, between_groups(observed, contrast, field, first, second)


def _conditions(typed: Sequence[str], observed: Observations) -> tuple[str, ...]:
    if absent := [name for name in typed if not spelt(name, observed.conditions)]:
        known = some_of(filter(None, observed.conditions), 12) or "none"
        raise _Lacking(f"These data have no condition “{absent[0]}”. They have {known}.")
    return tuple(str(spelt(name, observed.conditions)) for name in typed)


def _column(typed: str, observed: Observations) -> str:
    if (name := spelt(typed, observed.table)) is None:
        raise _Lacking(f"These data have no column “{typed}”.{_hint(typed, observed.table)}")
    return name


def in_planned_direction(table: pd.DataFrame, planned: pd.DataFrame) -> pd.DataFrame:
    """Turn round each row whose contrast the plan has the other way round for its measure."""
    keys = ["measure", "condition_a", "condition_b"]
    wanted = set(map(tuple, planned[keys].to_numpy()))
    is_reversed = [
        (measure, b, a) in wanted and (measure, a, b) not in wanted
        for measure, a, b in table[keys].to_numpy()
    ]
    if not any(is_reversed):
        return table
    swaps = {"condition_a": "condition_b", "ci_low": "ci_high"}
    turned = table.rename(columns=swaps | {new: old for old, new in swaps.items()})
    signed = table.columns.intersection(["difference", "ci_low", "ci_high", "effect_size", "t"])
    turned[signed] = -turned[signed]
    return table.mask(pd.Series(is_reversed, table.index), turned[table.columns], axis=0)


def corrected(pairs: pd.DataFrame, planned: pd.DataFrame) -> pd.DataFrame:
    """Add `planned` and `p_corrected` to a table of pairs.

    A planned pair keeps the correction of the planned family. The others form a second family.
    """
    plain = planned[(planned["only"] == "") & (planned["field"] == "")]

    def keys(table: pd.DataFrame) -> list[tuple]:
        rows = table[["measure", "condition_a", "condition_b"]].to_numpy()
        return [(measure, frozenset(pair)) for measure, *pair in rows]

    known = dict(zip(keys(plain), plain["p_corrected"], strict=True))
    is_planned = np.array([key in known for key in keys(pairs)], bool)
    others = holm(pairs["p_value"].mask(is_planned))
    table = pairs.assign(planned=is_planned)
    p_values = [known.get(key, other) for key, other in zip(keys(pairs), others, strict=True)]
    table.insert(table.columns.get_loc("t"), "p_corrected", np.array(p_values, float))
    return table
