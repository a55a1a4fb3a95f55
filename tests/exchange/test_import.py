import json

import numpy as np
import pandas as pd
import pytest
import pyxdf

from labapp.errors import Cancelled, LabappError
from labapp.exchange.options import ImportOptions
from labapp.files import sha256_of
from labapp.formats.streams import ChannelInfo, StreamInfo
from labapp.store.listing import list_sessions
from labapp.store.session import load_session
from labapp.workflows.import_recording import import_recording
from labapp.workflows.simulate import simulate
from testbed.inputs.foreign_files import AcqChannel, write_acq, write_xdf
from testbed.standins.recordings import CODES, ONSETS_S, marked, triggered


def test_task1_through_the_command_line(cli, study, shared):
    folder = shared / "data/pictures_systole"
    checksum = sha256_of(folder / "task1.xdf")
    assert "--window SECONDS" in cli("import", folder / "task1.xdf", "P01", fails=True).stderr
    done = cli("import", folder / "task1.xdf", "P01", "--unit", "sc=uS", "--window", 12)
    assert "Window: 10.6 s, cut from 12 s in --window." in done.stdout
    assert "12 s would overlap" in done.stderr
    session, truth = (
        load_session(study.sessions / "P01/iaps-01"),
        pd.read_csv(folder / "events.csv.gz"),
    )
    trials = session.trials
    assert (trials["onset_s"] * 1000).round().tolist() == truth["onset_sample"].tolist()
    assert trials["condition"].tolist() == truth["condition"].tolist()
    assert trials["block"].tolist() == list(range(1, 73))
    assert set(trials["duration_s"]) == {10.6}
    assert (trials["onset_s"].diff().dropna() >= 10.6).all()
    np.testing.assert_array_equal(
        session.signals["ecg"].samples, np.load(folder / "task1.npz")["ecg"]
    )
    assert [session.signals[role].unit for role in ("ecg", "sc")] == ["a.u.", "µS"]
    assert not session.record.rehearsal
    assert sha256_of(folder / "task1.xdf") == checksum
    assert "already" in cli("import", folder / "task1.xdf", "p01", "--window=9", fails=True).stderr
    assert "No trial has a class" in done.stderr


def test_no_trial_comes_in_twice_but_one_file_can_hold_two_sessions(bring, study, tmp_path):
    first, _ = bring(triggered(tmp_path), only=["11"], window_s=5)
    resaved = triggered(tmp_path, markers=[(500, "a note")])
    for path in (resaved, first.folder / "recording.xdf"):
        with pytest.raises(LabappError, match="labapp void P01 1"):
            bring(path, session=2)
    assert len(bring(resaved, only=["54"])[0].trials) == 4
    again = import_recording(study, resaved, "P02", ImportOptions(window_s=5))
    assert "session 1 of P01" in " ".join(again.warnings)


def test_no_trial_spans_a_reset_of_the_clock(bring, tmp_path):
    stamps_s = 20_000 + np.arange(10_000) / 100 - 10_000 * (np.arange(10_000) >= 5000)
    signal = StreamInfo("amp", 100, (ChannelInfo("ECG"),)), np.arange(10_000.0)[:, None], stamps_s
    markers = [(stamps_s[at], "a") for at in (1000, 4500, 8000)]
    session, _ = bring(write_xdf(tmp_path / "a.xdf", [signal], markers))
    ecg, trials = session.signals["ecg"], session.trials
    windows = list(map(ecg.window, trials["onset_s"], trials["duration_s"]))
    assert [(each[0], np.nanmax(each)) for each in windows] == [
        (1000, 2199),
        (4500, 4999),
        (8000, 9199),
    ]
    assert trials["gap"].tolist() == [False, True, False]


def test_inspect_prints_json(cli, shared):
    shown = json.loads(
        cli("inspect", shared / "files/acq/bioread_physio-5.0.1-c.acq", "--json").stdout
    )
    assert shown["channels"][2] == {
        "name": "RESP - RSP100C",
        "unit": "Volts",
        "rate": 3.90625,
        "samples": 241,
    }
    assert shown["markers"][1] == {"time_s": 4.309, "label": "Breathe In"}


