"""What a participant meets, and what each key does in each phase."""

import numpy as np
import pytest
from PIL import Image

from labapp.errors import LabappError
from labapp.present.scene import CLOSED, Click
from labapp.simulation.simulated_events import simulate_events
from labapp.store.events import trial_table
from labapp.store.trial_flags import trial_flags
from testbed.standins.display import VirtualRun, briefing

QUICK = {"picture_s": 1, "blank_s": 1}


def by_hand(tmp_path, name="iaps", trials=1, timing=QUICK):
    """A resumed session with nobody at the autopilot, which goes straight to its trials."""
    past = frozenset({"introduced", "rest_end"})
    plan = briefing(tmp_path, name, trials, timing=timing, autopilot=False, past_events=past)
    return VirtualRun(plan).on("resuming", 0.1, "space")


def pages(run):
    passing = ("blank", "picture", "rating", "rating given")
    return [name for name in run.screen_names if name not in passing]


def test_a_whole_session_runs_in_order_and_practice_is_no_trial(tmp_path):
    run = VirtualRun(briefing(tmp_path, timing=QUICK, design={"break_every_trials": 2})).run()

    assert pages(run) == [
        *("consent", "instructions", "practice", "before the rest", "rest", "start"),
        *("break", "debrief"),
    ]
    assert run.times_s("rest_end")[0] - run.times_s("rest_start")[0] == pytest.approx(3, abs=0.01)
    assert [event.get("trial") for event in run.events if "practice" in event["event"]] == [
        None
    ] * 4
    plan = run.briefing.record.plan
    expected = trial_table(simulate_events(run.briefing.script(), 1)[0], plan)
    for column in ("valence_self", "arousal_self"):
        assert list(run.trials[column]) == list(expected[column])
    assert list(run.trials["stimulus"]) == [trial.stimulus for trial in plan.trials]


@pytest.mark.parametrize(
    ("past", "finished", "first_pages", "trials"),
    [
        ({"consent"}, (), ["consent", "instructions"], [1, 2, 3, 4]),
        ({"introduced", "rest_start"}, (), ["resuming", "before the rest"], [1, 2, 3, 4]),
        ({"introduced", "rest_end"}, (), ["resuming", "debrief"], [1, 2, 3, 4]),
        ((), (1, 2), ["resuming", "debrief"], [3, 4]),
    ],
)
def test_a_resume_skips_what_is_done(tmp_path, past, finished, first_pages, trials):
    plan = briefing(tmp_path, timing=QUICK, past_events=past, finished_trials=finished)
    run = VirtualRun(plan).run()
    assert pages(run)[:2] == first_pages
    assert list(run.trials["trial"]) == trials


# Guards against https://github.com/psychopy/psychopy/issues/4318
@pytest.mark.parametrize(
    ("pressed", "cell"),
    [
        ("1", ("negative", "high")),
        ("4", ("positive", "low")),
        (["x", "2", "3"], ("positive", "high")),
        (Click(0.4, 0.7), ("negative", "low")),
        ([Click(0.05, 0.05), Click(0.6, 0.3)], ("positive", "high")),
    ],
)
def test_the_first_key_or_click_on_a_cell_is_the_rating_and_is_confirmed(tmp_path, pressed, cell):
    run = by_hand(tmp_path).on("rating", 1.5, pressed).on("debrief", 0.1, "space").run()
    trial = run.trials.iloc[0]
    assert (trial.valence_self, trial.arousal_self) == cell
    assert trial.response_time_s == pytest.approx(1.5, abs=0.02)
    assert "rating given" in run.screen_names


# Guards against https://github.com/psychopy/psychopy/issues/4318
def test_a_key_during_the_picture_is_no_rating_and_silence_is_missing(tmp_path):
    run = by_hand(tmp_path).on("picture", 0.97, "1").on("debrief", 0.1, "space").run()
    trial = run.trials.iloc[0]
    assert trial[["valence_self", "arousal_self", "response_time_s"]].isna().all()
    assert not trial.skipped
    assert run.times_s("rating")[0] - run.times_s("offset")[0] == pytest.approx(10, abs=0.04)
    assert "no answer" in run.screen_names


# Guards against https://github.com/psychopy/psychopy/issues/2660
@pytest.mark.parametrize("stop", ["escape", CLOSED, lambda run: setattr(run, "must_stop", True)])
@pytest.mark.parametrize(
    ("name", "screen"),
    [
        *(("iaps", screen) for screen in ("consent", "rest", "blank", "picture", "rating")),
        *(("recall", screen) for screen in ("cue", "recall", "self-paced rest")),
    ],
)
def test_a_stop_takes_effect_within_two_frames_in_every_phase(tmp_path, name, screen, stop):
    run = VirtualRun(briefing(tmp_path, name, timing={"blank_s": 1})).on(screen, 0.3, stop).run()
    assert run.was_stopped
    assert run.time_s - dict(run.screens[::-1])[screen] <= 0.3 + 2.1 / 60


def test_a_stop_repeats_the_cut_trial_but_keeps_a_rating_given_with_it(tmp_path):
    cut = by_hand(tmp_path).on("picture", 0.5, "escape").run()
    assert cut.trials.empty
    assert cut.times_s("offset") == [cut.changes[-1].time_s]
    assert not cut.changes[-1].scene.image

    rated = by_hand(tmp_path, trials=2).on("rating", 0.5, ["2", "escape"]).run()
    assert rated.was_stopped
    assert list(rated.trials["valence_self"]) == ["positive"]


