"""Presenting one cue. There is a player for each way in which a step can behave.

A player does its slow work when it is made, which is during the blank before its trial.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from labapp.present.pictures import image_of
from labapp.present.scene import Scene
from labapp.present.sounds import Sounding, sound_track
from labapp.present.stage import Stage
from labapp.study.plan import PlannedSound
from labapp.study.script import sound_fields
from labapp.study.steps import SoundStep
from labapp.study.steps.step import WHITE_NOISE, Cue

_BEFORE_REST_S = 2.0  # a blank, for the participant's hand to come back from the key
# A port carries one code at a time, so a sound's code waits this long for the trial's own.
_TRIAL_CODE_S = 0.05


class Player:
    """Shows a still screen, or a blank one, for a time or until the participant goes on."""

    def __init__(self, stage: Stage, cue: Cue) -> None:
        self.stage, self.cue = stage, cue
        self.was_skipped = False
        self.offset_fields: dict[str, object] = {}
        self.image: np.ndarray | None = image_of(cue.step.display(cue), stage.window.size)
        self.sounds = [self._sounding(sound) for sound in cue.sounds]

    def preload(self) -> None:
        if self.image is not None:
            self.stage.preload(self.image)

    def play(self, when_recorded: Callable[[], object]) -> None:
        """Present the cue, and call `when_recorded` as soon as all its data are stored."""
        stage, cue = self.stage, self.cue
        if cue.is_stimulus:
            with self.exposure() as onset_s:
                stage.wait(onset_s + cue.timeout_s, lambda: stage.is_skipping)
        else:
            shown_s = stage.show(Scene(), cue.title, self.image, sounds=self.sounds)
            for name in cue.step.events(cue.name):
                self.send(shown_s, name, condition=cue.trial.condition if cue.trial else None)
            if cue.seconds is None:
                stage.await_proceed(shown_s)
            else:
                stage.keep_up(shown_s + cue.seconds)
            if cue.sounds:
                self._await_sounds()
        when_recorded()

    def close(self) -> None:
        """Free the sounds that never started."""
        self.stage.sounds.silence(*(sound for sound in self.sounds if sound.start_s == math.inf))

    def send(self, time_s: float, event: str, **fields: object) -> None:
        """Send an event, marked with its trial or as practice."""
        if self.cue.is_practice:
            self.stage.send(time_s, f"practice_{event}", **fields)
        elif self.cue.trial:
            self.stage.send(time_s, event, trial=self.cue.trial.trial, **fields)
        else:
            self.stage.send(time_s, event, **fields)

    @contextmanager
    def exposure(self, **onset_fields: object) -> Iterator[float]:
        """Show the trial's stimulus and yield its onset. It is removed however the block ends."""
        stage, cue, trial = self.stage, self.cue, self.cue.trial
        assert trial is not None
        sends_code = trial.code and not cue.is_practice
        pulse = partial(stage.trigger.pulse, trial.code) if stage.trigger and sends_code else None
        planned = trial.model_dump(include={"stimulus", "condition", "code"})

        def announce(onset_s: float) -> None:
            self.send(onset_s, "onset", **planned, **onset_fields)

        stimulus_sound = self.sounds[0] if isinstance(cue.step, SoundStep) else None
        if stimulus_sound:  # The sound's start is the onset, and not the flip nearest to it.
            stimulus_sound.on_start.insert(0, announce)
            stimulus_sound.pulse, pulse = pulse, None
        for sound in (other for other in self.sounds if other is not stimulus_sound):
            sound.pulse_delay_s = max(_TRIAL_CODE_S - sound.at_s, 0)
        scene = Scene(patch=not cue.is_practice)
        onset_s = stage.show(scene, cue.title, self.image, pulse, self.sounds)
        late_before = stage.frames.late_count
        if not stimulus_sound:
            announce(onset_s)
        try:
            yield onset_s
        finally:
            self.was_skipped = stage.is_skipping
            offset_s = stage.show(Scene(), "blank")
            stage.sounds.drop_waiting()
            if self.was_skipped:
                stage.sounds.silence(*self.sounds)
            is_timed = stage.clock.speed == 1
            late_frames = stage.frames.late_count - late_before if is_timed else None
            self.send(offset_s, "offset", late_frames=late_frames, **self.offset_fields)

    def _await_sounds(self) -> None:
        """Wait until the last sound has started. The rest of the step is free for loading."""
        stage = self.stage
        if self.cue.seconds is not None:
            stage.wait(math.inf, lambda: all(s.start_s <= stage.clock.now() for s in self.sounds))
        stage.sounds.drop_waiting()

    def _sounding(self, planned: PlannedSound) -> Sounding:
        stage, cue, speaker = self.stage, self.cue, self.stage.sounds.speaker
        file = planned.file
        if file != WHITE_NOISE:
            trial_file = cue.trial.file if cue.trial else ""
            file = cue.path(file) if file else trial_file
        track = (
            sound_track(file, planned.seconds, planned.volume, speaker.rate_hz) if speaker else None
        )
        sound = stage.sounds.sounding(planned.at_s, track)
        fields = sound_fields(cue, planned, was_played=speaker is not None)
        sound.on_start.append(lambda start_s: self.send(start_s, planned.name, **fields))
        if stage.trigger and fields["code"]:
            sound.pulse = partial(stage.trigger.pulse, planned.code)
        return sound


class RestPlayer(Player):
    """Presents a resting baseline. A pause restarts it, and the skip key cuts it short."""

    def play(self, when_recorded: Callable[[], object]) -> None:
        stage, cue = self.stage, self.cue
        start, end = cue.step.events(cue.name)
        stage.page(stage.script.announcement(cue), f"before the {cue.title}")
        while True:
            stage.blank(_BEFORE_REST_S, self.preload)
            start_s = stage.show(Scene(), cue.title, self.image, sounds=self.sounds)
            self.send(start_s, start)
            end_s = start_s + cue.timeout_s
            stage.wait(end_s, lambda: stage.is_skipping or stage.hold == "paused")
            stage.sounds.drop_waiting()
            if stage.is_skipping or stage.frames.due_until_s() >= end_s:
                self.send(stage.show(Scene(), "blank"), end)
                return
            self.sounds = [self._sounding(sound) for sound in cue.sounds]
