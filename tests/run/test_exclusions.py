"""An exclusion holds for every picture that is shown, whenever it was made."""

import shutil

import pytest

from labapp import load_session
from labapp.run.preparation import RunRequest
from labapp.store.record import read_record
from labapp.study.folder import Study
from labapp.workflows.run_session import back_out, prepare_run, run_outcome
from labapp.workflows.study_setup import update_participant, withdraw_participant
from testbed.standins.lab import SUBJECTS, run_session, shown, small_study
from testbed.waiting import wait_until


@pytest.fixture
def lab(tmp_path):
    return small_study(tmp_path / "lab")


def exclude_in_protocol(study, word):
    path = study.protocols / "iaps-mixed.toml"  # It draws on the same manifest.
    path.write_text(
        path.read_text("utf-8").replace("exclude = []", f'exclude = ["{word}"]'), "utf-8"
    )


@pytest.mark.parametrize(
    "exclude", [lambda s, word: update_participant(s, "P01", None, [word]), exclude_in_protocol]
)
def test_a_resume_replaces_what_was_excluded_meanwhile(lab, exclude):
    folder, _ = run_session(lab, trials=1)
    before = read_record(folder).plan.trials
    exclude(lab, before[2].description)
    _, events = run_session(lab, resume=True)
    trials = load_session(folder).trials
    assert not any(name.startswith(before[2].description) for name in shown(events))
    assert list(trials["stimulus"]) == [before[0].stimulus, *shown(events)]
    assert list(trials["condition"]) == [trial.condition for trial in before]
    assert list(trials["stimulus"]) == [trial.stimulus for trial in read_record(folder).plan.trials]


def test_with_no_spare_left_the_trials_are_passed_over(lab):
    folder, _ = run_session(lab, trials=1)
    update_participant(lab, "P01", None, SUBJECTS)
    assert (
        "3 trials will be passed over"
        in prepare_run(lab, RunRequest("P01", resume=True)).warnings[0]
    )
    assert shown(run_session(lab, resume=True)[1]) == []
    assert list(load_session(folder).trials["skipped"]) == [False, True, True, True]


def test_an_exclusion_made_in_the_blank_holds_for_the_very_next_picture(lab):
    folder, events = run_session(
        lab, meanwhile=lambda: update_participant(lab, "P01", None, SUBJECTS)
    )
    assert shown(events) == []
    assert load_session(folder).trials["excluded"].all()


def test_a_real_run_follows_an_exclusion_and_stops_at_a_withdrawal(study):
    from labapp.workflows.run_session import start_run

    run = start_run(prepare_run(study, RunRequest("P01", "iaps", "simulated", speed=20)))
    planned = run.briefing.record.plan.trials
    run.pause()
    run.begin()
    wait_until(lambda: run.status.paused and run.events[-1]["event"] == "display")
    update_participant(study, "P01", None, [planned[0].stimulus])
    run.go_on()
    wait_until(lambda: run.status.trials_done >= 2)
    withdraw_participant(study, "P01")
    assert run.wait(timeout_s=90)
    back_out(run)
    assert shown(run.events)[0] == planned[1].stimulus
    assert "has withdrawn" in run_outcome(run).problem


@pytest.mark.parametrize(
    ("original", "copy"),
    [
        ("sessions/P01/iaps-01", "sessions/P01/iaps-01 (conflicted copy)"),
        ("sessions/P01/iaps-01", "sessions/P01/iaps-02"),
        ("sessions/P01", "sessions/P01 (1)"),
        ("sessions/P01/iaps-01/recording.xdf", "sessions/P01/iaps-01/recording-LAPTOP.xdf"),
        ("sessions/P01/iaps-01/session.json", "sessions/P01/iaps-01/session (1).json"),
        ("protocols/iaps.toml", "protocols/iaps (conflicted copy).toml"),
    ],
)
def test_neither_a_conflict_copy_nor_renaming_the_study_blocks_a_resume(lab, original, copy):
    run_session(lab, trials=1)
    duplicate = shutil.copytree if (lab.root / original).is_dir() else shutil.copyfile
    duplicate(lab.root / original, lab.root / copy)
    renamed = Study(lab.root.rename(lab.root.with_name("renamed")))
    run_session(renamed, trials=1, resume=True)
    session = load_session(run_session(renamed, resume=True)[0])
    assert (session.state, len(session.trials), session.warnings) == ("complete", 4, [])
    assert [part.file for part in session.record.parts][1:] == [
        "recording-02.xdf",
        "recording-03.xdf",
    ]
