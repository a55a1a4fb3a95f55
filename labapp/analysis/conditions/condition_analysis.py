"""From a study's measured sessions to all that its conditions say."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import pandas as pd

from labapp.analysis.conditions.compare import Comparison, compare
from labapp.analysis.conditions.factors import Factors, chosen_factors, in_order, varies_within
from labapp.analysis.conditions.named_columns import as_factor
from labapp.analysis.conditions.observations import CONDITION, PERSON, SESSION, Observations
from labapp.analysis.conditions.planned import Planned, corrected, planned_tests
from labapp.analysis.conditions.trial_table import LEFT_OUT, Measured, TrialTable
from labapp.analysis.conditions.variables import Variable, of_sheets, prefixed
from labapp.study.analysis_plan import AnalysisPlan

Source = Literal["trial", "block", "film", "period"]
"""What a row is. Named periods have no condition, so they are compared with each other."""
_DAY = [PERSON, SESSION]


@dataclass(frozen=True)
class ConditionFindings:
    trials: TrialTable
    plan: AnalysisPlan
    factors: Factors
    variables: dict[str, Variable]
    planned: Planned
    comparisons: dict[Source, Comparison]

    @cached_property
    def primary(self) -> list[str]:
        return list(self.planned.tests["measure"].unique())

    @cached_property
    def participants(self) -> list[str]:
        """Those of whom anything is used."""
        codes = (x for each in self.comparisons.values() for x in each.observed.levels(PERSON))
        return list(dict.fromkeys(codes))

    def comparison_of(self, measure: str) -> Comparison:
        return next(each for each in self.comparisons.values() if measure in each.observed.measures)

    def leading(self, comparison: Comparison) -> list[str]:
        """The planned measures, and then each signal's main one, if they have any value."""
        observed = comparison.observed
        main = [name for name in observed.measures if self.variables[name].is_main]
        names = [
            name for name in dict.fromkeys([*self.primary, *main]) if name in observed.measures
        ]
        return [name for name in names if observed.table[name].notna().any()]


def find(sessions: Measured, trials: TrialTable, plan: AnalysisPlan) -> ConditionFindings:
    used = trials.used
    rows = used if len(trials.table) else trials.days.assign(**{CONDITION: None})
    factors = chosen_factors(rows, trials.fields, plan)
    order = [name for record, _ in sessions[::-1] for name in record.protocol.every_condition]
    variables, sources = dict(trials.variables), {}
    if len(used) and variables:
        sources["trial"] = _observations(used, list(variables), factors, order)
    of_periods = of_sheets(((own.periods, own.units) for _, own in sessions), of_periods=True)
    for kind, table in _periods(sessions, trials) if of_periods else ():
        own = {name: prefixed(each, kind) for name, each in of_periods.items()}
        table = table.rename(columns={name: each.name for name, each in own.items()})
        known = {x.name: x for x in own.values() if x.name in table and table[x.name].notna().any()}
        first = list(table[CONDITION].unique()) if kind == "period" else order
        if known:
            variables |= known
            sources[kind] = _observations(table, list(known), factors, first)
    main = [name for name, each in trials.variables.items() if each.is_main]
    planned = planned_tests(list(sources.values()), plan, main)
    comparisons: dict = {kind: compare(observed, planned) for kind, observed in sources.items()}
    return ConditionFindings(
        trials, plan, factors, variables, planned, _corrected(comparisons, planned)
    )


def _corrected(comparisons: dict[Source, Comparison], planned: Planned) -> dict[Source, Comparison]:
    """The pairs of trials, blocks and periods that were not planned are one family."""
    tables = {kind: each.pairs for kind, each in comparisons.items() if len(each.pairs)}
    pairs = corrected(pd.concat(tables), planned.tests) if tables else pd.DataFrame()
    return comparisons | {x: replace(comparisons[x], pairs=pairs.loc[x]) for x in tables}


def _observations(
    table: pd.DataFrame, measures: list[str], factors: Factors, conditions: Sequence[str]
) -> Observations:
    table = table.reset_index(drop=True)
    within = [name for name in factors.within if name in table and varies_within(table, name)]
    levels = {name: in_order(table, name) for name in within}
    levels |= {name: as_factor(table[name]) for name in (PERSON, SESSION, *factors.between)}
    levels[CONDITION] = as_factor(table[CONDITION], conditions)
    measures = [name for name in measures if name not in levels]
    return Observations(table.assign(**levels), measures, within, factors.between)


def _periods(sessions: Measured, trials: TrialTable) -> Iterator[tuple[Source, pd.DataFrame]]:
    """A block with a trial that is left out goes with it, and so does a whole session's rest."""
    periods = pd.concat([own.periods.table for _, own in sessions], ignore_index=True)
    labels = trials.table.drop(columns=list(trials.variables))
    measures = periods.columns.drop([*_DAY, "period", "kind", "start_s", "end_s", CONDITION])
    is_named = periods["kind"].isin(("rest", "drawn", "film"))
    if len(labels):
        starts = labels[[*_DAY, "onset_s"]].reset_index(names="row").dropna()
        starts = starts.rename(columns={"onset_s": "start_s"}).drop_duplicates([*_DAY, "start_s"])
        rows = periods.merge(starts, how="left", on=[*_DAY, "start_s"])["row"]
        is_named &= rows.isna() | (periods["kind"] != "film")
        is_used = labels[LEFT_OUT] == ""
        is_whole = is_used.groupby([labels[key] for key in (*_DAY, "block")]).transform("all")
        kinds: dict[Source, pd.Series] = {"block": is_whole, "film": is_used}
        for kind, is_kept in kinds.items():
            own = periods[(periods["kind"] == kind) & periods[CONDITION].notna() & rows.notna()]
            own = own[measures].set_axis(rows[own.index].astype(int))
            table = _constant(labels, [*_DAY, "block" if kind == "block" else "trial"])
            table = table[is_kept].drop(columns=measures, errors="ignore").join(own, how="inner")
            if CONDITION in table and table[CONDITION].nunique() > 1:
                yield kind, table
    named = periods[is_named if is_named.any() or len(labels) else periods["kind"] == "recording"]
    days = trials.days
    if len(labels):
        unused = labels[_DAY].merge(trials.used[_DAY].drop_duplicates(), "left", indicator=True)
        gone = pd.MultiIndex.from_frame(unused[unused["_merge"] == "left_only"][_DAY])
        days = days[~pd.MultiIndex.from_frame(days[_DAY]).isin(gone)]
        of_days = _constant(trials.used.drop(columns=list(trials.variables)), _DAY)
        more = of_days.columns.difference([*days, *named, "block"])
        days = days.merge(of_days[[*_DAY, *more]].drop_duplicates(_DAY), "left")
    named = named[[*_DAY, *measures]].assign(**{CONDITION: named["period"], "block": named.index})
    if len(table := named.merge(days, on=_DAY)):
        yield "period", table


def _constant(table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Only a column that is the same throughout a period can be a factor of it."""
    changes = table.drop(columns=[CONDITION, *keys]).groupby([table[key] for key in keys]).nunique()
    return table.drop(columns=changes.columns[changes.gt(1).any()])
