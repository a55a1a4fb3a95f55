"""Putting the streams and events of a session's raw files on one time line."""

import json
import math
import operator
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from labapp.errors import LabappError, restore_advice
from labapp.formats.clock.fit import Stretch, fit_stretches
from labapp.formats.clock.rates import OtherRate, at_rate, other_rates, usual_rate_hz
from labapp.formats.xdf.samples import XdfStream
from labapp.formats.xdf.xdf_reader import XdfFile
from labapp.roles import ARBITRARY_UNIT, TITLES
from labapp.store.events import EVENT_STREAM, Event
from labapp.store.signal import Signal

RESUME_GAP_S = 2.0
MAX_SESSION_S = 48 * 3600


@dataclass(frozen=True)
class Timeline:
    """A session's signals and events, with times in seconds from the first sample."""

    signals: dict[str, Signal]
    events: list[Event]
    part_starts_s: list[float]
    empty_streams: list[str]
    other_rates: list[OtherRate]  # Their samples are missing from the signals.


@dataclass(frozen=True)
class _Fitted:
    """A stream, and the unbroken stretches that the clock fit found in it."""

    stream: XdfStream
    stretches: list[Stretch]

    @property
    def roles(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(c.name for c in self.stream.info.channels if c.name))


@dataclass(frozen=True)
class _Placed:
    """A fitted stream, and the index at which each stretch starts in a signal of `rate_hz`."""

    fitted: _Fitted
    indices: list[int]
    rate_hz: float

    @property
    def end_index(self) -> int:
        return self.indices[-1] + self.fitted.stretches[-1].sample_count

    def session_time_s(self, clock_s: float) -> float:
        """Convert a time on the recorder's clock to the session's time line."""
        stretches = self.fitted.stretches
        at = max((n for n, s in enumerate(stretches) if s.start_s <= clock_s), default=0)
        samples_in = (clock_s - stretches[at].start_s) * stretches[at].rate_hz
        return (self.indices[at] + samples_in) / self.rate_hz


def build_timeline(parts: Sequence[XdfFile], delays_s: Sequence[float]) -> Timeline:
    """Join a session's raw files. `delays_s` is each file's delay from an event to its trace.

    Each file has its own clock, so it follows the one before after a gap of `RESUME_GAP_S`. A file
    that begins with a `restart` event has the same clock as the one before, and keeps its true
    place.
    """
    part_events = [events_of_part(part) for part in parts]
    fits = [_fit_streams(part, events) for part, events in zip(parts, part_events, strict=True)]
    rates_hz = _measured_rates([fitted for part in fits for fitted in part])
    placed: list[_Placed] = []
    events: list[Event] = []
    changes: list[OtherRate] = []
    starts_s = [0.0]
    to_session_s: Callable[[float], float] | None = None
    for streams, raw_events, delay_s in zip(fits, part_events, delays_s, strict=True):
        clocks_s = [event["time_s"] + delay_s for event in raw_events]
        first_clocks_s = [f.stretches[0].start_s for f in streams if f.roles] or clocks_s[:1]
        if to_session_s and raw_events and raw_events[0]["event"] == "restart":
            signal_ends_s = ((p.end_index + 1) / p.rate_hz for p in placed)
            starts_s[-1] = max(to_session_s(min(first_clocks_s)), 0.0, *signal_ends_s)
        part_placed = _place(streams, rates_hz, starts_s[-1])
        if part_placed:
            to_session_s = part_placed[0].session_time_s
            changes += _other_rates(streams, rates_hz, to_session_s)
        elif clocks_s:
            to_session_s = partial(operator.add, starts_s[-1] - clocks_s[0])
        times_s = list(map(to_session_s, clocks_s)) if to_session_s else []
        events += [e | {"time_s": round(t, 7)} for e, t in zip(raw_events, times_s, strict=True)]
        placed += part_placed
        ends_s = [starts_s[-1], *times_s, *(p.end_index / p.rate_hz for p in part_placed)]
        starts_s.append(max(ends_s) + RESUME_GAP_S if len(ends_s) > 1 else starts_s[-1])
    if not starts_s[-1] < MAX_SESSION_S:
        raise LabappError("The session's time stamps span more than 48 hours, so some are wrong.")
    empty = [s.info.name for p in parts for s in p.streams if _is_signal(s) and not s.count]
    return Timeline(_signals(placed), events, starts_s[:-1], empty, changes)


def _is_signal(stream: XdfStream) -> bool:
    return stream.info.channel_format != "string"


def events_of_part(part: XdfFile) -> list[Event]:
    """Return a raw file's events, with their times on the clock that recorded them."""
    try:
        return [
            json.loads(text) | {"time_s": float(time_s)}
            for stream in part.streams
            if stream.info == EVENT_STREAM
            for text, time_s in zip(stream.samples[0], stream.stamps_s, strict=True)
        ]
    except (ValueError, TypeError):
        raise LabappError(f"An event in a raw file is damaged. {restore_advice()}") from None


def _fit_streams(part: XdfFile, events: list[Event]) -> list[_Fitted]:
    fits = []
    for stream_id, stream in enumerate(part.streams, 1):
        count = stream.count
        if _is_signal(stream) and count:
            gaps = (e for e in events if e["event"] == "gap" and e["stream_id"] == stream_id)
            breaks = [gap["sample"] for gap in gaps if gap["sample"] < count]
            rate_hz = stream.info.nominal_rate_hz
            stretches = fit_stretches(stream.stamp_indices, stream.stamps_s, count, rate_hz, breaks)
            fits.append(_Fitted(stream, stretches))
    return fits


