"""A trial's EEG features: the power of each scalp channel, by frequency and by third."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from labapp.features.registry import Feature
from labapp.roles import FEATURE_PREFIXES
from labapp.signals import eeg
from labapp.store.signal import Signal

THIRDS = {"early": "first", "middle": "second", "late": "last"}
SKIPPED_S = 0.5
"""Left out at the start, where the brain still answers the cue, which differs between classes."""
MIN_DURATION_S = 1.0
MIN_DURATION_TO_SKIP_S = 2.0


def split_name(feature_name: str) -> tuple[str, int, str]:
    """The channel, frequency and third of an EEG feature."""
    channel, frequency, third = feature_name.partition("-")[2].rsplit("-", 2)
    return channel, int(frequency.removesuffix("Hz")), third


def measured_part(signal: Signal, onset_s: float, duration_s: float) -> np.ndarray:
    skipped_s = SKIPPED_S * (duration_s >= MIN_DURATION_TO_SKIP_S)
    length = eeg.whole_windows(duration_s - skipped_s, signal.rate)
    return signal.window(onset_s + skipped_s, length / signal.rate)


class EegMeasurer:
    """Measures the `rows` of a signal, and keeps count of the channels that it leaves out."""

    def __init__(
        self, signal: Signal, rows: Sequence[int], spans_s: Sequence[Sequence[float]] = ()
    ) -> None:
        """The eyes' share in the scalp channels is fitted to `spans_s`: onsets and durations."""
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
        self.eye_rows = (
            eeg.live_rows(signal.samples, signal.channel_names, eeg.is_eye)
            if self._rows and spans_s
            else []
        )
        epochs = (eeg.slow_waves(signal.window(*span_s), signal.rate) for span_s in spans_s)
        self._eye_weights = eeg.eye_weights(
            epochs if self.eye_rows else (), self._rows, self.eye_rows
        ).astype(np.float32)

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

    def measures(self, onset_s: float, duration_s: float) -> Iterator[tuple[str, float | str]]:
        """A channel that is left out gives one reason, under its own name."""
        if duration_s < MIN_DURATION_S:
            yield "all", f"under {MIN_DURATION_S:g} s long"
            return
        decibels, faults = self.epoch(onset_s, duration_s)
        if (faults == "gap").all():
            yield "all", "gap"
            return
        for channel, fault in zip(self._channels, faults.tolist(), strict=True):
            if fault:
                self._faults[channel][fault] += 1
                yield f"{FEATURE_PREFIXES['eeg']}-{channel}-*", fault
        names = (feature.name for feature in self.features)
        yield from zip(names, decibels.ravel().tolist(), strict=True)

    def epoch(self, onset_s: float, duration_s: float) -> tuple[np.ndarray, np.ndarray]:
        """Channels × frequencies × thirds in dB, and each channel's fault or ""."""
        every = eeg.short_time_spectra(
            measured_part(self._signal, onset_s, duration_s), self._signal.rate
        )
        spectra = every[self._rows]
        if self.eye_rows:
            spectra -= np.tensordot(self._eye_weights, every[self.eye_rows], 1)
        faults = eeg.channel_faults(spectra)
        return eeg.log_power(spectra, faults == "", len(THIRDS), self.is_rereferenced), faults

    def notes(self) -> Iterator[str]:
        """On the channels that were left out, of every trial or of those measured so far."""
        if self._signal.rate < eeg.LOWEST_RATE_HZ:
            yield f"EEG at {self._signal.rate:.0f} Hz is sampled too slowly for its features."
            return
        names, used = self._signal.channel_names, {*self._rows, *self.eye_rows}
        unused = [name for row, name in enumerate(names) if row not in used]
        if self.eye_rows:
            eyes = ", ".join(names[row] for row in self.eye_rows)
            yield f"Eye artefacts were removed from the EEG, by regression on {eyes}."
        if others := [name for name in unused if not eeg.is_scalp(name)]:
            yield f"Not used, since their names are not those of scalp EEG: {', '.join(others)}."
        if dead := [name for name in unused if eeg.is_scalp(name)]:
            yield f"EEG channels not used, since they never changed: {', '.join(dead)}."
        if self._rows and not self.is_rereferenced:
            yield "The EEG keeps its recorded reference, having too few channels for an average."
        if self._faults:
            counts = (f"{name} in {x.total()} ({', '.join(x)})" for name, x in self._faults.items())
            yield f"EEG channels left out of single trials: {'; '.join(counts)}."
