import json
from datetime import date
from pathlib import Path

import mne
import numpy as np
import pandas as pd
import pytest

import labapp
from labapp.errors import Cancelled, LabappError
from labapp.exchange.bids.dataset import Include
from labapp.exchange.options import ImportOptions
from labapp.formats.streams import ChannelInfo, StreamInfo
from labapp.store.after_recording import update_record
from labapp.store.corrections import Correction, add_correction
from labapp.store.record import SessionRecord, read_record, write_record
from labapp.store.session import load_session
from labapp.store.session_writer import SessionWriter
from labapp.study.folder import Study
from labapp.study.participants import Participant, save_participant
from labapp.study.protocol import load_protocol
from labapp.workflows.export_bids import export_bids
from labapp.workflows.import_patterns import match_files
from labapp.workflows.import_recording import import_recording
from labapp.workflows.import_study import import_study
from labapp.workflows.people import set_fields
from labapp.workflows.simulate import simulate
from tests.bids_validator import validator_errors

PROTOCOLS = ("iaps-mixed", "scenes", "recall")


def edit(folder, **changes):
    write_record(folder, read_record(folder).model_copy(update=changes))


def all_text(folder):
    plain = (path for path in folder.rglob("*") if path.suffix in (".json", ".tsv", ".vhdr"))
    return "".join(path.read_text(encoding="utf-8") for path in plain)


def test_every_protocol_and_real_imports_pass_the_validator(cli, study, shared, tmp_path):
    for protocol in ("iaps", "scenes", "recall"):
        (folder,) = simulate(study, "sim-1", protocol, sessions=1, trials=2)
    for number, name in enumerate(
        ["acq/bioread_physio-3.8.1.acq", "acq/bioread_r42_test.acq", "xdf/minimal.xdf"]
    ):
        import_recording(study, shared / "files" / name, f"P{number}", ImportOptions(window_s=12))
    add_correction(folder, Correction(action="reject", role="sc", trial=2, reason="sneezed"))
    out = tmp_path / "shared däta"
    cli("export", "bids", out, "--include-rehearsals")
    assert validator_errors(out) == []

    for role, signal in load_session(study.sessions / "P0/iaps-01").signals.items():
        stem = out / f"sub-P0/ses-01/beh/sub-P0_ses-01_task-iaps_recording-{role}_physio"
        assert (
            json.loads(stem.with_suffix(".json").read_bytes())["SamplingFrequency"] == signal.rate
        )
        written = pd.read_csv(stem.with_suffix(".tsv.gz"), sep="\t", header=None)
        np.testing.assert_array_equal(written[0].astype(signal.samples.dtype), signal.samples)

    recall, stem = load_session(folder), out / "sub-sim1/ses-01/eeg/sub-sim1_ses-01_task-recall"
    raw = mne.io.read_raw_brainvision(f"{stem}_eeg.vhdr", verbose="error")
    eeg = recall.signals["eeg"]
    assert (raw.info["sfreq"], tuple(raw.ch_names)) == (pytest.approx(eeg.rate), eeg.channel_names)
    np.testing.assert_allclose(raw.get_data(stop=999) * 1e6, eeg.samples[:, :999], rtol=1e-6)
    events = pd.read_csv(f"{stem}_events.tsv", sep="\t")
    assert events["onset"].tolist() == recall.trials["onset_s"].tolist()
    assert events["trial_type"].tolist() == recall.trials["condition"].tolist()
    assert events["rejected"].fillna("").tolist() == ["", "sc"]
    assert "sneezed" not in all_text(out)


def test_what_is_private_stays_out_unless_asked(study, shared, tmp_path):
    path = shared / "files/acq/bioread_small-unicode-4.4.0.acq"
    options = ImportOptions(window_s=12)
    kept, voided, _ = (
        import_recording(study, path, code, options).folder for code in ("A", "B", "C")
    )
    edit(kept, notes="has a cold")
    edit(voided, void_reason="wrong person")
    save_participant(study, Participant(code="C", withdrawn_on=date(2020, 1, 1)))
    (rehearsed,) = simulate(study, "D", sessions=1, trials=2)
    picture = tmp_path / "licensed.jpg"
    picture.write_bytes(b"pixels")
    plan = read_record(rehearsed).plan
    trials = tuple(trial.model_copy(update={"file": str(picture)}) for trial in plan.trials)
    edit(rehearsed, plan=plan.model_copy(update={"trials": trials}))
    day = str(read_record(kept).started_at.date())

    plain = export_bids(study, tmp_path / "plain")
    assert [each.name for each in plain.folder.iterdir() if each.is_dir()] == ["sub-A"]
    assert not any(secret in all_text(plain.folder) for secret in ("cold", day, path.stem))
    assert next(plain.folder.rglob("*.gz")).read_bytes()[3:8] == bytes(5)  # no name, no date
    assert "1 voided" in plain.warnings[0] and "withdrew" in plain.warnings[0]

    (tmp_path / "full").mkdir()
    full = export_bids(study, tmp_path / "full", Include(True, True, True, True)).folder
    assert sorted(each.name for each in full.iterdir() if each.is_dir()) == [
        "stimuli",
        "sub-A",
        "sub-D",
    ]
    assert "cold" in all_text(full) and day in all_text(full)
    assert validator_errors(full) == []


def test_the_time_of_an_import_is_not_exported_as_that_of_the_session(study, tmp_path):
    (folder,) = simulate(study, "A", sessions=1, trials=1)
    edit(folder, origin="imported")  # Its record does not say whether the file had a date.
    exported = export_bids(study, tmp_path / "out", Include(rehearsals=True, dates=True))
    assert "TaskName" in all_text(exported.folder)
    assert "SessionStart" not in all_text(exported.folder)


