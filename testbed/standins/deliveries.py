"""A wide family of devices, links and mishaps, each made from a seed, with the truth beside it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from labapp.formats.clock.fit import Stretch, fit_stretches
from labapp.formats.clock.rates import at_rate, usual_rate_hz

RATES_HZ = (4, 25, 64, 130, 250, 500, 1000, 2000)
PACKETS_S = (0.01, 0.03, 0.1, 0.25, 0.57, 1.0)
DURATIONS_S = (45, 90, 240, 600)
STAMPINGS = ("each packet", "dated back", "in clumps")
LINKS = ("exact", "light", "heavy", "long-tailed", "bursts", "creeps early", "creeps late")
MISHAPS = ("none", "stalls", "suspension", "losses", "lossy stall", "reset", "other rate")
_LEAST_SENDING_S = 1e-5


@dataclass(frozen=True)
class Delivery:
    """`taken_s` is when each sample was taken, on the clock that stamps it."""

    name: str
    nominal_hz: float
    rate_hz: float
    indices: np.ndarray
    stamps_s: np.ndarray
    taken_s: np.ndarray
    gap_count: int
    at_other_rate: np.ndarray
    unsure: np.ndarray  # Samples so near a mishap that the stamps cannot place them.
    jitter_s: float

    def fit(self) -> list[Stretch]:
        return fit_stretches(self.indices, self.stamps_s, len(self.taken_s), self.nominal_hz)


def delivery(seed: int, link: str, mishap: str, durations_s=DURATIONS_S) -> Delivery:
    random = np.random.default_rng([seed, LINKS.index(link), MISHAPS.index(mishap)])
    nominal_hz, duration_s = float(random.choice(RATES_HZ)), float(random.choice(durations_s))
    size = max(1, round(random.choice(PACKETS_S) * nominal_hz))
    # One device in six is far from the rate that it declares.
    drift = random.uniform(-0.07, 0.07) if random.random() < 1 / 6 else random.normal(0, 2e-4)
    rate_hz = nominal_hz * (1 + drift)
    packet_s = size / rate_hz
    count = round(duration_s / packet_s)
    periods_s, skips_s = np.full(count, 1 / rate_hz), np.zeros(count)
    late_s, jitter_s = _lateness_s(random, link, count, packet_s)
    places = (np.array([0.2, 0.45, 0.7]) * count + random.uniform(0, 0.1, 3) * count).astype(int)
    gaps = np.array([], int)
    if mishap in ("losses", "lossy stall", "reset"):
        gaps = random.choice(places, random.integers(1, 4) if mishap == "losses" else 1, False)
        least_s = max(4 * jitter_s, 0.02, 2 / rate_hz)
        lost = np.ceil(least_s * 30 ** random.random(len(gaps)) / packet_s)
        skips_s[gaps] = -random.choice([3, 60, 10_000]) if mishap == "reset" else lost * packet_s
    if mishap == "other rate":
        first, stop = random.choice([(places[0], places[2]), (places[1], count)])
        periods_s[first:stop] /= random.choice([0.25, 0.5, 0.85, 1.15, 2])
        skips_s[first] = random.choice([0, 0, random.uniform(1, 30)])
    steps_s = np.repeat(periods_s, size)
    steps_s[::size] += skips_s
    taken_s = 20_000 + random.random() + np.cumsum(steps_s)
    last = np.arange(size - 1, len(taken_s), size)
    ready_s = taken_s[last] - np.cumsum(skips_s.clip(max=0))
    arrived_s = np.maximum.accumulate(ready_s + late_s)
    unsure = np.zeros(count, bool)
    for first, length_s in _stalls(random, mishap, count, duration_s, gaps):
        resumed_s = ready_s[first] + length_s
        sending_s = packet_s / random.choice([1000, 100, 4 if mishap == "stalls" else 100])
        sent_s = resumed_s + max(sending_s, _LEAST_SENDING_S) * np.arange(count - first)
        arrived_s[first:] = np.maximum(arrived_s[first:], sent_s)
    arrived_s += np.cumsum(skips_s.clip(max=0))
    other = periods_s != 1 / rate_hz
    for edge in (*gaps, *np.flatnonzero(np.diff(other))):
        reach = int(np.ceil((1 + 10 * jitter_s) / packet_s))
        unsure[max(edge - reach, 0) : edge + reach + 1] = True
    stamping = random.choice(STAMPINGS)
    indices, stamps_s = last, arrived_s
    if stamping != "each packet":
        indices, stamps_s = np.arange(len(taken_s)), np.repeat(arrived_s, size)
    if stamping == "dated back":
        stamps_s -= (size - 1 - indices % size) / nominal_hz
        jitter_s += packet_s * abs(drift)
    name = f"{seed}, {link}, {mishap}: "
    name += f"{rate_hz:.3f} Hz for {nominal_hz:g}, {duration_s:g} s, {size} a packet, {stamping}"
    other, unsure = np.repeat(other, size), np.repeat(unsure, size)
    return Delivery(
        name, nominal_hz, rate_hz, indices, stamps_s, taken_s, len(gaps), other, unsure, jitter_s
    )


def _lateness_s(random, link: str, count: int, packet_s: float) -> tuple[np.ndarray, float]:
    """How late each packet is, and the size of that jitter."""
    times_s = random.uniform(0, 100) + np.arange(count) * packet_s
    if link == "exact":
        return np.zeros(count), 0.0
    if link == "light":
        return random.exponential(0.002, count), 0.005
    if link == "heavy":
        return random.uniform(0, 0.08, count), 0.08
    if link == "long-tailed":
        return random.lognormal(np.log(0.004), 1.3, count), 0.04
    if link == "bursts":
        every_s = random.uniform(0.015, 0.25)
        return -times_s % every_s + random.exponential(0.001, count), every_s
    height_s, tooth_s = random.uniform(0.03, 0.3), random.uniform(2, 12)
    phases = np.cumsum(random.normal(1, 0.1, count)) * packet_s / tooth_s + random.random()
    late_s = (phases if link == "creeps late" else -phases) % 1 * height_s
    return late_s + random.exponential(0.001, count), height_s


def _stalls(random, mishap: str, count: int, duration_s: float, gaps) -> list[tuple[int, float]]:
    """The first packet that is held up, and for how long."""
    if mishap == "stalls":
        firsts = (random.uniform(0, 0.8, 4) * count).astype(int)
        return list(zip(firsts, random.uniform(0.2, duration_s / 12, 4), strict=True))
    if mishap == "suspension":
        share = random.uniform(0.4, 0.75)
        return [(int(random.uniform(0, 0.9 - share) * count), share * duration_s)]
    return [(gaps[0], random.uniform(1, duration_s / 10))] if mishap == "lossy stall" else []


def fault_of(truth: Delivery, stretches: list[Stretch]) -> str:
    """What is wrong with a fit, or nothing. Sample times may be off by the link's jitter."""
    kept = at_rate(stretches, usual_rate_hz(stretches, truth.nominal_hz))
    times_s = np.full(len(truth.taken_s), np.nan)
    for each in kept:
        own = slice(each.first_index, each.first_index + each.sample_count)
        times_s[own] = each.start_s + np.arange(each.sample_count) / each.rate_hz
    rate_hz = np.average([s.rate_hz for s in kept], weights=[s.sample_count for s in kept])
    other, allowed_s = truth.at_other_rate, 0.001 + truth.jitter_s
    if other.any() and abs(truth.rate_hz / truth.nominal_hz - 1) > 0.015:
        # Neither rate is the declared one, so either may be kept.
        first = np.flatnonzero(other)[1]
        other_hz = 1 / (truth.taken_s[first + 1] - truth.taken_s[first])
        if abs(rate_hz - other_hz) < abs(rate_hz - truth.rate_hz):
            mixed = np.isfinite(times_s) & ~other & ~truth.unsure
            return "rates mixed" if mixed.any() or abs(rate_hz / other_hz - 1) > 0.02 else ""
    if (
        abs(rate_hz / truth.rate_hz - 1) * max(s.sample_count for s in kept)
        > 2 * allowed_s * rate_hz
    ):
        return "wrong rate"
    if (np.isnan(times_s) != other)[~truth.unsure].any():
        return "rates mixed" if other.any() else "samples left out"
    cuts = [
        b.first_index for a, b in pairwise(kept) if a.first_index + a.sample_count == b.first_index
    ]
    if not truth.unsure[cuts].all() or (len(cuts) > truth.gap_count and not other.any()):
        return "gap invented"
    if len(cuts) < truth.gap_count:
        return "gap missed"
    errors_s = (times_s - truth.taken_s)[~truth.unsure & ~other]
    return "times off" if np.abs(errors_s).max() > allowed_s else ""
