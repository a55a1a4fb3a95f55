import json
import shutil
import subprocess
import sys
import tracemalloc
from datetime import date
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

import labapp
from labapp.errors import Cancelled, LabappError
from labapp.files import sha256_of
from labapp.formats.streams import ChannelInfo, StreamInfo
from labapp.store.admission import participant_history
from labapp.store.after_recording import settle_session, update_record, void_session
from labapp.store.cache import cached_for_session
from labapp.store.corrections import Correction, add_correction, read_corrections, undo_correction
from labapp.store.finished_session import write_session
from labapp.store.listing import list_sessions, next_session_number
from labapp.store.record import SessionRecord
from labapp.store.session_writer import SessionWriter
from labapp.store.signal import Signal
from labapp.study.participants import Participant, save_participant
from labapp.study.planning import make_plan
from labapp.study.protocol import load_protocol
from labapp.study.stimuli.stand_ins import stand_in_manifest

ECG = StreamInfo("amp", 1000, (ChannelInfo("ECG", "ecg", "mV"),))
SLOW = StreamInfo("slow", 125, (ChannelInfo("EDA", "sc", "µS"),), "float32")


def record(study, participant="P01", session=1, rehearsal=True):
    protocol = load_protocol(study, "iaps")
    return SessionRecord(
        participant=study.participant_code(participant),
        protocol_name="iaps",
        session=session,
        rehearsal=rehearsal,
        source="test",
        protocol=protocol,
        plan=make_plan(protocol, stand_in_manifest(protocol), 1, seed=1, trial_count=8),
    )


def deliver(writer, stream, samples, start_s, rate_hz, chunk=50):
    for first in range(0, len(samples), chunk):
        block = samples[first : first + chunk, None]
        writer.write_samples(stream, block, start_s + (first + len(block) - 1) / rate_hz)


def show(writer, trial, onset_s, finished=True):
    writer.write_event(onset_s, {"event": "onset", "trial": trial})
    if finished:
        writer.write_event(
            onset_s + 2, {"event": "offset", "trial": trial, "late_frames": trial - 1}
        )
        writer.write_event(
            onset_s + 3, {"event": "rating", "trial": trial, "valence_self": "negative"}
        )
        writer.write_event(onset_s + 3, {"event": "end", "trial": trial})


def interrupted(study):
    """One finished trial, and a second whose picture was on the screen."""
    writer = SessionWriter.start(study, record(study))
    deliver(writer, writer.add_stream(ECG), np.arange(10_000.0), 500, 1000)
    show(writer, 1, 501)
    show(writer, 2, 508, finished=False)
    writer.sync()
    assert list_sessions(study)[0].state == "running"
    writer.release()
    return writer.folder


# Guards against https://github.com/xdf-modules/pyxdf/issues/80
def test_onsets_land_on_their_samples_despite_drift_a_gap_and_a_second_rate(study):
    rate_hz, delay_s = 1000.1, 0.02
    writer = SessionWriter.start(study, record(study), delay_s)
    fast, slow = writer.add_stream(ECG), writer.add_stream(SLOW)
    ramp = np.arange(120_000.0)
    deliver(writer, slow, 100 + np.arange(15_000) / 125, 100, 125)
    deliver(writer, fast, ramp[:40_000], 100.4, rate_hz)
    writer.write_gap(fast, 141)
    deliver(writer, fast, ramp[40_300:], 100.4 + 40_300 / rate_hz, rate_hz)
    for trial, index in enumerate([5_000, 39_000, 110_000], 1):
        show(writer, trial, 100.4 + index / rate_hz - delay_s)
    writer.finish("complete")

    session = labapp.load_session(writer.folder)
    ecg, skin = session.signals["ecg"], session.signals["sc"]
    assert ecg.rate == pytest.approx(rate_hz, abs=1e-4)
    assert [ecg.samples[round(t * ecg.rate)] for t in session.trials["onset_s"]] == [
        5_000,
        39_000,
        110_000,
    ]
    at_onset = skin.samples[round(session.trials["onset_s"][2] * skin.rate)]
    assert at_onset == pytest.approx(100.4 + 110_000 / rate_hz, abs=1 / 125)
    assert np.isnan(ecg.samples).sum() == 400 + 300
    timing = json.loads((writer.folder / "session.json").read_text("utf-8"))["timing"]
    assert timing["trials_with_gaps"] == [2]
    assert timing["late_frames_by_trial"] == {"2": 1, "3": 2}
    assert timing["signals"]["ecg"]["nominal_rate_hz"] == 1000
    table = pd.read_csv(writer.folder / "events.tsv", sep="\t")
    np.testing.assert_allclose(table["onset_s"], session.trials["onset_s"])


