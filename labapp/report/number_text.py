"""Formatting numbers for a report. NaN becomes a dash."""

import math
from collections.abc import Iterable

NOTHING = "–"
FIGURE_SPACE = "\u2007"  # as wide as a digit
_SMALLEST_P = 0.001


def percent(share: float, digits: int = 0) -> str:
    return NOTHING if math.isnan(share) else f"{share:.{digits}%}"


def decimal(value: float, digits: int = 2) -> str:
    return NOTHING if math.isnan(value) else f"{value:z.{digits}f}".replace("-", "−")


def p_text(p_value: float) -> str:
    return f"<{_SMALLEST_P}" if p_value < _SMALLEST_P else decimal(p_value, 3)


def p_equals(p_value: float) -> str:
    """Return "p = 0.012" or "p < 0.001", with spaces that do not break."""
    sign = "<" if p_value < _SMALLEST_P else "="
    return f"p\u00a0{sign}\u00a0{decimal(max(p_value, _SMALLEST_P), 3)}"


def signed(value: float, digits: int) -> str:
    return NOTHING if math.isnan(value) else f"{value:+z.{digits}f}".replace("-", "−")


def interval(low: float, high: float, digits: int) -> str:
    return NOTHING if math.isnan(low) else f"{decimal(low, digits)} to {decimal(high, digits)}"


def degrees(df: float) -> str:
    """Return degrees of freedom with up to two decimals."""
    return decimal(df, 2).rstrip("0").rstrip(".")


def f_degrees(df_effect: float, df_error: float, epsilon: float) -> str:
    """Return an F-test's two degrees of freedom, multiplied by `epsilon` unless that is NaN."""
    share = 1 if math.isnan(epsilon) else epsilon
    return f"{degrees(share * df_effect)}, {degrees(share * df_error)}"


def star(is_significant: bool) -> str:
    """Return a star, or a space of the same width, so that a column's digits stay in line."""
    return "*" if is_significant else FIGURE_SPACE


def span(values: Iterable[float], digits: int = 0) -> str:
    """Return "lowest to highest", or a single value if those look the same."""
    texts = [f"{value:.{digits}f}" for value in sorted(values)]
    return texts[0] if texts[0] == texts[-1] else f"{texts[0]} to {texts[-1]}"
