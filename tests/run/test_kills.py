"""Who notices each death, and what is left on disk."""

import signal
import sys
from contextlib import closing

import numpy as np
import pytest

from labapp import load_session
from labapp.files import sha256_of
from labapp.link.clock import RunClock
from labapp.link.run_folder import active_run_folder, active_run_folders
from labapp.store.listing import list_sessions
from labapp.store.raw_files import read_part
from labapp.workflows.run_session import attach_run
from testbed.standins.acqknowledge import AcqKnowledgeStandIn
from testbed.standins.presenter import (
    child_of,
    is_alive,
    sent_events,
    write_quick_protocol,
)
from testbed.waiting import wait_until

RUN = ("run", "P01", "--protocol", "quick", "--source", "simulated", "--autopilot", "--trials", 6)


@pytest.fixture
def folder(study):
    write_quick_protocol(study, trial_s=0.5)
    return study.session_folder("P01", "quick", 1)


def processes_in_trial(study, starter, trial):
    """Wait until that trial's onset is stored, and give the run's other two processes."""
    wait_until(lambda: active_run_folders(study))
    watcher = attach_run(study, "p01")
    wait_until(lambda: (watcher.status.trial or 0) >= trial)
    watcher.detach()
    return child_of(starter, "recorder"), child_of(starter, "presenter")


def sent_trials(study, name):
    return [event["trial"] for event in sent_events(study) if event["event"] == name]


def test_a_killed_presenter_leaves_a_session_that_resumes_in_order(study, command, folder):
    starter = command(*RUN)
    recorder, presenter = processes_in_trial(study, starter, 3)
    presenter.kill()
    output = starter.communicate()[0]
    assert starter.returncode == 1
    assert "Keep the electrodes on" in output and "Saved and read back" not in output
    assert "window closed unexpectedly" in output
    wait_until(lambda: not is_alive(recorder))
    first = load_session(folder)
    assert first.state == "interrupted"
    assert first.trials["trial"].tolist() == sent_trials(study, "end")
    unfinished = set(sent_trials(study, "onset")) - set(first.trials["trial"])
    checksum = sha256_of(folder / "recording.xdf")

    assert "complete, 6 of 6" in command("run", "p01", "--resume").communicate()[0]
    trials = load_session(folder).trials
    assert trials["stimulus"].tolist() == [trial.stimulus for trial in first.record.plan.trials]
    assert set(trials["trial"][trials["seen_before"]]) == unfinished
    assert sha256_of(folder / "recording.xdf") == checksum


# Guards against https://github.com/labstreaminglayer/pylsl/issues/88
def test_a_killed_recorder_is_restarted_and_every_event_is_stored_once(study, command, folder):
    starter = command(*RUN)
    recorder, _ = processes_in_trial(study, starter, 2)
    recorder.kill()
    assert "complete, 6 of 6" in starter.communicate()[0]

    session, sent = load_session(folder), sent_events(study)
    stored = session.events[session.events["event"].isin({event["event"] for event in sent})]
    assert stored["event"].tolist() == [event["event"] for event in sent]
    # The outage keeps its true length, so the trial that spans it keeps its duration.
    shifts_s = stored["time_s"] - np.array([event["time_s"] for event in sent])
    assert np.ptp(shifts_s) < 0.002
    ((start_s, end_s),) = session.signals["ecg"].gaps_s()
    onsets_s, durations_s = session.trials["onset_s"], session.trials["duration_s"]
    touched = (onsets_s < end_s) & (onsets_s + durations_s > start_s)
    assert session.trials["gap"].tolist() == touched.tolist()
    assert 1 <= touched.sum() <= 2  # The others waited.


def test_a_run_outlives_its_starter_and_saves_itself(study, command, folder, tmp_path):
    study.rig_file.write_text(f"backup = '{tmp_path}/copies'", encoding="utf-8")
    starter = command(*RUN)
    others = processes_in_trial(study, starter, 1)
    starter.kill()
    assert active_run_folder(study, "P01")
    wait_until(lambda: not any(map(is_alive, others)))
    record = load_session(folder).record
    assert (record.state, record.trials_done) == ("complete", 6)
    assert load_session(record.backup.folder).record == record


def test_a_recorder_that_dies_after_its_starter_is_restarted_by_the_presenter(
    study, command, folder
):
    starter = command(*RUN[:-1], 3)
    recorder, presenter = processes_in_trial(study, starter, 1)
    starter.kill()
    recorder.kill()
    wait_until(lambda: not (is_alive(presenter) or active_run_folders(study)))
    session = load_session(folder)
    assert (session.state, session.trials["trial"].tolist()) == ("complete", [1, 2, 3])
    assert not session.trials["seen_before"].any()


def test_a_restarted_recorder_takes_acqknowledge_over(study, command, folder):
    with closing(AcqKnowledgeStandIn()) as graph:
        study.rig_file.write_text(graph.rig_text(), encoding="utf-8")
        starter = command("run", "P01", "--protocol", "quick", "--autopilot", "--trials", 4)
        processes_in_trial(study, starter, 1)[0].kill()
        assert "complete, 4 of 4" in starter.communicate(timeout=90)[0]
    assert len(load_session(folder).signals["ecg"].gaps_s()) == 1


def test_a_recorder_left_in_the_check_ends_by_itself(study, start):
    run = start()
    run.detach()
    wait_until(lambda: run.run_folder.is_over)
    assert list_sessions(study) == []


def test_killing_everything_loses_no_finished_trial(study, command, folder):
    starter = command(*RUN)
    others = processes_in_trial(study, starter, 3)
    (run_folder,) = active_run_folders(study)
    killed_s = RunClock().now()
    for process in (starter, *others):
        process.kill()
    wait_until(lambda: not any(map(is_alive, others)))

    session = load_session(folder)
    assert session.state == list_sessions(study)[0].state == "interrupted"
    assert {1, 2} <= set(session.trials["trial"])
    ecg = read_part(folder, session.record, session.record.parts[0]).streams[1]
    assert killed_s - ecg.stamps_s[-1] < 2  # benchmarks/bench_kills.py measures this

    # Repeating a rehearsal keeps that session, completes its summary and makes the next.
    assert "quick-02 (complete" in command(*RUN[:-1], 1).communicate()[0]
    assert load_session(folder).record.read_back_at
    assert not run_folder.folder.exists()


@pytest.mark.skipif(sys.platform == "win32", reason="test_windows.py has Ctrl-C for Windows")
def test_ctrl_c_stops_and_saves(study, command, folder):
    starter = command(*RUN[:-1], 60)
    others = processes_in_trial(study, starter, 2)
    starter.send_signal(signal.SIGINT)
    output = starter.communicate()[0]
    assert starter.returncode == 130
    assert "Saved and read back" in output
    assert "Traceback" not in output
    assert load_session(folder).state == "stopped"
    wait_until(lambda: not any(map(is_alive, others)))
