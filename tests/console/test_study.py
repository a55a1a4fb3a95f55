"""Looking after a study from the menus."""

import subprocess
import sys
from datetime import date, timedelta

import pandas as pd
from PyQt6.QtCore import QPoint, QPointF, Qt
from PyQt6.QtGui import QWheelEvent
from PyQt6.QtWidgets import QApplication, QComboBox

from labapp import load_session
from labapp.console.analysis.review_page import ReviewPage
from labapp.console.parts.result_page import ResultPage
from labapp.console.study.study_pages import WelcomePage
from labapp.simulation.generated_clips import stand_in_clip
from labapp.store.after_recording import update_record
from labapp.store.listing import list_sessions
from labapp.store.record import now
from labapp.study.participants import Participant, load_participant, save_participant
from labapp.study.rig import Rig, save_rig
from labapp.workflows.simulate import simulate
from labapp.workflows.study_setup import update_participant
from testbed.standins.lab import run_session, small_study


def test_the_window_imports_nothing_slow():
    code = "import sys, labapp.console.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "labapp.console.analysis.review_page" in loaded
    assert not {"pandas", "scipy", "numba", "sklearn", "matplotlib", "psychopy"} & set(loaded)


def test_the_grid_shows_what_is_done_interrupted_and_due(console, brief_study):
    study = brief_study
    *_, late = simulate(study, "P01", sessions=2, trials=4)
    update_record(late, started_at=now() - timedelta(days=9))
    _, killed = simulate(study, "P02", sessions=2, trials=4)
    update_record(killed, state="running", trials_done=0)
    (damaged,) = simulate(study, "P03", sessions=1, trials=4)
    (damaged / "session.json").write_text("{", encoding="utf-8")
    save_participant(study, Participant(code="P04", consent_on=date.today()))
    for folder in study.sessions.glob("P0[12]/*/"):
        update_record(folder, rehearsal=False)
    simulate(study, "S01", sessions=1, trials=4)
    lab = console(study.root)
    home = lab.home()
    lab.wait(lambda: len(home.grid.usable) == 4)
    cells = [[home.grid.index(y, x).data() for x in range(4)] for y in range(4)]
    assert cells[0][2:] == ["Done, 4 of 4 usable", "Due, 2 days ago"]
    assert cells[1][2].startswith("Interrupted")
    assert cells[2][1].startswith("Unreadable")
    assert cells[3][:3] == ["P04, Consent given", "Next, any day", ""]
    assert "P02: today's session can be resumed" in lab.text()
    assert home.start_button.text() == "Resume session 2…"
    assert (home.subtitle.text(), len(home.grid.rows)) == ("4 participants", 4)
    lab.look("home")
    lab.press("Rehearsals (1)")
    assert lab.home().grid.index(0, 0).data() == "S01, Rehearsal"
    assert lab.window.entries["Review"].isEnabled()
    lab.look("home-rehearsals")


def test_erasing_is_a_separate_confirmed_step_after_a_withdrawal(console, brief_study):
    (folder,) = simulate(brief_study, "P01", sessions=1, trials=4)
    lab = console(brief_study.root)
    lab.home()
    assert not lab.window.entries["Erase their data"].isEnabled()
    lab.type(lab.form("Record a withdrawal").note, "<i>the pictures</i>")
    lab.look("withdraw")
    lab.press("Record")
    lab.see("<i>the pictures</i>")
    assert load_participant(brief_study, "P01").withdrawn_on and folder.exists()
    assert not lab.window.entries["Start, resume or watch"].isEnabled()

    erase = lab.form("Erase their data")
    lab.press("Erase")
    assert "Nothing has been erased" in lab.problem() and folder.exists()
    lab.look("erase")
    lab.type(erase.typed, "p01")
    lab.press("Erase")
    lab.page(ResultPage)
    assert not folder.exists()


def test_a_session_gets_notes_and_is_voided(console, brief_study):
    (folder,) = simulate(brief_study, "P01", sessions=1, trials=4)
    lab = console(brief_study.root)
    lab.home()
    lab.form("Notes").notes.setPlainText("Gel ran out")
    lab.press("Save")
    lab.wait(lambda: not lab.dialogs())
    assert load_session(folder).record.notes == "Gel ran out"
    lab.type(lab.form("Void").reason, "wrong person")
    lab.press("Void")
    lab.wait(lambda: not lab.dialogs())
    assert lab.home().grid.cell(0, 1).headline == "Next"
    assert not folder.exists()
    assert [e.void_reason for e in list_sessions(brief_study, voided=True)] == ["wrong person"]


