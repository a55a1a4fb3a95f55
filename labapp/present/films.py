"""Playing a clip, with its sound."""

import math
from collections.abc import Callable
from pathlib import Path

from labapp.present.decoder import Decoder
from labapp.present.players import Player
from labapp.present.scene import Scene
from labapp.present.stage import Stage
from labapp.simulation.generated_clips import stand_in_clip
from labapp.study.steps import Clip
from labapp.study.steps.step import Cue
from labapp.study.stimuli.stand_ins import STAND_IN_SCENE_S

_SPED_UP_FRAME_S = 0.05  # real time; showing every frame of a sped-up clip would take a whole core


class ClipPlayer(Player):
    """Plays a clip. Its file is opened and its sound decoded when the player is made."""

    def __init__(self, stage: Stage, cue: Cue) -> None:
        super().__init__(stage, cue)
        is_whole = cue.is_stimulus and not cue.step.seconds and not cue.is_practice
        limit_s = math.inf if is_whole else cue.timeout_s
        self._decoder = Decoder(self._path(), stage.window.size, limit_s)
        speaker = stage.sounds.speaker
        track = self._decoder.sound_track(speaker.rate_hz) if speaker else None
        self._track = [] if track is None else [stage.sounds.sounding(0, track)]
        self.sounds += self._track
        self.image = self._decoder.take(0)

    def _path(self) -> Path:
        cue, step, trial = self.cue, self.cue.step, self.cue.trial
        assert isinstance(step, Clip)
        if step.file or trial is None:
            return Path(cue.path(str(step.file)))
        name, file, length_s = trial.stimulus, trial.file, trial.duration_s
        if step.neutral:
            name, file = trial.baseline_stimulus, trial.baseline_file
            length_s = cue.seconds or STAND_IN_SCENE_S
        stand_ins = self.stage.link.briefing.study.stand_in_clips
        return Path(file) if file else stand_in_clip(name, length_s, stand_ins)

    def preload(self) -> None:
        assert self.image is not None
        self.stage.preload(self.image, self._decoder.pixel_aspect)

    def play(self, when_recorded: Callable[[], object]) -> None:
        stage, cue = self.stage, self.cue
        self.preload()
        if cue.is_stimulus:
            with self.exposure(sound_played=bool(self._track)) as onset_s:
                played_s = self._play(onset_s)
                if stage.clock.speed == 1:
                    self.offset_fields["dropped_frames"] = self._decoder.dropped_frames(played_s)
        else:
            start, end = cue.step.events(cue.name)
            onset_s = stage.show(Scene(), cue.title, self.image, sounds=self.sounds)
            self.send(onset_s, start)
            try:
                self._play(onset_s)
            finally:
                self.send(stage.show(Scene(), "blank"), end)
                stage.sounds.drop_waiting()
        when_recorded()

    def close(self) -> None:
        super().close()
        self._decoder.close()

    def _play(self, onset_s: float) -> float:
        """Show the frames by the clock, which the sound follows too. Returns the time played."""
        stage, frames, decoder = self.stage, self.stage.frames, self._decoder
        gap_s = 0 if stage.clock.speed == 1 else _SPED_UP_FRAME_S * stage.clock.speed
        position_s = 0.0

        def is_skipped() -> bool:
            return self.cue.is_stimulus and stage.is_skipping

        try:
            while True:
                # Wait for the decoder, which may also find that the clip ends earlier.
                stage.wait(onset_s + decoder.end_s, lambda: is_skipped() or decoder.is_settled())
                change_s = min(max(decoder.next_change_s(), position_s + gap_s), decoder.end_s)
                stage.wait(onset_s + change_s, is_skipped)
                due_s = frames.due_until_s()
                position_s = due_s - onset_s
                if is_skipped() or due_s >= onset_s + decoder.end_s:
                    return position_s
                stage.window.load(decoder.take(position_s), decoder.pixel_aspect)
                frames.flip()
        finally:
            stage.sounds.silence(*self._track)
