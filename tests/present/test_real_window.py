"""Real key presses and clicks on the real window, read back from the saved session."""

import shutil
import time
from contextlib import closing

import numpy as np
import psutil
import pytest
import tomlkit
from PIL import Image

from labapp.run.preparation import RunRequest
from labapp.store.listing import list_sessions
from labapp.store.session import load_session
from labapp.workflows.run_session import back_out, prepare_run, run_session, start_run
from testbed.standins.desktop import Desktop
from testbed.standins.trigger_cable import TriggerCable

KEYPAD_1, KEYPAD_4 = 87, 83  # X key codes, whose meaning depends on Num Lock
ROW_2, ROW_4 = 11, 13  # and these on the layout
RED, BLUE, WHITE = (255, 0, 0), (0, 0, 255), (255, 255, 255)
QUICK = {"rest_s": 0, "blank_s": 0.1, "picture_s": 0.3, "rating_timeout_s": 60}


@pytest.fixture
def desktop(monkeypatch):
    with closing(Desktop()) as desktop:
        monkeypatch.setenv("DISPLAY", desktop.name)
        yield desktop


@pytest.fixture
def begin(study, desktop):
    runs = []

    def begin(protocol="iaps", timing=QUICK, picture="", **request):
        path = study.protocols / f"{protocol}.toml"
        document = tomlkit.parse(path.read_text("utf-8"))
        document["timing"].update(timing)
        document["design"]["practice_trials"] = 0
        path.write_text(tomlkit.dumps(document), "utf-8")
        prepared = prepare_run(study, RunRequest("R01", protocol, "simulated", **request))
        if picture:
            record = prepared.briefing.record
            trials = [each.model_copy(update={"file": str(picture)}) for each in record.plan.trials]
            record.plan = record.plan.model_copy(update={"trials": tuple(trials)})
        runs.append(start_run(prepared))
        runs[-1].begin()
        return runs[-1]

    yield begin
    for run in runs:
        back_out(run)


def until(run, condition):
    deadline_s = time.monotonic() + 120
    while not condition(run.status):
        assert run.status.phase != "ended" and time.monotonic() < deadline_s, run.status
        time.sleep(0.01)


def at(run, screen, trial=None):
    until(run, lambda status: status.screen == screen and trial in (None, status.trial))


def go_through(run, desktop, *pages):
    for page in pages:
        at(run, page)
        desktop.press("space")


def saved(run):
    assert run.wait(timeout_s=120)
    assert not run.status.problem
    return load_session(run.briefing.session_folder)


def cells(session):
    return list(session.trials["valence_self"] + "-" + session.trials["arousal_self"])


# Guards against https://github.com/psychopy/psychopy/issues/2660
def test_real_keys_and_clicks_are_the_saved_ratings(begin, desktop):
    run = begin(trials=8)
    go_through(run, desktop, "consent", "instructions", "start")
    answers = [
        (lambda: desktop.press("2"), "positive-high"),
        (lambda: desktop.click(0.42, 0.7), "negative-low"),
        (lambda: desktop.press(KEYPAD_1), "negative-high"),
        (lambda: desktop.press("Num_Lock", KEYPAD_4), "positive-low"),
        (lambda: desktop.press("End"), "negative-high"),
        (lambda: (desktop.click(0.05, 0.5), desktop.click(0.58, 0.35)), "positive-high"),
        (lambda: desktop.xdotool("keydown", "3"), "negative-low"),
    ]
    for trial, (answer, _) in enumerate(answers, 1):
        at(run, "rating", trial)
        answer()
    at(run, "rating", 8)
    held_until_s = run.now() + 0.5  # The system repeats the held key, which is no new answer.
    until(run, lambda _: run.now() > held_until_s)
    desktop.press("Escape")  # with Num Lock still on

    session = saved(run)
    assert session.state == "stopped"
    assert cells(session) == [cell for _, cell in answers]
    assert (session.trials["response_time_s"] > 0).all()


