"""The interface that every source of signals implements."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from labapp.formats.streams import StreamInfo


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
