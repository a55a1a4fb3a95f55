"""The interface that every source of signals implements."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from labapp.formats.streams import StreamInfo

_PLAY_EVERY_S = 0.05


@dataclass(frozen=True)
class Chunk:
    """Consecutive samples (samples × channels, in stored units) of one of a source's streams.

    `stamps_s` is the run clock's time at which the last sample arrived, or the device's own stamp
    for each sample. Adding `clock_offset_s` brings a device's stamps onto the run clock.
    `after_gap` says that samples were lost just before these.
    """

    stream_index: int
    samples: np.ndarray
    stamps_s: float | np.ndarray
    clock_offset_s: float | None = None
    after_gap: bool = False


class Source(ABC):
    """A device, or a stand-in for a device. Failures are raised as `LabappError`.

    To reconnect, the recorder calls `close` and then `open`, which must return the same streams.
    """

    @abstractmethod
    def open(self) -> list[StreamInfo]:
        """Connect and start sampling. Returns the streams that `Chunk.stream_index` refers to."""

    @abstractmethod
    def read(self) -> list[Chunk]:
        """Wait for the next samples, usually 20 to 50 ms of them. It may block, or return none."""

    @abstractmethod
    def close(self) -> None:
        """Stop sampling. It may be called from another thread while `read` is blocked."""

    def mark(self, time_s: float, event: dict[str, object]) -> None:  # noqa: B027
        """Receive an event of the run. Most sources ignore it."""

    @property
    def warning(self) -> str:
        """A fault to tell the experimenter about although samples keep coming, or else empty."""
        return ""


class PlayedSource(Source):
    """A source with no device, which delivers its samples at the pace of the run clock.

    It plays from `start_s` of its own time, and stands still while it is closed.
    """

    def __init__(
        self, streams: list[StreamInfo], now: Callable[[], float], start_s: float = 0.0
    ) -> None:
        self._streams, self._now = streams, now
        self._closed = threading.Event()
        self._next_indices = [int(np.ceil(start_s * s.nominal_rate_hz)) for s in streams]
        self._played_s = start_s
        self._origin_s = 0.0  # the source's time 0, on the run clock

    @abstractmethod
    def _samples_until(self, time_s: float) -> Iterable[np.ndarray]:
        """Return each stream's next samples, up to `time_s` of the source's own time."""

    def open(self) -> list[StreamInfo]:
        self._closed.clear()
        self._origin_s = self._now() - self._played_s
        return self._streams

    def read(self) -> list[Chunk]:
        if self._closed.wait(_PLAY_EVERY_S):
            return []
        until_s, chunks = self._now() - self._origin_s, []
        for at, samples in enumerate(self._samples_until(until_s)):
            self._next_indices[at] += len(samples)
            last_s = (self._next_indices[at] - 1) / self._streams[at].nominal_rate_hz
            if len(samples):
                chunks.append(Chunk(at, samples, self._origin_s + last_s))
        self._played_s = until_s
        return chunks

    def close(self) -> None:
        self._closed.set()