def test_on_the_named_screen_only_the_windows_own_keys_count(study, begin, desktop, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    desktop.split_in_two()
    study.rig_file.write_text('[screen]\nname = "booth"\nexperimenter_screen = true\n', "utf-8")
    run = begin(trials=3)
    at(run, "consent")
    assert [half.any() for half in np.hsplit(desktop.screenshot(), 2)] == [True, False]
    assert desktop.insists_on_its_place("labapp participant")
    go_through(run, desktop, "consent", "instructions", "start")
    at(run, "rating", 1)
    desktop.click(0.21, 0.6)
    desktop.focus_another_window()
    desktop.press("1", "Escape")
    desktop.start_screen_saver()
    until(run, lambda status: "lost the keyboard" in "".join(status.alarms))
    run.give_keyboard()
    until(run, lambda status: not status.alarms)
    assert not desktop.is_screen_saver_on()
    for trial, layout, key in ((1, "fr", ROW_2), (2, "cz", ROW_4)):
        desktop.use_layout(layout)
        at(run, "rating", trial)
        desktop.press(key)
    at(run, "rating", 3)
    desktop.press("Escape")

    assert cells(saved(run)) == ["positive-high", "positive-low"]


# Guards against https://github.com/psychopy/psychopy/issues/1562
def test_a_window_killed_in_trial_4_of_8_keeps_three_ratings_and_resumes_in_order(begin, desktop):
    run = begin(trials=8)
    go_through(run, desktop, "consent", "instructions", "start")
    for trial in (1, 2, 3):
        at(run, "rating", trial)
        desktop.press(str(trial))
    until(run, lambda status: status.trial == 4)
    psutil.Process(run.briefing.presenter_pid).kill()
    assert run.wait(timeout_s=120)
    killed = load_session(run.briefing.session_folder)
    assert killed.state == list_sessions(run.briefing.study)[0].state == "interrupted"
    assert cells(killed) == ["negative-high", "positive-high", "negative-low"]
    assert killed.signals["ecg"].duration_s > killed.events["time_s"].max()

    session = saved(begin(resume=True, autopilot=True, speed=10))
    assert list(session.trials["stimulus"]) == [t.stimulus for t in killed.record.plan.trials]
    assert list(session.trials["seen_before"]) == [trial == 4 for trial in range(1, 9)]
    assert cells(session)[:3] == cells(killed)


def test_picture_patch_and_trigger_come_together_and_closing_the_window_stops(
    study, begin, desktop, tmp_path
):
    picture = Image.new("RGB", (201, 402), "blue")
    picture.paste("red", (0, 0, 100, 201))
    picture.save(tmp_path / "tall.png")
    with closing(TriggerCable()) as cable:
        study.rig_file.write_text(f"[screen]\nphotodiode = true\n{cable.rig_text()}", "utf-8")
        run = begin(timing=QUICK | {"picture_s": 600}, picture=tmp_path / "tall.png", trials=3)
        go_through(run, desktop, "consent", "instructions", "start")
        at(run, "picture", 1)
        screen = desktop.screenshot()
        desktop.press("F8")
        at(run, "picture", 2)
        desktop.close_window("labapp participant")
        session = saved(run)

    rows, columns = np.nonzero(screen[:, :900].any(axis=2))
    assert (np.ptp(rows) + 1, np.ptp(columns) + 1) == (576, 288)
    assert [tuple(screen[y, x]) for y, x in ((100, 400), (100, 600), (500, 400), (-5, -5))] == [
        RED,
        BLUE,
        BLUE,
        WHITE,
    ]
    assert (session.state, list(session.trials["skipped"])) == ("stopped", [True])
    assert cable.codes == [trial.code for trial in session.record.plan.trials[:2]]


def test_a_neutral_clip_fills_the_screen_but_leaves_the_photodiode_dark(study, begin, desktop):
    study.rig_file.write_text("[screen]\nphotodiode = true\n", "utf-8")
    run = begin("scenes", {"rest_s": 0, "blank_s": 0}, trials=1)
    go_through(run, desktop, "consent", "instructions", "start")
    at(run, "neutral clip")
    screen = desktop.screenshot()
    assert screen[5, -5].any() and screen[-5, 5].any()
    assert not screen[-30:, -30:].any()


def test_a_film_session_is_stopped_and_resumed(begin, desktop):
    timing = {"rest_s": 0, "baseline_s": 2, "rating_timeout_s": 3600}
    run = begin("scenes", timing, trials=2, speed=20)
    go_through(run, desktop, "consent", "instructions", "start")
    for scale, key in (("valence", "3"), ("arousal", "9")):
        at(run, f"{scale} rating", 1)
        desktop.press(key)
    at(run, "valence rating", 2)
    desktop.press("Escape")
    assert saved(run).state == "stopped"

    session = saved(begin("scenes", timing, resume=True, autopilot=True, speed=20))
    assert session.state == "complete"
    assert list(session.trials.loc[0, ["valence_rating", "arousal_rating"]]) == [0.25, 1]
    assert list(session.trials["seen_before"]) == [False, True]


def test_a_recall_session_runs_to_its_end(begin):
    session = saved(begin("recall", {"rest_s": 2}, trials=3, autopilot=True, speed=20))
    assert session.state == "complete"
    assert set(session.trials["condition"]) == {"negative-excited", "positive-excited", "calm"}
    assert (session.trials["cue_s"] < session.trials["onset_s"]).all()


# Guards against https://github.com/psychopy/psychopy/issues/7459
def test_memory_levels_off(begin, tmp_path):
    """The benchmark shows 400 pictures."""
    Image.effect_noise((1024, 768), 60).convert("RGB").save(tmp_path / "noise.bmp")
    run = begin(trials=60, picture=tmp_path / "noise.bmp", autopilot=True, speed=40)
    presenter, sizes = psutil.Process(run.briefing.presenter_pid), []
    for count in (10, 45):
        until(run, lambda status, count=count: status.trials_done >= count)
        sizes.append(presenter.memory_info().rss)
    assert sizes[1] - sizes[0] < 20e6  # A leak of each picture would be 46 MB.


def test_a_missing_screen_or_picture_is_explained(study, begin, desktop, tmp_path):
    run = begin(picture=tmp_path / "gone.jpg", trials=1, autopilot=True, speed=20)
    assert run.wait(timeout_s=120)
    assert "gone.jpg cannot be shown" in run.status.problem

    study.rig_file.write_text("[screen]\nnumber = 3\n", "utf-8")
    run = begin(trials=1)
    assert run.wait(timeout_s=120)
    assert "There is no screen 3" in run.status.problem


def test_a_covered_window_flags_its_trial_and_holds_as_does_a_lost_keyboard(begin, desktop):
    run = begin(trials=3, timing=QUICK | {"picture_s": 1.5, "blank_s": 2.2})
    go_through(run, desktop, "consent", "instructions", "start")
    at(run, "picture", 1)
    console = desktop.cover()
    until(run, lambda status: "is covered" in "".join(status.alarms))
    at(run, "rating", 1)
    desktop.press("1")
    at(run, "holding")
    desktop.uncover(console)
    at(run, "rating", 2)
    desktop.press("F2", "2")
    desktop.focus_another_window()
    until(run, lambda status: "lost the keyboard" in "".join(status.alarms))
    at(run, "holding")
    run.stop()
    assert list(saved(run).trials["flag"]) == ["window covered", "cough"]


def test_the_startle_example_runs_unchanged(study, desktop, shared):
    for name in ("startle.toml", "mood.csv"):
        shutil.copy(shared / "examples" / name, study.protocols)
    request = RunRequest("R01", "startle", "simulated", autopilot=True, trials=6, speed=30)
    session = load_session(run_session(study, request).folder)
    trials = session.trials
    assert session.state == "complete" and trials["pleasantness"].between(1, 9).all()
    assert (trials["probe_s"] - trials["onset_s"]).between(3, 5.01).all()
    answers = session.record.answers
    assert answers["mood_energy"] == answers["mood_rested"] + 6 - answers["mood_drained"]
