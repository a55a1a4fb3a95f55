"""Lays out the table of a picture study or a lab's own: standard and toolbox features."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from labapp.features.aubt.toolbox import MIN_RATE_HZ, toolbox_features
from labapp.features.detections import Detections
from labapp.features.measured_columns import Columns
from labapp.features.picture_dictionary import FEATURE_ROLES, FEATURES, TOOLBOX_FEATURES
from labapp.features.registry import Feature, Values
from labapp.features.scored import ScoredTrials
from labapp.features.session_measures import TARGETS, Measures
from labapp.features.survey import Survey, survey_session
from labapp.features.trial_windows import onsets_and_durations_s
from labapp.store.session import Session
from labapp.store.signal import Signal
from labapp.study.scoring import Scoring

_TOOLBOX_BY_ROLE = {
    role: [name for name in TOOLBOX_FEATURES if FEATURES[name].role == role]
    for role in dict.fromkeys(FEATURES[name].role for name in TOOLBOX_FEATURES)
}
_UNDEFINED = {"ecg": "too few beats, or equal intervals", "rsp": "too few breaths"}


@dataclass(frozen=True)
class SurveyedPictures:
    survey: Survey
    toolbox: Columns


def survey(session: Session) -> SurveyedPictures:
    surveyed, spans_s = survey_session(session), onsets_and_durations_s(session)
    columns: list[tuple[Feature, Values]] = []
    for role in _TOOLBOX_BY_ROLE:
        if role in session.signals:
            columns += _toolbox(role, session.signals[role], surveyed.detections, spans_s)
    return SurveyedPictures(surveyed, Columns.of(columns, len(spans_s)))


def measures(surveyed: SurveyedPictures, scoring: Scoring, keep_flagged: bool) -> Measures:
    """Score the survey. The toolbox's five roles get the picture study's 234 columns.

    Any other role gets all its standard measures, and so does every role in a lab's own protocol.
    """
    protocol = surveyed.survey.session.record.protocol
    is_published = protocol.kind is not None
    word = "picture" if protocol.medium == "picture" else "stimulus"
    scored = ScoredTrials(surveyed.survey, scoring, keep_flagged, word)
    fixed_roles = FEATURE_ROLES if is_published else ()
    further = [column.name for column in scored.standard.features if column.role not in fixed_roles]
    columns = (scored.standard + surveyed.toolbox).only([*FEATURES, *further])
    labels = [*(("stimulus", "condition") if protocol.conditions else ()), *scored.given(TARGETS)]
    return scored.measures(scored.sheet(columns, labels), ())


def _toolbox(
    role: str, signal: Signal, detections: Detections, spans_s: list[list[float]]
) -> Iterator[tuple[Feature, Values]]:
    """Yield the toolbox's columns for one channel. `spans_s` has rows of onset and duration."""
    names, heart = _TOOLBOX_BY_ROLE[role], detections.hearts.get(role)
    numbers, reasons = np.empty((len(spans_s), len(names))), np.empty(len(spans_s), object)
    for row, (onset_s, duration_s) in enumerate(spans_s):
        samples, beats = signal.window(onset_s, duration_s), None
        if heart:
            first = round(onset_s * signal.rate)
            inside = slice(*np.searchsorted(heart.beats.indices, (first, first + len(samples))))
            beats = replace(heart.beats, indices=heart.beats.indices[inside] - first)
        values = toolbox_features(role, samples, signal.rate, beats)
        numbers[row] = [values.get(name, np.nan) for name in names]
        reasons[row] = "gap" if np.isnan(samples).any() else _UNDEFINED.get(role, "flat")
    if signal.rate < MIN_RATE_HZ:
        reasons[:] = "sampled too slowly"
    for name, column in zip(names, numbers.T, strict=True):
        yield FEATURES[name], Values.of(column, reasons)
