"""The toolbox's features of skin conductance, EMG and breathing. All start with a low-pass."""

import math

import numpy as np
from scipy import signal

from labapp.features.aubt.series_statistics import (
    band_shares,
    describe,
    local_maxima,
    round_half_up,
)
from labapp.features.picture_dictionary import (
    BREATHING_SERIES,
    DIFFERENCED_SERIES,
    WITH_EXTREMA,
    WITH_MAXIMA,
)
from labapp.signals.traces import butterworth

_SKIN_CUTOFF_HZ, _MUSCLE_CUTOFF_HZ, _BREATHING_CUTOFF_HZ = 0.3, 0.4, 0.45
_MUSCLE_CLIP_SHARES = (0.03, 0.97)
_BREATHING_BAND_HZ = 0.1


def skin_features(samples: np.ndarray, rate: float) -> dict[str, float]:
    level = _low_pass(samples, _SKIN_CUTOFF_HZ, rate)
    minima = local_maxima(-level)
    phasic = np.zeros_like(level)
    if len(minima) > 1:
        between = np.arange(minima[0], minima[-1] + 1)
        phasic[between] = level[between] - np.interp(between, minima, level[minima])
    values = _with_differences(DIFFERENCED_SERIES, phasic, WITH_EXTREMA, len(samples))
    # These are 0 by construction. Their rounding noise could otherwise be ranked as a feature.
    return values | {"1Diff-mean": 0.0, "2Diff-mean": 0.0}


def muscle_features(samples: np.ndarray, rate: float) -> dict[str, float]:
    ordered = np.sort(samples)
    ranks = (max(round_half_up(share * len(samples)), 1) for share in _MUSCLE_CLIP_SHARES)
    low, high = (ordered[rank - 1] for rank in ranks)
    if low == high:
        return {}
    slow = _low_pass(samples.clip(low, high), _MUSCLE_CUTOFF_HZ, rate)
    scores = (slow - slow.mean()) / slow.std(ddof=1)
    values = _with_differences(DIFFERENCED_SERIES, scores, WITH_EXTREMA, len(samples))
    return values | {"mean": 0.0, "std": 1.0}


def breathing_features(samples: np.ndarray, rate: float) -> dict[str, float]:
    length = len(samples)
    # A measured rate is slightly off its nominal value, which must not move a bin or add a second.
    duration_s = round(length / rate, 2)
    each_second = np.round(np.arange(math.ceil(duration_s)) * rate).astype(int)
    wave = _low_pass(samples, _BREATHING_CUTOFF_HZ, rate)
    steps = np.diff(wave)
    signal_stems, pulse_stems, slope_stems = BREATHING_SERIES
    values = band_shares("", wave, _BREATHING_BAND_HZ * duration_s)
    for stem, series in zip(signal_stems, (wave, steps, np.diff(steps)), strict=True):
        values |= describe(stem, series, WITH_MAXIMA, length)

    peaks = local_maxima(wave)
    if len(peaks) > 1:
        current = np.searchsorted(peaks[1:-1], each_second, side="right")
        pulse_hz = rate / np.diff(peaks)[current]
        values |= _with_differences(pulse_stems, pulse_hz, WITH_MAXIMA, length)

    slopes = np.abs(_padded_difference(wave))
    steepest = local_maxima(slopes)
    if len(steepest):
        nearest = np.searchsorted((steepest[:-1] + steepest[1:]) / 2, each_second)
        values |= _with_differences(slope_stems, slopes[steepest[nearest]], WITH_MAXIMA, length)
    return values


def _low_pass(samples: np.ndarray, cutoff_hz: float, rate: float) -> np.ndarray:
    # Starting in the steady state is the same on paper, but its rounding adds a false minimum.
    sections = butterworth(3, cutoff_hz, "lowpass", rate)
    return signal.sosfilt(sections, samples - samples[0]) + samples[0]


def _padded_difference(values: np.ndarray) -> np.ndarray:
    steps = values[1:] - values[:-1]
    return np.concatenate([steps[:1], steps])


def _with_differences(
    stems: tuple[str, ...], series: np.ndarray, wanted: tuple[str, ...], window_length: int
) -> dict[str, float]:
    first = _padded_difference(series)
    values: dict[str, float] = {}
    for stem, numbers in zip(stems, (series, first, _padded_difference(first)), strict=True):
        values |= describe(stem, numbers, wanted, window_length)
    return values
