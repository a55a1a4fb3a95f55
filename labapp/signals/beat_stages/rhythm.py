"""Chooses the sequence of candidate beats that best fits both the evidence and a rhythm."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from labapp.signals.beat_stages.filters import MARGIN, WORK_HZ, kernel, largest_near

# Evidence, scores and costs are natural logs of odds, so they add up along a sequence.
_HOPELESS = -6.0  # no rhythm makes up for evidence below this
_PAUSE_COST = 5.0
_ADAPTATION = 0.05  # of a sequence's expected interval, per beat
_LARGEST_ADAPTED = 0.4  # log ratio; a more surprising interval counts as only this surprising
_EXCESS_DROPPED = 0.95  # of the evidence above a cap
_USUAL_SPREAD, _SURPRISE_SPREAD = 0.15, 0.6  # standard deviations of a log interval
_VAGUE_SURPRISES, _LEARNT_SURPRISES = 0.4, 0.2  # shares of the intervals
_PRIOR_INTERVALS = 10  # The usual spread weighs as much as this many intervals of the record.

_SHORTEST = round(0.2 * WORK_HZ)
_LONGEST = round(2.5 * WORK_HZ)
_FIRST_BEAT_BY = MARGIN + round(1.5 * WORK_HZ)
_BINS_PER_LOG = 40
_MIDDLE_BIN = 60
_LOG_GAP, _GAP_SCORE, _UNEQUAL_COST = range(3)
_LOG_RATIOS = np.arange(-_MIDDLE_BIN, _MIDDLE_BIN + 1) / _BINS_PER_LOG


@dataclass(frozen=True)
class Candidates:
    """Sorted positions in the work slope, each with the log odds that it is a beat."""

    positions: np.ndarray
    evidence: np.ndarray

    def __getitem__(self, which: np.ndarray) -> "Candidates":
        return Candidates(self.positions[which], self.evidence[which])

    def hopeful(self) -> "Candidates":
        """Drop the candidates that no rhythm could turn into beats."""
        return self[self.evidence > _HOPELESS]

    def plus(self, evidence: np.ndarray | float) -> "Candidates":
        return Candidates(self.positions, self.evidence + evidence)

    def capped(self, most: float) -> "Candidates":
        """Limit the evidence to about `most`, so that the rhythm can overrule any single wave.

        A little of the excess is kept, to break ties.
        """
        return self.plus(-_EXCESS_DROPPED * np.maximum(self.evidence - most, 0))

    def joined(self, other: "Candidates") -> "Candidates":
        positions = np.concatenate([self.positions, other.positions])
        both = Candidates(positions, np.concatenate([self.evidence, other.evidence]))
        return both[np.argsort(positions, kind="stable")]


@dataclass(frozen=True)
class Rhythm:
    """The usual log interval along the record, and the density of log intervals around it."""

    positions: np.ndarray
    log_intervals: np.ndarray
    density: np.ndarray

    @classmethod
    def vague(cls, likely_beats: np.ndarray) -> "Rhythm":
        """Assume a constant rate with a wide scatter, for the first search."""
        intervals = np.diff(likely_beats)
        intervals = intervals[(intervals > 1.25 * _SHORTEST) & (intervals <= _LONGEST)]
        usual = np.median(intervals) if intervals.size else 0.8 * WORK_HZ
        density = _with_surprises(_bell(_USUAL_SPREAD), _VAGUE_SURPRISES)
        return cls(np.zeros(1), np.log([usual]), density)

    @classmethod
    def learnt(cls, beats: np.ndarray, trusted: np.ndarray) -> "Rhythm":
        """Learn the heart's own rhythm from the `trusted` beats, however irregular it is."""
        intervals = np.diff(beats)
        usable = trusted[1:] & trusted[:-1] & (intervals <= _LONGEST)
        if not usable.any():
            return cls.vague(beats)
        intervals = intervals[usable].astype(float)
        usual = np.log(ndimage.uniform_filter1d(intervals, 15))
        bins = np.rint((np.log(intervals) - usual) * _BINS_PER_LOG).astype(int) + _MIDDLE_BIN
        counts = np.bincount(np.clip(bins, 0, 2 * _MIDDLE_BIN), minlength=_LOG_RATIOS.size)
        seen = ndimage.gaussian_filter1d(counts * float(_BINS_PER_LOG), 2)
        prior = _PRIOR_INTERVALS * _bell(_USUAL_SPREAD)
        density = (seen + prior) / (intervals.size + _PRIOR_INTERVALS)
        return cls(beats[1:][usable], usual, _with_surprises(density, _LEARNT_SURPRISES))


