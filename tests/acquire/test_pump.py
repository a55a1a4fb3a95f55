import itertools
import threading
import time
from queue import SimpleQueue

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labapp.acquire import pump as pumping
from labapp.acquire.pump import Pump
from labapp.acquire.source import Chunk, Source
from labapp.errors import LabappError
from labapp.formats.streams import ChannelInfo, StreamInfo
from testbed.waiting import wait_until


class Scripted(Source):
    """Reads block for ever, even after `close`, unless something is put in `script`."""

    def __init__(self):
        self.rate_hz, self.opened = 1000.0, 0
        self.drained = threading.Event()

    def open(self):
        self.script = SimpleQueue()
        self.opened += 1
        return [StreamInfo("amplifier", self.rate_hz, (ChannelInfo("ECG", "ecg"),))]

    def read(self):
        step = self.script.get()
        if isinstance(step, Exception):
            raise step
        if step is None:
            self.drained.set()
        return step or []

    def close(self):
        pass

    def deliver(self, *chunks):
        self.drained.clear()
        self.script.put(list(chunks))
        self.script.put(None)
        assert self.drained.wait(60)


def started():
    source = Scripted()
    pump = Pump(source, time.monotonic)
    wait_until(lambda: pump.streams)
    return source, pump


@given(st.lists(st.tuples(st.integers(1, 40), st.floats(0, 0.03)), min_size=1, max_size=12))
def test_joining_chunks_keeps_every_sample_and_never_dates_one_early(deliveries):
    source, pump = started()
    ends = list(itertools.accumulate(count for count, _ in deliveries))
    source.deliver(
        *(
            Chunk(0, np.arange(end - count, end)[:, None], (end - 1) / 1000 + late_s)
            for end, (count, late_s) in zip(ends, deliveries, strict=True)
        )
    )
    chunks = [arrival.chunk for arrival in pump.take()]
    pump._stopped.set()
    assert np.concatenate([chunk.samples for chunk in chunks]).ravel().tolist() == [
        *range(ends[-1])
    ]
    lates_s = [chunk.stamps_s - chunk.samples[-1, 0] / 1000 for chunk in chunks]
    assert min(lates_s) == pytest.approx(min(late_s for _, late_s in deliveries), abs=1e-9)


def test_a_read_that_blocks_for_ever_is_abandoned(monkeypatch):
    monkeypatch.setattr(pumping, "ALARM_AFTER_S", 0.1)
    monkeypatch.setattr(pumping, "RECONNECT_AFTER_S", 0.2)
    source, pump = started()
    source.deliver(Chunk(0, np.zeros((5, 1)), 0.004))
    assert "No samples arrive from amplifier" in wait_until(lambda: pump.alarm)
    wait_until(lambda: source.opened > 1)
    monkeypatch.undo()
    source.deliver(Chunk(0, np.ones((5, 1)), 0.009))
    assert pump.take()[-1].chunk.samples.tolist() == [[1]] * 5  # not joined across the gap
    pump.stop()


@pytest.mark.parametrize("error", [LabappError("Unplugged."), ZeroDivisionError()])
def test_a_source_that_comes_back_at_another_rate_is_not_recorded(error):
    source, pump = started()
    source.rate_hz = 500.0
    source.script.put(error)
    wait_until(lambda: "other channels or rates" in pump.alarm)
    source.rate_hz = 1000.0
    wait_until(lambda: not pump.problem)
    source.deliver(Chunk(0, np.zeros((5, 1)), 1.0))
    assert pump.take()[0].chunk.after_gap
    pump.stop()
