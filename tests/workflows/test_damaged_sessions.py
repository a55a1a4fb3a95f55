"""One damaged or misplaced session is named, and blocks nothing else."""

import shutil

import pytest

from labapp.errors import LabappError
from labapp.exchange.bids.dataset import Include
from labapp.store.admission import participant_history
from labapp.store.after_recording import void_session
from labapp.store.listing import list_sessions, next_session_number
from labapp.study.folder import Study
from labapp.workflows.analyze import analyze, analyze_table
from labapp.workflows.backup import back_up_study
from labapp.workflows.export_bids import export_bids
from labapp.workflows.feature_export import export_features
from labapp.workflows.simulate import simulate
from labapp.workflows.study_setup import add_participant, known_participant, withdraw_participant

# Each leaves session 1 as the only good one, and gives the words that must name the cause.
SEEN_IN_LISTING = {
    "raw file": lambda folder: (folder / "recording.xdf").unlink(),
    "no session.json": lambda folder: (folder / "session.json").unlink(),
    "session.json is damaged": lambda folder: (folder / "session.json").write_text("{"),
    "holds the session S01/iaps-02": lambda folder: folder.rename(folder.with_name("week 2")),
}
DAMAGE = SEEN_IN_LISTING | {
    "not an XDF file": lambda folder: (folder / "recording.xdf").write_text("something else")
}


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    study = Study.create(tmp_path_factory.mktemp("simulated"))
    simulate(study, "S01", sessions=2, trials=4)
    return study


@pytest.fixture
def second(study, simulated):
    shutil.copytree(simulated.sessions, study.sessions, dirs_exist_ok=True)
    return study.session_folder("S01", "iaps", 2)


@pytest.mark.parametrize("cause", DAMAGE)
def test_the_other_sessions_are_measured_analysed_and_exported(study, second, cause):
    DAMAGE[cause](second)
    features = export_features(study, ["S01"], study.root / "features.csv")
    exported = export_bids(study, study.root / "bids", Include(rehearsals=True))
    analysis = analyze(study)
    assert features.sessions == exported.session_count == 1
    assert "S01, 1 session" in analysis.report.read_text("utf-8")
    assert all(cause in " ".join(each.warnings) for each in (features, exported, analysis))
    assert next_session_number(study, "S01", "iaps") == 3
    assert participant_history(study, "S01").seen


@pytest.mark.parametrize("cause", SEEN_IN_LISTING)
def test_a_backup_names_the_session_that_it_cannot_copy(study, second, tmp_path, cause):
    study.rig_file.write_text(f"backup = '{tmp_path / 'backup'}'", encoding="utf-8")
    SEEN_IN_LISTING[cause](second)
    report = back_up_study(study)
    assert second not in report.verified and second.with_name("iaps-01") in report.verified
    assert cause in " ".join(report.problems) or "week 2" in " ".join(report.conflicts)


@pytest.mark.parametrize("name", ["corrections.json", "../participant.json"])
def test_a_damaged_file_does_not_replace_its_good_backup(study, second, tmp_path, name):
    study.rig_file.write_text(f"backup = '{tmp_path / 'backup'}'", encoding="utf-8")
    good = "[]" if name == "corrections.json" else '{"code": "S01"}'
    (second / name).write_text(good)
    copy = back_up_study(study).verified[second] / name
    good = copy.read_text()
    (second / name).write_text("")
    assert "is damaged" in back_up_study(study).problems[0]
    assert copy.read_text() == good


@pytest.mark.parametrize("copy", ["S01/iaps-02 - Copy", "S01/iaps-03", "S02/iaps-02"])
def test_a_copied_folder_never_counts_twice(study, second, copy):
    shutil.copytree(second, study.sessions / copy)
    readable = [entry.folder for entry in list_sessions(study) if entry.can_be_read]
    assert readable == [second.with_name("iaps-01"), second]


def test_an_analysis_warns_of_a_session_that_gave_next_to_nothing(study, second):
    (second / "recording.xdf").write_bytes(b"")
    (warning,) = analyze(study).warnings
    assert warning.startswith("S01, session 2: 0 of 4 trials gave a usable signal.")


def test_a_session_whose_raw_file_is_lost_can_be_voided_and_repeated(study, second):
    (second / "recording.xdf").unlink()
    void_session(second, "Disk failed")
    assert next_session_number(study, "S01", "iaps") == 2


def test_a_withdrawal_follows_a_renamed_participant_folder(study):
    add_participant(study, "PO1", None)
    study.participant_folder("PO1").rename(study.sessions / "P01")
    withdraw_participant(study, "P01")
    assert study.participant_codes() == ["P01"]
    assert known_participant(study, "P01").withdrawn_on


def test_a_read_only_study_is_refused_before_the_work(study, second, monkeypatch):
    monkeypatch.setattr("os.access", lambda path, mode: path != study.reports.parent)
    with pytest.raises(LabappError, match="--out"):
        analyze(study, progress=lambda step, share_done: pytest.fail(step))


def test_a_rehearsals_table_is_marked_in_another_study(study, second, tmp_path):
    table = export_features(study, ["S01"], tmp_path / "features.csv").table
    analysis = analyze_table(Study.create(tmp_path / "other"), table)
    assert analysis.headline[0].startswith("Rehearsal")
