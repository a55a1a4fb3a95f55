"""A recording from another program, as every reader returns it. Time 0 is its first sample."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from labapp.errors import LabappError
from labapp.formats.clock.fit import Stretch

MAX_CHANNELS = 1024
MAX_SAMPLES = 2_000_000_000
MAX_DURATION_S = 7 * 24 * 3600
MIN_RATE_HZ, MAX_RATE_HZ = 0.01, 400_000.0
_LIMITS = {"bytes": 16 * 2**30, "channels": MAX_CHANNELS, "samples": MAX_SAMPLES, "markers": 10**6}


@dataclass(frozen=True, eq=False)
class RecordedChannel:
    """One recorded channel. Its values are `raw * scale + offset`, worked out on demand."""

    name: str
    unit: str
    rate_hz: float
    raw: np.ndarray
    scale: float = 1.0
    offset: float = 0.0
    number: int | None = None  # AcqKnowledge's: 1-16 analog, 20-35 digital, from 40 calculated
    stream: str = ""
    content_type: str = ""  # what the file says the channel is, such as EEG
    timing: tuple[Stretch, ...] = ()  # empty if the samples run unbroken from time 0
    role: str = ""  # empty unless the format itself declares the role

    @property
    def samples(self) -> np.ndarray:
        """The recorded values, one after another. `stretches` says where gaps lie between them."""
        if self.raw.dtype.kind == "f" and (self.scale, self.offset) == (1, 0):
            return self.raw.astype(self.raw.dtype.newbyteorder("="), copy=False)
        values = np.multiply(self.raw, self.scale, dtype=np.float64)
        if self.offset:
            values += self.offset
        return values

    @property
    def stretches(self) -> tuple[Stretch, ...]:
        return self.timing or (Stretch(0, len(self.raw), 0.0, self.rate_hz),)

    @property
    def end_s(self) -> float:
        return self.stretches[-1].end_s

    def times_s(self, indices: np.ndarray) -> np.ndarray:
        """Return the times at which the samples at `indices` were taken."""
        lines = [(part.first_index, part.start_s, part.rate_hz) for part in self.stretches]
        first, start_s, rate_hz = np.array(lines).T
        at = np.searchsorted(first, indices, side="right") - 1
        return start_s[at] + (indices - first[at]) / rate_hz[at]

    def converted(self, unit: str, factor: float = 1.0, shift: float = 0.0) -> "RecordedChannel":
        """Return this channel in another unit, in which a value is `value * factor + shift`."""
        scale, offset = self.scale * factor, self.offset * factor + shift
        return replace(self, unit=unit, scale=scale, offset=offset)


@dataclass(frozen=True)
class Marker:
    time_s: float
    label: str
    stream: str = ""
    automatic: bool = False  # set by the recording program, as "Segment 1" is


@dataclass(frozen=True)
class Recording:
    path: Path
    format: str
    channels: tuple[RecordedChannel, ...]
    markers: tuple[Marker, ...] = ()
    warnings: tuple[str, ...] = ()
    joins_s: tuple[float, ...] = ()  # where recording was restarted after a pause of unknown length
    recorded_at: datetime | None = None
    clock_start_s: float = 0.0  # what the file's own clock read at time 0
    events: Path | None = None  # a table of trials on the file's own clock, as in BIDS
    sidecar: Mapping[str, Any] = field(default_factory=dict)

    @property
    def duration_s(self) -> float:
        return max((channel.end_s for channel in self.channels if len(channel.raw)), default=0.0)


def check_rate(path: Path, rate_hz: float) -> None:
    if not MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
        raise LabappError(
            f"{path.name} would have a sampling rate of {rate_hz:g} Hz, and labapp reads "
            f"{MIN_RATE_HZ:g} to {MAX_RATE_HZ:,.0f} Hz. Check the rate; the file may be damaged."
        )


def check_count(path: Path, what: str, count: float, where: str = "") -> None:
    """Refuse a file with too many "bytes", "channels", "samples" or "markers"."""
    if not 0 <= count <= _LIMITS[what]:
        raise LabappError(
            f"{path.name} claims {count:,.0f} {what}{where}, and the limit is {_LIMITS[what]:,}. "
            "If it is not damaged, save it in shorter parts or with fewer channels."
        )
