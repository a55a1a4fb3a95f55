import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import labapp
from labapp.errors import Cancelled, LabappError
from labapp.features.table import session_measures
from labapp.store.after_recording import update_record
from labapp.store.corrections import Correction, add_correction
from labapp.store.finished_session import write_session
from labapp.workflows.feature_export import export_features
from testbed.inputs import physiology_truth as truth


@pytest.fixture
def folders(study):
    """Two sessions. The second has no ECG, and skin conductance in no known unit."""
    signals = truth.planted_signals(90, 250)
    second = {"sc": replace(signals["sc"], unit="a.u."), "cor": signals["cor"]}
    folders = []
    for number, own in enumerate((signals, second), start=1):
        record, events = truth.record_and_events([20, 43, 66], 12, number, valence_norm="positive")
        folders.append(write_session(study, record, own, events).folder)
    return folders


def test_the_command_writes_the_table_its_dictionary_and_the_reasons(cli, study, folders):
    add_correction(folders[0], Correction(action="reject", role="sc", trial=2, reason="moved"))
    done = cli("features", "p01", "--out", "out put/tåble.csv")
    assert "Skin conductance is left out of 1 of 3 trials (rejected: moved)" in done.stderr
    table, dictionary, missing = (
        pd.read_csv(study.root / "out put" / f"tåble{kind}.csv")
        for kind in ("", ".dictionary", ".missing")
    )
    expected = labapp.extract_features(labapp.load_session(folders[0]))
    pd.testing.assert_frame_equal(table.iloc[:3], expected)
    assert table.loc[3:, "ECG-rmssd"].isna().all()
    assert dictionary["column"].tolist() == list(table)
    assert dictionary["definition"].notna().all()
    units = dictionary.set_index("column")["unit"]
    assert units["ECG-Rampl-mean"] == "mV"
    assert units["SC-level-change"] == "µS in P01 session 1; a.u. in P01 session 2"
    assert ["P01", 1, 2, "SC", "all", "rejected: moved"] in missing.to_numpy().tolist()


def test_a_cached_session_opens_without_the_detectors_until_it_is_corrected(folders):
    before = labapp.extract_features(folders[0])
    script = (
        "import sys, labapp; assert len(labapp.extract_features(sys.argv[1])) == 3;"
        "assert not {'numba', 'scipy', 'labapp.store.session'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, folders[0]], check=True)
    add_correction(folders[0], Correction(action="reject", trial=1, reason="cough"))
    after = labapp.extract_features(folders[0])
    assert (before["ECG-rmssd"].count(), after["ECG-rmssd"].count()) == (3, 2)


@pytest.mark.parametrize(
    ("participant", "name", "protocol", "cause"),
    [
        ("P02", "a.csv", None, "P02 has no sessions"),
        ("../P01", "a.csv", None, "cannot be a participant code"),
        ("P01", "a.csv", "recall", "no recall sessions"),
        ("P01", "sessions/P01/iaps-01/session.json", None, "not the name of a CSV file"),
    ],
)
def test_mistakes_are_named(study, folders, participant, name, protocol, cause):
    with pytest.raises(LabappError, match=cause):
        export_features(study, [participant], study.root / name, protocol)


def test_a_damaged_session_is_named_and_the_others_are_written(study, folders):
    (folders[1] / "session.json").write_text("{", encoding="utf-8")
    files = export_features(study, ["P01"], study.root / "a.csv")
    assert (files.sessions, files.trials) == (1, 3)
    assert "session 2 is left out" in files.warnings[0]


def test_cancelling_leaves_no_file(study, folders):
    def cancel_at_the_end(step, share_done):
        if share_done == 1:
            raise Cancelled

    with pytest.raises(Cancelled):
        export_features(study, ["P01"], study.root / "a.csv", progress=cancel_at_the_end)
    assert not list(study.root.glob("*.csv"))


def test_a_real_sessions_notes_say_that_its_screen_was_out_of_step(study):
    fixture = Path(__file__).parents[1] / "fixtures/format-1/F01/iaps-01"
    folder = shutil.copytree(fixture, study.sessions / "F01/iaps-01")
    assert "keep in step" not in " ".join(session_measures(folder).notes)
    update_record(folder, rehearsal=False)
    assert "keep in step" in " ".join(session_measures(folder).notes)
