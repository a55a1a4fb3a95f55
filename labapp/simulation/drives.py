"""The slow quantities that drive the model's signals: a day's levels, drift and responses."""

import zlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from labapp.simulation.ratings import Affect

_RESPONSE_TAIL_S = 40
_DRIFT_WAVES, _SLOWEST_DRIFT_S = 8, 1800
_REACTION_S = 0.5  # from a request of the guided check to the movement
_SKIN_LATENCY_S = (1.2, 2.6)
_SKIN_SCALE_US, _SKIN_PER_AROUSAL, _SMALLEST_SKIN_US = 0.22, 0.75, 0.02
_SPONTANEOUS_US = (0.03, 0.25)
_SPONTANEOUS_PAUSE_S, _SPONTANEOUS_WAIT_S = 4, 25  # the shortest pause, and the mean wait after it


def generator(*names: object) -> np.random.Generator:
    """Return a random generator that is seeded by these names alone."""
    return np.random.default_rng([zlib.crc32(str(name).encode()) for name in names])


@dataclass(frozen=True)
class _Drive:
    """One slow quantity, such as the heart rate, whose typical value is `level`.

    The `_sd` fields are standard deviations, and the `per_` fields are changes during a stimulus.
    All are in the unit of the quantity.
    """

    level: float
    person_sd: float
    day_sd: float
    drift_sd: float
    trial_sd: float
    per_picture: float = 0
    per_valence: float = 0
    per_arousal: float = 0
    rise_s: float = 1
    fastest_drift_s: float = 9


_DRIVES = {
    "heart_bpm": _Drive(70, 5, 5, 1.6, 2.2, -1.5, per_valence=0.9, per_arousal=-0.5, rise_s=1.5),
    "breath_per_min": _Drive(15, 1.2, 1.2, 0.7, 1.0, per_arousal=0.5),
    "log_breath_depth": _Drive(0, 0.2, 0.3, 0.1, 0.12, per_arousal=0.04),
    "log_cor_mv": _Drive(-5.3, 0.2, 0.45, 0.1, 0.26, 0.05, per_valence=-0.2, rise_s=0.5),
    "log_zyg_mv": _Drive(
        -5.6, 0.2, 0.45, 0.1, 0.28, per_valence=0.15, per_arousal=0.04, rise_s=0.7
    ),
    "log_frontalis_mv": _Drive(-5.4, 0.2, 0.45, 0.1, 0.22, per_valence=-0.1, per_arousal=0.2),
    "log_sc_us": _Drive(
        1.9, 0.2, 0.3, 0.025, 0.008, per_arousal=0.008, rise_s=8, fastest_drift_s=200
    ),
    "log_pulse_height": _Drive(0, 0.2, 0.3, 0.06, 0.08, per_arousal=-0.08, rise_s=3),
    "temperature_c": _Drive(
        32.5, 0.6, 0.8, 0.08, 0.04, per_arousal=-0.03, rise_s=8, fastest_drift_s=200
    ),
    "log_left_alpha": _Drive(1.8, 0.2, 0.2, 0.08, 0.25, per_valence=-0.16),
    "log_right_alpha": _Drive(1.8, 0.2, 0.2, 0.08, 0.25, per_valence=0.16),
    "log_back_alpha": _Drive(2.4, 0.2, 0.2, 0.08, 0.25, per_arousal=-0.22),
    "ecg_height_mv": _Drive(1.1, 0.1, 0.12, 0.02, 0),
    "belt_offset_v": _Drive(0, 0.3, 0.8, 0.05, 0),
}
_REQUESTS = {  # the drive, its change, and for how many seconds
    "frown": ("log_cor_mv", 1.8, 4.0),
    "smile": ("log_zyg_mv", 1.8, 4.0),
    "brow raise": ("log_frontalis_mv", 1.8, 4.0),
    "deep breath": ("log_breath_depth", 1.0, 6.0),
}


@dataclass(frozen=True)
class _Response:
    onset_s: float
    duration_s: float
    changes: dict[str, float]
    valence: float = 0


class _SkinResponse(NamedTuple):
    onset_s: float
    amplitude_us: float


