"""Places each beat on the recorded sample of its R peak, and finds which way up the ECG is."""

import numpy as np

from labapp.signals.beat_stages.filters import (
    MARGIN,
    WORK_HZ,
    are_phantoms,
    filtered_beside_gap,
    is_known,
    kernel,
    sample_indices,
    smoothing_taps,
)

_QUIET = 0.02  # roughness, as a share of the QRS complex, that leaves the raw maximum in place
_SEARCH = round(0.075 * WORK_HZ)
_BASELINE = round(0.125 * WORK_HZ)
_SHOULDER = round(0.035 * WORK_HZ)
_RAW_SEARCH_S = 0.025
_FLANK_S = 0.08
_AGREEMENT_S = 0.001  # between the raw and the smoothed maximum
_ROUGHNESS_LAG_S = 0.004
_SAME_BEAT_S = 0.1
_ORDER_VOTE, _WAVE_VOTE = 0.25, 0.2  # beside a vote of up to 1 for the main deflection
_P_WAVE = (-0.24, -0.12, 0.05)  # first lag, last lag and half width, in s
_T_WAVE = (0.18, 0.38, 0.08)


def locate_r_waves(slope: np.ndarray, beats: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    """Return each R wave's position, its direction (±1), and whether the ECG is inverted."""
    waves = slope[beats + np.arange(-_BASELINE, _BASELINE + 1)[:, None]]
    for row in range(1, len(waves)):  # many times faster than cumsum
        waves[row] += waves[row - 1]
    inverted = beats.size > 0 and _points_down(slope, beats)
    sign = -1.0 if inverted else 1.0
    before, near, after = (
        sign * waves[middle - _SEARCH : middle + _SEARCH + 1]
        for middle in (_BASELINE - _SHOULDER, _BASELINE, _BASELINE + _SHOULDER)
    )
    # Height over the shoulders counts too, so that R is found on the slope of an artefact.
    sharp = near - (before + after) / 2
    pointed = near + sharp / 2
    top, bottom = pointed.argmax(axis=0), pointed.argmin(axis=0)
    # An ectopic beat may have no R at all. It is timed at its trough. A `top` at either edge of
    # the search is no summit.
    no_r = (-near.min(axis=0) > 4 * near.max(axis=0)) | (top % (2 * _SEARCH) == 0)
    no_r &= -sharp.min(axis=0) > 1.15 * sharp.max(axis=0)
    # A running sum of slopes is the signal half a step later.
    positions = beats + np.where(no_r, bottom, top) - _SEARCH + 0.5
    return positions, np.where(no_r, -sign, sign), inverted


def peak_samples(
    samples: np.ndarray, rate: float, positions: np.ndarray, signs: np.ndarray
) -> np.ndarray:
    """Return the sample of each R wave's raw maximum, or in noise that of its smoothed maximum."""
    taps = smoothing_taps(rate)
    reach = round(_RAW_SEARCH_S * rate)
    rough = sample_indices(positions, rate)
    smooth = rough.copy()
    _climb(samples, smooth, signs, max(1, int(rate / WORK_HZ / 2)), taps)
    raw, roughness = np.empty_like(smooth), np.empty(smooth.size)
    _raw_maxima(samples, smooth, signs, reach, raw)
    lag, flank = max(1, round(_ROUGHNESS_LAG_S * rate)), round(_FLANK_S * rate)
    _roughness(samples, smooth, lag, flank, roughness)
    quiet = roughness < _QUIET
    # Smoothing shifts a lopsided peak, and that must not show as a change of interval.
    shift = round(np.median((raw - smooth)[quiet])) if quiet.any() else 0
    agreed = np.abs(raw - smooth - shift) <= round(_AGREEMENT_S * rate)
    agreed &= roughness < 5 * _QUIET
    peaks = np.where(quiet | agreed, raw, smooth + shift)
    # Drift or hum that is cut off looks like a beat, so beside a gap only a clear summit counts.
    summit = quiet & (np.abs(raw - smooth) < reach)
    clearance = np.where(summit, 1, flank)
    is_recorded = _recorded(samples, peaks)
    for side in (-clearance, clearance):
        is_recorded &= _recorded(samples, peaks + side)
        is_recorded &= summit | _recorded(samples, rough + side)
    peaks = np.sort(peaks[is_recorded])
    if are_phantoms(samples, rate, peaks):
        return peaks[:0]
    return peaks[np.diff(peaks, prepend=-rate) > _SAME_BEAT_S * rate]


def _recorded(samples: np.ndarray, indices: np.ndarray) -> np.ndarray:
    inside = (indices >= 0) & (indices < samples.size)
    return inside & np.isfinite(samples.take(indices, mode="clip"))


def _points_down(slope: np.ndarray, beats: np.ndarray) -> bool:
    """Whether the ECG is inverted.

    Three things vote: the direction of the main deflection, the order of the two largest
    deflections, and the direction of the P and T waves.
    """
    examples = beats[:: beats.size // 100 | 1]  # an odd stride samples both beats of a bigeminy
    waves = slope[examples[:, None] + np.arange(-MARGIN, MARGIN)].cumsum(axis=1)
    level = np.median(waves[:, MARGIN - 2 * _BASELINE : MARGIN + _BASELINE], axis=1, keepdims=True)
    qrs = waves[:, MARGIN - _BASELINE : MARGIN + _BASELINE + 1] - level
    up, down = qrs.max(axis=1), -qrs.min(axis=1)
    size = up + down + 1e-30
    # Of two deflections of like size the first is R: a deep S is common and a deep Q is rare.
    up_first = np.sign(qrs.argmin(axis=1) - qrs.argmax(axis=1))
    vote = np.median((up - down) / size + _ORDER_VOTE * up_first)
    usual = (waves / size[:, None]).mean(axis=0)
    return bool(vote + _WAVE_VOTE * (_direction(usual, *_P_WAVE) + _direction(usual, *_T_WAVE)) < 0)


def _direction(beat: np.ndarray, first_s: float, last_s: float, half_width_s: float) -> float:
    """Rate the wave between two lags after the QRS complex, from 1 (a hump) to -1 (a dip)."""
    lags = MARGIN + np.arange(round(first_s * WORK_HZ), round(last_s * WORK_HZ))
    half_width = round(half_width_s * WORK_HZ)
    bulge = beat[lags] - (beat[lags - half_width] + beat[lags + half_width]) / 2
    return float(np.clip(3 * (bulge.max() + bulge.min()) / (np.ptp(bulge) + 0.01), -1, 1))


@kernel
def _smooth_at(samples: np.ndarray, index: int, taps: np.ndarray) -> float:
    first = index - taps.size // 2
    total = np.nan
    if 0 <= first <= samples.size - taps.size:
        total = 0.0
        for k in range(taps.size):
            total += taps[k] * samples[np.uint64(first + k)]
    if is_known(total):
        return total
    if 0 <= index < samples.size and is_known(samples[index]):
        return samples[index] + filtered_beside_gap(samples, index, taps)
    return np.nan


@kernel
def _climb(
    samples: np.ndarray, peaks: np.ndarray, signs: np.ndarray, first_stride: int, taps: np.ndarray
) -> None:
    """Move each peak to the smoothed maximum beside it, with steps that halve."""
    for n in range(peaks.size):
        stride = first_stride
        highest = signs[n] * _smooth_at(samples, peaks[n], taps)
        while stride > 0:
            for index in range(peaks[n] - stride, peaks[n] + stride + 1, 2 * stride):
                value = signs[n] * _smooth_at(samples, index, taps)
                if value > highest:
                    peaks[n], highest = index, value
            stride = (stride + 1) // 2 if stride > 1 else 0


@kernel
def _raw_maxima(
    samples: np.ndarray, centres: np.ndarray, signs: np.ndarray, reach: int, out: np.ndarray
) -> None:
    """Find the highest sample near each centre.

    Of equal samples the first counts, as in the Augsburg toolbox. A clipped top counts at its
    middle.
    """
    for n in range(centres.size):
        first, last, highest = centres[n], centres[n], -np.inf
        for index in range(max(centres[n] - reach, 0), min(centres[n] + reach + 1, samples.size)):
            value = signs[n] * samples[index]
            if value > highest:
                first, last, highest = index, index, value
            elif value == highest and index == last + 1:
                last = index
        out[n] = (first + last) // 2 if last - first > reach // 6 else first


@kernel
def _roughness(
    samples: np.ndarray, peaks: np.ndarray, lag: int, flank: int, out: np.ndarray
) -> None:
    """Measure the noise beside each QRS complex: the RMS second difference over the QRS height."""
    for n in range(peaks.size):
        total, count, high, low = 0.0, 0, -np.inf, np.inf
        first, last = max(peaks[n] - 2 * flank, lag), min(peaks[n] + 2 * flank, samples.size - lag)
        for i in range(first, last, lag):
            value = samples[np.uint64(i)]
            if abs(i - peaks[n]) < flank:
                high = value if value > high else high
                low = value if value < low else low
            else:
                bend = samples[np.uint64(i - lag)] - 2 * value + samples[np.uint64(i + lag)]
                if is_known(bend):
                    total += bend * bend
                    count += 1
        out[n] = np.sqrt(total / count) / (high - low)
