"""From an empty folder to a report, in the real window with real recorders and presenters."""

import numpy as np
import pytest
from PyQt6.QtCore import QPoint, Qt

from labapp.console.analysis.review_page import ReviewPage
from labapp.console.parts.result_page import ResultPage
from labapp.console.session.arrival_page import ArrivalPage
from labapp.console.session.check_page import CheckPage
from labapp.console.session.finish_page import FinishPage
from labapp.console.session.run_page import RunPage
from labapp.console.study.setup_page import SetupPage
from labapp.console.study.study_pages import WelcomePage
from labapp.store.corrections import read_corrections
from labapp.store.session import load_session
from labapp.study.folder import Study
from labapp.study.participants import load_participant
from labapp.study.rig import load_rig

TRIALS = 16


def begin(lab):
    lab.page(ArrivalPage)
    lab.press("Check the signals")
    check = lab.page(CheckPage)
    lab.wait(lambda: check.traces.check and not check.traces.check.failures)
    lab.look("check")
    lab.press("Begin")
    return lab.page(RunPage)


def finish(lab):
    page = lab.page(FinishPage)
    lab.wait(lambda: page.counts)
    assert "Saved and read back" in page.headline.text()
    lab.look(f"finish-{page.outcome.state}")
    return page


def set_up(lab, folder):
    lab.page(WelcomePage)
    assert lab.window.windowTitle().startswith("labapp")
    lab.look("welcome")
    lab.press("New study")
    lab.look("new-study")
    lab.press("Create")
    lab.page(SetupPage)
    lab.look("setup")

    lab.press("Edit the rig")
    lab.look("rig-empty")
    lab.hands.click("BIOPAC MP150, directly")
    lab.press("Save")
    assert "Channels, no. 1, Gain: give the gain" in lab.text()
    lab.look("rig-problem")
    for at, gain in enumerate(("1000", "5000", "5000", "5")):
        lab.hands.choose("Gain", gain, at)
    lab.hands.open("Mains and backup")
    lab.hands.choose("Mains frequency in Hz", "60")
    lab.look("rig-room")
    lab.press("Save")
    saved = load_rig(folder / "rig.toml")
    channels = saved.setups["mp150"].sources[0].channels
    assert [(c.role, c.gain) for c in channels][::3] == [("ecg", 1000), ("sc", 5)]
    assert saved.mains_hz == 60

    lab.see("Set-ups: mp150")
    lab.press("Add a participant")
    lab.type(lab.dialog().exclusions, "spider; surgery")
    lab.press("Has given")
    lab.look("participant")
    lab.press("Add")
    lab.home()
    participant = load_participant(Study(folder), "P01")
    assert participant.consent_on and participant.exclusions == ("spider", "surgery")


def stop_and_resume_a_session(lab):
    lab.press("Start session 1")
    source = lab.dialog().source
    assert [source.itemData(at) for at in range(source.count())] == ["mp150"]
    lab.press("Cancel")
    lab.menu("Rehearse")
    lab.rehearse(TRIALS, speed=40)
    arrival = lab.page(ArrivalPage)
    lab.type(arrival.answers.fields["sleep_h"], "7,5")
    arrival.notes.setPlainText("<b>Left</b> hand")
    running = begin(lab)
    lab.wait(lambda: running.run.status.trials_done >= 2)
    lab.press("Cough")
    lab.press("Stop")
    assert finish(lab).outcome.state == "stopped"
    lab.press("Done")
    assert [row.participant.code for row in lab.home().grid.rows] == ["P01"]
    lab.press("Rehearsals (1)")
    assert lab.home().grid.cell(0, 1).headline == "Stopped"
    lab.look("home-resume")
    lab.press("Resume session 1")
    lab.rehearse(speed=40)
    assert begin(lab).prediction  # even in a first session
    assert finish(lab).outcome.state == "complete"
    lab.press("Done")


def run_with_live_prediction(lab):
    lab.home()
    lab.press("Start session 2")
    lab.rehearse(TRIALS, speed=30)
    lab.see("R01, session 2 of 5, last seen today")
    lab.see("<b>Left</b> hand")
    lab.look("arrival")
    running = begin(lab)
    lab.press("Pause")
    lab.see("Paused")
    lab.see("Waiting for the next picture")
    lab.press("Go on")
    valence, arousal = lab.wait(lambda: running.prediction.estimates)
    assert valence.label in ("positive", "negative") and arousal.label in ("high", "low")
    assert valence.weights == {"1": 1.0}
    lab.look("run")
    finish(lab)


def delete_a_beat(lab):
    lab.press("Review")
    plot = lab.page(ReviewPage).plot
    beats_s = plot.marks.hearts["ecg"].beats_s
    beat_s = beats_s[np.searchsorted(beats_s, plot.marks.trials[0].start_s + 3)]
    plot.show_view(beat_s - 5, 10)
    at = QPoint(round(plot.x_of(beat_s)), plot.lanes["ecg"].geometry().center().y())
    lab.qtbot.mouseClick(plot.viewport(), Qt.MouseButton.RightButton, pos=at)
    lab.wait(lambda: plot.marks.corrections)
    assert len(plot.marks.hearts["ecg"].beats_s) == len(beats_s) - 1
    return beat_s


@pytest.mark.timeout(900)
def test_from_an_empty_folder_to_a_report(console, tmp_path):
    folder = tmp_path / "Emotion study"
    folder.mkdir()
    lab = console(folder)
    set_up(lab, folder)
    stop_and_resume_a_session(lab)
    first = load_session(folder / "sessions/R01/iaps-01")
    assert first.trials["trial"].tolist() == list(range(1, TRIALS + 1))
    assert first.record.covariates["sleep_h"] == 7.5
    assert first.events["label"].dropna().tolist() == ["cough"]

    run_with_live_prediction(lab)
    beat_s = delete_a_beat(lab)
    (edit,) = read_corrections(folder / "sessions/R01/iaps-02")
    assert (edit.action, edit.time_s) == ("delete_beat", beat_s)

    dialog = lab.form("Run the analysis")
    lab.wait(dialog.people.count)
    lab.look("analysis")
    lab.press("Analyse")
    result = lab.page(ResultPage).result
    lab.look("result")
    assert "rehears" in " ".join(result.lines).lower()
    assert "R01" in result.opens["Open the &report"].read_text(encoding="utf-8")
