"""Makes the model participant's EEG: background noise, and alpha rhythms that follow affect."""

import numpy as np

from labapp.formats.streams import ChannelInfo, StreamInfo
from labapp.simulation.drives import Drives

_NAMES = (
    "Fp1 Fp2 F3 F4 F7 F8 O1 O2 P3 P4 Pz Oz C3 C4 Cz Fz T7 T8 P7 P8 AF3 AF4 FC1 FC2 FC5 FC6 "
    "CP1 CP2 CP5 CP6 PO3 PO4"
)
_RHYTHMS = ("log_left_alpha", "log_right_alpha", "log_back_alpha")
_ALPHA_HZ = np.array([9.7, 10.2, 10.6])
_BACKGROUND_UV, _BACKGROUND_CORNER_HZ = 12, 4


def _rhythm_weights(name: str) -> list[float]:
    frontal = name.startswith(("F", "AF")) and name[-1].isdigit()
    left = frontal and int(name[-1]) % 2 == 1
    return [float(left), float(frontal and not left), 1.0 if name[0] in "OP" else 0.15]


class ModelEeg:
    def __init__(
        self, drives: Drives, noise: np.random.Generator, channel_count: int, rate_hz: float
    ) -> None:
        names = _NAMES.split()[:channel_count]
        names += [f"E{number + 1}" for number in range(len(names), channel_count)]
        channels = tuple(ChannelInfo(name, "eeg", "µV") for name in names)
        self.stream = StreamInfo("Simulated EEG", rate_hz, channels, "float32", "EEG")
        self._drives, self._noise = drives, noise
        self._weights = np.array([_rhythm_weights(name) for name in names], np.float32)
        self._filter_state = np.zeros((channel_count, 1), np.float32)
        self._phases = noise.uniform(0, 2 * np.pi, (len(_RHYTHMS), 1))
        self._sample_count = 0

    def samples_until(self, end_s: float) -> np.ndarray:
        from scipy.signal import lfilter  # slow to import, and most runs have no EEG

        rate_hz, channel_count = self.stream.nominal_rate_hz, len(self._weights)
        count = int(end_s * rate_hz) - self._sample_count
        if count <= 0:
            return np.empty((0, channel_count), np.float32)
        times_s = (self._sample_count + np.arange(count)) / rate_hz
        self._sample_count += count

        kept = np.exp(-2 * np.pi * _BACKGROUND_CORNER_HZ / rate_hz)
        background, self._filter_state = lfilter(
            np.array([_BACKGROUND_UV * np.sqrt(1 - kept**2)], np.float32),
            np.array([1, -kept], np.float32),
            self._noise.standard_normal((channel_count, count), np.float32),
            zi=self._filter_state,
        )
        # A wandering phase widens each rhythm into a band.
        wander = self._noise.normal(0, 2 / np.sqrt(rate_hz), (len(_RHYTHMS), count))
        phases = self._phases + np.cumsum(2 * np.pi * _ALPHA_HZ[:, None] / rate_hz + wander, axis=1)
        self._phases = phases[:, -1:]
        heights_uv = np.exp([self._drives.at(name, times_s) for name in _RHYTHMS])
        return (background + self._weights @ (heights_uv * np.sin(phases)).astype(np.float32)).T
