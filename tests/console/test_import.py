import numpy as np
import pandas as pd

from labapp.console.parts.result_page import ResultPage
from labapp.store.listing import list_sessions
from labapp.store.session import load_session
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
    lab.see("6 trials")
    lab.look("import-columns")
    dialog.tabs.setCurrentIndex(3)
    pick(dialog.conditions.picks["food"], "positive-high")
    lab.wait(lambda: "No trial has a class" not in lab.text())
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