def best_sequence(candidates: Candidates, height: np.ndarray, rhythm: Rhythm) -> Candidates:
    """Return the candidates that are beats. The envelope `height` tells a beat from a T wave."""
    positions = candidates.positions
    gap_s = np.arange(_LONGEST + 1) / WORK_HZ
    # A heart is expected, so time that beats cover earns a little. Very short intervals cost.
    gap_score = gap_s - 0.2 - 20 * np.maximum(0.33 - gap_s, 0)
    # Of two close waves of unequal height, the smaller is seldom a beat.
    unequal_cost = 6 * np.clip((0.5 - gap_s) / 0.1, 0, 1)
    chosen = np.zeros(positions.size, bool)
    _viterbi(
        positions,
        candidates.evidence.astype(float),
        np.log(largest_near(height, positions, 3) + 1e-12, dtype=float),
        np.interp(positions, rhythm.positions, rhythm.log_intervals),
        np.log(rhythm.density),
        np.column_stack([np.log(np.maximum(gap_s * WORK_HZ, 1)), gap_score, unequal_cost]),
        chosen,
    )
    return candidates[chosen]


def _bell(width: float) -> np.ndarray:
    return np.exp(-0.5 * (_LOG_RATIOS / width) ** 2) / (width * np.sqrt(2 * np.pi))


def _with_surprises(density: np.ndarray, share: float) -> np.ndarray:
    """Mix a wide bell curve into `density`, so that no interval is impossible."""
    return (1 - share) * density + share * _bell(_SURPRISE_SPREAD)


@kernel
def _viterbi(
    positions: np.ndarray,
    evidence: np.ndarray,
    log_height: np.ndarray,
    log_usual: np.ndarray,
    ratio_score: np.ndarray,
    by_gap: np.ndarray,
    chosen: np.ndarray,
) -> None:
    """Mark in `chosen` the sequence of candidates with the highest total score.

    Each candidate gets the best score of any sequence that ends on it. That sequence comes either
    from a candidate within `_LONGEST`, or across a pause from the best earlier candidate.
    """
    count = positions.size
    score = np.empty(count)
    previous = np.empty(count)
    log_expected = np.empty(count)  # each path follows its own heart rate
    oldest, before_pause, pause_score = 0, -1, 0.0
    for j in range(count + 1):
        while oldest < j and (j == count or positions[j] - positions[oldest] > _LONGEST):
            if score[oldest] > pause_score:
                before_pause, pause_score = oldest, score[oldest]
            oldest += 1
        if j == count:
            break
        best, expected = before_pause, log_usual[j]
        best_score = pause_score - (0.0 if positions[j] < _FIRST_BEAT_BY else _PAUSE_COST)
        for i in range(oldest, j):
            gap = positions[j] - positions[i]
            if gap < _SHORTEST:
                break
            surprise = by_gap[gap, _LOG_GAP] - log_expected[i]
            ratio_bin = min(max(surprise * _BINS_PER_LOG + _MIDDLE_BIN + 0.5, 0), 2 * _MIDDLE_BIN)
            unequal = max(abs(log_height[i] - log_height[j]) - 0.5, 0.0)
            total = score[i] + ratio_score[int(ratio_bin)]
            total += by_gap[gap, _GAP_SCORE] - by_gap[gap, _UNEQUAL_COST] * unequal
            if total > best_score:
                best, best_score = i, total
                limited = min(max(surprise, -_LARGEST_ADAPTED), _LARGEST_ADAPTED)
                expected = log_expected[i] + _ADAPTATION * limited
        score[j] = best_score + evidence[j]
        previous[j] = best
        log_expected[j] = expected + _ADAPTATION * (log_usual[j] - expected)
    while before_pause >= 0:
        chosen[before_pause] = True
        before_pause = int(previous[before_pause])
