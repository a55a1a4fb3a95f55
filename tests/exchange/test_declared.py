"""Meaning comes from what is declared, and logs come as their programs write them."""

import json

import numpy as np
import pytest

from labapp.controls import CONSOLE, FRONT_END_VARIABLE
from labapp.errors import LabappError
from labapp.exchange.bids.dataset import Include
from labapp.exchange.options import ImportOptions
from labapp.store.session import load_session
from labapp.workflows.export_bids import export_bids
from labapp.workflows.import_recording import import_recording
from testbed.standins.recordings import CODES, ONSETS_S, marked, triggered

NORMS = ["valence_norm", "arousal_norm"]


def test_a_condition_keeps_its_name_and_has_a_class_only_if_it_is_one(bring, tmp_path):
    names = ["valence_high", "arousal_high_valence_low", "high-calorie", "non-negative", "CS-"]
    names += ["key lime", "Positive", "negative_HIGH"]
    table = {"onset": ONSETS_S, "condition": names}
    trials = bring(marked(tmp_path, []), table, window_s=6)[0].trials
    assert trials["condition"].tolist() == names
    assert trials[NORMS].fillna("").agg("/".join, axis=1).tolist() == (
        ["/"] * 6 + ["positive/", "negative/high"]
    )


OWN_PROTOCOL = """
title = "Threat"
roles = ["sc"]
conditions."CS+" = { count = 2, valence = "negative" }
conditions."CS-" = { count = 2 }
conditions.rest = { count = 2 }
conditions.high = { count = 2 }
trial = [{ step = "picture", seconds = 4.5 }]
"""


def test_a_lab_s_own_protocol_gives_the_classes_and_the_window(bring, study, tmp_path):
    (study.protocols / "threat.toml").write_text(OWN_PROTOCOL)
    markers = zip(ONSETS_S, ["CS+", "cs-", "rest", "high"], strict=False)
    trials = bring(marked(tmp_path, markers), protocol="threat")[0].trials
    assert trials["condition"].tolist() == ["CS+", "CS-", "rest", "high"]
    assert trials[NORMS].fillna("").agg("".join, axis=1).tolist() == ["negative", "", "", ""]
    assert set(trials["duration_s"]) == {4.5}
    (study.protocols / "films.toml").write_text(
        OWN_PROTOCOL.replace('"picture", seconds = 4.5', '"clip"')
    )
    for protocol in ("films", "scenes"):
        with pytest.raises(LabappError, match="How long each trial lasts"):
            bring(tmp_path / "a.xdf", protocol=protocol)


@pytest.mark.parametrize(
    ("labels", "protocol", "window"),
    [
        (["happy", "angry", "neutral"], None, None),
        (["happy", "angry", "neutral"], "iaps", None),
        (["happy", "angry", "neutral"], "picture-ratings", None),
        (["11", "54"], None, None),
        (["11", "54"], "iaps", "12 s, from the protocol iaps"),
        (["11", "54"] * 40, None, "12 s, from the protocol iaps"),
        (["positive", "negative-high", "neutral"], None, "12 s, from the protocol iaps"),
        (["pleasant", "neutral"], "picture-ratings", "6 s, from the protocol picture-ratings"),
    ],
)
def test_a_protocol_gives_a_length_only_to_its_own_trials(
    study, tmp_path, labels, protocol, window
):
    np.savez(path := tmp_path / "a.npz", fs=10, eda=np.ones(17_000))
    rows = (f"{10 + 20 * at},{label}\n" for at, label in enumerate(labels))
    (events := tmp_path / "a.csv").write_text("onset,condition\n" + "".join(rows))
    options = ImportOptions(protocol=protocol, events=events)
    if window:
        assert f"Window: {window}." in import_recording(study, path, "P01", options).summary[1]
    else:
        with pytest.raises(LabappError, match=r"--window SECONDS.*its own protocol.*--protocol"):
            import_recording(study, path, "P01", options)


