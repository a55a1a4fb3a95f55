"""Measures of skin conductance."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from labapp.features.registry.course import add_course_statistics
from labapp.features.registry.levels import add_level_measures
from labapp.features.registry.measure import SIGNAL_UNIT, measure
from labapp.features.registry.measure_inputs import Values, Windows
from labapp.study.scoring import Scoring

if TYPE_CHECKING:
    from labapp.signals.skin import SkinConductance

USUAL_RISE_S = 2.0
NEGLIGIBLE_US = 0.02
"""Noise that hides only smaller responses than this leaves a 0 as it is."""
NO_RESPONSE = "no response"
TOO_NOISY = "noise could hide a response"

_size_measure = partial(measure, "skin", transforms_key="skin_transforms", scale="response")


def response_windows(windows: Windows, scoring: Scoring) -> Windows:
    """When each trial's response may start."""
    earliest_s, latest_s = scoring.skin_window_s
    if scoring.skin_past_end_s is None:
        return windows.part((earliest_s, latest_s))
    return windows.part(
        (earliest_s, np.fmin(latest_s, windows.duration_s + scoring.skin_past_end_s))
    )


def _is_too_noisy(skin: "SkinConductance", times_s: np.ndarray, scoring: Scoring) -> np.ndarray:
    return skin.visible.at(times_s) > max(scoring.skin_threshold_us, NEGLIGIBLE_US) * skin.one_us


def _why_unscorable(skin: "SkinConductance", windows: Windows, scoring: Scoring) -> np.ndarray:
    window, responses = (
        response_windows(windows, scoring),
        skin.responses(scoring.skin_threshold_us),
    )
    largest = responses.largest(window.start_s, window.end_s)
    end_s = np.maximum(window.end_s + USUAL_RISE_S, windows.end_s)
    causes = {
        "the window closes before it opens": window.duration_s <= 0,
        "a response could belong to another stimulus": windows.spacing_s < window.duration_s - 0.05,
        "a gap could hide a response": ~skin.shape.covers(windows.start_s, end_s),
        "the rise could be a change of contact": np.append(responses.is_doubtful, False)[largest],
        TOO_NOISY: (largest < 0) & _is_too_noisy(skin, window.middle_s, scoring),
    }
    return np.select(list(causes.values()), list(causes), "")


def _of_largest(skin: "SkinConductance", windows: Windows, scoring: Scoring, what: str) -> Values:
    """That attribute of each window's largest response."""
    window, responses = (
        response_windows(windows, scoring),
        skin.responses(scoring.skin_threshold_us),
    )
    largest = responses.largest(window.start_s, window.end_s)
    values = Values.of(np.append(getattr(responses, what), np.nan)[largest], NO_RESPONSE)
    reasons = _why_unscorable(skin, windows, scoring)
    return values.unless(reasons != "", reasons)


@_size_measure(
    "response-amplitude",
    SIGNAL_UNIT,
    "Rise from foot to peak of the largest response that starts {skin_window} into the trial. "
    "Missing without one.",
)
def amplitude(skin: "SkinConductance", windows: Windows, scoring: Scoring) -> Values:
    return _of_largest(skin, windows, scoring, "amplitudes")


@_size_measure("response-magnitude", SIGNAL_UNIT, "The amplitude, or 0 where no response came.")
def magnitude(skin: "SkinConductance", windows: Windows, scoring: Scoring) -> Values:
    return amplitude(skin, windows, scoring).zero_for(NO_RESPONSE)


@measure("skin", "response-latency", "s", "From the {stimulus}'s onset to that response's onset.")
def latency(skin: "SkinConductance", windows: Windows, scoring: Scoring) -> Values:
    return _of_largest(skin, windows, scoring, "onsets_s").less(windows.values(windows.start_s))


@measure("skin", "response-rise-time", "s", "From that response's onset to its peak.")
def rise_time(skin: "SkinConductance", windows: Windows, scoring: Scoring) -> Values:
    return _of_largest(skin, windows, scoring, "rise_times_s")


@measure(
    "skin",
    "response-count",
    "count",
    "Responses that start from {skin_from} s to the {stimulus}'s end, or to {skin_to} s.",
)
def count(skin: "SkinConductance", windows: Windows, scoring: Scoring) -> Values:
    window = response_windows(windows, scoring)
    responses = skin.responses(scoring.skin_threshold_us)
    ends_s = window.start_s, np.maximum(window.end_s, windows.end_s)
    first, last = responses.chosen(~responses.is_doubtful).starting(*ends_s)
    reasons = _why_unscorable(skin, windows, scoring)
    return windows.values(last - first).unless(reasons != "", reasons)


@measure(
    "skin",
    "response-threshold",
    SIGNAL_UNIT,
    "The smallest response that counted: {skin_threshold}, or more where noise would hide that.",
)
def threshold(skin: "SkinConductance", windows: Windows, scoring: Scoring) -> Values:
    times_s = response_windows(windows, scoring).middle_s
    least = scoring.skin_threshold_us * skin.one_us
    return windows.values(np.maximum(least, skin.visible.at(times_s)))


@measure(
    "skin",
    "response-rate",
    "1/min",
    "Responses of {skin_threshold} or more, for each minute of usable signal.",
    ("period",),
)
def response_rate(skin: "SkinConductance", windows: Windows, scoring: Scoring) -> Values:
    times_s, responses = skin.shape.times_s, skin.responses(scoring.skin_threshold_us)
    is_recorded = np.isfinite(skin.level.values)
    is_usable = is_recorded & ~_is_too_noisy(skin, times_s, scoring)
    usable, recorded = (
        replace(skin.shape, values=x.astype(float)) for x in (is_usable, is_recorded)
    )
    onsets_s = responses.onsets_s[~responses.is_doubtful & (usable.at(responses.onsets_s) > 0.5)]
    first, last = np.searchsorted(onsets_s, (windows.start_s, windows.end_s))
    share = windows.mean(usable).numbers
    minutes = np.where(share >= 0.75, share * windows.duration_s / 60, np.nan)
    is_noisy = (share < 0.75) & (windows.mean(recorded).numbers >= 0.75)
    return windows.values((last - first) / minutes).unless(is_noisy, TOO_NOISY)


add_level_measures("skin", lambda skin: skin.level)
add_course_statistics(
    "skin",
    "level",
    SIGNAL_UNIT,
    "skin conductance",
    lambda skin: skin.level,
    ("std", "slope", "fall", "falling-share"),
)
