"""Sessions whose source was held up or changed its rate. Each sample holds its own true time."""

import numpy as np
import pytest
import pyxdf

from labapp.formats.read_recording import read_recording
from labapp.formats.streams import ChannelInfo, StreamInfo
from labapp.store.session_writer import SessionWriter
from testbed.inputs.foreign_files import write_xdf
from tests.store.test_sessions import ECG, SLOW, record, show

ONSETS_S = (10, 30, 55, 65, 80, 100, 125, 140)


def taken_s(*legs):
    """From 500 s on. Each leg is a rate and how long it lasts."""
    steps_s = [np.full(round(rate_hz * length_s), 1 / rate_hz) for rate_hz, length_s in legs]
    return 500 + np.cumsum(np.concatenate(steps_s))


def deliver(writer, info, times_s, held_s=(0, 0)):
    stream, random = writer.add_stream(info), np.random.default_rng(0)
    for packet in np.array_split(times_s, len(times_s) // round(info.nominal_rate_hz / 10)):
        arrived_s = packet[-1] + random.exponential(0.002)
        if held_s[0] < arrived_s < held_s[1]:
            arrived_s = held_s[1] + (arrived_s - held_s[0]) / 1000
        writer.write_samples(stream, packet[:, None], arrived_s)


def run(study, *streams, onsets_s=ONSETS_S):
    writer = SessionWriter.start(study, record(study))
    for stream in streams:
        deliver(writer, *stream)
    for trial, onset_s in enumerate(onsets_s, 1):
        show(writer, trial, 500 + onset_s)
    return writer.finish("stopped")


def times_at_onsets_s(session, role):
    signal = session.signals[role]
    return np.array([signal.window(at_s, 1)[0] for at_s in session.trials["onset_s"]]) - 500


def test_a_suspension_that_covers_most_of_a_session_changes_nothing(study):
    session = run(study, (ECG, taken_s((1000.1, 37)), (507, 527)), onsets_s=(2, 5, 30))
    assert session.signals["ecg"].rate == pytest.approx(1000.1, abs=0.02)
    assert not session.signals["ecg"].gaps_s() and not session.warnings
    assert times_at_onsets_s(session, "ecg") == pytest.approx([2, 5, 30], abs=0.001)


@pytest.mark.parametrize(
    ("other_hz", "start_s", "end_s"),
    [(500, 60, 150), (850, 0, 120), (1150, 60, 120), (2000, 60, 150)],
)
def test_a_stretch_at_another_rate_is_a_named_gap_of_its_true_length(
    study, other_hz, start_s, end_s
):
    times_s = taken_s((1000.1, start_s), (other_hz, end_s - start_s), (1000.1, 150 - end_s))
    session = run(study, (ECG, times_s), (SLOW, taken_s((125, 150))))
    ecg, is_hit = session.signals["ecg"], [start_s < each < end_s for each in ONSETS_S]
    assert ecg.rate == pytest.approx(1000.1, abs=0.02)
    assert ecg.duration_s == pytest.approx(150, abs=0.02)
    assert np.isnan(ecg.samples).sum() / ecg.rate == pytest.approx(end_s - start_s, abs=0.3)
    assert session.trials["gap"].tolist() == is_hit
    expected_s = np.where(is_hit, np.nan, ONSETS_S)
    np.testing.assert_allclose(times_at_onsets_s(session, "ecg"), expected_s, 0, 0.001)
    np.testing.assert_allclose(times_at_onsets_s(session, "sc"), ONSETS_S, 0, 0.01)
    (warning,) = session.warnings
    assert f'"amp" ran at {other_hz} Hz instead of 1000.1 Hz' in warning
    streams, _ = pyxdf.load_xdf(session.folder / "recording.xdf", select_streams=[{"name": "amp"}])
    np.testing.assert_array_equal(streams[0]["time_series"][:, 0], times_s)


def test_a_resume_at_another_rate_spoils_no_earlier_trial(study):
    first = run(study, (ECG, taken_s((1000, 40))), onsets_s=(10, 30))
    writer = SessionWriter.resume(first.folder)
    deliver(writer, ECG, taken_s((500, 100)))
    show(writer, 3, 550)
    session = writer.finish("stopped")
    assert session.signals["ecg"].rate == pytest.approx(1000, abs=0.01)
    assert session.trials["gap"].tolist() == [False, False, True]
    assert "from 42.0 s to 142.0 s" in session.warnings[0]


def test_a_source_that_is_steadily_off_its_nominal_rate_keeps_every_sample(study):
    session = run(study, (ECG, taken_s((930, 150))))
    assert session.signals["ecg"].rate == pytest.approx(930, abs=0.01)
    assert not session.trials["gap"].any() and not session.warnings


def test_another_recorders_file_gets_the_same_gap(tmp_path):
    times_s = taken_s((100, 60), (50, 60), (100, 30))
    stream = StreamInfo("belt", 100, (ChannelInfo("RSP"),)), times_s[:, None], times_s
    recording = read_recording(write_xdf(tmp_path / "a.xdf", [stream], [(510, "a")]))
    (belt,) = recording.channels
    assert [each.rate_hz for each in belt.stretches] == pytest.approx([100, 100])
    assert len(belt.raw) == pytest.approx(9000, abs=3)
    placed_s = belt.times_s(np.arange(len(belt.raw))) + recording.clock_start_s
    np.testing.assert_allclose(placed_s, belt.samples, 0, 0.011)
    (warning,) = recording.warnings
    assert '"belt" ran at 50 Hz instead of 100 Hz from 60.0 s to 120.0 s' in warning
