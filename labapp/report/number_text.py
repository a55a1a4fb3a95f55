"""Numbers as a report says them."""

import math
from collections.abc import Iterable

NOTHING = "–"
FIGURE_SPACE = "\u2007"  # as wide as a digit


def percent(share: float, digits: int = 0) -> str:
    return NOTHING if math.isnan(share) else f"{share:.{digits}%}"


def decimal(value: float, digits: int = 2) -> str:
    return NOTHING if math.isnan(value) else f"{value:z.{digits}f}".replace("-", "−")


def p_text(p_value: float) -> str:
    return "<0.001" if p_value < 0.001 else decimal(p_value, 3)


def star(is_significant: bool) -> str:
    """A star or a space, so that the digits of a column stay in line."""
    return "*" if is_significant else FIGURE_SPACE


def span(values: Iterable[float], digits: int = 0) -> str:
    """One value if all are the same, or else "lowest to highest"."""
    texts = [f"{value:.{digits}f}" for value in sorted(values)]
    return texts[0] if texts[0] == texts[-1] else f"{texts[0]} to {texts[-1]}"
