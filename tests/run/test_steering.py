"""Whole runs, with a real recorder process, watched and steered through the handle."""

import json
import sys
from datetime import date, timedelta
from multiprocessing import AuthenticationError, connection
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import psutil
import pytest
import pyxdf

from labapp import load_session
from labapp.errors import Cancelled, LabappError
from labapp.files import sha256_of
from labapp.link.messages import Watch
from labapp.link.run_folder import active_run_folders
from labapp.store.listing import list_sessions
from labapp.store.record_parts import SignalCheckRecord
from labapp.workflows.run_session import (
    attach_run,
    back_out,
    run_outcome,
    run_signal_check,
    watch_run,
)
from testbed.standins.presenter import child_of, sent_events, write_quick_protocol
from testbed.waiting import wait_until


def names(run):
    return [event["event"] for event in run.events]


# Guards against https://github.com/xdf-modules/pyxdf/issues/34
def test_a_run_is_saved_read_back_and_backed_up(study, start, tmp_path, caplog):
    study.rig_file.write_text(f"backup = '{tmp_path / 'copies'}'", encoding="utf-8")
    run = start(trials=3)
    run.begin({"sleep_h": 7.5}, "left cheek", SignalCheckRecord(passed=True))
    assert run.wait(timeout_s=90)

    outcome = run_outcome(run)
    assert (outcome.state, outcome.is_saved, outcome.problem) == ("complete", True, "")
    assert outcome.next_date == date.today() + timedelta(days=7)
    record = outcome.record
    assert (record.covariates, record.notes) == ({"sleep_h": 7.5}, "left cheek")
    assert record.signal_check.passed
    assert run.status.last_rating["trial"] == 3
    raw = outcome.folder / "recording.xdf"
    assert sha256_of(Path(record.backup.folder) / raw.name) == sha256_of(raw)

    # The first marker is there, and all come back unchanged from an independent reader.
    streams, _ = pyxdf.load_xdf(raw)
    assert not caplog.text
    (markers,) = (each for each in streams if each["info"]["type"] == ["Markers"])
    stored = [
        json.loads(text) | {"time_s": time_s}
        for (text,), time_s in zip(markers["time_series"], markers["time_stamps"], strict=True)
    ]
    assert float(markers["info"]["nominal_srate"][0]) == 0
    assert [event for event in stored if "alarm" not in event["event"]] == sent_events(study)
    assert not load_session(outcome.folder).trials["gap"].any()
    assert active_run_folders(study) == []
    wait_until(lambda: not run.run_folder.folder.exists())


def test_a_disk_too_small_for_the_sources_rate_is_refused(study, start, device):
    """The free space is the real one, so the session is made to need more."""
    write_quick_protocol(study, trial_s=3600)
    channels = [(f"E{number}", "EEG", "uV") for number in range(128)]
    amplifier = device(channels=channels, rate_hz=10_000, true_rate_hz=100)
    study.rig_file.write_text(amplifier.rig_text(channels='role = "eeg"'), encoding="utf-8")
    with pytest.raises(LabappError, match=r"a session needs 11,\d{3},\d{3} MB"):
        start("lsl", autopilot=True)
    assert list_sessions(study) == []


def test_backing_out_of_the_check_leaves_nothing_and_a_second_run_is_refused(study, start):
    run = start()
    wait_until(lambda: run.signals.recent("ecg", 1))
    with pytest.raises(LabappError, match="running already"):
        start()
    # Two that were prepared at the same moment are told apart by the recorder.
    twin = type(run).start(run.briefing)
    assert twin.wait(timeout_s=90)
    assert "running already" in twin.status.problem

    back_out(run)
    assert run_outcome(run).record is None
    assert study.participant_codes() == []


def test_pause_skip_mark_and_stop(study, start):
    write_quick_protocol(study, trial_s=600)
    run = start(trials=6)
    run.begin()
    wait_until(lambda: run.status.trial == 1)
    run.mark('=cough\t"loud"')
    run.pause()
    wait_until(lambda: run.status.paused)
    run.skip()
    wait_until(lambda: run.status.trials_done == 1)
    paused_s = run.now()
    wait_until(lambda: run.signals.recent("ecg", 1).end_s > paused_s + 0.5)
    assert run.status.trial == 1
    run.go_on()
    wait_until(lambda: run.status.trial == 2)
    back_out(run)

    session = load_session(run_outcome(run).folder)
    assert session.state == "stopped"
    assert session.trials["skipped"].tolist() == [True]
    marks = session.events[session.events["event"] == "mark"]
    assert marks["label"].tolist() == ['=cough\t"loud"']
    assert [name for name in names(run) if name in ("pause", "go_on", "stop")] == [
        "pause",
        "go_on",
        "stop",
    ]


