"""Simulated sessions that each released version wrote. Add folders here; never change one."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import pyxdf

import labapp
from labapp.store.corrections import read_corrections
from labapp.store.listing import list_sessions
from labapp.store.record import SessionRecord
from labapp.store.record_json import FORMAT_VERSION
from labapp.study.participants import load_participant

FIXTURES = Path(__file__).parents[1] / "fixtures"
SESSIONS = sorted(path.parent for path in FIXTURES.glob("format-*/*/*/session.json"))


def test_the_current_format_has_a_session_of_each_protocol(study):
    kept = {
        path.name.rpartition("-")[0] for path in FIXTURES.glob(f"format-{FORMAT_VERSION}/*/*-01")
    }
    assert kept == set(study.protocol_files())


def holds(whole, part):
    """Whether nothing of `part` is lost in `whole`, which may have gained keys."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


@pytest.mark.parametrize("folder", SESSIONS, ids=lambda path: f"{path.parents[1].name}-{path.name}")
def test_a_released_session_opens_whole(folder):
    stored = json.loads((folder / "session.json").read_text("utf-8"))
    session = labapp.load_session(folder)
    assert (session.state, session.warnings) == ("complete", [])
    assert holds(session.record.model_dump(mode="json"), stored)

    trials = pd.read_csv(folder / "events.tsv", sep="\t")
    as_stored = session.trials[trials.columns].astype(trials.dtypes)
    pd.testing.assert_frame_equal(as_stored, trials, rtol=0, atol=1e-4)

    streams = [s for part in stored["parts"] for s in pyxdf.load_xdf(folder / part["file"])[0]]
    markers = [stream for stream in streams if stream["info"]["type"] == ["Markers"]]
    assert len(session.events) == sum(len(stream["time_stamps"]) for stream in markers)
    assert set(session.signals) == set(stored["protocol"]["roles"])
    for role, signal in session.signals.items():
        raw = np.vstack([s["time_series"][:, rows] for s in streams if (rows := rows_of(s, role))])
        ours = np.atleast_2d(signal.samples).T
        np.testing.assert_array_equal(ours[~np.isnan(ours[:, 0])], raw)
        assert signal.rate == pytest.approx(stored["timing"]["signals"][role]["measured_rate_hz"])


def rows_of(stream, role):
    channels = stream["info"]["desc"][0]["channels"][0]["channel"]
    return [at for at, channel in enumerate(channels) if channel["type"] == [role]]


def test_format_1_keeps_its_participant_resume_and_corrections(study):
    folder = shutil.copytree(FIXTURES / "format-1" / "F01", study.sessions / "F01") / "iaps-01"
    assert [entry.state for entry in list_sessions(study)] == ["complete"] * 4
    assert load_participant(study, "F01").exclusions == ("spider",)
    assert [each.action for each in read_corrections(folder)] == ["delete_beat", "reject"]
    assert labapp.load_session(folder).trials["seen_before"].tolist() == [False, True, False]
    assert labapp.extract_features(folder)["SC-mean"].isna().tolist() == [False, False, True]


def test_format_2_keeps_its_fields_answers_sounds_and_undone_corrections(study):
    home = shutil.copytree(FIXTURES / "format-2" / "F02", study.sessions / "F02")
    session = labapp.load_session(home / "picture-startle-01")
    assert load_participant(study, "F02").fields == {"group": "placebo"}
    assert [(each.action, each.role) for each in read_corrections(session.folder)] == [
        ("reject", "all")
    ]
    assert set(session.record.answers) == {"mood_awake", "mood_tired", "mood_energy"}
    assert session.trials[["probe_s", "pleasantness"]].notna().all(axis=None)
    assert [part.checksums is not None for part in session.record.parts] == [True, True]


def test_the_tables_of_a_format_1_record_are_written_back_as_they_were():
    stored = json.loads((FIXTURES / "format-1/F01/iaps-01/session.json").read_text("utf-8"))
    guided = [{"role": "cor", "passed": False, "sentence": "No frown was seen."}]
    channel = {"role": "ecg", "channel": 1, "gain": 500.0, "unit": "V"}
    tables = {
        "signal_check": {"passed": True, "guided": guided, "on_resuming": [{"passed": False}]},
        "backup": {"folder": "D:", "verified_at": "2026-12-01T09:00:00.250000+00:00", "sha256": {}},
        "provenance": {"file": "a.acq", "drift_ppm": 0.0, "a key of another version": [1]},
        "rig": {"mains_hz": 50, "setup": {"sources": [{"kind": "mp150", "channels": [channel]}]}},
        "timing": stored["timing"],
    }
    written = json.loads(SessionRecord.model_validate(stored | tables).model_dump_json())
    assert {name: written[name] for name in tables} == tables
