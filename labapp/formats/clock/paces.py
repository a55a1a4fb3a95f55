"""Finding where a source changed its sampling rate.

The floors are cut into straight *pieces*, and pieces of one slope share a period: their *pace*. A
*chord* is the straight line from a piece's first floor to its last.
"""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from labapp.formats.clock.floors import STRAY_S, Stamps
from labapp.formats.clock.period import period_of_floors_s

SAME_RATE = 0.02  # Rates that differ by less than this share are one rate.
_MOST_WANDER = 0.04  # A source that is timed by software may be this far off for a while.
_MOST_STRAY_S = 2.0  # Lines that part further than this are two lines, whatever the cause.
_LEAST_PIECE_FLOORS = 4
_LEVEL_FLOORS = 15  # The height of a line is measured on this many floors.
_GAPS_IN_A_ROW = 8
_BURST_SPEED = 20  # Samples that come this many times too fast are a backlog, not a rate.


@dataclass(frozen=True)
class Paces:
    """A stream's rates in order: the stamps from `firsts[k]` on have the period `periods_s[k]`.

    The `unsure` stamps lie in a backlog or beside a change, and no line should be fitted to them.
    """

    firsts: list[int]
    periods_s: list[float]
    unsure: list[slice]


@dataclass(frozen=True)
class _Piece:
    first: int  # positions among the floors; `last` is included
    last: int
    period_s: float


def find_paces(stamps: Stamps, floors: np.ndarray, guess_s: float) -> Paces:
    """Find the changes of rate. `floors` are the positions of each second's least late stamp."""
    points = stamps.at(floors)
    stray_s = _stray_s(points)
    pieces = _pieces(points, stray_s, guess_s)
    if not pieces:
        return Paces([0], [guess_s], [])
    main_s = _main_period_s(pieces, points)
    backlogs = _backlogs(pieces, main_s, points, stray_s)
    pieces = [piece for piece in pieces if piece not in backlogs]
    pieces = _with_brief_changes(pieces, main_s, stamps, floors, stray_s)
    firsts, periods_s = [0], [pieces[0].period_s]
    unsure = [slice(floors[piece.first] + 1, floors[piece.last]) for piece in backlogs]
    for earlier, later in pairwise(pieces):
        if earlier.period_s == later.period_s:
            continue
        # The smaller the change, the longer the stamps take to show it.
        shorter_s, longer_s = sorted([earlier.period_s, later.period_s])
        reach = 1 + int(stray_s / max(1 - shorter_s / longer_s, SAME_RATE))
        before = _short_of_end(floors[earlier.first : earlier.last + 1], reach)
        after = _short_of_end(floors[later.first : later.last + 1][::-1], reach)
        if later.period_s == main_s:  # Samples in doubt go to the other pace.
            first = _last_on_line(stamps, after, floors[later.first - 1], later.period_s)
        else:
            first = _last_on_line(stamps, before, floors[earlier.last + 1], earlier.period_s) + 1
        if first > firsts[-1]:
            firsts.append(first)
            periods_s.append(later.period_s)
        else:  # The previous pace has no stamps left.
            periods_s[-1] = later.period_s
        unsure.append(slice(before[-1] + 1, after[-1]))
    return Paces(firsts, periods_s, unsure)


