"""Frame timing on displays that exist only in virtual time."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labapp.present.flip_timing import Frames, measure_refresh
from testbed.standins.display import VirtualRun, briefing


# Guards against https://github.com/psychopy/psychopy/issues/896
@pytest.mark.parametrize(
    ("rate_hz", "implausible"), [(40, True), (60, False), (144, False), (430, True)]
)
def test_pictures_last_12_s_at_any_rate_and_a_stall_is_logged_against_its_trial(
    tmp_path, rate_hz, implausible
):
    run = VirtualRun(briefing(tmp_path, trials=3), rate_hz)
    run.on("picture", 5, lambda run: run.sleep(0.1), times=3).run()

    assert np.abs(run.trials["duration_s"] - 12).max() <= 0.51 / rate_hz
    first, stalled, last = run.trials["late_frames"]
    assert (first, last) == (0, 0)
    assert stalled == pytest.approx(0.1 * rate_hz, abs=1)
    assert run.events[0]["event"] == "display"
    assert run.events[0]["refresh_rate_hz"] == pytest.approx(rate_hz, rel=0.001)
    assert run.events[0]["implausible"] == implausible


@given(rate_hz=st.floats(24, 500), duration_s=st.floats(0.05, 1), stall=st.floats(0, 0.6))
def test_a_duration_ends_on_the_nearest_refresh(rate_hz, duration_s, stall):
    screen = VirtualRun(None, rate_hz)
    frames = Frames(screen, screen, measure_refresh(screen, screen))
    end_s = frames.flip() + duration_s
    screen.sleep(stall * duration_s - min(stall * duration_s, 1 / rate_hz))
    while frames.due_until_s() < end_s:
        frames.idle(end_s)
    assert abs(frames.flip() - end_s) <= 0.501 / rate_hz


def test_without_sync_the_display_is_flagged_and_nothing_spins(tmp_path):
    run = VirtualRun(briefing(tmp_path, trials=2), rate_hz=None).run()

    assert "vertical sync" in run.events[0]["warning"]
    assert np.abs(run.trials["duration_s"] - 12).max() < 0.001
    assert run.flip_count / (run.time_s - 100) < 5


def test_a_slow_renderer_is_not_taken_for_a_synced_screen():
    screen = VirtualRun(None, rate_hz=None)
    slow = SimpleNamespace(flip=lambda on_flip: (screen.sleep(1 / 60), on_flip()))
    refresh = measure_refresh(slow, screen)
    assert round(refresh.rate_hz) == 60
    assert refresh.problem


# Guards against https://github.com/psychopy/psychopy/issues/4828
def test_slow_loads_happen_in_the_blank_and_onsets_carry_their_flip(tmp_path):
    plan = briefing(tmp_path, trials=80, timing={"picture_s": 0.5, "blank_s": 1})
    pulses = []
    run = VirtualRun(plan, load_s=0.2)
    run.run(SimpleNamespace(problem=None, pulse=lambda code: pulses.append((run.time_s, code))))

    trials = run.trials
    patches = [at for at, flip in enumerate(run.changes) if flip.scene.patch]
    assert list(trials["onset_s"]) == [run.changes[at].time_s for at in patches]
    assert run.times_s("offset") == [run.changes[at + 1].time_s for at in patches]
    assert pulses == list(zip(trials["onset_s"], trials["code"], strict=True))
    assert not any(scene.patch for _, scene in run.loads)
    assert trials["late_frames"].sum() == 0
    blanks_s = [run.changes[at].time_s - run.changes[at - 1].time_s for at in patches]
    assert np.abs(np.subtract(blanks_s, 1)).max() < 1 / 60


def test_each_trial_is_followed_by_its_own_jittered_blank(tmp_path):
    run = VirtualRun(briefing(tmp_path, "iaps-mixed", timing={"picture_s": 1})).run()
    patches = [at for at, flip in enumerate(run.changes) if flip.scene.patch]
    blanks_s = [run.changes[at].time_s - run.changes[at - 1].time_s for at in patches]
    planned_s = [8, *(trial.blank_s for trial in run.briefing.record.plan.trials[:-1])]
    assert blanks_s == pytest.approx(planned_s, abs=1 / 60)
