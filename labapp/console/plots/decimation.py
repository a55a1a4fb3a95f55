"""Reducing a signal to what a screen can show of it, without losing a spike."""

from dataclasses import dataclass

import numpy as np

_LEVEL_FACTOR = 32
_COARSEST_LENGTH = 20_000


@dataclass(frozen=True)
class Outline:
    """The points to draw of a signal. `rows` is channels × points."""

    times_s: np.ndarray
    rows: np.ndarray


class Zoomable:
    """A signal that can be drawn at any zoom.

    `samples` is channels × samples, `rate` is in Hz, and `first` is the index of the first sample
    on the time line.
    """

    def __init__(self, samples: np.ndarray, rate: float, first: int = 0) -> None:
        self.samples, self.rate, self._first = samples, rate, first
        self._levels: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def with_levels(self) -> "Zoomable":
        """Add coarser copies, so that an hour draws as quickly as a second. Returns the signal."""
        size, lows, highs = 1, self.samples, self.samples
        while lows.shape[1] > _COARSEST_LENGTH:
            size *= _LEVEL_FACTOR
            lows, highs = self._levels[size] = _extremes(lows, highs, _LEVEL_FACTOR)
        return self

    def outline(self, start_s: float, end_s: float, columns: int) -> Outline:
        """Return the lowest and highest value in each of about `columns` steps of time."""
        step = max(int((end_s - start_s) * self.rate / columns), 1)
        size = max((size for size in self._levels if 2 * size <= step), default=1)
        step = step // size * size if step > 2 else 1
        # Steps are fixed on the time line, so that a moving trace does not shimmer.
        earliest = -(-self._first // step) * step
        start = max(int(start_s * self.rate) // step * step, earliest) - self._first
        end = max(int(end_s * self.rate) + step + 1 - self._first, start)
        lows, highs = self._levels.get(size, (self.samples, self.samples))
        inside = slice(start // size, -(-end // size))
        if step == 1:
            rows = lows[:, inside]
            return Outline((self._first + start + np.arange(rows.shape[1])) / self.rate, rows)
        lows, highs = _extremes(lows[:, inside], highs[:, inside], step // size)
        middles = self._first + start + (np.arange(lows.shape[1]) + 0.5) * step
        rows = np.stack([lows, highs], axis=2).reshape(len(lows), 2 * lows.shape[1])
        return Outline(np.repeat(middles / self.rate, 2), rows)

    def values_at(self, times_s: np.ndarray) -> np.ndarray:
        """Return the first channel's samples that are nearest to these times."""
        indices = np.rint(times_s * self.rate).astype(int) - self._first
        return self.samples[0].take(indices, mode="clip")


def _extremes(lows: np.ndarray, highs: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    starts = np.arange(0, lows.shape[1], size)
    return np.fmin.reduceat(lows, starts, axis=1), np.fmax.reduceat(highs, starts, axis=1)
