import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import labapp
from labapp.features.picture_dictionary import (
    FEATURE_ROLES,
    FEATURES,
    HEADLINE_FEATURES,
    TOOLBOX_FEATURES,
)
from labapp.roles import FEATURE_PREFIXES
from testbed.inputs.physiology_truth import ludb_errors_ms, planted_ecg, planted_signals


@pytest.fixture(scope="module")
def windows(shared):
    stored = dict(np.load(shared / "reference/aubt/windows.npz"))
    return [{role: rows[at] for role, rows in stored.items()} for at in range(12)]


def tolerances(name):
    if name.endswith("Ratio"):
        return {"rel": 0, "abs": (3.01 if name.startswith("SC-2Diff") else 1.01) / 12000}
    if name.startswith("ECG") or name.endswith("EMG-mean"):
        return {"rel": 1e-6, "abs": 1e-9}
    return {"rel": 1e-4, "abs": 1e-13}


@pytest.mark.parametrize("row", range(12))
def test_all_214_features_equal_the_toolbox(shared, windows, row):
    expected = pd.read_csv(shared / "reference/aubt/features.csv").iloc[row]
    found = labapp.aubt_features(windows[row], 1000)
    assert list(found.index) == (shared / "reference/aubt/names.txt").read_text("utf-8").split()
    wrong = [n for n in found.index if found[n] != pytest.approx(expected[n], **tolerances(n))]
    assert not wrong


def test_names_are_distinct_and_start_with_their_channel():
    names = HEADLINE_FEATURES + TOOLBOX_FEATURES
    assert len({name.lower() for name in names}) == 20 + 214
    assert all(name.startswith(FEATURE_PREFIXES[FEATURES[name].role] + "-") for name in names)


@pytest.mark.parametrize("role", FEATURE_ROLES)
def test_a_missing_channel_removes_only_its_own_features(windows, role):
    whole = labapp.aubt_features(windows[0], 1000)
    rest = labapp.aubt_features({k: v for k, v in windows[0].items() if k != role}, 1000)
    others = [name for name in whole.index if FEATURES[name].role != role]
    pd.testing.assert_series_equal(rest, whole[others])


def test_an_inverted_ecg_gives_the_same_features(windows):
    for window in windows:
        upright = labapp.aubt_features({"ecg": window["ecg"]}, 1000)
        pd.testing.assert_series_equal(labapp.aubt_features({"ecg": -window["ecg"]}, 1000), upright)


def test_undefined_values_are_missing():
    ramp = np.linspace(0, 1, 12000)
    signals = {"ecg": planted_ecg([2, 3, 4], 12, 1000), "cor": np.ones(12000), "rsp": ramp}
    found = labapp.aubt_features(signals | {"sc": np.where(ramp < 0.5, ramp, np.nan)}, 1000)
    assert found.filter(regex="^(ECG|COR|SC|RSP-Pulse)").isna().all()
    assert found["RSP-max"] == pytest.approx(0.94, abs=0.01)


@pytest.mark.parametrize("rate", [100, 256, 2000])
def test_intervals_are_in_ms_at_any_rate(rate):
    ecg = planted_ecg(np.arange(0.5, 12, 0.75), 12, rate)
    found = labapp.aubt_features({"ecg": ecg}, rate)
    assert found[["ECG-R-min", "ECG-Hrv-max", "ECG-T-mean"]].tolist() == pytest.approx(
        [750] * 3, 0.02
    )


def test_a_measured_rate_gives_what_the_nominal_one_gives():
    breathing = planted_signals(11)["rsp"].samples
    nominal = labapp.aubt_features({"rsp": breathing[:10000]}, 1000)
    measured = labapp.aubt_features({"rsp": breathing[:10001]}, 1000.07)
    steady = nominal.filter(regex="specRange|Pulse.*(mean|std)").index
    assert measured[steady].tolist() == pytest.approx(nominal[steady].tolist(), rel=0.01, abs=1e-4)


@pytest.mark.parametrize(
    ("signals", "rate", "cause"),
    [({"eda": [1]}, 100, "not a role"), ({"sc": [[1]]}, 100, "shape"), ({}, 0, "rate")],
)
def test_bad_input_is_named(signals, rate, cause):
    with pytest.raises(labapp.LabappError, match=cause):
        labapp.aubt_features(signals, rate)


@given(st.lists(st.floats(-1e6, 1e6, width=32), max_size=60), st.integers(1, 40))
def test_any_window_gives_finite_or_missing_values(values, repeats):
    found = labapp.aubt_features(dict.fromkeys(FEATURE_ROLES, np.tile(values, repeats)), 100)
    assert len(found) == 214
    assert not np.isinf(found).any()


def test_p_and_t_lie_near_the_cardiologists_marks(shared):
    errors_ms = ludb_errors_ms(every=4)
    assert np.mean(np.abs(errors_ms["P"]) <= 40) > 0.75
    assert np.mean(np.abs(errors_ms["T"]) <= 40) > 0.7
