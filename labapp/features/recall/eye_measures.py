"""Measures the eye channels in each trial, as a control. They are not in the feature table."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from labapp.features.measured_columns import Columns
from labapp.features.recall.eeg_features import MIN_DURATION_S, measured_part
from labapp.features.registry import SIGNAL_UNIT, Feature
from labapp.features.registry.measure_inputs import THIRDS
from labapp.signals import eeg
from labapp.store.signal import Signal

_KINDS = {
    "position": (SIGNAL_UNIT, "Mean, minus the mean of the whole recall,"),
    "movement": ("dB", "Power of the steps between sixteenths of a second"),
    **{f"{hz}Hz": ("dB", f"Power at {hz} Hz") for hz in eeg.FREQUENCIES_HZ},
}


def eye_columns(signal: Signal, rows: list[int], spans_s: Sequence[Sequence[float]]) -> Columns:
    """Measure the eye channels in `rows`. `spans_s` has each trial's onset and duration."""
    features = [
        Feature(f"EOG-{row + 1}-{kind}-{third}", "eeg", unit, f"{what} in the {words} third.")
        for row, (kind, (unit, what)), (third, words) in product(
            rows, _KINDS.items(), THIRDS.items()
        )
    ]
    numbers = np.full((len(spans_s), len(features)), np.nan)
    for trial, (onset_s, duration_s) in enumerate(spans_s):
        if rows and duration_s >= MIN_DURATION_S:
            samples = measured_part(signal, onset_s, duration_s)[rows]
            numbers[trial] = _of_epoch(samples, signal.rate).ravel()
    return Columns(features, numbers, [])


def _of_epoch(samples: np.ndarray, rate: float) -> np.ndarray:
    """Return one trial's values, as channels × `_KINDS` × thirds."""
    waves = eeg.slow_waves(samples, rate)
    thirds = np.array_split(waves - waves.mean(axis=1, keepdims=True), len(THIRDS), axis=1)
    positions = np.column_stack([third.mean(axis=1) for third in thirds])
    steps = np.column_stack([np.square(np.diff(third)).mean(axis=1) for third in thirds])
    movements = 10 * np.log10(np.where(steps > 0, steps, np.nan))
    spectra, every = eeg.short_time_spectra(samples, rate), np.ones(len(samples), bool)
    powers = eeg.log_power(spectra, every, len(THIRDS), rereference=False)
    return np.concatenate([positions[:, None], movements[:, None], powers], axis=1)
