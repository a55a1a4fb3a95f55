from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import labapp
from labapp.features.detections import detect
from labapp.features.live_measures import LEAD_S, live_measures
from labapp.features.picture_dictionary import FEATURES, HEADLINE_FEATURES
from labapp.features.table import measure_session, session_measures
from labapp.store.corrections import Correction, add_correction, undo_correction
from labapp.store.finished_session import write_session
from labapp.store.signal import Signal
from labapp.study.scoring import Scoring
from labapp.workflows.simulate import simulate
from testbed.inputs import physiology_truth as truth

ONSETS_S = truth.every_23_s(240)


@pytest.fixture(scope="module")
def signals():
    return truth.planted_signals(240)


@pytest.fixture(scope="module")
def clean(signals):
    return measure_session(truth.session_of(signals, ONSETS_S))


@pytest.fixture
def session(signals, tmp_path):
    return replace(truth.session_of(signals, ONSETS_S), folder=tmp_path)


def with_samples(session, role, start_s, end_s, value):
    samples = session.signals[role].samples.copy()
    samples[round(start_s * 1000) : round(end_s * 1000)] = value
    changed = replace(session.signals[role], samples=samples)
    return replace(session, signals=session.signals | {role: changed})


def test_the_table_has_keys_labels_and_features_and_no_skipped_trial(signals):
    labels = {"valence_norm": "positive", "arousal_self": ["low", None, "high"]}
    session = truth.session_of(signals, ONSETS_S[:3], skipped=[True, False, False], **labels)
    table = labapp.extract_features(session)
    assert list(table) == ["participant", "session", "trial", "block", *labels, *FEATURES]
    assert table["trial"].tolist() == [2, 3]
    assert table[list(FEATURES)].notna().all(axis=None)


def test_toolbox_columns_equal_the_public_function_on_the_trials_window(signals, clean):
    window = {role: signal.window(ONSETS_S[2], 12) for role, signal in signals.items()}
    alone = labapp.aubt_features(window, 1000)
    assert clean.table.loc[2, alone.index].tolist() == pytest.approx(alone.tolist())


def test_planted_changes_are_recovered(signals):
    def rate_bpm(t):
        return np.select([(t > 20.5) & (t < 23), (t > 23) & (t < 26)], [54, 72], 60)

    gain = np.repeat([1, 2, 1, 0.5, 1], [20_000, 4000, 4000, 4000, 8000])
    phase = np.cumsum(np.where(np.arange(40_000) < 20_000, 0.25, 0.4)) / 1000
    planted = {
        "ecg": Signal(truth.planted_ecg(truth.beat_times_s(rate_bpm, 40), 40, 1000), 1000, "mV"),
        "cor": Signal(signals["cor"].samples[:40_000] * gain, 1000, "mV"),
        "rsp": Signal(np.cos(2 * np.pi * phase), 1000, "V"),
    }
    row = labapp.extract_features(truth.session_of(planted, [20.1])).iloc[0]
    assert row.filter(like="EMG-change").tolist() == pytest.approx(np.log([2, 1, 0.5]), abs=0.08)
    assert row.filter(like="ECG-rate").tolist() == pytest.approx([-6, 12, 1.75], abs=0.7)
    assert row[["RSP-rate", "RSP-rate-change"]].tolist() == pytest.approx([24, 9], abs=0.7)
    assert row[["RSP-depth", "RSP-depth-change"]].tolist() == pytest.approx([2, 0], abs=0.03)


def test_rmssd_of_alternating_intervals():
    ecg = truth.planted_ecg(np.cumsum([0.8, 0.84] * 20), 34, 1000)
    table = labapp.extract_features(truth.session_of({"ecg": Signal(ecg, 1000)}, [10]))
    assert table["ECG-rmssd"].item() == pytest.approx(40, abs=1.5)


def test_amplitude_averages_responses_and_magnitude_averages_trials():
    skin = truth.planted_skin(ONSETS_S[[0, 2]] + 2, [0.2, 0.6], 120, 100)
    measures = measure_session(truth.session_of({"sc": Signal(skin, 100, "µS")}, ONSETS_S[:4]))
    responses = measures.table.filter(like="SC-response").rename(columns=lambda name: name[12:])
    means = responses[["amplitude", "magnitude", "latency"]].mean().tolist()
    assert means == pytest.approx([0.4, 0.2, 2], rel=0.04)
    # A trial without a response is kept, and is no fault.
    assert responses.loc[1, ["count", "magnitude"]].tolist() == [0, 0]
    assert responses.loc[1, ["amplitude", "latency"]].isna().all()
    assert set(measures.missing["reason"]) == {"no response"}