def test_other_channels_keep_their_labels_through_an_export(bring, study, tmp_path):
    arrays = {name: np.arange(99.0) + n for n, name in enumerate(["eda", "Shock mA", "pulse"])}
    np.savez(tmp_path / "a.npz", fs=10, **arrays)
    session, _ = bring(tmp_path / "a.npz", channels={"other": "Shock mA,pulse"})
    exported = next(export_bids(study, tmp_path / "bids").folder.rglob("*.tsv.gz"))
    again = load_session(import_recording(study, exported, "P02").folder)
    assert [*session.signals] == [*again.signals] == ["sc", "Shock mA", "pulse (other)"]


def test_a_scale_that_the_norms_leave_open_is_asked_for(bring, tmp_path):
    table = {"onset": [10, 30], "Valence_mean": [6.1, 1.9], "Arousal_mean": [4.9, 2.4]}
    path = marked(tmp_path, [])
    with pytest.raises(LabappError, match="--scale 1:7"):
        bring(path, table)
    with pytest.raises(LabappError, match="--norm-scale"):
        bring(path, table | {"valence_rating": [9, 1]}, scale=(1, 9))
    with pytest.raises(LabappError, match="ratings or the pictures' norms"):
        bring(path, {"onset": [10, 30], "valence": [9, 1]})
    trials = bring(path, table, scale=(1, 7))[0].trials
    assert trials[NORMS].to_numpy().tolist() == [["positive", "high"], ["negative", "low"]]


def test_ratings_from_1_to_9_may_be_out_of_10(bring, tmp_path):
    path, table = marked(tmp_path, []), {"onset": [10, 30, 50], "valence_rating": [1, 5, 9]}
    with pytest.raises(LabappError, match="--scale 1:9"):
        bring(path, table)
    trials = bring(path, table, scale=(1, 10))[0].trials
    assert trials["valence_self"].tolist() == ["negative", "negative", "positive"]


@pytest.mark.parametrize(
    ("column", "options", "count"),
    [
        ("condition", {"only": ["threat"]}, 4),
        ("condition", {"only": ["*"]}, 8),
        ("condition", {"conditions": {"ITI": "ITI"}}, 8),
        ("condition", {"conditions": {"threat": "negative"}}, 4),
        ("stimulus", {}, 4),
    ],
)
def test_rows_called_iti_may_be_a_condition(bring, tmp_path, column, options, count):
    path, labels = marked(tmp_path, []), ["threat", "ITI"] * 4
    with pytest.raises(LabappError, match=r'"ITI" \(4\) may be trials.*--only'):
        bring(path, {"onset": ONSETS_S, "condition": labels})
    table = {"onset": ONSETS_S, "duration": 6, column: labels}
    assert len(bring(path, table, **options)[0].trials) == count


def test_bids_cardiac_is_kept_but_not_analysed_until_it_is_declared(bring, study, tmp_path):
    path = tmp_path / "sub-01_task-x_physio.tsv"
    np.savetxt(path, np.arange(200).reshape(-1, 2), delimiter="\t")
    sidecar = {"SamplingFrequency": 10, "StartTime": 0, "Columns": ["cardiac", "lead"]}
    path.with_suffix(".json").write_text(json.dumps(sidecar))
    session, warnings = bring(path)
    assert [*session.signals] == ["cardiac"] and "--channel ecg=cardiac" in warnings
    session, warnings = bring(path, channels={"pulse": "cardiac"}, replace=True)
    assert [*session.signals] == ["pulse"] and "cardiac" not in warnings

    bring(path, channels={"ecg": "lead"}, replace=True)
    exported = next(export_bids(study, tmp_path / "bids").folder.rglob("*.tsv.gz"))
    again = load_session(import_recording(study, exported, "P02").folder)
    assert {name: s.samples[0] for name, s in again.signals.items()} == {
        "ecg": 1,
        "cardiac (other)": 0,
    }


def test_the_console_is_told_of_its_fields_and_not_of_options(bring, tmp_path, monkeypatch):
    monkeypatch.setenv(FRONT_END_VARIABLE, CONSOLE)
    _, warnings = bring(marked(tmp_path, [(10, "a"), (15, "a"), (18, "fixation")]), window_s=4)
    assert "“Channels”" in warnings and "“Only these labels”" in warnings and "--" not in warnings


