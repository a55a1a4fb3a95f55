"""Runs the detectors on whole signals, before anything is cut into trials."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from labapp.roles import REGISTRY, Family
from labapp.signals.beats import LOWEST_RATE_HZ as LOWEST_ECG_HZ
from labapp.signals.beats import Beats, Intervals, beat_intervals, detect_beats
from labapp.signals.breathing import Breaths, detect_breaths
from labapp.signals.eeg import is_scalp, live_rows
from labapp.signals.emg import Muscle, muscle_activity
from labapp.signals.pulse import LOWEST_RATE_HZ as LOWEST_PULSE_HZ
from labapp.signals.pulse import find_pulse_peaks
from labapp.signals.skin import SkinConductance, detect_skin_responses
from labapp.signals.traces import Trace, averaged, stepped
from labapp.store.corrections import Correction
from labapp.store.signal import Signal

MIN_SAMPLING_HZ = {"ecg": LOWEST_ECG_HZ, "pulse": LOWEST_PULSE_HZ}
_PULSE_WAVE_HZ, _TEMPERATURE_HZ = 50, 20
_NO_BEATS = Beats(np.empty(0, dtype=np.int64), inverted=False)


@dataclass(frozen=True)
class Heart:
    """The beats of an ECG or a pulse: as they were `found`, and as `beats` after corrections."""

    found: Beats
    beats: Beats
    intervals: Intervals
    wave: Trace | None = None
    """The pulse signal itself, averaged. An ECG has none."""
    edited_s: tuple[float, ...] = ()
    """The times at which a reviewer added, moved or deleted a beat."""
    unapplied: tuple[Correction, ...] = ()
    """The corrections that fit no beat."""

    @cached_property
    def rate_bpm(self) -> Trace:
        """The heart rate over time. It is NaN during gaps and implausible intervals."""
        intervals = self.intervals
        rates_bpm = np.where(intervals.plausible, 60 / intervals.seconds, np.nan)
        return stepped(intervals.start_s, intervals.end_s, rates_bpm)


Found = Heart | Muscle | SkinConductance | Breaths | Trace
Kind = TypeVar("Kind")


@dataclass(frozen=True)
class Detections:
    """What the detectors found in a session's signals."""

    by_role: dict[str, Found]
    """The result for each recorded role that has a detector."""
    eeg_rows: list[int]
    """The rows of the EEG's scalp channels, without those that were dead throughout."""

    def of_kind(self, kind: type[Kind]) -> dict[str, Kind]:
        return {role: found for role, found in self.by_role.items() if isinstance(found, kind)}

    @property
    def hearts(self) -> dict[str, Heart]:
        return self.of_kind(Heart)


def detect(signals: Mapping[str, Signal], mains_hz: float | None = None) -> Detections:
    """Run each role's detector. The result has no corrections."""
    by_role = {
        role: _DETECTORS[entry.family](signals[role], mains_hz)
        for role, entry in REGISTRY.items()
        if role in signals and entry.family in _DETECTORS
    }
    eeg = signals.get("eeg")
    return Detections(by_role, live_rows(eeg.samples, eeg.channel_names, is_scalp) if eeg else [])


def _heart(beats: Beats, signal: Signal, wave: Trace | None = None) -> Heart:
    return Heart(beats, beats, beat_intervals(beats.indices, signal.rate, signal.samples), wave)


def _ecg(signal: Signal, _: float | None) -> Heart:
    # One channel that is too slow must not cost the session its other channels.
    is_slow = signal.rate < MIN_SAMPLING_HZ["ecg"]
    return _heart(_NO_BEATS if is_slow else detect_beats(signal.samples, signal.rate), signal)


def _pulse(signal: Signal, _: float | None) -> Heart:
    beats = _NO_BEATS
    if signal.rate >= MIN_SAMPLING_HZ["pulse"]:
        beats = Beats(find_pulse_peaks(signal.samples, signal.rate), inverted=False)
    return _heart(beats, signal, averaged(signal.samples, signal.rate, _PULSE_WAVE_HZ))


_DETECTORS: dict[Family, Callable[[Signal, float | None], Found]] = {
    "ecg": _ecg,
    "pulse": _pulse,
    "emg": lambda emg, mains_hz: muscle_activity(emg.samples, emg.rate, emg.unit, mains_hz),
    "skin": lambda skin, _: detect_skin_responses(skin.samples, skin.rate, skin.unit),
    "breathing": lambda belt, _: detect_breaths(belt.samples, belt.rate),
    "temperature": lambda sensor, _: averaged(sensor.samples, sensor.rate, _TEMPERATURE_HZ),
}