@pytest.mark.parametrize(
    ("file", "samples", "rate_hz"),
    [
        ("files/acq/pspm_Acq_ECG_SCR_Marker.acq", [628, 2628, 4628, 6628, 8629], 1000),
        ("files/txt/countenance_femg_raw_exported_sample.txt", [150, 13117], 1000),
        ("data/pictures_neurokit/bio_eventrelated_100hz.csv.gz", [1024, 4958, 9224, 12984], 100),
    ],
)
def test_real_triggers_and_light(bring, shared, file, samples, rate_hz):
    session, _ = bring(shared / file)
    assert (session.trials["onset_s"] * rate_hz).round().tolist() == samples


def test_markers_stay_on_their_samples_across_a_real_clock_reset(bring, shared):
    path = shared / "files/xdf/clock_resets.xdf"
    session, warnings = bring(path, window_s=12)
    assert "2 segments" in warnings and "from a steady rate" in warnings
    markers, eeg = sorted(
        pyxdf.load_xdf(path, dejitter_timestamps=False)[0], key=lambda s: len(s["time_stamps"])
    )
    signal = session.signals["eeg"]
    recorded = np.flatnonzero(~np.isnan(signal.samples[0]))
    np.testing.assert_array_equal(signal.samples[:, recorded].T, eeg["time_series"])
    at_marker = np.searchsorted(eeg["time_stamps"], markers["time_stamps"])
    at_onset = np.searchsorted(recorded, session.trials["onset_s"] * signal.rate)
    assert np.abs(at_onset[:, None] - at_marker).min(axis=1).max() <= 40  # as the stamps stray


def test_mixed_rates_share_one_time_line(bring, tmp_path):
    steps = [
        AcqChannel(name, "mV", np.arange(0, 20_000, divider) >= 10_000, 1, divider)
        for name, divider in (("ECG", 1), ("EDA", 8), ("RSP", 16))
    ]
    session, warnings = bring(write_acq(tmp_path / "a.acq", steps))
    assert {role: s.rate for role, s in session.signals.items()} == {
        "ecg": 1000,
        "sc": 125,
        "rsp": 62.5,
    }
    assert [s.samples.argmax() / s.rate for s in session.signals.values()] == [10, 10, 10]
    assert "no trials" in warnings


def test_eight_lines_with_one_late_give_one_code_for_each_onset(bring, tmp_path):
    names = {"11": "positive-high", "54": "Negative low"}
    trials = bring(triggered(tmp_path), conditions=names, window_s=6)[0].trials
    assert trials["onset_s"].tolist() == ONSETS_S.tolist()
    assert trials["code"].tolist() == CODES
    assert trials["block"].tolist() == list(range(1, 9))
    assert trials.loc[1:2, ["valence_norm", "arousal_norm"]].to_numpy().tolist() == [
        ["positive", "high"],
        ["negative", "low"],
    ]
    assert set(trials["duration_s"]) == {6}


def test_markers_give_the_labels_and_triggers_the_times(bring, tmp_path):
    markers = [(round(s * 1000) + 40, f"pics/{n}.JPG") for n, s in enumerate(ONSETS_S)]
    session, warnings = bring(triggered(tmp_path, ONSETS_S[:-1], CODES[:-1], markers))
    assert session.trials["onset_s"].tolist() == pytest.approx(
        [*ONSETS_S[:-1], ONSETS_S[-1] + 0.04]
    )
    assert session.trials["stimulus"].tolist() == list("01234567")
    assert "trigger misses" in warnings


def test_stray_doubled_and_outside_markers_are_reported(bring, tmp_path):
    markers = [(s, "pleasant") for s in ONSETS_S] + [(10.02, "pleasant"), (400, "pleasant")]
    markers += [(1, "Rest_Start"), (8, "Rest_End"), (30, "cough")]
    session, warnings = bring(marked(tmp_path, sorted(markers)))
    assert session.trials["onset_s"].tolist() == ONSETS_S.tolist()
    assert all(part in warnings for part in ('"cough"', "once: 10.020 s", "left out: 400.000 s"))
    assert session.events["event"].tolist()[:2] == ["rest_start", "rest_end"]


