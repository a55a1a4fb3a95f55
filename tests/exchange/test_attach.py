"""Attaching a recording to a session that was run with the `external` source."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labapp.errors import LabappError
from labapp.exchange.matching import match_events
from labapp.exchange.options import ImportOptions
from labapp.files import sha256_of
from labapp.formats.streams import ChannelInfo, StreamInfo
from labapp.store.record import SessionRecord
from labapp.store.session import load_session
from labapp.store.session_writer import SessionWriter
from labapp.study.planning import make_plan
from labapp.study.protocol import load_protocol
from labapp.study.stimuli.stand_ins import stand_in_manifest
from labapp.workflows.export_bids import export_bids
from labapp.workflows.import_recording import import_recording
from labapp.workflows.review import Review
from testbed.inputs.foreign_files import AcqChannel, digital_lines, write_acq
from tests.bids_validator import validator_errors

RATE_HZ = 1000
FLIPS_S = np.cumsum(np.random.default_rng(0).uniform(41, 47, 80))
TRUE_S = 12.3456 + FLIPS_S * (1 + 120e-6)  # Trusting the nominal rate would be 0.4 s out.


def run_external(study, resume_at=None, temperature=None, probe_s=None, **fields):
    protocol = load_protocol(study, "iaps")
    plan = make_plan(protocol, stand_in_manifest(protocol), 1, seed=5)
    names = {"participant": "P01", "protocol_name": "iaps", "session": 1, "source": "external"}
    writer = SessionWriter.start(
        study, SessionRecord(**names | fields, rehearsal=False, protocol=protocol, plan=plan)
    )
    zero_s = 9000
    probe = {"probe": probe_s} if probe_s else {}
    times_s = {"onset": 0, **probe, "offset": 12, "rating": 13, "end": 13.5}
    fields_of = {"rating": {"valence_self": "positive"}, "probe": {"code": 255, "sound_file": "a"}}
    if temperature is not None:
        stream = writer.add_stream(StreamInfo("own", 100, (ChannelInfo("SKT", "temperature"),)))
        writer.write_samples(stream, temperature[:, None], 9000 + np.arange(len(temperature)) / 100)
    for trial, flip_s in zip(plan.trials, FLIPS_S, strict=True):
        if trial.trial == resume_at:
            writer, zero_s = SessionWriter.resume(writer.finish("stopped").folder), -500
        for name, after_s in times_s.items():
            own = fields_of.get(name, {})
            writer.write_event(
                zero_s + flip_s + after_s, {"event": name, "trial": trial.trial} | own
            )
    return writer.finish("complete")


def record(tmp_path, times_s, codes, bits=range(8), light=False, length_s=3600, markers=()):
    sent = np.zeros(length_s * RATE_HZ, np.int16)
    for time_s, code in zip(times_s, codes, strict=True):
        sent[int(np.ceil(time_s * RATE_HZ)) :][: 12_000 if light else 10] = code
    marks = (
        [AcqChannel("Photodiode", "V", (sent > 0) * 900, 2)] if light else digital_lines(sent, bits)
    )
    ecg = AcqChannel("ECG", "mV", np.ones(len(sent), np.int16), 1)
    return write_acq(tmp_path / "hour.acq", [ecg, *marks], RATE_HZ, markers)


def attach(study, path, **options):
    done = import_recording(study, path, "P01", ImportOptions(session=1, **options))
    return load_session(done.folder), " ".join(done.warnings)


def test_onsets_land_within_2_ms_after_an_hour(study, tmp_path):
    run = run_external(study)
    checksum = sha256_of(run.folder / "recording.xdf")
    sent_s = TRUE_S + np.random.default_rng(1).uniform(-0.001, 0.001, 80)
    sent_s[30] += 0.015
    kept = np.delete(np.arange(80), [0, 17, 18, 79])
    path = record(tmp_path, [2, *sent_s[kept]], [9, *run.trials["code"][kept]])
    with pytest.raises(LabappError, match="waiting for its recording"):
        import_recording(study, path, "P01")
    session, warnings = attach(study, path)
    assert np.abs(session.trials["onset_s"] - TRUE_S).max() < 0.0005
    assert "trials 1, 18, 19, 80" in warnings and "1 stray" in warnings
    assert session.record.provenance.drift_ppm == pytest.approx(120, abs=0.5)
    same = ["stimulus", "condition", "valence_self", "code"]
    assert session.trials[same].equals(run.trials[same])
    assert session.state == "complete"
    assert sha256_of(run.folder / "recording.xdf") == checksum
    with pytest.raises(LabappError, match="has its recording already"):
        attach(study, path)
    again, _ = attach(study, path, replace=True, units={"ecg": "uV"})
    assert np.abs(again.trials["onset_s"] - TRUE_S).max() < 0.0005


@pytest.mark.parametrize("wiring", [{"bits": range(4)}, {"bits": [0]}, {"light": True}])
def test_fewer_wires_or_a_photodiode_will_do(study, tmp_path, wiring):
    run = run_external(study)
    session, _ = attach(study, record(tmp_path, TRUE_S, run.trials["code"], **wiring))
    assert np.abs(session.trials["onset_s"] - TRUE_S).max() < 0.0005


@pytest.mark.parametrize("bits", [range(8), [0]])
def test_the_pulse_of_a_sound_is_no_onset_and_no_stray(study, tmp_path, bits):
    run = run_external(study, probe_s=4)
    codes = [*run.trials["code"], *[255] * 80]
    session, warnings = attach(study, record(tmp_path, [*TRUE_S, *TRUE_S + 4], codes, bits))
    assert np.abs(session.trials["onset_s"] - TRUE_S).max() < 0.0005
    assert np.allclose(session.events.query("event == 'probe'")["time_s"], TRUE_S + 4, atol=0.001)
    assert "stray" not in warnings


@pytest.mark.parametrize("light", [False, True])
def test_another_session_s_file_is_refused(study, tmp_path, light):
    run = run_external(study)
    other = np.random.default_rng(2)
    times_s = np.cumsum(other.uniform(41, 47, 80)) if light else TRUE_S
    before = {path: path.read_bytes() for path in run.folder.iterdir()}
    with pytest.raises(LabappError, match="is not the recording of P01's session 1"):
        attach(study, record(tmp_path, times_s, other.permutation(255)[:80] + 1, light=light))
    assert {path: path.read_bytes() for path in run.folder.iterdir()} == before


def test_a_resumed_run_and_a_paused_recording(study, tmp_path):
    run = run_external(study, resume_at=21)
    lost = (TRUE_S > 2000) & (TRUE_S < 2100)
    true_s = np.where(TRUE_S < 2000, TRUE_S, TRUE_S - 100)
    path = record(
        tmp_path, true_s[~lost], run.trials["code"][~lost], markers=[(2_000_000, "Segment 2")]
    )
    session, warnings = attach(study, path)
    assert np.abs(session.trials["onset_s"] - true_s)[~lost].max() < 0.001
    cut = (TRUE_S < 2000) & (TRUE_S + 12 > 2000)
    assert cut.any() and session.trials["gap"].tolist() == (lost | cut).tolist()
    assert session.trials["onset_s"].isna().tolist() == lost.tolist()
    assert "not in this recording" in warnings


def test_a_recording_that_stopped_early_keeps_every_rating(study, tmp_path):
    run = run_external(study)
    session, _ = attach(study, record(tmp_path, TRUE_S, run.trials["code"], length_s=600))
    assert session.trials["gap"].tolist() == (TRUE_S + 12 > 600).tolist()
    assert session.trials["valence_self"].count() == 80
    assert session.trials["onset_s"].isna().tolist() == (TRUE_S > 600).tolist()
    assert len(Review(session.folder).marks().trials) == (TRUE_S < 600).sum()
    export_bids(study, tmp_path / "bids")
    exported = pd.read_csv(next(tmp_path.glob("bids/**/*_events.tsv")), sep="\t")
    assert exported["onset"].isna().tolist() == (TRUE_S > 600).tolist()
    assert validator_errors(tmp_path / "bids") == []

    whole, _ = attach(study, record(tmp_path, TRUE_S, run.trials["code"]), replace=True)
    assert np.abs(whole.trials["onset_s"] - TRUE_S).max() < 0.0005


def test_a_named_set_up_keeps_the_signals_that_labapp_recorded_beside_it(study, tmp_path):
    rig = {"setup": {"sources": [{"kind": "lsl"}, {"kind": "external"}]}}
    clock_s = np.arange(356_000) / 100
    run = run_external(study, temperature=clock_s, source="booth", rig=rig)
    session, _ = attach(study, record(tmp_path, TRUE_S, run.trials["code"]))
    own = session.signals["temperature"]
    at_onsets = own.samples[(session.trials["onset_s"] * own.rate).round().astype(int)]
    assert at_onsets == pytest.approx(FLIPS_S, abs=0.011)
    assert "ecg" in session.signals


@given(st.integers(0, 10**6), st.floats(-1e-3, 1e-3), st.integers(12, 300), st.booleans())
def test_any_offset_and_drift_is_found_despite_lost_and_stray_marks(seed, drift, count, coded):
    draw = np.random.default_rng(seed)
    logged_s, codes = np.cumsum(draw.uniform(15, 25, count)), draw.integers(1, 5, count)
    true_s = draw.uniform(-1e4, 1e4) + logged_s * (1 + drift)
    kept = np.sort(draw.permutation(count)[count // 5 :])
    marks_s = np.append(true_s[kept], draw.choice(true_s, 3) + draw.uniform(1, 9, 3))
    order = np.argsort(marks_s)
    both = (codes, np.append(codes[kept], [1, 2, 3])[order]) if coded else None
    match = match_events(logged_s, marks_s[order], 0.03, both)
    assert match.logged.tolist() == kept.tolist()
    assert match.to_recording_s(logged_s) == pytest.approx(true_s, abs=1e-4)
    assert match.stands_out
