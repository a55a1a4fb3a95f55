"""Measuring how large a step in a stream's stamps must be to stand out from their jitter."""

from dataclasses import dataclass

import numpy as np

from labapp.formats.clock.floors import STRAY_S, Stamps, floor_positions, floors_by_second
from labapp.formats.clock.period import exact_period_s, period_of_floors_s

LONG_BLOCKS = 15  # Floors over this many blocks are steadier, and show smaller steps.
LATENCY_SHIFT_S = 0.005  # A busy computer's least delay can move this far with nothing lost.
_WIRELESS_PACKET_S = 0.2  # Longer packets are sent by radio, and their delay moves further.
_RECOVERY_DOUBLINGS = 7  # Lateness that is made up within 2**7 seconds counts as jitter.


@dataclass(frozen=True)
class Lags:
    """The stamps of one rate, with their lags and the smallest steps that can be seen in them."""

    indices: np.ndarray
    times_s: np.ndarray
    lags_s: np.ndarray
    floors: np.ndarray  # the position of each second's least late stamp
    period_s: float
    block: int  # stamps per block
    least_step_s: float  # a smaller step cannot be told from noise within a block or two
    least_long_step_s: float  # the same limit, for a step that lasts `LONG_BLOCKS`


def measure_lags(stamps: Stamps, floors: np.ndarray, guess_s: float) -> Lags:
    """Refine the period and measure the jitter. `floors` were found with the period `guess_s`."""
    period_s = period_of_floors_s(stamps.at(floors), guess_s)
    if abs(period_s / guess_s - 1) > 0.001:
        floors = floors_by_second(stamps, period_s)
        period_s = period_of_floors_s(stamps.at(floors), period_s)
    exact_s = exact_period_s(stamps) if period_s * stamps.nominal_rate_hz > 1.001 else None
    period_s = exact_s or period_s
    lags_s = stamps.lags_s(period_s)
    block = max(1, min(len(stamps) // 8, round(stamps.count_per_block(period_s))))
    steps_s = [period_s / 2] * 2
    if len(floors) > 2 and not exact_s:
        # Stamps with no jitter show even one lost sample.
        shift_s = min(_latency_shift_s(stamps, period_s), 50 * _lateness_s(lags_s, floors))
        steps_s = [max(period_s / 2, shift_s, step_s) for step_s in _jitter_steps_s(lags_s[floors])]
    return Lags(stamps.indices, stamps.times_s, lags_s, floors, period_s, block, *steps_s)


def _lateness_s(lags_s: np.ndarray, floors: np.ndarray) -> float:
    """Return how much the lags usually differ within a second, plus from one second to the next."""
    stride = floors[-1] // 5000 | 1  # An odd stride visits every position within a packet.
    sampled = np.arange(0, floors[-1], stride)
    within_s = np.abs(lags_s[sampled] - lags_s[floors[np.searchsorted(floors, sampled)]])
    return float(np.quantile(within_s, 0.75) + np.median(np.abs(np.diff(lags_s[floors]))))


def _latency_shift_s(stamps: Stamps, period_s: float) -> float:
    """Return how far the link's least delay may move although no sample was lost.

    A wireless link loses only whole packets, so it may move by half a packet.
    """
    steps, rises_s = np.diff(stamps.indices[:20_000]), np.diff(stamps.times_s[:20_000])
    # Within a packet, the stamps are all the same or evenly spaced.
    starts_packet = (steps > 1) | (np.abs(rises_s - np.median(rises_s)) > 1e-5)
    sizes = np.diff(np.cumsum(steps)[starts_packet])
    packet_s = float(np.median(sizes)) * period_s if len(sizes) > 8 else 0.0
    wireless_s = min(packet_s, STRAY_S) / 2 if packet_s > _WIRELESS_PACKET_S else 0.0
    return max(LATENCY_SHIFT_S, 1.5 * period_s, wireless_s)


def _jitter_steps_s(floors_s: np.ndarray) -> tuple[float, float]:
    """Return the largest steps that jitter makes in the floors of short and of long blocks."""
    before_s, after_s = floors_s.copy(), floors_s.copy()
    for reach in 2 ** np.arange(_RECOVERY_DOUBLINGS):
        before_s[reach:] = np.minimum(before_s[reach:], before_s[:-reach])
        after_s[:-reach] = np.minimum(after_s[:-reach], after_s[reach:])
    # A late floor has lower floors on both sides. After a gap, they lie on one side only.
    late_s = floors_s - np.maximum(before_s, after_s)

    def step_s(among: np.ndarray) -> float:
        noise_s = np.median(np.abs(np.diff(floors_s[among])))
        usual_s = np.append(late_s[among][late_s[among] < STRAY_S], 0)
        return float(max(8 * noise_s, 2 * np.quantile(usual_s, 0.9)))

    short_s = step_s(np.arange(len(floors_s)))
    if len(floors_s) < 6 * LONG_BLOCKS:
        return short_s, short_s
    # Clipped, because frequent gaps make long blocks noisy, and a few may agree by chance.
    long_s = step_s(floor_positions(floors_s, LONG_BLOCKS))
    return short_s, float(np.clip(long_s, short_s / LONG_BLOCKS, short_s))