# Guards against https://github.com/labstreaminglayer/pylsl/issues/23
def test_markers_on_another_clock_are_an_error(bring, study, tmp_path):
    with pytest.raises(LabappError, match="8 of 8 onsets lie outside the signal"):
        bring(marked(tmp_path, [(s, "a") for s in ONSETS_S], start_s=1.7e9))
    assert not study.participant_codes()


def test_no_window_reaches_the_next_trial_or_across_a_pause(bring, tmp_path):
    path = triggered(tmp_path, [10, 30, 32, 50, 70, 90], range(1, 7), [(75_000, "Segment 2")])
    session, warnings = bring(path)
    assert session.trials["duration_s"].tolist() == pytest.approx([12, 2, 12, 12, 5, 12], abs=0.002)
    assert "overlap" in warnings and "paused" in warnings


def test_a_psychopy_table_is_matched_by_time_despite_a_lost_and_a_stray_trigger(bring, tmp_path):
    path = triggered(tmp_path, [3, *np.delete(ONSETS_S, 2)], [7, *np.delete(CODES, 2)])
    started_s = np.append(np.nan, ONSETS_S * 1.0001 + 37.2)
    session, warnings = bring(
        path,
        {
            "image": ["", *(f"stim\\{n}.1.jpg" for n in range(8))],
            "condition": ["", *["negative-high"] * 4, *["positive-low"] * 4],
            "trials.thisN": [np.nan, *range(8)],
            "trial.started": started_s - 1.01,
            "fixation.started": started_s - 1,
            "image.started": started_s,
            "image.stopped": started_s + 6,
            "valence_resp.keys": ["", "1", "num_2", "None", "5", "9", "8", "7", "6"],
            "arousal_slider.response": [np.nan, *range(1, 9)],
            "key_resp.rt": [np.nan, *[1.5] * 8],
            "participant": "x",
        },
        scale=(1, 9),
    )
    trials = session.trials
    assert trials["onset_s"].tolist() == pytest.approx(ONSETS_S, abs=1e-3)
    assert trials["stimulus"][2] == "2.1"
    assert (
        trials["valence_self"].fillna("").tolist() == ["negative"] * 2 + [""] * 2 + ["positive"] * 4
    )
    assert trials["arousal_rating"].tolist() == [n / 8 for n in range(8)]
    assert trials.loc[0, ["duration_s", "response_time_s", "arousal_norm"]].tolist() == [
        6,
        1.5,
        "high",
    ]
    assert (
        "fitted clock at 41.250 s" in warnings and "fit no row of events.csv: 3.000 s" in warnings
    )


def test_an_eprime_export(bring, tmp_path):
    table = pd.DataFrame(
        {
            "Subject": 1,
            "Procedure[Trial]": ["PracProc"] + ["TrialProc"] * 8,
            "Picture": [f"{n}.bmp" for n in range(9)],
            "Fixation.OnsetTime": np.append(50, ONSETS_S * 1000 + 8000).astype(int),
            "Stimulus.OnsetTime": np.append(1050, ONSETS_S * 1000 + 9000).astype(int),
            "ValMn": 7.5,
            "Rating.RT": 1250,
        }
    )
    text = "C:\\lab\\study-1-1.edat2\r\n" + table.to_csv(index=False, sep="\t")
    trials = bring(triggered(tmp_path), text.encode("utf-16"))[0].trials
    assert trials["onset_s"].tolist() == ONSETS_S.tolist()
    assert trials.loc[0, ["stimulus", "valence_norm", "response_time_s"]].tolist() == [
        "1",
        "positive",
        1.25,
    ]


def test_one_participant_is_picked_from_a_study_s_table(study, shared, tmp_path):
    folder = shared / "data/facial_emg_mimicry"
    person, events = np.load(folder / "s09.npz"), pd.read_csv(folder / "events.csv.gz")
    pd.DataFrame({name: person[name] for name in ("eda", "cor_env")}).to_csv(tmp_path / "a.csv")
    options = ImportOptions(events=folder / "events.csv.gz", rate_hz=100, window_s=6)
    trials = load_session(import_recording(study, tmp_path / "a.csv", "S09", options).folder).trials
    own = events[events["subject"] == 9].sort_values("onset_sample")
    assert (trials["onset_s"] * 100).round().tolist() == own["onset_sample"].tolist()
    assert trials["condition"].tolist() == own["condition"].tolist()


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"condition": list("abababab")}, "position alone"),
        ({"code": CODES[::-1]}, "position alone"),
        ({"image.started": np.arange(8) * 15.0}, "belong together"),
        ({"onset_ms": ONSETS_S * 1e6, "code": 99}, "belong together"),
        ({"onset_ms": ONSETS_S}, "lie within 0.108 s"),
        ({"onset": ["10", "soon"]}, "'soon' in data row 2"),
        ({"onset": ONSETS_S, "valence_rating": 4}, "--scale"),
        ({"cat.started": ONSETS_S, "dog.started": ONSETS_S}, "--column"),
    ],
)
def test_tables_that_cannot_be_trusted_are_refused(bring, study, tmp_path, table, cause):
    with pytest.raises(LabappError, match=cause):
        bring(triggered(tmp_path), table)
    assert not study.participant_codes()


