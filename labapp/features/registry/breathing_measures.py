"""Measures of breathing."""

from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING

import numpy as np

from labapp.features.registry.course import add_course_statistics
from labapp.features.registry.measure import SIGNAL_UNIT, measure
from labapp.features.registry.measure_inputs import Values, Windows
from labapp.signals.spans import MIN_KNOWN_SHARE, held_totals
from labapp.study.scoring import Scoring

if TYPE_CHECKING:
    from labapp.signals.breathing import Breaths
    from labapp.signals.traces import Trace

BAND_HZ = (0.08, 0.8)
_MAX_BASELINE_BREATH_AGE_S = 20.0
_MIN_SPECTRUM_S = 10.0
_SPECTRUM_STEP_HZ = 0.002


def _during(breaths: "Breaths", windows: Windows, numbers: np.ndarray) -> Values:
    """Average one number per breath, weighting each breath by its time in the window."""
    total = partial(held_totals, breaths.spans_s, start_s=windows.start_s, end_s=windows.end_s)
    seconds = total(1.0)
    seconds = np.where(seconds > windows.duration_s / 3, seconds, np.nan)
    return Values.of(total(numbers) / seconds, f"no whole breath in the {windows.name}")


def _before(breaths: "Breaths", windows: Windows, numbers: np.ndarray) -> Values:
    """Return the number of the last whole breath before each window.

    A baseline of a few seconds is too short to hold a breath.
    """
    last = np.searchsorted(breaths.ends_s, windows.start_s)
    ended_s = np.append(np.nan, breaths.ends_s)[last]
    is_recent = windows.start_s - ended_s <= _MAX_BASELINE_BREATH_AGE_S
    is_recent &= breaths.trace.covers(ended_s, windows.start_s)
    numbers = np.where(is_recent, np.append(np.nan, numbers)[last], np.nan)
    return windows.baseline.values(numbers, "breathing")


@measure("breathing", "rate", "breaths/min", ("standard", "period"))
def rate(breaths: "Breaths", windows: Windows, _: Scoring) -> Values:
    """Mean breathing rate. Each breath is weighted by its time within the {stimulus}."""
    return _during(breaths, windows, 60 / breaths.periods_s)


@measure("breathing", "depth", SIGNAL_UNIT, ("standard", "period"))
def depth(breaths: "Breaths", windows: Windows, _: Scoring) -> Values:
    """Mean depth from peak to trough. Each breath is weighted by its time within the {stimulus}."""
    return _during(breaths, windows, breaths.depths)


@measure("breathing", "rate-change", "breaths/min")
def rate_change(breaths: "Breaths", windows: Windows, scoring: Scoring) -> Values:
    """Breathing rate during the {stimulus}, minus the rate of the last whole breath before it."""
    return rate(breaths, windows, scoring).less(rate_baseline(breaths, windows, scoring))


@measure("breathing", "depth-change", "log ratio")
def depth_change(breaths: "Breaths", windows: Windows, scoring: Scoring) -> Values:
    """Natural log of the mean depth during the {stimulus} divided by the depth of the last whole
    breath before it.
    """
    before = depth_baseline(breaths, windows, scoring)
    return depth(breaths, windows, scoring).log().less(before.log())


@measure("breathing", "rate-baseline", "breaths/min")
def rate_baseline(breaths: "Breaths", windows: Windows, _: Scoring) -> Values:
    """Rate of the last whole breath before the {stimulus}."""
    return _before(breaths, windows, 60 / breaths.periods_s)


@measure("breathing", "depth-baseline", SIGNAL_UNIT)
def depth_baseline(breaths: "Breaths", windows: Windows, _: Scoring) -> Values:
    """Depth of the last whole breath before the {stimulus}."""
    return _before(breaths, windows, breaths.depths)


_PEAK = "Frequency of the highest peak in the breathing spectrum, from {:g} to {:g} Hz."


@measure("breathing", "main-frequency", "Hz", ("paper",), definition=_PEAK.format(*BAND_HZ))
def main_frequency(breaths: "Breaths", windows: Windows, _: Scoring) -> Values:
    return windows.each(partial(_main_frequency_hz, breaths.trace))


def _main_frequency_hz(trace: "Trace", start_s: float, end_s: float) -> float:
    from scipy import signal

    part = trace.between(start_s, end_s)
    known = np.flatnonzero(np.isfinite(part))
    if len(known) < max(_MIN_SPECTRUM_S * trace.rate, MIN_KNOWN_SHARE * len(part), 2):
        return np.nan
    part = np.interp(np.arange(len(part)), known, part[known])
    padded = max(len(part), round(trace.rate / _SPECTRUM_STEP_HZ))
    hz, power = signal.periodogram(part, trace.rate, "hann", padded, detrend="linear")
    # Only a true peak counts: a belt that slips would put the maximum at the band's lower end.
    peaks = signal.find_peaks(power)[0]
    peaks = peaks[(hz[peaks] >= BAND_HZ[0]) & (hz[peaks] <= BAND_HZ[1])]
    return float(hz[peaks[power[peaks].argmax()]]) if len(peaks) else np.nan


_WAVE_STATISTICS = ("mean", "std", "slope", "range")
add_course_statistics(
    "breathing", "wave", SIGNAL_UNIT, "the breathing wave", attrgetter("trace"), _WAVE_STATISTICS
)