@pytest.mark.parametrize(
    ("columns", "blocks"),
    [({}, [1, 2, 3, 4, 5, 6, 7, 8]), ({"block": "code"}, [1, 1, 2, 2, 2, 3, 4, 5])],
)
def test_blocks_exist_only_if_declared(bring, tmp_path, columns, blocks):
    table = {"onset": ONSETS_S, "code": CODES}
    assert bring(triggered(tmp_path), table, columns=columns)[0].trials["block"].tolist() == blocks


def test_other_columns_travel_but_leave_the_study_only_on_request(bring, study, tmp_path):
    table = {
        "onset": [10, 30],
        "shock": ["yes", None],
        "trial": [7, 8],
        "Gap": [1.5, 2],
        "event": "x",
    }
    session, _ = bring(marked(tmp_path, []), table | {"condition": "a", "valence_note": "=1"})
    first = session.trials.iloc[0]
    assert first[["trial", "shock", "log_trial", "log_Gap"]].tolist() == [1, "yes", 7, 1.5]
    assert first[["log_event", "valence_note"]].tolist() == ["x", "=1"]
    for include in (False, True):
        out = export_bids(study, tmp_path / str(include), Include(log_columns=include)).folder
        assert ("shock" in json.loads(next(out.rglob("*events.json")).read_bytes())) == include


def test_psychopy_s_image_among_other_parts_with_its_end_one_row_late(bring, tmp_path):
    started_s = ONSETS_S + 31.2
    table = {
        "portImage.started": 0.015,
        "image.started": started_s,
        "stimKey.started": started_s + 4,
    }
    table["image.stopped"] = ["None", *(started_s[:-1] + 6)]
    session, warnings = bring(triggered(tmp_path), table)
    assert session.trials["onset_s"].tolist() == pytest.approx(ONSETS_S)
    assert session.trials["duration_s"].tolist() == pytest.approx([6] * 8)
    assert "one row late" in warnings


@pytest.mark.parametrize("times", [{}, {"image.started": ONSETS_S.repeat(3) + 50}])
@pytest.mark.parametrize("codes", [CODES, [7, 15, 3, 9, 12, 1, 5, 14]])
def test_an_inner_loop_s_rows_are_one_trial(bring, tmp_path, times, codes):
    table = {"word": ["", "CALM", "TENSE"] * 8, "mark": np.repeat(codes, 3)} | times
    trials = bring(triggered(tmp_path, codes=codes), table, columns={"code": "mark"})[0].trials
    assert trials["onset_s"].tolist() == pytest.approx(ONSETS_S)
    assert (trials["code"].tolist(), set(trials["word"])) == (codes, {"CALM; TENSE"})


def test_onsets_in_two_columns(bring, tmp_path):
    logged_ms, is_a = (ONSETS_S * 1000 + 9000).astype(int).astype(str), np.equal(CODES, 11)
    table = {"PicA.OnsetTime": np.where(is_a, logged_ms, "NULL")}
    table["PicB.OnsetTime"] = np.where(is_a, "NULL", logged_ms)
    with pytest.raises(LabappError, match=r"onset=PicA\.OnsetTime,PicB\.OnsetTime"):
        bring(triggered(tmp_path), table)
    session, _ = bring(triggered(tmp_path), table, columns={"onset": ",".join(table)})
    assert session.trials["onset_s"].tolist() == pytest.approx(ONSETS_S)


def test_eprime_s_own_log_gives_each_trial_the_values_of_its_block(bring, tmp_path):
    def frame(level, *values):
        lines = [f"Level: {level}", "*** LogFrame Start ***", *values, "*** LogFrame End ***"]
        return "".join("\t" * (level - 1) + f"{line}\r\n" for line in lines)

    text = "*** Header Start ***\r\nSubject: 1\r\n*** Header End ***\r\n"
    for name, onsets_s in (("threat", ONSETS_S[:5]), ("safe", ONSETS_S[5:])):
        text += "".join(frame(3, f"Stimulus.OnsetTime: {s * 1000 + 700:.0f}") for s in onsets_s)
        text += frame(2, f"Condition: {name}")
    log = (text + frame(1, "Group: 2")).encode("utf-16")
    session, warnings = bring(triggered(tmp_path), log, window_s=6)
    assert session.trials["onset_s"].tolist() == pytest.approx(ONSETS_S)
    assert session.trials["condition"].tolist() == ["threat"] * 5 + ["safe"] * 3
    assert "no onset" not in warnings


