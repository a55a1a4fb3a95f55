"""Planted blinks in real EMG noise. No recording of real startle blinks could be found."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import signal

from labapp.signals.blinks import probe_envelopes, score_blinks
from testbed.inputs.physiology_truth import DATA

RATE_HZ = 2000.0


def blink(random: np.random.Generator, rate: float = RATE_HZ) -> np.ndarray:
    """A burst of 40 to 350 Hz that starts at once, peaks after 25 ms and is over after 120 ms.

    Rectified and smoothed at 40 Hz, it peaks at 1.
    """
    shares = np.arange(round(0.2 * rate)) / rate / 0.025
    band = signal.butter(2, (40, 350), "bandpass", fs=rate, output="sos")
    burst = signal.sosfilt(band, random.standard_normal(2 * len(shares)))[len(shares) :]
    burst *= shares**2 * np.exp(-2 * shares)
    smoothing = signal.butter(2, 40, fs=rate, output="sos")
    return burst / signal.sosfiltfilt(smoothing, np.abs(burst), padtype="constant").max()


def with_blink(emg: np.ndarray, onset_s: float, size: float, random, rate=RATE_HZ) -> np.ndarray:
    burst, emg = size * blink(random, rate), emg.copy()
    emg[round(onset_s * rate) :][: len(burst)] += burst
    return emg


def real_noise() -> Iterator[np.ndarray]:
    """Yield gapless 2.2 s pieces, 0.2 s apart, of eight real channels. Four have heavy hum."""
    for path in sorted((DATA / "facial_emg_raw").glob("sample_*")):
        for emg in pd.read_csv(path)[["EMG_zyg", "EMG_cor"]].to_numpy().T:
            pieces = np.lib.stride_tricks.sliding_window_view(emg, 4400)[::400]
            yield from (piece for piece in pieces if np.isfinite(piece).all())


def scored_in_real_noise(size: float, every: int = 1, after_ms=(28, 70)) -> pd.DataFrame:
    """Plant a blink of `size` times the resting level in each piece, and return its scores."""
    random, probe_s, rows = np.random.default_rng(0), 1.6, []

    def envelope(emg: np.ndarray) -> np.ndarray:
        return probe_envelopes(emg, RATE_HZ, np.array([probe_s]), 50)

    for noise in list(real_noise())[::every]:
        level, latency_ms = np.median(envelope(noise)), random.uniform(*after_ms)
        emg = with_blink(noise, probe_s + latency_ms / 1000, size * level, random)
        found = score_blinks(envelope(emg), (21, 120), 150, 5)
        share = found.amplitudes[0] / (size * level or np.nan)
        rows.append((found.reasons[0], share, found.onsets_ms[0] - latency_ms))
    return pd.DataFrame(rows, columns=["reason", "amplitude_share", "late_ms"])
