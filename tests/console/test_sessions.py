"""Hook-up and runs: a device over real LSL, the other protocols, and real keys."""

import os
import subprocess
import sys
import time
from contextlib import closing
from datetime import date

import numpy as np
import psutil
import tomlkit
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QWidget

from labapp import load_session
from labapp.console.session.arrival_page import ArrivalPage
from labapp.console.session.check_page import CheckPage
from labapp.console.session.finish_page import FinishPage
from labapp.console.session.prediction_panel import shows_prediction
from labapp.console.session.run_page import RunPage
from labapp.link.run_folder import active_run_folders
from labapp.run.preparation import RunRequest
from labapp.study.participants import Participant, save_participant
from labapp.study.rig import Rig, Screen
from labapp.study.screens import PictureKeys
from labapp.workflows.run_session import prepare_run, start_run, stopping_on_error
from labapp.workflows.simulate import simulate
from testbed.standins.desktop import Desktop
from testbed.standins.lsl_device import LslDevice


def change_protocol(study, name, **tables):
    path = study.protocols / f"{name}.toml"
    document = tomlkit.parse(path.read_text(encoding="utf-8"))
    for key, value in tables.items():
        document[key] = dict(document[key]) | value if isinstance(value, dict) else value
    path.write_text(tomlkit.dumps(document), encoding="utf-8")


def reach_the_check(lab):
    lab.page(ArrivalPage)
    lab.press("Check the signals")
    page = lab.page(CheckPage)
    # The first verdict can come before the first samples do.
    lab.wait(lambda: page.traces.check and "No samples" not in str(page.traces.check.failures))
    return page


def test_the_guided_check_catches_a_model_participant_wired_crosswise(console, study):
    lab = console(study.root)
    lab.menu("Rehearse")
    lab.rehearse(speed=4)
    page = reach_the_check(lab)
    mark = page.run.mark
    page.run.mark = lambda asked: mark({"frown": "smile", "smile": "frown"}.get(asked, asked))
    lab.press("Start the guided")
    lab.see("Relax your face")
    lab.look("check-guiding")
    assert [finding.passed for finding in lab.wait(lambda: page.findings)] == [False, False, True]
    assert "leads are swapped" in lab.text()
    lab.look("check-swapped")
    lab.press("Begin")
    assert "has not passed" in lab.dialog().windowTitle() and not page.run.has_begun
    lab.press("Cancel")
    lab.press("Back out")
    lab.wait(lambda: lab.window.page is not page)
    assert study.participant_codes() == []


def test_a_real_session_needs_consent_and_a_reason_to_override(console, brief_study):
    study = brief_study
    change_protocol(study, "recall", roles=["eeg", "sc"])
    channels = [(f"E{n}", "EEG", "uV") for n in range(1, 21)]
    channels += [("Grip", "", "N"), ("GSR", "GSR", "uS")]
    play = np.random.default_rng(0).normal(0, 10, (2560, 22))
    play[:, -1] = 0
    with closing(LslDevice(channels, 256, play=play)) as device:
        wiring = 'role = "eeg"\nchannels = [{ input = "GSR", role = "sc" }, '
        wiring += '{ input = "Grip", role = "other" }]'
        study.rig_file.write_text(device.rig_text("cap", wiring), encoding="utf-8")
        save_participant(study, Participant(code="P01"))
        lab = console(study.root)
        lab.choose_protocol("recall")
        lab.home()

        def start():
            dialog = lab.form("Start, resume or watch")
            dialog.source.setCurrentIndex(dialog.source.findData("cap"))
            dialog.windowed.setChecked(True)
            lab.press("Continue")

        start()
        assert "no consent on record" in lab.problem()
        lab.press("Cancel")
        save_participant(study, Participant(code="P01", consent_on=date.today()))
        lab.menu("Participants")
        lab.home()
        start()
        traces = reach_the_check(lab).traces
        assert list(traces.plot.lanes) == ["sc", "eeg", "Grip"]
        assert traces.plot.contents.outlines["eeg"].rows.shape[0] == 8
        assert [role for role, found in traces.check.problems.items() if found] == ["sc"]
        lab.look("check-eeg")
        lab.press("Begin")
        lab.press("Override")
        assert "Give a reason" in lab.problem()
        lab.type(lab.dialog().reason, "Allergic to the gel")
        lab.look("override")
        lab.press("Override")

        running = lab.page(RunPage)
        focusable = [
            w
            for w in running.findChildren(QWidget)
            if w.focusPolicy() != Qt.FocusPolicy.NoFocus and w.isVisible()
        ]
        assert focusable == []
        assert not any(entry.isEnabled() for entry in lab.window.entries.values())
        lab.see("The participant sees: consent")
        lab.wait(lambda: "Skin conductance" in running.alarm.text())
        lab.look("run-alarm")
        assert not lab.window.close()
        lab.look("close")
        lab.press("Cancel")
        lab.press("Stop")
        lab.wait(lambda: isinstance(lab.window.page, FinishPage) and lab.window.page.outcome)
    record = load_session(study.session_folder("P01", "recall", 1)).record
    assert not record.rehearsal and not record.signal_check.passed
    assert record.signal_check.override_reason == "Allergic to the gel"


