"""Measuring the time between samples in a way that stalls, gaps and jitter do not bias."""

from dataclasses import dataclass

import numpy as np

from labapp.errors import LabappError
from labapp.formats.clock.floors import BLOCK_S, STRAY_S, Stamps, floor_positions

NEAR_NOMINAL = 0.0025  # Real amplifiers have been seen 0.12% from the rate that they declare.
_CRYSTAL_ERROR = 0.0005  # Most amplifiers are well within this share of their declared rate.
_LEAST_PERIOD_S = 1e-7
_LEAST_LINE_FLOORS = 6  # Fewer floors may lie on a line by chance.
_BLOCK_POWERS = (0.4, 0.6, 0.8, 1)  # Block sizes to try, as powers of the longest usable one.
_LONGEST_LOSING_STREAK = 16  # More losses in a row are a lower rate.


@dataclass(frozen=True)
class _Line:
    period_s: float
    noise_s: float  # the usual distance of a floor from where the previous one predicts it
    error_s: float  # the uncertainty of the period


def first_guess_s(stamps: Stamps) -> float:
    """Return a period that is good enough to tell late stamps from prompt ones."""
    thinned, nominal_hz = stamps.thinned(64), stamps.nominal_rate_hz
    periods_s = np.diff(thinned.times_s) / np.diff(thinned.indices)
    periods_s = periods_s[periods_s > _LEAST_PERIOD_S]
    # Stamps that all came in one burst say nothing about the rate.
    if nominal_hz > 0 and (not len(periods_s) or np.ptp(thinned.times_s) < BLOCK_S):
        return 1 / nominal_hz
    if not len(periods_s):
        raise LabappError(
            "A signal has neither a sampling rate nor time stamps that would give one."
        )
    if np.any(np.abs(periods_s * nominal_hz - 1) < 0.1):
        return 1 / nominal_hz
    return float(np.quantile(periods_s, 0.75, method="lower"))  # Backlogs give the shortest.


def exact_period_s(stamps: Stamps) -> float | None:
    """Return the period if the stamps have no jitter and step by whole periods, or else None.

    Only with such stamps can very frequent losses be told from a slower rate.
    """
    for tested in (stamps.at(slice(5000)), stamps):  # The first stamps rule out most streams.
        steps, periods = np.diff(tested.indices), np.diff(tested.times_s) * stamps.nominal_rate_hz
        lost = np.rint(periods - steps)
        odd_count = np.count_nonzero((np.abs(periods - steps - lost) > 0.02) | (lost < 0))
        if not len(steps) or odd_count > 1 + np.count_nonzero(lost) / 10:
            return None
    lossless = np.flatnonzero(lost == 0)
    streak = np.diff(lossless, prepend=-1, append=len(lost)).max() - 1
    is_mostly_whole = len(lossless) > 0.75 * len(lost) and periods.clip(0).sum() < 1.3 * steps.sum()
    if is_mostly_whole and streak <= _LONGEST_LOSING_STREAK:
        return float(periods[lossless].sum() / steps[lossless].sum() / stamps.nominal_rate_hz)
    return None


def period_of_floors_s(points: Stamps, guess_s: float) -> float:
    """Fit the period to each second's floor, over the longest blocks that can be trusted.

    Some senders' stamps creep early and then step back. That looks like a higher rate with gaps,
    until a block is long enough to hold a whole step. Then the blocks' floors fall on a line, which
    they do not after random losses.
    """
    if len(points) < 3:
        return guess_s
    best = shortest = _pooled_line(points)
    longest = max(len(points) // _LEAST_LINE_FLOORS, 1)
    for block in sorted({round(longest**power) for power in _BLOCK_POWERS} - {1}):
        longer = _straight_line(points.at(slice(len(points) // block * block)), block, best)
        if longer and not _is_regular_loss(points, best, longer):
            best = longer
    is_burst = best.period_s < guess_s / 2 and np.ptp(points.times_s) < BLOCK_S
    if is_burst or best.period_s < _LEAST_PERIOD_S:
        return guess_s
    if points.nominal_rate_hz > 0:
        # The declared rate is more exact than one fitted to a short run of jittered stamps.
        nominal_s = 1 / points.nominal_rate_hz
        is_doubtful = best is shortest and points.off_nominal(best.period_s) > _CRYSTAL_ERROR
        is_near = abs(best.period_s - nominal_s) < best.error_s
        if is_near or (is_doubtful and _is_level(points.lags_s(nominal_s))):
            return nominal_s
    return best.period_s


def _straight_line(points: Stamps, block: int, shorter: _Line) -> _Line | None:
    """Fit a line to the blocks' floors.

    Returns None unless they fit far better than other points.
    """
    line, spreads_s = shorter, []
    for _ in range(2):  # A better period picks better floors.
        lags_s = points.lags_s(line.period_s)
        spreads_s.append(np.median(np.ptp(lags_s.reshape(-1, block), axis=1)))
        line = _pooled_line(points.at(floor_positions(lags_s, block)))
    return line if 5 * line.noise_s < min(spreads_s) else None


def _is_regular_loss(points: Stamps, shorter: _Line, longer: _Line) -> bool:
    """Whether the line of the longer blocks comes from losses at regular times.

    Those fall on a line too, but on one that leads away from the nominal rate.
    """
    off, longer_off = (points.off_nominal(line.period_s) for line in (shorter, longer))
    is_slower = longer.period_s - shorter.period_s > shorter.error_s
    if not points.nominal_rate_hz:  # With no rate to go by, prefer gaps, which are flagged.
        return is_slower
    return is_slower and off <= NEAR_NOMINAL and longer_off > off + _CRYSTAL_ERROR


def _is_level(lags_s: np.ndarray) -> bool:
    """Whether the lags keep coming back to one floor, between any gaps."""
    for count in range(2, min(len(lags_s) // 3, 8) + 1):
        blocks = np.array_split(lags_s, count)
        spread_s = np.median([np.ptp(block) for block in blocks])
        steps_s = np.abs(np.diff([block.min() for block in blocks]))
        if 4 * np.quantile(steps_s, 0.5, method="lower") < spread_s < STRAY_S:
            return True
    return False


def _pooled_line(points: Stamps) -> _Line:
    """Fit one least-squares slope to all the pieces between jumps, each at its own height."""
    period_s = float(np.median(np.diff(points.times_s) / np.diff(points.indices)))
    lags_s = points.lags_s(period_s)
    jumps_s = np.abs(np.diff(lags_s))
    noise_s = float(np.median(jumps_s))
    piece = np.concatenate([[0], np.cumsum(jumps_s > 5 * noise_s + 1e-6)])
    sizes = np.bincount(piece)
    x, y = (axis - (np.bincount(piece, axis) / sizes)[piece] for axis in (points.indices, lags_s))
    spread = float((x * x).sum()) or np.inf
    return _Line(period_s + float((x * y).sum()) / spread, noise_s, 3 * noise_s / spread**0.5)