@pytest.mark.parametrize("skip", ["f8", lambda run: setattr(run, "skip_asked", True)])
def test_a_skip_ends_only_the_picture_on_screen(tmp_path, skip):
    run = VirtualRun(briefing(tmp_path, trials=2, timing=QUICK))
    run.on("picture", 0.4, skip, times=2).on("blank", 0.5, skip, times=2).run()
    assert list(run.trials["skipped"]) == [True, False]
    assert list(run.trials["duration_s"]) == pytest.approx([0.4, 1], abs=0.04)
    assert list(run.trials["valence_self"].isna()) == [True, False]


@pytest.mark.parametrize(("hold", "screen"), [("source", "holding"), ("paused", "paused")])
def test_a_hold_lets_the_trial_finish_and_is_followed_by_a_whole_blank(tmp_path, hold, screen):
    plan = briefing(tmp_path, trials=2, timing=QUICK)
    run = VirtualRun(plan).on("picture", 0.4, lambda run: setattr(run, "hold", hold), times=2)
    run.on(screen, 20, lambda run: setattr(run, "hold", "")).run()

    assert list(run.trials["duration_s"]) == pytest.approx([1, 1], abs=0.01)
    assert run.trials["onset_s"][1] - dict(run.screens[::-1])[screen] == pytest.approx(21, abs=0.06)
    shown, usual = (
        [flip.image for flip in each.changes if flip.scene.patch]
        for each in (run, VirtualRun(plan).run())
    )
    assert np.array_equal(shown, usual)


def test_a_pause_starts_the_rest_afresh_and_a_skip_ends_it(tmp_path):
    run = VirtualRun(briefing(tmp_path, trials=1, timing=QUICK))
    run.on("rest", 1, "f9").on("paused", 5, "f9").on("rest", 2, "f8").run()
    (_, start_s), (end_s,) = run.times_s("rest_start"), run.times_s("rest_end")
    assert end_s - start_s == pytest.approx(2, abs=0.04)


def test_a_recall_trial_is_kept_before_its_rest_and_nothing_typed_is_stored(tmp_path):
    run = VirtualRun(briefing(tmp_path, "recall", trials=3))
    run.on("pleasant memory", 0.2, list("wedding")).on("unpleasant memory", 0.2, list("crash"))
    run.on("self-paced rest", 0.5, "escape", times=3).run()

    trials = run.trials
    assert list(trials["trial"]) == [1, 2]
    assert list(trials["onset_s"] - trials["cue_s"]) == pytest.approx([1, 1], abs=0.01)
    assert list(trials["duration_s"]) == pytest.approx([8, 8], abs=0.01)
    untouched = VirtualRun(run.briefing).run()
    assert run.events == untouched.events[: len(run.events)]


def flags(run):
    return trial_flags(run.trials, run.events, run.briefing.record).fillna("").tolist()


def test_a_frozen_picture_and_a_marked_cough_flag_their_own_trials(tmp_path):
    run = VirtualRun(briefing(tmp_path, trials=4, design={"practice_trials": 0}))
    run.on("picture", 1, lambda run: run.sleep(21)).on("picture", 3, "f2", times=2)
    assert flags(run.on("blank", 4, "f3", times=2).run()) == [
        *("shown for 22.02 s instead of 12", "", "cough", "")
    ]


@pytest.mark.parametrize(
    ("fault", "flag"), [("is_covered", "window covered"), ("has_keyboard", "")]
)
def test_a_window_that_is_covered_or_lacks_the_keyboard_holds_the_next_trial(tmp_path, fault, flag):
    def switch(run):
        alarms.append(run.alarm)
        setattr(run, fault, not getattr(run, fault))

    alarms = []
    run = by_hand(tmp_path, trials=2, timing={"blank_s": 3}).on("picture", 0.5, switch)
    run.on("holding", 30, switch).on("debrief", 0.1, "space").run()
    assert not alarms[0] and "Click on it" in alarms[1]
    assert run.trials["onset_s"][1] - dict(run.screens[::-1])["holding"] == pytest.approx(
        33, abs=0.1
    )
    assert flags(run) == [flag, ""]


def test_a_picture_that_went_with_the_study_is_waited_for_while_the_run_holds(tmp_path):
    def bring_back(run):
        Image.new("RGB", (4, 4)).save(tmp_path / "gone.png")
        run.hold = ""

    plan = briefing(tmp_path, trials=1, timing=QUICK, design={"practice_trials": 0})
    trial = plan.record.plan.trials[0].model_copy(update={"file": str(tmp_path / "gone.png")})
    plan.record.plan = plan.record.plan.model_copy(update={"trials": (trial,)})
    with pytest.raises(LabappError, match="cannot be shown"):
        VirtualRun(plan).run()
    run = VirtualRun(plan).on("start", 0.1, lambda run: None)
    run.on("blank", 2, lambda run: setattr(run, "hold", "paused")).on("paused", 30, bring_back)
    assert len(run.run().trials) == 1


def test_a_rehearsal_beside_the_console_is_not_held_by_a_click_there(tmp_path):
    run, asked = by_hand(tmp_path, trials=2), []
    run.briefing.window_place, run.is_covered, run.has_keyboard = (0, 0.3, 0.5, 0.5), True, False
    run.take_keyboard = lambda: asked.append(run.screens[-1][0])
    run.on("debrief", 0.1, "space").run()
    assert "holding" not in dict(run.screens) and flags(run) == ["", ""]
    assert asked.count("rating") == 2 and "picture" not in asked
