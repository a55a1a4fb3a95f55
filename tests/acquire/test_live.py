import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labapp.formats.streams import ChannelInfo, StreamInfo
from labapp.link.messages import Piece
from labapp.link.recent_signals import LiveSignals
from labapp.link.verdicts import take_reading

STREAM = StreamInfo("amplifier", 100, (ChannelInfo("spare"), ChannelInfo("ECG", "ecg", "mV")))


@given(st.integers(0, 2**32 - 1), st.integers(10, 40))
def test_live_samples_keep_their_times_through_jitter_a_stall_and_a_gap(seed, lost_from):
    """Each sample's value is the time at which it was taken."""
    random, live = np.random.default_rng(seed), LiveSignals()
    for number in (*range(lost_from), *range(lost_from + 20, 100)):
        times_s = 50 + np.arange(10 * number, 10 * number + 10) / 100
        arrived_s = times_s[-1] + random.exponential(0.004)
        stalled_s = max(arrived_s, 58.5) if number > 70 else arrived_s
        live.add([Piece(STREAM, np.column_stack([-times_s, times_s]), stalled_s)])

    trace = live.between("ecg", 50.5, 59.5)
    errors_s = trace.samples - (50.5 + np.arange(900) / 100)
    assert np.nanmax(np.abs(errors_s)) < 0.031
    assert np.isnan(trace.samples).sum() == pytest.approx(200, abs=2)
    assert live.recent("ecg", 1).samples[-1] == pytest.approx(59.99)
    assert (live.roles, live.recent("sc", 1)) == (["ecg"], None)


def test_a_source_is_called_silent_only_after_the_length_of_the_check():
    def reading(now_s, streams=(STREAM,), speed=1):
        return take_reading(LiveSignals(speed), streams, now_s, 50, listening_since_s=100)

    assert not reading(100).is_long_enough and not reading(105.9).is_long_enough
    assert not reading(110, speed=2).is_long_enough
    assert reading(106).is_long_enough and "No samples arrive" in reading(106).problems["ecg"][0]
    assert reading(100, streams=()).is_long_enough  # Another program records: nothing will come.


def readings(declared_hz, true_hz, gap_s=0.0):
    """One a second, from 8 s on. The gap comes at 15 s."""
    stream = StreamInfo("amplifier", declared_hz, STREAM.channels)
    live, count, due_s = LiveSignals(), max(round(declared_hz / 20), 1), 8
    for end_s in np.arange(0, 30, count / true_hz):
        end_s += gap_s * (end_s > 15)
        live.add([Piece(stream, np.zeros((count, 2)), end_s)])
        if end_s > due_s:
            due_s = end_s + 1
            yield take_reading(live, [stream], end_s, 50)


@pytest.mark.parametrize(("declared_hz", "true_hz"), [(1000, 970), (130, 120), (3.906, 3.906)])
def test_a_slow_source_is_judged_like_any_other(declared_hz, true_hz):
    assert all(each.traces and each.is_long_enough for each in readings(declared_hz, true_hz))


@pytest.mark.parametrize("gap_s", [0.7, 1.4, 3, 8])
def test_a_gap_is_no_change_of_rate_and_hides_none(gap_s):
    assert not any(each.problems["ecg"] for each in readings(1000, 1000, gap_s))
    assert all(each.problems["ecg"] for each in readings(1000, 500, gap_s))