def _measured_rates(fits: list[_Fitted]) -> dict[str, float]:
    """Return each role's rate: the mean of its stretches at the usual rate, weighted by length."""
    stretches: dict[str, list[Stretch]] = defaultdict(list)
    nominal_hz: dict[str, float] = {}
    for fitted in fits:
        rate_hz = fitted.stream.info.nominal_rate_hz
        for role in fitted.roles:
            if not math.isclose(nominal_hz.setdefault(role, rate_hz), rate_hz):
                raise LabappError(f"The session holds {TITLES[role]} at two sampling rates.")
            stretches[role] += fitted.stretches
    rates_hz = {}
    for role, all_stretches in stretches.items():
        usual = at_rate(all_stretches, usual_rate_hz(all_stretches, nominal_hz[role]))
        mean_hz = np.average([s.rate_hz for s in usual], weights=[s.sample_count for s in usual])
        rates_hz[role] = round(float(mean_hz), 7)
    return rates_hz


def _other_rates(
    fits: list[_Fitted], rates_hz: dict[str, float], to_session_s: Callable[[float], float]
) -> list[OtherRate]:
    """Return the spans of session time in which a stream ran at an unusual rate."""
    return [
        replace(span, start_s=max(to_session_s(span.start_s), 0), end_s=to_session_s(span.end_s))
        for fitted in fits
        if fitted.roles
        for span in other_rates(
            fitted.stream.info.name, fitted.stretches, rates_hz[fitted.roles[0]]
        )
    ]


def _only_at_rate(fitted: _Fitted, rate_hz: float) -> _Fitted:
    """Drop the stretches at another rate. They become gaps, because samples are never resampled.

    At either end of the stream, an empty stretch holds such a gap open.
    """
    first, last = fitted.stretches[0], fitted.stretches[-1]
    kept = at_rate(fitted.stretches, rate_hz)
    before = [] if first in kept else [Stretch(0, 0, first.start_s, rate_hz)]
    after = [] if last in kept else [Stretch(fitted.stream.count, 0, last.end_s, rate_hz)]
    return _Fitted(fitted.stream, before + kept + after)


def _place(fits: list[_Fitted], rates_hz: dict[str, float], start_s: float) -> list[_Placed]:
    """Place one raw file's streams on the time line, from `start_s` on.

    The fastest stream comes first and defines the time line, so that events land on its samples
    without rounding. The other streams are placed against it.
    """
    fits = sorted((f for f in fits if f.roles), key=lambda f: -f.stream.info.nominal_rate_hz)
    first_clock_s = min((fitted.stretches[0].start_s for fitted in fits), default=0.0)
    placed: list[_Placed] = []
    for fitted in fits:
        rate_hz = rates_hz[fitted.roles[0]]
        usual = _only_at_rate(fitted, rate_hz)
        indices: list[int] = []
        free_index = 0
        for stretch in usual.stretches:
            time_s = start_s + stretch.start_s - first_clock_s
            if placed:
                time_s = placed[0].session_time_s(stretch.start_s)
            indices.append(max(round(time_s * rate_hz), free_index))
            free_index = indices[-1] + stretch.sample_count + 1  # A gap is at least one NaN.
        placed.append(_Placed(usual, indices, rate_hz))
    return placed


def _signals(placed: list[_Placed]) -> dict[str, Signal]:
    """Copy the samples from the files to their places, block by block to save memory."""
    roles = dict.fromkeys(role for stream in placed for role in stream.fitted.roles)
    signals = {role: _blank_signal(role, placed) for role in roles}
    for placement in placed:
        stream = placement.fitted.stream
        targets = [
            (np.atleast_2d(signals[role].samples), _rows(stream, role))
            for role in placement.fitted.roles
        ]
        for at, stretch in zip(placement.indices, placement.fitted.stretches, strict=True):
            for offset, block in stream.blocks(stretch.first_index, stretch.sample_count):
                for samples, rows in targets:
                    samples[:, at + offset : at + offset + block.shape[1]] = block[rows]
    return signals


def _blank_signal(role: str, placed: list[_Placed]) -> Signal:
    """Return a role's signal at its full length, filled with NaN."""
    streams = [stream for stream in placed if role in stream.fitted.roles]
    info = streams[0].fitted.stream.info
    channels = [channel for channel in info.channels if channel.name == role]
    dtype = np.result_type(np.float32, *(stream.fitted.stream.dtype for stream in streams))
    count = streams[-1].end_index
    return Signal(
        np.full((len(channels), count) if role == "eeg" else count, np.nan, dtype),
        streams[0].rate_hz,
        channels[0].unit or ARBITRARY_UNIT,
        tuple(channel.label for channel in channels),
        info.nominal_rate_hz,
    )


def _rows(stream: XdfStream, role: str) -> slice | list[int]:
    """Return the rows of a stream that hold a role. Only EEG has more than one."""
    rows = [at for at, channel in enumerate(stream.info.channels) if channel.name == role]
    rows = rows if role == "eeg" else rows[:1]
    # A slice spares a copy of each block.
    return slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] + 1 == len(rows) else rows
