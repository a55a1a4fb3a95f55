"""Reading an XDF file from any recorder as channels and markers on one time line."""

from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

import numpy as np

from labapp.errors import LabappError
from labapp.formats.clock.fit import Stretch, fit_stretches
from labapp.formats.clock.paces import SAME_RATE
from labapp.formats.clock.rates import at_rate, other_rates, usual_rate_hz
from labapp.formats.import_warnings import warn
from labapp.formats.recording import (
    MAX_DURATION_S,
    Marker,
    RecordedChannel,
    Recording,
    check_count,
    check_rate,
)
from labapp.formats.streams import lag_s_of
from labapp.formats.xdf.samples import XdfStream
from labapp.formats.xdf.xdf_reader import read_xdf

RESET_S = 1.0  # Stamps that run back by more than this mean that the clock was reset.
RESET_GAP_S = 2.0
_MAX_STAMP_S = 1e12  # A larger stamp is damage.
_LONGEST_STALL_S = 30
STEADY_S = 0.02  # The least late stamps of a real amplifier stay this close to a line.


@dataclass
class _Era:
    """The time between two resets of the clock. Adding `shift_s` moves it onto the time line."""

    start_s: float
    end_s: float
    shift_s: float


def read_xdf_recording(path: Path) -> Recording:
    file = read_xdf(path)
    fits: list[tuple[XdfStream, list[Stretch]]] = []
    streams = [_without_lag(stream) for stream in file.streams]
    for stream in streams:
        if not stream.samples.size:
            warn(f'The stream "{stream.info.name}" is empty.')
        if stream.info.is_signal:
            fits.append((stream, _fit(path, stream)))
    eras_by_stream = [_eras(stretches) for _, stretches in fits if stretches]
    eras = min(eras_by_stream, key=len, default=[])
    if len(eras) > 1:
        warn(
            "The clock was reset, and the file does not say for how long recording paused. The "
            f"{len(eras)} parts follow each other after gaps of {RESET_GAP_S:g} s."
        )
    fits = [(stream, _placed_stretches(stream, stretches, eras)) for stream, stretches in fits]
    zero_s = min((stretches[0].start_s for _, stretches in fits if stretches), default=0.0)
    _check_one_clock(path, fits, zero_s)
    channels = [channel for fit in fits for channel in _channels(*fit, zero_s)]
    irregular = [stream for stream in streams if not stream.info.is_signal]
    markers = [marker for stream in irregular for marker in _markers(path, stream, eras, zero_s)]
    markers.sort(key=lambda marker: marker.time_s)
    joins_s = tuple(era.start_s + era.shift_s - zero_s for era in eras[1:])
    recording = Recording(
        path, "XDF", tuple(channels), tuple(markers), joins_s=joins_s, clock_start_s=zero_s
    )
    if file.lost_bytes or not file.has_footers:
        warn(
            "The file is cut off or damaged: it was not closed, or some of it is unreadable. "
            f"Every whole chunk was read, and {recording.duration_s:.1f} s survive."
        )
    return recording


def _without_lag(stream: XdfStream) -> XdfStream:
    declared = stream.info.declared_lag
    lag_s = lag_s_of(declared)
    declaration = f'The stream "{stream.info.name}" declares a lag of {declared:.20} s'
    if lag_s is None:
        warn(f"{declaration}, which cannot be right. Its times are left as they are.")
    elif lag_s:
        warn(f"{declaration}, which is taken off its times.")
        return replace(stream, stamps_s=stream.stamps_s - lag_s)
    return stream