def test_film_scenes_are_rehearsed(console, brief_study):
    lab = console(brief_study.root)
    lab.choose_protocol("scenes")
    lab.menu("Stimuli")
    lab.look("clips")
    lab.press("Cancel")
    lab.menu("Rehearse")
    lab.rehearse(trials=2, speed=20)
    reach_the_check(lab)
    lab.press("Begin")
    lab.page(RunPage)
    lab.see(" of 9")
    lab.look("run-scenes")
    page = lab.page(FinishPage)
    assert lab.wait(lambda: page.counts).shown == 2
    assert {"frontalis", "temperature", "pulse"} <= set(page.counts.by_role)


def test_a_real_participant_with_one_screen_is_never_shown_a_prediction(brief_study):
    simulate(brief_study, "P01", sessions=1, trials=4)
    briefing = prepare_run(brief_study, RunRequest("P01", source="simulated")).briefing
    briefing.record.rehearsal = False
    assert not shows_prediction(briefing)
    briefing.rig = Rig(screen=Screen(experimenter_screen=True))
    assert shows_prediction(briefing)


def test_marks_avoid_a_button_box_that_sends_function_keys():
    box = PictureKeys(negative_high="f1", positive_high="f2", negative_low="f3", positive_low="f4")
    assert list(box.for_marks().values()) == ["f5", "f6", "f7", "f11"]


def until(condition, act=lambda: None):
    due_s = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < due_s
        act()
        time.sleep(0.1)


