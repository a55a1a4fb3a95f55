"""A backup is the whole study, and neither it nor a restore destroys anything."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from labapp import load_session
from labapp.errors import LabappError
from labapp.files import write_text
from labapp.link.children import log_file
from labapp.link.run_folder import RunFolder
from labapp.run.preparation import RunRequest
from labapp.store.after_recording import update_record
from labapp.store.corrections import Correction, add_correction, read_corrections, undo_correction
from labapp.store.listing import list_sessions
from labapp.store.record import read_record
from labapp.study.folder import Study
from labapp.study.participants import load_participant
from labapp.workflows.backup import back_up_study, restore_study, void_and_back_up
from labapp.workflows.erase import erase_participant
from labapp.workflows.run_session import prepare_run
from labapp.workflows.study_setup import init_study, update_participant, withdraw_participant
from testbed.standins.lab import RIG, run_session, small_study

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"


@pytest.fixture
def copy(tmp_path):
    return Study(tmp_path / "drive" / "lab")


@pytest.fixture
def lab(tmp_path):
    return small_study(tmp_path / "lab", tmp_path / "drive")


@pytest.fixture
def second_room(lab, tmp_path):
    return lambda: Study(shutil.copytree(lab.root, tmp_path / "room 2" / "lab"))


def reject(folder, reason):
    add_correction(folder, Correction(action="reject", trial=1, reason=reason))


def reasons(folder):
    return [each.reason for each in read_corrections(folder)]


def plant_report(folder, text):
    write_text(folder / "report.html", text)
    write_text(folder / ".report-files", "report.html")


def erase(study, code):
    withdraw_participant(study, code)
    return " ".join(erase_participant(study, code))


def zero_some(path):
    with path.open("r+b") as file:
        file.seek(9000)
        file.write(bytes(4096))


@pytest.mark.parametrize("prepare", [lambda folder: None, init_study])
def test_week_3_can_be_run_from_the_backup_alone(cli, lab, copy, tmp_path, prepare):
    for _ in range(2):
        run_session(lab)
    shutil.rmtree(lab.root)
    prepare(tmp_path / "new")
    assert "2 of 2" in cli("restore", copy.root, tmp_path / "new").stdout
    session = load_session(run_session(Study(tmp_path / "new"))[0])
    assert (session.record.session, len(session.trials)) == (3, 4)


def test_naming_the_whole_backup_drive_lists_its_studies(lab, copy, tmp_path):
    back_up_study(lab)
    with pytest.raises(LabappError, match=r"drive.lab"):
        restore_study(copy.root.parent, tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_a_damaged_file_is_not_verified_on_a_new_drive_and_the_old_one_repairs_it(lab, copy):
    folder, _ = run_session(lab)
    true = read_record(folder).parts[0].checksums
    zero_some(folder / "recording.xdf")
    old = copy.root.parent.rename(copy.root.parent.with_name("old drive"))
    report = back_up_study(lab)
    assert not report.verified and "is damaged" in report.problems[0]
    assert read_record(folder).parts[0].checksums == true
    (folder / "session.json").write_text("{")
    assert not restore_study(old / "lab", lab.root).problems
    assert load_session(folder).warnings == []
    assert len(list((folder / "other-versions").iterdir())) == 2


def test_a_stale_record_does_not_replace_the_good_one(lab, copy):
    folder, _ = run_session(lab, trials=1)
    stale = (folder / "session.json").read_bytes()
    run_session(lab, resume=True)
    update_record(folder, notes="left cheek")
    back_up_study(lab)
    (folder / "session.json").write_bytes(stale)
    back_up_study(lab)
    restore_study(copy.root, lab.root)
    for study in (lab, copy):
        record = read_record(study.sessions / "P01/iaps-01")
        assert (record.state, record.trials_done, record.notes) == ("complete", 4, "left cheek")


def test_two_rooms_corrections_are_joined_and_an_undo_stays_undone(lab, copy, second_room):
    folder, _ = run_session(lab)
    reject(folder, "mistake")
    other = second_room()
    undo_correction(folder)
    reject(folder, "room 1")
    reject(other.sessions / "P01/iaps-01", "room 2")
    back_up_study(lab)
    assert "had each been corrected" in back_up_study(other).conflicts[0]
    for study in (lab, other):
        restore_study(copy.root, study.root)
        assert reasons(study.sessions / "P01/iaps-01") == ["room 1", "room 2"]


def test_two_rooms_join_their_people_and_keep_both_of_a_session_run_twice(lab, copy, second_room):
    other = second_room()
    other.rig_file.write_text(f"mains_hz = 60\n{other.rig_file.read_text()}")
    ours = [load_session(run_session(lab, code)[0]).record.id for code in ("P01", "P02")]
    theirs = [load_session(run_session(other, code)[0]).record.id for code in ("P01", "P03")]
    rig = lab.rig_file.read_text()
    for _ in range(2):
        conflicts = " ".join(restore_study(copy.root, lab.root).conflicts)
        assert "iaps-01.conflict-1" in conflicts and "rig.toml differs" in conflicts
    entries = list_sessions(lab)
    assert [read_record(e.folder).id for e in entries if not e.problem] == [*ours, theirs[1]]
    assert [read_record(e.folder).id for e in entries if e.problem] == [theirs[0]]
    assert lab.rig_file.read_text() == rig

    void_and_back_up(lab, lab.sessions / "P01/iaps-01", "the other room's is right")
    restore_study(copy.root, lab.root)
    assert read_record(lab.sessions / "P01/iaps-01").id == theirs[0]


def test_an_older_protocol_does_not_take_the_newer_ones_place(lab, copy, second_room):
    other, path = second_room(), lab.protocols / "iaps.toml"
    os.utime(other.protocols / path.name, (1e9, 1e9))
    path.write_text(f"# newer\n{path.read_text('utf-8')}", "utf-8")
    back_up_study(lab)
    assert "differs" in back_up_study(other).conflicts[0]
    assert (copy.protocols / path.name).read_bytes() == path.read_bytes()


def test_another_study_of_the_same_name_gets_a_backup_of_its_own(lab, copy, tmp_path):
    run_session(lab)
    namesake = small_study(tmp_path / "elsewhere" / "lab", copy.root.parent)
    run_session(namesake)
    withdraw_participant(namesake, "P01")
    erase_participant(namesake, "P01")
    assert [entry.state for entry in list_sessions(copy)] == ["complete"]
    assert not load_participant(copy, "P01").withdrawn_on


def test_a_folder_that_a_sync_program_named_is_listed_and_backed_up(cli, lab, copy):
    folder, _ = run_session(lab)
    shutil.rmtree(copy.root)
    folder.parent.rename(lab.sessions / "P01 (1)")
    assert "P01 (1)" in cli("sessions", "--study", lab.root).stdout
    assert "P01 (1)" in back_up_study(lab).conflicts[0]
    assert len(load_session(copy.sessions / "P01 (1)" / "iaps-01").trials) == 4


def test_a_corrected_code_does_not_count_twice_after_a_restore(lab, copy):
    folder, _ = run_session(lab, "PO1")
    update_record(folder, participant="P01")
    folder.parent.rename(lab.sessions / "P01")
    for study in (lab, copy):
        restore_study(copy.root, lab.root)
        back_up_study(lab)
        assert [(e.participant, e.problem) for e in list_sessions(study)] == [("P01", "")]


def test_an_exclusion_reaches_the_other_room_and_so_does_taking_it_back(lab, second_room):
    other = second_room()
    update_participant(lab, "P01", None, ["spider", "lake"])
    update_participant(other, "P01", None, ["snake"])
    for study in (lab, other, lab):
        back_up_study(study)
    update_participant(lab, "P01", None, set(load_participant(lab, "P01").exclusions) - {"lake"})
    for study in (lab, other):
        back_up_study(study)
        assert sorted(load_participant(study, "P01").exclusions) == ["snake", "spider"]


def test_erasing_reaches_everything_or_names_it_and_nobody_comes_back(lab, copy, second_room):
    folder, _ = run_session(lab, trials=1)
    run_session(lab, "P011")
    update_record(folder, notes="a private matter")
    shutil.copytree(folder.parent, lab.sessions / "P01 (1)")
    (lab.root / "table.csv").write_text("participant\nP01\n")
    back_up_study(lab)
    other = second_room()
    briefing = prepare_run(lab, RunRequest("P01", resume=True)).briefing
    killed_run = RunFolder.create(briefing)
    for path in (log_file(briefing, "recorder"), lab.cache / "x.pickle"):
        write_text(path, "a private matter")
    plant_report(lab.reports / "iaps-P01", "a private matter")
    renamed = Study(lab.root.rename(lab.root.with_name("renamed")))
    back_up_study(renamed)

    withdraw_participant(renamed, "P01", "a private matter")
    assert "table.csv" in erase_participant(renamed, "P01")[0]
    assert not killed_run.folder.exists()
    assert "Erase them there too" in back_up_study(other).conflicts[0]
    assert load_participant(other, "P01").withdrawn_on
    restore_study(other.root, renamed.root)
    for study in (renamed, copy, Study(copy.root.with_name("renamed"))):
        assert [entry.participant for entry in list_sessions(study)] == ["P011"]
        assert load_participant(study, "P01").erased_on
        assert not any(b"private" in p.read_bytes() for p in study.root.rglob("*") if p.is_file())


def test_an_erasure_names_a_backup_out_of_reach_and_gets_there_with_the_next(lab, copy):
    run_session(lab)
    unplugged = copy.root.parent.rename(copy.root.parent.with_name("in a drawer"))
    withdraw_participant(lab, "P01")
    assert f"{copy.root} cannot be reached" in erase_participant(lab, "P01")[0]
    unplugged.rename(copy.root.parent)
    back_up_study(lab)
    assert not list(copy.root.rglob("*.xdf"))


@pytest.mark.parametrize("backup", ["copies", "..", *([] if os.name == "nt" else ["D:\\backup"])])
def test_a_copy_inside_the_study_is_no_backup(lab, backup):
    lab.rig_file.write_text(f"backup = '{backup}'{RIG}")
    folder, _ = run_session(lab)
    assert read_record(folder).backup.problem
    assert not back_up_study(lab).verified
    assert len(list(lab.root.parent.rglob("*.xdf"))) == 1


@pytest.mark.parametrize("name", ["lab", "next study"])
def test_erasing_spares_another_study_with_the_same_codes(lab, copy, tmp_path, name):
    """One has the name of a backup without an id, as in format 1. The other began as a copy."""
    run_session(lab)
    other = small_study(tmp_path / "next year" / name, copy.root.parent)
    if name == "lab":
        copy.id_file.unlink()
    else:
        shutil.copyfile(lab.id_file, other.id_file)
    run_session(other)
    assert "may be another person" in erase(other, "P01")
    assert [path.is_relative_to(copy.root) for path in copy.root.parent.rglob("*.xdf")] == [True]
    assert not back_up_study(lab).conflicts
    assert not load_participant(lab, "P01").withdrawn_on


def test_restoring_another_studys_backup_warns_of_shared_codes_and_erases_nobody(lab, tmp_path):
    run_session(lab)
    other = small_study(tmp_path / "other")
    update_participant(other, "P01", None, [])
    assert "made apart" in restore_study(other.root, lab.root).conflicts[-1]
    erase(other, "P01")
    with pytest.raises(LabappError, match="another study"):
        restore_study(other.root, lab.root)
    assert not load_participant(lab, "P01").erased_on


def test_erasing_a_short_code_deletes_only_what_is_theirs_or_can_be_made_again(lab):
    run_session(lab, "1", trials=1)
    plant_report(lab.reports / "group", "Participant 1")
    others_log = log_file(prepare_run(lab, RunRequest("P01")).briefing, "recorder")
    named = [lab.reports / "group" / "paper.txt", lab.sessions / "1.zip"]
    for path in (others_log, *named):
        write_text(path, "Step 1")
    unreached = erase(lab, "1")
    assert not (lab.reports / "group" / "report.html").exists()
    assert others_log.exists() and all(path.exists() and str(path) in unreached for path in named)


@pytest.mark.parametrize("code", ["P01", "P02"])
def test_a_session_that_may_be_someone_elses_is_not_erased(lab, code):
    folder, _ = run_session(lab, trials=1)
    update_participant(lab, "P02", None, [])
    moved = folder.rename(lab.sessions / "P02" / folder.name)
    with pytest.raises(LabappError, match="Nothing was erased"):
        erase(lab, code)
    assert (moved / "recording.xdf").exists()


def test_a_record_that_was_corrected_by_hand_is_backed_up_and_not_undone(lab, copy):
    folder, _ = run_session(lab, trials=1)
    before = shutil.copytree(copy.root, copy.root.with_name("before"))
    update_record(folder, mains_hz=60.0)
    assert "differ in mains_hz" in back_up_study(lab).conflicts[0]
    assert not back_up_study(lab).conflicts
    assert "differ in mains_hz" in restore_study(before, lab.root).conflicts[0]
    for study in (lab, copy):
        assert read_record(study.sessions / "P01/iaps-01").mains_hz == 60


def test_a_format_1_study_and_backup_go_on_as_they_are(lab, copy, second_room):
    for study in (lab, copy):
        shutil.copytree(FORMAT_1, study.sessions, dirs_exist_ok=True)
    lab.id_file.unlink()
    other = second_room()
    for report in (back_up_study(lab), restore_study(copy.root, other.root)):
        assert (report.conflicts, report.problems) == ([], [])
        assert len(report.verified) == len(list_sessions(copy)) == len(list_sessions(lab))


def test_one_file_imported_twice_in_format_1_stays_two_sessions(lab, copy):
    """Both have the recording's start, and so one id, and their raw files are the same."""
    for day, code in enumerate(("P01", "P02"), 1):
        folder = shutil.copytree(FORMAT_1 / "F01" / "iaps-01", lab.sessions / code / "iaps-01")
        record = json.loads((folder / "session.json").read_bytes()) | {"participant": code}
        record["parts"][0]["started_at"] = f"2026-01-0{day}T12:00:00Z"
        (folder / "session.json").write_text(json.dumps(record))
    for _ in range(2):
        assert not back_up_study(lab).conflicts
        assert [entry.participant for entry in list_sessions(copy)] == ["P01", "P02"]


