"""Computes the spectrum of heart-rate variability, from plausible intervals only."""

import math
from typing import NamedTuple

import numpy as np
from scipy import interpolate, signal

from labapp.signals.beats import Intervals
from labapp.signals.traces import unbroken_stretches

MIN_CYCLES = 10
MIN_PLAUSIBLE_SHARE = 0.9
_LONGEST_BRIDGE_S = 5.0
_RESAMPLED_HZ = 4.0
_SEGMENT_S = 120


class BandPower(NamedTuple):
    """The power in a band. If it cannot be measured, `ms2` is NaN and `why_missing` says why."""

    ms2: float
    why_missing: str = ""


def band_power(
    intervals: Intervals, start_s: float, end_s: float, band_hz: tuple[float, float]
) -> BandPower:
    """Measure the power of the beat intervals in a band, between `start_s` and `end_s`.

    The result is the mean over the unbroken parts that hold ten of the band's slowest cycles. A gap
    breaks a part, and so do five seconds without a plausible interval.
    """
    inside = slice(*np.searchsorted(intervals.end_s, (start_s, end_s)))
    ends_s, seconds = intervals.end_s[inside], intervals.seconds[inside]
    is_plausible = intervals.plausible[inside] & (intervals.start_s[inside] >= start_s)
    needed_s, powers, lengths_s = MIN_CYCLES / band_hz[0], [], []
    why_missing = f"needs {needed_s:.0f} s of unbroken beats"
    for stretch in unbroken_stretches(seconds):
        kept = stretch.start + np.flatnonzero(is_plausible[stretch])
        bridges_s = np.diff(ends_s[kept]) - seconds[kept[1:]]
        for part in np.split(kept, np.flatnonzero(bridges_s > _LONGEST_BRIDGE_S) + 1):
            if not len(part) or (length_s := np.ptp(ends_s[part])) < needed_s:
                continue
            if len(part) < MIN_PLAUSIBLE_SHARE * (np.ptp(part) + 1):
                why_missing = "over a tenth of the beat intervals are implausible"
                continue
            powers.append(_power_ms2(ends_s[part], 1000 * seconds[part], band_hz))
            lengths_s.append(length_s)
    if not powers:
        return BandPower(math.nan, why_missing)
    return BandPower(float(np.average(powers, weights=lengths_s)))


def _power_ms2(times_s: np.ndarray, lengths_ms: np.ndarray, band_hz: tuple[float, float]) -> float:
    even_s = np.arange(times_s[0], times_s[-1], 1 / _RESAMPLED_HZ)
    series = interpolate.CubicSpline(times_s, lengths_ms)(even_s)
    segment = min(len(series), round(_SEGMENT_S * _RESAMPLED_HZ))
    # Welch's method, with segments that overlap by half or more and end with the series.
    count = 1 + math.ceil(2 * (len(series) - segment) / segment)
    starts = np.linspace(0, len(series) - segment, count).astype(int)
    segments = signal.detrend(series[starts[:, None] + np.arange(segment)])
    hz, densities = signal.periodogram(segments, _RESAMPLED_HZ, "hann", detrend=False)
    density = densities.mean(axis=0)
    return float(density[(hz >= band_hz[0]) & (hz < band_hz[1])].sum() * hz[1])
