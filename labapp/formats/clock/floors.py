"""Finding the least late stamps, which follow the device's clock most closely."""

from dataclasses import dataclass

import numpy as np

BLOCK_S = 1.0
STRAY_S = 0.5  # Jitter may take stamps this far from their line. More is a stall or a change.
_LEAST_BLOCK_COUNT = 16  # A short recording gets shorter blocks.
_LONGEST_PACKET_S = 3.0
_RESET_S = 10.0  # Stamps that go back further than this are a clock reset, not jitter.


@dataclass(frozen=True)
class Stamps:
    """Time stamps `times_s` of the samples at `indices`. A nominal rate of 0 means unknown."""

    indices: np.ndarray
    times_s: np.ndarray
    nominal_rate_hz: float

    def __len__(self) -> int:
        return len(self.indices)

    def at(self, positions: np.ndarray | slice) -> "Stamps":
        return Stamps(self.indices[positions], self.times_s[positions], self.nominal_rate_hz)

    def thinned(self, count: int) -> "Stamps":
        return self.at(slice(None, None, len(self) // count + 1))

    def lags_s(self, period_s: float) -> np.ndarray:
        lags_s = self.indices * -period_s
        lags_s += self.times_s
        return lags_s

    @property
    def chord_period_s(self) -> float:
        """The period of the straight line from the first stamp to the last."""
        return float((self.times_s[-1] - self.times_s[0]) / (self.indices[-1] - self.indices[0]))

    def off_nominal(self, period_s: float) -> float:
        """Return how far a period is from the nominal one, as a share of the nominal one."""
        return abs(period_s * self.nominal_rate_hz - 1)

    def count_per_block(self, period_s: float) -> float:
        """Return how many stamps there usually are in `BLOCK_S`."""
        stride = len(self) // 64 + 1
        steps = np.diff(self.indices[::stride]) / stride
        return BLOCK_S / period_s / float(np.median(steps)) if len(steps) else 1.0


def floor_positions(lags_s: np.ndarray, block: int) -> np.ndarray:
    """Return the position of the lowest lag in each `block` stamps."""
    full_count = len(lags_s) // block * block
    lowest = lags_s[:full_count].reshape(-1, block).argmin(axis=1) + np.arange(0, full_count, block)
    rest_s = lags_s[full_count:]
    return np.append(lowest, full_count + rest_s.argmin()) if len(rest_s) else lowest


def floors_by_second(stamps: Stamps, period_s: float) -> np.ndarray:
    """Return the position of the lowest lag in each second in which something arrived.

    A backlog arrives all at once, so it counts once however many samples it holds.
    """
    lags_s = stamps.lags_s(period_s)
    # Keep only the floor of each eighth of a second first, which saves most of the work.
    block = min(int(stamps.count_per_block(period_s) / 8), len(stamps) // 256)
    candidates = floor_positions(lags_s, max(1, block))
    lags_s, times_s = lags_s[candidates], stamps.times_s[candidates]
    steps_s = np.diff(times_s, prepend=times_s[0])
    passed_s = np.maximum.accumulate(np.cumsum(steps_s * (steps_s > -_RESET_S)))
    block_s = min(BLOCK_S, passed_s[-1] / _LEAST_BLOCK_COUNT) or BLOCK_S
    is_first = np.diff(np.floor(passed_s / block_s), prepend=-1) > 0
    seconds = np.cumsum(is_first) - 1
    floors_s = np.minimum.reduceat(lags_s, np.flatnonzero(is_first))
    lowest = np.flatnonzero(lags_s == floors_s[seconds])
    floors = candidates[lowest[np.diff(seconds[lowest], append=-1) != 0]]
    return floors[_is_own_arrival(stamps.at(floors), block_s)]


def _is_own_arrival(points: Stamps, block_s: float) -> np.ndarray:
    """Mark the stamps that record a real arrival.

    A sender may stamp a whole packet by counting back from its arrival. Such stamps keep the
    nominal rate exactly, but only briefly, and only the last of them is real.
    """
    rate_hz = points.nominal_rate_hz
    misfits = np.abs(np.diff(points.times_s) * rate_hz - np.diff(points.indices))
    packets = np.cumsum(np.append(False, misfits > 1e-6 * rate_hz))
    is_last = np.diff(packets, append=-1) != 0
    return is_last | (np.bincount(packets)[packets] * block_s > _LONGEST_PACKET_S)