def test_an_abandoned_session_is_interrupted_and_keeps_its_finished_trials(study):
    folder = interrupted(study)
    session = labapp.load_session(folder)
    assert session.state == list_sessions(study)[0].state == "interrupted"
    assert session.trials["valence_self"].tolist() == ["negative"]
    assert "10.0 s and 1 trials" in session.warnings[0]
    assert pd.read_csv(folder / "events.tsv", sep="\t")["trial"].tolist() == [1]
    settle_session(folder)
    assert pd.read_csv(folder / "events.tsv", sep="\t")["onset_s"].tolist() == [1.0]


def test_a_resume_follows_a_short_gap_on_another_clock_and_marks_the_seen_picture(study):
    folder = interrupted(study)
    first_checksum = sha256_of(folder / "recording.xdf")
    writer = SessionWriter.resume(folder)
    deliver(writer, writer.add_stream(ECG), 20_000 + np.arange(10_000.0), 7, 1000)
    show(writer, 2, 8)
    show(writer, 3, 12)
    session = writer.finish("stopped")

    ecg = session.signals["ecg"]
    assert [ecg.samples[round(t * ecg.rate)] for t in session.trials["onset_s"]] == [
        1000,
        21_000,
        25_000,
    ]
    assert session.trials["seen_before"].tolist() == [False, True, False]
    assert ecg.gaps_s() == [(10, 12)]
    assert [part.start_s for part in session.record.parts] == [0, 12]
    assert sha256_of(folder / "recording.xdf") == first_checksum


def test_streams_with_no_sample_or_one_do_not_stop_the_others(study):
    writer = SessionWriter.start(study, record(study))
    writer.add_stream(SLOW)
    writer.write_samples(writer.add_stream(ECG), np.ones((1, 1)), 3.0)
    session = writer.finish("stopped")
    assert session.signals["ecg"].samples.tolist() == [1]
    assert session.warnings == ["The stream slow holds no samples."]


# Guards against https://github.com/labstreaminglayer/App-LabRecorder/issues/107
def test_a_session_that_does_not_read_back_is_not_called_saved(study):
    writer = SessionWriter.start(study, record(study))
    deliver(writer, writer.add_stream(ECG), np.arange(500.0), 0, 1000)
    writer.sync()
    with (writer.folder / "recording.xdf").open("r+b") as file:
        file.seek(-30, 2)
        file.write(b"\x55")
    with pytest.raises(LabappError, match="does not read back"):
        writer.finish("complete")
    assert list_sessions(study)[0].state == "interrupted"


# Guards against https://github.com/xdf-modules/pyxdf/issues/83
def test_a_complete_session_whose_file_was_cut_is_no_longer_complete(study):
    writer = SessionWriter.start(study, record(study))
    show(writer, 1, 1)
    writer.flush()
    size = (writer.folder / "recording.xdf").stat().st_size
    show(writer, 2, 9)
    writer.finish("complete")
    with (writer.folder / "recording.xdf").open("r+b") as file:
        file.truncate(size + 9)
    session = labapp.load_session(writer.folder)
    assert (session.state, len(session.trials)) == ("interrupted", 1)


# Guards against https://github.com/psychopy/psychopy/pull/6916
def test_a_session_is_never_overwritten_nor_run_twice_at_once(study):
    writer = SessionWriter.start(study, record(study))
    with pytest.raises(LabappError, match="running already"):
        SessionWriter.start(study, record(study, "p01", session=2))
    writer.finish("complete")
    with pytest.raises(LabappError, match="never overwritten"):
        SessionWriter.start(study, record(study, "p01"))
    assert study.participant_codes() == ["P01"]


def test_rehearsals_and_withdrawn_participants_are_kept_apart(study):
    write_session(study, record(study), {}, [])
    with pytest.raises(LabappError, match="never mixed"):
        write_session(study, record(study, session=2, rehearsal=False), {}, [])
    save_participant(study, Participant(code="P01", withdrawn_on=date(2026, 5, 1)))
    with pytest.raises(LabappError, match="withdrew"):
        write_session(study, record(study, session=2), {}, [])


def test_a_cancelled_write_leaves_nothing(study):
    def cancel(step, share_done):
        if share_done > 0:
            raise Cancelled

    with pytest.raises(Cancelled):
        write_session(study, record(study), {"ecg": Signal(np.ones(400_000), 1000)}, [], cancel)
    assert list(study.sessions.iterdir()) == []


def test_a_voided_session_stays_on_disk_and_frees_its_number(study):
    folder = interrupted(study)
    shown = {trial.stimulus for trial in record(study).plan.trials[:2]}
    with pytest.raises(LabappError, match="reason"):
        void_session(folder, " ")
    voided = void_session(folder, "Lead came off")
    assert len(labapp.load_session(voided).trials) == 1
    assert next_session_number(study, "P01", "iaps") == 1
    history = participant_history(study, "P01")
    assert {name for name in history.seen_in_voided if "practice" not in name} == shown
    assert not history.seen


