"""Computes a trial's EEG features: each scalp channel's power, by frequency and by third."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from labapp.features.measured_columns import Columns, MissingValue
from labapp.features.registry import Feature
from labapp.features.registry.measure_inputs import THIRDS
from labapp.features.session_measures import EVERY_FEATURE
from labapp.roles import FEATURE_PREFIXES
from labapp.signals import eeg
from labapp.store.signal import Signal

SKIPPED_S = 0.5
"""The time left out after the onset. The brain still responds to the cue, which shows the class."""
MIN_DURATION_S = 1.0
MIN_DURATION_TO_SKIP_S = 2.0


def split_name(feature_name: str) -> tuple[str, int, str]:
    """Return the channel, frequency and third in an EEG feature's name."""
    channel, frequency, third = feature_name.partition("-")[2].rsplit("-", 2)
    return channel, int(frequency.removesuffix("Hz")), third


def measured_part(signal: Signal, onset_s: float, duration_s: float) -> np.ndarray:
    skipped_s = SKIPPED_S if duration_s >= MIN_DURATION_TO_SKIP_S else 0
    length = eeg.whole_windows(duration_s - skipped_s, signal.rate)
    return signal.window(onset_s + skipped_s, length / signal.rate)


class EegMeasurer:
    """Measures the channels in `rows` of an EEG, and counts those that it has to leave out."""

    def __init__(
        self, signal: Signal, rows: Sequence[int], spans_s: Sequence[Sequence[float]] = ()
    ) -> None:
        """The removal of eye artefacts is fitted on `spans_s`, which has onsets and durations."""
        self._signal = signal
        self._rows = list(rows) if signal.rate >= eeg.LOWEST_RATE_HZ else []
        self.is_rereferenced = len(self._rows) >= eeg.MIN_CHANNELS_TO_REREFERENCE
        names = [signal.channel_names[row].strip() for row in self._rows]
        self._channels = [
            name if name and names.count(name) == 1 else f"{name}#{row + 1}"
            for row, name in zip(self._rows, names, strict=True)
        ]
        self._faults: dict[str, Counter[str]] = defaultdict(Counter)
        self.features = list(self._features())
        self.eye_rows: list[int] = []
        if self._rows and spans_s:
            self.eye_rows = eeg.live_rows(signal.samples, signal.channel_names, eeg.is_eye)
        if self.eye_rows:
            epochs = (eeg.slow_waves(signal.window(*span_s), signal.rate) for span_s in spans_s)
            weights = eeg.eye_weights(epochs, self._rows, self.eye_rows)
            self._eye_weights = weights.astype(np.float32)

    def _features(self) -> Iterator[Feature]:
        reference = "the average" if self.is_rereferenced else "the recorded"
        for channel, hz, third in product(self._channels, eeg.FREQUENCIES_HZ, THIRDS):
            yield Feature(
                f"{FEATURE_PREFIXES['eeg']}-{channel}-{hz}Hz-{third}",
                "eeg",
                f"dB re 1 {self._signal.unit}²/Hz",
                f"Mean power at {hz} Hz in the {THIRDS[third]} third of the recall, at {channel} "
                f"against {reference} reference.",
                "EEG",
            )

    def columns(self, spans_s: Sequence[Sequence[float]]) -> Columns:
        """Measure each onset and duration. A faulty channel gets one reason, not one a feature."""
        numbers, missing = np.full((len(spans_s), len(self.features)), np.nan), []
        for row, (onset_s, duration_s) in enumerate(spans_s if self._rows else ()):
            if duration_s < MIN_DURATION_S:
                reason = f"under {MIN_DURATION_S:g} s long"
                missing.append(MissingValue(row, "eeg", EVERY_FEATURE, reason))
                continue
            decibels, faults = self.epoch(onset_s, duration_s)
            numbers[row] = decibels.ravel()
            if (faults == "gap").all():
                missing.append(MissingValue(row, "eeg", EVERY_FEATURE, "gap"))
                continue
            for channel, fault in zip(self._channels, faults.tolist(), strict=True):
                if fault:
                    self._faults[channel][fault] += 1
                    names = f"{FEATURE_PREFIXES['eeg']}-{channel}-*"
                    missing.append(MissingValue(row, "eeg", names, fault))
        return Columns(self.features, numbers, missing)

    def epoch(self, onset_s: float, duration_s: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the power in dB as channels × frequencies × thirds, and each channel's fault."""
        samples = measured_part(self._signal, onset_s, duration_s)
        every = eeg.short_time_spectra(samples, self._signal.rate)
        spectra = every[self._rows]
        if self.eye_rows:
            spectra -= np.tensordot(self._eye_weights, every[self.eye_rows], 1)
        faults = eeg.channel_faults(spectra)
        return eeg.log_power(spectra, faults == "", len(THIRDS), self.is_rereferenced), faults

    def notes(self) -> Iterator[str]:
        """Yield notes on the channels left out, throughout or in the trials measured so far."""
        if self._signal.rate < eeg.LOWEST_RATE_HZ:
            yield f"EEG at {self._signal.rate:.0f} Hz is sampled too slowly for its features."
            return
        names, used = self._signal.channel_names, {*self._rows, *self.eye_rows}
        unused = [name for row, name in enumerate(names) if row not in used]
        if self.eye_rows:
            eyes = ", ".join(names[row] for row in self.eye_rows)
            yield f"Eye artefacts were removed from the EEG, by regression on {eyes}."
        if others := [name for name in unused if not eeg.is_scalp(name)]:
            yield f"Not used, because their names are not those of scalp EEG: {', '.join(others)}."
        if dead := [name for name in unused if eeg.is_scalp(name)]:
            yield f"EEG channels not used, because they never changed: {', '.join(dead)}."
        if self._rows and not self.is_rereferenced:
            yield "The EEG has too few channels for an average reference, so it keeps its own."
        if self._faults:
            counts = (
                f"{name} in {by.total()} ({', '.join(by)})" for name, by in self._faults.items()
            )
            yield f"EEG channels left out of single trials: {'; '.join(counts)}."
