"""Measures of the heartbeats in an ECG or a pulse."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from labapp.features.registry.course import add_course_statistics
from labapp.features.registry.measure import SIGNAL_UNIT, measure
from labapp.features.registry.measure_inputs import Values, Windows
from labapp.roles import Family
from labapp.signals.spans import range_sums
from labapp.study.scoring import Scoring

if TYPE_CHECKING:
    from labapp.features.detections import Heart

HEARTS: tuple[Family, ...] = ("ecg", "pulse")
BANDS_HZ = {"hf": (0.15, 0.4), "lf": (0.04, 0.15)}
_PHASE_S = 3.0  # of the deceleration, and then of the acceleration
_STEP_S = 0.5
_MIN_INTERVALS = 5
_RATE = "plausible heart rate"
_heart_measure = partial(measure, HEARTS, transforms_key="heart_transforms")


def _half_seconds(
    heart: "Heart", windows: Windows, span_s: tuple[float, float] | None, phase: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the heart rate in half-second steps of `span_s`, or else of phase 0 or 1."""
    phase_s = np.minimum(_PHASE_S, windows.duration_s / 2)
    window = windows.part(span_s or (phase * phase_s, (phase + 1) * phase_s))
    return window.steps(heart.rate_bpm, _STEP_S)


def _plausible_s(heart: "Heart", start_s: float, end_s: float) -> np.ndarray:
    """Return the plausible intervals between two times, or NaNs if there are too few."""
    intervals = heart.intervals
    inside = slice(intervals.start_s.searchsorted(start_s), intervals.end_s.searchsorted(end_s))
    seconds = intervals.seconds[inside][intervals.plausible[inside]]
    return seconds if len(seconds) >= _MIN_INTERVALS else np.full(2, np.nan)


@measure(HEARTS, "rate", "beats/min", ("period",))
def rate(heart: "Heart", windows: Windows, _: Scoring) -> Values:
    """Heart rate, from the mean of the plausible beat intervals."""
    return windows.each(lambda *span_s: 60 / _plausible_s(heart, *span_s).mean(), _RATE)


@_heart_measure("rate-deceleration", "beats/min")
def deceleration(heart: "Heart", windows: Windows, scoring: Scoring) -> Values:
    """Lowest half-second heart rate from {deceleration}, minus the mean rate in the baseline.

    Slowing is negative.
    """
    rates_bpm, is_step = _half_seconds(heart, windows, scoring.heart_deceleration_s, 0)
    lowest = windows.values(np.where(is_step, rates_bpm, np.inf).min(axis=1), _RATE)
    return lowest.less(rate_baseline(heart, windows, scoring))


@_heart_measure("rate-acceleration", "beats/min")
def acceleration(heart: "Heart", windows: Windows, scoring: Scoring) -> Values:
    """Highest half-second heart rate from {acceleration}, minus the mean rate in the baseline."""
    rates_bpm, is_step = _half_seconds(heart, windows, scoring.heart_acceleration_s, 1)
    highest = windows.values(np.where(is_step, rates_bpm, -np.inf).max(axis=1), _RATE)
    return highest.less(rate_baseline(heart, windows, scoring))


@_heart_measure("rate-change", "beats/min")
def rate_change(heart: "Heart", windows: Windows, scoring: Scoring) -> Values:
    """Mean heart rate during {heart_window}, minus that in the baseline."""
    return rate_mean(heart, windows, scoring).less(rate_baseline(heart, windows, scoring))


@_heart_measure("rmssd", "ms", ("standard", "period"), scale="level")
def rmssd(heart: "Heart", windows: Windows, _: Scoring) -> Values:
    """Root mean square of the differences between successive plausible beat intervals that end
    during the {stimulus}.
    """
    intervals = heart.intervals
    steps_s = np.diff(np.where(intervals.plausible, intervals.seconds, np.nan), append=np.nan)
    first, last = np.searchsorted(intervals.end_s, (windows.start_s, windows.end_s))
    last = np.maximum(last - 1, 0)
    counts = range_sums(np.isfinite(steps_s), first, last)
    mean_squares = range_sums(np.nan_to_num(steps_s) ** 2, first, last) / np.maximum(counts, 1)
    values = windows.values(1000 * np.sqrt(mean_squares))
    return values.unless(counts < 2, "fewer than three plausible beat intervals in a row")


