"""Makes the model participant's signals piece by piece, as a device would deliver them."""

from collections.abc import Sequence

import numpy as np

from labapp.formats.streams import ChannelInfo, StreamInfo
from labapp.roles import EMG_ROLES, STORED_UNITS, TITLES
from labapp.simulation.drives import Drives, generator
from labapp.simulation.ratings import Affect
from labapp.simulation.simulated_blinks import SimulatedBlinks
from labapp.simulation.simulated_eeg import ModelEeg

RATE_HZ = 1000.0
_DRIVE_STEP_S = 0.02
_BURST_S = 0.05
_FIRST_BEAT_INDEX = 400
_SLOWEST_BREATHS_PER_MIN, _SLOWEST_HEART_BPM = 5, 40
_BREATH_SWING_BPM, _BEAT_SD_BPM = 2.5, 0.7
_NOISE = {"ecg": 0.008, "pulse": 0.004, "sc": 0.001}  # standard deviations, in each role's unit
_OTHER_NOISE = 0.002
_ACTS_LIKE = {"levator": "cor", "orbicularis": "frontalis"}


def _bumps(times_s: np.ndarray, *bumps: tuple[float, float, float]) -> np.ndarray:
    """Return a sum of bell curves, each given as centre, width and height."""
    bells = [height * np.exp(-0.5 * ((times_s - at) / width) ** 2) for at, width, height in bumps]
    return np.sum(bells, axis=0)


_BEAT_FIRST, _BEAT_LENGTH = -300, 1300  # samples around each R
_BEAT_TIMES_S = (_BEAT_FIRST + np.arange(_BEAT_LENGTH)) / RATE_HZ
_PQRST = (
    (-0.17, 0.024, 0.12),
    (-0.028, 0.009, -0.12),
    (0, 0.01, 1),
    (0.03, 0.01, -0.24),
    (0.25, 0.048, 0.28),
)
_BEAT_SHAPES = {
    "ecg": _bumps(_BEAT_TIMES_S, *_PQRST),
    "pulse": _bumps(_BEAT_TIMES_S, (0.33, 0.065, 1), (0.56, 0.11, 0.42)),
}
# A motor unit's pulse: noise filtered with it has most of its power from 40 to 200 Hz.
_MOTOR_UNIT = np.diff(_bumps(np.arange(-8, 9), (0, 1.7, 1)))
_MOTOR_UNIT /= np.linalg.norm(_MOTOR_UNIT)


