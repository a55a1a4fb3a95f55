import shutil
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from labapp.errors import Cancelled, LabappError
from labapp.exchange.options import ImportOptions
from labapp.store.after_recording import void_session
from labapp.store.listing import list_sessions
from labapp.store.session import load_session
from labapp.study.participants import Participant, save_participant
from labapp.wording import said_once
from labapp.workflows.analyze import analyze
from labapp.workflows.feature_export import export_features
from labapp.workflows.import_patterns import match_files, pattern_like
from labapp.workflows.import_study import import_study


def write_day(study, code, day, rate_hz=20, seconds=6, name="{}_day{}.npz"):
    for folder in ("raw", "logs"):
        (study.root / folder).mkdir(exist_ok=True)
    noise = np.random.default_rng([*code.encode(), day]).normal(0, 0.002, 80 * rate_hz)
    np.savez(study.root / "raw" / name.format(code, day), fs=rate_hz, eda=5 + noise.cumsum())
    log = {"t0": [10, 30, 50], "duration": seconds, "condition": ["CS+", "CS-", "CS+"]}
    pd.DataFrame(log).to_csv(
        study.root / f"logs/{code.lower()}-{day:02d}.tsv", sep="\t", index=False
    )


def bring_all(study, pattern="raw/{participant}_day{session}.npz", dry_run=False, **options):
    usual = {"events": study.root / "logs/{participant}-{session}.tsv", "columns": {"onset": "t0"}}
    pattern, options = study.root / pattern, ImportOptions(**usual | options)
    matches = match_files(pattern, None, options)
    return import_study(study, pattern, matches, options, dry_run=dry_run)


def results(done):
    return {each.file.path.name: each.result for each in done.outcomes}


def test_one_command_goes_past_bad_files_and_keeps_its_choices(cli, study):
    for code, day in (("P1", 1), ("P1", 2), ("P2", 1), ("P3", 1), ("P4", 1)):
        write_day(study, code, day)
    (study.root / "raw/P3_day1.npz").write_bytes(b"cut")
    (study.root / "raw/._P1_day1.npz").write_bytes(b"\0\5\26\7")
    (study.root / "raw/P4_day1.npz").rename(study.root / "raw/P4 day1.npz")
    arguments = [
        "raw/{participant}_day{session}.npz",
        "--events",
        "logs/{participant}-{session}.tsv",
    ]
    done = cli("import", *arguments, "--column", "onset=t0", "--unit", "sc=uS", fails=True)
    assert "P1_day2.npz → P1, session 2, with p1-02.tsv" in done.stdout
    assert "6 files: 3 imported, 1 failed, 2 left out." in done.stdout
    assert done.stderr.count("No trial has a class") == 1 and "3 sessions" in done.stderr

    for day in (1, 2):
        write_day(study, "P3", day)
    (study.root / "raw/P3_day2.npz").rename(study.root / "late.npz")
    assert "3 already in, 1 imported" in cli("import").stdout
    assert "Imported 3 trials" in cli("import", "late.npz", "P3", "--session", 2).stdout
    sessions = [load_session(entry.folder) for entry in list_sessions(study)]
    assert [each.signals["sc"].unit for each in sessions] == ["µS"] * 5
    assert sessions[-1].trials["condition"].tolist() == ["CS+", "CS-", "CS+"]


def test_nothing_comes_in_twice_or_comes_back(study):
    for code in ("A", "B", "C"):
        write_day(study, code, 1)
    assert set(results(bring_all(study, dry_run=True)).values()) == {"ready"}
    assert not list_sessions(study) and not (study.root / "import.toml").exists()
    bring_all(study)
    write_day(study, "A", 2)
    shutil.copy(study.root / "raw/A_day1.npz", study.root / "raw/A_day2.npz")
    void_session(study.session_folder("B", "iaps", 1), "lead fell off")
    save_participant(study, Participant(code="C", withdrawn_on=date(2027, 1, 1)))
    changed = bring_all(study, window_s=4)
    assert [*results(changed).values()] == ["already in", "failed", "left out", "left out"]
    assert "--replace" in changed.warnings[0]
    for first in ("imported", "already in"):
        again = bring_all(study, window_s=4, replace=True)
        assert [*results(again).values()] == [first, "failed", "left out", "left out"]
    (entry,) = list_sessions(study, "A")
    assert set(load_session(entry.folder).trials["duration_s"]) == {4}
    assert len(list_sessions(study, "A", voided=True)) == 2


def test_names_that_leave_the_session_open_are_asked_about(study):
    write_day(study, "A", 1, name="{}_pre.npz")
    write_day(study, "A", 2, name="{}_POST.npz")
    assert "Several files" in bring_all(study, "raw/{participant}_*.npz").outcomes[0].remark
    pattern = "raw/{participant}_{session}.NPZ"
    assert "--session-name" in bring_all(study, pattern).outcomes[0].remark
    done = bring_all(study, pattern, session_names={"pre": "1", "post": "2"})
    assert [(x.file.session, x.result) for x in done.outcomes] == [(1, "imported"), (2, "imported")]
    with pytest.raises(LabappError, match=r"not \{day\}"):
        bring_all(study, "raw/{participant}_{day}.npz")


