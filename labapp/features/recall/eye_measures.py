"""What the eye channels show in a trial. It is a control, and no part of the feature table."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from labapp.features.measured_columns import Columns
from labapp.features.recall.eeg_features import MIN_DURATION_S, THIRDS, measured_part
from labapp.features.registry import SIGNAL_UNIT, Feature
from labapp.signals import eeg
from labapp.store.signal import Signal

_KINDS = {
    "position": (SIGNAL_UNIT, "Mean, less that of the whole recall,"),
    "movement": ("dB", "Power of the steps between sixteenths of a second"),
    **{f"{hz}Hz": ("dB", f"Power at {hz} Hz") for hz in eeg.FREQUENCIES_HZ},
}


def eye_columns(signal: Signal, rows: list[int], spans_s: Sequence[Sequence[float]]) -> Columns:
    """`spans_s` has each trial's onset and duration."""
    features = [
        Feature(f"EOG-{row + 1}-{kind}-{third}", "eeg", unit, f"{what} in the {words} third.")
        for row, (kind, (unit, what)), (third, words) in product(
            rows, _KINDS.items(), THIRDS.items()
        )
    ]
    numbers = np.full((len(spans_s), len(features)), np.nan)
    for own, (onset_s, duration_s) in zip(numbers, spans_s, strict=True):
        if rows and duration_s >= MIN_DURATION_S:
            own[:] = _of_epoch(
                measured_part(signal, onset_s, duration_s)[rows], signal.rate
            ).ravel()
    return Columns(features, numbers, [])


def _of_epoch(samples: np.ndarray, rate: float) -> np.ndarray:
    """Channels × kinds × thirds."""
    waves = eeg.slow_waves(samples, rate)
    thirds = np.array_split(waves - waves.mean(axis=1, keepdims=True), len(THIRDS), axis=1)
    positions = np.column_stack([third.mean(axis=1) for third in thirds])
    steps = np.column_stack([np.square(np.diff(third)).mean(axis=1) for third in thirds])
    movements = 10 * np.log10(np.where(steps > 0, steps, np.nan))
    spectra, every = eeg.short_time_spectra(samples, rate), np.ones(len(samples), bool)
    powers = eeg.log_power(spectra, every, len(THIRDS), rereference=False)
    return np.concatenate([positions[:, None], movements[:, None], powers], axis=1)
