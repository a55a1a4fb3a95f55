from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import labapp
from labapp.features.recall.eeg_features import EegMeasurer, split_name
from labapp.features.table import session_measures
from labapp.signals import eeg
from labapp.store.corrections import Correction, add_correction
from labapp.store.signal import Signal
from labapp.workflows.feature_export import export_features
from testbed.inputs import recall_sessions as data


def test_eeg_features_are_mne_s_on_a_real_recording(study, shared):
    session = data.stored(study, "E", data.eeglab_recording(shared, with_eyes=False))
    table = labapp.extract_features(session)
    errors_db = data.eeglab_errors_db(session, table)
    assert len(errors_db) >= 150 and errors_db.shape[1] == 30 * 9 * 3
    assert np.abs(errors_db).max() < 0.01


def test_real_blinks_are_taken_out_of_the_forehead_and_the_back_is_left_alone(study, shared):
    plain, cleaned = (
        labapp.extract_features(data.stored(study, f"E{n}", data.eeglab_recording(shared, n)))
        for n in (False, True)
    )
    assert list(plain) == list(cleaned)
    worst = plain["EEG-FPz-4Hz-middle"].nlargest(5).index
    assert (plain["EEG-FPz-4Hz-middle"] - cleaned["EEG-FPz-4Hz-middle"])[worst].mean() > 3
    assert (plain["EEG-Oz-10Hz-late"] - cleaned["EEG-Oz-10Hz-late"]).abs().median() < 1.5


def test_a_whole_recall_is_mne_s_without_its_first_half_second():
    samples = np.random.default_rng(0).normal(0, 10, (12, 10 * 1024))
    signal = Signal(samples, 1024, "µV", tuple(f"E{n}" for n in range(12)))
    ours, _ = EegMeasurer(signal, range(12)).epoch(1, 8)
    theirs = data.mne_decibels(samples[None, :, 1536:9216], 1024)
    np.testing.assert_allclose(ours.ravel(), theirs[0], atol=1e-3)


@given(
    rate=st.floats(127, 2050),
    hz=st.sampled_from(eeg.FREQUENCIES_HZ),
    offset_uv=st.floats(-3e5, 3e5),
    duration_s=st.sampled_from([1.0, 2.0, 8.0]),
)
def test_a_wave_has_its_power_at_any_rate_and_offset(rate, hz, offset_uv, duration_s):
    wave = offset_uv + 20 * np.sin(2 * np.pi * hz * np.arange(round(10 * rate)) / rate)
    signal = Signal(wave[None].astype(np.float32), rate, "µV", ("Cz",))
    decibels, _ = EegMeasurer(signal, [0]).epoch(0.3, duration_s)
    # Its variance, over the window's noise bandwidth of 3 Hz.
    expected = 10 * np.log10(20**2 / 2 / 3)
    assert decibels[0, eeg.FREQUENCIES_HZ.index(hz)] == pytest.approx([expected] * 3, abs=0.15)


@pytest.mark.parametrize("name", ["VEOG", "eog1", "EXG3", "Status", "Trig1", "Right AUX", "AccX"])
def test_other_channels_of_an_amplifier_are_not_scalp(name):
    assert not eeg.is_scalp(name)


@pytest.mark.parametrize("name", ["Fp1", "O1", "TP10", "EEG 001", "EXG Channel 0", "Temporal L"])
def test_scalp_channels_go_by_many_names(name):
    assert eeg.is_scalp(name)


