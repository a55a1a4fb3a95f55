"""A session that was run under the wrong code is voided, and imported under the right one."""

import numpy as np
import pandas as pd
import pytest

from labapp.errors import LabappError
from labapp.exchange.options import ImportOptions
from labapp.formats.streams import ChannelInfo, StreamInfo
from labapp.store.after_recording import void_session
from labapp.store.corrections import Correction, add_correction, read_corrections
from labapp.store.listing import list_sessions
from labapp.store.merge.merge_study import merge_study
from labapp.store.record import SessionRecord
from labapp.store.session import load_session
from labapp.store.session_writer import SessionWriter
from labapp.study.folder import Study
from labapp.study.protocol import load_protocol
from labapp.workflows.erase import erase_participant
from labapp.workflows.import_recording import import_recording
from labapp.workflows.study_setup import withdraw_participant

NAME = "picture-ratings"


@pytest.fixture
def resumed(study):
    """The folder of a session of P01 with two raw files, notes and a correction."""
    place = {"participant": "P01", "protocol_name": NAME, "session": 2, "source": "lsl"}
    record = SessionRecord(
        **place, rehearsal=False, notes="hot", protocol=load_protocol(study, NAME)
    )
    writer = SessionWriter.start(study, record, delay_s=0.03)
    for trial in (1, 2):
        stream = writer.add_stream(StreamInfo("amp", 50, (ChannelInfo("EDA", "sc", "µS"),)))
        writer.write_samples(stream, np.arange(1000.0)[:, None], 900 + np.arange(1000) / 50.001)
        for event, time_s in (("onset", 905), ("offset", 911), ("end", 912)):
            fields = {"event": event, "trial": trial, "condition": "neutral", "liking": trial}
            writer.write_event(time_s, fields)
        folder = writer.finish("stopped").folder
        if trial == 1:
            writer = SessionWriter.resume(folder)
    add_correction(folder, Correction(action="add_period", name="a", time_s=1, end_s=4, reason="x"))
    return folder


def test_a_resumed_session_moves_whole_and_counts_once(study, resumed, tmp_path):
    before, backup = load_session(resumed), Study(tmp_path / "backup")
    merge_study(study, backup, is_backup=True)
    with pytest.raises(LabappError, match="To move it, first void"):
        import_recording(study, resumed / "recording.xdf", "P02")
    path = void_session(resumed, "wrong code") / "recording.xdf"
    with pytest.raises(LabappError, match="only a part of its session"):
        import_recording(study, path, "P02", ImportOptions(units={"sc": "uS"}))
    moved = load_session(import_recording(study, path, "P02").folder)

    pd.testing.assert_frame_equal(moved.trials, before.trials)
    pd.testing.assert_frame_equal(moved.events, before.events)
    np.testing.assert_array_equal(moved.signals["sc"].samples, before.signals["sc"].samples)
    assert read_corrections(moved.folder) == read_corrections(path.parent) != []
    differing = {key for key, value in moved.record if value != getattr(before.record, key)}
    assert differing == {"id", "participant", "session", "warnings", "parts", "read_back_at"}
    assert not moved.warnings
    with pytest.raises(LabappError, match="in session 1 of P02 already"):
        import_recording(study, path.with_name("recording-02.xdf"), "P03")
    merge_study(study, backup, is_backup=True)
    merge_study(backup, study, is_backup=False)
    for copy in (study, backup):
        assert [(e.participant, e.protocol, e.problem) for e in list_sessions(copy)] == [
            ("P02", NAME, "")
        ]


def test_a_damaged_session_is_not_moved(study, resumed):
    path = void_session(resumed, "wrong code") / "recording-02.xdf"
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(LabappError, match="has changed since it was saved"):
        import_recording(study, path, "P02")
    assert study.participant_codes() == ["P01"]


def test_erasing_names_the_original_of_a_moved_session(study, resumed):
    voided = void_session(resumed, "wrong code")
    import_recording(study, voided / "recording.xdf", "P02")
    withdraw_participant(study, "P02")
    assert f"Delete {voided} yourself" in " ".join(erase_participant(study, "P02"))
