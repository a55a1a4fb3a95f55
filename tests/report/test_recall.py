from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import labapp
from labapp.analysis.recall.recall_accuracies import evaluate_recall
from labapp.errors import LabappError
from labapp.store.record import write_record
from labapp.store.session import load_session
from labapp.workflows.analyze import analyze, analyze_table
from labapp.workflows.feature_export import export_features
from labapp.workflows.simulate import simulate
from testbed.inputs import recall_sessions as data
from testbed.standins.desktop import Desktop


def read(analysis, name):
    return pd.read_csv(analysis.report.with_name(f"{name}.csv"))


def test_a_planted_effect_is_found_where_it_was_planted(study):
    simulate(study, "C1", "recall", effect=3, trials=60)
    analysis = analyze(study, ["C1"])
    assert "could be predicted above chance" in analysis.headline[1]
    accuracy = read(analysis, "accuracy").set_index(["target", "channel", "strategy"]).sort_index()
    assert len(accuracy) == 4 * 4 * 2 and not accuracy["uses_test_labels"].any()
    assert (accuracy.loc["three-classes", "p_corrected"] < 0.05).all()
    assert (accuracy["p_corrected"] >= accuracy["p_value"]).all()
    counts = read(analysis, "confusion").groupby(["target", "channel", "strategy"])["trials"].sum()
    assert counts.to_dict() == accuracy["trials"].to_dict()
    alpha = read(analysis, "eeg_differences").query("frequency_hz == 10").set_index("channel")
    assert alpha.loc["F3", "positive_minus_negative"] < -3 < 3 < alpha.loc["F4"].iloc[1]
    assert alpha.loc["Oz", "excited_minus_calm"] < -3


def test_with_no_effect_it_says_so(study):
    simulate(study, "C1", "recall", effect=0, trials=30)
    analysis = analyze(study, ["C1"])
    page = analysis.report.read_text("utf-8")
    assert "no better than chance" in analysis.headline[1]
    assert page.count(">Not above chance<") == 4 and "labapp&#39;s defaults" in page


def test_the_exported_table_gives_the_report_s_accuracies(study, tmp_path):
    data.stored(study, "C1", data.model_recording(study, 18, 3, 128))
    path = export_features(study, ["C1"], tmp_path / "recall.csv").table
    keys = ["target", "channel", "strategy"]
    ours = labapp.evaluate(pd.read_csv(path).copy().assign(remark="text")).set_index(keys)
    reported = read(analyze(study), "accuracy").set_index(keys)
    pd.testing.assert_frame_equal(ours, reported[ours.columns], check_like=True)
    with pytest.raises(LabappError, match="labapp analyze --protocol recall"):
        analyze_table(study, path)


def test_a_repeated_trial_and_a_simulated_source_are_named(study):
    signals, events = data.model_recording(study, 3, 1, 128)
    next(event for event in events if event["event"] == "onset")["seen_before"] = True
    record = data.stored(study, "C1", (signals, events)).record
    record.origin = "recorded"
    write_record(study.session_folder("C1", "recall", 1), record)
    page = analyze(study).report.read_text("utf-8")
    assert "seen before in 1 trial." in page and "The signals were simulated" in page


def test_a_group_with_different_signals_gives_what_each_can(study):
    signals, events = data.model_recording(study, 18, 3, 128, effect=4)
    eeg = replace(signals.pop("eeg"), channel_names=("<b>O-1", "Cz", "Cz"))
    data.stored(study, "BRAIN", ({"eeg": eeg}, events))
    data.stored(study, "BODY", (signals, events))
    data.stored(study, "NOTHING", ({}, events))
    analysis = analyze(study)
    page = analysis.report.read_text("utf-8")
    assert read(analysis, "accuracy").groupby("participant")["channel"].agg(set).to_dict() == {
        "BODY": {"peripheral"},
        "BRAIN": {"EEG", "EEG-FCBF"},
        "Group mean": {"peripheral", "EEG", "EEG-FCBF"},
    }
    assert "BODY, session 1: no trial has usable EEG" in page
    assert "NOTHING, session 1: no trial has usable peripheral" in page
    assert "<b>O" not in page
    assert set(read(analysis, "eeg_differences")["channel"]) == {"<b>O-1", "Cz#2", "Cz#3"}


def test_a_short_session_takes_one_line(study):
    simulate(study, "C1", "recall", trials=4)
    assert "was not tested" in analyze(study, ["C1"]).headline[-1]


def test_a_run_in_the_real_window_ends_in_a_report(study, cli, monkeypatch):
    with closing(Desktop()) as desktop:
        monkeypatch.setenv("DISPLAY", desktop.name)
        rehearsal = "--source", "simulated", "--autopilot", "--trials", 30, "--speed", 20
        cli("run", "C2", "--protocol", "recall", *rehearsal)
    session = load_session(study.session_folder("C2", "recall", 1))
    assert session.state == "complete"
    assert session.trials["condition"].value_counts().tolist() == [10] * 3
    assert "Three classes: " in cli("analyze", "C2").stdout
    accuracy = pd.read_csv(study.reports / "recall-C2" / "accuracy.csv")
    assert set(accuracy["channel"]) == {"peripheral", "EEG", "EEG-FCBF", "fusion"}


def test_blinks_that_give_the_class_away_are_removed_and_reported(study):
    signals, events = data.model_recording(study, 36, 8, 128, effect=0)
    eeg, random = signals["eeg"], np.random.default_rng(0)
    times_s = np.arange(eeg.samples.shape[1]) / 128
    eye = random.normal(0, 3, len(times_s))
    for event in (x for x in events if x.get("condition") == "calm"):
        for blink_s in event["time_s"] + np.arange(0.7, 8, 0.9):
            eye += 250 * np.exp(-0.5 * ((times_s - blink_s) / 0.05) ** 2)
    blinking = eeg.samples + np.outer([0.6, 0.6, 0.3, 0.3, 0.2, 0.2, 0, 0], eye)

    def eeg_accuracy(code, eye_name):
        names = (*eeg.channel_names, eye_name)
        signal = replace(eeg, samples=np.vstack([blinking, eye]), channel_names=names)
        table = labapp.extract_features(data.stored(study, code, ({"eeg": signal}, events)))
        scores = evaluate_recall(table, permutations=1).scores
        return next(x.accuracy for x in scores if (x.target, x.channel) == ("negative-calm", "EEG"))

    assert eeg_accuracy("RAW", "AUX") > 0.95 and eeg_accuracy("C1", "VEOG") < 0.75
    analysis = analyze(study, ["C1"])
    eyes = read(analysis, "eyes_alone").groupby("target")["accuracy"].min()
    assert eyes["negative-calm"] > 0.95 and eyes["negative-positive"] < 0.75
    assert "The eye channels alone told" in analysis.headline[-1]
    assert "regressed out" in analysis.report.read_text("utf-8")
