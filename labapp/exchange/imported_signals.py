"""Making a session's signals of a recording's channels: the same values, with NaN in gaps."""

from collections.abc import Mapping, Sequence

import numpy as np

from labapp import roles
from labapp.controls import option
from labapp.errors import LabappError
from labapp.formats.channel_roles import FULL_EMG_RATE_HZ
from labapp.formats.import_warnings import warn
from labapp.formats.recording import MAX_SAMPLES, RecordedChannel
from labapp.store.signal import Signal
from labapp.store.timeline import MAX_SESSION_S

MAX_GAP_SAMPLES = 500_000_000
# Beyond these, a value is an amplifier's output, not what was measured on the body.
LARGEST_CREDIBLE = {"mV": 100.0, "µS": 500.0, "µV": 1e6, "°C": 60.0}


class SessionClock:
    """Converts a recording's times to a session's.

    A stored signal has one rate, but each stretch of a recording has its own. Times are moved so
    that an event stays on the same sample of the fastest signal.
    """

    def __init__(self, channels: Mapping[str, Sequence[RecordedChannel]]) -> None:
        fastest = max((group[0] for group in channels.values()), key=lambda c: c.rate_hz)
        self._starts_s = np.array([stretch.start_s for stretch in fastest.stretches])
        rate_hz = _mean_rate_hz(fastest)
        self._paces = np.array([stretch.rate_hz / rate_hz for stretch in fastest.stretches])
        self._session_starts_s = _first_indices(fastest, self._starts_s) / rate_hz

    def __call__(self, times_s: np.ndarray) -> np.ndarray:
        at = np.maximum(np.searchsorted(self._starts_s, times_s, side="right") - 1, 0)
        return self._session_starts_s[at] + (times_s - self._starts_s[at]) * self._paces[at]


def session_signals(
    channels: Mapping[str, Sequence[RecordedChannel]], clock: SessionClock
) -> dict[str, Signal]:
    """Return a signal for each role, and warn of a slow EMG and of values that no body gives."""
    signals = {role: _signal(role, group, clock) for role, group in channels.items()}
    for role, signal in signals.items():
        sampled = signal.samples[..., :: max(1, signal.samples.shape[-1] // 10_000)]
        sampled = np.abs(sampled[np.isfinite(sampled)])
        limit = LARGEST_CREDIBLE.get(signal.unit) if role in roles.STORED_UNITS else None
        if limit and sampled.size and (usual := np.quantile(sampled, 0.9)) > limit:
            warn(
                f"{roles.TITLES[role]} reaches {usual:.0f} {signal.unit}, more than a body gives. "
                "If the file holds an amplifier's output, mark its unit as arbitrary with "
                f"{option('--unit', f'{role}=a.u.')}, or give the gain there instead."
            )
        if role in roles.EMG_ROLES and signal.rate < FULL_EMG_RATE_HZ:
            from labapp.signals.emg import is_envelope  # SciPy is slow to load.

            if not is_envelope(signal.samples, signal.rate):
                warn(
                    f"{roles.TITLES[role]} at {signal.rate:.0f} Hz holds only part of the EMG "
                    "band, so it may not show the muscle's responses. If you have a faster "
                    "recording, or an envelope that was made from one, import that instead."
                )
    return signals


def _signal(role: str, group: Sequence[RecordedChannel], clock: SessionClock) -> Signal:
    first = group[0]
    if len({channel.unit for channel in group}) > 1:
        title = roles.TITLES[role]
        raise LabappError(
            f"The {title} channels differ in unit. Name one with {option('--unit', f'{role}=uV')}."
        )
    stretches, rate_hz = first.stretches, _mean_rate_hz(first)
    indices = _first_indices(first, clock(np.array([stretch.start_s for stretch in stretches])))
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
            for at, stretch in zip(indices, stretches, strict=True):
                part = values[stretch.first_index :][: stretch.sample_count]
                row[at : at + stretch.sample_count] = part
    names = tuple(channel.name or role for channel in group)
    samples = samples if role == "eeg" else samples[0]
    return Signal(samples, rate_hz, first.unit, names, first.rate_hz)


def _exact_type(channel: RecordedChannel) -> type:
    """Return float32 if that changes no value, which halves the file, and otherwise float64."""
    if channel.unit == "code":
        return np.float32 if np.abs(channel.raw).max() < 2**24 else np.float64
    if channel.raw.dtype.itemsize > 2:
        unscaled = (channel.scale, channel.offset) == (1, 0)
        return np.float32 if unscaled and channel.raw.dtype == np.float32 else np.float64
    possible_values = np.arange(-(2**15), 2**16) * channel.scale
    is_exact = not channel.offset and (possible_values.astype(np.float32) == possible_values).all()
    return np.float32 if is_exact else np.float64


def _values(channel: RecordedChannel, dtype: np.dtype) -> np.ndarray:
    if dtype == np.float32 and channel.raw.dtype.kind != "f":
        return np.multiply(channel.raw, channel.scale, dtype=np.float32)
    values = channel.samples.astype(dtype, copy=False)
    if channel.raw.dtype.kind == "f" and (infinite := np.isinf(values)).any():
        return np.where(infinite, np.nan, values)
    return values


def _mean_rate_hz(channel: RecordedChannel) -> float:
    rates_hz = [stretch.rate_hz for stretch in channel.stretches]
    if len(set(rates_hz)) == 1:
        return float(rates_hz[0])
    counts = [stretch.sample_count for stretch in channel.stretches]
    return float(np.average(rates_hz, weights=counts))


def _first_indices(channel: RecordedChannel, starts_s: np.ndarray) -> np.ndarray:
    """Return where each stretch begins among the stored samples. A gap is at least one NaN."""
    wanted = np.maximum(np.rint(starts_s * _mean_rate_hz(channel)), 0).astype(np.int64)
    earliest = np.array([stretch.first_index + at for at, stretch in enumerate(channel.stretches)])
    return earliest + np.maximum.accumulate(wanted - earliest)
