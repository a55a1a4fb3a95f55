"""Scores the startle blink in the orbicularis EMG, after Blumenthal et al. (2005)."""

from dataclasses import dataclass

import numpy as np
from scipy import signal

from labapp.signals.emg import is_envelope, rectified_emg
from labapp.signals.traces import MEDIAN_DEVIATION_PER_SD, butterworth

HIGH_PASS_HZ = 28.0
SMOOTHING_HZ = 40.0
BASELINE_MS = 50
LOWEST_RATE_HZ = 200.0
TIMES_MS = np.arange(-1000, 301)
"""The times of an envelope's values, from its probe. The first second shows the resting noise."""
_SETTLING_S = 0.5
_MARGIN_S = 0.1
_ONSET_SD = 3.0
_ONSET_SHARE_OF_PEAK = 0.1
_SPREAD_MS = 10  # how far the smoothing spreads a blink backwards
_UNSTEADY_RISE = 1.5  # times the resting level

NO_BLINK = "no blink"
UNSTEADY = "unsteady baseline"


@dataclass(frozen=True)
class Blinks:
    """The scores of each probe. Its reason is "" for a blink, `NO_BLINK`, or why it is rejected."""

    amplitudes: np.ndarray
    onsets_ms: np.ndarray
    peaks_ms: np.ndarray
    baselines: np.ndarray
    reasons: np.ndarray


def probe_envelopes(
    emg: np.ndarray, rate: float, probes_s: np.ndarray, mains_hz: float | None = None
) -> np.ndarray:
    """Return the rectified, smoothed EMG as probes × `TIMES_MS`. A probe near a gap is all NaN."""
    envelopes = np.full((len(probes_s), len(TIMES_MS)), np.nan, np.float32)
    is_raw = not is_envelope(emg, rate)
    for envelope, probe_s in zip(envelopes, probes_s.tolist(), strict=True):
        ends_s = TIMES_MS[0] / 1000 - _SETTLING_S, TIMES_MS[-1] / 1000 + _MARGIN_S
        first, last = (round((probe_s + end_s) * rate) for end_s in ends_s)
        if first < 0 or last > len(emg):
            continue
        part = emg[first:last].astype(float)
        if np.isfinite(part).all():
            if is_raw:
                part = rectified_emg(part, rate, mains_hz, HIGH_PASS_HZ)
            part = signal.sosfiltfilt(butterworth(2, SMOOTHING_HZ, "lowpass", rate), part)
            envelope[:] = np.interp(probe_s + TIMES_MS / 1000, np.arange(first, last) / rate, part)
    return envelopes


def score_blinks(
    envelopes: np.ndarray,
    onset_window_ms: tuple[float, float],
    peak_by_ms: float,
    threshold_sd: float,
) -> Blinks:
    """Score the blink in each row of `probe_envelopes`.

    A blink must start within `onset_window_ms`, and rise above the baseline by `threshold_sd`
    standard deviations of the resting noise.
    """

    def during(start_ms: float, end_ms: float) -> np.ndarray:
        return envelopes[:, slice(*np.searchsorted(TIMES_MS, (start_ms, end_ms)))].astype(float)

    earliest_ms, latest_ms = onset_window_ms
    baselines, resting = during(-BASELINE_MS, 0).mean(axis=1), during(TIMES_MS[0], 0)
    levels = np.median(resting, axis=1)
    noise = np.median(np.abs(resting - levels[:, None]), axis=1) / MEDIAN_DEVIATION_PER_SD
    searched = during(earliest_ms, peak_by_ms + 1)
    amplitudes = searched.max(axis=1) - baselines
    peaks_ms = np.ceil(earliest_ms) + searched.argmax(axis=1)
    # The onset is where the envelope leaves the baseline for good, on its way to the peak.
    lifts = np.maximum(_ONSET_SD * noise, _ONSET_SHARE_OF_PEAK * amplitudes)
    is_low = envelopes <= (baselines + np.minimum(lifts, amplitudes / 2))[:, None]
    onsets_ms = np.where(is_low & (peaks_ms[:, None] > TIMES_MS), TIMES_MS, -np.inf).max(axis=1) + 1
    is_blink = amplitudes > threshold_sd * noise
    # This test ignores the blink's size. Otherwise small blinks would be rejected more often.
    early_rises = during(-BASELINE_MS, earliest_ms - _SPREAD_MS).max(axis=1) - levels
    is_unsteady = early_rises > np.maximum(threshold_sd * noise, _UNSTEADY_RISE * levels)
    causes = {
        "gap": np.isnan(baselines),
        "flat": ~(noise > 0),
        UNSTEADY: is_unsteady | (is_blink & (onsets_ms < earliest_ms)),
        NO_BLINK: ~is_blink | (onsets_ms > latest_ms),
    }
    reasons = np.select(list(causes.values()), list(causes), "").astype(object)
    return Blinks(amplitudes, onsets_ms, peaks_ms, baselines, reasons)
