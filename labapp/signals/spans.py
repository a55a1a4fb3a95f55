"""Sums over many stretches of time at once. Imports no SciPy, so cached tables open quickly."""

import numpy as np

MIN_KNOWN_SHARE = 0.75
"""How much of a stretch must have been recorded for a mean over it to count."""


def range_sums(values: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Return the sum of `values[first:last]` for each pair of indices inside `values`."""
    if not first.size:
        return np.zeros(first.shape)
    # Each range is summed by itself, so that one huge artefact spoils no other's digits.
    ends = np.stack([first, last], axis=-1).ravel()
    padded = np.zeros(len(values) + 1)
    padded[:-1] = values
    return np.where(last > first, np.add.reduceat(padded, ends)[::2].reshape(first.shape), 0)


def held_totals(
    spans_s: np.ndarray, values: np.ndarray | float, start_s: np.ndarray, end_s: np.ndarray
) -> np.ndarray:
    """Integrate a step function from each start to its end.

    The function has one of `values` during each span, and is 0 between spans. `spans_s` has rows of
    start and end, in order and without overlap.
    """
    if not len(spans_s):
        return np.zeros(np.shape(start_s))
    totals = np.cumsum(values * (spans_s[:, 1] - spans_s[:, 0]))
    knots_s, at_knots = spans_s.ravel(), np.append(0, np.repeat(totals, 2)[:-1])
    return np.interp(end_s, knots_s, at_knots) - np.interp(start_s, knots_s, at_knots)


def merged(spans_s: np.ndarray) -> np.ndarray:
    """Sort rows of start and end, and join those that overlap."""
    spans_s = np.reshape(spans_s, (-1, 2))
    starts_s, ends_s = spans_s[spans_s[:, 0].argsort()].T
    ends_s = np.maximum.accumulate(ends_s)
    is_first = starts_s > np.append(-np.inf, ends_s[:-1])
    return np.column_stack([starts_s[is_first], ends_s[np.roll(is_first, -1)]])


def touches(spans_s: np.ndarray, start_s: np.ndarray, end_s: np.ndarray) -> np.ndarray:
    """Whether the stretch from each start to its end overlaps any of the spans."""
    return held_totals(merged(spans_s), 1.0, start_s, end_s) > 1e-6  # not just rounding