def test_the_console_leaves_the_keyboard_to_the_participant_and_the_run_outlives_it(
    brief_study, monkeypatch, tmp_path
):
    study = brief_study
    study.rig_file.write_text("[screen]\nexperimenter_screen = true\n", encoding="utf-8")
    change_protocol(
        study, "iaps", timing={"picture_s": 0.5, "blank_s": 0.5, "rating_timeout_s": 200}
    )
    with closing(Desktop((1366, 768))) as desktop:
        monkeypatch.setenv("DISPLAY", desktop.name)
        run = start_run(
            prepare_run(study, RunRequest("P01", source="simulated", trials=2, windowed=True))
        )
        with stopping_on_error(run):
            run.begin()
            until(lambda: run.status.screen == "consent")
            environment = os.environ | {"XDG_CONFIG_HOME": str(tmp_path), "QT_QPA_PLATFORM": "xcb"}
            console = subprocess.Popen(
                [sys.executable, "-m", "labapp"], cwd=study.root, env=environment
            )
            try:
                search = ("search", "--sync", "--onlyvisible", "--name")
                own = desktop.xdotool(*search, "^labapp .*my st").strip()
                theirs = desktop.xdotool(*search, "labapp participant").strip()
                desktop.xdotool("windowraise", theirs)

                def has_keyboard():
                    return desktop.xdotool("getwindowfocus", "-f").strip() == theirs

                def another_program_keeps_it():
                    desktop.focus_another_window()
                    time.sleep(0.5)  # The console's last request may still be on its way.
                    return not has_keyboard()

                desktop.xdotool("windowfocus", own)
                until(has_keyboard)
                until(another_program_keeps_it)
                until(has_keyboard, lambda: desktop.click(0.9, 0.01))
                until(
                    lambda: "mark" in [e["event"] for e in run.events], lambda: desktop.press("F2")
                )
                until(
                    lambda: run.status.screen == "rating",
                    lambda: desktop.press("Tab", "space", "Return"),
                )
                desktop.press("F9", "2")
                until(lambda: run.status.trials_done == 1 and run.status.paused)
            finally:
                console.kill()
                console.wait()
            desktop.press("F9")
            until(lambda: run.status.screen == "rating" and run.status.trial == 2)
            desktop.press("3")
            until(lambda: run.status.phase == "ended", lambda: desktop.press("space"))
    session = load_session(study.session_folder("P01", "iaps", 1))
    assert session.state == "complete" and not active_run_folders(study)
    ratings = session.trials[["valence_self", "arousal_self"]].to_numpy().tolist()
    assert ratings == [["positive", "high"], ["negative", "low"]]
    steering = session.events[session.events["event"].isin(["pause", "go_on", "skip", "stop"])]
    assert steering["event"].tolist() == ["pause", "go_on"]
    assert set(session.events.query("event == 'mark'")["label"]) == {"cough"}


def start_from(lab, study, rig):
    study.rig_file.write_text(rig, encoding="utf-8")
    save_participant(study, Participant(code="P01", consent_on=date.today()))
    lab.menu("Participants")
    lab.home()
    dialog = lab.form("Start, resume or watch")
    dialog.source.setCurrentIndex(dialog.source.findData("a"))
    dialog.windowed.setChecked(True)
    lab.press("Continue")
    lab.page(ArrivalPage)
    lab.press("Check the signals")
    return lab.page(CheckPage)


def test_a_source_that_cannot_be_opened_says_why_and_uses_up_no_session(console, study):
    change_protocol(study, "recall", roles=["rsp"])
    lab = console(study.root)
    lab.choose_protocol("recall")
    rig = '[[setups.a.sources]]\nkind = "mp150"\nlibrary = "absent.dll"\n'
    rig += 'channels = [{ input = 1, role = "rsp" }]'
    page = start_from(lab, study, rig)
    lab.see("absent.dll")
    assert not page.begin_button.isEnabled()
    lab.look("check-failed")
    lab.press("Try again")
    assert lab.window.page.run is not page.run
    lab.see("absent.dll")
    lab.press("Back out")
    assert lab.home().grid.cell(0, 1).headline == "Next"


def test_a_session_runs_while_another_program_records(console, brief_study):
    lab = console(brief_study.root)
    lab.choose_protocol("recall")
    rig = 'external_tested_with = "photodiode"\n[screen]\nphotodiode = true\n'
    rig += '[[setups.a.sources]]\nkind = "external"'
    start_from(lab, brief_study, rig)
    lab.see("Another program records")
    lab.look("check-external")
    lab.press("Begin")
    lab.see("The participant sees: consent")
    lab.press("Stop")
    lab.see("nothing to judge yet")
    lab.look("finish-external")


def test_after_a_crash_the_last_view_says_to_keep_the_electrodes_on_and_resumes(
    console, brief_study
):
    lab = console(brief_study.root)
    lab.menu("Rehearse")
    lab.rehearse(trials=4, speed=10)
    lab.page(ArrivalPage)
    lab.press("Check the signals")
    lab.page(CheckPage)
    lab.press("Begin")
    run = lab.page(RunPage).run
    lab.wait(lambda: run.status.trials_done)
    psutil.Process(run.briefing.presenter_pid).kill()
    lab.page(FinishPage)
    lab.see("Keep the electrodes on")
    assert "Saved and read back" not in lab.text()
    lab.look("finish-crashed")
    lab.press("Resume")
    assert lab.dialog().fate.currentData() == "resume"
