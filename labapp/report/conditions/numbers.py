"""A test's numbers as a paper gives them."""

import math
from typing import Any

from labapp.report.number_text import NOTHING, decimal, p_text


def signed(value: float, digits: int) -> str:
    return NOTHING if math.isnan(value) else f"{value:+z.{digits}f}".replace("-", "−")


def interval(low: float, high: float, digits: int) -> str:
    return NOTHING if math.isnan(low) else f"{decimal(low, digits)} to {decimal(high, digits)}"


def degrees(df: float) -> str:
    return decimal(df, 2).rstrip("0").rstrip(".")


def p_equals(p_value: float) -> str:
    text = p_text(p_value)
    return f"p\u00a0<\u00a0{text[1:]}" if text.startswith("<") else f"p\u00a0=\u00a0{text}"


def pair_name(row: Any) -> str:
    """Of a row with `condition_a` and `condition_b`. Without the second, it is a level."""
    return f"{row.condition_a} less {row.condition_b}" if row.condition_b else "mean level"


def test_cells(row: Any, digits: int) -> list[str]:
    """For `TEST_HEADERS`."""
    t = NOTHING if math.isnan(row.t) else f"{decimal(row.t)} ({degrees(row.df)})"
    difference, ends = signed(row.difference, digits), interval(row.ci_low, row.ci_high, digits)
    return [f"{row.n:.0f}", difference, ends, decimal(row.effect_size), t, p_text(row.p_value)]


TEST_HEADERS = ("n", "Difference", "95% CI", "Effect size", "t (df)", "p")
