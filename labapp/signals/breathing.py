"""Finds breaths. A breath runs from one peak of the breathing signal to the next."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage, signal

from labapp.signals.traces import Trace, averaged, butterworth, smoothed, unbroken_stretches

CUTOFF_HZ = 2.0
MAX_PERIOD_S = 30.0
_WORK_HZ = 20
_DRIFT_HZ = 0.04
_CONTEXT_S = 40.0
_SWAY_HZ = 0.1
_PACE_CONTEXT_S = 15.0
_BAND_EDGES_HZ = (1.0, 0.6)
_CLEAR_OF_EDGE = 0.75  # Breaths near an edge would be weakened, and the quickest lost.
# A fast band is ripple if it holds under the first share of the signal, and breathing if it
# holds over the second.
_RIPPLE_SHARE = (0.7, 0.85)
_PEAK_REACH_S = 0.2
# A sine's median distance from its mean is 0.35 of its depth, so this is 0.3 of a breath.
_SWING_PER_DEVIATION = 0.85
_LOWEST_DEVIATION_SHARE = 0.3  # of the usual deviation in the whole stretch
_JOLT_SHARE_OF_PERIOD = 0.5


@dataclass(frozen=True)
class Breaths:
    """The smoothed signal, and the start, end and depth of each breath. No breath spans a gap."""

    trace: Trace
    starts_s: np.ndarray
    ends_s: np.ndarray
    depths: np.ndarray

    @property
    def periods_s(self) -> np.ndarray:
        return self.ends_s - self.starts_s

    @property
    def spans_s(self) -> np.ndarray:
        return np.column_stack([self.starts_s, self.ends_s])


def detect_breaths(samples: np.ndarray, rate: float) -> Breaths:
    """Find the breaths at any pace, as swings that are large compared with those around them."""
    trace = smoothed(averaged(samples, rate, _WORK_HZ), CUTOFF_HZ, order=4)
    peak_pairs, waves = [np.empty((0, 2), dtype=int)], np.zeros(len(trace.values))
    if trace.rate > 10 * _DRIFT_HZ:
        for stretch in unbroken_stretches(trace.values, max(4, round(2 * trace.rate))):
            waves[stretch], peaks = _wave_and_peaks(trace.values[stretch], trace.rate)
            peak_pairs.append(stretch.start + np.column_stack([peaks[:-1], peaks[1:]]))
    starts, ends = np.concatenate(peak_pairs).T
    # The depth comes from the signal itself, since smoothing lowers a peak.
    heights = ndimage.maximum_filter1d(trace.values, 2 * round(_PEAK_REACH_S * trace.rate) + 1)
    troughs = [trace.values[a:b].min() for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
    depths = (heights[starts] + heights[ends]) / 2 - troughs
    kept = (depths > 0) & (ends - starts <= MAX_PERIOD_S * trace.rate)
    wave = replace(trace, values=waves)
    starts_s, ends_s = _peak_times_s(wave, starts[kept]), _peak_times_s(wave, ends[kept])
    return Breaths(trace, starts_s, ends_s, depths[kept])


def _wave_and_peaks(values: np.ndarray, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """Return a gapless stretch without its drift and ripple, and the indices of its peaks."""
    padding = min(len(values) - 1, round(_CONTEXT_S * rate))

    def above(series: np.ndarray, cutoff_hz: float) -> np.ndarray:
        sections = butterworth(2, cutoff_hz, "highpass", rate)
        return signal.sosfiltfilt(sections, series, padtype="even", padlen=padding)

    centred = above(values - values[0], _DRIFT_HZ)
    wave = _without_ripple(centred, above(centred, _SWAY_HZ), rate)
    deviation = ndimage.median_filter(np.abs(wave), min(padding, len(values)), mode="reflect")
    # The floor keeps the heartbeat's ripple from counting while the breath is held.
    floor = max(_LOWEST_DEVIATION_SHARE * np.median(deviation), 1e-9 * np.abs(values).max())
    turns = _turning_points(wave, _SWING_PER_DEVIATION * np.maximum(deviation, floor))
    return wave, _without_jolts(turns[::2], wave)


def _without_ripple(values: np.ndarray, without_sway: np.ndarray, rate: float) -> np.ndarray:
    """Remove each fast frequency band wherever the breaths lie in the slower bands.

    The heartbeat shakes the chest too, in shallow breathing nearly as much as a breath does.
    """
    size = max(round(_PACE_CONTEXT_S * rate), 1)

    def spread(series: np.ndarray) -> np.ndarray:
        return ndimage.uniform_filter1d(np.abs(series), size)

    total, wave, faster = spread(without_sway), values.copy(), values
    for cutoff_hz in _BAND_EDGES_HZ:
        slower = smoothed(Trace(values, rate), cutoff_hz, order=4).values
        well_below = smoothed(Trace(values, rate), _CLEAR_OF_EDGE * cutoff_hz, order=4).values
        if np.isnan(well_below).any():  # The stretch is too short for this filter.
            break
        share = spread(values - well_below) / np.maximum(total, 1e-300)
        wave -= (faster - slower) * np.interp(share, _RIPPLE_SHARE, (1, 0))
        faster = slower
    return wave


def _without_jolts(peaks: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Drop the lower of two peaks that are far too close, where a movement has split a breath."""
    if len(peaks) < 4:
        return peaks
    periods = np.diff(peaks)
    usual = ndimage.median_filter(periods, 9, mode="mirror")
    close = np.flatnonzero(periods < _JOLT_SHARE_OF_PERIOD * usual)
    return np.delete(peaks, close + (values[peaks[close]] > values[peaks[close + 1]]))


def _turning_points(values: np.ndarray, min_swing: np.ndarray) -> np.ndarray:
    """Return the indices of alternating peaks and troughs, starting with a peak.

    A turn counts once the signal has moved away from it by more than `min_swing`.
    """
    bends = np.flatnonzero(np.diff(np.diff(values) > 0)) + 1
    candidates = np.concatenate([[0], bends, [len(values) - 1]])
    heights, swings = values[candidates].tolist(), min_swing[candidates].tolist()
    turns = []
    best, direction = 0, -1
    for index, height in enumerate(heights):
        gain = direction * (height - heights[best])
        if gain > 0:
            best = index
        elif -gain > swings[best]:
            turns.append(best)
            best, direction = index, -direction
    # The first turn is a trough, which only proves that the first peak was reached by a rise.
    return candidates[turns[1:]]


def _peak_times_s(trace: Trace, peaks: np.ndarray) -> np.ndarray:
    """Time each peak by a parabola through three values, because belts are often sampled slowly."""
    left, top, right = (trace.values[peaks + step] for step in (-1, 0, 1))
    bend = np.minimum(left - 2 * top + right, -np.finfo(float).eps * np.abs(top) - 1e-300)
    return trace.start_s + (peaks + ((left - right) / (2 * bend)).clip(-0.5, 0.5)) / trace.rate
