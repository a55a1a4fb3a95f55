"""What is refused or pointed out before any source or window opens."""

import shutil
from collections import namedtuple
from datetime import timedelta
from pathlib import Path

import pytest

from labapp.errors import LabappError
from labapp.files import sha256_of
from labapp.run.outcome import Outcome
from labapp.run.preparation import RunRequest, chosen_protocol
from labapp.store.after_recording import update_record
from labapp.store.listing import list_sessions, protocol_in_use
from labapp.store.record import now, read_record
from labapp.store.session_writer import SessionWriter
from labapp.workflows.backup import back_up_session, back_up_study
from labapp.workflows.run_session import prepare_run, void_numbered_session
from labapp.workflows.simulate import simulate
from labapp.workflows.study_setup import withdraw_participant
from testbed.standins.presenter import write_quick_protocol

RIG = """
[[setups.biopac.sources]]
kind = "mp150"
channels = [{ input = 1, role = "ecg", amplifier = "ECG100C", gain = 1000 }]
"""


@pytest.fixture(autouse=True)
def rig(study):
    study.rig_file.write_text(RIG, encoding="utf-8")


def prepare(study, code="P01", protocol="quick", **options):
    return prepare_run(study, RunRequest(code, protocol, **{"trials": 2} | options))


def record_session(study, trials_done=2, days_ago=7, **options):
    record = prepare(study, **options).briefing.record
    record.started_at = now() - timedelta(days=days_ago)
    writer = SessionWriter.start(study, record)
    for trial in range(1, trials_done + 1):
        for event in ("onset", "offset", "end"):
            writer.write_event(trial, {"event": event, "trial": trial})
    return writer.finish("complete" if trials_done == 2 else "stopped").folder


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"code": "../P01"}, "cannot be a participant code"),
        ({"protocol": "nonesuch"}, "There is no protocol"),
        ({"protocol": "iaps"}, "needs Corrugator EMG, Zygomaticus EMG, Skin conductance and Br"),
        ({"source": "replay:nowhere.acq"}, "no file nowhere.acq"),
        ({"speed": 20}, "cannot be sped up"),
        ({"source": "simulated", "speed": float("nan")}, "speed must be"),
        ({"source": "simulated", "speed": 0}, "speed must be"),
        ({"trials": 0}, "at least one trial"),
        ({"resume": True}, "no unfinished session"),
        ({"resume": True, "keep": True}, "Choose one of"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing(study, options, message):
    with pytest.raises(LabappError, match=message):
        prepare(study, **options)
    assert not any(study.sessions.iterdir())


def test_there_is_no_default_source_and_no_real_session_with_stand_ins(study):
    study.rig_file.unlink()
    with pytest.raises(LabappError, match="nothing to record from"):
        prepare(study)
    study.rig_file.write_text("[screen]\nphotodiode = true", encoding="utf-8")
    with pytest.raises(LabappError, match="cannot use stand-ins"):
        prepare(study, protocol="iaps", source="external")


def test_too_little_disk_is_refused(study, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(5e6))
    with pytest.raises(LabappError, match="has 5 MB free"):
        prepare(study)


# Guards against https://github.com/psychopy/psychopy/pull/6916
def test_an_unfinished_session_is_never_overwritten_however_the_code_is_typed(study):
    folder = record_session(study, trials_done=1, days_ago=0)
    checksum = sha256_of(folder / "recording.xdf")
    for code in ("P01", "p01"):
        with pytest.raises(LabappError, match=r"(?s)1 of 2 trials.*--resume.*--keep.*--void"):
            prepare(study, code)

    resumed = prepare(study, "p01", resume=True).briefing
    assert (resumed.finished_trials, resumed.record.plan) == ({1}, read_record(folder).plan)
    assert prepare(study, keep=True).briefing.record.session == 2
    with pytest.raises(LabappError, match="is real"):
        prepare(study, resume=True, autopilot=True)
    with pytest.raises(LabappError, match="is real"):
        prepare(study, void_reason="by mistake", source="simulated")
    with pytest.raises(LabappError, match="Give the reason"):
        prepare(study, void_reason=" ")

    assert prepare(study, void_reason="lead off").briefing.record.session == 1
    (voided,) = list_sessions(study, voided=True)
    assert voided.void_reason == "lead off"
    assert sha256_of(voided.folder / "recording.xdf") == checksum


def test_yesterdays_session_cannot_be_resumed(study):
    record_session(study, trials_done=1, days_ago=1)
    with pytest.raises(LabappError, match="cannot be resumed: new electrodes"):
        prepare(study, resume=True)
    with pytest.raises(LabappError) as refusal:
        prepare(study)
    assert "--resume" not in str(refusal.value)


def test_changes_in_mid_study_are_pointed_out(study):
    folder = record_session(study)
    prepared = prepare(study)
    assert prepared.warnings == ()
    assert prepared.headline == "P01, session 2 of 3, last seen 7 days ago"

    write_quick_protocol(study, trial_s=9)
    study.rig_file.write_text(RIG.replace("1000", "2000"), encoding="utf-8")
    update_record(folder, versions=read_record(folder).versions | {"labapp": "0.0.1"})
    protocol, rig, software = prepare(study).warnings
    assert "“Times, Recall” was 0.2 and is 9" in protocol
    assert "Channels, no. 1, Gain” was 1000 and is 2000" in rig
    assert "“labapp” was 0.0.1" in software


def test_the_schedule_and_a_withdrawal_are_respected(study):
    record_session(study, days_ago=0)
    assert "had session 1 today" in prepare(study).warnings[0]
    with pytest.raises(LabappError, match="never mixed"):
        prepare(study, source="simulated")
    record_session(study), record_session(study)
    with pytest.raises(LabappError, match="has had all 3 sessions"):
        prepare(study)
    withdraw_participant(study, "P01")
    with pytest.raises(LabappError, match="withdrew"):
        prepare(study)


def test_rehearsals_go_on_past_the_last_session(study):
    for _ in range(6):
        record_session(study, protocol="iaps", source="simulated")
    assert [entry.session for entry in list_sessions(study)] == [1, 2, 3, 4, 5, 6]


def test_a_backup_keeps_a_voided_session_beside_its_repeat(study, tmp_path):
    study.rig_file.write_text(f"backup = '{tmp_path}/drive/copies'\n{RIG}", encoding="utf-8")
    assert "cannot be reached" in prepare(study).warnings[0]
    folder = record_session(study)
    assert "cannot be reached" in back_up_study(study).problems[0]
    back_up_session(study, folder)
    assert read_record(folder).backup.problem

    (tmp_path / "drive").mkdir()
    back_up_study(study)
    voided = void_numbered_session(study, "P01", "quick", 1, "wrong person")
    record_session(study)
    back_up_study(study)
    copies = tmp_path / "drive/copies" / study.root.name / "sessions/P01"
    assert sorted(path.name for path in copies.iterdir()) == [folder.name, voided.name]
    for session in (folder, voided):
        for name in ("recording.xdf", "events.tsv", "session.json"):
            assert (copies / session.name / name).read_bytes() == (session / name).read_bytes()


def test_a_damaged_recording_never_replaces_its_good_backup(study, tmp_path):
    study.rig_file.write_text(f"backup = '{tmp_path}/copies'\n{RIG}", encoding="utf-8")
    raw = record_session(study) / "recording.xdf"
    good = raw.read_bytes()
    back_up_study(study)
    raw.write_bytes(good[:-9])
    assert "is damaged" in back_up_study(study).problems[0]
    assert next((tmp_path / "copies").rglob("*.xdf")).read_bytes() == good


def test_a_bare_resume_goes_on_as_the_rehearsal_began(study):
    record_session(study, 1, days_ago=0, source="simulated", autopilot=True, speed=20)
    briefing = prepare_run(study, RunRequest("P01", resume=True)).briefing
    record = briefing.record
    assert (record.protocol_name, record.speed, briefing.autopilot) == ("quick", 20, True)
    by_hand = prepare(study, resume=True, speed=1).briefing
    assert (by_hand.record.speed, by_hand.autopilot) == (1, False)


def test_a_session_killed_after_its_last_trial_can_be_resumed_and_is_kept_as_complete(study):
    folder = record_session(study, days_ago=0)
    update_record(folder, state="running", read_back_at=None)
    assert prepare(study, resume=True).briefing.finished_trials == {1, 2}
    assert prepare(study).briefing.record.session == 2
    assert read_record(folder).state == "complete"


def test_a_lab_with_its_own_protocol_never_runs_the_default_one_by_mistake(study):
    assert chosen_protocol(study, RunRequest("P01")) == "iaps"
    (folder,) = simulate(study, "P01", "picture-ratings", trials=3)
    assert protocol_in_use(study) is None  # It is a rehearsal.
    update_record(folder, rehearsal=False)
    assert protocol_in_use(study) == "picture-ratings"
    with pytest.raises(LabappError, match="Add --protocol picture-ratings"):
        chosen_protocol(study, RunRequest("P02"))
    assert chosen_protocol(study, RunRequest("P02", "iaps")) == "iaps"


def test_the_outcome_of_a_resumed_session_gives_no_length_for_its_break():
    folder = Path(__file__).parents[1] / "fixtures/format-1/F01/iaps-01"
    details = " ".join(Outcome.of_session(folder).details)
    assert f"began again at {read_record(folder).parts[1].started_at:%H:%M:%S}." in details
    assert "gaps: 1." in details