def test_nothing_listens_on_the_network_and_the_link_needs_its_key(start):
    run = start()
    run.begin()
    wait_until(lambda: run.status.trial)
    for name in ("recorder", "presenter"):
        child = child_of(psutil.Process(), name)
        assert child.net_connections("inet") == []
    with pytest.raises(AuthenticationError):
        connection.Client(run.run_folder.address, authkey=b"another run's key")
    if sys.platform != "win32":
        assert run.run_folder.folder.stat().st_mode & 0o077 == 0


# Guards against https://github.com/CAMBI-tech/BciPy/pull/308
def test_a_frozen_console_costs_no_sample(start, device):
    """Its unread answers fill the socket, so the recorder's reply to it blocks."""
    device(channels=[("ECG", "ECG", "mV")], rate_hz=20_000)
    run = start("lsl", autopilot=True, trials=9)
    wait_until(lambda: run.signals.recent("ecg", 1))
    with connection.Client(run.run_folder.address, authkey=run.run_folder.read_key()) as frozen:
        run.begin()
        for _ in range(60):
            frozen.send(Watch(next_piece=0))
        wait_until(lambda: run.status.trials_done == 9)
    assert run.wait(timeout_s=90)
    ramp = load_session(run_outcome(run).folder).signals["ecg"].samples
    assert set(np.diff(ramp[np.isfinite(ramp)])) == {1}
    assert len(ramp) > 2 * 20_000


# Guards against https://github.com/CAMBI-tech/BciPy/pull/308
def test_a_pause_longer_than_any_buffer_costs_no_sample(study, start):
    ramp = study.root / "ramp.csv"
    rows = (f"{10 * number},{number}" for number in range(1000))
    ramp.write_text("\n".join(["time_ms,ECG", *rows]), encoding="utf-8")
    run = start(f"replay:{ramp}", speed=200, trials=3)
    assert 0 <= run.now() - run.briefing.clock_origin_s < 200 * 120  # The run's time starts at 0.
    run.pause()
    run.begin()
    wait_until(lambda: run.status.paused and "display" in names(run))
    until_s = run.now() + 400  # An LSL inlet holds 360 s.
    wait_until(lambda: run.now() > until_s)
    run.go_on()
    assert run.wait(timeout_s=90)
    samples = load_session(run_outcome(run).folder).signals["ecg"].samples
    assert len(samples) > 40_000
    assert set(np.diff(samples) % 1000) == {1}


def test_an_error_in_the_watcher_leaves_the_run_going_and_a_cancel_stops_it(study, start):
    run = start()
    run.begin()
    with pytest.raises(BrokenPipeError):
        watch_run(run, Mock(side_effect=BrokenPipeError))
    again = attach_run(study, "P01")
    wait_until(lambda: again.status.trials_done > 2)
    with pytest.raises(Cancelled):
        watch_run(again, Mock(side_effect=Cancelled))
    assert run_outcome(again).state == "stopped"


# Guards against https://github.com/labstreaminglayer/pylsl/issues/88
def test_a_silent_source_raises_an_alarm_holds_the_run_and_leaves_a_gap(study, start, device):
    write_quick_protocol(study, trial_s=2.5)
    amplifier = device()
    run = start("lsl", autopilot=True, trials=2)
    run.begin()
    wait_until(lambda: run.status.trial == 1)
    amplifier.close()
    wait_until(lambda: run.status.alarms and run.status.trials_done == 1)
    back_s = run.now() + 0.5
    wait_until(lambda: run.now() > back_s)
    device(name=amplifier.name)
    assert run.wait(timeout_s=90)

    session = load_session(run_outcome(run).folder)
    assert session.state == "complete"
    assert session.trials["gap"].tolist() == [True, False]
    start_s, end_s = max(session.signals["ecg"].gaps_s(), key=lambda gap: gap[1] - gap[0])
    assert start_s < session.trials["onset_s"][0] + 2.5 < end_s <= session.trials["onset_s"][1]
    assert {"alarm", "alarm_over"} <= set(session.events["event"])


# Guards against https://github.com/labstreaminglayer/App-LabRecorder/issues/77
def test_streams_of_no_sample_or_one_hold_nothing_up_and_markers_are_kept(study, start, device):
    from labapp.link.lsl_config import load_lsl

    lsl, name = load_lsl(), device().name
    outlets = [
        lsl.StreamOutlet(lsl.StreamInfo(f"{name} empty", "EEG", 1, 100, "float32", "")),
        lsl.StreamOutlet(lsl.StreamInfo(f"{name} notes", "Markers", 1, 0, "string", "")),
        lsl.StreamOutlet(lsl.StreamInfo(f"{name} single", "EEG", 1, 0.01, "float32", "")),
    ]
    with study.rig_file.open("a", encoding="utf-8") as rig:
        for suffix in ("empty", "notes", "single"):
            rig.write(f'[[setups.streams.sources]]\nkind = "lsl"\nstream = "{name} {suffix}"\n')
    run = start("lsl", autopilot=True)
    run.begin()
    wait_until(lambda: run.status.trial)
    outlets[1].push_sample(["door slammed"])
    outlets[2].push_sample([7])
    done = run.status.trials_done
    wait_until(lambda: run.status.trials_done > done + 2)
    back_out(run)

    session = load_session(run_outcome(run).folder)
    assert f"The stream {name} empty holds no samples." in session.warnings
    assert session.signals["ecg"].duration_s > 0.5
    streams, _ = pyxdf.load_xdf(session.folder / "recording.xdf")
    (single,) = (each for each in streams if each["info"]["name"] == [f"{name} single"])
    assert single["time_series"].tolist() == [[7]]
    marker = session.events[session.events["event"] == "marker"].iloc[0]
    assert marker["label"] == "door slammed"
    assert 0 < marker["time_s"] < session.signals["ecg"].duration_s


