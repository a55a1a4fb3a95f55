import numpy as np
import pandas as pd

from labapp.console.parts.result_page import ResultPage
from labapp.store.after_recording import void_session
from labapp.store.listing import list_sessions
from labapp.store.session import load_session
from labapp.workflows.simulate import simulate
from testbed.inputs.foreign_files import AcqChannel, digital_lines, write_acq

ONSETS_S = np.array([10.0, 24.5, 41.2, 55.0, 71.5, 85.3])


def write_day(folder, code, day):
    codes = np.zeros(10_000, int)
    for onset_s in ONSETS_S:
        codes[round(onset_s * 100) :][:5] = 1
    wave = np.random.default_rng([ord(code[-1]), day]).normal(0, 9, len(codes)).cumsum() + 9000
    channels = [AcqChannel("Input 1", "Volts", wave, 1), *digital_lines(codes, [0])]
    write_acq(folder / f"{code}_day{day}.acq", channels, 100)
    log = {"shown": ONSETS_S * 1000 + 7000, "kind": ["food", "tool"] * 3}
    pd.DataFrame(log).to_csv(folder / f"{code}-{day}.csv", index=False)


def pick(box, text):
    box.setCurrentIndex(next(at for at in range(box.count()) if box.itemText(at).startswith(text)))
    box.activated.emit(box.currentIndex())


def test_a_study_is_imported_from_lists_and_next_week_needs_one_click(console, study, tmp_path):
    for code in ("P01", "P02"):
        write_day(tmp_path, code, 1)
    (tmp_path / "P03_day1.acq").write_bytes(b"no recording")
    lab = console(study.root)
    dialog = lab.form("Import a recording")
    lab.look("import-empty")
    lab.type(dialog.file.edit, tmp_path / "P01_day1.acq")
    lab.type(dialog.events.edit, tmp_path / "P01-1.csv")
    lab.type(dialog.code, "P01")
    dialog.session.setValue(1)
    lab.press("Find all")
    lab.wait(lambda: dialog.files.rowCount() == 3)
    lab.see("names a signal")
    lab.look("import-files")

    dialog.tabs.setCurrentIndex(1)
    pick(dialog.channels.picks["sc"], "Input 1")
    lab.see("no column of onsets")
    pick(dialog.channels.units["sc"], "µS")
    lab.look("import-channels")
    dialog.tabs.setCurrentIndex(2)
    pick(dialog.columns.picks["onset"], "shown")
    pick(dialog.columns.units["onset"], "ms")
    pick(dialog.columns.picks["condition"], "kind")
    lab.see("how long a trial lasts")
    lab.look("import-columns")
    dialog.tabs.setCurrentIndex(3)
    pick(dialog.conditions.picks["food"], "positive-high")
    lab.see("Window: 12 s, from the protocol iaps.")
    lab.look("import-trials")
    assert "--" not in lab.text()
    lab.press("Import 3")
    lab.page(ResultPage)
    lab.see("2 imported, 1 failed")
    lab.look("import-result")

    write_day(tmp_path, "P01", 2)
    lab.form("Import a recording")
    lab.see("6 trials")
    lab.press("Import 4")
    lab.see("2 already in, 1 imported")
    assert "other choices" not in lab.text()
    assert len(list_sessions(study)) == 3
    session = load_session(study.session_folder("P01", "iaps", 2))
    assert session.trials["onset_s"].tolist() == ONSETS_S.tolist()
    assert session.trials["condition"].tolist() == ["positive-high", "tool"] * 3
    assert session.signals["sc"].unit == "µS"


def test_the_form_leads_to_the_choices_that_an_old_study_leaves_open(console, study, shared):
    folder, lab = shared / "data/facial_emg_mimicry", console(study.root)
    dialog = lab.form("Import a recording")
    lab.type(dialog.file.edit, folder / "s{participant}.npz")
    lab.type(dialog.events.edit, folder / "events.csv.gz")
    lab.type(dialog.code, "09")
    dialog.code.editingFinished.emit()
    lab.see("Several channels could be")
    lab.press("Show me")
    assert dialog.focusWidget() is dialog.channels.picks["cor"]
    lab.look("import-which-channel")
    for role in ("cor", "zyg"):
        pick(dialog.channels.picks[role], f"{role}_env")
    lab.see("New protocol")
    lab.press("Import")
    window = dialog.more["--window"]
    lab.wait(lambda: dialog.focusWidget() is window and window.isVisible())
    lab.look("import-which-window")
    assert dialog.conditions.ticks["neutral"].text() == "neutral (4)"
    lab.type(window, "6")
    window.editingFinished.emit()
    lab.see("Window: 6 s, from “Seconds in a trial”.")
    lab.look("import-answered")
    lab.press("Import")
    lab.see("1 imported")
    lab.look("import-windows")


def test_a_voided_session_is_moved_to_another_participant(console, study):
    folder = void_session(simulate(study, "S01", sessions=1, trials=2)[0], "wrong code")
    lab = console(study.root)
    dialog = lab.form("Import a recording")
    lab.type(dialog.file.edit, folder / "recording.xdf")
    lab.type(dialog.code, "S02")
    dialog.code.editingFinished.emit()
    lab.see("2 trials, from session 1 of S01")
    lab.press("Import")
    lab.see("Copied all of session 1 of S01")
    assert [entry.participant for entry in list_sessions(study)] == ["S02"]