class ModelParticipant:
    """One person on one day. Call `respond` for a stimulus before asking for its samples."""

    def __init__(
        self,
        roles: Sequence[str],
        person: object,
        day: int,
        day_shift: float = 1.0,
        eeg_channel_count: int = 32,
        eeg_rate_hz: float = 256.0,
    ) -> None:
        self._roles = [role for role in roles if role not in ("eeg", "trigger", "photodiode")]
        self._sounds_s: list[float] = []
        self._drives = Drives(person, day, day_shift)
        self._blinks = SimulatedBlinks(self._drives, person, day)
        self._noise = generator(person, day, "noise")
        self._sample_count = 0
        self._breath_phase = 0.0
        self._muscle_tails = {
            role: self._white(len(_MOTOR_UNIT) - 1)
            for role in EMG_ROLES
            if role in roles or role not in _ACTS_LIKE
        }
        self.beat_indices = [_FIRST_BEAT_INDEX]
        channels = [ChannelInfo(TITLES[r], r, STORED_UNITS.get(r, "V")) for r in self._roles]
        peripheral = StreamInfo("Simulated", RATE_HZ, tuple(channels), "float32")
        self.streams = [peripheral] if channels else []
        self._eeg = None
        if "eeg" in roles:
            noise = generator(person, day, "eeg")
            self._eeg = ModelEeg(self._drives, noise, eeg_channel_count, eeg_rate_hz)
            self.streams.append(self._eeg.stream)

    def respond(self, onset_s: float, duration_s: float, affect: Affect) -> None:
        self._drives.respond(onset_s, duration_s, affect)

    def hear(self, onset_s: float) -> None:
        """Start a sound. It startles the model, and shows as a burst in the audio channel."""
        self._blinks.hear(onset_s)
        self._sounds_s.append(onset_s)

    def obey(self, time_s: float, request: str) -> None:
        self._drives.obey(time_s, request)

    def samples_until(self, end_s: float) -> list[np.ndarray]:
        """Return each stream's new samples since the last call, as samples × channels."""
        blocks = [self._peripheral_until(end_s)] if self._roles else []
        if self._eeg:
            blocks.append(self._eeg.samples_until(end_s))
        self._drives.forget_before(end_s)
        return blocks

    def _peripheral_until(self, end_s: float) -> np.ndarray:
        first, count = self._sample_count, max(int(end_s * RATE_HZ) - self._sample_count, 0)
        block = np.empty((len(self._roles), count), np.float32)
        if count:
            times_s = (first + np.arange(count)) / RATE_HZ
            step_count = int(count / RATE_HZ / _DRIVE_STEP_S) + 2
            steps_s = np.linspace(times_s[0], (first + count) / RATE_HZ, step_count)
            phases = self._breath_phases(steps_s)
            self._add_beats(first + count - _BEAT_FIRST, steps_s, phases)
            for row, role in zip(block, self._roles, strict=True):
                row[:] = self._signal(role, times_s, steps_s, phases)
            self._sample_count += count
        return block.T

    def _breath_phases(self, steps_s: np.ndarray) -> np.ndarray:
        per_min = np.maximum(self._drives.at("breath_per_min", steps_s), _SLOWEST_BREATHS_PER_MIN)
        cycles = np.cumsum(np.diff(steps_s, prepend=steps_s[0]) * (per_min / 60))
        phases = self._breath_phase + 2 * np.pi * cycles
        self._breath_phase = phases[-1]
        return phases

    def _add_beats(self, until_index: int, steps_s: np.ndarray, phases: np.ndarray) -> None:
        if self.beat_indices[-1] >= until_index:
            return
        # The heart speeds up with each breath in.
        rates_bpm = np.maximum(self._drives.at("heart_bpm", steps_s), _SLOWEST_HEART_BPM)
        rates_bpm += _BREATH_SWING_BPM * np.sin(phases)
        while (last := self.beat_indices[-1]) < until_index:
            rate_bpm = np.interp(last / RATE_HZ, steps_s, rates_bpm)
            rate_bpm += self._noise.normal(0, _BEAT_SD_BPM)
            self.beat_indices.append(last + round(60 / rate_bpm * RATE_HZ))

    def _signal(
        self, role: str, times_s: np.ndarray, steps_s: np.ndarray, phases: np.ndarray
    ) -> np.ndarray:
        count = len(times_s)

        def drive(name: str) -> np.ndarray:
            return self._drives.at(name, steps_s)

        def sampled(slow: np.ndarray) -> np.ndarray:
            return np.interp(times_s, steps_s, slow)

        def noise() -> np.ndarray:
            return _NOISE.get(role, _OTHER_NOISE) * self._white(count)

        if role in EMG_ROLES:
            activity_mv = sampled(np.exp(drive(f"log_{_ACTS_LIKE.get(role, role)}_mv")))
            if role == "orbicularis":
                activity_mv += self._blinks.activity_mv(times_s)
            return activity_mv * self._muscle_noise(role, count)
        if role == "ecg":
            beats = sampled(drive("ecg_height_mv")) * self._beats(role, count)
            return beats + sampled(0.04 * np.sin(phases)) + noise()
        if role == "pulse":
            beats = sampled(np.exp(drive("log_pulse_height"))) * self._beats(role, count)
            return beats + noise()
        if role in ("audio", "other"):
            self._sounds_s = [s for s in self._sounds_s if s + _BURST_S > times_s[0]]
            starts_s = [s for s in self._sounds_s if s <= times_s[-1] and role == "audio"]
            bursts = sum((times_s >= s) & (times_s < s + _BURST_S) for s in starts_s)
            return bursts * np.sign(self._white(count)) + noise()
        if role == "sc":
            level_us = np.exp(drive("log_sc_us")) + self._drives.skin_responses_us(steps_s)
            return sampled(level_us) + noise()
        if role == "rsp":
            wave = np.sin(phases) + 0.12 * np.sin(2 * phases)
            breaths = np.exp(drive("log_breath_depth")) * wave
            return sampled(breaths + drive("belt_offset_v")) + noise()
        return sampled(drive("temperature_c")) + noise()

    def _beats(self, role: str, count: int) -> np.ndarray:
        padded = np.zeros(count + 2 * _BEAT_LENGTH)
        for index in reversed(self.beat_indices):
            start = index + _BEAT_FIRST - self._sample_count + _BEAT_LENGTH
            if start < 0:
                break
            if start < count + _BEAT_LENGTH:
                padded[start : start + _BEAT_LENGTH] += _BEAT_SHAPES[role]
        return padded[_BEAT_LENGTH:-_BEAT_LENGTH]

    def _muscle_noise(self, role: str, count: int) -> np.ndarray:
        white = np.concatenate([self._muscle_tails[role], self._white(count)])
        self._muscle_tails[role] = white[count:]
        return np.convolve(white, _MOTOR_UNIT, mode="valid")

    def _white(self, count: int) -> np.ndarray:
        return self._noise.standard_normal(count, np.float32)
