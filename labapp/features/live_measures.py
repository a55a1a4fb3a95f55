"""Computes one trial's headline measures during a run, with the code that the analysis uses."""

import math
from collections.abc import Mapping

import numpy as np

from labapp.features.channel_flags import lacks_intervals
from labapp.features.detections import detect
from labapp.features.fault_survey import JUDGED_BEFORE_S, judge_span
from labapp.features.picture_dictionary import FEATURE_ROLES, HEADLINE_FEATURES
from labapp.features.registry import Windows, measures_of
from labapp.store.signal import Signal
from labapp.study.scoring import Scoring

LEAD_S = 30.0
"""The seconds before the onset that the detectors need, to agree with the later analysis."""


def live_measures(
    signals: Mapping[str, Signal],
    onset_s: float,
    duration_s: float,
    scoring: Scoring,
    mains_hz: float | None = None,
) -> dict[str, float]:
    """Return a trial's untransformed headline measures, with NaN if flagged or undefined.

    `onset_s` counts from the first sample of `signals`. If they run on after the picture, its last
    breath and a late skin response can count too.
    """
    signals = {role: signals[role] for role in FEATURE_ROLES if role in signals}
    detections, values = detect(signals, mains_hz), {}
    windows = Windows.after(np.array([onset_s]), np.array([duration_s]), scoring.baseline_s)
    span_s = onset_s - max(scoring.baseline_s, JUDGED_BEFORE_S), onset_s + duration_s
    for role, found in detections.by_role.items():
        is_flagged = bool(judge_span(role, signals[role], detections, *span_s, mains_hz))
        if heart := detections.hearts.get(role):
            is_flagged |= bool(lacks_intervals(heart, *np.array(span_s)))
        for measure in measures_of(role, "standard"):
            if (name := measure.column(role)) in HEADLINE_FEATURES:
                value = measure.compute(found, windows, scoring).numbers.item()
                values[name] = math.nan if is_flagged else value
    return values
