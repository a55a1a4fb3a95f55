"""Filters that bring a heart signal of any rate to `WORK_HZ`, where beats are searched for."""

from functools import lru_cache

import numpy as np
from numba import njit
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from labapp.errors import LabappError

WORK_HZ = 120
BLOCK = 2 * WORK_HZ  # long enough to hold a beat
MARGIN = 64  # zeros at both ends of the slope, so that no window around a beat leaves it

# Sums may be reordered, which lets the compiler use vector instructions; NaN keeps its meaning.
kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})

_MAINS_HZ = (50.0, 60.0)
_CUTOFF_HZ = 35.0
_REACH_S = 0.058  # long enough for the response to die out below 50 Hz
_HIGHEST_RATE_HZ = 1e6
_LOWEST_ALIAS_HZ = 39  # Hum that aliases below this cannot be removed without harming the ECG.
_PHASE_RATE_HZ = 16_000  # Resampling places each output to within one sample at this rate.
_LARGEST = 1e37  # just inside the range of float32
_PHANTOM_LEVELS = 3  # at most, of distinct values around a "beat" that is a flickering bit
_PHANTOM_SHARE = 0.01  # at most, of pure hum's range that is left after smoothing


def one_channel(values: ArrayLike, rate: float, name: str, lowest_rate_hz: float) -> np.ndarray:
    """Check a signal and its rate, and convert it to the array type that the kernels expect."""
    if not lowest_rate_hz <= rate <= _HIGHEST_RATE_HZ:
        raise LabappError(
            f"Beats cannot be found in {name} sampled at {rate:g} Hz. "
            f"Give the rate in samples per second, from {lowest_rate_hz:g} to a million."
        )
    samples = np.ascontiguousarray(values, dtype=np.float64)
    if samples.size not in (0, max(samples.shape)):
        raise LabappError(f"Give one channel of {name}, not an array of shape {samples.shape}.")
    samples = samples.reshape(-1).view()
    samples.flags.writeable = False
    return samples