def test_bad_channels_cost_only_themselves_and_a_gap_only_its_trial(study):
    signals, events = data.model_recording(study, 6, 20, 249.97)
    onsets = [round(e["time_s"] * 249.97) for e in events if e["event"] == "onset"]
    samples, names = signals["eeg"].samples, list(signals["eeg"].channel_names)
    clean = data.stored(study, "CLEAN", (signals, events))
    samples[12:18], samples[18], names[19] = 0, np.nan, "AUX1"
    samples[2, onsets[1] : onsets[1] + 2000] *= 40
    samples[:, onsets[3] + 500 : onsets[3] + 510] = np.nan
    samples[6, onsets[4] : onsets[4] + 2000] += 200 * np.sin(np.arange(2000) / 25 * 2 * np.pi)
    signals["eeg"] = replace(signals["eeg"], channel_names=tuple(names))
    measures = session_measures(data.stored(study, "BAD", (signals, events)).folder)

    table = measures.table.set_index("trial").filter(like="EEG-")
    assert {split_name(name)[0] for name in table} == set(names[:12])
    assert table.isna().sum(axis=1).tolist() == [0, 27, 0, 12 * 27, 0, 0]
    assert measures.missing.to_numpy().tolist() == [
        [2, "eeg", "EEG-F3-*", "noise"],
        [4, "eeg", "all", "gap"],
    ]
    # The noisy channel did not reach the others through the reference.
    usual = labapp.extract_features(clean).set_index("trial")[table.columns]
    assert (table - usual).loc[2].abs().mean() < 1
    assert all(word in " ".join(measures.notes) for word in ("AUX1", "Fz", "F3 in 1 (noise)"))


@pytest.mark.parametrize("hum_hz", [49.95, 60.02])
def test_mains_hum_costs_no_eeg_and_does_not_reach_its_features(study, hum_hz):
    signals, events = data.model_recording(study, 3, 8, 512)
    clean = labapp.extract_features(data.stored(study, "CLEAN", (signals, events)))
    samples = signals["eeg"].samples
    hum = np.sin(2 * np.pi * hum_hz * np.arange(samples.shape[1]) / 512)
    samples += np.outer(np.linspace(200, 1000, 8), hum)
    humming = labapp.extract_features(data.stored(study, "HUM", (signals, events)))
    np.testing.assert_allclose(humming.filter(like="EEG-"), clean.filter(like="EEG-"), atol=0.2)


def test_peripheral_features_measure_what_was_planted(study):
    signals, events = data.model_recording(study, 3, 1, 128)
    times_s = np.arange(len(signals["sc"].samples)) / 1000
    signals["sc"] = replace(signals["sc"], samples=8 - 0.02 * times_s)
    signals["rsp"] = replace(signals["rsp"], samples=np.sin(2 * np.pi * 0.25 * times_s))
    signals["pulse"] = replace(signals["pulse"], samples=np.sin(np.pi * 1.25 * times_s) ** 8)
    signals["temperature"] = Signal(32 + 0.01 * times_s[::1000], 1, "°C", ("Skin",))
    row = labapp.extract_features(data.stored(study, "P", (signals, events))).iloc[1]
    planted = {"SC-level-slope": -0.02, "SC-level-fall": -0.02, "SC-level-falling-share": 1}
    planted |= {"SC-level-change": -0.1, "RSP-rate": 15, "RSP-wave-range": 2}
    planted |= {"PULSE-rate-mean": 75, "PULSE-wave-mean": 35 / 128, "TEMP-level-slope": 0.01}
    assert row[list(planted)].to_dict() == pytest.approx(planted, rel=0.03)


def test_the_exported_table_has_a_dictionary_and_follows_the_review(study, tmp_path):
    session = data.stored(study, "P", data.model_recording(study, 3, 2, 128))
    add_correction(session.folder, Correction(action="reject", role="eeg", trial=2, reason="cough"))
    files = export_features(study, ["P"], tmp_path / "features.csv")
    table, dictionary = pd.read_csv(files.table), pd.read_csv(files.dictionary)
    assert list(table) == list(dictionary["column"]) == list(labapp.extract_features(session))
    assert dictionary["set"].value_counts().to_dict() == {"EEG": 54, "peripheral": 25}
    assert not dictionary["definition"].str.contains("picture").any()
    assert table["EEG-Fp1-10Hz-late"].isna().tolist() == [False, True, False]
    assert "rejected: cough" in files.missing.read_text("utf-8")
