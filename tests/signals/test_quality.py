import bioread
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labapp.roles import JUDGED_ROLES
from labapp.signals.quality import judge_quality
from testbed.inputs.physiology_truth import planted_signals

TIME_S = np.arange(10_000) / 1000
NOISE = np.random.default_rng(0).normal(size=10_000)
HEALTHY = planted_signals(10)


def reasons(role, samples, unit, rate=1000, mains_hz=None):
    return [problem.reason for problem in judge_quality(role, samples, rate, unit, mains_hz)]


def hum(hz):
    return np.sin(2 * np.pi * hz * TIME_S + 0.3)


def altered(role, value, start_s=4, end_s=6):
    return np.where((start_s <= TIME_S) & (end_s > TIME_S), value, HEALTHY[role].samples)


@pytest.mark.parametrize("rate", [100, 256, 1000.013, 5000])
def test_healthy_signals_pass_with_or_without_a_unit(rate):
    for role, signal in planted_signals(6, rate).items():
        assert reasons(role, signal.samples, signal.unit, rate) == []
        assert reasons(role, 3e4 * signal.samples + 100, "a.u.", rate) == []


@pytest.mark.parametrize("unit", ["mV", "a.u."])
@pytest.mark.parametrize(
    ("samples", "reason"),
    [
        (np.full(10_000, 0.3), "flat"),
        (altered("ecg", 0.01, 3, 7), "flat"),
        (hum(50), "hum"),
        (hum(60), "hum"),
        (HEALTHY["ecg"].samples + 2 * hum(49.8), "hum"),
        (0.2 * NOISE, "noise"),
        (altered("ecg", NOISE, 2, 6), "noise"),
        (altered("ecg", 5.0), "clipped"),
        (HEALTHY["ecg"].samples.clip(None, 0.3), "clipped"),
        (altered("ecg", np.nan), "gap"),
    ],
)
def test_each_bad_ecg_fails_with_its_own_reason(samples, reason, unit):
    assert reasons("ecg", samples, unit) == [reason]


@pytest.mark.parametrize(
    ("role", "samples", "unit", "reason"),
    [
        ("ecg", 8 * np.sin(3 * TIME_S) + NOISE, "mV", "electrode off"),
        ("sc", np.zeros(10_000), "µS", "electrode off"),
        ("sc", np.zeros(10_000), "a.u.", "electrode off"),
        ("sc", altered("sc", 0.01), "µS", "electrode off"),
        ("sc", altered("sc", 0), "a.u.", "electrode off"),
        ("sc", np.full(10_000, 5.0), "µS", "flat"),
        ("sc", np.where(TIME_S < 5, 5 + 0.002 * NOISE, 5), "µS", "flat"),
        ("sc", altered("sc", 3.0), "µS", "noise"),
        ("sc", 5 + NOISE, "µS", "noise"),
        ("sc", 5 + hum(50), "µS", "hum"),
        ("sc", (19 + TIME_S / 5 + 0.002 * NOISE).clip(None, 20), "µS", "clipped"),
        ("cor", np.zeros(10_000), "mV", "flat"),
        ("cor", 0.002 * NOISE + 0.1 * hum(60), "mV", "hum"),
        ("cor", NOISE, "mV", "noise"),
        ("zyg", 0.1 * NOISE.clip(-1, 1), "mV", "clipped"),
        ("rsp", HEALTHY["rsp"].samples.clip(None, 0.6), "V", "clipped"),
        ("rsp", altered("rsp", 0.5, 2, 8), "V", "flat"),
        ("rsp", NOISE, "a.u.", "noise"),
        ("rsp", 3 + 0.001 * NOISE, "a.u.", "flat"),
        ("pulse", NOISE, "a.u.", "noise"),
        ("temperature", np.full(10_000, 2.0), "°C", "electrode off"),
    ],
)
def test_faults_of_other_roles(role, samples, unit, reason):
    assert reasons(role, samples, unit) == [reason]


def test_hum_that_the_filters_remove_is_no_reason_to_lose_a_trial():
    assert reasons("ecg", HEALTHY["ecg"].samples + 0.2 * hum(50), "mV") == []
    assert reasons("cor", HEALTHY["cor"].samples + 0.015 * hum(50), "mV") == []
    assert reasons("sc", 5 + 0.01 * hum(50) + 0.001 * NOISE, "µS") == []


def test_a_wave_that_rests_on_its_floor_or_ceiling_is_not_clipped():
    upward_ecg = np.exp(-0.5 * ((TIME_S % 0.8 - 0.4) / 0.01) ** 2)
    assert reasons("ecg", upward_ecg, "mV") == []
    assert reasons("rsp", np.sin(1.5 * TIME_S).clip(0) ** 2, "V") == []
    assert reasons("sc", 5 + 1 / (1 + np.exp(4 * (4 - TIME_S))), "µS") == []


def test_a_belt_beyond_the_amplifiers_rail_or_a_nearly_steady_skin_is_not_clipped():
    assert reasons("rsp", 4 * np.sin(1.5 * TIME_S) - 10, "V") == []
    assert reasons("sc", (19.8 + TIME_S / 25).clip(None, 20), "µS") == []


@pytest.mark.parametrize("ends_us", [(14, 4), (4, 24)])
def test_skin_that_falls_or_rises_too_fast_for_over_a_second_is_noise(ends_us):
    skin = np.interp(TIME_S, (7, 8.2), ends_us) + 0.2 * np.sin(TIME_S)
    assert reasons("sc", skin, "µS") == ["noise"]


def test_a_steady_temperature_is_not_flat():
    assert reasons("temperature", np.full(100, 33.1), "°C", rate=10) == []


def test_eeg_fails_only_when_many_channels_do(shared):
    eeg = np.load(shared / "data/eeg_eeglab/eeg.npz")["eeg_uv"][:, :1280]
    eeg[:3] = 0
    assert reasons("eeg", eeg, "µV", 128) == []
    eeg[:12] = 0
    assert reasons("eeg", eeg, "µV", 128) == ["flat"]


def test_the_impedance_recording_fails_for_the_right_reasons(shared):
    channels = bioread.read_file(str(shared / "files/acq/pspm_impedance_acq.acq")).channels
    expected = {"sc": "clipped", "ecg": "flat", "cor": "hum", "rsp": "clipped"}
    for channel, (role, reason) in zip(channels, expected.items(), strict=False):
        unit = channel.units.replace("microsiemens", "µS")
        assert reasons(role, channel.data, unit, 2000) == [reason]
        assert reasons(role, channel.data[100_000:120_000], unit, 2000) == [reason]


def test_real_emg_with_and_without_hum(shared):
    found = [
        reasons("cor", pd.read_csv(path)["EMG_cor"], "a.u.", 2000)
        for path in sorted((shared / "data/facial_emg_raw").glob("sample_*"))
    ]
    assert found == [["gap", "hum"], ["gap", "hum"], ["gap"], []]


@given(
    st.lists(st.floats(-1e6, 1e6, width=32) | st.just(np.nan), max_size=30),
    st.integers(1, 300),
    st.sampled_from([0.5, 1, 3.90625, 25, 100, 999.9]),
    st.sampled_from(["mV", "µS", "V", "°C", "µV", "a.u."]),
)
def test_any_samples_get_a_verdict_with_advice(values, repeats, rate, unit):
    for role in JUDGED_ROLES:
        problems = judge_quality(role, np.repeat(values, repeats), rate, unit)
        assert all(problem.advice.endswith(".") for problem in problems)
        has_gap = not values or np.isnan(values).any()
        assert has_gap == any(problem.reason == "gap" for problem in problems)
