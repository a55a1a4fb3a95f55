"""A test's numbers as a paper gives them."""

import math
from typing import Any

from labapp.report.number_text import NOTHING, decimal, p_text, signed


def interval(low: float, high: float, digits: int) -> str:
    return NOTHING if math.isnan(low) else f"{decimal(low, digits)} to {decimal(high, digits)}"


def degrees(df: float) -> str:
    return decimal(df, 2).rstrip("0").rstrip(".")


def pair_name(row: Any) -> str:
    """Name the contrast of a row with `condition_a` and `condition_b`."""
    return f"{row.condition_a} minus {row.condition_b}" if row.condition_b else "mean level"


def test_cells(row: Any, digits: int) -> list[str]:
    """Return a test's cells, in the order of `TEST_HEADERS`."""
    t = NOTHING if math.isnan(row.t) else f"{decimal(row.t)} ({degrees(row.df)})"
    difference, ends = signed(row.difference, digits), interval(row.ci_low, row.ci_high, digits)
    return [f"{row.n:.0f}", difference, ends, decimal(row.effect_size), t, p_text(row.p_value)]


TEST_HEADERS = ("n", "Difference", "95% CI", "Effect size", "t (df)", "p")