class Drives:
    """The values of all the drives over time, for one person on one day."""

    def __init__(self, person: object, day: int, day_shift: float) -> None:
        of_person, self._random = generator(person), generator(person, day, "drives")
        self._levels = {
            name: drive.level
            + np.clip(of_person.normal(), -2, 2) * drive.person_sd
            + np.clip(day_shift * self._random.normal(), -5, 5) * drive.day_sd
            for name, drive in _DRIVES.items()
        }
        # Drift is a few slow waves, with periods of up to half an hour.
        self._drift_hz = {
            name: self._random.uniform(0.75, 1.25, _DRIFT_WAVES)
            / np.geomspace(drive.fastest_drift_s, _SLOWEST_DRIFT_S, _DRIFT_WAVES)
            for name, drive in _DRIVES.items()
        }
        self._drift_phases = {
            name: self._random.uniform(0, 2 * np.pi, _DRIFT_WAVES) for name in _DRIVES
        }
        self._responses: list[_Response] = []
        self._skin_responses: list[_SkinResponse] = []
        self._next_spontaneous_s = self._random.exponential(_SPONTANEOUS_WAIT_S)
        self._spontaneous = generator(person, day, "spontaneous")

    def respond(self, onset_s: float, duration_s: float, affect: Affect) -> None:
        changes = {
            name: drive.per_picture
            + drive.per_valence * affect.valence
            + drive.per_arousal * affect.arousal
            + drive.trial_sd * self._random.normal()
            for name, drive in _DRIVES.items()
        }
        self._responses.append(_Response(onset_s, duration_s, changes, affect.valence))
        latency_s, size = self._random.uniform(*_SKIN_LATENCY_S), self._random.normal(0.5, 1)
        amplitude_us = _SKIN_SCALE_US * (size + _SKIN_PER_AROUSAL * affect.arousal)
        if amplitude_us > _SMALLEST_SKIN_US:
            self._skin_responses.append(_SkinResponse(onset_s + latency_s, amplitude_us))

    def obey(self, time_s: float, request: str) -> None:
        """Make the movement that the guided check asks for. Other requests change nothing."""
        if request in _REQUESTS:
            name, change, duration_s = _REQUESTS[request]
            changes = dict.fromkeys(_DRIVES, 0.0) | {name: change}
            self._responses.append(_Response(time_s + _REACTION_S, duration_s, changes))

    def at(self, name: str, times_s: np.ndarray) -> np.ndarray:
        drive = _DRIVES[name]
        angles = 2 * np.pi * np.outer(times_s, self._drift_hz[name]) + self._drift_phases[name]
        values = self._levels[name] + drive.drift_sd / 2 * np.sin(angles).sum(axis=1)
        for response in self._responses:
            if response.onset_s < times_s[-1]:
                since_s = times_s - response.onset_s
                ended = _rise(since_s - response.duration_s, drive.rise_s)
                values += response.changes[name] * (_rise(since_s, drive.rise_s) - ended)
        return values

    def valence_at(self, time_s: float) -> float:
        """Return the valence of the stimulus shown at that time, or 0 if there is none."""
        return sum(r.valence for r in self._responses if 0 <= time_s - r.onset_s < r.duration_s)

    def skin_responses_us(self, times_s: np.ndarray) -> np.ndarray:
        while self._next_spontaneous_s < times_s[-1]:
            amplitude_us = self._spontaneous.uniform(*_SPONTANEOUS_US)
            self._skin_responses.append(_SkinResponse(self._next_spontaneous_s, amplitude_us))
            wait_s = self._spontaneous.exponential(_SPONTANEOUS_WAIT_S)
            self._next_spontaneous_s += _SPONTANEOUS_PAUSE_S + wait_s
        total_us = np.zeros(len(times_s))
        for onset_s, amplitude_us in self._skin_responses:
            since_s = np.maximum(times_s - onset_s, 0)
            # This shape peaks at about 1 after 1.7 s, and halves in the next 3 s.
            rise, recovery = 1 - np.exp(-(since_s**2) / 1.1), np.exp(-since_s / 3.6)
            total_us += amplitude_us * 1.73 * rise * recovery
        return total_us

    def forget_before(self, time_s: float) -> None:
        cutoff_s = time_s - _RESPONSE_TAIL_S
        self._responses = [r for r in self._responses if r.onset_s + r.duration_s > cutoff_s]
        self._skin_responses = [r for r in self._skin_responses if r.onset_s > cutoff_s]


def _rise(since_s: np.ndarray, rise_s: float) -> np.ndarray:
    return 1 - np.exp(-((np.maximum(since_s, 0) / (1.5 * rise_s)) ** 2))