def _fit(path: Path, stream: XdfStream) -> list[Stretch]:
    """Fit a signal's clock, and warn if its stamps are unsteady or not at the declared rate."""
    count, nominal_hz = stream.samples.shape[1], stream.info.nominal_rate_hz
    check_rate(path, nominal_hz)
    sane = np.abs(stream.stamps_s) < _MAX_STAMP_S
    indices, stamps_s = stream.stamp_indices, stream.stamps_s
    if not sane.all():
        indices, stamps_s = indices[sane], stamps_s[sane]
    stretches = fit_stretches(indices, stamps_s, count, nominal_hz)
    for stretch in stretches:
        check_rate(path, stretch.rate_hz)
    rate_hz = usual_rate_hz(stretches, nominal_hz) if stretches else nominal_hz
    if abs(rate_hz / nominal_hz - 1) > 0.01:
        warn(
            f'The stream "{stream.info.name}" declares {nominal_hz:g} Hz, but its time stamps '
            f"give {rate_hz:.1f} Hz. An import goes by the time stamps."
        )
    wander_s = _wander_s(indices, stamps_s, at_rate(stretches, rate_hz))
    if wander_s > max(STEADY_S, 1 / nominal_hz):
        warn(
            f'The time stamps of "{stream.info.name}" stray {wander_s:.2f} s or more from a steady '
            "rate. Its samples are kept evenly spaced, so markers can be off by as much."
        )
    return stretches


def _wander_s(indices: np.ndarray, stamps_s: np.ndarray, stretches: list[Stretch]) -> float:
    """Return the furthest that the best stamp of any half minute lies from the fitted line."""
    wander_s = 0.0
    for stretch in stretches:
        count = stretch.sample_count
        first, stop = np.searchsorted(indices, [stretch.first_index, stretch.first_index + count])
        part_count = min(stop - first, int(count / stretch.rate_hz / _LONGEST_STALL_S))
        edges = np.linspace(first, stop, part_count + 1).astype(int)
        for part in map(slice, edges, edges[1:]):
            late_s = stamps_s[part] - (indices[part] - stretch.first_index) / stretch.rate_hz
            wander_s = max(wander_s, late_s.min() - stretch.start_s)
    return wander_s


def _eras(stretches: list[Stretch]) -> list[_Era]:
    eras = [_Era(stretches[0].start_s, stretches[0].end_s, 0.0)]
    for stretch in stretches[1:]:
        last = eras[-1]
        if stretch.start_s < last.end_s - RESET_S:
            shift_s = last.end_s + last.shift_s + RESET_GAP_S - stretch.start_s
            eras.append(_Era(stretch.start_s, stretch.end_s, shift_s))
        else:
            last.end_s = stretch.end_s
    return eras


def _on_time_line(starts_s: np.ndarray, ends_s: np.ndarray, eras: list[_Era]) -> np.ndarray:
    """Move stretches or markers, in file order, onto the time line.

    A time becomes NaN if it is not clear which era it belongs to.
    """
    runs = np.split(starts_s, 1 + np.flatnonzero(starts_s[1:] < ends_s[:-1] - RESET_S))
    if len(runs) == len(eras):
        lows_s = [-np.inf, *(era.start_s - RESET_GAP_S for era in eras[1:])]
        highs_s = [*(era.end_s + RESET_GAP_S for era in eras[:-1]), np.inf]
        moved = [
            np.where((low <= run) & (run <= high), run + era.shift_s, np.nan)
            for run, era, low, high in zip(runs, eras, lows_s, highs_s, strict=True)
        ]
        return np.concatenate(moved)
    if len(eras) == 1:
        return np.append(runs[0], np.full(len(starts_s) - len(runs[0]), np.nan))
    inside = np.array([(e.start_s - RESET_S <= starts_s) & (starts_s <= e.end_s) for e in eras])
    shifts_s = np.array([era.shift_s for era in eras])[inside.argmax(axis=0)]
    return np.where(inside.sum(axis=0) == 1, starts_s + shifts_s, np.nan)


def _placed_stretches(
    stream: XdfStream, stretches: list[Stretch], eras: list[_Era]
) -> list[Stretch]:
    """Move a signal's stretches onto the time line, up to the first that cannot be placed."""
    if not stretches:
        return []
    spans_s = np.array([(stretch.start_s, stretch.end_s) for stretch in stretches]).T
    starts_s = _on_time_line(spans_s[0], spans_s[1], eras)
    placed_count = int(np.cumprod(np.isfinite(starts_s)).sum())
    rates_hz = np.array([stretch.rate_hz for stretch in stretches])
    change_count = np.count_nonzero(np.abs(np.diff(rates_hz)) > SAME_RATE * rates_hz[1:])
    if placed_count < len(stretches):
        warn(
            f'The clock of "{stream.info.name}" was reset, but no other stream\'s was. '
            f"Its samples from number {stretches[placed_count].first_index:,} on are left out."
        )
    elif len(stretches) > len(eras) + change_count:
        lost_s = np.clip(starts_s[1:] - (starts_s + spans_s[1] - spans_s[0])[:-1], 0, None).sum()
        warn(
            f'The stream "{stream.info.name}" comes in {len(stretches)} segments, with '
            f"{lost_s:.1f} s missing between them. Those samples are marked as missing."
        )
    return [replace(stretches[at], start_s=float(starts_s[at])) for at in range(placed_count)]


