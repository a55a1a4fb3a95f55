"""Scores skin responses from trough to peak, out of the bursts that `skin` has found."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from labapp.signals.skin import SkinConductance

RISE_TIME_S = (0.4, 7.0)
RESPONSE_REACH_S = 0.25
"""A correction applies to a response whose foot is within this many seconds of its time."""
_LONGEST_JOINED_RISE_S = 6.0
_FOOT_US_PER_S = 0.02
# A response starts where it climbs by its threshold in half a second, or is nearly at its steepest.
_ONSET_CLIMB_S = 0.5
_ONSET_SHARE_OF_STEEPEST = 0.75
_UNDER_WAY_SHARE = 0.05  # of the rise


@dataclass(frozen=True)
class Responses:
    """Skin responses, in the order of their onsets. An amplitude runs from foot to peak.

    A response starts gradually, between its onset and `under_way_s`. It `is_doubtful` if it comes
    with a jump, and so may be a change of contact. It `is_drawn` if a reviewer drew it.
    """

    feet_s: np.ndarray
    onsets_s: np.ndarray
    under_way_s: np.ndarray
    peaks_s: np.ndarray
    amplitudes: np.ndarray
    is_doubtful: np.ndarray
    is_drawn: np.ndarray

    @property
    def rise_times_s(self) -> np.ndarray:
        return self.peaks_s - self.onsets_s

    def chosen(self, which: np.ndarray) -> "Responses":
        return Responses(*(column[which] for column in vars(self).values()))

    def starting(self, start_s: np.ndarray, end_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the range of the responses that start in each window, as first and end indices."""
        first = np.searchsorted(np.maximum.accumulate(self.under_way_s), start_s)
        return first, np.maximum(np.searchsorted(self.onsets_s, end_s), first)

    def largest(self, start_s: np.ndarray, end_s: np.ndarray) -> np.ndarray:
        """Return the index of the largest response that starts in each window, or -1 for none."""
        firsts, lasts = (indices.tolist() for indices in self.starting(start_s, end_s))
        places = [
            first + self.amplitudes[first:last].argmax() if last > first else -1
            for first, last in zip(firsts, lasts, strict=True)
        ]
        return np.array(places, int)


def responses_of(skin: "SkinConductance", threshold: float) -> Responses:
    """Return the detected and the drawn responses that reach `threshold`, in the signal's unit.

    A detected response must also stand out from the noise. A drawn one need not.
    """
    detected = _detected(skin, threshold)
    feet_s, peaks_s = np.reshape(skin.drawn_s, (-1, 2)).T
    sizes, yes = skin.shape.at(peaks_s) - skin.shape.at(feet_s), np.ones(len(feet_s), bool)
    drawn = Responses(feet_s, feet_s, feet_s, peaks_s, sizes, ~yes, yes).chosen(sizes >= threshold)
    both = Responses(*map(np.append, vars(detected).values(), vars(drawn).values()))
    return both.chosen(both.onsets_s.argsort(kind="stable"))


def _detected(skin: "SkinConductance", threshold: float) -> Responses:
    shape, peaks = skin.shape, skin.bursts[:, 2]
    onsets_s, drifts = _climb_starts(skin, threshold / _ONSET_CLIMB_S)
    feet_s = np.minimum(_climb_starts(skin, _FOOT_US_PER_S * skin.one_us)[0], onsets_s)
    feet_s -= skin.slope.start_s - shape.start_s  # Smoothing starts the rise this much earlier.
    at_feet = shape.at(feet_s)
    edited_s = [*skin.deleted_s, *(foot_s for foot_s, _ in skin.drawn_s)]
    is_kept = (np.abs(np.subtract.outer(feet_s, edited_s)) > RESPONSE_REACH_S).all(axis=1)
    peaks = peaks[_last_of_rise(skin, feet_s, is_kept & (skin.jumps == 0), threshold)]
    peaks_s, amplitudes = shape.start_s + peaks / shape.rate, shape.values[peaks] - at_feet
    is_doubtful, rises_s = skin.jumps > amplitudes / 3, peaks_s - feet_s
    is_kept &= amplitudes >= threshold
    is_kept &= amplitudes - drifts * rises_s >= skin.visible.at(onsets_s)
    is_kept &= (rises_s == rises_s.clip(*RISE_TIME_S)) | is_doubtful
    is_drawn = np.zeros(len(peaks), bool)
    under_way_s = np.maximum(_under_way_s(skin, at_feet), onsets_s)
    rises = Responses(feet_s, onsets_s, under_way_s, peaks_s, amplitudes, is_doubtful, is_drawn)
    return rises.chosen(is_kept)


def _under_way_s(skin: "SkinConductance", at_feet: np.ndarray) -> np.ndarray:
    """Return the time at which each burst has made a twentieth of its rise."""
    values, (starts, _, peaks) = skin.shape.values, skin.bursts.T
    steps_back = np.arange((peaks - starts).max(initial=0) + 1)
    places = np.maximum(peaks[:, None] - steps_back, starts[:, None])
    is_low = values[places] <= (at_feet + _UNDER_WAY_SHARE * (values[peaks] - at_feet))[:, None]
    last_low = np.where(is_low, places, starts[:, None]).max(axis=1)
    return skin.shape.start_s + (last_low + 0.5) / skin.shape.rate


def _climb_starts(skin: "SkinConductance", least_slope: float) -> tuple[np.ndarray, np.ndarray]:
    """Return when each burst starts to climb `least_slope` faster than its drift, and the drift."""
    starts, tops, _ = skin.bursts.T
    places = tops[:, None] - np.arange((tops - starts).max(initial=0) + 1)
    slopes = skin.slope.values[np.maximum(places, starts[:, None])]
    drifts = slopes.min(axis=1).clip(0)
    nearly_steepest = _ONSET_SHARE_OF_STEEPEST * (slopes[:, 0] - drifts)
    limits = drifts + np.minimum(least_slope, nearly_steepest)
    back = (slopes <= limits[:, None]).argmax(axis=1)
    below, above = (slopes[np.arange(len(back)), at] for at in (back, np.maximum(back - 1, 0)))
    share = ((limits - below) / np.where(above > below, above - below, np.inf)).clip(0, 1)
    return skin.slope.start_s + (tops - back + share) / skin.slope.rate, drifts


def _last_of_rise(
    skin: "SkinConductance", feet_s: np.ndarray, can_join: np.ndarray, threshold: float
) -> np.ndarray:
    """Return, for each burst, the index of the burst at whose peak its rise ends.

    A response that runs on into the next without any fall is measured to their common peak.
    """
    starts, _, peaks = skin.bursts.T
    heights, peaks_s = skin.shape.values[peaks], skin.shape.start_s + peaks / skin.shape.rate
    runs_on = np.append((starts[1:] == peaks[:-1]) & can_join[1:], False)
    last, at_feet = np.arange(len(peaks)), skin.shape.at(feet_s)
    while True:
        following = last + runs_on[last]
        # A tiny rise just before a large response must not be credited with that response.
        least = np.minimum(threshold, (heights - at_feet)[following] / 4)
        goes_on = runs_on[last] & (heights[last] - at_feet >= least)
        goes_on &= peaks_s[following] - feet_s <= _LONGEST_JOINED_RISE_S
        if not goes_on.any():
            return last
        last += goes_on