def test_a_dead_electrode_is_no_non_response_and_other_channels_carry_on(session, clean):
    measures = measure_session(with_samples(session, "sc", 0, 240, 0))
    assert measures.table.filter(regex="^SC").isna().all(axis=None)
    assert set(measures.missing["reason"]) == {"electrode off"}
    assert "sc" not in set(measures.courses["role"])
    others = measures.table.filter(regex="^(?!SC)")
    pd.testing.assert_frame_equal(others, clean.table[others.columns])


def test_an_inverted_day_gives_the_same_features_and_says_so(session, clean):
    measures = measure_session(
        with_samples(session, "ecg", 0, 240, -session.signals["ecg"].samples)
    )
    pd.testing.assert_frame_equal(measures.table, clean.table)
    assert "inverted" in measures.notes[0]
    assert not clean.notes


def test_a_gap_flags_its_own_trial_only_and_no_interval_bridges_it(session, clean):
    for role in session.signals:
        session = with_samples(session, role, ONSETS_S[4] + 5, ONSETS_S[4] + 7, np.nan)
    measures = measure_session(session)
    flagged = measures.quality[~measures.quality["usable"]]
    assert flagged[["trial", "reasons"]].to_numpy().tolist() == [[5, "gap"]] * 5
    assert measures.table.loc[4, list(FEATURES)].isna().all()
    assert np.nanmax(detect(session.signals).hearts["ecg"].intervals.seconds) < 1
    distant = [0, 1, 7, 8]
    pd.testing.assert_frame_equal(measures.table.loc[distant], clean.table.loc[distant], atol=1e-4)
    kept = labapp.extract_features(session, keep_flagged=True).loc[4]
    assert kept["ECG-rmssd"] == pytest.approx(clean.table.loc[4, "ECG-rmssd"], rel=0.2)
    assert kept[["SC-response-magnitude", "ECG-R-mean"]].isna().all()


@pytest.mark.parametrize("action", ["move_beat", "delete_beat", "add_beat"])
def test_beat_corrections_reach_both_feature_sets_and_can_be_undone(session, clean, action):
    beats_s = detect(session.signals).hearts["ecg"].beats.indices / 1000
    beat_s = beats_s[beats_s > ONSETS_S[1] + 4][0]
    time_s = beat_s + 0.4 if action == "add_beat" else beat_s
    edit = Correction(action=action, time_s=time_s, to_time_s=beat_s + 0.03, reason="test")
    add_correction(session.folder, edit)
    changed = labapp.extract_features(session).compare(clean.table)
    assert changed.index.tolist() == [1]
    assert {"ECG-rmssd", "ECG-R-std"} <= set(changed.columns.get_level_values(0))
    undo_correction(session.folder)
    pd.testing.assert_frame_equal(labapp.extract_features(session), clean.table)


def test_a_correction_that_fits_no_beat_is_reported(session):
    add_correction(session.folder, Correction(action="delete_beat", time_s=999, reason="test"))
    assert "999.000 s (delete beat)" in measure_session(session).notes[0]


def test_a_reviewer_overrules_the_quality_check_both_ways(session):
    session = with_samples(session, "cor", ONSETS_S[0], ONSETS_S[0] + 3, 0.05)
    assert np.isnan(labapp.extract_features(session).loc[0, "COR-EMG-min"])
    add_correction(session.folder, Correction(action="restore", role="cor", trial=1, reason="fine"))
    add_correction(session.folder, Correction(action="reject", role="zyg", trial=2, reason="cough"))
    for measures in (measure_session(session), measure_session(session, keep_flagged=True)):
        assert measures.table.filter(like="COR").notna().all(axis=None)
        assert measures.table.filter(like="ZYG").loc[1].isna().all()
        assert measures.missing.to_numpy().tolist() == [[2, "zyg", "all", "rejected: cough"]]


def test_the_course_shows_the_planted_response(clean):
    course = clean.courses.query("role == 'sc'").groupby("time_s")["change"].mean()
    assert (course.index[0], course.index[-1], course.idxmax()) == (-1.75, 11.75, 3.75)
    assert course.max() == pytest.approx(0.3, abs=0.02)
    assert clean.course_units["sc"] == ("µS", "µS")


def test_live_measures_agree_with_the_analysis(signals, clean):
    buffer = {
        role: replace(signal, samples=signal.window(ONSETS_S[3] - LEAD_S, LEAD_S + 15))
        for role, signal in signals.items()
    }
    expected = clean.table.loc[3, list(HEADLINE_FEATURES)].to_dict()
    assert live_measures(buffer, LEAD_S, 12, Scoring()) == pytest.approx(
        expected, rel=0.03, abs=0.02
    )


@pytest.mark.parametrize("onsets_s", [[], [20.0, 40.0]])
def test_a_session_without_signals_or_trials_has_a_bare_table(signals, onsets_s):
    measures = measure_session(truth.session_of({}, onsets_s))
    assert measures.table.shape == (len(onsets_s), 4)
    assert "no signals" in measures.notes[0]
    assert labapp.extract_features(truth.session_of(signals, [])).shape == (0, 4 + 234)