def test_evenly_spaced_trials_with_the_first_mark_lost_are_not_guessed(bring, tmp_path):
    path = triggered(tmp_path, 10 + 15 * np.arange(1, 8), [1] * 7)
    with pytest.raises(LabappError, match="in exactly one way"):
        bring(path, {"image.started": 15.0 * np.arange(8)})


def test_a_table_without_times_follows_the_codes(bring, tmp_path):
    trials = bring(triggered(tmp_path), {"code": CODES, "valence_self": "Positive"})[0].trials
    assert trials["onset_s"].tolist() == ONSETS_S.tolist()
    assert set(trials["valence_self"]) == {"positive"}


def test_scenes_get_their_baselines_and_ratings(bring, tmp_path):
    table = {
        "onset": [5, 36, 100, 131],
        "duration": [30, 50, 30, 70],
        "clip": ["neutral_1.mp4", "chase.mp4", "neutral_2.mp4", "kiss.mp4"],
        "valence": [np.nan, 3, np.nan, 9],
    }
    trials = bring(marked(tmp_path, []), table, protocol="scenes", scale=(1, 9))[0].trials
    columns = [
        "stimulus",
        "baseline_onset_s",
        "baseline_offset_s",
        "onset_s",
        "duration_s",
        "valence_rating",
    ]
    assert trials[columns].to_numpy().tolist() == [
        ["chase", 5, 35, 36, 50, 0.25],
        ["kiss", 100, 130, 131, 70, 1],
    ]


def test_a_recall_s_stimulus_may_be_its_condition(bring, tmp_path):
    cues = ["calm", "negative-excited"]
    table = pd.DataFrame({"onset": [10, 30], "stimulus": cues, "condition": cues})
    trials = bring(marked(tmp_path, []), table, protocol="recall")[0].trials
    assert trials["condition"].tolist() == cues


def test_recall_with_eeg_at_its_own_rate_and_start(bring, tmp_path):
    eeg = np.zeros((256 * 60, 3), np.float32)
    eeg[256 * 18] = 1e-6
    sites = tuple(ChannelInfo(site, unit="V") for site in ("F3", "F4", "Cz"))
    signals = [
        (StreamInfo("cap", 256, sites, "float32", "EEG"), eeg, 102 + np.arange(len(eeg)) / 256),
        (
            StreamInfo("amp", 100, (ChannelInfo("GSR"),)),
            np.ones((7000, 1)),
            100 + np.arange(7000) / 100,
        ),
    ]
    path = write_xdf(tmp_path / "a.xdf", signals, [(120, "Positive"), (131, "calm"), (142, "3")])
    with pytest.raises(LabappError, match="--condition 1=calm"):
        bring(path, protocol="recall")
    session, _ = bring(path, protocol="recall", conditions={"3": "negative"})
    assert session.trials["condition"].tolist() == ["positive-excited", "calm", "negative-excited"]
    assert session.signals["eeg"].channel_names == ("F3", "F4", "Cz")
    first = session.signals["eeg"].window(session.trials["onset_s"][0], 8)
    assert first[:, 0] == pytest.approx(1)


@pytest.mark.parametrize("step", ["Finding", "Saving"])
def test_a_cancelled_import_leaves_nothing(study, tmp_path, step):
    def cancel(name, share_done):
        if name.startswith(step):
            raise Cancelled

    with pytest.raises(Cancelled):
        import_recording(study, triggered(tmp_path), "P01", ImportOptions(window_s=6), cancel)
    assert not list_sessions(study)
    assert not [
        path for path in study.sessions.rglob("*") if path.is_file() and path.name != ".lock"
    ]


