"""Finds the level of skin conductance, its noise, and the rises that may be responses."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
from scipy import ndimage, signal

from labapp.roles import STORED_UNITS
from labapp.signals.jumps import JUMP_S, jump_sizes
from labapp.signals.skin_responses import RISE_TIME_S, Responses, responses_of
from labapp.signals.traces import (
    MEDIAN_DEVIATION_PER_SD,
    Trace,
    averaged,
    blocks_of,
    smoothed,
    unbroken_stretches,
)

CUTOFF_HZ = 1.5
LOWEST_CUTOFF_HZ = 0.4
"""The lowest cutoff that a noisy recording is smoothed with."""
_SHARPER = 2.7  # Bursts are found at the cutoff, and measured at this many times that.
_SPREAD_CYCLES = 0.13  # How far smoothing moves an onset forwards, in cycles of its cutoff.
_WORK_HZ = 20
_USUAL_LEVEL_US = 10
_SMALLEST_US_PER_S = 0.005
_SMALLEST_JUMP_US = 0.02
_WANTED_VISIBLE_US = 0.01
# Limits that noise alone stays under, as multiples of the noise per root Hz at a cutoff of 1 Hz.
_NOISE_IN_LEVEL, _NOISE_IN_SLOPE, _NOISE_IN_JUMPS = 7, 25, 8
_USUAL_CLIMB_S = 0.6  # A response's amplitude over its steepest slope.
_NOISE_RATE_HZ = 5.0
_NOISE_BLOCK_S = 5.0


@dataclass(frozen=True)
class SkinConductance:
    """The smoothed level and all its bursts, from which `responses` takes those large enough.

    A burst is a stretch in which the slope rises to a peak and falls again.
    """

    level: Trace
    shape: Trace
    """The level, smoothed as little as its noise allows. Amplitudes are read from this."""
    slope: Trace
    """The slope of `shape` per second, delayed by as much as smoothing brings an onset forward."""
    visible: Trace
    """The smallest response that can be seen in the noise, at each time."""
    one_us: float
    """The size of 1 µS in the signal's unit. It is an estimate if that unit is arbitrary."""
    bursts: np.ndarray
    """A row of indices for each burst: its start, its steepest point and its peak."""
    jumps: np.ndarray
    """The largest jump in each burst."""
    deleted_s: tuple[float, ...] = ()
    """The feet of the responses that a reviewer deleted."""
    drawn_s: tuple[tuple[float, float], ...] = ()
    """The foot and peak of each response that a reviewer drew."""
    _by_threshold: dict[float, Responses] = field(default_factory=dict, init=False, compare=False)

    def responses(self, threshold_us: float) -> Responses:
        """Return the responses of at least `threshold_us`, with the reviewer's corrections."""
        if threshold_us not in self._by_threshold:
            self._by_threshold[threshold_us] = responses_of(self, threshold_us * self.one_us)
        return self._by_threshold[threshold_us]


def detect_skin_responses(samples: np.ndarray, rate: float, unit: str) -> SkinConductance:
    """Find each burst of slope, so that a response on the rise of another counts separately."""
    raw = averaged(samples, rate, _WORK_HZ)
    level = smoothed(raw, CUTOFF_HZ, order=2)
    one_us, noise = _one_us(level, unit), _noise_per_root_hz(raw)
    # The noise in the slope grows with the cutoff to the power of 1.5.
    usual = _USUAL_CLIMB_S * _NOISE_IN_SLOPE * max(float(np.median(noise.values)), 1e-9 * one_us)
    cutoff_hz = (_WANTED_VISIBLE_US * one_us / usual) ** (2 / 3)
    cutoff_hz = min(max(cutoff_hz, LOWEST_CUTOFF_HZ), CUTOFF_HZ)
    smooth = level if cutoff_hz == CUTOFF_HZ else smoothed(raw, cutoff_hz, order=2)
    in_level, in_slope = _NOISE_IN_LEVEL * cutoff_hz**0.5, _NOISE_IN_SLOPE * cutoff_hz**1.5
    visible = replace(noise, values=noise.values * max(in_level, _USUAL_CLIMB_S * in_slope))
    least_slope = np.maximum(_SMALLEST_US_PER_S * one_us, in_slope * noise.at(raw.times_s))
    rows, slope = [np.empty((0, 3), int)], np.full(len(raw.values), np.nan)
    shape = smoothed(raw, _SHARPER * cutoff_hz, order=2)
    for part in unbroken_stretches(smooth.values, 4):
        rows.append(part.start + _bursts(smooth.values[part], raw.rate, least_slope[part]))
        slope[part] = np.gradient(shape.values[part]) * raw.rate
    bursts = np.concatenate(rows)
    jumps = _jumps_at(raw, noise, one_us, bursts)
    spread_s = _SPREAD_CYCLES / (_SHARPER * cutoff_hz)
    slopes = Trace(slope, raw.rate, raw.start_s + spread_s)
    return SkinConductance(level, shape, slopes, visible, one_us, bursts, jumps)


