"""`[scoring]` and the registry: every role is measured, as the study's protocol file says now."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import labapp
from labapp.analysis.pictures.picture_trials import split_participants
from labapp.errors import LabappError
from labapp.features.picture_dictionary import FEATURES, HEADLINE_FEATURES
from labapp.features.table import measure_session, session_measures
from labapp.store import session as store
from labapp.store.finished_session import write_session
from labapp.store.signal import Signal
from labapp.study.scoring import Scoring
from labapp.workflows.analyze import analyze
from labapp.workflows.feature_export import export_features
from labapp.workflows.simulate import simulate
from testbed.inputs import physiology_truth as truth

ONSETS_S = np.array([20.0, 45, 70, 95])
TIMES_S = np.arange(120 * 250) / 250
NOISE = np.random.default_rng(0).normal(0, 0.005, len(TIMES_S))
OWN = """
title = "Food"
roles = ["sc", "pulse", "temperature", "frontalis", "orbicularis", "levator"]
conditions = { sweet = { count = 2 }, plain = { count = 2 } }
trial = [{ step = "picture", seconds = 6 }, { step = "blank", seconds = 6 }]
"""


def set_scoring(study, keys, name="iaps"):
    path = study.protocols / f"{name}.toml"
    text = path.read_text("utf-8").partition("\n[scoring]")[0]
    path.write_text(f"{text}\n[scoring]\n{keys}\n", "utf-8")


def stored(study, number=1, gain=1):
    """The responses start 2, 4.5, 2 and 2 s into their trials."""
    sizes = gain * np.array([0.4, 0.3, 0.1, 0.9])
    skin = truth.planted_skin(ONSETS_S + np.array([2, 4.5, 2, 2]), sizes, 120, 250)
    cor = NOISE * np.where((TIMES_S - 20) % 25 >= 24, 2, 1)  # tense in the last second before
    record, events = truth.record_and_events(ONSETS_S, 6, number)
    signals = {"sc": Signal(skin, 250, "µS"), "cor": Signal(cor, 250, "mV")}
    return write_session(study, record, signals, events).folder


def scored(signals, onsets_s=ONSETS_S, duration_s=6, **keys):
    return measure_session(truth.session_of(signals, onsets_s, duration_s), scoring=Scoring(**keys))


def test_an_own_protocol_gets_its_conditions_and_the_measures_of_every_role(study):
    (study.protocols / "food.toml").write_text(OWN, "utf-8")
    (folder,) = simulate(study, "S01", "food")
    table, trials = labapp.extract_features(folder), labapp.load_session(folder).trials
    pd.testing.assert_frame_equal(
        table[["stimulus", "condition"]], trials[["stimulus", "condition"]]
    )
    names = ["PULSE-rate-deceleration", "TEMP-level-change", "SC-level-baseline"]
    names += [f"{muscle}-EMG-change-early" for muscle in ("FRO", "ORB", "LEV")]
    assert table[names].notna().all(axis=None)
    assert table["TEMP-level-mean"].between(28, 36).all()
    assert table["LEV-EMG-level-mean"].between(0.5, 30).all()
    dictionary = pd.read_csv(export_features(study, ["S01"], study.root / "f.csv").dictionary)
    assert dictionary.set_index("column").loc["LEV-EMG-level-mean", "unit"] == "µV"
    (courses,) = analyze(study, ["S01"]).report.parent.rglob("condition_courses.csv")
    assert pd.read_csv(courses)["role"].nunique() == 6


def test_further_roles_follow_the_234_columns_and_stay_out_of_the_classifier():
    signals = truth.planted_signals(120, 250)
    signals |= {"levator": signals["cor"], "temperature": Signal(32 + NOISE, 250, "°C")}
    table = labapp.extract_features(truth.session_of(signals, ONSETS_S, valence_norm="positive"))
    assert list(table)[5:239] == list(FEATURES)
    assert {name.partition("-")[0] for name in list(table)[239:]} == {"LEV", "TEMP"}
    (person,) = split_participants(table)
    assert person.feature_names(HEADLINE_FEATURES) == list(FEATURES)[:20]


def test_changing_the_protocol_file_rescores_without_the_raw_signals(study, monkeypatch):
    folder = stored(study)
    before = labapp.extract_features(folder)
    assert before["SC-response-magnitude"].tolist() == pytest.approx([0.4, 0, 0.1, 0.9], abs=0.02)
    assert before["COR-EMG-change-late"].mean() == pytest.approx(-np.log(1.5), abs=0.06)
    first_report = analyze(study).report.read_text("utf-8")
    session = labapp.load_session(folder)
    monkeypatch.setattr(store, "load_session", None)
    set_scoring(study, "baseline_s = 1\nskin_window_s = [0.5, 5]\nskin_threshold_us = 0.2")
    after = labapp.extract_features(folder)
    assert after["SC-response-magnitude"].tolist() == pytest.approx([0.4, 0.3, 0, 0.9], abs=0.02)
    assert after["COR-EMG-change-late"].mean() == pytest.approx(-np.log(2), abs=0.06)
    pd.testing.assert_frame_equal(labapp.extract_features(session), after)
    assert "0.5 to 5 s" in session_measures(folder).features["SC-response-amplitude"].definition
    note = "skin_window_s is now [0.5, 5]. When the data were collected or imported, it was [1, 4]"
    assert note in analyze(study).report.read_text("utf-8") and "Rescored" not in first_report


def test_a_session_copied_out_of_its_study_keeps_its_stored_scoring(study, tmp_path):
    set_scoring(study, "skin_threshold_us = 5")
    copy = shutil.copytree(stored(study), tmp_path / "elsewhere" / "iaps-01")
    assert session_measures(copy).scoring == Scoring()


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("skin_window_s = 4", "scoring.skin_window_s: should be .start, end."),
        ("baseline = 1", "did you mean baseline_s"),
        ('skin_transforms = ["log", "sqrt"]', "log or sqrt, but not both"),
    ],
)
def test_a_mistake_in_the_scoring_is_named_and_blamed_on_no_session(study, keys, cause):
    stored(study)
    set_scoring(study, keys)
    with pytest.raises(LabappError, match=cause) as raised:
        export_features(study, ["P01"], study.root / "f.csv")
    assert "left out" not in str(raised.value)


def test_emg_and_heart_windows_give_levels_and_baselines():
    since_s = (TIMES_S - 20) % 25
    beats_s = truth.beat_times_s(lambda t: np.where(abs((t - 20) % 25 - 8) < 2, 80, 60), 120)
    signals = {
        "zyg": Signal(np.abs(NOISE) * np.where(abs(since_s - 2) < 1, 3, 1), 250, "mV"),
        "ecg": Signal(truth.planted_ecg(beats_s, 120, 250), 250, "mV"),
    }
    keys = {"emg_window_s": (1, 3), "heart_window_s": (7, 9), "heart_acceleration_s": (6, 10)}
    means = scored(signals, **keys).standard.table.mean(numeric_only=True)
    planted = {"ZYG-EMG-level-baseline": 4, "ZYG-EMG-level-mean": 12, "ZYG-EMG-level-change": 8}
    planted |= {"ZYG-EMG-change": np.log(3), "ZYG-EMG-change-late": np.log(3)}
    planted |= {"ECG-rate-baseline": 60, "ECG-rate-mean": 80, "ECG-rate-acceleration": 20}
    assert means[list(planted)].to_dict() == pytest.approx(planted, rel=0.06)


def test_a_longer_baseline_or_window_is_judged_too():
    cor = np.where((abs(TIMES_S - 40.5) < 2.3) | (abs(TIMES_S - 79) < 2.3), 0, NOISE)
    signals = {"cor": Signal(cor, 250, "mV")}
    assert scored(signals).quality["usable"].all()
    assert scored(signals, baseline_s=5).quality["reasons"].tolist() == ["", "flat", "", ""]
    assert scored(signals, emg_window_s=(0, 9)).quality["reasons"].tolist() == ["", "", "flat", ""]


def test_an_emg_outlier_is_left_out_with_its_reason():
    onsets_s = np.arange(5, 115, 5.0)
    signals = {"cor": Signal(NOISE * np.where(abs(TIMES_S - 51) < 1, 6, 1), 250, "mV")}
    assert scored(signals, onsets_s, 2).missing.empty
    missing = scored(signals, onsets_s, 2, emg_outlier_sd=3).missing
    assert missing.to_numpy().tolist() == [[10, "cor", "all", "outlier"]]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ('"log"', lambda x: np.log(1 + x)),
        ('["range"]', lambda x: x / x.max()),
        ('["z", "sqrt"]', lambda x: (x**0.5 - (x**0.5).mean()) / (x**0.5).std()),
    ],
)
def test_transforms_use_all_of_a_persons_sessions(study, keys, expected):
    folders = stored(study), stored(study, 2, gain=2)

    def magnitudes():
        return pd.concat(labapp.extract_features(x)["SC-response-magnitude"] for x in folders)

    plain = magnitudes()
    set_scoring(study, f"skin_transforms = {keys}")
    assert magnitudes().tolist() == pytest.approx(expected(plain).tolist())
    set_scoring(study, f'skin_transforms = {keys}\nstandardise_within = "session"')
    assert magnitudes()[:4].tolist() == pytest.approx(expected(plain[:4]).tolist())
    assert "Then " in session_measures(folders[0]).features["SC-response-magnitude"].definition


@pytest.mark.parametrize("bin_s", [0.02, 0.3, 2])
def test_time_bins_of_any_width_follow_a_ramp(bin_s):
    signals = {"temperature": Signal(30 + 0.01 * TIMES_S, 250, "°C")}
    bins = scored(signals, bin_s=bin_s, bins_until_s=12).courses.query("trial == 2")
    assert len(bins) == int(2 / bin_s + 1e-6) + round(12 / bin_s)
    assert bins["value"].tolist() == pytest.approx(30.45 + 0.01 * bins["time_s"], abs=1e-3)
    assert bins["change"].tolist() == pytest.approx(0.01 + 0.01 * bins["time_s"], abs=1e-3)


def test_a_brief_picture_has_a_skin_response_unless_the_next_comes_too_soon():
    onsets_s = np.array([20, 37, 60, 62.0])
    skin = Signal(truth.planted_skin(onsets_s[:3] + 2, [0.5] * 3, 120, 100), 100, "µS")
    session = truth.session_of({"sc": skin}, onsets_s, 0.5)
    measures = measure_session(session)
    sizes = measures.table["SC-response-magnitude"].tolist()
    assert sizes == pytest.approx([0.5, 0.5, np.nan, np.nan], abs=0.03, nan_ok=True)
    assert "a response could belong to another stimulus" in set(measures.missing["reason"])
    skipped = replace(session, trials=session.trials.assign(skipped=[False] * 3 + [True]))
    assert np.isnan(labapp.extract_features(skipped)["SC-response-magnitude"][2])