def _check_one_clock(
    path: Path, fits: list[tuple[XdfStream, list[Stretch]]], zero_s: float
) -> None:
    for stream, stretches in fits:
        if stretches and stretches[-1].start_s - zero_s > MAX_DURATION_S:
            raise LabappError(
                f'In {path.name}, samples of "{stream.info.name}" are stamped '
                f"{stretches[-1].start_s - zero_s:,.0f} s after the first sample. The stamps "
                "come from different clocks, so the file has no one time line."
            )


def _channels(stream: XdfStream, stretches: list[Stretch], zero_s: float) -> list[RecordedChannel]:
    info = stream.info
    timing = [replace(stretch, start_s=round(stretch.start_s - zero_s, 9)) for stretch in stretches]
    rows = stream.samples[:, : sum(stretch.sample_count for stretch in stretches)]
    rate_hz = usual_rate_hz(timing, info.nominal_rate_hz) if timing else info.nominal_rate_hz
    if changes := other_rates(info.name, timing, rate_hz):
        warn(*map(str, changes))
        rows, timing = _keep_stretches(rows, at_rate(timing, rate_hz))
    alone = len(info.channels) == 1
    return [
        RecordedChannel(
            channel.label or (info.name if alone else f"{info.name} {number}"),
            channel.unit,
            info.nominal_rate_hz,
            samples,
            stream=info.name,
            content_type=channel.role or info.content_type,
            timing=tuple(timing),
        )
        for number, (channel, samples) in enumerate(zip(info.channels, rows, strict=True), 1)
    ]


def _keep_stretches(rows: np.ndarray, stretches: list[Stretch]) -> tuple[np.ndarray, list[Stretch]]:
    """Return only these stretches' samples, and the stretches renumbered to match."""
    parts = [rows[:, stretch.first_index :][:, : stretch.sample_count] for stretch in stretches]
    firsts = accumulate((stretch.sample_count for stretch in stretches), initial=0)
    pairs = zip(stretches, firsts, strict=False)
    return np.hstack(parts), [replace(stretch, first_index=first) for stretch, first in pairs]


def _markers(path: Path, stream: XdfStream, eras: list[_Era], zero_s: float) -> list[Marker]:
    """Return a stream's markers. They keep their own stamps, whatever rate the stream declares."""
    info, count = stream.info, stream.samples.shape[1]
    if info.channel_format != "string" and len(info.channels) > 1 and count:
        warn(f'The stream "{info.name}" has no regular sampling rate, and is left out.')
        return []
    check_count(path, "markers", count)
    times_s = np.full(count, np.nan)
    if len(stream.stamps_s):
        every = np.arange(count)
        before = np.maximum(np.searchsorted(stream.stamp_indices, every, side="right") - 1, 0)
        steps = every - stream.stamp_indices[before]
        times_s = stream.stamps_s[before] + steps / (info.nominal_rate_hz or np.inf)
    if len(eras) > 1:
        times_s = _on_time_line(times_s, times_s, eras)
    known = np.flatnonzero(np.abs(times_s) < _MAX_STAMP_S)
    if len(known) < count:
        warn(
            f'{count - len(known)} markers of "{info.name}" have no time on the clock of the '
            "signals, and are left out."
        )
    return [
        Marker(round(float(times_s[at]) - zero_s, 9), _label(stream.samples[:, at]), info.name)
        for at in known
    ]


def _label(values: np.ndarray) -> str:
    return " ".join(v if isinstance(v, str) else f"{v:.12g}" for v in values).strip()
