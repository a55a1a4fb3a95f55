"""The last minutes of a run's signals, for traces and checks. Stored data do not pass through."""

import threading
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from labapp.formats.streams import StreamInfo
from labapp.link.messages import Piece
from labapp.roles import ARBITRARY_UNIT
from labapp.store.signal import Signal

KEEP_S = 300.0
_MOST_VALUES = 16_000_000  # for each stream; a dense one is kept for less than KEEP_S
_LEAST_GAP_S = 0.5  # Samples that come this much later than their place are drawn after a gap.
_RATE_OVER_S = 10.0  # how much signal a rate is estimated from
_TIME_TO_SPARE = 1.2  # A source that runs slow takes longer to give a number of samples.


@dataclass(frozen=True)
class RecentTrace(Signal):
    """A signal whose first sample was taken at `start_s` on the run clock. `rate` is nominal."""

    start_s: float = 0.0

    @property
    def end_s(self) -> float:
        return self.start_s + self.duration_s


class LiveSignals:
    """A buffer of each stream's latest samples. One thread may add while others read."""

    def __init__(self, speed: float = 1.0, keep_s: float = KEEP_S) -> None:
        self.speed = speed
        self._keep_s = keep_s
        self._pieces: dict[StreamInfo, deque[Piece]] = {}
        self._lock = threading.Lock()

    def add(self, pieces: Iterable[Piece]) -> None:
        with self._lock:
            for piece in pieces:
                stream = piece.stream
                kept = self._pieces.setdefault(stream, deque())
                kept.append(piece)
                values_per_s = len(stream.channels) * stream.nominal_rate_hz
                keep_s = min(self._keep_s, _MOST_VALUES / values_per_s)
                while kept[0].end_s < piece.end_s - keep_s:
                    kept.popleft()

    @property
    def roles(self) -> list[str]:
        """The roles that have had samples so far."""
        with self._lock:
            names = [channel.name for stream in self._pieces for channel in stream.channels]
        return list(dict.fromkeys(filter(None, names)))

    def recent(self, role: str, duration_s: float) -> RecentTrace | None:
        """Return up to `duration_s` of the newest samples, with NaN in gaps, or None if none."""
        stream = self._stream_of(role)
        if stream is None:
            return None
        pieces = self._newest(stream, duration_s * _TIME_TO_SPARE)
        trace = _joined(pieces, role, _LEAST_GAP_S * self.speed)
        surplus = max(trace.samples.shape[-1] - max(round(duration_s * trace.rate), 1), 0)
        start_s = trace.start_s + surplus / trace.rate
        return replace(trace, samples=trace.samples[..., surplus:], start_s=start_s)

    def between(self, role: str, start_s: float, end_s: float) -> RecentTrace | None:
        """Return a span of the run clock, with NaN where samples have not come or are not kept."""
        trace = self.recent(role, KEEP_S)
        if trace is None:
            return None
        samples = trace.window(start_s - trace.start_s, end_s - start_s)
        return replace(trace, samples=samples, start_s=start_s)

    def delivered_rate_hz(self, stream: StreamInfo) -> float | None:
        """Estimate the rate from arrival times, to about 1%. Returns None if too few have come."""
        pieces = self._newest(stream, _RATE_OVER_S)
        if (overall_hz := _arrival_rate_hz(pieces)) is None:
            return None
        # A gap must not look like a change of rate, so also measure beside the longest wait.
        cut = 1 + int(np.argmax(np.diff([piece.end_s for piece in pieces])))
        unbroken_hz = _arrival_rate_hz(max(pieces[:cut], pieces[cut:], key=len)) or overall_hz
        return min(overall_hz, unbroken_hz, key=lambda hz: abs(hz - stream.nominal_rate_hz))

    def _stream_of(self, role: str) -> StreamInfo | None:
        with self._lock:
            return next((s for s in self._pieces if any(c.name == role for c in s.channels)), None)

    def _newest(self, stream: StreamInfo, duration_s: float) -> list[Piece]:
        newest: list[Piece] = []
        with self._lock:
            for piece in reversed(self._pieces.get(stream, deque())):
                newest.append(piece)
                if piece.end_s < newest[0].end_s - duration_s:
                    break
        return newest[::-1]


def _arrival_rate_hz(pieces: list[Piece]) -> float | None:
    """Return the median rate between pieces that are half of the list apart."""
    half = len(pieces) // 2
    if half < 2:
        return None
    counts = np.cumsum([len(piece.samples) for piece in pieces])
    ends_s = np.array([piece.end_s for piece in pieces])
    periods_s = (ends_s[half:] - ends_s[:-half]) / (counts[half:] - counts[:-half])
    period_s = float(np.median(periods_s))
    return 1 / period_s if period_s > 0 else None


def _joined(pieces: list[Piece], role: str, least_gap_s: float) -> RecentTrace:
    """Join one role's pieces into a trace, with NaN for each wait longer than `least_gap_s`."""
    stream = pieces[0].stream
    rate_hz = stream.nominal_rate_hz
    columns = [at for at, channel in enumerate(stream.channels) if channel.name == role]
    ends = np.cumsum([len(piece.samples) for piece in pieces])
    lags_s = np.array([piece.end_s for piece in pieces]) - (ends - 1) / rate_hz
    # A sample can be late but not early, so no piece lags more than any that follows it.
    lags_s = np.minimum.accumulate(lags_s[::-1])[::-1]
    values = np.concatenate([piece.samples for piece in pieces])[:, columns].astype(float)
    steps_s = np.diff(lags_s)
    for at in np.flatnonzero(steps_s > least_gap_s)[::-1]:
        missing = round(min(steps_s[at], KEEP_S) * rate_hz)
        values = np.insert(values, np.full(missing, ends[at]), np.nan, axis=0)
    last_s = np.median(lags_s[lags_s > lags_s[-1] - least_gap_s]) + (ends[-1] - 1) / rate_hz
    channels = [stream.channels[at] for at in columns]
    return RecentTrace(
        values.T if role == "eeg" else values[:, 0],
        rate_hz,
        channels[0].unit or ARBITRARY_UNIT,
        tuple(channel.label for channel in channels),
        rate_hz,
        start_s=float(last_s) - (len(values) - 1) / rate_hz,
    )
