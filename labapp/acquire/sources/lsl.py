"""Recording from an LSL stream. A set-up has one such source for each of its streams."""

import socket
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from labapp.acquire.channel_scaling import READ_S
from labapp.acquire.source import Chunk, Source
from labapp.acquire.sources.lsl_streams import declared_lag_s, describe_stream, find_stream
from labapp.errors import LabappError
from labapp.formats.streams import NUMERIC_FORMATS, StreamInfo
from labapp.link.lsl_config import join_lab_network, lab_settings, load_lsl
from labapp.study.setups import LslConfig

PATIENCE_S = 3.0
OFF_CLOCK_S = 5.0  # No device delivers a fresh sample this late, nor any sample early.
OFFSET_EVERY_S = 5.0
_LEAST_BUFFER_SAMPLES = 256


class LslSource(Source):
    """One LSL stream as a source.

    Its stamps are moved earlier by the lag that the stream declares. With `is_measured` they are
    not, because the rig's measured delay includes that lag.
    """

    def __init__(self, config: LslConfig, now: Callable[[], float], is_measured: bool) -> None:
        join_lab_network(config.hosts)
        self._config = config
        self._now = now
        self._is_measured = is_measured
        self._reader: _Reader | None = None
        self._first_chunks: list[Chunk] = []
        self._has_started = False

    def open(self) -> list[StreamInfo]:
        found = find_stream(self._config)
        try:
            reader = _Reader(found, self._config, self._now, self._is_measured)
            deadline_s = time.monotonic() + PATIENCE_S
            chunks = reader.pull()
            while not chunks and reader.info.nominal_rate_hz and time.monotonic() < deadline_s:
                chunks = reader.pull()
        except RuntimeError as error:  # pylsl's lost stream, and its time-out
            raise LabappError(
                f'The LSL stream "{self._config.stream}" was found but gives no connection. Let '
                f"TCP and UDP ports {lab_settings().ports} through the firewall on both computers."
            ) from error
        if reader.off_clock_s is not None and not self._has_started:
            raise LabappError(
                f'The time stamps of the LSL stream "{self._config.stream}" are '
                f"{reader.off_clock_s:+,.0f} s away from LSL's clock, so pictures could not be "
                "lined up with it. Have its program stamp samples with LSL's local_clock()."
            )
        self._reader, self._first_chunks, self._has_started = reader, chunks, True
        return [reader.info]

    def read(self) -> list[Chunk]:
        reader, chunks, self._first_chunks = self._reader, self._first_chunks, []
        if reader is None:
            raise LabappError(f'The LSL stream "{self._config.stream}" is not connected.')
        try:
            return chunks or reader.pull()
        except RuntimeError as error:
            raise LabappError(
                f'The LSL stream "{self._config.stream}" has gone. Start its program again.'
            ) from error

    def close(self) -> None:
        # pylsl closes an inlet when the last reference goes, which is after a read in progress.
        self._reader = None


class _Reader:
    """An open inlet. `off_clock_s` is set once its stamps are seen not to be on LSL's clock."""

    def __init__(
        self, found: Any, config: LslConfig, now: Callable[[], float], is_measured: bool
    ) -> None:
        self._now = now
        # With recovery on, a dead stream would be silent, and another could take its place.
        self._inlet = load_lsl().StreamInlet(found, recover=False)
        description = self._inlet.info(PATIENCE_S)
        self._stream = describe_stream(description, config)
        self.info, sent_format = self._stream.info, self._stream.sent_format
        self._lag_s = 0.0 if is_measured else declared_lag_s(description)
        self._is_here = not config.hosts and found.hostname() == socket.gethostname()
        self._offset_s = self._measure_offset_s()
        self._offset_due_s = -np.inf
        self._last_stamp_s: float | None = None
        self.off_clock_s: float | None = None
        self._most_samples = max(_LEAST_BUFFER_SAMPLES, round(self.info.nominal_rate_hz))
        shape = (self._most_samples, len(self.info.channels))
        is_text = sent_format == "string"
        self._buffer = None if is_text else np.empty(shape, NUMERIC_FORMATS[sent_format])
        self._inlet.open_stream(PATIENCE_S)

    def pull(self) -> list[Chunk]:
        texts, stamps = self._inlet.pull_chunk(READ_S, self._most_samples, self._buffer)
        arrived_s = self._now()
        if not stamps:
            return []
        if self._buffer is None:
            samples = np.array(texts, dtype=object)
        elif self._stream.factors is None:
            samples = self._buffer[: len(stamps)].copy()
        else:
            samples = self._buffer[: len(stamps)] * self._stream.factors + self._stream.offsets
        offset_s = None
        if arrived_s >= self._offset_due_s:
            self._offset_s = self._measure_offset_s()
            offset_s = self._offset_s - self._lag_s
            self._offset_due_s = arrived_s + OFFSET_EVERY_S
        stamps_s = np.array(stamps)
        was_on_clock = self.off_clock_s is None
        self._watch_clock(stamps_s, arrived_s)
        if self.off_clock_s is None:
            return [Chunk(0, samples, stamps_s, offset_s)]
        # In mid-session the samples matter more than their stamps: date them by their arrival.
        period_s = 1 / self.info.nominal_rate_hz if self.info.nominal_rate_hz else 0.0
        ages_s = np.arange(len(stamps))[::-1] * period_s
        return [Chunk(0, samples, arrived_s - self._offset_s - ages_s, offset_s, was_on_clock)]

    def _measure_offset_s(self) -> float:
        # Measuring opens a port on every network interface, and one computer has only one clock.
        return 0.0 if self._is_here else self._inlet.time_correction(PATIENCE_S)

    def _watch_clock(self, stamps_s: np.ndarray, arrived_s: float) -> None:
        """Set `off_clock_s` if the stamps are in the future or have jumped back.

        Old stamps that follow on from the previous ones are only a backlog.
        """
        ahead_s = float(stamps_s[-1]) + self._offset_s - arrived_s
        if self._last_stamp_s is None:
            follows_on = ahead_s > -OFF_CLOCK_S
        else:
            follows_on = stamps_s[-1] > self._last_stamp_s - OFF_CLOCK_S
        if self.off_clock_s is None and not (follows_on and ahead_s < OFF_CLOCK_S):
            self.off_clock_s = ahead_s
        self._last_stamp_s = float(stamps_s[-1])
