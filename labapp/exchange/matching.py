"""Finding logged events among a recording's marks, when the two have different clocks."""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pandas as pd

from labapp.controls import option
from labapp.errors import LabappError

Times = TypeVar("Times", np.ndarray, pd.Series)

MAX_DRIFT = 2e-3  # Crystals differ by about 1e-4.
MAX_PAIRS = 20_000_000
ANCHORS = 12  # About this many events are each tried against every mark.
_NEIGHBOURS = 16
LEAST_SPAN_FOR_DRIFT_S = 10.0


@dataclass(frozen=True)
class Match:
    """A fit of two clocks, in which logged event `logged[i]` is mark `marks[i]`.

    `scatter_s` is the largest error of a pair, and `rival_count` the size of the next best fit.
    """

    logged: np.ndarray
    marks: np.ndarray
    offset_s: float
    drift: float
    scatter_s: float
    rival_count: int = 0

    def to_recording_s(self, logged_s: Times) -> Times:
        return self.offset_s + (1 + self.drift) * logged_s

    @property
    def pairs(self) -> set[tuple[int, int]]:
        return set(zip(self.logged.tolist(), self.marks.tolist(), strict=True))

    @property
    def stands_out(self) -> bool:
        """Whether this fit is clearly the best. Evenly spaced events without codes have no best."""
        return self.rival_count <= 0.75 * len(self.logged)


def match_events(
    logged_s: np.ndarray,
    marks_s: np.ndarray,
    tolerance_s: float,
    codes: tuple[np.ndarray, np.ndarray] | None = None,
) -> Match | None:
    """Find the clock offset and drift under which most events meet a mark of the same code.

    `marks_s` must ascend. Order and count decide nothing, so missing and stray marks do no harm.
    """
    if not len(logged_s) or not len(marks_s):
        return None
    if len(logged_s) * len(marks_s) > MAX_PAIRS:
        raise LabappError(
            f"{len(logged_s):,} events and {len(marks_s):,} marks are too many to match. "
            f"Narrow the marks down with {option('--only')}."
        )
    same = np.ones((len(logged_s), len(marks_s)), bool)
    if codes is not None:
        same = codes[0][:, None] == codes[1]
    search = _MarkSearch(logged_s, marks_s, same, tolerance_s)
    fits = [fit for guess in search.best_guesses() if (fit := search.refine(*guess))]
    if not fits:
        return None
    best = max(fits, key=lambda fit: (len(fit.logged), -fit.scatter_s))
    best_pairs = best.pairs
    rivals = [len(fit.logged) for fit in fits if best_pairs.isdisjoint(fit.pairs)]
    return replace(best, rival_count=max(rivals, default=0))


@dataclass(frozen=True)
class _MarkSearch:
    """Logged events and marks. `same[i, j]` says whether event i has the code of mark j."""

    logged_s: np.ndarray
    marks_s: np.ndarray
    same: np.ndarray
    tolerance_s: float

    def best_guesses(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Try a few events against each mark, and keep the pairs whose neighbours fit too."""
        usable = np.flatnonzero(self.same.any(axis=1))
        guesses = []
        for anchor in usable[:: max(1, len(usable) // ANCHORS)]:
            since_s = self.logged_s - self.logged_s[anchor]
            room_s = self.tolerance_s + MAX_DRIFT * np.abs(since_s)
            near = np.argsort(np.abs(since_s))[:_NEIGHBOURS]
            starts_s = self.marks_s[self.same[anchor]]
            nearest, off_s = self._nearest(starts_s[:, None] + since_s[near])
            met = (np.abs(off_s) <= room_s[near]) & self.same[near, nearest]
            scores = met.sum(axis=1) - np.where(met, np.abs(off_s), 0).mean(axis=1)
            # Among equally good guesses, prefer those that keep most events inside the recording.
            last_s = np.minimum(starts_s + since_s.max(), self.marks_s[-1])
            inside = last_s - np.maximum(starts_s + since_s.min(), self.marks_s[0])
            chosen = {*np.lexsort((-inside, -np.ceil(scores)))[:4], *np.argsort(-inside)[:3]}
            guesses += [(near[met[at]], nearest[at][met[at]]) for at in sorted(chosen)]
        return guesses

    def refine(self, logged: np.ndarray, marks: np.ndarray) -> Match | None:
        """Fit a line, take in the events that it predicts well enough, and repeat."""
        everything = np.arange(len(self.logged_s))
        for _ in range(20):
            offset_s, drift = _line(self.logged_s[logged], self.marks_s[marks])
            nearest, off_s = self._nearest(offset_s + (1 + drift) * self.logged_s)
            is_near = np.abs(off_s) <= self.tolerance_s
            met = np.flatnonzero(is_near & self.same[everything, nearest])
            met = met[np.argsort(np.abs(off_s[met]), kind="stable")]
            met = np.sort(met[np.unique(nearest[met], return_index=True)[1]])
            if not len(met):
                return None
            if np.array_equal(met, logged):
                break
            logged, marks = met, nearest[met]
        return Match(logged, marks, offset_s, drift, float(np.abs(off_s[logged]).max()))

    def _nearest(self, times_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        nearest = nearest_mark(self.marks_s, times_s)
        return nearest, self.marks_s[nearest] - times_s


def nearest_mark(marks_s: np.ndarray, times_s: np.ndarray) -> np.ndarray:
    """Return the index of the mark nearest to each time. `marks_s` must ascend."""
    return np.searchsorted((marks_s[1:] + marks_s[:-1]) / 2, times_s)


def _line(logged_s: np.ndarray, marks_s: np.ndarray) -> tuple[float, float]:
    """Fit the offset and drift by least squares, leaving out pulses that were sent late."""
    leads_s, since_s = marks_s - logged_s, logged_s - logged_s.mean()
    kept = np.ones(len(leads_s), bool)
    for _ in range(3):
        x, y = since_s[kept] - since_s[kept].mean(), leads_s[kept] - leads_s[kept].mean()
        slope = x @ y / (x @ x) if np.ptp(x) > LEAST_SPAN_FOR_DRIFT_S else 0.0
        drift = float(np.clip(slope, -MAX_DRIFT, MAX_DRIFT))
        offsets_s = leads_s - drift * logged_s
        offset_s = float(offsets_s[kept].mean())
        strays_s = np.abs(offsets_s - np.median(offsets_s))
        kept = strays_s <= 5 * np.median(strays_s) + 1e-3
    return offset_s, drift