def test_recent_studies_and_their_protocol_are_remembered(console, study, tmp_path):
    lab = console(study.root)
    lab.choose_protocol("recall")
    lab.see("Emotion recall")
    lab.window.close()
    lab = console(tmp_path)
    recent = lab.page(WelcomePage).recent
    lab.look("welcome-recent")
    recent.itemActivated.emit(recent.item(0))
    assert (lab.window.study, lab.window.protocol_name) == (study, "recall")


def test_a_study_that_has_gone_is_not_started_anew(console, study, tmp_path):
    lab = console(study.root)
    lab.form("Add a participant")
    study.root.rename(tmp_path / "elsewhere")
    lab.press("Add")
    assert "is gone" in lab.problem() and not study.root.exists()


def test_a_broken_protocol_is_explained(console, study):
    (study.protocols / "iaps.toml").write_text("kind = ", encoding="utf-8")
    assert "is not valid TOML" in console(study.root).text()


def test_a_real_recording_is_imported_measured_and_exported(console, study, shared):
    lab = console(study.root)
    dialog = lab.form("Import a recording")
    lab.type(dialog.file.edit, f'"{shared / "data/pictures_systole/task1.xdf"}"')
    dialog.file.edit.editingFinished.emit()
    lab.type(dialog.code, "P07")
    lab.type(dialog.more["--window"], "5")
    dialog.more["--window"].editingFinished.emit()
    lab.see("72 trials")
    lab.press("Import")
    lab.page(ResultPage)
    lab.look("imported")
    assert "--unit" not in lab.text()
    trials = load_session(study.session_folder("P07", "iaps", 1)).trials
    assert len(trials) == 72

    lab.wait(lab.form("Extract features").people.count)
    lab.look("features")
    lab.press("Extract")
    lab.see("Features extracted")
    assert len(pd.read_csv(study.reports / "iaps-features.csv")) == 72

    lab.menu("Export as BIDS")
    lab.look("bids")
    lab.press("Export")
    lab.see("BIDS dataset written")
    assert list((study.reports / "bids").rglob("sub-P07*_events.tsv"))


def test_recall_is_simulated_reviewed_with_its_eeg_and_analysed(console, brief_study):
    path = brief_study.protocols / "recall.toml"
    text = path.read_text(encoding="utf-8").replace("condition = 100", "condition = 12")
    path.write_text(text, encoding="utf-8")
    lab = console(brief_study.root)
    lab.choose_protocol("recall")
    lab.menu("Simulate a participant")
    lab.look("simulate")
    lab.press("Simulate")
    lab.home()
    lab.menu("Review")
    assert len(lab.page(ReviewPage).plot.contents.outlines["eeg"].rows) == 8
    lab.look("review-eeg")
    lab.wait(lab.form("Run the analysis").people.count)
    lab.press("Analyse")
    result = lab.page(ResultPage).result
    lab.look("result-recall")
    assert "EEG" in result.opens["Open the &report"].read_text(encoding="utf-8")


def test_the_system_check_and_the_backup_report_what_they_found(console, brief_study, tmp_path):
    simulate(brief_study, "P01", sessions=1, trials=4)
    save_rig(brief_study.rig_file, Rig(backup=tmp_path / "copy"))
    lab = console(brief_study.root)
    lab.menu("Back up now")
    lab.see("verified by checksum: 1 of 1")
    assert list((tmp_path / "copy").rglob("*.xdf"))
    brief_study.rig_file.write_text("mains_hz = 55", encoding="utf-8")
    lab.menu("System check")
    lab.look("system-check")
    lab.press("Check")
    lab.see("System check: 1 failed")
    assert lab.window.page.result.findings[0][:2] == ("failed", "Rig")
    lab.look("system-checked")