def test_a_table_is_not_placed_by_hope_when_the_trigger_line_stuck(bring, tmp_path):
    path = triggered(tmp_path, [4.0], [1])
    with pytest.raises(LabappError, match="--offset"):
        bring(path, {"onset": ONSETS_S})
    assert bring(path, {"onset": ONSETS_S}, offset_s=4)[0].trials["onset_s"][0] == 14


def test_a_stray_among_file_names_cuts_no_trial(bring, tmp_path):
    markers = [(s, f"{n}.jpg") for n, s in enumerate(ONSETS_S)] + [(29, "test"), (60, "test")]
    assert bring(marked(tmp_path, sorted(markers)))[0].trials["duration_s"].tolist() == [12] * 8


@pytest.mark.parametrize(("ripple_hz", "lit_s"), [(120, 12), (97, 13), (60, 1.5), (248, 6)])
def test_a_photodiode_that_ripples(bring, tmp_path, ripple_hz, lit_s):
    times_s = np.arange(70_000) / 500
    is_lit = ((since_s := times_s[:, None] - ONSETS_S) >= 0) & (since_s < lit_s)
    light = np.where(is_lit.any(axis=1), 1.1 + 0.4 * np.sin(2 * np.pi * ripple_hz * times_s), 0.1)
    noise = np.random.default_rng(0).normal(0, 0.01, len(light))
    np.savez(tmp_path / "a.npz", fs=500, eda=noise + 5, photodiode=light + noise)
    trials = bring(tmp_path / "a.npz")[0].trials
    assert trials["onset_s"].tolist() == pytest.approx(ONSETS_S, abs=0.002)
    assert trials["duration_s"].tolist() == pytest.approx([lit_s] * 8, abs=0.004)


@pytest.mark.parametrize(
    ("markers", "options", "rest_s"),
    [
        ([], {}, [0, 300]),
        ([(20, "rest start"), (280, "rest end")], {}, [20, 280]),
        ([(50, "cough")], {"trials_from": "none"}, [0, 300]),
    ],
)
def test_a_recording_of_rest_is_a_session(bring, tmp_path, markers, options, rest_s):
    session, _ = bring(marked(tmp_path, markers), **options)
    assert session.trials.empty
    assert session.events["time_s"].tolist() == pytest.approx(rest_s)


@pytest.mark.parametrize(
    ("case", "table", "columns", "window_s"),
    [
        ("psychopy-image-started-ambiguous/rec.csv", "psychopy.csv", {}, 12),
        ("psychopy-stopped-before-started/rec.csv", "psychopy.csv", {}, 6),
        ("psychopy-rows-per-trial/rec.csv", "psychopy.csv", {"code": "mark"}, 12),
        (
            "eprime-two-picture-objects/rec.csv",
            "export.txt",
            {"onset": "PicA.OnsetTime,PicB.OnsetTime"},
            12,
        ),
        ("eprime-raw-log/rec.csv", "Demo-1-1.txt", {}, 12),
        ("xdf-stray-among-file-names/rec.xdf", None, {}, 12),
        ("photodiode-ripple/rec_500hz.csv", None, {}, None),
    ],
)
def test_logs_in_other_labs_layouts(bring, shared, case, table, columns, window_s):
    path = shared / "cases" / case
    options = {"window_s": window_s} if "ambiguous" in case else {}  # Its conditions are its own.
    events = table and path.with_name(table)
    trials = bring(path, events=events, columns=columns, **options)[0].trials
    assert trials["onset_s"].tolist() == pytest.approx(np.arange(10, 151, 20), abs=0.003)
    assert window_s is None or trials["duration_s"].tolist() == pytest.approx([window_s] * 8)
