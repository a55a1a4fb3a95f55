"""How effects and levels change across sessions, and how reliably they are measured."""

from collections.abc import Iterator
from typing import Any

from labapp.analysis.conditions.across_sessions import MIN_PEOPLE
from labapp.analysis.conditions.observations import SESSION
from labapp.report.conditions.condition_answer import pair_name
from labapp.report.conditions.tables import TEST_HEADERS, ComparisonTables, test_cells
from labapp.report.number_text import decimal, interval, p_text
from labapp.report.page_parts import Block

NO_RELIABILITY = (
    f"Reliability is not given: it is a correlation across people, and needs {MIN_PEOPLE} or more."
)


def trends(maker: ComparisonTables) -> Iterator[Block]:
    data = maker.comparison.trends
    if data.empty or data["p_value"].isna().all():
        return
    note = "The slope of a straight line over the sessions' numbers. " + (
        "Each participant's slope is one observation; the effect size is dz."
        if maker.observed.is_group
        else "Each of this person's sessions is one observation, so a test needs three."
    )
    yield maker.table(
        "session_trends",
        "Change from one session to the next: exploratory",
        data.rename(columns={"difference": "change_per_session"}),
        ("Of", "n", "Change", *TEST_HEADERS[2:], "Corrected p"),
        lambda row, digits: [pair_name(row), *test_cells(row, digits), p_text(row.p_corrected)],
        f"{note} Corrected: by Holm's method, for the trends of all measures.",
        data.dropna(subset="difference"),
    )


def reliability(maker: ComparisonTables) -> Iterator[Block]:
    data = maker.comparison.reliability
    if data.empty or (rows := data.dropna(subset=["split_half", "icc"], how="all")).empty:
        return
    has_retest = len(maker.observed.levels(SESSION)) > 1

    def cells(row: Any, _: int) -> list[str]:
        halves = [pair_name(row), decimal(row.split_half), f"{row.split_half_n:.0f}"]
        counts = decimal(row.icc_n, 0), decimal(row.icc_sessions, 0)
        ends = interval(row.icc_low, row.icc_high, 2)
        return [*halves, *((decimal(row.icc), ends, *counts) if has_retest else ())]

    headers: list[str | tuple[str, str]] = ["Of", ("Split-half", "r"), ("Split-half", "n")]
    note = (
        "How consistently a measure ranks people. Split-half: odd against even trials or blocks, "
        "stepped up by the Spearman–Brown formula where it is above 0."
    )
    if has_retest:
        headers += [("Test-retest", x) for x in ("ICC", "95% CI", "n", "Sessions")]
        note += " Test-retest: ICC(3,1), over the sessions and people that give most values."
    note += " An effect can be clear in the group and still rank people inconsistently."
    yield maker.table("reliability", "Reliability", data, headers, cells, note, rows)
