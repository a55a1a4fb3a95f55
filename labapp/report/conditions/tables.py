"""The tables of means, differences and tests. The leading measures show; the others fold away."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import pandas as pd

from labapp.analysis.conditions.compare import Comparison, means_by_level
from labapp.analysis.conditions.condition_analysis import ConditionFindings
from labapp.analysis.conditions.condition_anova import MAX_CELLS, MIXED_MODEL, cell_count
from labapp.analysis.conditions.contrasts import TEST_COLUMNS
from labapp.analysis.conditions.observations import CONDITION, PERSON, SESSION, Observations
from labapp.report.conditions.condition_answer import (
    MOST_NAMED,
    differing_measures,
    pair_name,
    planned_name,
)
from labapp.report.number_text import NOTHING, decimal, degrees, f_degrees, interval, p_text, signed
from labapp.report.page_parts import Block, Table, shown_table
from labapp.wording import listed

CONTRAST_COLUMNS = (
    *("measure", "condition_a", "condition_b", *TEST_COLUMNS[:6]),
    *("p_corrected", "t", "df", "planned"),
)
TEST_HEADERS = ("n", "Difference", "95% CI", "Effect size", "t (df)", "p")
_MOST_OPEN_ROWS = 48
_MOST_FOLDED_ROWS = 600
_MOST_SIDE_BY_SIDE = 4
Cells = Callable[[Any, int], Iterable[object]]
"""Takes a row, and the decimals of its measure."""


class ComparisonTables:
    """Makes the tables of one comparison. Files of blocks, films and periods get a prefix."""

    def __init__(self, findings: ConditionFindings, comparison: Comparison) -> None:
        self.comparison, self.observed = comparison, comparison.observed
        self._variables = findings.variables
        self._prefix = "" if self.observed.row == "trial" else f"{self.observed.row}_"
        self._leading, self._digits = findings.leading(comparison), comparison.digits
        if len(pairs := comparison.pairs) and findings.planned.made.empty:
            named = differing_measures(pairs)[:MOST_NAMED]  # The summary names these.
            self._leading = list(dict.fromkeys([*self._leading, *named]))

    def table(
        self,
        name: str,
        caption: str,
        data: pd.DataFrame,
        headers: Sequence[str | tuple[str, str]],
        cells: Cells,
        note: str,
        rows: pd.DataFrame | None = None,
        key_columns: int = 1,
    ) -> Table:
        """Make a table whose file has `data`, and whose page shows `rows` or else `data`."""
        rows = data if rows is None else rows
        order = list(dict.fromkeys([*self._leading, *self._digits]))
        rows = rows.sort_values("measure", key=lambda names: names.map(order.index), kind="stable")
        sizes = rows["measure"].value_counts().reindex(self._leading, fill_value=0)
        count = int(sizes[sizes.cumsum() <= _MOST_OPEN_ROWS].sum())
        if len(rows) - count > _MOST_FOLDED_ROWS:
            rows, note = rows.iloc[: count + _MOST_FOLDED_ROWS], f"{note} The file has more rows."
        texts = [
            [self._variables[row.measure].label, *cells(row, self._digits[row.measure])]
            for row in rows.itertuples()
        ]
        shown, name = shown_table(texts, ["Measure", *headers]), self._prefix + name
        return Table(name, caption, data, shown, note, key_columns, count, key_columns > 0)

    def means(self, factor: str | None = None) -> Table:
        observed, conditions = self.observed, self.observed.conditions
        name, caption, keys, means = "means", "Means", [], self.comparison.means
        if factor:
            name = f"means_by_{self.file_name_of(factor)}"
            caption, keys = f"Means by {factor}", [factor]
            means = means_by_level(observed, factor)
        cell = ["measure", *(["level"] if factor else [])]
        known = means[means.groupby(cell)["n"].transform("sum") > 0]
        note = (
            "These are means of each participant's own mean, so n counts participants."
            if observed.is_group
            else f"These are means of this person's single {observed.row}s."
        )
        is_wide, statistics = len(conditions) <= _MOST_SIDE_BY_SIDE, ("Mean", "SD", "n")
        rows = {(*(getattr(x, name) for name in cell), x.condition): x for x in known.itertuples()}

        def cells(row: Any, digits: int) -> Iterator[str]:
            key = [getattr(row, name) for name in cell]
            yield from (*key[1:], *([] if is_wide else [row.condition]))
            for condition in conditions if is_wide else [row.condition]:
                stats = rows[*key, condition]
                yield from (decimal(stats.mean, digits), decimal(stats.sd, digits), str(stats.n))

        wide = [(condition, header) for condition in conditions for header in statistics]
        headers = [*keys, *(wide if is_wide else ("Condition", *statistics))]
        shown = known.drop_duplicates(cell) if is_wide else known
        key_columns = 0 if is_wide and not factor else 1 + len(keys)
        return self.table(name, caption, means, headers, cells, note, shown, key_columns)

    def file_name_of(self, factor: str) -> str:
        """Return a factor's name for a file name, or its number if the name is not safe there."""
        factors = list(dict.fromkeys([*self.observed.within, *self.observed.between, SESSION]))
        is_alone = [name.lower() for name in factors].count(factor.lower()) == 1
        is_plain = is_alone and re.fullmatch(r"[A-Za-z]\w{0,39}", factor, re.ASCII)
        return factor.lower() if is_plain else str(factors.index(factor) + 1)

    def pairs(self, data: pd.DataFrame) -> Table:
        """Make the table of differences. Its file has `data`, which may cover more than these."""

        def cells(row: Any, digits: int) -> list[str]:
            name = pair_name(row) + (" (planned)" if row.planned else "")
            return [name, *test_cells(row, digits), p_text(row.p_corrected)]

        note = (
            f"{_how_tested(self.observed)} Corrected: by Holm's method, for all unplanned pairs "
            "and measures together."
        )
        rows = self.comparison.pairs.dropna(subset="difference")
        if has_plan := rows["planned"].any():
            note += " A planned pair is corrected together with the other planned tests instead."
        headers = ("Conditions", *TEST_HEADERS, "Corrected p")
        caption = f"Differences: exploratory{', unless marked as planned' if has_plan else ''}"
        return self.table("contrasts", caption, data, headers, cells, note, rows)

    def anova(self) -> Iterator[Block]:
        anova, observed = self.comparison.anova, self.observed
        if anova.empty:
            if cell_count(observed) > MAX_CELLS:
                yield f"No analysis of variance is made: the factors have over {MAX_CELLS} cells."
            elif cell_count(observed) > 1:
                yield "No analysis of variance is made: some cell has too few values."
            return

        def cells(row: Any, _: int) -> list[str]:
            df = f_degrees(row.df_effect, row.df_error, row.epsilon)
            sizes = map(decimal, (row.F, row.epsilon, row.partial_eta_squared))
            return [row.model, str(row.n), row.effect, df, *sizes, p_text(row.p_value)]

        note = (
            "Type III tests. Effects within people have the Greenhouse–Geisser correction, ε."
            if observed.is_group
            else "Type III tests on this person's data, with the same units as the differences."
        )
        if (anova["model"] == MIXED_MODEL).any():
            note += " A measure with empty cells has a mixed model, with Satterthwaite's df."
        note += " The p-values are not corrected for the number of measures or effects."
        if untested := [x for x in self._leading if x not in set(anova["measure"])]:
            note += f" There were too few different values to test {listed(untested)}."
        headers = ("Model", "n", "Effect", "df", "F", "ε", "ηp²", "p")
        yield self.table("tests", "Analysis of variance", anova, headers, cells, note, None, 3)

    def by_factor(self, factor: str) -> Iterator[Table]:
        data = self.comparison.by_factor
        if len(self.observed.levels(factor)) > 1:
            yield self.means(factor)
        if data.empty or (data := data[data["factor"] == factor]).empty:
            return

        def cells(row: Any, digits: int) -> list[str]:
            level = f"{row.level} minus {row.less_level}" if row.less_level else row.level
            return [pair_name(row), level, *test_cells(row, digits)]

        note = "The p-values are not corrected."
        if factor in self.observed.between:
            note += " Two groups are compared by Welch's test, with Cohen's d."
        name = f"contrasts_by_{self.file_name_of(factor)}"
        headers = ("Conditions", factor, *TEST_HEADERS)
        rows = data.dropna(subset="difference")
        caption = f"Differences by {factor}: exploratory"
        yield self.table(name, caption, data, headers, cells, note, rows, 2)