def work_slope(samples: np.ndarray, rate: float) -> np.ndarray:
    """Return the signal's slope at `WORK_HZ`, without hum.

    The slope is about 1 at a beat and 0 in a gap. It is padded with zeros to whole `BLOCK`s.
    """
    count = int((samples.size - 1) * WORK_HZ / rate) + 1 if samples.size else 0
    slope = np.zeros(((count + 2 * MARGIN) // BLOCK + 2) * BLOCK, np.float32)
    _resample(samples, rate / WORK_HZ, _slope_taps(rate), slope[MARGIN : MARGIN + count])
    blocks = slope.reshape(-1, BLOCK)
    steepest = np.maximum(blocks.max(axis=1), -blocks.min(axis=1))
    # Scale by the usual beat, and clip. Otherwise one absurd sample would underflow all the others.
    usual = np.median(steepest[steepest > 0]) if steepest.any() else np.float32(1)
    limit = min(1e6 * float(usual), _LARGEST)
    np.clip(slope, -limit, limit, out=slope)
    slope /= usual
    return slope


def sample_indices(positions: np.ndarray, rate: float) -> np.ndarray:
    """Convert positions in the work slope to indices of the recorded samples."""
    return np.rint((positions - MARGIN) * (rate / WORK_HZ)).astype(np.int64)


def are_phantoms(samples: np.ndarray, rate: float, indices: np.ndarray) -> bool:
    """Whether the beats at `indices` are only a flat line's flickering last bit, or pure hum."""
    reach = round(0.4 * rate)
    examples = indices[:: indices.size // 8 + 1]
    windows = samples.take(examples[:, None] + np.arange(-reach, reach), mode="clip")
    windows = windows[np.isfinite(windows).all(axis=1)]
    windows = windows / np.abs(windows).max(initial=1e-300)
    levels = 1 + np.count_nonzero(np.diff(np.sort(windows), axis=1), axis=1)
    taps = smoothing_taps(rate)
    smooth = sliding_window_view(windows, taps.size, axis=1)[:, :: reach // 40 + 1] @ taps
    # A test signal of spikes also has few levels, but its spikes come at regular intervals.
    is_irregular = indices.size < 4 or np.std(np.diff(indices)) > 0.25 * np.mean(np.diff(indices))
    is_hum = np.ptp(smooth, axis=1) < _PHANTOM_SHARE * np.ptp(windows, axis=1)
    phantom = is_hum | (is_irregular & (levels <= _PHANTOM_LEVELS))
    return bool(2 * phantom.sum() > phantom.size)


def filtered(values: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """Apply a filter that is centred on tap `taps.size // 2 - 1`."""
    out = np.zeros_like(values)
    half = taps.size // 2
    correlate(values, taps.astype(np.float32), out[half - 1 : -half])
    return out


def low_pass(time_s: np.ndarray, cutoff_hz: float, reach_s: float) -> np.ndarray:
    """Return a low-pass filter's impulse response at the times `time_s`, with arbitrary gain."""
    window = 1 + np.cos(np.pi * np.clip(time_s / reach_s, -1, 1))
    return np.sinc(2 * cutoff_hz * time_s) * window


@lru_cache(maxsize=8)
def smoothing_taps(rate: float) -> np.ndarray:
    """Return a symmetric filter that keeps the QRS complex, and removes hum and muscle noise."""
    reach_s, cutoff_hz = _reach_and_cutoff(rate)
    reach = int(reach_s * rate)
    lag_s = np.arange(-reach, reach + 1) / rate
    taps = _deaf_to(low_pass(lag_s, cutoff_hz, reach_s), _hum_waves(lag_s, rate))
    return taps / taps.sum()


@lru_cache(maxsize=8)
def _slope_taps(rate: float) -> np.ndarray:
    """Return filters that take the slope, one row for each offset between two input samples."""
    reach_s, cutoff_hz = _reach_and_cutoff(rate)
    reach = int((reach_s + 0.5 / WORK_HZ) * rate / 8 + 1) * 8  # a multiple of 8, for SIMD
    phases = int(np.ceil(_PHASE_RATE_HZ / rate))
    lag_s = np.arange(1 - reach, reach + 1) / rate
    time_s = lag_s - np.arange(phases)[:, None] / phases / rate
    later = low_pass(time_s - 0.5 / WORK_HZ, cutoff_hz, reach_s)
    earlier = low_pass(time_s + 0.5 / WORK_HZ, cutoff_hz, reach_s)
    taps = _deaf_to(later - earlier, np.vstack([np.ones_like(lag_s), _hum_waves(lag_s, rate)]))
    # Every row gets the same gain. Otherwise a steep drift would turn into a ripple.
    return taps / (taps @ lag_s)[:, None]


def _reach_and_cutoff(rate: float) -> tuple[float, float]:
    return max(_REACH_S, 6 / rate), min(_CUTOFF_HZ, 0.3 * rate)


def _hum_waves(lag_s: np.ndarray, rate: float) -> np.ndarray:
    """Return the mains waves and their overtones, except those that alias onto the ECG."""
    hum_hz = np.outer(_MAINS_HZ, (1, 2, 3)).ravel()
    alias_hz = np.abs(hum_hz - rate * np.rint(hum_hz / rate))
    angle = 2 * np.pi * np.outer(hum_hz[alias_hz > _LOWEST_ALIAS_HZ], lag_s)
    return np.vstack([np.cos(angle), np.sin(angle)])


def _deaf_to(taps: np.ndarray, waves: np.ndarray) -> np.ndarray:
    """Change `taps` as little as possible, so that the filter passes none of the `waves`."""
    return taps - taps @ np.linalg.pinv(waves, 0.01) @ waves


@kernel
def is_known(value: float) -> bool:
    # `isfinite` compiles to a test of x - x, which reordered sums fold to zero.
    return abs(value) < np.inf


@kernel
def _resample(samples: np.ndarray, step: float, taps: np.ndarray, out: np.ndarray) -> None:
    phases, width = taps.shape
    for j in range(out.size):
        position = j * step + 0.5 / phases
        index = int(position)
        phase = np.uint64((position - index) * phases)  # unsigned indices need no wrap-around test
        first = index + 1 - width // 2
        centre = samples[index]  # subtracted, so that a flat line gives exactly zero
        total = np.nan
        if 0 <= first <= samples.size - width:
            total = 0.0
            for k in range(width):
                total += taps[phase, k] * (samples[np.uint64(first + k)] - centre)
        if not abs(total) < _LARGEST and is_known(centre):
            total = filtered_beside_gap(samples, index, taps[phase])
        out[j] = total if abs(total) < _LARGEST else 0.0


@kernel
def filtered_beside_gap(samples: np.ndarray, centre: int, taps: np.ndarray) -> float:
    """Apply `taps` at one sample near a gap or an end, after subtracting that sample's value.

    The last known value stands in for each missing one.
    """
    middle = (taps.size - 1) // 2
    total = 0.0
    for direction in range(-1, 2, 2):
        held = 0.0
        for k in range(middle + direction, taps.size if direction > 0 else -1, direction):
            i = centre + k - middle
            if 0 <= i < samples.size and is_known(samples[i]):
                held = samples[i] - samples[centre]
            total += taps[k] * held
    return total


@kernel
def correlate(values: np.ndarray, taps: np.ndarray, out: np.ndarray) -> None:
    """Set `out[i]` to the dot product of `taps` and `values[i:]`. Needs a multiple of 8 taps."""
    for i in range(out.size):
        out[i] = 0
    for first in range(0, taps.size, 8):
        part = values[first:]
        a, b, c, d = taps[first], taps[first + 1], taps[first + 2], taps[first + 3]
        e, f, g, h = taps[first + 4], taps[first + 5], taps[first + 6], taps[first + 7]
        for i in range(out.size):
            out[i] += (a * part[i] + b * part[i + 1] + c * part[i + 2] + d * part[i + 3]) + (
                e * part[i + 4] + f * part[i + 5] + g * part[i + 6] + h * part[i + 7]
            )


def local_maxima(values: np.ndarray, reach: int) -> np.ndarray:
    """Return the positions of positive values that are the largest within `reach` on each side."""
    inner = values[MARGIN - reach : -reach]
    peak = (inner > values[MARGIN - reach - 1 : -reach - 1]) & (inner > 0)
    peak &= inner >= values[MARGIN - reach + 1 : 1 - reach]
    positions = np.flatnonzero(peak[: -MARGIN // 2]) + MARGIN - reach
    return positions[values[positions] >= largest_near(values, positions, reach)]


def largest_near(values: np.ndarray, positions: np.ndarray, reach: int) -> np.ndarray:
    largest = np.empty(positions.size, np.float32)
    _largest_near(values, positions, reach, largest)
    return largest


@kernel
def _largest_near(values: np.ndarray, positions: np.ndarray, reach: int, out: np.ndarray) -> None:
    for n in range(positions.size):
        near = values[positions[n] - reach :]
        largest = near[0]
        for k in range(2 * reach + 1):
            largest = max(largest, near[k])
        out[n] = largest