@_heart_measure("rate-mean", "beats/min", scale="level")
def rate_mean(heart: "Heart", windows: Windows, scoring: Scoring) -> Values:
    """Mean heart rate during {heart_window}."""
    return windows.part(scoring.heart_window_s).mean(heart.rate_bpm, _RATE)


@_heart_measure("rate-baseline", "beats/min", scale="level")
def rate_baseline(heart: "Heart", windows: Windows, _: Scoring) -> Values:
    """Mean heart rate in the baseline."""
    return windows.baseline.mean(heart.rate_bpm, _RATE)


@measure(HEARTS, "sdnn", "ms", ("period",))
def sdnn(heart: "Heart", windows: Windows, _: Scoring) -> Values:
    """Standard deviation of the plausible beat intervals."""
    return windows.each(lambda *span_s: 1000 * _plausible_s(heart, *span_s).std(ddof=1), _RATE)


def _ln_power(band_hz: tuple[float, float], heart: "Heart", windows: Windows, _: Scoring) -> Values:
    from labapp.signals.variability import band_power

    spans_s = zip(windows.start_s.tolist(), windows.end_s.tolist(), strict=True)
    powers = [band_power(heart.intervals, *span_s, band_hz) for span_s in spans_s]
    reasons = np.array([power.why_missing for power in powers], object)
    return Values(np.array([power.ms2 for power in powers]), reasons).log()


for _band, _hz in BANDS_HZ.items():
    _definition = "Natural log of the beat intervals' power from {:g} to {:g} Hz.".format(*_hz)
    _register = measure(HEARTS, f"ln-{_band}", "ln(ms²)", ("period",), definition=_definition)
    _register(partial(_ln_power, _hz))


def _share_of_beats(heart: "Heart", windows: Windows, times_s: np.ndarray) -> Values:
    ends_s = windows.start_s, windows.end_s
    counts, beats = (
        np.diff(np.searchsorted(sorted_s, ends_s), axis=0)[0]
        for sorted_s in (np.sort(times_s), heart.intervals.end_s)
    )
    return Values.of(counts / np.where(beats > 0, beats, np.nan), "no beats")


@measure(HEARTS, "corrected-share", "share", ("period",))
def corrected_share(heart: "Heart", windows: Windows, _: Scoring) -> Values:
    """Number of beats that a reviewer added, moved or deleted, as a share of all beats."""
    return _share_of_beats(heart, windows, np.array(heart.edited_s))


@measure(HEARTS, "left-out-share", "share", ("period",))
def left_out_share(heart: "Heart", windows: Windows, _: Scoring) -> Values:
    """Share of the beat intervals that were left out as implausible or flagged."""
    return _share_of_beats(heart, windows, heart.intervals.end_s[~heart.intervals.plausible])


@measure("pulse", "wave-mean", SIGNAL_UNIT, ("paper",))
def wave_mean(heart: "Heart", windows: Windows, _: Scoring) -> Values:
    """Mean of the pulse wave."""
    assert heart.wave
    return windows.mean(heart.wave)


@measure("pulse", "wave-std", SIGNAL_UNIT, ("paper",))
def wave_std(heart: "Heart", windows: Windows, _: Scoring) -> Values:
    """Standard deviation of the pulse wave."""
    wave = heart.wave
    assert wave

    def deviation(start_s: float, end_s: float) -> float:
        part = wave.between(start_s, end_s)
        return part.std() if len(part) else np.nan

    return windows.each(deviation)


add_course_statistics(
    HEARTS, "rate", "beats/min", "heart rate", lambda heart: heart.rate_bpm, ("std", "slope")
)