def _stray_s(points: Stamps) -> float:
    """Return how far jitter alone may take the floors from a line."""
    width = min(_LEVEL_FLOORS, len(points) // 4)
    if width < 3:
        return STRAY_S
    stride = len(points) // 200 + 1
    x, y = (sliding_window_view(axis, width)[::stride] for axis in (points.indices, points.times_s))
    periods_s = (y[:, -1:] - y[:, :1]) / (x[:, -1:] - x[:, :1])
    jitter_s = np.quantile(np.ptp(y - x * periods_s, axis=1), 0.3)
    return float(np.clip(5 * jitter_s, STRAY_S, _MOST_STRAY_S))


def _corners(points: Stamps, tolerance_s: float) -> list[int]:
    """Return where the floors bend, by the Ramer-Douglas-Peucker method.

    A span is cut at the point furthest from its chord, until no point is far from one.
    """
    corners, spans = {0, len(points) - 1}, [(0, len(points) - 1)]
    while spans:
        first, last = spans.pop()
        if last - first > 1:
            span = points.at(slice(first, last + 1))
            lags_s = span.lags_s(span.chord_period_s)
            off_s = np.abs(lags_s[1:-1] - lags_s[0])
            if off_s.max() > tolerance_s:
                corners.add(corner := first + 1 + int(off_s.argmax()))
                spans += [(first, corner), (corner, last)]
    return sorted(corners)


def _pieces(points: Stamps, stray_s: float, guess_s: float) -> list[_Piece]:
    """Return the pieces that last long enough to have a rate. The longest ones set the paces."""
    spans = list(pairwise(_corners(points, stray_s / 2)))
    periods_s: list[float] = []
    pieces = []
    for first, last in sorted(spans, key=lambda span: span[0] - span[1]) if len(spans) > 1 else []:
        piece_floors = points.at(slice(first, last + 1))
        is_burst = bool(periods_s) and piece_floors.chord_period_s * _BURST_SPEED < periods_s[0]
        duration_s = piece_floors.times_s[-1] - piece_floors.times_s[0]
        if len(piece_floors) >= _LEAST_PIECE_FLOORS and duration_s > stray_s and not is_burst:
            period_s = _pace_of(piece_floors, periods_s, stray_s, guess_s)
            if period_s not in periods_s:
                periods_s.append(period_s)
            pieces.append(_Piece(first, last, period_s))
    return sorted(pieces, key=lambda piece: piece.first)


def _pace_of(piece: Stamps, known_s: list[float], stray_s: float, guess_s: float) -> float:
    """Return one of the known periods if it explains a piece, or else the piece's own period."""
    steps = np.diff(piece.indices)
    allowed_s = max(stray_s, min(_MOST_WANDER * np.ptp(piece.times_s), _MOST_STRAY_S))
    for period_s in known_s:
        # Gaps tilt the chord, but leave some steps as they should be.
        is_usual = np.abs(np.diff(piece.lags_s(period_s))) < SAME_RATE / 2 * period_s * steps
        misfit_s = (piece.chord_period_s - period_s) * steps.sum()
        if misfit_s >= -allowed_s and (misfit_s <= allowed_s or is_usual.mean() > 1 / 3):
            return period_s
    slowest_s = piece.chord_period_s + stray_s / 2 / steps.sum()  # Gaps only slow a chord down.
    own_s = min(period_of_floors_s(piece, guess_s), float(slowest_s))
    count_without_stalls = np.median(steps) * len(steps)
    near_s = (known for known in known_s if abs(known - own_s) * count_without_stalls <= allowed_s)
    return next(near_s, own_s)


def _main_period_s(pieces: list[_Piece], points: Stamps) -> float:
    """Return the period that lasts longest, among those near the nominal rate if there are any."""
    lengths: Counter[float] = Counter()
    for piece in [p for p in pieces if points.off_nominal(p.period_s) <= SAME_RATE] or pieces:
        lengths[piece.period_s] += piece.last - piece.first
    return lengths.most_common(1)[0][0]


def _backlogs(pieces: list[_Piece], main_s: float, points: Stamps, stray_s: float) -> list[_Piece]:
    """Return the pieces that rise above the main line and come back to it: they were only late."""
    backlogs, waiting = [], []
    for piece in pieces:
        if piece.period_s != main_s:
            waiting.append(piece)
        elif waiting:
            lags_s = points.at(slice(piece.last + 1)).lags_s(piece.period_s)
            late_s = lags_s - lags_s[piece.first :][:_LEVEL_FLOORS].min()
            for other in waiting:
                prompt = np.flatnonzero(late_s[: other.first + 1] < stray_s)
                if len(prompt) and late_s[prompt[-1] : piece.first].min() > -stray_s:
                    backlogs.append(other)
            waiting = []
    return backlogs


def _with_brief_changes(
    pieces: list[_Piece], main_s: float, stamps: Stamps, floors: np.ndarray, stray_s: float
) -> list[_Piece]:
    """Add the changes of rate that are too brief to make a piece.

    Such a change moves the main line up or down, although no single stamp jumps.
    """
    lags_s, last = stamps.at(floors).lags_s(main_s), len(floors) - 1
    brief = []
    for earlier, later in pairwise([None, *pieces, None]):
        start, stop = earlier.last if earlier else 0, later.first if later else last
        if start == stop or any(piece and piece.period_s != main_s for piece in (earlier, later)):
            continue
        before_s = lags_s[max(start + 1 - _LEAST_PIECE_FLOORS, 0) : start + 1].min()
        shift_s = lags_s[stop:][:_LEAST_PIECE_FLOORS].min() - before_s
        # At either end of the stream, stamps above the line may be a backlog.
        may_be_backlog = (not earlier and shift_s < 0) or (not later and shift_s > 0)
        if abs(shift_s) < stray_s / 2 or may_be_backlog:
            continue
        between = stamps.at(slice(floors[start], floors[stop] + 1))
        # A rise may be several gaps in a row. A fall may be a reset, or the end of a stall.
        steps_s = np.sort(np.abs(np.diff(between.lags_s(main_s))))
        jumps_s = steps_s[-_GAPS_IN_A_ROW if shift_s > 0 else -1 :].sum()
        if jumps_s < abs(shift_s) / 2 and between.chord_period_s * _BURST_SPEED > main_s:
            brief.append(_Piece(start, stop, between.chord_period_s))
    return sorted(pieces + brief, key=lambda piece: piece.first)


def _short_of_end(floors: np.ndarray, reach: int) -> np.ndarray:
    """Return the floors that lead up to a piece's end, without the last `reach` of a long piece."""
    return floors[: max(len(floors) - reach, len(floors) * 3 // 4 + 1)][-_LEVEL_FLOORS:]


def _last_on_line(stamps: Stamps, sure: np.ndarray, limit: int, period_s: float) -> int:
    """Walk from the floors `sure` towards `limit`, and return the last stamp on their line."""
    near = np.arange(sure[-1], limit, 1 if limit > sure[-1] else -1)
    level_s = stamps.at(slice(sure.min(), sure.max() + 1)).lags_s(period_s).min()
    jitter_s = np.quantile(stamps.at(sure).lags_s(period_s), 0.75) - level_s
    allowed_s = 2 * jitter_s + period_s / 2 + 0.001
    off_s = stamps.at(near).lags_s(period_s) - level_s
    has_left = np.logical_or.accumulate(off_s < -allowed_s)
    return int(near[np.flatnonzero(~has_left & (off_s < allowed_s)).max(initial=0)])