@given(
    rate=st.sampled_from([1, 15.625, 100, 128, 499.83]),
    length_s=st.sampled_from([0, 0.1, 1.5, 8, 30]),
    onset_s=st.floats(0, 20),
    duration_s=st.sampled_from([0.02, 0.5, 3, 6, 12]),
    gap=st.tuples(st.floats(0, 1), st.floats(0, 1)),
    keep_flagged=st.booleans(),
)
def test_every_missing_value_has_a_reason(rate, length_s, onset_s, duration_s, gap, keep_flagged):
    signals = {}
    for role, signal in truth.planted_signals(30, rate).items():
        samples = signal.samples[: round(length_s * rate)]
        samples[round(gap[0] * len(samples)) : round(gap[1] * len(samples))] = np.nan
        signals[role] = replace(signal, samples=samples)
    signals |= {"pulse": signals["rsp"], "frontalis": signals["cor"], "temperature": signals["sc"]}
    measures = measure_session(truth.session_of(signals, [onset_s], duration_s), keep_flagged)
    explained = set(zip(measures.missing["role"], measures.missing["feature"], strict=True))
    for name, feature in FEATURES.items():
        has_reason = bool({(feature.role, name), (feature.role, "all")} & explained)
        assert np.isfinite(measures.table[name].item()) != has_reason, name


@pytest.mark.parametrize("skin_unit", ["µS", "a.u."])
def test_the_picture_recording_passes(shared, skin_unit):
    measures = measure_session(truth.picture_recording(skin_unit))
    assert measures.quality["usable"].tolist() == [True] * 72 * 3
    assert measures.table[["ECG-rate-change", "RSP-rate", "SC-level-change"]].notna().all(axis=None)


def test_mimicry_shows_the_published_group_effect(shared):
    means = truth.mimicry_table().groupby("condition").mean(numeric_only=True)
    means = means.loc[["happy", "neutral", "angry"]]
    assert means["ZYG-EMG-change-middle"].tolist() == pytest.approx([0.15, -0.08, -0.04], abs=0.01)
    assert means["COR-EMG-change-middle"].tolist() == pytest.approx([-0.17, -0.01, 0.04], abs=0.01)


def test_a_response_cut_off_by_the_recordings_end_is_not_counted_as_none():
    skin = Signal(truth.planted_skin([22.5], [0.5], 23.2, 100), 100, "µS")
    measures = measure_session(truth.session_of({"sc": skin}, [20.0], 3.0))
    assert np.isnan(measures.table["SC-response-magnitude"].item())
    assert set(measures.missing["reason"]) == {"a gap could hide a response"}


def test_a_response_that_starts_just_after_a_short_picture_counts():
    skin = Signal(truth.planted_skin([23.3], [0.5], 40, 100), 100, "µS")
    table = labapp.extract_features(truth.session_of({"sc": skin}, [20.0], 3.0))
    assert table["SC-response-magnitude"].item() == pytest.approx(0.5, rel=0.03)


def test_a_channel_too_slow_for_the_toolbox_keeps_its_level_change():
    skin = Signal(5 + 0.01 * np.arange(50), 0.5, "µS")
    measures = measure_session(truth.session_of({"sc": skin}, [40.0]))
    assert measures.table["SC-level-change"].item() > 0
    assert measures.missing.set_index("feature").loc["SC-mean", "reason"] == "sampled too slowly"


def test_a_flagged_trial_is_left_out_until_it_is_restored_whole(study):
    (simulated,) = simulate(study, "S01", sessions=1, trials=4)
    session = labapp.load_session(simulated)
    events = [row.dropna().to_dict() for _, row in session.events.iterrows()]
    events = [
        event | ({"trial": int(event["trial"])} if "trial" in event else {}) for event in events
    ]
    for event in (event for event in events if event.get("trial") == 1):
        event["time_s"] -= 1000  # before the first sample
    events.append({"event": "mark", "label": "cough", "time_s": session.trials["onset_s"][1] + 5})
    record = session.record.model_copy(update={"session": 2, "parts": []})
    folder = write_session(study, record, session.signals, events).folder

    def measured():
        return (
            labapp.extract_features(folder)[["SC-mean", "ECG-rate-change"]]
            .notna()
            .all(axis=1)
            .tolist()
        )

    assert measured() == [False, False, True, True]
    assert "cough" in set(session_measures(folder).missing["reason"])
    for trial, action in ((1, "restore"), (2, "restore"), (3, "reject")):
        add_correction(folder, Correction(action=action, role="all", trial=trial, reason="looked"))
    assert measured() == [False, True, False, True]