def test_refusals_and_cancelling_write_nothing(study, tmp_path):
    def cancel(step, share_done):
        if share_done > 0:
            raise Cancelled

    simulate(study, "S-1", sessions=2, trials=1)
    out, everyone = tmp_path / "out" / "bids", Include(rehearsals=True)
    with pytest.raises(LabappError, match="--include-rehearsals"):
        export_bids(study, out)
    with pytest.raises(LabappError, match="not empty"):
        export_bids(study, study.root, everyone)
    with pytest.raises(Cancelled):
        export_bids(study, out, everyone, cancel)
    simulate(study, "S_1", sessions=1, trials=1)
    with pytest.raises(LabappError, match="would both be S1"):
        export_bids(study, out, everyone)
    assert not list(out.parent.iterdir())


def test_an_export_imports_again_to_the_same_features(study, tmp_path):
    folders = [simulate(study, "S1", name, sessions=1, trials=3)[0] for name in PROTOCOLS]
    add_correction(folders[0], Correction(action="reject", role="sc", trial=2, reason="sneezed"))
    onset_s = load_session(folders[0]).trials["onset_s"][0]
    add_correction(folders[0], Correction(action="add_beat", time_s=onset_s + 3, reason="missed"))
    out = export_bids(study, tmp_path / "bids", Include(rehearsals=True)).folder
    other, options = Study.create(tmp_path / "other"), ImportOptions()
    done = import_study(other, out, match_files(out, None, options), options)
    assert done.summary == "3 files: 3 imported."
    for folder in folders:
        again = load_session(other.sessions / "S1" / folder.name)
        assert again.record.rehearsal
        pd.testing.assert_frame_equal(
            labapp.extract_features(again), labapp.extract_features(folder), rtol=1e-12
        )


def test_other_readers_find_each_trial_on_its_sample_after_a_dropout(study, tmp_path):
    record = SessionRecord(
        participant="P1",
        protocol_name="iaps",
        session=1,
        rehearsal=False,
        source="lsl",
        protocol=load_protocol(study, "iaps"),
    )
    writer, trials = SessionWriter.start(study, record), {5.0: "CS+", 21.0: "a, b", 33.0: "CS+"}
    channels = ChannelInfo("ECG", "ecg", "mV"), ChannelInfo("Cz", "eeg", "µV")
    stream = writer.add_stream(StreamInfo("amp", 250, channels, "float32"))
    times_s = np.delete(np.arange(10_000) / 250, slice(4000, 4200))
    writer.write_samples(stream, np.isin(times_s, list(trials))[:, None] * [1, 1], 900 + times_s)
    for trial, (onset_s, condition) in enumerate(trials.items(), 1):
        for event, after_s in (("onset", 0), ("offset", 4), ("end", 4)):
            flag = {"flag": "cough"} if trial == 2 else {}
            fields = {"event": event, "trial": trial, "condition": condition} | flag
            writer.write_event(900 + onset_s + after_s, fields)
    writer.finish("complete")
    stem = (
        export_bids(study, tmp_path / "bids").folder / "sub-P1/ses-01/eeg/sub-P1_ses-01_task-iaps"
    )

    events = pd.read_csv(f"{stem}_events.tsv", sep="\t")
    cardiac = pd.read_csv(f"{stem}_physio.tsv.gz", sep="\t", header=None)[0]
    rate_hz = json.loads(Path(f"{stem}_physio.json").read_bytes())["SamplingFrequency"]
    assert np.flatnonzero(cardiac == 1).tolist() == (events["onset"] * rate_hz).round().tolist()
    assert np.flatnonzero(cardiac.isna()).tolist() == list(range(4000, 4200))
    raw = mne.io.read_raw_brainvision(f"{stem}_eeg.vhdr", ignore_marker_types=True, verbose="error")
    assert raw.annotations.onset * 250 == pytest.approx(np.flatnonzero(raw.get_data()[0] > 0))
    assert [*raw.annotations.description] == events["trial_type"].tolist() == [*trials.values()]
    again = load_session(import_recording(study, f"{stem}_eeg.vhdr", "P2").folder)
    assert again.trials["flag"].fillna("").tolist() == ["", "cough", ""]


def test_an_own_studys_fields_answers_and_sounds_reach_the_export(study, tmp_path):
    (study.protocols / "mood.csv").write_text("item,text,points,score\ncalm,Calm?,5,ease\n")
    with (study.protocols / "picture-startle.toml").open("a", encoding="utf-8") as protocol:
        protocol.write('[[after]]\nstep = "questionnaire"\nfile = "mood.csv"\n')
    (folder,) = simulate(study, "S01", "picture-startle", trials=3)
    set_fields(study, "S01", {"group": "placebo"})
    update_record(folder, covariates={"sleep_h": 6.5, "medication": "a rare drug"})
    root = export_bids(study, tmp_path / "own", Include(rehearsals=True)).folder
    session = labapp.load_session(folder)
    events = pd.read_csv(next(root.rglob("*_events.tsv")), sep="\t")
    for column in ("probe_s", "pleasantness", "pleasantness_rt_s"):
        assert events[column].tolist() == pytest.approx(session.trials[column].tolist())
    assert pd.read_csv(root / "participants.tsv", sep="\t")["group"].tolist() == ["placebo"]
    (day,) = pd.read_csv(root / "sub-S01/sub-S01_sessions.tsv", sep="\t").to_dict("records")
    assert day == {"session_id": "ses-01", "sleep_h": 6.5} | session.record.answers
    assert not validator_errors(root)
