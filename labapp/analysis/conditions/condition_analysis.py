"""The whole analysis of conditions, for a study's trials and for its blocks, films and periods."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import pandas as pd

from labapp.analysis.conditions.compare import Comparison, compare
from labapp.analysis.conditions.contrasts import Contrast
from labapp.analysis.conditions.factors import Factors, chosen_factors, in_order, varies_within
from labapp.analysis.conditions.named_columns import as_factor
from labapp.analysis.conditions.observations import CONDITION, PERSON, SESSION, Observations
from labapp.analysis.conditions.planned import PlannedTests, corrected, planned_tests
from labapp.analysis.conditions.trial_table import LEFT_OUT, Measured, TrialTable
from labapp.analysis.conditions.variables import Variable, of_sheets, prefixed
from labapp.study.analysis_plan import AnalysisPlan

Source = Literal["trial", "block", "film", "period"]
"""What one observation is. Named periods have no condition, and are compared with each other."""
_DAY = [PERSON, SESSION]


@dataclass(frozen=True)
class ConditionFindings:
    """The results of `analyse_conditions`, with a comparison for each kind of observation."""

    trials: TrialTable
    plan: AnalysisPlan
    factors: Factors
    variables: dict[str, Variable]
    planned: PlannedTests
    comparisons: dict[Source, Comparison]

    @cached_property
    def primary(self) -> list[str]:
        """The measures that have a planned test, without any that the data lack."""
        known = {name for x in self.comparisons.values() for name in x.observed.measures}
        return [name for name in self.planned.tests["measure"].unique() if name in known]

    def variable(self, measure: str) -> Variable:
        """Describe a measure. One that only the plan knows has just its name."""
        return self.variables.get(measure) or Variable(measure, f"“{measure}”", "", "")

    @cached_property
    def participants(self) -> list[str]:
        """The codes of the participants who have any data left after the exclusions."""
        comparisons = self.comparisons.values()
        codes = (code for comparison in comparisons for code in comparison.observed.levels(PERSON))
        return list(dict.fromkeys(codes))

    def comparison_of(self, measure: str) -> Comparison:
        return next(x for x in self.comparisons.values() if measure in x.observed.measures)

    def contrast_of(self, condition_a: str, condition_b: str) -> Contrast:
        """Return the contrast behind a table row's labels: a planned one, or else a plain pair."""
        labels = {"condition_a": condition_a, "condition_b": condition_b}
        planned = (contrast for contrast in self.planned.contrasts if contrast.labels == labels)
        return next(planned, Contrast((condition_a,), (condition_b,)))

    def leading(self, comparison: Comparison) -> list[str]:
        """Return the measures to show first: the planned ones, then each signal's main one."""
        observed = comparison.observed
        main = [name for name in observed.measures if self.variables[name].is_main]
        names = dict.fromkeys([*self.primary, *main])
        return [x for x in names if x in observed.measures and observed.table[x].notna().any()]


def analyse_conditions(
    sessions: Measured, trials: TrialTable, plan: AnalysisPlan
) -> ConditionFindings:
    """Run the planned and the exploratory tests on the trials, and on each kind of period."""
    used = trials.used
    rows = used if len(trials.table) else trials.days.assign(**{CONDITION: None})
    factors = chosen_factors(rows, trials.fields, plan)
    order = [name for record, _ in sessions[::-1] for name in record.protocol.every_condition]
    variables, sources = dict(trials.variables), {}
    if len(used) and variables:
        sources["trial"] = _observations(used, list(variables), factors, order, "trial")
    period_sheets = ((measures.periods, measures.units) for _, measures in sessions)
    of_periods = of_sheets(period_sheets, of_periods=True)
    for kind, table in _periods(sessions, trials) if of_periods else ():
        renamed = {name: prefixed(variable, kind) for name, variable in of_periods.items()}
        table = table.rename(columns={name: variable.name for name, variable in renamed.items()})
        known = {x.name: x for x in renamed.values() if x.name in table and table[x.name].count()}
        first = list(table[CONDITION].unique()) if kind == "period" else order
        if known:
            variables |= known
            sources[kind] = _observations(table, list(known), factors, first, kind)
    main = [name for name, variable in trials.variables.items() if variable.is_main]
    planned = planned_tests(list(sources.values()), plan, main)
    comparisons: dict = {kind: compare(observed, planned) for kind, observed in sources.items()}
    if tables := {kind: x.pairs for kind, x in comparisons.items() if len(x.pairs)}:
        # The unplanned pairs of all comparisons are corrected together, as one family.
        pairs = corrected(pd.concat(tables), planned.tests)
        comparisons |= {kind: replace(comparisons[kind], pairs=pairs.loc[kind]) for kind in tables}
    return ConditionFindings(trials, plan, factors, variables, planned, comparisons)