def test_scenes_are_analysed_exported_and_used_to_tag_and_set_up_clips(console, study, tmp_path):
    path, clips = study.protocols / "scenes.toml", tmp_path / "clips"
    text = path.read_text(encoding="utf-8").replace("session = 32", "session = 8")
    path.write_text(text, encoding="utf-8")
    simulate(study, "S01", "scenes")
    for name, duration_s in (("neutral", 30), ("chase", 2), ("kiss", 2)):
        stand_in_clip(name, duration_s, clips)
    lab = console(study.root)
    lab.choose_protocol("scenes")
    lab.wait(lab.form("Run the analysis").people.count)
    lab.press("Analyse")
    lab.see("From both together")
    lab.type(lab.form("Estimate ratings of new clips").folder.edit, clips)
    lab.look("tag")
    lab.press("Estimate")
    lab.see("Estimates for 3 clips")
    assert pd.read_csv(study.reports / "clip-estimates.csv")["valence"].notna().all()
    lab.menu("Export as BIDS")
    lab.press("Rehearsals")
    lab.press("Export")
    lab.see("Sessions: 2")
    dialog = lab.form("Stimuli")
    lab.type(dialog.folder.edit, clips)
    lab.press("Use these")
    assert "show 1 in each session.\nSee “Scenes per session”" in lab.wait(lab.problem)
    dialog.count.setValue(1)
    lab.press("Use these")
    lab.see("Clips of scenes")
    lab.look("sheet-clips")


def test_nobody_is_started_on_another_protocol_by_accident(console, tmp_path):
    study = small_study(tmp_path / "lab")
    update_participant(study, "P01", date.today(), [])
    run_session(study)
    lab = console(study.root)
    box, spot = lab.home().findChild(QComboBox), QPointF(5, 5)
    no_keys = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    wheel = QWheelEvent(spot, spot, QPoint(), QPoint(0, -120), *no_keys, Qt.ScrollPhase(0), False)
    QApplication.sendEvent(box, wheel)
    assert lab.window.protocol_name == "iaps"
    lab.choose_protocol("iaps-mixed")
    lab.home()
    lab.menu("Start, resume or watch")
    lab.press("Continue")
    assert "Tick “Start P01 on iaps-mixed”" in lab.problem()
    lab.look("start-other-protocol")


def test_a_voided_session_is_backed_up_and_the_study_restored(console, tmp_path):
    small_study(tmp_path / "drive" / "lab")  # Another study has its name in the backup.
    study = small_study(tmp_path / "lab", tmp_path / "drive")
    run_session(study)
    lab = console(study.root)
    lab.home()
    lab.type(lab.form("Void").reason, "wrong person")
    lab.press("Void")
    lab.wait(lambda: not lab.dialogs())
    lab.home()
    lab.type(lab.form("Restore from a backup").folder.edit, tmp_path / "new")
    lab.look("restore")
    lab.press("Restore")
    lab.see("The study is restored")
    lab.look("restored")
    assert [e.void_reason for e in list_sessions(lab.window.study, voided=True)] == ["wrong person"]
    assert lab.window.study.root.name == "new"


def test_a_copied_study_opens_on_its_sessions_and_describes_them_truly(console, brief_study):
    study = brief_study
    (folder,) = simulate(study, "P01", protocol="iaps-mixed", sessions=1, trials=2)
    update_record(folder, rehearsal=False, origin="imported", source="import")
    save_participant(study, Participant(code="P01", fields={"group": "control"}))
    lab = console(study.root)
    home = lab.home()
    assert lab.window.protocol_name == "iaps-mixed"
    assert home.grid.index(0, 2).data() == "Next, any day"
    assert "Last seen" not in lab.text() and "Date not known" in lab.text()
    assert "group: control" in lab.text() and home.start_button.isEnabled()

    path = study.protocols / "iaps-mixed.toml"
    path.write_text(path.read_text("utf-8").replace("sessions = 5", "sessions = 1"), "utf-8")
    lab.menu("Participants")
    assert not lab.home().start_button.isEnabled()
    lab.look("home-finished")

    for entry, field in {"Add a participant": "code", "New study": "folder"}.items():
        edit = getattr(lab.form(entry), field)
        edit = edit.focusProxy() or edit
        assert edit.selectedText() == edit.text() != "" and lab.dialog().focusWidget() is edit
        lab.press("Cancel")
    lab.form("Record a withdrawal")
    lab.hands.fill("Note", "moved away\n")
    assert "Nothing is done until" in lab.problem()
    lab.press("Cancel")
    lab.form("Void")
    lab.hands.fill("Reason", "wrong person\n")
    lab.wait(lambda: not lab.dialogs())
    assert list_sessions(study, voided=True)[0].void_reason == "wrong person"