def test_a_participant_code_cannot_leave_the_study(study, tmp_path):
    with pytest.raises(LabappError, match="participant code"):
        import_recording(study, triggered(tmp_path), "../P01")


def test_a_raw_file_of_labapp_s_own_keeps_its_trials_and_stays_a_rehearsal(bring, study):
    original = load_session(simulate(study, "S01", sessions=1, trials=4)[0])
    session, warnings = bring(original.folder / "recording.xdf", units={"sc": "uS"})
    assert "left behind" in warnings
    pd.testing.assert_frame_equal(session.trials, original.trials)
    assert session.signals.keys() == original.signals.keys()
    assert session.record.rehearsal


def pulses(heights, rest=0.0, width=5):
    line = np.full(14_000, rest)
    for onset_s, height in zip(ONSETS_S, heights, strict=True):
        line[round(onset_s * 100) :][:width] = height
    return line


NOISE = np.random.default_rng(0).normal(0, 0.01, 14_000)


@pytest.mark.parametrize(
    ("columns", "conditions"),
    [
        ({"TTL": pulses([4.7] * 8) + NOISE}, "11111111"),
        ({"Trigger": pulses([0.3] * 8, rest=4.9) + NOISE}, "11111111"),
        ({"Trigger": pulses([1.1, 4.6] * 4) + NOISE}, "12121212"),
        ({"stim": pulses([1, 2] * 4, width=1)}, "12121212"),
        ({"marker": pulses([3, 3, 4, 4] * 2, rest=np.nan, width=1)}, "33443344"),
        ({"D8": pulses([5, 0] * 4), "D9": pulses([0, 5] * 4)}, "12121212"),
        ({"Trigger": NOISE}, ""),
    ],
)
def test_triggers_as_labs_wire_them(bring, tmp_path, columns, conditions):
    pd.DataFrame({"ECG": NOISE} | columns).to_csv(tmp_path / "a.csv", index=False)
    trials = bring(tmp_path / "a.csv", rate_hz=100)[0].trials
    assert "".join(trials["condition"]) == conditions
    assert trials["onset_s"].tolist() == ONSETS_S.tolist()[: len(conditions)]


def test_a_table_with_clock_times_keeps_its_gap_across_midnight(bring, tmp_path):
    rows = np.delete(np.arange(14_000), slice(3000, 3100))
    times = pd.Timestamp("2024-03-01 23:59:00") + pd.to_timedelta(rows * 10, "ms")
    columns = {"Time": times, "ECG": NOISE[rows], "TTL": pulses([1] * 8)[rows], "who": "P01"}
    header, *lines = pd.DataFrame(columns).to_csv(index=False).splitlines()
    (tmp_path / "a.csv").write_text("\n".join([header, "s,mV,-,-", *lines, ""]))
    session, warnings = bring(tmp_path / "a.csv")
    assert session.trials["onset_s"].tolist() == pytest.approx(ONSETS_S)
    assert session.signals["ecg"].unit == "mV"
    assert "markers" not in warnings


def test_start_and_end_and_another_participant_s_table(bring, tmp_path):
    table = {"Start": ONSETS_S[:4], "End": ONSETS_S[:4] + 6, "subject": 7}
    session, warnings = bring(marked(tmp_path, []), table)
    assert set(session.trials["duration_s"]) == {6}
    assert "participant 7, not P01" in warnings


def test_a_picture_called_cross_is_a_trial_and_milliseconds_are_asked_about(bring, tmp_path):
    table = {"onset": [10, 30], "stimulus": ["Cross 1", "Dog 2"], "duration": 6000, "rt": 900}
    path = marked(tmp_path, [])
    with pytest.raises(LabappError, match="duration_ms=duration"):
        bring(path, table)
    trials = bring(path, table, columns={"duration_ms": "duration", "response_time_ms": "RT"})[
        0
    ].trials
    kept = trials[["stimulus", "duration_s", "response_time_s"]]
    assert kept.to_numpy().tolist() == [["Cross 1", 6, 0.9], ["Dog 2", 6, 0.9]]
