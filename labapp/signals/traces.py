"""`Trace`, a slow series on the session's time line, and array helpers for the detectors."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import signal

from labapp.signals.runs import true_runs
from labapp.signals.spans import MIN_KNOWN_SHARE, range_sums

MEDIAN_DEVIATION_PER_SD = 0.6745
"""The median absolute deviation of normal noise, in standard deviations."""
HIGHEST_CUTOFF_SHARE = 0.45
"""The highest useful cutoff of a filter, as a share of the sampling rate."""
_STEPPED_HZ = 50.0


@dataclass(frozen=True)
class Trace:
    """Evenly spaced values, NaN in gaps. Value `i` belongs to time `start_s + i / rate`."""

    values: np.ndarray
    rate: float
    start_s: float = 0.0

    @property
    def times_s(self) -> np.ndarray:
        return self.start_s + np.arange(len(self.values)) / self.rate

    def covers(self, start_s: np.ndarray, end_s: np.ndarray) -> np.ndarray:
        """Whether each span has no gap and lies inside the trace, give or take one value."""
        first, last = self._indices(start_s), self._indices(end_s) - 1
        is_inside = (first >= 0) & (last <= len(self.values))
        first, last = (ends.clip(0, len(self.values)) for ends in (first, last))
        return is_inside & (range_sums(np.isnan(self.values), first, last) == 0)

    def means(self, edges_s: np.ndarray) -> np.ndarray:
        """Return the mean between neighbouring edges on the last axis, or NaN if too much is gap.

        A step that is too short to hold a value takes the next value.
        """
        edges = self._indices(edges_s)
        first = edges[..., :-1]
        last = np.maximum(edges[..., 1:], first + 1)
        inside = first.clip(0, len(self.values)), last.clip(0, len(self.values))
        is_known, counts = np.isfinite(self.values), inside[1] - inside[0]
        values = self.values
        if not is_known.all():
            values, counts = np.where(is_known, values, 0), range_sums(is_known, *inside)
        is_enough = (counts >= MIN_KNOWN_SHARE * (last - first)) & (np.diff(edges_s) > 0)
        return np.where(is_enough, range_sums(values, *inside) / np.maximum(counts, 1), np.nan)

    def at(self, times_s: np.ndarray) -> np.ndarray:
        """Interpolate the trace at these times. Outside it, the nearest value is repeated."""
        if not len(self.values):
            return np.full(np.shape(times_s), np.nan)
        return np.interp(times_s, self.times_s, self.values)

    def between(self, start_s: float, end_s: float) -> np.ndarray:
        first, last = self._indices(np.array([start_s, end_s])).clip(0)
        return self.values[first:last]

    def _indices(self, times_s: np.ndarray) -> np.ndarray:
        """Return the index of the first value at or after each time, or -1 for a time of NaN."""
        places = np.ceil((np.asarray(times_s) - self.start_s) * self.rate)
        return np.where(np.isnan(places), -1, places).astype(int)


def blocks_of(samples: np.ndarray, size: int) -> np.ndarray:
    """Return a view with a row for each whole block of `size` samples."""
    return samples[: len(samples) // size * size].reshape(-1, size)


def averaged(samples: np.ndarray, rate: float, target_hz: float) -> Trace:
    """Average blocks of samples down to about `target_hz`. A block with a gap becomes a gap."""
    size = max(1, round(rate / target_hz))
    values = np.einsum("ij->i", blocks_of(samples, size), dtype=float) / size
    values[np.isinf(values)] = np.nan
    return Trace(values, rate / size, (size - 1) / 2 / rate)


def unbroken_stretches(samples: np.ndarray, min_length: int = 1) -> list[slice]:
    runs = true_runs(np.isfinite(samples)).tolist()
    return [slice(a, b) for a, b in runs if b - a >= min_length]


def between_gaps(
    samples: np.ndarray, min_length: int, work: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Apply `work` to each unbroken stretch, so that nothing is carried across a gap."""
    result = np.full(len(samples), np.nan)
    for stretch in unbroken_stretches(samples, min_length):
        result[stretch] = work(samples[stretch])
    return result


@lru_cache(maxsize=64)
def butterworth(order: int, cutoff_hz: float, kind: str, rate: float) -> np.ndarray:
    return signal.butter(order, cutoff_hz, kind, fs=rate, output="sos")


def smoothed(trace: Trace, cutoff_hz: float, order: int) -> Trace:
    """Low-pass a trace without delay. A trace too slow to need that is returned as it is."""
    if cutoff_hz >= HIGHEST_CUTOFF_SHARE * trace.rate:
        return trace
    sections = butterworth(order, cutoff_hz, "lowpass", trace.rate)
    padding = round(2 * trace.rate / cutoff_hz)

    def filtered(part: np.ndarray) -> np.ndarray:
        return signal.sosfiltfilt(sections, part, padlen=min(padding, len(part) - 1))

    values = between_gaps(trace.values, round(trace.rate / cutoff_hz), filtered)
    return Trace(values, trace.rate, trace.start_s)


def mains_candidates(mains_hz: float | None) -> tuple[float, ...]:
    """Return the mains frequency, or both usual ones if it is unknown."""
    return (50.0, 60.0) if mains_hz is None else (float(mains_hz),)


def stepped(starts_s: np.ndarray, ends_s: np.ndarray, values: np.ndarray) -> Trace:
    """Make a trace that holds each value from its start to its end, so means weight it by time."""
    edges = np.round(np.column_stack([starts_s, ends_s]).ravel() * _STEPPED_HZ).astype(int)
    held = np.column_stack([np.full(len(values), np.nan), values]).ravel()
    return Trace(np.repeat(held, np.diff(edges, prepend=0)), _STEPPED_HZ, 0.5 / _STEPPED_HZ)
