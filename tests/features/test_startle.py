"""Startle blinks: planted in real EMG noise, and the model participant's. None is a real blink."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import labapp
from labapp.features.table import measure_session, session_measures
from labapp.signals.blinks import probe_envelopes, score_blinks
from labapp.store.signal import Signal
from labapp.study.folder import Study
from labapp.study.scoring import Scoring
from labapp.workflows.feature_export import export_features
from labapp.workflows.simulate import simulate
from testbed.inputs import planted_blinks as planted

PROTOCOL = """
title = "Startle"
roles = ["orbicularis"]
sessions = 2
conditions.pleasant = { count = 16, valence = "positive" }
conditions.unpleasant = { count = 16, valence = "negative" }
before = [{ step = "fixation", seconds = 5, sounds = [{ name = "first", at_s = 2 }] }]
trial = [
    { step = "picture", seconds = 3, sounds = [{ name = "probe", at_s = 2, share = 0.75 }] },
    { step = "blank", seconds = 3, sounds = [{ name = "between", at_s = 1, share = 0.25 }] },
]
"""


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    study = Study.create(tmp_path_factory.mktemp("startle"))
    (study.protocols / "startle.toml").write_text(PROTOCOL, "utf-8")
    return simulate(study, "S01", "startle")


def test_planted_blinks_in_real_noise_have_their_size_and_latency(shared):
    found = planted.scored_in_real_noise(size=30, every=3)
    blinks = found[found["reason"] == ""]
    assert len(blinks) > 0.88 * len(found) and "no blink" not in set(found["reason"])
    assert blinks["amplitude_share"].between(0.7, 1.1).all()
    assert blinks["late_ms"].between(-2, 12).mean() > 0.95
    assert (planted.scored_in_real_noise(size=0, every=3)["reason"] == "").mean() < 0.04


@pytest.mark.parametrize("rate", [1000, 2048])
@pytest.mark.parametrize(
    ("onsets_s", "reason"),
    [
        ([0.026], ""),
        ([-0.6, 0.1], ""),
        ([0.135], "no blink"),
        ([0.005], "unsteady baseline"),
        ([-0.06, 0.04], "unsteady baseline"),
    ],
)
def test_a_blink_counts_only_in_its_window_after_a_steady_baseline(rate, onsets_s, reason):
    random = np.random.default_rng(0)
    emg = random.normal(0, 1, 3 * rate) + 5 * np.sin(np.arange(3 * rate) / rate * 100 * np.pi)
    for onset_s in onsets_s:
        emg = planted.with_blink(emg, 2 + onset_s, 40, random, rate)
    blinks = score_blinks(probe_envelopes(emg, rate, np.array([2, 2.9])), (21, 120), 150, 5)
    assert blinks.reasons.tolist() == [reason, "gap"]


def test_the_model_blinks_more_to_unpleasant_pictures_in_t_scores_of_the_person(folders):
    table = pd.concat(map(labapp.extract_features, folders), ignore_index=True)
    means = table.groupby("condition")["ORB-EMG-probe-blink-t"].mean()
    assert means["unpleasant"] > means["pleasant"] + 3
    assert table["ORB-EMG-probe-blink-latency"].dropna().between(28, 60).all()
    sizes, scores = (table.filter(like=f"blink-{x}").stack().dropna() for x in ("magnitude", "t"))
    expected = 50 + 10 * (sizes - sizes.mean()) / sizes.std()
    assert 50 < len(scores) <= 64 and scores.tolist() == pytest.approx(expected.tolist())
    missing = session_measures(folders[0]).missing.query("feature == 'ORB-EMG-probe-blink-t'")
    assert (missing["reason"] == "no probe").sum() == 8


def test_every_probe_has_a_row_also_outside_the_trials(folders, tmp_path):
    files = export_features(Study(folders[0].parents[2]), ["S01"], tmp_path / "f.csv")
    probes = pd.read_csv(files.further / "probes.csv")
    assert probes["sound"].value_counts().to_dict() == {"probe": 48, "between": 16, "first": 2}
    assert probes["trial"].isna().tolist() == (probes["sound"] == "first").tolist()
    units = pd.read_csv(files.dictionary, index_col="column")["unit"]
    assert units[["ORB-EMG-probe-blink-magnitude", "ORB-EMG-probe-blink-t"]].tolist() == ["µV", "T"]


def test_no_blink_is_0_in_magnitude_only_and_an_unheard_probe_is_missing(folders):
    session = labapp.load_session(folders[0])
    noise = np.random.default_rng(0).normal(0, 0.003, len(session.signals["orbicularis"].samples))
    session = replace(session, signals={"orbicularis": Signal(noise, 1000, "mV")})
    measures = measure_session(session, scoring=Scoring(startle_probes=["probe"]))
    assert measures.responses["orbicularis"] == (0, 24) and "between" not in " ".join(
        measures.table
    )
    assert measures.table["ORB-EMG-probe-blink-amplitude"].isna().all()
    assert measures.table["ORB-EMG-probe-blink-magnitude"].dropna().tolist() == [0] * 24
    silent = replace(session, signals=session.signals | {"audio": Signal(noise, 1000)})
    assert set(measure_session(silent).probes.missing["reason"]) == {"not in the audio channel"}
    misnamed = measure_session(session, scoring=Scoring(startle_probes=["prob"]))
    assert "startle_probes names prob, but the sounds are" in " ".join(misnamed.notes)