def _observations(
    table: pd.DataFrame, measures: list[str], factors: Factors, conditions: list[str], row: Source
) -> Observations:
    table = table.reset_index(drop=True)
    within = [name for name in factors.within if name in table and varies_within(table, name)]
    levels = {name: in_order(table, name) for name in within}
    levels |= {name: as_factor(table[name]) for name in (PERSON, SESSION, *factors.between)}
    levels[CONDITION] = as_factor(table[CONDITION], conditions)
    measures = [name for name in measures if name not in levels]
    return Observations(table.assign(**levels), measures, within, factors.between, row)


def _periods(sessions: Measured, trials: TrialTable) -> Iterator[tuple[Source, pd.DataFrame]]:
    """Yield a table for each kind of period that can be compared.

    A block is left out if any of its trials is. Named periods are left out if all the trials of
    their session are.
    """
    periods = pd.concat([measured.periods.table for _, measured in sessions], ignore_index=True)
    labels = trials.table.drop(columns=list(trials.variables))
    measures = periods.columns.drop([*_DAY, "period", "kind", "start_s", "end_s", CONDITION])
    is_named = periods["kind"].isin(("rest", "drawn", "film"))
    if len(labels):
        starts = labels[[*_DAY, "onset_s"]].reset_index(names="row").dropna()
        starts = starts.rename(columns={"onset_s": "start_s"}).drop_duplicates([*_DAY, "start_s"])
        rows = periods.merge(starts, how="left", on=[*_DAY, "start_s"])["row"]
        is_named &= rows.isna() | (periods["kind"] != "film")
        is_used = labels[LEFT_OUT] == ""
        is_intact = is_used.groupby([labels[key] for key in (*_DAY, "block")]).transform("all")
        kinds: dict[Source, pd.Series] = {"block": is_intact, "film": is_used}
        for kind, is_kept in kinds.items():
            of_kind = periods[(periods["kind"] == kind) & periods[CONDITION].notna() & rows.notna()]
            of_kind = of_kind[measures].set_axis(rows[of_kind.index].astype(int))
            table = _constant_columns(labels, [*_DAY, "block" if kind == "block" else "trial"])
            table = table[is_kept].drop(columns=measures, errors="ignore")
            table = table.join(of_kind, how="inner")
            if CONDITION in table and table[CONDITION].nunique() > 1:
                yield kind, table
    named = periods[is_named if is_named.any() or len(labels) else periods["kind"] == "recording"]
    days = trials.days
    if len(labels):
        unused = labels[_DAY].merge(trials.used[_DAY].drop_duplicates(), "left", indicator=True)
        gone = pd.MultiIndex.from_frame(unused[unused["_merge"] == "left_only"][_DAY])
        days = days[~pd.MultiIndex.from_frame(days[_DAY]).isin(gone)]
        of_days = _constant_columns(trials.used.drop(columns=list(trials.variables)), _DAY)
        more = of_days.columns.difference([*days, *named, "block"])
        days = days.merge(of_days[[*_DAY, *more]].drop_duplicates(_DAY), "left")
    named = named[[*_DAY, *measures]].assign(**{CONDITION: named["period"], "block": named.index})
    if len(table := named.merge(days, on=_DAY)):
        yield "period", table


def _constant_columns(table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Drop the columns that change within a period, since they cannot be its factors."""
    changes = table.drop(columns=[CONDITION, *keys]).groupby([table[key] for key in keys]).nunique()
    return table.drop(columns=changes.columns[changes.gt(1).any()])
