"""A film session's physiology, against signals whose changes are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import labapp
from labapp.features.table import measure_session
from labapp.store.corrections import Correction, add_correction
from labapp.store.signal import Signal
from labapp.workflows.overview import usable_trials
from labapp.workflows.simulate import simulate

RATE = 1000.0


@pytest.fixture
def session(study):
    return labapp.load_session(simulate(study, "F1", "scenes", sessions=1, trials=4)[0])


def spoilt(session, role, start_s, end_s, value):
    samples = session.signals[role].samples.copy()
    samples[round(start_s * RATE) : round(end_s * RATE)] = value
    signals = session.signals | {role: replace(session.signals[role], samples=samples)}
    return replace(session, signals=signals)


def test_each_feature_is_the_planted_change_from_the_neutral_clip(session):
    times_s = np.arange(len(session.signals["sc"].samples)) / RATE
    on = sum((times_s >= x) & (times_s < x + 20) for x in session.trials["onset_s"])
    session.trials["baseline_offset_s"] -= 2  # clear of the sudden changes
    noise = np.random.default_rng(0).standard_normal(len(times_s))

    def wave(hz):
        return np.sin(2 * np.pi * np.cumsum(hz + 0 * times_s) / RATE)

    beats_s = [0.5]
    while beats_s[-1] < times_s[-1] - 1:
        is_on = on[round(beats_s[-1] * RATE) :][:1500].any()
        beats_s.append(beats_s[-1] + (0.75 + 0.03 * (-1) ** len(beats_s) if is_on else 1))
    since_s = times_s - np.take(beats_s, np.searchsorted(beats_s, times_s) - 1)
    pulse = (since_s.clip(0) / 0.1) ** 2 * np.exp(-since_s.clip(0) / 0.06)
    planted = {
        "zyg": (0.01 * (1 + on) * wave(80) + 0.2 * wave(1) + 0.02 * wave(50), "mV"),
        "sc": (5 + on * (0.3 + 0.1 * wave(0.2)) + 0.001 * noise, "µS"),
        "temperature": (32 - 0.2 * on + 0.001 * noise, "°C"),
        "rsp": (wave(0.2 + 0.15 * on) + 0.01 * times_s, "V"),
        "pulse": (pulse + 0.001 * noise, "V"),
    }
    signals = {role: Signal(values, RATE, unit) for role, (values, unit) in planted.items()}
    table = labapp.extract_features(replace(session, signals=signals), keep_flagged=True)
    beat_area = 2 * 0.06**3 / 0.1**2
    expected = {
        "ZYG-EMG-energy": (0.02**2 - 0.01**2) / 2,
        "ZYG-EMG-log-energy": np.log(4),
        "SC-mean": 0.3,
        "SC-std": 0.1 / np.sqrt(2),
        "TEMP-mean": -0.2,
        "RSP-main-frequency": 0.15,
        "PULSE-rate": 20,
        "PULSE-variability": 30,
        "PULSE-mean": beat_area * (1 / 0.75 - 1),
    }
    assert list(table.columns[7:]) == list(expected)
    for name, value in expected.items():
        assert table[name].to_numpy() == pytest.approx(
            value, rel=0.12 if name == "PULSE-mean" else 0.05
        )


def test_a_fault_in_the_neutral_clip_costs_that_channel_of_that_scene(session):
    start_s = session.trials["baseline_onset_s"][1]
    measures = measure_session(spoilt(session, "zyg", start_s + 2, start_s + 8, 0))
    assert measures.missing.to_numpy().tolist() == [[2, "zyg", "all", "flat"]]
    lacking = measures.table.columns[measures.table.isna().any()]
    assert list(lacking) == ["ZYG-EMG-energy", "ZYG-EMG-log-energy"]


def test_a_fault_during_the_rating_costs_nothing(session):
    end_s = session.trials["onset_s"][1] + 20
    assert measure_session(spoilt(session, "sc", end_s + 1, end_s + 2, np.nan)).missing.empty


def test_flagged_gaps_can_be_measured_around(session):
    start_s = session.trials["onset_s"][0] + 5
    whole = labapp.extract_features(session)
    for role in session.signals:
        session = spoilt(session, role, start_s, start_s + 0.2, np.nan)
    assert labapp.extract_features(session).iloc[0, 7:].isna().all()
    kept = labapp.extract_features(session, keep_flagged=True)
    assert kept.notna().all(axis=None)
    assert kept["RSP-main-frequency"][0] == pytest.approx(whole["RSP-main-frequency"][0], abs=0.005)


def test_a_scene_without_a_neutral_clip_has_no_features(session):
    session.trials.loc[2, ["baseline_onset_s", "baseline_offset_s"]] = np.nan
    measures = measure_session(session)
    assert list(measures.table["SC-mean"].isna()) == [False, False, True, False]
    assert set(measures.missing["reason"]) == {"no neutral clip"}
    assert "1 of 4 scenes have no neutral clip" in measures.notes[-1]


def test_a_session_without_neutral_clips_is_measured_against_its_mean(session):
    trials = session.trials.drop(columns=["baseline_onset_s", "baseline_offset_s"])
    measures = measure_session(replace(session, trials=trials))
    levels = np.array([session.signals["sc"].window(x, 20).mean() for x in trials["onset_s"]])
    assert measures.table["SC-mean"].to_numpy() == pytest.approx(levels - levels.mean(), abs=1e-3)
    assert "its mean over the session's scenes subtracted" in measures.notes[-1]


def test_the_command_and_the_console_follow_the_protocol_and_the_review(session, study, cli):
    add_correction(session.folder, Correction(action="reject", role="sc", trial=3, reason="moved"))
    assert "Wrote 11 features of 4 trials" in cli("features", "F1", "--out", "f.csv").stdout
    table = pd.read_csv(study.root / "f.csv")
    assert list(table["valence_rating"]) == list(session.trials["valence_rating"])
    assert list(table["trial"][table["SC-std"].isna()]) == [3]
    dictionary = pd.read_csv(study.root / "f.dictionary.csv", index_col="column")
    assert list(dictionary.index) == list(table) and dictionary["definition"].notna().all()
    assert list(dictionary["unit"][["FRO-EMG-energy", "SC-mean"]]) == ["(mV)²", "µS"]
    assert usable_trials(session.folder).on_every_channel == 3
