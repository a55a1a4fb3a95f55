"""Finding lost samples and clock resets from time stamps alone.

A stall lifts the lags for a while, lost samples lift them for good, and a reset drops them.
"""

from bisect import bisect

import numpy as np

from labapp.formats.clock.floors import BLOCK_S, floor_positions
from labapp.formats.clock.jitter import LONG_BLOCKS, Lags


def find_resets(stamps: Lags, start: int, stop: int) -> list[int]:
    """Return the positions where time runs back to below the floor, and stays there.

    A single early stamp is a glitch. Its lag is replaced in `stamps`, so that it bends no line.
    """
    times_s, lags_s, block = stamps.times_s, stamps.lags_s, stamps.block
    resets = []
    for at in _suspect_drops(stamps, start, stop):
        # Look back by seconds of arrivals, not by samples, to see past any backlog.
        seconds = int(np.searchsorted(stamps.floors, at))
        since = stamps.floors[seconds - 2 * LONG_BLOCKS] if seconds > 2 * LONG_BLOCKS else 0
        floor_s = lags_s[max(start, since) : at].min()
        after_s = lags_s[at : min(stop, at + max(block, 3))]
        early = after_s < floor_s - stamps.least_step_s
        # A backlog at the start falls too, but by no more than a chunk at a time.
        ran_s = times_s[at - 1] - min(times_s[start], times_s[at])
        settled = _kept_pace(stamps, seconds) and ran_s > BLOCK_S
        if early[0] and early.mean() <= 0.5:
            after_s[early] = floor_s
        elif early[0] and settled:
            resets.append(at)
            start = at
    return resets


def _kept_pace(stamps: Lags, seconds: int) -> bool:
    """Whether samples came about as fast as they were taken, in any of the last few seconds."""
    floors = stamps.floors[max(seconds - 4, 0) : seconds]
    sampled_s = np.diff(stamps.indices[floors]) * stamps.period_s
    return bool((np.diff(stamps.times_s[floors]) > sampled_s / 2).any())


def _suspect_drops(stamps: Lags, start: int, stop: int) -> list[int]:
    """Return the positions where the stamps run back far enough to be a reset or a glitch.

    Most stamps that run back only begin a chunk that was dated back from its arrival.
    """
    times_s, lags_s = stamps.times_s[start:stop], stamps.lags_s[start:stop]
    at = 1 + np.flatnonzero(times_s[1:] < times_s[:-1])
    if not len(at):
        return []
    drops_s, block_before = times_s[at - 1] - times_s[at], at // stamps.block - 1
    floors_s = lags_s[floor_positions(lags_s, stamps.block)]
    below = lags_s[at] < floors_s[block_before] - stamps.least_step_s
    suspect = (drops_s > stamps.least_step_s) & (below | (block_before < 0) | (drops_s > BLOCK_S))
    return (start + at[suspect]).tolist()


def find_holes(stamps: Lags, start: int, stop: int) -> list[int]:
    """Return the positions after lost samples, where the lags step up and never come down again."""
    rises, worst_late_s = _rises(stamps, start, stop)
    edges = [start, stop]
    for _, at, level_s in sorted(rises, reverse=True):  # Small rises flank each large one.
        place = bisect(edges, at)
        if _is_hole(stamps, edges[place - 1], at, edges[place], level_s, worst_late_s):
            edges.insert(place, at)
    # A hole in the middle of a burst shows as two rises, and only the second level is held.
    levels_s = {at: level_s for _, at, level_s in rises}
    for place in range(len(edges) - 2, 0, -1):
        before, at, after = edges[place - 1 : place + 2]
        if not _is_hole(stamps, before, at, after, levels_s[at], worst_late_s):
            del edges[place]
    return edges[1:-1]


def _is_hole(
    stamps: Lags, start: int, at: int, stop: int, level_s: float, worst_late_s: float
) -> bool:
    """Whether the rise to `level_s` at position `at` is lost samples, and not lateness."""
    long = LONG_BLOCKS * stamps.block
    rise_s = level_s - stamps.lags_s[max(start, at - long) : at].min()
    # Lost samples make the stamps jump. A sender that only falls behind makes them creep.
    steps_s = np.diff(stamps.lags_s[max(start, at - long) : at + stamps.block])
    if steps_s[steps_s > stamps.least_long_step_s / 2].sum() < rise_s / 2:
        return False
    # A level that is held only briefly may be mere lateness, or a backlog that was cut short.
    later = stamps.floors[slice(*np.searchsorted(stamps.floors, [at, stop]))]
    if len(later) > LONG_BLOCKS:
        return rise_s > stamps.least_long_step_s
    on_level = stamps.lags_s[at:stop] < level_s + rise_s / 2
    is_held = on_level.any() and np.ptp(stamps.times_s[at:stop][on_level]) >= BLOCK_S
    sampled_s = (stamps.indices[stop - 1] - stamps.indices[at]) * stamps.period_s
    keeps_pace = stamps.times_s[stop - 1] - stamps.times_s[at] >= 0.75 * sampled_s
    is_plain = rise_s > 2 * worst_late_s and keeps_pace and at < len(stamps.indices) - 1
    return rise_s > stamps.least_step_s and (is_held or is_plain)


def _rises(stamps: Lags, start: int, stop: int) -> tuple[list[tuple[float, int, float]], float]:
    """Find each rise in the lowest lag that is still to come.

    Returns the size, position and new level of each rise, and the worst lateness of any stamp.
    """
    lags_s, block, least_s = stamps.lags_s[start:stop], stamps.block, stamps.least_long_step_s / 4
    edges = np.arange(0, len(lags_s), block)
    to_come_s = np.minimum.accumulate(np.minimum.reduceat(lags_s, edges)[::-1])[::-1]
    next_s = np.append(to_come_s[1:], lags_s[-1])
    rising = next_s - to_come_s > least_s
    worst_late_s = (np.maximum.reduceat(lags_s, edges) - to_come_s)[~rising].max(initial=0.0)
    rises: list[tuple[float, int, float]] = []
    for number in np.flatnonzero(rising):
        part_s = np.append(lags_s[edges[number] : edges[number] + block], next_s[number])
        levels_s = np.minimum.accumulate(part_s[::-1])[::-1]
        worst_late_s = max(worst_late_s, (part_s - levels_s).max())
        sizes_s, first = np.diff(levels_s), start + int(edges[number]) + 1
        steps = np.flatnonzero(sizes_s > least_s).tolist()
        rises += [(sizes_s[step], first + step, levels_s[step + 1]) for step in steps]
    return rises, float(worst_late_s)
