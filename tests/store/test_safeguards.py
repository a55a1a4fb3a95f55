"""Small rules of the store, each of which keeps data or keeps a trial's flag true."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest

from labapp import load_session
from labapp.store import raw_files
from labapp.store.after_recording import settle_session
from labapp.store.corrections import Correction, add_correction, read_corrections
from labapp.store.finished_session import write_session
from labapp.store.listing import list_sessions
from labapp.store.locks import writing
from labapp.store.merge.merge_files import is_same
from labapp.store.merge.merge_study import merge_study
from labapp.store.session_writer import SessionWriter
from labapp.store.signal import Signal
from labapp.store.sound_onsets import time_sounds_by_recording
from labapp.store.trial_flags import trial_flags
from labapp.study.folder import Study
from labapp.study.plan import Plan
from tests.store.test_sessions import interrupted, record, show


def test_only_the_trial_with_a_cough_or_a_wrong_length_is_flagged(study):
    planned = record(study)
    trials = pd.DataFrame({"trial": [1, 2, 3], "onset_s": [100, 200, 300], "skipped": False})
    trials["duration_s"] = planned.plan.trials[0].duration_s + np.array([0, 0, 0.5])
    flags = trial_flags(trials, [{"event": "mark", "label": "cough", "time_s": 205}], planned)
    assert flags.fillna("").tolist() == ["", "cough", "shown for 12.50 s instead of 12"]


def test_a_sound_that_wireless_headphones_delay_is_timed_where_it_was_heard():
    audio = np.zeros(3000)
    audio[1450:1500] = 1
    events = [{"event": "probe", "sound_file": "noise.wav", "time_s": 1.0}]
    assert time_sounds_by_recording(events, Signal(audio, 1000)) == 0
    assert (events[0]["time_s"], events[0]["scheduled_s"]) == (1.45, 1.0)


def test_a_trial_is_listed_as_soon_as_its_end_is_synced(study):
    writer = SessionWriter.start(study, record(study))
    show(writer, 1, 1, finished=False)
    writer.sync()
    writer.write_event(3, {"event": "end", "trial": 1})
    writer.sync()
    writer.release()
    assert list_sessions(study)[0].trials_done == 1


def test_a_killed_session_without_a_plan_does_not_become_complete(study):
    writer = SessionWriter.start(study, record(study).model_copy(update={"plan": Plan()}))
    writer.release()
    assert settle_session(writer.folder).record.state == "interrupted"


def test_a_raw_file_of_format_1_opens_if_its_onsets_name_no_stimulus(study, monkeypatch):
    folder = interrupted(study)
    monkeypatch.setattr(raw_files, "read_file_header", lambda path: {})
    assert len(load_session(folder).trials) == 1


@pytest.mark.parametrize(("trusts_dates", "later_s"), [(False, 0), (True, 10)])
def test_a_large_file_that_changed_but_kept_its_size_is_noticed(tmp_path, trusts_dates, later_s):
    old, new = tmp_path / "old", tmp_path / "new"
    for path, byte, date_s in ((old, b"a", 1e9), (new, b"b", 1e9 + later_s)):
        path.write_bytes(byte * 200_000)
        os.utime(path, (date_s, date_s))
    assert not is_same(old, new, trusts_dates)


def test_a_restore_leaves_a_participant_who_is_being_recorded_alone(study, tmp_path):
    write_session(study, record(study), {}, [])
    target = Study.create(tmp_path / "other room")
    with writing(target.participant_folder("P01")):
        report = merge_study(study, target, is_backup=False)
    assert "running already" in report.problems[0] and not list_sessions(target)
    assert report.summary.startswith("Sessions verified by checksum: 0 of 1.")


def test_a_damaged_list_of_undone_corrections_does_not_keep_new_ones_out(study, tmp_path):
    folder = write_session(study, record(study), {}, []).folder
    backup = Study(shutil.copytree(study.root, tmp_path / "drive"))
    copy = backup.session_folder("P01", "iaps", 1)
    (copy / "undone.json").write_text("{")
    add_correction(folder, Correction(action="reject", trial=1, reason="Moved"))
    assert not merge_study(study, backup, is_backup=True).problems
    assert [correction.reason for correction in read_corrections(copy)] == ["Moved"]
