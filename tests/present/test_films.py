"""Clips whose frames carry their own number as their brightness."""

import time

import av
import numpy as np
import pytest

from labapp.errors import LabappError
from labapp.present import films
from labapp.present.decoder import Decoder
from labapp.present.scene import Click
from testbed.standins.display import NotedSpeaker, VirtualRun, briefing

RATE_HZ, FRAMES = 25, 50


def write_clip(path, sound_from_s=None):
    with av.open(str(path), "w") as clip:
        video = clip.add_stream("ffv1", rate=RATE_HZ)
        video.width, video.height, video.pix_fmt = 64, 36, "bgr0"
        if sound_from_s is not None:
            audio = clip.add_stream("pcm_s16le", rate=8000, layout="mono")
            tone = np.full((1, 8000), 16384, np.int16)
            sound = av.AudioFrame.from_ndarray(tone, format="s16", layout="mono")
            sound.sample_rate, sound.pts = 8000, round(sound_from_s * 8000)
            clip.mux(audio.encode(sound))
        for number in range(FRAMES):
            pixels = np.full((36, 64, 3), number, np.uint8)
            clip.mux(video.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        clip.mux(video.encode())
    return path


class PatientDecoder(Decoder):
    """Virtual time must not outrun the real thread that decodes."""

    def is_settled(self):
        self._fetch(wait=True)
        return True

    def next_change_s(self):
        self.is_settled()
        return super().next_change_s()


@pytest.fixture
def run(tmp_path, monkeypatch):
    plan = briefing(tmp_path, "scenes", 1, timing={"baseline_s": 1}, autopilot=False)
    clip = str(write_clip(tmp_path / "a clïp.mkv", sound_from_s=0))
    trial = plan.record.plan.trials[0].model_copy(update={"file": clip, "baseline_file": clip})
    plan.record.plan = plan.record.plan.model_copy(update={"trials": (trial,)})
    plan.past_events = frozenset({"introduced", "rest_end"})
    run = VirtualRun(plan).on("resuming", 0.1, "space")
    run.speaker = NotedSpeaker(run)
    monkeypatch.setattr(films, "Decoder", PatientDecoder)
    return run


def scene_frames(run):
    return {int(flip.image[0, 0, 0]): flip.time_s for flip in run.changes if flip.scene.patch}


def test_every_frame_is_shown_on_time_with_its_sound_and_ratings_run_from_0_to_1(run):
    run.on("valence rating", 1, "1").on("arousal rating", 2, Click(0.92, 0.5))
    trial = run.on("debrief", 0.1, "space").run().trials.iloc[0]

    shown = scene_frames(run)
    assert list(shown) == list(range(FRAMES))
    assert shown[0] == trial.onset_s
    assert max(abs(shown[n] - trial.onset_s - n / RATE_HZ) for n in shown) <= 0.51 / 60
    assert trial.duration_s == pytest.approx(2, abs=1 / 60)
    assert trial.baseline_offset_s - trial.baseline_onset_s == pytest.approx(1, abs=1 / 60)
    assert run.speaker.starts_s == pytest.approx([trial.baseline_onset_s, trial.onset_s], abs=0.009)
    assert (trial.dropped_frames, trial.sound_played) == (0, True)
    assert (trial.valence_rating, trial.arousal_rating) == (0, 1)
    assert trial.response_time_s == pytest.approx(3, abs=0.04)


@pytest.mark.parametrize("stall_at_s", [0.5, 1.8])
def test_frames_lost_in_a_stall_are_counted(run, stall_at_s):
    run.on("scene", stall_at_s, lambda run: run.sleep(0.3)).on("arousal rating", 1, "5")
    trial = run.on("debrief", 0.1, "space").run().trials.iloc[0]

    assert trial.dropped_frames == FRAMES - len(scene_frames(run)) > 3
    assert np.isnan(trial.get("valence_rating", np.nan))
    assert trial.arousal_rating == 0.5


@pytest.mark.parametrize("screen", ["neutral clip", "scene"])
def test_the_stop_key_ends_picture_and_sound_at_once(run, screen):
    run.on(screen, 0.5, "escape").run()
    pressed_s = dict(run.screens)[screen] + 0.5
    assert not run.changes[-1].scene.image
    assert run.changes[-1].time_s - pressed_s <= 2.1 / 60
    assert any(0 <= stop_s - pressed_s + 1e-6 <= 1.1 / 60 for stop_s in run.speaker.stops_s)
    assert run.trials.empty


def test_a_skipped_scene_is_not_rated_and_has_dropped_nothing(run):
    trial = run.on("scene", 0.5, "f8").on("debrief", 0.1, "space").run().trials.iloc[0]
    assert (trial.skipped, trial.dropped_frames) == (True, 0)
    assert "valence rating" not in run.screen_names


def test_without_a_sound_device_a_rehearsal_is_silent_and_a_real_session_refused(run):
    run.speaker, alarms = None, []
    run.on("scene", 0.5, "f8").on("debrief", 0.1, "space")
    run._script.appendleft(["resuming", 0.05, lambda run: alarms.append(run.alarm), 1, np.inf])
    run._script[1][:2] = None, 0.1
    assert not run.run().trials["sound_played"][0]
    assert "silent" in alarms[0]
    run.briefing.record.rehearsal = False
    with pytest.raises(LabappError, match="no sound device"):
        VirtualRun(run.briefing).run()


def test_a_late_sound_track_keeps_its_place_and_a_silent_clip_has_none(tmp_path):
    late = Decoder(write_clip(tmp_path / "late.mkv", sound_from_s=0.5), (640, 480))
    silent = Decoder(write_clip(tmp_path / "silent.mkv"), (640, 480))
    track = late.sound_track(48_000)
    assert track.shape[1] == 2
    assert np.argmax(track[:, 0] > 0.1) == pytest.approx(24_000, abs=48)
    assert silent.sound_track(48_000) is None
    late.close()
    silent.close()


def test_frames_that_a_slow_decoder_never_delivered_count_as_dropped(tmp_path):
    class Stuck(Decoder):
        def _rgb(self, frame):
            while frame.time > 0 and not self._is_closed:
                time.sleep(0.001)
            return super()._rgb(frame)

    decoder = Stuck(write_clip(tmp_path / "clip.mkv"), (640, 480))
    decoder.take(0)
    assert decoder.dropped_frames(played_s=2) == FRAMES - 1
    decoder.close()


@pytest.mark.parametrize("content", [None, b"", b"not a film" * 100])
def test_an_unplayable_clip_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "bad.mp4").write_bytes(content)
    with pytest.raises(LabappError, match=r"bad\.mp4 cannot be played"):
        Decoder(tmp_path / "bad.mp4", (640, 480))
