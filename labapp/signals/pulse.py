"""Finds the pulse waves in a finger or ear plethysmogram."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from labapp.signals.beat_stages.envelope import Envelope, relative_size
from labapp.signals.beat_stages.filters import (
    BLOCK,
    WORK_HZ,
    are_phantoms,
    filtered,
    local_maxima,
    low_pass,
    one_channel,
    sample_indices,
    work_slope,
)
from labapp.signals.beat_stages.rhythm import Candidates, Rhythm, best_sequence

LOWEST_RATE_HZ = 20
_CUTOFF_HZ = 8
_SMALLEST_UPSTROKE = 0.25  # of the upstrokes nearby
_SIZE_WEIGHT, _MOST_EVIDENCE = 6, 6  # log odds
_NEIGHBOURS = 15  # waves that each wave is compared with, itself included
_LONGEST_RISE = round(0.35 * WORK_HZ)
_ALIKE = 0.8  # correlation with the usual wave; peaks of noise reach about 0.6


def find_pulse_peaks(pulse: ArrayLike, rate: float) -> np.ndarray:
    """Return the sample index of each systolic peak. The signal may be inverted, or have gaps."""
    samples = one_channel(pulse, rate, "pulse", LOWEST_RATE_HZ)
    rate = float(rate)
    taps = low_pass((np.arange(32) - 15) / WORK_HZ, _CUTOFF_HZ, 15 / WORK_HZ)
    slope = _upright(filtered(work_slope(samples, rate), taps / taps.sum()))
    upstrokes = _upstrokes(slope)
    if upstrokes.size < 2:
        return np.empty(0, np.int64)
    peaks = sample_indices(_summits(slope, upstrokes[_alike(slope, upstrokes)]), rate)
    peaks = peaks[(peaks > 0) & (peaks < samples.size - 1)]
    peaks = np.unique(peaks[np.isfinite(samples[peaks])])
    return peaks[:0] if are_phantoms(samples, rate, peaks) else peaks


def _upright(slope: np.ndarray) -> np.ndarray:
    """Turn the slope over if the pulse is upside down, as it is from sensors that report light.

    Two signs are weighed: a pulse wave rises faster than it falls, and its peaks stand out more
    than its troughs. A sensor's own high-pass filter can undo the first, and a broad wave the
    second.
    """
    wave = np.cumsum(slope, dtype=float)
    waves = (wave - ndimage.uniform_filter1d(wave, WORK_HZ)).reshape(-1, BLOCK)
    waves -= np.median(waves, axis=1, keepdims=True)
    return -slope if _lean(slope.reshape(-1, BLOCK)) + _lean(waves) < 0 else slope


def _lean(blocks: np.ndarray) -> float:
    """Return a score that is positive if the blocks reach further above zero than below."""
    up, down = blocks.max(axis=1), -blocks.min(axis=1)
    return float(np.sum((up - down) / (np.abs(up + down) + 1e-30)))


def _upstrokes(slope: np.ndarray) -> np.ndarray:
    rise = np.maximum(slope, 0)
    envelope = Envelope.of(rise)
    if envelope is None:
        return np.empty(0, np.int64)
    positions = local_maxima(rise, 8)
    evidence = _SIZE_WEIGHT * np.log(relative_size(envelope, positions) / _SMALLEST_UPSTROKE)
    candidates = Candidates(positions, evidence).capped(_MOST_EVIDENCE).hopeful()
    return best_sequence(candidates, rise, Rhythm.vague(envelope.tall(positions))).positions


def _alike(slope: np.ndarray, upstrokes: np.ndarray) -> np.ndarray:
    """Whether each upstroke lies among waves that resemble each other. Waves of noise do not."""
    waves = slope.take(upstrokes[:, None] + np.arange(-24, 48, 2), mode="clip")
    waves /= np.linalg.norm(waves, axis=1, keepdims=True) + 1e-30
    mean_waves = ndimage.uniform_filter1d(waves, _NEIGHBOURS, axis=0, mode="constant")
    others = mean_waves * _NEIGHBOURS - waves
    likeness = (waves * others).sum(axis=1) / (np.linalg.norm(others, axis=1) + 1e-30)
    return ndimage.median_filter(likeness, 7, mode="mirror") > _ALIKE


def _summits(slope: np.ndarray, upstrokes: np.ndarray) -> np.ndarray:
    """Return the fractional position at which the slope first crosses zero after each upstroke."""
    falling = slope.take(upstrokes[:, None] + np.arange(_LONGEST_RISE), mode="clip") < 0
    after = (upstrokes + falling.argmax(axis=1))[falling.any(axis=1)]
    return after - slope[after] / (slope[after] - slope[after - 1]).astype(float)
