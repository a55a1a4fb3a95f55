"""Measures of skin conductance."""

from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING

import numpy as np

from labapp.features.registry.course import add_course_statistics
from labapp.features.registry.levels import add_level_measures
from labapp.features.registry.measure import SIGNAL_UNIT, measure
from labapp.features.registry.measure_inputs import Values, Windows
from labapp.signals.spans import MIN_KNOWN_SHARE
from labapp.study.scoring import Scoring

if TYPE_CHECKING:
    from labapp.signals.skin import SkinConductance

USUAL_RISE_S = 2.0
NEGLIGIBLE_US = 0.02
"""A trial may still score 0 if its noise could hide only responses smaller than this."""
_ONSET_JITTER_S = 0.05
NO_RESPONSE = "no response"
TOO_NOISY = "noise could hide a response"

_size_measure = partial(measure, "skin", transforms_key="skin_transforms", scale="response")


def response_windows(windows: Windows, scoring: Scoring) -> Windows:
    """Return the window in which each trial's response may start."""
    earliest_s, latest_s = scoring.skin_window_s
    if scoring.skin_past_end_s is None:
        return windows.part((earliest_s, latest_s))
    closing_s = np.fmin(latest_s, windows.duration_s + scoring.skin_past_end_s)
    return windows.part((earliest_s, closing_s))


def _is_too_noisy(skin: "SkinConductance", times_s: np.ndarray, scoring: Scoring) -> np.ndarray:
    return skin.visible.at(times_s) > max(scoring.skin_threshold_us, NEGLIGIBLE_US) * skin.one_us


def _why_unscorable(skin: "SkinConductance", windows: Windows, scoring: Scoring) -> np.ndarray:
    """Return why each trial's response cannot be scored, or "" where it can."""
    window = response_windows(windows, scoring)
    responses = skin.responses(scoring.skin_threshold_us)
    largest = responses.largest(window.start_s, window.end_s)
    end_s = np.maximum(window.end_s + USUAL_RISE_S, windows.end_s)
    is_crowded = windows.spacing_s < window.duration_s - _ONSET_JITTER_S
    causes = {
        "the window closes before it opens": window.duration_s <= 0,
        "a response could belong to another stimulus": is_crowded,
        "a gap could hide a response": ~skin.shape.covers(windows.start_s, end_s),
        "the rise could be a change of contact": np.append(responses.is_doubtful, False)[largest],
        TOO_NOISY: (largest < 0) & _is_too_noisy(skin, window.middle_s, scoring),
    }
    return np.select(list(causes.values()), list(causes), "")


def _of_largest(
    skin: "SkinConductance", windows: Windows, scoring: Scoring, attribute: str
) -> Values:
    """Return one attribute of `Responses` for the largest response in each window."""
    window = response_windows(windows, scoring)
    responses = skin.responses(scoring.skin_threshold_us)
    largest = responses.largest(window.start_s, window.end_s)
    values = Values.of(np.append(getattr(responses, attribute), np.nan)[largest], NO_RESPONSE)
    reasons = _why_unscorable(skin, windows, scoring)
    return values.unless(reasons != "", reasons)


@_size_measure("response-amplitude", SIGNAL_UNIT)
def amplitude(skin: "SkinConductance", windows: Windows, scoring: Scoring) -> Values:
    """Rise from foot to peak of the largest response that starts {skin_window} into the trial.

    Missing if there is no response.
    """
    return _of_largest(skin, windows, scoring, "amplitudes")


@_size_measure("response-magnitude", SIGNAL_UNIT)
def magnitude(skin: "SkinConductance", windows: Windows, scoring: Scoring) -> Values:
    """The amplitude of the largest response, or 0 if there is no response."""
    return amplitude(skin, windows, scoring).zero_for(NO_RESPONSE)


@measure("skin", "response-latency", "s")
def latency(skin: "SkinConductance", windows: Windows, scoring: Scoring) -> Values:
    """Time from the {stimulus}'s onset to the onset of the largest response."""
    return _of_largest(skin, windows, scoring, "onsets_s").less(windows.values(windows.start_s))


@measure("skin", "response-rise-time", "s")
def rise_time(skin: "SkinConductance", windows: Windows, scoring: Scoring) -> Values:
    """Time from the onset of the largest response to its peak."""
    return _of_largest(skin, windows, scoring, "rise_times_s")


@measure("skin", "response-count", "count")
def count(skin: "SkinConductance", windows: Windows, scoring: Scoring) -> Values:
    """Number of responses that start between {skin_from} s and the {stimulus}'s end, or {skin_to} s
    if that is later.
    """
    window = response_windows(windows, scoring)
    responses = skin.responses(scoring.skin_threshold_us)
    ends_s = window.start_s, np.maximum(window.end_s, windows.end_s)
    first, last = responses.chosen(~responses.is_doubtful).starting(*ends_s)
    reasons = _why_unscorable(skin, windows, scoring)
    return windows.values(last - first).unless(reasons != "", reasons)


@measure("skin", "response-threshold", SIGNAL_UNIT)
def threshold(skin: "SkinConductance", windows: Windows, scoring: Scoring) -> Values:
    """The smallest response that could count: {skin_threshold}, or more if noise would hide
    that.
    """
    times_s = response_windows(windows, scoring).middle_s
    least = scoring.skin_threshold_us * skin.one_us
    return windows.values(np.maximum(least, skin.visible.at(times_s)))


@measure("skin", "response-rate", "1/min", ("period",))
def response_rate(skin: "SkinConductance", windows: Windows, scoring: Scoring) -> Values:
    """Number of responses of {skin_threshold} or more, per minute of usable signal."""
    times_s, responses = skin.shape.times_s, skin.responses(scoring.skin_threshold_us)
    is_recorded = np.isfinite(skin.level.values)
    is_usable = is_recorded & ~_is_too_noisy(skin, times_s, scoring)
    usable, recorded = (
        replace(skin.shape, values=mask.astype(float)) for mask in (is_usable, is_recorded)
    )
    onsets_s = responses.onsets_s[~responses.is_doubtful & (usable.at(responses.onsets_s) > 0.5)]
    first, last = np.searchsorted(onsets_s, (windows.start_s, windows.end_s))
    share = windows.mean(usable).numbers
    minutes = np.where(share >= MIN_KNOWN_SHARE, share * windows.duration_s / 60, np.nan)
    is_noisy = (share < MIN_KNOWN_SHARE) & (windows.mean(recorded).numbers >= MIN_KNOWN_SHARE)
    return windows.values((last - first) / minutes).unless(is_noisy, TOO_NOISY)


_LEVEL_STATISTICS = ("std", "slope", "fall", "falling-share")
add_level_measures("skin", attrgetter("level"))
add_course_statistics(
    "skin", "level", SIGNAL_UNIT, "skin conductance", attrgetter("level"), _LEVEL_STATISTICS
)
