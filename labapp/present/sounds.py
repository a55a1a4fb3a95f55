"""Scheduling sounds ahead, each with its event and trigger code at the moment that it starts."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from labapp.present.flip_timing import Clock
from labapp.present.speaker import Speaker, Voice
from labapp.study.steps.step import NOISE_S, WHITE_NOISE
from labapp.study.stimuli.media import read_sound

_STAND_IN_HZ, _STAND_IN_LEVEL = 440, 0.1
_REPORTED_WITHIN_S = 0.2  # how long to wait for the driver to say when a sound started


def sound_track(file: str, seconds: float | None, volume: float, rate_hz: int) -> np.ndarray:
    """Return a sound as samples × 2. An empty `file` gives a stand-in tone.

    White noise starts at full level, as a startle probe must.
    """
    count = round((seconds or NOISE_S) * rate_hz)
    if file == WHITE_NOISE:
        mono = np.random.default_rng(0).uniform(-1, 1, count)
    elif not file:
        mono = _STAND_IN_LEVEL * np.sin(2 * np.pi * _STAND_IN_HZ * np.arange(count) / rate_hz)
    else:
        return volume * read_sound(Path(file), rate_hz)[: count if seconds else None]
    return (volume * np.column_stack([mono, mono])).astype(np.float32)


@dataclass(eq=False)
class Sounding:
    """One playing of a sound, `at_s` into its step. In a silent rehearsal it has no `voice`."""

    at_s: float
    length_s: float
    voice: Voice | None
    pulse: Callable[[], object] | None = None
    on_start: list[Callable[[float], object]] = field(default_factory=list)
    pulse_delay_s: float = 0.0
    start_s: float = math.inf
    timer: threading.Timer | None = None


class Sounds:
    """Keeps the sounds that are scheduled or playing, and reports each one's start."""

    def __init__(self, speaker: Speaker | None, clock: Clock) -> None:
        self.speaker, self._clock = speaker, clock
        self.lead_s = speaker.lead_s if speaker else 0.0
        self._waiting: list[Sounding] = []
        self._sounding: list[Sounding] = []

    def sounding(self, at_s: float, track: np.ndarray | None) -> Sounding:
        if self.speaker is None or track is None:
            return Sounding(at_s, 0, None)
        return Sounding(at_s, len(track) / self.speaker.rate_hz, self.speaker.voice(track))

    def schedule(self, sound: Sounding, step_s: float) -> None:
        """Schedule a sound whose step starts, or started, at `step_s`."""
        sound.start_s = step_s + sound.at_s
        if sound.voice:
            sound.voice.start(sound.start_s - self._clock.now())
            if sound.pulse:  # The window's own thread wakes only once a frame.
                in_s = sound.start_s + sound.pulse_delay_s - self._clock.now()
                sound.timer = threading.Timer(in_s, sound.pulse)
                sound.timer.start()
        self._waiting.append(sound)

    def poll(self, is_final: bool = False) -> None:
        """Report the sounds that have started, and free those that are over."""
        now_s = self._clock.now()
        for sound in [sound for sound in self._waiting if sound.start_s <= now_s]:
            lateness_s = sound.voice.lateness_s if sound.voice else 0.0
            if lateness_s is None and not is_final and now_s < sound.start_s + _REPORTED_WITHIN_S:
                continue
            self._waiting.remove(sound)
            self._sounding.append(sound)
            if sound.pulse and not sound.timer:
                sound.pulse()
            for report in sound.on_start:
                report(sound.start_s + (lateness_s or 0))
        for sound in self._sounding.copy():
            if now_s > sound.start_s + sound.length_s + self.lead_s + _REPORTED_WITHIN_S:
                self.silence(sound)

    def drop_waiting(self) -> None:
        """Cancel the sounds that have not started, because their step has ended."""
        self.poll(is_final=True)
        self.silence(*self._waiting)

    def silence(self, *sounds: Sounding) -> None:
        for sound in sounds:
            if sound.timer:
                sound.timer.cancel()
            if sound.voice:
                sound.voice.close()
            sound.voice = None
            for listed in (self._waiting, self._sounding):
                if sound in listed:
                    listed.remove(sound)

    def close(self) -> None:
        self.drop_waiting()
        self.silence(*self._sounding)
        if self.speaker:
            self.speaker.close()