def test_a_restore_keeps_the_default_protocol_that_sessions_were_run_with(lab, copy, second_room):
    run_session(lab, trials=1)
    default, other = (lab.protocols / "recall.toml").read_bytes(), second_room()
    (other.protocols / "recall.toml").write_bytes(b"# changed\n" + default)
    assert "recall.toml differs" in restore_study(other.root, lab.root).conflicts[0]
    assert (lab.protocols / "recall.toml").read_bytes() == default


def test_damage_in_the_backup_does_not_pass_for_no_withdrawal_or_correction(lab, copy, tmp_path):
    run_session(lab, trials=1)
    for name in ("participant.json", "iaps-01/corrections.json"):
        (copy.sessions / "P01" / name).write_text("{")
    new = Study(tmp_path / "new")
    assert len(restore_study(copy.root, new.root).problems) == 2
    with pytest.raises(LabappError, match="damaged"):
        load_participant(new, "P01")
    with pytest.raises(LabappError, match="damaged"):
        read_corrections(new.sessions / "P01/iaps-01")


def test_a_drive_that_lets_no_date_be_set_takes_a_backup(lab, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.setattr(os, "utime", refuse)
    assert not read_record(run_session(lab, trials=1)[0]).backup.problem


@pytest.mark.skipif(not shutil.which("setpriv"), reason="needs Linux's setpriv")
def test_what_may_not_be_read_is_named_and_the_rest_is_backed_up(lab, copy):
    for code in ("P01", "P02", "P03"):
        run_session(lab, code, trials=1, ending="killed")
    locked = [lab.root / "pictures", lab.sessions / "P01", lab.sessions / "P02" / "iaps-01"]
    as_user = (
        [] if os.geteuid() else ["setpriv", "--bounding-set", "-dac_override,-dac_read_search"]
    )
    for path in locked:
        path.chmod(0)
    command = [*as_user, sys.executable, "-m", "labapp", "backup"]
    done = subprocess.run(command, cwd=lab.root, capture_output=True, text=True)
    for path in locked:
        path.chmod(0o755)
    assert done.returncode == 1 and all(str(path) in done.stderr for path in locked), done.stderr
    assert [entry.participant for entry in list_sessions(copy)] == ["P03"]
