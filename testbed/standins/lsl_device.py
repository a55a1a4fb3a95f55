"""A stand-in for an LSL device: a real outlet that only this computer can find."""

import os
import threading

import numpy as np

from labapp.link.lsl_config import load_lsl


class LslDevice:
    """Sends a ramp on each channel, or loops the samples in `play`. `values` returns what it sent.

    `clock_shift_s` moves its stamps off LSL's clock, and may be changed while it runs.
    """

    def __init__(
        self,
        channels=(("ECG", "ECG", "mV"),),  # label, type, unit
        rate_hz=1000.0,
        true_rate_hz=None,
        name=None,
        source_id="",
        clock_shift_s=0.0,
        play=None,
        declared_lag="",
    ):
        lsl = load_lsl()
        self.name = name or f"device {os.urandom(4).hex()}"
        self.true_rate_hz, self.clock_shift_s = true_rate_hz or rate_hz, clock_shift_s
        self._next_rate_hz = None
        self._width, self._play = len(channels), play
        info = lsl.StreamInfo(self.name, "Physiology", self._width, rate_hz, "float32", source_id)
        described = info.desc().append_child("channels")
        for channel in channels:
            node = described.append_child("channel")
            for key, text in zip(("label", "type", "unit"), channel, strict=True):
                node.append_child_value(key, text)
        info.desc().append_child("synchronization").append_child_value("offset_mean", declared_lag)
        self._outlet = lsl.StreamOutlet(info)
        self.started_s = lsl.local_clock()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._push, args=[lsl.local_clock], daemon=True)
        self._thread.start()

    def values(self, numbers: np.ndarray) -> np.ndarray:
        if self._play is not None:
            return self._play[numbers % len(self._play)].astype(np.float32)
        return (numbers[:, None] + np.arange(self._width)).astype(np.float32)

    def play(self, samples) -> None:
        self._play = samples

    def change_rate(self, true_rate_hz: float) -> None:
        self._next_rate_hz = true_rate_hz

    def rig_text(self, name: str = "streams", channels: str = 'role = "ecg"') -> str:
        return f'[[setups.{name}.sources]]\nkind = "lsl"\nstream = "{self.name}"\n{channels}\n'

    def close(self) -> None:
        self._stopped.set()
        self._thread.join()
        self._outlet = None

    def _push(self, clock) -> None:
        sent, origin_s = 0, self.started_s
        while not self._stopped.wait(0.012):
            now_s = clock()
            if self._next_rate_hz:
                self.true_rate_hz, self._next_rate_hz = self._next_rate_hz, None
                origin_s = now_s - sent / self.true_rate_hz
            due = int((now_s - origin_s) * self.true_rate_hz) + 1
            self._outlet.push_chunk(self.values(np.arange(sent, due)), now_s + self.clock_shift_s)
            sent = due
