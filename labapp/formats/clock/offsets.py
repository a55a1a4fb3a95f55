"""Bringing a remote device's time stamps onto the recorder's clock."""

from collections.abc import Sequence

import numpy as np

# Offsets drift by microseconds between measurements. A larger step is a clock that was reset.
RESET_STEP_S = 1.0


def corrected_stamps(
    stamps_s: np.ndarray, indices: np.ndarray, offsets: Sequence[tuple[int, float, float]]
) -> np.ndarray:
    """Add the clock offset to each stamp, from a line fitted to the measured offsets.

    Each reset of the remote clock starts a new line. Each of the `offsets`, in file order, holds
    the number of samples stored before it, the remote time and the offset.
    """
    measured = np.array(offsets, dtype=float).reshape(-1, 3)
    measured = measured[np.isfinite(measured).all(axis=1)]
    if not len(measured) or not len(stamps_s):
        return stamps_s
    samples_before, times_s, offsets_s = measured.T
    resets = np.flatnonzero(np.abs(np.diff(offsets_s)) > RESET_STEP_S) + 1
    if not len(resets):
        return stamps_s + _robust_line(times_s, offsets_s, stamps_s)

    # A stamp belongs with whichever neighbouring measurement was made on the same clock.
    after = np.searchsorted(samples_before, indices, side="right")
    earlier, later = np.maximum(after - 1, 0), np.minimum(after, len(times_s) - 1)
    nearer_later = np.abs(times_s[later] - stamps_s) < np.abs(times_s[earlier] - stamps_s)
    era_of_stamp = np.searchsorted(resets, np.where(nearer_later, later, earlier), side="right")
    corrected_s = stamps_s.copy()
    for era, rows in enumerate(np.split(np.arange(len(times_s)), resets)):
        in_era = era_of_stamp == era
        corrected_s[in_era] += _robust_line(times_s[rows], offsets_s[rows], stamps_s[in_era])
    return corrected_s


def _robust_line(times_s: np.ndarray, offsets_s: np.ndarray, at_s: np.ndarray) -> np.ndarray:
    """Return the offsets at `at_s`, on a line that outliers do not move.

    Its slope is the median of the slopes between measurements half the series apart.
    """
    half = len(times_s) // 2
    spans_s = times_s[half : 2 * half] - times_s[:half]
    rises_s = offsets_s[half : 2 * half] - offsets_s[:half]
    apart = spans_s > 1
    slope = np.median(rises_s[apart] / spans_s[apart]) if apart.any() else 0.0
    return np.median(offsets_s - slope * (times_s - times_s[0])) + slope * (at_s - times_s[0])