def test_a_cancelled_import_leaves_only_whole_sessions(study):
    def cancel(step, share_done):
        raise Cancelled

    for number in range(8):
        write_day(study, f"P{number}", 1)
    pattern = study.root / "raw/{participant}_day{session}.npz"
    with pytest.raises(Cancelled):
        import_study(
            study, pattern, match_files(pattern, None, ImportOptions()), ImportOptions(), cancel
        )
    entries = list_sessions(study)
    assert len(entries) < 8 and all(entry.state == "complete" for entry in entries)


def test_a_file_s_name_suggests_the_pattern():
    pattern = pattern_like(Path("lab 1/raw/P01/p01_2021_day01.acq"), "P01", 1)
    assert pattern == Path("lab 1/raw/{participant}/{participant}_2021_day{session}.acq")


def test_like_warnings_are_said_once_and_unlike_ones_apart():
    notes = [(f"P{n}", f"{n} rows of log_{'abc'[n]}.csv have no onset.") for n in range(3)]
    assert list(said_once([*notes, ("P1", "The file is cut off.")])) == [
        "3 sessions have a note like this one of P0: 0 rows of log_a.csv have no onset.",
        "P1: The file is cut off.",
    ]


def test_sessions_with_other_windows_are_measured_on_the_common_one(study, tmp_path):
    write_day(study, "A", 1, seconds=6)
    write_day(study, "A", 2, seconds=12)
    bring_all(study, units={"sc": "uS"})
    assert "measured on their first 6 s" in analyze(study).warnings[0]
    cut = pd.read_csv(export_features(study, ["A"], tmp_path / "cut.csv").table)
    bring_all(study, units={"sc": "uS"}, window_s=6, replace=True)
    same = pd.read_csv(export_features(study, ["A"], tmp_path / "same.csv").table)
    assert same.filter(like="SC-").notna().any(axis=1).all()
    pd.testing.assert_frame_equal(cut, same)


def test_other_rates_and_two_halves_of_one_recording_are_refused(study):
    write_day(study, "A", 1)
    write_day(study, "A", 2, rate_hz=40)
    for day, rows in ((1, [0, 1]), (2, [2])):
        write_day(study, "B", day)
        shutil.copy(study.root / "raw/B_day1.npz", study.root / f"raw/B_day{day}.tmp")
        log = study.root / f"logs/b-0{day}.tsv"
        pd.read_csv(log, sep="\t").iloc[rows].to_csv(log, sep="\t", index=False)
    (study.root / "raw/B_day2.tmp").replace(study.root / "raw/B_day2.npz")
    assert set(results(bring_all(study)).values()) == {"imported"}
    for code, reason in (("A", "at 20 and 40 Hz"), ("B", "parts of one recording")):
        with pytest.raises(LabappError, match=reason):
            analyze(study, [code])


def test_the_fear_study_goes_in_with_the_authors_onsets(study, shared):
    folder = shared / "data/fear_conditioning"
    events = folder / "originals/sub-FC{participant}_task-*_events.tsv"
    pattern = folder / "originals/Sub{participant}_Day{session}_*.acq"
    done = bring_all(study, pattern, events=events, columns={})
    # In the last file the trigger line stuck, and the authors have no onsets for it either.
    assert [*results(done).values()] == ["imported"] * 5 + ["failed"]
    truth = pd.read_csv(folder / "events.csv.gz").query("phase in ('acquisition', 'renewal')")
    for entry in list_sessions(study):
        own = truth[
            (truth["participant"] == f"S{entry.participant}") & (truth["day"] == entry.session)
        ]
        trials = load_session(entry.folder).trials
        assert trials["onset_s"].tolist() == pytest.approx(own["source_onset_s"].tolist(), abs=1e-6)
        assert trials["condition"].tolist() == own["condition"].tolist()


def test_the_37_people_of_the_mimicry_study_go_in_from_one_table(study, shared):
    folder = shared / "data/facial_emg_mimicry"
    bring = partial(bring_all, study, events=folder / "events.csv.gz", columns={})
    few, envelopes = folder / "s0{participant}.npz", {"cor": "cor_env", "zyg": "zyg_env"}
    assert 'each with --channel "cor=cor_env"' in bring(few).outcomes[0].remark
    first, second, *_ = bring(folder / "s1{participant}.npz", events=None).rows
    assert "Several channels" in first[-1] and second[-1] == "As s10.npz."
    assert "--window" in bring(few, channels=envelopes).outcomes[0].remark
    raw = bring(few, True, channels=envelopes | {"zyg": "zyg_raw"}, window_s=6)
    assert ["Zygomaticus" in w for w in raw.warnings if "part of the EMG band" in w] == [True]
    done = bring(folder / "s{participant}.npz", channels=envelopes, window_s=6)
    assert "6 s, from --window" in done.rows[0]
    assert done.summary == "37 files: 37 imported." and len(done.warnings) < 10
    for number, own in pd.read_csv(folder / "events.csv.gz").groupby("subject"):
        trials = load_session(study.session_folder(f"{number:02d}", "iaps", 1)).trials
        own = own.sort_values("onset_sample")
        assert (trials["onset_s"] * 100).round().tolist() == own["onset_sample"].tolist()
        assert trials["condition"].tolist() == own["condition"].tolist()
