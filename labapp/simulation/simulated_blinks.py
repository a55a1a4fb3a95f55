"""Makes the model participant's blinks: one after each sound, and spontaneous ones."""

import numpy as np

from labapp.simulation.drives import Drives, generator

_PEAK_AFTER_S, _LENGTH_S = 0.025, 0.25
_LOG_STARTLE_MV, _LOG_SPONTANEOUS_MV = -2.5, -3.3
_PER_VALENCE, _PERSON_SD, _BLINK_SD = -0.3, 0.3, 0.25
_HABITUATION, _HABITUATION_SOUNDS = 0.5, 4
_LATENCY_S = (0.03, 0.05)
_SHORTEST_PAUSE_S, _BETWEEN_SPONTANEOUS_S = 0.5, 5.0


class SimulatedBlinks:
    """The blinks of one day. They have their own random numbers, so they alter no other signal."""

    def __init__(self, drives: Drives, person: object, day: int) -> None:
        self._drives = drives
        self._level = _PERSON_SD * float(np.clip(generator(person, "blinks").normal(), -2, 2))
        self._startled = generator(person, day, "startle")
        self._spontaneous = generator(person, day, "spontaneous blinks")
        self._next_spontaneous_s = self._spontaneous.exponential(_BETWEEN_SPONTANEOUS_S)
        self._sounds_s: list[float] = []
        self._heard = 0
        self._blinks: list[tuple[float, float]] = []

    def hear(self, onset_s: float) -> None:
        self._sounds_s = sorted([*self._sounds_s, onset_s])

    def activity_mv(self, times_s: np.ndarray) -> np.ndarray:
        """Return what blinks add to the muscle's activity. Each call must bring later times."""
        while self._sounds_s and self._sounds_s[0] <= times_s[-1]:
            sound_s = self._sounds_s.pop(0)
            size = _LOG_STARTLE_MV + _PER_VALENCE * self._drives.valence_at(sound_s)
            size += _HABITUATION * np.exp(-self._heard / _HABITUATION_SOUNDS)
            self._add(sound_s + self._startled.uniform(*_LATENCY_S), size, self._startled)
            self._heard += 1
        while self._next_spontaneous_s <= times_s[-1]:
            self._add(self._next_spontaneous_s, _LOG_SPONTANEOUS_MV, self._spontaneous)
            wait_s = self._spontaneous.exponential(_BETWEEN_SPONTANEOUS_S)
            self._next_spontaneous_s += _SHORTEST_PAUSE_S + wait_s
        self._blinks = [blink for blink in self._blinks if blink[0] + _LENGTH_S > times_s[0]]
        total_mv = np.zeros(len(times_s))
        for onset_s, size_mv in self._blinks:
            shares = (times_s - onset_s).clip(0, _LENGTH_S) / _PEAK_AFTER_S
            total_mv += size_mv * shares**2 * np.exp(2 - 2 * shares)
        return total_mv

    def _add(self, onset_s: float, log_size_mv: float, random: np.random.Generator) -> None:
        size_mv = np.exp(log_size_mv + self._level + random.normal(0, _BLINK_SD))
        self._blinks.append((onset_s, size_mv))
