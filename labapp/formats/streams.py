"""The description of a stream of samples, as sources offer it and XDF files store it."""

from dataclasses import dataclass

from labapp.roles import signal_name

MAX_DELAY_S = 1


@dataclass(frozen=True)
class ChannelInfo:
    label: str
    role: str = ""
    unit: str = ""

    @property
    def name(self) -> str:
        """The signal's name in a session: its role, or the label of an `other` channel."""
        return signal_name(self.role, self.label)


@dataclass(frozen=True)
class StreamInfo:
    """Channels that are sampled together. A nominal rate of 0 means irregular, as markers are.

    `declared_lag` is another program's `synchronization/offset_mean`, as it was written.
    """

    name: str
    nominal_rate_hz: float
    channels: tuple[ChannelInfo, ...]
    channel_format: str = "double64"
    content_type: str = "Physiology"
    declared_lag: str = ""

    @property
    def is_signal(self) -> bool:
        """Whether the stream holds numbers at a regular rate, and not markers."""
        return self.nominal_rate_hz > 0 and self.channel_format != "string"


def lag_s_of(declared: str) -> float | None:
    """Read how late a stream declares its stamps to be. Returns None if that cannot be right."""
    try:
        lag_s = float(declared or 0)
    except ValueError:
        return None
    return lag_s if abs(lag_s) <= MAX_DELAY_S else None


# XDF's numeric formats as NumPy types. The only other format is "string".
NUMERIC_FORMATS = {
    "float32": "<f4",
    "double64": "<f8",
    "int8": "<i1",
    "int16": "<i2",
    "int32": "<i4",
    "int64": "<i8",
}
