"""A session proves that it is whole and its own."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import labapp
from labapp import load_session
from labapp.errors import LabappError
from labapp.files import sha256_of
from labapp.store import cache
from labapp.store.listing import list_sessions
from labapp.store.record import read_record
from labapp.study.folder import Study
from testbed.standins.lab import run_session, small_study
from tests.store.test_released_formats import FIXTURES


@pytest.fixture
def lab(tmp_path):
    return small_study(tmp_path / "lab")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return load_session(run_session(small_study(tmp_path_factory.mktemp("saved") / "lab"))[0])


def test_a_saved_session_has_its_checksum(saved):
    (part,) = saved.record.parts
    assert part.checksums.sha256 == sha256_of(saved.folder / part.file)


def test_another_computers_raw_file_is_refused(lab, saved):
    folder, _ = run_session(lab)
    shutil.copyfile(saved.folder / "recording.xdf", folder / "recording.xdf")
    with pytest.raises(LabappError, match="different computers"):
        load_session(folder)


def test_the_other_rooms_resume_of_the_same_session_is_refused(lab, tmp_path):
    folder, _ = run_session(lab, trials=1)
    other, _ = run_session(Study(shutil.copytree(lab.root, tmp_path / "room 2")), resume=True)
    run_session(lab, resume=True, trials=1, ending="killed")
    shutil.copyfile(other / "recording-02.xdf", folder / "recording-02.xdf")
    with pytest.raises(LabappError, match="different computers"):
        load_session(folder)


def test_a_record_from_before_a_resume_hides_nothing(lab):
    folder, _ = run_session(lab, trials=1)
    stale = (folder / "session.json").read_bytes()
    run_session(lab, resume=True, trials=2)
    whole = load_session(folder)
    (folder / "session.json").write_bytes(stale)
    session = load_session(folder)
    assert session.trials.equals(whole.trials)
    assert "did not list recording-02.xdf" in session.warnings[0]
    assert len(load_session(run_session(lab, resume=True)[0]).trials) == 4


@given(st.floats(0, 1), st.sampled_from([b"\0" * 4096, b"\x40", b"\xff" * 30]))
def test_damage_anywhere_is_told_and_gives_no_wrong_sample(saved, tmp_path_factory, place, junk):
    folder = shutil.copytree(saved.folder, tmp_path_factory.mktemp("damaged") / "iaps-01")
    raw = bytearray((folder / "recording.xdf").read_bytes())
    at = round(place * (len(raw) - len(junk)))
    is_changed = raw[at : at + len(junk)] != junk
    raw[at : at + len(junk)] = junk
    (folder / "recording.xdf").write_bytes(raw)
    try:
        session = load_session(folder)
    except LabappError:
        assert at < 4096
        return
    assert bool(session.warnings) == is_changed
    for trial in session.trials.dropna(subset=["onset_s", "duration_s"]).itertuples():
        true = saved.trials.set_index("trial").loc[trial.trial]
        if "ecg" in session.signals and not trial.gap:
            ours = session.signals["ecg"].window(trial.onset_s + 1e-4, 0.9)
            np.testing.assert_array_equal(
                ours, saved.signals["ecg"].window(true.onset_s + 1e-4, 0.9)
            )


@pytest.fixture
def format_1(study):
    return shutil.copytree(FIXTURES / "format-1" / "F01", study.sessions / "F01")


def test_format_1_knows_a_foreign_raw_file_by_its_trigger_codes(format_1):
    shutil.copyfile(format_1 / "iaps-mixed-01/recording.xdf", format_1 / "iaps-01/recording.xdf")
    with pytest.raises(LabappError, match="different computers"):
        load_session(format_1 / "iaps-01")


def test_format_1_finds_the_raw_file_that_a_stale_record_lacks(study, format_1):
    path = format_1 / "iaps-01/session.json"
    record = json.loads(path.read_bytes())
    path.write_text(json.dumps(record | {"parts": record["parts"][:1], "trials_done": 1}))
    assert len(load_session(path.parent).trials) == 3
    assert not list_sessions(study)[0].problem


def test_format_1_is_held_to_the_checksum_of_its_backup(format_1):
    folder = format_1 / "recall-01"
    record = json.loads((folder / "session.json").read_bytes())
    record["backup"] = {"sha256": {"recording.xdf": sha256_of(folder / "recording.xdf")}}
    (folder / "session.json").write_text(json.dumps(record))
    assert read_record(folder).id == load_session(folder).record.id
    with (folder / "recording.xdf").open("r+b") as file:
        file.seek(100_000)
        file.write(bytes(4096))
    with pytest.raises(LabappError, match="has changed"):
        load_session(folder)


@pytest.mark.parametrize(
    "changed", ["labapp/roles.py", "labapp/study/plan.py", "numpy-9.dist-info"]
)
def test_a_cache_is_stale_after_any_change_of_code_or_library(tmp_path, monkeypatch, changed):
    (tmp_path / "labapp/study").mkdir(parents=True)
    (tmp_path / "labapp/roles.py").touch()
    monkeypatch.setattr(cache, "_PACKAGE", tmp_path / "labapp")
    monkeypatch.setattr(cache, "_code_stamp", cache._code_stamp.__wrapped__)
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    answers = iter(range(9))

    def look():
        return cache.cached(tmp_path / "cache", "answer", "key", lambda: next(answers))

    assert [look(), look()] == [0, 0]
    (tmp_path / changed).write_text("edited")
    assert look() == 1


def test_the_code_stamp_covers_every_package_of_this_installation():
    stamped = {stamp[0] for stamp in cache._code_stamp()}
    assert {str(path.resolve()) for path in Path(labapp.__file__).parent.rglob("*.py")} <= stamped