@pytest.mark.parametrize(
    ("text", "message"), [("{", "damaged"), ("[]", "damaged"), ('{"format_version": 99}', "newer")]
)
def test_an_unreadable_record_is_named_and_keeps_its_number(study, text, message):
    folder = write_session(study, record(study), {}, []).folder
    (folder / "session.json").write_text(text)
    assert message in list_sessions(study)[0].problem
    assert next_session_number(study, "P01", "iaps") == 2
    with pytest.raises(LabappError, match=message):
        labapp.load_session(folder)


def test_a_trial_that_ends_before_it_starts_has_no_duration(study):
    times_s = {"offset": 1, "onset": 3, "end": 4}
    events = [{"event": name, "trial": 1, "time_s": time_s} for name, time_s in times_s.items()]
    signals = {"ecg": Signal(np.zeros(5000), 1000, "mV", ("ECG",))}
    trial = write_session(study, record(study), signals, events).trials.iloc[0]
    assert np.isnan(trial["duration_s"]) and trial["gap"]


def test_a_cache_follows_corrections_and_is_not_trusted_in_a_copy(study, tmp_path):
    folder = write_session(study, record(study), {}, []).folder
    answers = iter(range(9))

    def look(where=folder):
        return cached_for_session(where, "answer", lambda: next(answers))

    assert [look(), look()] == [0, 0]
    correction = Correction(action="reject", role="sc", trial=3, reason="Moved")
    add_correction(folder, correction)
    assert [look(), look()] == [1, 1]
    assert look(shutil.copytree(folder, tmp_path / "copy")) == 2
    assert undo_correction(folder).reason == "Moved"
    assert read_corrections(folder) == []


def test_a_session_opens_whatever_the_rules_for_new_protocols_have_become(study):
    path = write_session(study, record(study), {}, []).folder / "session.json"
    assert labapp.load_session(path.parent).record.protocol == load_protocol(study, "iaps")
    stored = json.loads(path.read_bytes())
    protocol = stored["protocol"]
    protocol["design"] |= {"block_size": 7, "a_key_since_removed": 1}
    protocol["keys"]["stop"] = protocol["texts"]["consent"] = ""
    del protocol["quadrants"]
    path.write_text(json.dumps(stored), encoding="utf-8")
    update_record(path.parent, notes="rewritten")
    assert labapp.load_session(path.parent).record.protocol.design.block_size == 7

    for damaged in ({"timing": 5}, {"sessions": "some"}, {"kind": []}, {"design": {}}):
        path.write_text(json.dumps(stored | {"protocol": protocol | damaged}), encoding="utf-8")
        with pytest.raises(LabappError, match="damaged at protocol"):
            labapp.load_session(path.parent)


def test_a_folder_that_cannot_be_renamed_is_not_half_voided(study, monkeypatch):
    folder = interrupted(study)
    monkeypatch.setattr(type(folder), "rename", Mock(side_effect=PermissionError(13, "In use")))
    with pytest.raises(LabappError, match="Close its files"):
        void_session(folder, "Lead came off")
    assert next_session_number(study, "P01", "iaps") == 2


def test_eeg_that_starts_late_is_held_only_once(study):
    writer = SessionWriter.start(study, record(study))
    deliver(writer, writer.add_stream(ECG), np.zeros(1000), 500, 1000)
    channels = tuple(ChannelInfo(f"E{number}", "eeg", "µV") for number in range(64))
    cap = writer.add_stream(StreamInfo("cap", 1024, channels))
    for second in range(60):
        writer.write_samples(cap, np.full((1024, 64), float(second)), 502 + second - 1 / 1024)
    writer.finish("complete")
    tracemalloc.start()
    eeg = labapp.load_session(writer.folder).signals["eeg"]
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 1.3 * eeg.samples.nbytes
    np.testing.assert_array_equal(eeg.samples[5, 512::1024], [np.nan, *range(60)])


def test_resuming_loads_no_samples(study):
    writer = SessionWriter.start(study, record(study))
    samples = np.zeros(2_000_000)
    deliver(writer, writer.add_stream(ECG), samples, 500, 1000, chunk=2000)
    show(writer, 1, 501)
    writer.finish("stopped")
    tracemalloc.start()
    resumed = SessionWriter.resume(writer.folder)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    resumed.release()
    assert peak_bytes < 0.25 * samples.nbytes
    assert resumed.record.trials_done == 1


def test_a_listing_loads_neither_numpy_nor_pydantic():
    code = "import sys, labapp.store.listing; sys.exit(len({'numpy', 'pydantic'} & {*sys.modules}))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