def test_cells(row: Any, digits: int) -> list[str]:
    """Return a test's cells, in the order of `TEST_HEADERS`."""
    t = NOTHING if pd.isna(row.t) else f"{decimal(row.t)} ({degrees(row.df)})"
    difference, ends = signed(row.difference, digits), interval(row.ci_low, row.ci_high, digits)
    return [f"{row.n:.0f}", difference, ends, decimal(row.effect_size), t, p_text(row.p_value)]


def _how_tested(observed: Observations) -> str:
    if observed.is_group:
        return "Paired t-tests of each participant's means; the effect size is dz."
    units = observed.units
    return (
        f"For this person, each {units.kind} is one observation, compared within its "
        f"{units.stratum}; the effect size is Cohen's d of single values."
    )


def planned_table(findings: ConditionFindings) -> Table:
    tests = findings.planned.tests
    order = list(tests["measure"].unique())
    tests = tests.sort_values("measure", key=lambda x: x.map(order.index), kind="stable")
    rows, made, notes = [], findings.planned.made, []
    for row in tests.itertuples():
        digits = findings.comparison_of(row.measure).digits[row.measure] if row.n else 0
        label, cells = findings.variable(row.measure).label, test_cells(row, digits)
        rows.append([label, planned_name(row), *cells, p_text(row.p_corrected)])
    if len(made):
        notes.append(_how_tested(findings.comparison_of(made["measure"].iloc[0]).observed))
        if made["field"].any():
            notes.append("Two groups are compared by Welch's test, with Cohen's d.")
        notes.append("Corrected: by Holm's method.")
    if len(made) < len(tests):
        notes.append("A test without a p could not be made, but counts in the correction.")
    shown = shown_table(rows, ["Measure", "Contrast", *TEST_HEADERS, "Corrected p"])
    return Table("planned", "Planned tests", tests, shown, " ".join(notes), 1, has_headings=True)


