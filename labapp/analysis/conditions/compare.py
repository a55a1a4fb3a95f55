"""Every exploratory comparison of the conditions in one table of observations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from labapp.analysis.chance import holm, mean_and_sd
from labapp.analysis.conditions.across_sessions import MIN_PEOPLE, SessionEffects
from labapp.analysis.conditions.condition_anova import analyse_variance
from labapp.analysis.conditions.contrasts import (
    Contrast,
    Tests,
    between_groups,
    difference_of,
    every_pair,
    table_of_tests,
)
from labapp.analysis.conditions.observations import CONDITION, PERSON, SESSION, Observations
from labapp.analysis.conditions.planned import PlannedTests, in_planned_direction

MAX_FOLLOWED_PAIRS = 45
"""With more pairs, only the planned ones are followed across factors and sessions."""
MAX_COMPARED = 30
"""With more conditions, only the planned pairs are compared."""
# Two conditions are confounded with time if one comes later by `_FAR_APART` of the time, or by
# `_APART` with a p-value below `_NO_CHANCE`, which a random order would hardly give.
_FAR_APART, _APART, _NO_CHANCE = 0.4, 0.05, 0.001
_MOST_DIGITS = 6
_IN_SESSION, _OF_SESSIONS = "within sessions", "across sessions"


class Confound(NamedTuple):
    """`later` came after `earlier`, on average by this share of a session or of the sessions."""

    earlier: str
    later: str
    share: float
    is_across_sessions: bool


@dataclass(frozen=True)
class Comparison:
    """The means and tests of one kind of observation, such as trials or blocks."""

    observed: Observations
    means: pd.DataFrame
    pairs: pd.DataFrame
    anova: pd.DataFrame
    by_factor: pd.DataFrame
    """Each contrast at each level of a factor, and between each two groups."""
    trends: pd.DataFrame
    reliability: pd.DataFrame
    confounds: list[Confound]

    @cached_property
    def digits(self) -> dict[str, int]:
        """For each measure, the number of decimals that shows its spread to three digits."""
        means = self.means.astype({"sd": float, "mean": float}).groupby("measure")
        sizes = np.fmax(means["sd"].median(), means["mean"].max() - means["mean"].min())
        sizes = sizes.where(sizes > 0, means["mean"].max().abs())
        digits = 2 - np.floor(np.log10(sizes.where(sizes > 0, 1.0)))
        return digits.clip(0, _MOST_DIGITS).astype(int).to_dict()


def compare(observed: Observations, planned: PlannedTests) -> Comparison:
    """Test every pair of conditions, and follow the differences across factors and sessions."""
    conditions, measures = observed.conditions, observed.measures
    wanted = [x for x in planned.contrasts if {*x.a, *x.b} <= {*conditions}]
    by_sides: dict[frozenset, Contrast] = {}
    for contrast in wanted:
        by_sides.setdefault(frozenset(contrast), contrast)
    pairs = [by_sides.get(frozenset(pair), pair) for pair in every_pair(conditions)]
    if len(conditions) > MAX_COMPARED:
        pairs = [x for x in by_sides.values() if len(x.a) == len(x.b) == 1]
    if len(pairs) <= MAX_FOLLOWED_PAIRS:
        by_sides |= {frozenset(pair): pair for pair in pairs}
    followed = [Contrast(tuple(conditions)), *by_sides.values()]
    sessions = SessionEffects(observed)
    has_sessions, people = len(observed.levels(SESSION)) > 1, len(observed.levels(PERSON))
    reliable = [
        (contrast.labels, sessions.split_half(contrast) | sessions.test_retest(contrast))
        for contrast in (followed if people >= MIN_PEOPLE else ())
    ]
    tests = [(contrast.labels, difference_of(observed, contrast)) for contrast in pairs]
    slopes = [(contrast.labels, sessions.trend(contrast)) for contrast in followed if has_sessions]

    def table_of(rows: Sequence[tuple[dict, Tests]]) -> pd.DataFrame:
        # A plan may have a pair one way round for one measure, and the other way for another.
        return in_planned_direction(table_of_tests(measures, rows), planned.tests)

    trends = table_of(slopes)
    return Comparison(
        observed,
        means_table(observed),
        table_of(tests),
        analyse_variance(observed),
        table_of(list(_by_factor(observed, followed))),
        trends.assign(p_corrected=holm(trends["p_value"])),
        table_of(reliable),
        list(_confounds(observed, pairs)),
    )


def means_table(observed: Observations) -> pd.DataFrame:
    """Return each measure's n, mean and SD by condition, and the number of `rows` behind them.

    In a group, the values are each person's mean, so `n` counts people.
    """
    cells = observed.table.groupby(CONDITION, observed=False)[list(observed.measures)]
    rows = cells.count().to_numpy()
    count, mean, sd = rows, cells.mean().to_numpy(float), cells.std().to_numpy(float)
    if observed.is_group:
        count, mean, sd = mean_and_sd(observed.condition_means)
    columns = [
        ({CONDITION: name}, {"n": count[at], "mean": mean[at], "sd": sd[at], "rows": rows[at]})
        for at, name in enumerate(observed.conditions)
    ]
    return table_of_tests(observed.measures, columns)


def means_by_level(observed: Observations, factor: str) -> pd.DataFrame:
    tables = [
        means_table(observed.where(observed.table[factor] == level)).assign(level=level)
        for level in observed.levels(factor)
    ]
    table = pd.concat(tables, ignore_index=True).assign(factor=factor)
    return table[["measure", "factor", "level", *tables[0].columns[1:-1]]]


def _by_factor(
    observed: Observations, followed: Sequence[Contrast]
) -> Iterator[tuple[dict, Tests]]:
    for factor in dict.fromkeys([*observed.within, *observed.between, SESSION]):
        levels = observed.levels(factor)
        parts = [observed.where(observed.table[factor] == level) for level in levels]
        for contrast in followed if len(levels) > 1 else ():
            labels = contrast.labels | {"factor": factor}
            for level, part in zip(levels, parts, strict=True) if contrast.b else ():
                yield labels | {"level": level, "less_level": ""}, difference_of(part, contrast)
            for first, second in combinations(levels, 2) if factor in observed.between else ():
                tests = between_groups(observed, contrast, factor, first, second)
                yield labels | {"level": first, "less_level": second}, tests


def _confounds(observed: Observations, pairs: Sequence[Contrast]) -> Iterator[Confound]:
    """Yield the pairs of conditions that differ in when they came, tested like any measure."""
    table = observed.table
    days, sessions = table.groupby([PERSON, SESSION]), table[SESSION].cat
    times = {
        _IN_SESSION: (days.cumcount() + 0.5) / days["block"].transform("size"),
        _OF_SESSIONS: (sessions.codes + 0.5) / len(sessions.categories),
    }
    timed = replace(observed, table=table.assign(**times), measures=list(times))
    for pair in pairs:
        tests = difference_of(timed, pair)
        for name, share, p_value in zip(times, tests["difference"], tests["p_value"], strict=True):
            if abs(share) >= (_FAR_APART if p_value >= _NO_CHANCE else _APART):
                earlier, later = pair.b + pair.a if share > 0 else pair.a + pair.b
                yield Confound(earlier, later, abs(share), name == _OF_SESSIONS)