def _one_us(level: Trace, unit: str) -> float:
    values = level.values[np.isfinite(level.values)]
    if unit == STORED_UNITS["sc"] or not len(values):
        return 1.0
    # The range limits the guess from the level, because an arbitrary unit may have any offset.
    low, middle, high = np.percentile(values, (1, 50, 99))
    one_us = np.clip(abs(middle) / _USUAL_LEVEL_US, 0.25 * (high - low), 2.5 * (high - low))
    return float(max(one_us, 1e-7 * abs(high), 1e-30))


def _noise_per_root_hz(raw: Trace) -> Trace:
    """Estimate the noise density in the surrounding 25 s, just above a response's frequencies."""
    slow = averaged(raw.values, raw.rate, _NOISE_RATE_HZ)
    size = max(round(_NOISE_BLOCK_S * slow.rate), 1)
    # The fourth difference of white noise has 70 times its variance, and a response has none.
    wiggles = np.diff(slow.values, 4) if len(slow.values) > 4 else np.empty(0)
    blocks = np.sort(np.abs(blocks_of(wiggles, size)))
    deviations = blocks[:, size // 2] / MEDIAN_DEVIATION_PER_SD / np.sqrt(70)
    known = np.flatnonzero(np.isfinite(deviations))
    if not len(known) or slow.rate < 2:  # A slower signal's wiggles are its responses.
        return Trace(np.zeros(1), 1.0)
    deviations = np.interp(np.arange(len(deviations)), known, deviations[known])
    steady = ndimage.median_filter(deviations, 5, mode="reflect")
    return Trace(steady / np.sqrt(slow.rate / 2), slow.rate / size, size / slow.rate / 2)


def _bursts(level: np.ndarray, rate: float, least_slope: np.ndarray) -> np.ndarray:
    """Return the start, steepest point and peak of each rise that lies wholly in `level`."""
    slope = np.gradient(level) * rate
    reach = max(2, round(RISE_TIME_S[1] * rate))
    steepest, properties = signal.find_peaks(
        slope, height=least_slope / 2, prominence=least_slope, wlen=2 * reach
    )
    # A ripple on one rise is not a second response: the slope must fall by a third between.
    tops = steepest[properties["prominences"] > properties["peak_heights"] / 3].tolist()
    valleys = [a + int(slope[a:b].argmin()) for a, b in pairwise(tops)]
    rows = []
    for top, (first, last) in zip(tops, pairwise([0, *valleys, len(slope) - 1]), strict=False):
        before = slope[max(first, top - reach) : top + 1][::-1]
        after = slope[top : min(last, top + reach) + 1]
        start = top - int((before <= max(before.min(), 0)).argmax())
        peak = top + int((after <= max(after.min(), 0)).argmax())
        if start > 0 and peak < len(slope) - 1:
            rows.append((start, top, peak))
    return np.array(rows, int).reshape(-1, 3)


def _jumps_at(raw: Trace, noise: Trace, one_us: float, bursts: np.ndarray) -> np.ndarray:
    """Return the largest jump in each burst, or 0 where noise could explain it."""
    sizes, steps = jump_sizes(raw.values, raw.rate), np.abs(np.diff(raw.values))
    # The steps of a coarse converter must not count as changes of contact.
    usual_step = np.median(steps[steps > 0]) if (steps > 0).any() else 0
    by_noise = _NOISE_IN_JUMPS * noise.at(raw.times_s) * np.sqrt(raw.rate / 2)
    sizes[sizes < np.maximum(max(_SMALLEST_JUMP_US * one_us, 2.5 * usual_step), by_noise)] = 0
    margin = round(JUMP_S * raw.rate)
    return np.array([sizes[max(a - margin, 0) : b + margin].max() for a, _, b in bursts.tolist()])