def contrasts(findings: ConditionFindings, kinds: Sequence[str]) -> pd.DataFrame:
    tables = [x.pairs for kind, x in findings.comparisons.items() if kind in kinds and len(x.pairs)]
    return pd.concat(tables or [pd.DataFrame()]).reindex(columns=list(CONTRAST_COLUMNS))


def wide_means(findings: ConditionFindings, factors: Sequence[str] = ()) -> pd.DataFrame:
    """Return a row for each participant, with a column for each measure, condition and level."""
    trials = findings.trials
    people = trials.days[[PERSON, *trials.fields]].drop_duplicates(PERSON).set_index(PERSON)
    if comparison := findings.comparisons.get("trial"):
        observed, keys = comparison.observed, [CONDITION, *factors]
        means = observed.cell_means(keys)
        cells = pd.MultiIndex.from_product([observed.measures, *map(observed.levels, keys)])
        values = means.reshape(len(means), -1, means.shape[-1]).swapaxes(1, 2)
        names = ["_".join(cell) for cell in cells]
        wide = pd.DataFrame(values.reshape(len(means), -1), observed.levels(PERSON), names)
        people = pd.concat([people.loc[wide.index], wide], axis=1)
    return people.reset_index(names=PERSON)


def dictionary(findings: ConditionFindings) -> Table:
    rows = [(x.name, x.title, x.unit, x.definition) for x in findings.variables.values()]
    table = pd.DataFrame(rows, columns=["measure", "title", "unit", "definition"])
    shown = table.drop(columns="title").rename(columns=str.capitalize)
    caption = "Every measure, by its name in the files and in a protocol's [analysis]"
    return Table("measures", caption if rows else "", table, shown, key_columns=1, open_rows=0)
