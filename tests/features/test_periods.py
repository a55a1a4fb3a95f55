"""Named periods, against planted beats, breaths and responses."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from labapp.features.table import measure_session
from labapp.store.corrections import Correction, add_correction
from labapp.store.finished_session import write_session
from labapp.store.signal import Signal
from labapp.workflows.analyze import analyze
from labapp.workflows.feature_export import export_features
from testbed.inputs import physiology_truth as truth

TURNS = 2 * np.pi * np.arange(318)
INTERVALS_MS = (1000 + 40 * np.sin(0.1 * TURNS) + 20 * np.sin(0.25 * TURNS)).round()
BEATS_S = np.cumsum(INTERVALS_MS) / 1000


@pytest.fixture(scope="module")
def signals():
    """Five responses in each minute."""
    skin = truth.planted_skin(np.arange(6, 310, 12), [0.2] * 26, 320, 50)
    return {
        "ecg": Signal(truth.planted_ecg(BEATS_S, 320, 1000), 1000, "mV"),
        "sc": Signal(skin, 50, "µS"),
        "rsp": Signal(np.sin(np.arange(320 * 50) / 50 * np.pi / 2), 50, "V"),
    }


def changed(signals, role, start_s, end_s, value):
    signal, samples = signals[role], signals[role].samples.copy()
    samples[round(start_s * signal.rate) : round(end_s * signal.rate)] = value
    return signals | {role: replace(signal, samples=samples)}


def test_five_minutes_without_trials_give_tables_intervals_and_a_report(study, signals):
    record, _ = truth.record_and_events([], 1)
    write_session(study, record, signals, [])
    files = export_features(study, ["P01"], study.root / "f.csv")
    (row,) = pd.read_csv(files.further / "periods.csv").to_dict("records")
    planted = {
        "ECG-rate": 60,
        "ECG-sdnn": INTERVALS_MS.std(),
        "ECG-rmssd": np.sqrt(np.mean(np.diff(INTERVALS_MS) ** 2)),
        "ECG-ln-lf": np.log(40**2 / 2),
        "ECG-ln-hf": np.log(20**2 / 2),
        "ECG-corrected-share": 0,
        "RSP-rate": 15,
        "SC-response-rate": 26 / 320 * 60,
        "SC-level-mean": signals["sc"].samples.mean(),
    }
    assert {name: row[name] for name in planted} == pytest.approx(planted, rel=0.02)
    (intervals,) = (files.further / "intervals").iterdir()
    assert np.loadtxt(intervals) == pytest.approx(INTERVALS_MS[1:], abs=2)
    assert set(pd.read_csv(files.further / "periods.dictionary.csv")["column"]) == set(row)
    analysis = analyze(study)
    assert not analysis.warnings and "RMSSD (ms)" in analysis.report.read_text("utf-8")


def test_a_gap_splits_the_intervals_and_an_earlier_runs_files_go(study, signals):
    for code, own in (("P01", signals), ("P02", changed(signals, "ecg", 100.5, 103.5, np.nan))):
        record, _ = truth.record_and_events([], 1)
        write_session(study, record.model_copy(update={"participant": code}), own, [])
    folder = export_features(study, ["P01"], study.root / "f.csv").further / "intervals"
    (folder / "mine.txt").write_text("kept", "utf-8")
    export_features(study, ["P02"], study.root / "f.csv")
    first, second, mine = sorted(folder.iterdir(), key=str)
    assert (first.name, mine.name) == ("P02_01_ecg_1-whole-recording_part-1.rr.txt", "mine.txt")
    assert len(np.loadtxt(first)) == 99 and np.loadtxt(second).max() < 1100


def test_rests_blocks_and_drawn_spans_are_periods(signals, tmp_path):
    labels = {"block": [1, 1, 2, 2], "condition": ["a", "a", "a", "b"]}
    session = truth.session_of(signals, [150, 180, 210, 240], 10, **labels)
    rest = {"time_s": [1, 5, 125], "event": ["rest_start", "rest_start", "rest_end"]}
    session = replace(session, folder=tmp_path, events=pd.DataFrame(rest))
    for edit in (
        {"action": "add_period", "name": "talk", "time_s": 260.5, "end_s": 310.5},
        {"action": "delete_beat", "time_s": BEATS_S[280]},
    ):
        add_correction(tmp_path, Correction(reason="test", **edit))
    periods = measure_session(session).periods
    assert periods.table[["period", "start_s", "end_s"]].to_numpy().tolist() == [
        ["whole recording", 0, 320],
        ["rest", 5, 125],
        ["block 1", 150, 190],
        ["block 2", 210, 250],
        ["talk", 260.5, 310.5],
    ]
    table = periods.table.set_index("period")
    assert table["condition"].dropna().to_dict() == {"block 1": "a"}
    assert table.loc["talk", "ECG-corrected-share"] == pytest.approx(1 / 49)
    assert table.loc["talk", "ECG-rate"] == pytest.approx(60, abs=0.3)
    assert table["ECG-ln-hf"].notna().tolist() == [True, True, False, False, False]
    reasons = periods.missing.set_index(["period", "feature"])["reason"]
    assert reasons["rest", "ECG-ln-lf"] == "needs 250 s of unbroken beats"


@pytest.mark.parametrize(("off_s", "is_measured"), [(30, True), (120, False)])
def test_a_loose_electrode_does_not_lower_a_periods_level_or_rate(signals, off_s, is_measured):
    session = truth.session_of(changed(signals, "sc", 100, 100 + off_s, 0), [])
    row = measure_session(session).periods.table.iloc[0]
    expected = [signals["sc"].samples.mean(), 5] if is_measured else [np.nan] * 2
    found = row[["SC-level-mean", "SC-response-rate"]].tolist()
    assert found == pytest.approx(expected, rel=0.06, nan_ok=True)
    assert row["ECG-rate"] == pytest.approx(60, abs=0.2)
