"""When the chunks of a drifting device reach the computer, with the truth kept beside them."""

from dataclasses import dataclass

import numpy as np

RATE_HZ = 1000.0
LEAST_DELAY_S = 0.002


def _gathered(times_s: np.ndarray, every_s: float) -> np.ndarray:
    return np.ceil(times_s / every_s) * every_s


# Each gives the arrival of chunks that are ready at `t`.
DELIVERIES = {
    "light jitter": lambda t, random: t + random.exponential(0.002, len(t)),
    "heavy jitter": lambda t, random: t + random.uniform(0, 0.04, len(t)),
    "long-tailed jitter": lambda t, random: t + random.lognormal(np.log(0.002), 1.5, len(t)),
    "15.6 ms timer": lambda t, random: _gathered(t, 1 / 64) + random.exponential(3e-4, len(t)),
    "bursts": lambda t, random: _gathered(t, 0.2137) + random.exponential(0.001, len(t)),
}


@dataclass(frozen=True)
class Arrivals:
    """`last` is the index of each chunk's last sample, among those that were not lost."""

    last: np.ndarray
    arrived_s: np.ndarray
    taken_s: np.ndarray  # for every sample
    after_gaps: list[int]

    def dated_back_s(self) -> np.ndarray:
        """A stamp for each sample, as LSL makes them from a chunk's arrival."""
        chunk = np.repeat(np.arange(len(self.last)), np.diff(self.last, prepend=-1))
        return self.arrived_s[chunk] - (self.last[chunk] - np.arange(len(chunk))) / RATE_HZ


def arrivals(
    duration_s: float = 3600,
    ppm: float = 100,
    delivery: str = "light jitter",
    gaps: tuple[tuple[float, float], ...] = (),  # when, and how long
    stalls: tuple[tuple[float, float], ...] = (),
    seed: int = 0,
) -> Arrivals:
    random = np.random.default_rng(seed)
    count = round(duration_s * RATE_HZ) // 20 * 20
    start_s = 5000 + random.random()
    taken_s = start_s + np.arange(count) / (RATE_HZ * (1 + ppm * 1e-6))
    after_gaps = [round(at_s * RATE_HZ) // 20 * 20 for at_s, _ in gaps]
    for first, (_, length_s) in zip(after_gaps, gaps, strict=True):
        taken_s[first:] += length_s
    last = np.arange(19, count, 20)
    arrived_s = DELIVERIES[delivery](taken_s[last] + LEAST_DELAY_S, random)
    for at_s, length_s in stalls:
        held = (arrived_s >= start_s + at_s) & (arrived_s < start_s + at_s + length_s)
        arrived_s[held] = start_s + at_s + length_s + 1e-4 * np.arange(held.sum())
    return Arrivals(last, np.maximum.accumulate(arrived_s), taken_s, after_gaps)