@pytest.mark.skipif(sys.platform != "linux", reason="limits a running process's file size")
def test_a_full_disk_pauses_the_run_and_loses_nothing(study, start, device):
    device()
    run = start("lsl", autopilot=True, trials=12)
    run.begin()
    wait_until(lambda: run.status.trials_done)
    recorder = child_of(psutil.Process(), "recorder")
    unlimited = recorder.rlimit(psutil.RLIMIT_FSIZE)
    size = (run.briefing.session_folder / "recording.xdf").stat().st_size
    recorder.rlimit(psutil.RLIMIT_FSIZE, (size + 777, unlimited[1]))
    wait_until(lambda: any("cannot be written" in alarm for alarm in run.status.alarms))
    full_s = run.now()
    wait_until(lambda: run.now() > full_s + 2)
    assert max(e["time_s"] for e in sent_events(study) if e["event"] == "onset") < full_s + 1
    recorder.rlimit(psutil.RLIMIT_FSIZE, unlimited)
    assert run.wait(timeout_s=90)

    session = load_session(run_outcome(run).folder)
    assert (session.state, len(session.trials)) == ("complete", 12)
    assert (session.events["event"] == "end").sum() == 12
    ramp = session.signals["ecg"].samples
    assert set(np.diff(ramp[np.isfinite(ramp)])) == {1}


# Guards against https://github.com/xdf-modules/pyxdf/issues/34
def test_a_source_that_delivers_half_its_rate_is_stopped_at_the_check(start, device):
    device(rate_hz=1000, true_rate_hz=500)
    run = start("lsl", autopilot=True)
    with pytest.raises(LabappError, match=r"declares 1000 Hz but delivers (49|50|51)0 Hz"):
        run_signal_check(run).for_record()


# Guards against https://github.com/labstreaminglayer/pylsl/issues/23
def test_foreign_time_stamps_are_refused_before_a_session_is_made(study, start, device):
    device(clock_shift_s=1.8e9)
    with pytest.raises(LabappError, match=r"\+1,800,000,000 s|\+1,799,999,999 s"):
        start("lsl")
    assert list_sessions(study) == []


def test_a_failed_check_stops_a_real_session_unless_a_reason_is_stored(study, command, device):
    device(play=np.zeros((10, 1)))
    options = ("--protocol", "quick", "--trials", 1)
    refused = command("run", "P01", *options)
    overridden = command("run", "P02", *options, "--override", "no leads")
    assert "ECG: The signal hardly moves" in refused.communicate()[0]
    assert refused.returncode == 1
    assert "Usable trials of 1: ecg" in overridden.communicate()[0]
    (entry,) = list_sessions(study)
    record = load_session(entry.folder).record
    assert record.participant == "P02"
    assert not record.rehearsal
    assert (record.signal_check.passed, record.signal_check.override_reason) == (
        False,
        "no leads",
    )


def test_signals_are_published_on_request_and_a_resume_needs_the_same_rate(study, start, device):
    from labapp.link.lsl_config import load_lsl

    amplifier = device()
    study.rig_file.write_text(f"publish_lsl = true\n{amplifier.rig_text()}", encoding="utf-8")
    run = start("lsl", autopilot=True)
    run.begin()
    (published,) = load_lsl().resolve_byprop("name", f"labapp {amplifier.name}", timeout=60)
    assert load_lsl().StreamInlet(published).pull_sample(timeout=60)[0][0] > 0
    wait_until(lambda: run.status.trials_done)
    back_out(run)

    study.rig_file.write_text(device(rate_hz=500).rig_text(), encoding="utf-8")
    with pytest.raises(LabappError, match=r"has ECG from .*1000 Hz.* now gives .*500 Hz"):
        start("lsl", resume=True)
    assert load_session(run.briefing.session_folder).state == "stopped"


def test_a_frozen_window_raises_an_alarm_and_can_be_stopped(study, start):
    write_quick_protocol(study, trial_s=60)
    run = start(trials=2)
    run.begin()
    wait_until(lambda: "onset" in names(run))
    wait_until(lambda: run.now() > run.events[-1]["time_s"] + 1)
    child_of(psutil.Process(), "presenter").suspend()
    wait_until(lambda: any("does not respond" in alarm for alarm in run.status.alarms))
    back_out(run)
    assert run_outcome(run).is_saved
