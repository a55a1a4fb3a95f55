"""A recording's channels as a session's signals: the same values, with NaN in the gaps."""

from collections.abc import Mapping, Sequence

import numpy as np

from labapp import roles
from labapp.errors import LabappError
from labapp.formats.recording import MAX_SAMPLES, RecordedChannel
from labapp.store.signal import Signal
from labapp.store.timeline import MAX_SESSION_S

MAX_GAP_SAMPLES = 500_000_000
# Beyond these, a value is an amplifier's output, not what was measured on the body.
LARGEST_CREDIBLE = {"mV": 100.0, "µS": 500.0, "µV": 1e6, "°C": 60.0}


class SessionClock:
    """Maps a recording's times onto the samples of its fastest signal, whose rate is one number."""

    def __init__(self, channels: Mapping[str, Sequence[RecordedChannel]]) -> None:
        fastest = max((group[0] for group in channels.values()), key=lambda each: each.rate_hz)
        self._starts_s = np.array([each.start_s for each in fastest.stretches])
        rate_hz = _mean_rate_hz(fastest)
        self._paces = np.array([each.rate_hz / rate_hz for each in fastest.stretches])
        self._session_starts_s = _first_indices(fastest, self._starts_s) / rate_hz

    def __call__(self, times_s: np.ndarray) -> np.ndarray:
        at = np.maximum(np.searchsorted(self._starts_s, times_s, side="right") - 1, 0)
        return self._session_starts_s[at] + (times_s - self._starts_s[at]) * self._paces[at]


def session_signals(
    channels: Mapping[str, Sequence[RecordedChannel]], clock: SessionClock, warnings: list[str]
) -> dict[str, Signal]:
    signals = {role: _signal(role, group, clock) for role, group in channels.items()}
    for role, signal in signals.items():
        some = signal.samples[..., :: max(1, signal.samples.shape[-1] // 10_000)]
        some = np.abs(some[np.isfinite(some)])
        limit = LARGEST_CREDIBLE.get(signal.unit) if role in roles.STORED_UNITS else None
        if limit and some.size and (usual := np.quantile(some, 0.9)) > limit:
            warnings.append(
                f"{roles.TITLES[role]} reaches {usual:.0f} {signal.unit}, more than a body gives. "
                f"If the file holds an amplifier's output, say --unit {role}=a.u. or give a gain."
            )
    return signals


def _signal(role: str, group: Sequence[RecordedChannel], clock: SessionClock) -> Signal:
    first = group[0]
    if len({channel.unit for channel in group}) > 1:
        title = roles.TITLES[role]
        raise LabappError(f"The {title} channels differ in unit. Name one with --unit {role}=uV.")
    stretches, rate_hz = first.stretches, _mean_rate_hz(first)
    indices = _first_indices(first, clock(np.array([each.start_s for each in stretches])))
    count = int(indices[-1]) + stretches[-1].sample_count
    if count / rate_hz >= MAX_SESSION_S or count * len(group) > MAX_SAMPLES:
        raise LabappError(
            f"The recording spans {count / rate_hz / 3600:,.1f} hours at {rate_hz:g} Hz. A session "
            f"holds {MAX_SESSION_S // 3600} hours and {MAX_SAMPLES:,} samples a signal. Split it."
        )
    if (count - len(first.raw)) * len(group) > MAX_GAP_SAMPLES:
        raise LabappError(
            f"The gaps in {first.name} add up to {(count - len(first.raw)) / rate_hz / 3600:.1f} "
            f"hours, and the limit is {MAX_GAP_SAMPLES:,} missing samples. Split the recording."
        )
    dtype = np.result_type(*map(_exact_type, group))
    if len(group) == 1 and count == len(first.raw):
        samples = _values(first, dtype)[None]
    else:
        samples = np.full((len(group), count), np.nan, dtype)
        for row, channel in zip(samples, group, strict=True):
            values = _values(channel, dtype)
            for at, each in zip(indices, stretches, strict=True):
                row[at : at + each.sample_count] = values[each.first_index :][: each.sample_count]
    names = tuple(channel.name or role for channel in group)
    return Signal(
        samples if role == "eeg" else samples[0], rate_hz, first.unit, names, first.rate_hz
    )


def _exact_type(channel: RecordedChannel) -> type:
    """Single precision where it changes no value, which halves the file."""
    if channel.unit == "code":
        return np.float32 if np.abs(channel.raw).max() < 2**24 else np.float64
    if channel.raw.dtype.itemsize > 2:
        unscaled = (channel.scale, channel.offset) == (1, 0)
        return np.float32 if unscaled and channel.raw.dtype == np.float32 else np.float64
    every = np.arange(-(2**15), 2**16) * channel.scale
    return (
        np.float32
        if not channel.offset and (every.astype(np.float32) == every).all()
        else np.float64
    )


def _values(channel: RecordedChannel, dtype: np.dtype) -> np.ndarray:
    if dtype == np.float32 and channel.raw.dtype.kind != "f":
        return np.multiply(channel.raw, channel.scale, dtype=np.float32)
    values = channel.samples.astype(dtype, copy=False)
    if channel.raw.dtype.kind == "f" and (infinite := np.isinf(values)).any():
        return np.where(infinite, np.nan, values)
    return values


def _mean_rate_hz(channel: RecordedChannel) -> float:
    rates_hz = [each.rate_hz for each in channel.stretches]
    if len(set(rates_hz)) == 1:
        return float(rates_hz[0])
    return float(np.average(rates_hz, weights=[each.sample_count for each in channel.stretches]))


def _first_indices(channel: RecordedChannel, starts_s: np.ndarray) -> np.ndarray:
    """Where each stretch begins among the stored samples. A gap is at least one NaN."""
    wanted = np.maximum(np.rint(starts_s * _mean_rate_hz(channel)), 0).astype(np.int64)
    earliest = np.array([each.first_index + at for at, each in enumerate(channel.stretches)])
    return earliest + np.maximum.accumulate(wanted - earliest)
