"""A run notices what goes wrong by itself, with no console, and saves everything all the same."""

import shutil
import sys
from datetime import timedelta

import numpy as np
import psutil
import pytest

from labapp import load_session
from labapp.errors import LabappError
from labapp.link.recent_signals import LiveSignals
from labapp.link.verdicts import CHECK_S
from labapp.run.preparation import RunRequest
from labapp.run.signal_check import read_signals
from labapp.store.record import now
from labapp.store.rescue import rescue_study
from labapp.study.folder import Study
from labapp.workflows.run_session import (
    attach_run,
    back_out,
    prepare_run,
    run_outcome,
    run_signal_check,
    start_run,
)
from testbed.standins.body import converter_counts, stored_values
from testbed.waiting import wait_until

ECG = stored_values(converter_counts(1000), np.arange(60_000))[:, :1]
moves_open_files = pytest.mark.skipif(sys.platform == "win32", reason="Windows moves no open file")


def test_the_command_alone_raises_an_alarm_and_holds_for_missing_values(study, command, device):
    amplifier = device(play=ECG)
    started = command("run", "P01", "--protocol", "quick")
    wait_until((study.logs / "sent.jsonl").exists)
    amplifier.play(np.full((10, 1), np.nan))
    assert any("ALARM: ECG: Samples are missing" in line for line in started.stdout)
    run = attach_run(study, "P01")
    wait_until(lambda: run.status.is_held)
    until_s, done = run.now() + 1.5, run.status.trials_done
    wait_until(lambda: run.now() > until_s)
    assert run.status.trials_done <= done + 1
    run.go_on()
    wait_until(lambda: run.status.trials_done > done + 2)
    assert run.status.alarms and not run.status.paused
    back_out(run)


def test_a_halved_rate_raises_an_alarm_and_holds(start, device):
    amplifier = device()
    run = start("lsl", autopilot=True)
    run.begin()
    amplifier.change_rate(500)
    wait_until(lambda: run.status.is_held)
    assert any("declares 1000 Hz but delivers" in alarm for alarm in run.status.alarms)


def test_a_reversed_ecg_passes_the_check_with_a_hint(start, device):
    device(play=-ECG)
    check = run_signal_check(start("lsl"))
    assert not check.failures and "wrong way round" in check.remarks[0]


def test_a_console_that_gets_no_samples_says_so_only_after_the_check(start):
    run = start()
    run.detach()
    run._thread.join()
    run.signals = LiveSignals()
    assert not read_signals(run).is_long_enough
    run.listening_since_s -= CHECK_S
    reading = read_signals(run)
    assert reading.is_long_enough and "No samples arrive" in reading.problems["ecg"][0]


def assert_whole(folder, trial_count):
    session = load_session(folder)
    assert (session.state, len(session.trials), session.warnings) == ("complete", trial_count, [])
    assert not session.trials["gap"].any()


@moves_open_files
@pytest.mark.parametrize("in_place", [False, True])
def test_a_raw_file_that_a_sync_program_replaced_is_written_again(start, in_place):
    run = start(trials=12)
    run.begin()
    wait_until(lambda: run.status.trials_done)
    raw = run.briefing.session_folder / "recording.xdf"
    stale = raw.read_bytes()
    wait_until(lambda: run.status.trials_done > 2)
    if not in_place:
        raw.unlink()
    raw.write_bytes(stale)
    wait_until(lambda: "moved or replaced" in "".join(run.status.alarms))
    assert run.wait(timeout_s=90)
    assert_whole(raw.parent, 12)


def move_to_another_disk(study, name):
    moved = Study(shutil.copytree(study.root, study.root.with_name(name), dirs_exist_ok=True))
    shutil.rmtree(study.root, ignore_errors=True)
    return moved


@moves_open_files
@pytest.mark.parametrize("comes_back", [False, True])
def test_a_run_whose_study_has_gone_holds_and_saves_it_all_elsewhere(study, start, comes_back):
    first = start(trials=20)
    first.begin()
    wait_until(lambda: first.status.trials_done)
    back_out(first)
    run = start(resume=True)
    run.begin()
    wait_until(lambda: run.status.trials_done > first.status.trials_done)
    moved = move_to_another_disk(study, "other disk")
    wait_until(lambda: run.status.is_held)
    assert str(rescue_study(moved.id).root) in run.status.alarms[0]
    if comes_back:
        moved = move_to_another_disk(moved, study.root.name)
    else:
        run.go_on()
    assert run.wait(timeout_s=90)
    outcome = run_outcome(run)
    assert (str(outcome.folder) in outcome.problem) != comes_back
    prepare_run(moved, RunRequest("P02", "quick", "simulated"))  # which takes it in
    assert_whole(moved.sessions / "P01" / "quick-01", 20)
    assert not rescue_study(moved.id).root.exists()


@moves_open_files
def test_a_rescued_run_still_says_what_ended_it(study, start):
    run = start()
    run.begin()
    wait_until(lambda: run.status.trials_done)
    move_to_another_disk(study, "other disk")
    wait_until(lambda: run.status.is_held)
    psutil.Process(run.briefing.presenter_pid).kill()
    assert run.wait(timeout_s=90)
    assert "folder had gone" in run.status.problem and "closed unexpectedly" in run.status.problem


def test_a_resume_refuses_swapped_channels(study, start, device):
    channels = [("left", "EMG", "mV"), ("right", "EMG", "mV")]
    wiring = 'channels = [{ input = 1, role = "cor" }, { input = 2, role = "zyg" }]'
    amplifier = device(channels=channels)
    study.rig_file.write_text(amplifier.rig_text(channels=wiring), encoding="utf-8")
    run = start("lsl", autopilot=True)
    run.begin()
    wait_until(lambda: run.status.trials_done)
    back_out(run)
    amplifier.close()
    device(channels=channels[::-1], name=amplifier.name)
    with pytest.raises(LabappError, match="Set the source back"):
        start("lsl", resume=True)


def test_after_a_crash_the_electrodes_stay_on_whatever_the_clock_did(study):
    prepared = prepare_run(study, RunRequest("P01", "quick", "simulated"))
    prepared.briefing.made_at = now() + timedelta(hours=1)  # as if set back during the check
    run = start_run(prepared)
    run.begin()
    wait_until(lambda: run.status.trials_done)
    psutil.Process(run.briefing.presenter_pid).kill()
    assert run.wait(timeout_s=90)
    assert run_outcome(run).headline.startswith("Keep the electrodes on")
